// Package engine runs the regions of a plan in memory. It gives each region to the first of three
// schedulers that suits it:
//
//	weave    whatever can be written in the target's order, from addresses that are known beforehand
//	strided  plain copies that must follow the source too: transpositions and large permutations
//	tiled    the rest
package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/source"
	"github.com/tlc/tlc/exec/internal/strided"
	"github.com/tlc/tlc/exec/internal/tiled"
	"github.com/tlc/tlc/exec/internal/weave"
	"github.com/tlc/tlc/ir"
)

// Options say what a schedule may use, and what surrounds it.
type Options = kernel.Options

// An InvalidIndex reports an element whose index is out of range, or does not fit 64 bits.
type InvalidIndex = tiled.InvalidIndex

// An Output is a set of scheduled regions with one target. Several goroutines may use it at once.
type Output struct {
	target  ir.Type
	regions []ir.Region
	options Options

	weave  *weave.Weave // or nil
	copies []stridedCopy
	sweeps []*tiled.Sweep
	checks []*tiled.Check
}

type stridedCopy struct {
	*strided.Copy
	from source.Source
}

// Compile schedules regions whose targets are disjoint.
func Compile(target ir.Type, regions []ir.Region, o Options) (*Output, error) {
	if o.Footprint == 0 {
		o.Footprint = elements(regions) * target.Size
	}
	job := &tiled.Job{Options: o, Target: target, Sources: new(source.Table)}
	out := &Output{target: target, regions: regions, options: o}
	for _, r := range regions {
		if _, isCopy := nestOf(r, target); isCopy && r.Valid.Is(1) {
			continue
		}
		if err := refuseUnbound(r); err != nil {
			return nil, err
		}
		if check := job.Check(r); check != nil {
			out.checks = append(out.checks, check)
		}
	}
	if target.Size == 0 {
		return out, nil
	}

	out.weave, regions = weave.Schedule(target, regions, job.Sources, o)
	for _, r := range regions {
		nest, isCopy := nestOf(r, target)
		switch {
		case !isCopy:
			out.sweeps = append(out.sweeps, job.Sweeps(r)...)
		case r.Value.Op == ir.Const:
			out.copies = append(out.copies, stridedCopy{strided.Schedule(nest, o), source.Literal(loop.Encode(target, r.Value.Int))})
		default:
			out.copies = append(out.copies, stridedCopy{strided.Schedule(nest, o), job.Sources.Of(r.Value.Buffer)})
		}
	}
	return out, nil
}

func elements(regions []ir.Region) (total int) {
	for _, r := range regions {
		count := 1
		for _, extent := range r.Extents {
			count *= int(extent)
		}
		total += count
	}
	return total
}

// refuseUnbound returns an error if r holds something that has no value at run time.
func refuseUnbound(r ir.Region) (err error) {
	ir.Walk(func(e *ir.Expr) {
		switch {
		case e.Op == ir.Name, e.Op > ir.Apply,
			e.Op == ir.Index && uint64(e.Int) >= uint64(len(r.Extents)),
			e.Op == ir.Read && e.Buffer.Len.Op != ir.Const,
			e.Op == ir.Apply && (e.From == ir.Opaque || e.To == ir.Opaque):
			err = fmt.Errorf("%v has no value in a region", e)
		}
	}, r.Valid, r.Value)
	return err
}

// nestOf returns r as a copy from its buffer or its constant, if it is one.
func nestOf(r ir.Region, target ir.Type) (nest strided.Nest, isCopy bool) {
	var from ir.Affine
	switch b := r.Value.Buffer; {
	case r.Value.Op == ir.Const:
		from.Strides = make([]int64, len(r.Extents))
	case r.Value.Op == ir.Read && b.Type.Size == target.Size && b.Type.BigEndian == target.BigEndian:
		from, isCopy = ir.AffineOf(r.Value.Args[0], len(r.Extents))
		low, high, fits := from.Span(r.Extents)
		if !isCopy || !fits || low < 0 || high >= b.Len.Int {
			return nest, false
		}
	default:
		return nest, false
	}
	nest = strided.Nest{ElemSize: target.Size, DstOffset: int(r.Target.Offset), SrcOffset: int(from.Offset)}
	nest.Axes = make([]strided.Axis, len(r.Extents))
	for k, extent := range r.Extents {
		nest.Axes[k] = strided.Axis{Extent: int(extent), Dst: int(r.Target.Strides[k]), Src: int(from.Strides[k])}
	}
	return nest, true
}

// Run writes the regions into dst. inputs is indexed by Buffer.Input, and holds at least each buffer's length.
func (o *Output) Run(ctx context.Context, dst []byte, inputs [][]byte) error {
	if o.weave != nil {
		if err := o.weave.Run(ctx, dst, inputs); err != nil {
			return err
		}
	}
	for _, c := range o.copies {
		if err := c.Run(ctx, dst, c.from.Bytes(inputs)); err != nil {
			return err
		}
	}
	for _, s := range o.sweeps {
		if _, err := s.Run(ctx, dst, inputs); err != nil {
			return err
		}
	}
	return nil
}

// Check returns an [*InvalidIndex] for the first element of the target at which the data of inputs
// makes an index invalid, if there is one.
func (o *Output) Check(ctx context.Context, inputs [][]byte) error {
	var first *InvalidIndex
	for _, check := range o.checks {
		found, err := check.Run(ctx, inputs)
		if err != nil {
			return err
		}
		first = tiled.Earlier(first, found)
	}
	if first == nil {
		return nil
	}
	return first
}

// String describes the schedules, one on each line.
func (o *Output) String() string {
	var lines []string
	for _, check := range o.checks {
		lines = append(lines, check.Describe()...)
	}
	if o.weave != nil {
		lines = append(lines, o.weave.String())
	}
	for _, c := range o.copies {
		lines = append(lines, c.String())
	}
	for _, s := range o.sweeps {
		lines = append(lines, s.String())
	}
	return strings.Join(slices.Compact(lines), "\n")
}
