package tiled

import (
	"math"
	"slices"

	"github.com/tlc/tlc/ir"
)

// CastCheck returns the check that finds an element of r for which a cast makes a finite value
// infinite or NaN. Of a complex value it looks at the real part.
func (j *Job) CastCheck(r ir.Region) *Check {
	r = withinMaxRank(r)
	verdict := newPaths(overflowsInCast).anywhere(r.Value)
	return &Check{sweeps: j.later(r, verdict, newFacts(r.Extents))}
}

// overflowsInCast returns the condition that e is a cast, and makes a finite value infinite or NaN.
func overflowsInCast(e *ir.Expr) *ir.Expr {
	if !CanOverflow(e) {
		return never
	}
	return ir.New(ir.And, isFinite(e.Args[0], e.From), ir.New(ir.Not, isFinite(e, e.To)))
}

func isFinite(e *ir.Expr, s ir.Scalar) *ir.Expr {
	apply := func(fn ir.Op, from, to ir.Scalar, args ...*ir.Expr) *ir.Expr {
		return &ir.Expr{Op: ir.Apply, Func: fn, From: from, To: to, Args: args}
	}
	magnitude := apply(ir.Abs, ir.F64, ir.F64, apply(ir.Cast, s, ir.F64, e))
	return apply(ir.Lt, ir.F64, ir.F64, magnitude, ir.Int(ir.FloatBits(ir.F64, math.Inf(1))))
}

// CanOverflow reports whether e is a cast that makes some finite value infinite or NaN. If any does, so
// does the greatest, or 0 for a type that has no 0.
func CanOverflow(e *ir.Expr) bool {
	if e.Op != ir.Apply || e.Func != ir.Cast || e.To.Part().Kind() != ir.KindFloat {
		return false
	}
	from, to := e.From.Part(), e.To.Part()
	_, greatest := from.IntegerRange()
	if from.Kind() == ir.KindFloat {
		greatest = uint64(from.Float().Largest())
	}
	return slices.ContainsFunc([]int64{0, int64(greatest)}, func(element int64) bool {
		result := ir.FloatValue(to, ir.ApplyScalar(ir.Cast, from, to, element))
		return math.IsNaN(result) || math.IsInf(result, 0)
	})
}
