package exec

import (
	"context"

	"github.com/tlc/tlc/exec/internal/engine"
	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/ir"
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

// Copier returns the fastest plain copy of size bytes, 1 or more. It is the yardstick for a plan's speed.
func Copier(size, threads int) (func(ctx context.Context, dst, src []byte) error, error) {
	kernels, err := kernel.Best()
	if err != nil {
		return nil, err
	}
	input := &ir.Buffer{Type: ir.U8.Type(), Len: ir.Int(int64(size))}
	all := ir.Region{Extents: []int64{int64(size)}, Target: ir.Affine{Strides: []int64{1}}, Valid: ir.Int(1)}
	all.Value = input.At(all.Target.Expr())
	scheduled, err := engine.Compile(input.Type, []ir.Region{all}, engine.Options{Kernels: kernels, Threads: threads})
	return func(ctx context.Context, dst, src []byte) error { return scheduled.Run(ctx, dst, [][]byte{src}) }, err
}
