package engine

import (
	"math"

	"github.com/tlc/tlc/ir"
)

// A fact is what is known of an expression over a whole region, before any tile is chosen.
type fact struct {
	bounds    interval
	mayWrap   bool // the operator at the root may overflow
	fromInput bool
	tabled    axisSet // the axes along which it follows a table, and so jumps about
	// slopes estimate how far the value moves with one step along each axis. 0 is exact: the value
	// does not depend on that axis.
	slopes []float64
}

type facts struct {
	extents []int64
	of      map[*ir.Expr]*fact
}

func newFacts(extents []int64) *facts { return &facts{extents, map[*ir.Expr]*fact{}} }

// Bounds returns limits on the integer e over a box of indices, whatever the inputs hold.
func Bounds(e *ir.Expr, extents []int64) (low, high int64) {
	bounds := newFacts(extents).about(e).bounds
	return bounds.low, bounds.high
}

func (known *facts) about(e *ir.Expr) *fact {
	if f := known.of[e]; f != nil {
		return f
	}
	f := &fact{slopes: make([]float64, len(known.extents))}
	known.of[e] = f
	for i, arg := range e.Args {
		from := known.about(arg)
		f.fromInput = f.fromInput || from.fromInput
		f.tabled |= from.tabled
		for k, slope := range from.slopes {
			if slope != 0 {
				if e.Op == ir.Read {
					f.tabled |= axis(k)
				}
				f.slopes[k] = max(f.slopes[k], slopeThrough(e, i, slope))
			}
		}
	}
	arg := func(i int) interval { return known.of[e.Args[min(i, len(e.Args)-1)]].bounds }
	switch e.Op {
	case ir.Const:
		f.bounds = exactly(e.Int)
	case ir.Index:
		f.bounds = interval{0, known.extents[e.Int] - 1}
		f.slopes[e.Int] = min(float64(f.bounds.high), 1)
	case ir.Where:
		f.bounds = arg(1).hull(arg(2))
	case ir.Read:
		f.bounds = elementsOf(e.Buffer, arg(0))
		f.fromInput = f.fromInput || !e.Buffer.IsLiteral()
	case ir.Apply:
		f.bounds = valuesOf(e.To, e.To.Size())
	default:
		bounds, fits := bound(e.Op, arg(0), arg(1))
		f.bounds, f.mayWrap = bounds, !fits
	}
	return f
}

// slopeThrough estimates e's slope from that of its argument i. The result is never 0.
func slopeThrough(e *ir.Expr, i int, slope float64) float64 {
	const least = 0x1p-64
	switch last := e.Args[len(e.Args)-1]; {
	case e.Op == ir.Mul && e.Args[1-i].Op == ir.Const:
		slope *= math.Abs(float64(e.Args[1-i].Int))
	case e.Op == ir.Div && last.Op == ir.Const:
		slope /= float64(max(last.Int, 1))
	case (e.Op == ir.Shl || e.Op == ir.Shr) && last.Op == ir.Const:
		count := int(min(max(last.Int, 0), 63))
		if e.Op == ir.Shr {
			count = -count
		}
		slope = math.Ldexp(slope, count)
	case e.Op == ir.Read, e.IsBoolean():
		slope = 1
	case e.Op == ir.Where && i == 0:
		slope = least
	}
	return min(max(slope, least), 1/least)
}
