package tiled

import (
	"bytes"
	"math"
	"slices"
	"sync"

	"github.com/tlc/tlc/exec/internal/source"
	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/ir"
)

// The verdicts on one element. Any other than valid ends the run.
const (
	valid = iota
	outOfRange
	overflowed
)

// verdictOf returns the verdict on an element of r, and whether it can be an overflow.
func verdictOf(r ir.Region, known *facts) (verdict *ir.Expr, mayOverflow bool) {
	// Kernels wrap round. Only arithmetic on the data of an input can: the rest was proved to fit.
	overflows := newPaths(func(e *ir.Expr) *ir.Expr {
		if known.about(e).fromInput && known.mayWrap(e) {
			return wrapped(e)
		}
		return never
	})
	inValue, inValid := overflows.anywhere(r.Value), overflows.anywhere(r.Valid)
	verdict = ir.New(ir.Not, r.Valid)
	if !inValue.Is(0) {
		verdict = ir.New(ir.Where, r.Valid, ir.New(ir.Mul, inValue, ir.Int(overflowed)), ir.Int(outOfRange))
	}
	return ir.New(ir.Where, inValid, ir.Int(overflowed), verdict), !inValue.Is(0) || !inValid.Is(0)
}

// later returns the function that makes the scans when they are first needed. That may be on any
// goroutine, so they share no table of sources.
func (j *Job) later(r ir.Region, verdict *ir.Expr, known *facts) func() []*Sweep {
	own := &Job{Options: j.Options, Target: j.Target, Sources: new(source.Table)}
	return sync.OnceValue(func() []*Sweep { return own.scans(r, verdict, known) })
}

// scans returns the sweeps that look for an invalid element of r. They skip the axes that have no say.
func (j *Job) scans(r ir.Region, verdict *ir.Expr, known *facts) []*Sweep {
	extents := slices.Clone(r.Extents)
	for k, slope := range known.about(verdict).slopes {
		if slope == 0 {
			extents[k] = 1
		}
	}
	var sweeps []*Sweep
	for _, g := range newTiler(ir.I64.Type(), r.Target, verdict, known).cut(extents) {
		c := j.newCompiler(g)
		sweeps = append(sweeps, c.scan(c.element(verdict, ir.I64.Type()), r.Target))
	}
	return sweeps
}

// scan returns the sweep that notes the first element with a verdict other than valid.
func (c *compiler) scan(verdicts value, target ir.Affine) *Sweep {
	verdicts = c.dense(verdicts, c.lanes)
	lanes := c.count(c.lanes)
	return c.link(verdicts, target, sink{name: "scan", take: func(f *frame, tile []byte, at int64) {
		tile = tile[:8*lanes]
		if bytes.Count(tile, []byte{valid}) == len(tile) {
			return
		}
		for lane, verdict := range vector.Elements[int64](tile) {
			if verdict == valid {
				continue
			}
			flat := at
			for k, extent := range slices.Backward(c.tile) {
				flat += int64(lane) % extent * target.Strides[k]
				lane /= int(extent)
			}
			if f.invalid == nil || flat < f.invalid.Flat {
				f.invalid = &InvalidIndex{flat, verdict == overflowed}
			}
		}
	}})
}

// paths joins a condition on each operator into one on a whole expression.
type paths struct {
	atRoot func(*ir.Expr) *ir.Expr
	built  map[*ir.Expr]*ir.Expr
}

func newPaths(atRoot func(*ir.Expr) *ir.Expr) paths { return paths{atRoot, map[*ir.Expr]*ir.Expr{}} }

var never = ir.Int(0)

// anywhere returns 1 where the condition holds of an operator on the path that e's lazy operators
// choose, and 0 elsewhere.
func (p paths) anywhere(e *ir.Expr) *ir.Expr {
	if len(e.Args) == 0 {
		return never
	}
	if built := p.built[e]; built != nil {
		return built
	}
	holds := p.anywhere(e.Args[0])
	switch e.Op {
	case ir.Where:
		holds = either(holds, choice(e.Args[0], p.anywhere(e.Args[1]), p.anywhere(e.Args[2])))
	case ir.And:
		holds = either(holds, choice(e.Args[0], p.anywhere(e.Args[1]), never))
	case ir.Or:
		holds = either(holds, choice(e.Args[0], never, p.anywhere(e.Args[1])))
	default:
		for _, arg := range e.Args[1:] {
			holds = either(holds, p.anywhere(arg))
		}
		holds = either(holds, p.atRoot(e))
	}
	p.built[e] = holds
	return holds
}

func either(a, b *ir.Expr) *ir.Expr {
	if b.Is(0) {
		return a
	}
	return ir.New(ir.Or, a, b)
}

func choice(condition, a, b *ir.Expr) *ir.Expr {
	if a.Is(0) && b.Is(0) {
		return never
	}
	return ir.New(ir.Where, condition, a, b)
}

// wrapped returns the condition that the operator at the root of e wraps round.
func wrapped(e *ir.Expr) *ir.Expr {
	a, b := e.Args[0], e.Args[len(e.Args)-1]
	least := ir.Int(math.MinInt64)
	// The operations on elements wrap by definition, so no rewriting can assume that they do not.
	on := func(fn ir.Op, x, y *ir.Expr) *ir.Expr { return apply(fn, ir.I64, ir.I64, x, y) }
	result := on(e.Op, a, b)
	switch e.Op {
	case ir.Add:
		return ir.New(ir.Ne, ir.New(ir.Lt, result, a), ir.New(ir.Lt, b, never))
	case ir.Sub:
		return ir.New(ir.Ne, ir.New(ir.Lt, result, a), ir.New(ir.Gt, b, never))
	case ir.Shl:
		return ir.New(ir.And, ir.New(ir.Ge, b, never), ir.New(ir.Ne, on(ir.Shr, result, b), a))
	case ir.Mul:
		// A product that wrapped is 2^64 or more from the true one, so dividing cannot give b back,
		// unless the division wraps too.
		if b.Op == ir.Const {
			a, b = b, a
		}
		return ir.New(ir.Or,
			ir.New(ir.And, ir.New(ir.Eq, a, ir.Int(-1)), ir.New(ir.Eq, b, least)),
			ir.New(ir.And, ir.New(ir.Ne, a, never), ir.New(ir.Ne, on(ir.Div, result, a), b)))
	}
	return ir.New(ir.Eq, a, least) // Neg and Abs
}
