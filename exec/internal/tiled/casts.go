package tiled

import (
	"math"
	"slices"

	"github.com/tlc/tlc/ir"
)

// CastCheck returns the check that finds an element of r for which a cast makes a finite value
// infinite or NaN.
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
	overflows := ir.New(ir.And, isFinite(e.Args[0], e.From), ir.New(ir.Not, isFinite(e, e.To)))
	if e.From != ir.C128 || e.To != ir.C64 {
		return overflows
	}
	return ir.New(ir.Or, overflows, overflowsInCast(apply(ir.Cast, ir.F64, ir.F32, imaginaryPart(e.Args[0]))))
}

// imaginaryPart returns that of a c128 as an f64. It gives 0 for a literal, whose imaginary part is 0,
// and for the result of a cast, whose imaginary part fits an f32.
func imaginaryPart(e *ir.Expr) *ir.Expr {
	switch {
	case e.Op == ir.Read && !e.Buffer.IsLiteral():
		parts := *e.Buffer
		parts.Type = ir.F64.Type()
		parts.Type.BigEndian = e.Buffer.Type.BigEndian
		parts.Len = ir.Int(2 * e.Buffer.Len.Int)
		return parts.At(ir.New(ir.Add, ir.New(ir.Mul, e.Args[0], ir.Int(2)), ir.Int(1)))
	case e.Op == ir.Where:
		return ir.New(ir.Where, e.Args[0], imaginaryPart(e.Args[1]), imaginaryPart(e.Args[2]))
	case e.Op == ir.Apply && e.Func == ir.Where:
		return apply(ir.Where, ir.F64, ir.F64, e.Args[0], imaginaryPart(e.Args[1]), imaginaryPart(e.Args[2]))
	case e.Op == ir.Apply && e.From == ir.C128:
		return imaginaryPart(e.Args[0])
	}
	return ir.Int(0)
}

func apply(fn ir.Op, from, to ir.Scalar, args ...*ir.Expr) *ir.Expr {
	return &ir.Expr{Op: ir.Apply, Func: fn, From: from, To: to, Args: args}
}

// isFinite returns the condition that an element of s is finite, or if it is complex, its real part.
func isFinite(e *ir.Expr, s ir.Scalar) *ir.Expr {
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
