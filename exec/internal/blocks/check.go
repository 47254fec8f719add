package blocks

import (
	"context"
	"errors"
	"slices"

	"github.com/tlc/tlc/exec/internal/engine"
	"github.com/tlc/tlc/ir"
)

// Check returns an [*engine.InvalidIndex] for the first element of an output at which the data of
// the inputs makes an index invalid, if there is one. It reads only what the indices depend on.
func (j *Job) Check(ctx context.Context, output int) error {
	var first *engine.InvalidIndex
	for _, r := range j.plan.Outputs[output].Regions {
		if r.Value = arithmeticOf(r.Value); r.Value.Op == ir.Const && r.Valid.Is(1) {
			continue
		}
		// Along an axis that has no say, one step tells all.
		both := pair(r.Valid, r.Value)
		slopes := slopesOf(len(r.Extents), both)[both]
		r = project(r, slices.DeleteFunc(longAxes(r.Extents), func(k int) bool { return slopes[k] == 0 }))

		p, all, shape := j.partOf(r.Extents, pair(r.Valid, r.Value)), whole(r.Extents), r.Extents
		for n, a := range p.accesses {
			if !a.strided {
				// The copy of a gather is read without its index, which must still be seen to overflow.
				p.accesses[n].jitter = ir.New(ir.BitAnd, a.index, ir.Int(0))
			}
		}
		if p.staged {
			shape = j.tileShape(p, r.Extents, rowMajor(r.Extents), 0)
		}
		for n := range all.count(shape) {
			err := j.checkTile(ctx, p, all.tile(shape, n), r.Target)
			if found, ok := errors.AsType[*engine.InvalidIndex](err); !ok && err != nil {
				return err
			} else if ok && (first == nil || found.Flat < first.Flat) {
				first = found
			}
		}
	}
	if first == nil {
		return nil
	}
	return first
}

func (j *Job) checkTile(ctx context.Context, p *part, tile box, target ir.Affine) error {
	both, buffers, err := j.stage(ctx, &j.scratch[0], p, tile)
	if err != nil {
		return err
	}
	region := regionOf(tile, target, both.Args[1], both.Args[0])
	compiled, err := engine.Compile(ir.I64.Type(), []ir.Region{region}, j.engineOptions(j.options.Threads, 0))
	if err != nil {
		return err
	}
	return compiled.Check(ctx, buffers)
}

// pair joins two expressions under a node that no rewrite folds, so that they can be treated as one.
func pair(a, b *ir.Expr) *ir.Expr { return &ir.Expr{Op: ir.Subscript, Args: []*ir.Expr{a, b}} }

// arithmeticOf returns an integer that overflows exactly where the indices in an element do, but
// does not read the element itself. It is a constant if no index depends on an input.
func arithmeticOf(element *ir.Expr) *ir.Expr {
	none := ir.Int(0)
	fromInput := map[*ir.Expr]bool{}
	rest := map[*ir.Expr]*ir.Expr{}
	ir.Walk(func(e *ir.Expr) {
		argsFromInput := slices.ContainsFunc(e.Args, func(arg *ir.Expr) bool { return fromInput[arg] })
		fromInput[e] = argsFromInput || e.Op == ir.Read && !e.Buffer.IsLiteral()
		rest[e] = none
		switch {
		case !argsFromInput:
		case e.Op == ir.Read:
			rest[e] = e.Args[0]
		case e.Op == ir.Apply:
			for _, arg := range e.Args {
				rest[e] = ir.New(ir.BitOr, rest[e], rest[arg])
			}
		case e.Op != ir.Where:
			rest[e] = e
		case fromInput[e.Args[0]] || rest[e.Args[1]].Op != ir.Const || rest[e.Args[2]].Op != ir.Const:
			rest[e] = ir.New(ir.Where, e.Args[0], rest[e.Args[1]], rest[e.Args[2]])
		}
	}, element)
	return rest[element]
}
