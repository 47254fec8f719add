package exec

import (
	"context"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/strided"
)

// Kernels names the kernel set that plans run on: the best that the processor has and TLC_KERNELS allows.
func Kernels() (string, error) {
	kernels, err := kernel.Best()
	return kernels.String(), err
}

// KernelSets names every kernel set that the processor has, from the portable one to the best.
func KernelSets() []string {
	var names []string
	for _, set := range kernel.Available() {
		names = append(names, set.String())
	}
	return names
}

// Copier returns the fastest plain copy of size bytes, which is the yardstick for a plan's speed.
func Copier(size, threads int) (func(ctx context.Context, dst, src []byte) error, error) {
	kernels, err := kernel.Best()
	if err != nil {
		return nil, err
	}
	nest := strided.Nest{ElemSize: 1, Axes: []strided.Axis{{Extent: size, Dst: 1, Src: 1}}}
	schedule := strided.Schedule(nest, kernel.Options{Kernels: kernels, Threads: threads})
	return func(ctx context.Context, dst, src []byte) error { return schedule.Run(ctx, dst, src) }, nil
}
