package blocks

import (
	"context"
	"errors"
	"slices"

	"github.com/tlc/tlc/exec/internal/engine"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/ir"
)

// Check returns an [*engine.InvalidIndex] for the first element of an output at which the data of
// the inputs makes an index invalid, if there is one. It reads only what the indices depend on.
func (j *Job) Check(ctx context.Context, output int) error {
	var first *engine.InvalidIndex
	for _, r := range j.plan.Outputs[output].Regions {
		r.Value = arithmeticOf(r.Value)
		if r.Value.Op == ir.Const && r.Valid.Is(1) {
			continue
		}
		found, err := j.checkRegion(ctx, r)
		if err != nil {
			return err
		}
		first = earlier(first, found)
	}
	if first == nil {
		return nil
	}
	return first
}

// earlier returns the fault that comes first in the output. Either may be nil.
func earlier(a, b *engine.InvalidIndex) *engine.InvalidIndex {
	if a == nil || b != nil && b.Flat < a.Flat {
		return b
	}
	return a
}

// checkRegion returns the first fault of a region whose value is an integer, or nil.
func (j *Job) checkRegion(ctx context.Context, r ir.Region) (first *engine.InvalidIndex, err error) {
	// Along an axis that has no say, one step tells all.
	known := slopesOf(len(r.Extents), r.Valid, r.Value)
	hasNoSay := func(k int) bool { return known[r.Valid][k] == 0 && known[r.Value][k] == 0 }
	r = project(r, slices.DeleteFunc(longAxes(r.Extents), hasNoSay))

	// The copy of a gather is read without its index, which must still be seen to overflow. So the
	// read gets a jitter that computes the index, and is always 0.
	p := j.partOf(r.Extents, r.Value, r.Valid)
	for n, a := range p.accesses {
		if !a.strided {
			p.accesses[n].jitter = ir.New(ir.BitAnd, a.index, ir.Int(0))
		}
	}
	defer j.releaseTemporary()
	if err := j.pregather(ctx, p); err != nil {
		return nil, err
	}

	all := grid.Whole(r.Extents)
	shape := r.Extents
	if p.staged {
		shape = j.tileShape(p, r.Extents, grid.Strides(r.Extents), 0)
	}
	for n := range all.Tiles(shape) {
		err := j.checkTile(ctx, p, all.Tile(shape, n), r.Target)
		found, isFault := errors.AsType[*engine.InvalidIndex](err)
		if err != nil && !isFault {
			return nil, err
		}
		first = earlier(first, found)
	}
	return first, nil
}

func (j *Job) checkTile(ctx context.Context, p *part, tile grid.Box, target ir.Affine) error {
	exprs, buffers, err := j.stage(ctx, &j.scratch[0], p, tile)
	if err != nil {
		return err
	}
	region := regionOf(tile, target, exprs[0], exprs[1])
	compiled, err := engine.Compile(ir.I64.Type(), []ir.Region{region}, j.engineOptions(j.options.Threads, 0))
	if err != nil {
		return err
	}
	return compiled.Check(ctx, buffers)
}

// arithmeticOf returns an integer that overflows exactly where the indices in an element do, but
// does not read the element itself. It is a constant if no index depends on an input.
func arithmeticOf(element *ir.Expr) *ir.Expr {
	fromInput := map[*ir.Expr]bool{}
	arithmetic := map[*ir.Expr]*ir.Expr{}
	ir.Walk(func(e *ir.Expr) {
		argsFromInput := slices.ContainsFunc(e.Args, func(arg *ir.Expr) bool { return fromInput[arg] })
		fromInput[e] = argsFromInput || e.Op == ir.Read && !e.Buffer.IsLiteral()
		arithmetic[e] = ir.Int(0)
		switch {
		case !argsFromInput: // it was proved to fit
		case e.Op == ir.Read:
			arithmetic[e] = e.Args[0]
		case e.Op == ir.Apply: // which cannot overflow itself; nor can the "or" that joins its operands
			for _, arg := range e.Args {
				arithmetic[e] = ir.New(ir.BitOr, arithmetic[e], arithmetic[arg])
			}
		case e.Op != ir.Where:
			arithmetic[e] = e
		case fromInput[e.Args[0]] || arithmetic[e.Args[1]].Op != ir.Const || arithmetic[e.Args[2]].Op != ir.Const:
			arithmetic[e] = ir.New(ir.Where, e.Args[0], arithmetic[e.Args[1]], arithmetic[e.Args[2]])
		}
	}, element)
	return arithmetic[element]
}
