// Package strided copies strided loop nests.
package strided

import (
	"context"
	"errors"
	"fmt"

	"github.com/tlc/tlc/internal/kernel"
	"github.com/tlc/tlc/internal/parallel"
)

// An Axis is one loop. Strides are in elements; Src may be 0 or negative, and Dst is positive.
type Axis struct{ Extent, Dst, Src int }

// A Nest copies element SrcOffset + Σ i[k]*Axes[k].Src to DstOffset + Σ i[k]*Axes[k].Dst, for
// every index i. No two indices have the same target.
type Nest struct {
	ElemSize, DstOffset, SrcOffset int
	Axes                           []Axis
}

// Options say what a schedule may use, and what surrounds it.
type Options struct {
	Kernels   kernel.Set
	Threads   int  // the most goroutines to use; 0 means 1
	Footprint int  // bytes the whole job writes, when the nest is one part of it; 0: the nest's own
	Cached    bool // the target is about to be read: no streaming stores
}

// A Copy is a scheduled copy.
type Copy struct{ nests []Nest }

// Schedule chooses how to copy a nest.
func Schedule(n Nest, o Options) *Copy { return ScheduleAll([]Nest{n}, o) }

// ScheduleAll chooses how to copy nests that have one source, one target and one element size.
// Nests whose targets interleave run block by block together.
func ScheduleAll(nests []Nest, _ Options) *Copy { return &Copy{nests} }

// Run copies from src to dst, which must not overlap. Several goroutines may call it at once.
func (c *Copy) Run(ctx context.Context, dst, src []byte) error {
	return parallel.Serial(ctx, len(c.nests), func(_, task int) error {
		n := c.nests[task]
		return walk(dst, src, n.ElemSize, n.DstOffset, n.SrcOffset, n.Axes)
	})
}

func walk(dst, src []byte, size, d, s int, axes []Axis) error {
	if len(axes) == 0 {
		if d < 0 || s < 0 || (d+1)*size > len(dst) || (s+1)*size > len(src) {
			return errors.New("the loop nest does not fit its buffers")
		}
		copy(dst[d*size:][:size], src[s*size:])
		return nil
	}
	for i := range axes[0].Extent {
		if err := walk(dst, src, size, d+i*axes[0].Dst, s+i*axes[0].Src, axes[1:]); err != nil {
			return err
		}
	}
	return nil
}

func (c *Copy) String() string { return fmt.Sprint(c.nests) }
