package blocks

import (
	"context"
	"slices"

	"github.com/tlc/tlc/exec/internal/engine"
	"github.com/tlc/tlc/exec/internal/tiled"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/ir"
)

// Check returns an [*engine.InvalidIndex] for the first element of an output at which the data of
// the inputs makes an index invalid, if there is one. It reads only what the indices depend on.
func (j *Job) Check(ctx context.Context, output int) error {
	var first *engine.InvalidIndex
	for _, r := range j.plan.Outputs[output].Regions {
		found, err := j.checkRegion(ctx, r)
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

// checkRegion returns the first invalid element of a region, or nil.
func (j *Job) checkRegion(ctx context.Context, r ir.Region) (first *engine.InvalidIndex, err error) {
	checked := checkedIn(r.Value, r.Valid)
	if len(checked) == 0 {
		return nil, nil
	}

	// Along an axis that has no say, one step tells all.
	known := dependenceOf(len(r.Extents), checked...)
	hasNoSay := func(k int) bool { return !known.anyOn(k, checked...) }
	r = project(r, slices.DeleteFunc(longAxes(r.Extents), hasNoSay))

	p := j.partToCheck(r)
	defer j.releaseTemporary()
	if err := j.pregather(ctx, p); err != nil {
		return nil, err
	}

	all := grid.Whole(r.Extents)
	shape := r.Extents
	if p.isStaged() {
		shape = j.tileShape(p, r.Extents, grid.Strides(r.Extents), 0)
	}
	for n := range all.Tiles(shape) {
		found, err := j.checkTile(ctx, p, all.Tile(shape, n), r.Target)
		if err != nil {
			return nil, err
		}
		first = tiled.Earlier(first, found)
	}
	return first, nil
}

// partToCheck returns the part of r's Value and Valid in which only tables are read.
func (j *Job) partToCheck(r ir.Region) *part {
	p := j.partOf(r.Extents, r.Value, r.Valid)
	isTable := inputsUnder(checkedIn(p.exprs[0], p.exprs[1]))
	for n := range p.accesses {
		a := &p.accesses[n]
		if isTable[n] {
			a.guarded = !a.strided
		} else {
			a.source = unread
		}
	}
	return p
}

func (j *Job) checkTile(ctx context.Context, p *part, tile grid.Box, target ir.Affine) (*engine.InvalidIndex, error) {
	exprs, buffers, err := j.stage(ctx, &j.scratch[0], p, tile)
	if err != nil {
		return nil, err
	}
	region := regionOf(tile, target, exprs[0], exprs[1])
	return engine.FirstInvalid(ctx, region, buffers, j.engineOptions(j.options.Threads, 0))
}

// checkedIn returns the integers that the check of a region evaluates: its condition; the arithmetic
// in its value that depends on an input, since the rest was proved to fit; and the tests that choose
// among that. The elements that the region only moves or computes with are not among them.
func checkedIn(value, valid *ir.Expr) (checked []*ir.Expr) {
	if !valid.Is(1) {
		checked = append(checked, valid)
	}
	fromInput := map[*ir.Expr]bool{}
	ir.Walk(func(e *ir.Expr) {
		fromInput[e] = readsInput(e) || slices.ContainsFunc(e.Args, func(arg *ir.Expr) bool { return fromInput[arg] })
	}, value)

	// collect adds what is checked in an element, and reports whether there is any.
	found := map[*ir.Expr]bool{}
	var collect func(element *ir.Expr) bool
	collect = func(element *ir.Expr) bool {
		if answer, seen := found[element]; seen || !fromInput[element] {
			return answer
		}
		before := len(checked)
		inArguments := false
		switch element.Op {
		case ir.Read:
			if fromInput[element.Args[0]] {
				checked = append(checked, element.Args[0])
			}
		case ir.Apply:
			for _, arg := range element.Args {
				inArguments = collect(arg) || inArguments
			}
		case ir.Where:
			inChosen := collect(element.Args[1])
			inOther := collect(element.Args[2])
			if inChosen || inOther || fromInput[element.Args[0]] {
				checked = append(checked, element.Args[0])
			}
		default:
			checked = append(checked, element)
		}
		found[element] = inArguments || len(checked) > before
		return found[element]
	}
	collect(value)
	return checked
}
