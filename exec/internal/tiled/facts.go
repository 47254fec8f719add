package tiled

import (
	"math"

	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/ir"
)

// A fact is what is known of an expression over a whole region, before any tile is chosen.
type fact struct {
	fromInput bool
	tabled    axisSet // the axes along which it follows a table, and so jumps about
	// slopes estimate how far the value moves with one step along each axis. 0 is exact: the value
	// does not depend on that axis.
	slopes []float64
}

type facts struct {
	extents []int64
	box     *interval.Box
	of      map[*ir.Expr]*fact
}

func newFacts(extents []int64) *facts {
	return &facts{extents, interval.Over(extents), map[*ir.Expr]*fact{}}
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
	switch e.Op {
	case ir.Index:
		f.slopes[e.Int] = float64(min(known.extents[e.Int]-1, 1))
	case ir.Read:
		f.fromInput = f.fromInput || !e.Buffer.IsLiteral()
	}
	return f
}

// mayWrap reports whether the operator at the root of e may overflow.
func (known *facts) mayWrap(e *ir.Expr) bool {
	if e.Op == ir.Read || e.Op == ir.Apply {
		return false
	}
	_, fits := bound(e.Op, known.box.Of(e.Args[0]), known.box.Of(e.Args[len(e.Args)-1]))
	return !fits
}

// bound returns what the kernels can give for one of Add to Abs, also in lanes that a Where discards,
// and whether that is sure not to wrap round. A unary operator ignores b.
func bound(op ir.Op, a, b interval.Range) (interval.Range, bool) {
	result, fits := interval.Apply(op, a, b)
	if !fits || interval.MayBeInvalid(op, b) {
		return interval.Anything, fits
	}
	return result, true
}

// spanOf bounds an affine map over a box.
func spanOf(a ir.Affine, extents []int64) interval.Range {
	low, high, ok := a.Span(extents)
	if !ok {
		return interval.Anything
	}
	return interval.Range{Low: low, High: high}
}

// elementsOf bounds what a gather from b gives, at positions in a range. Outside b it gives junk.
func elementsOf(b *ir.Buffer, at interval.Range) interval.Range {
	if b.Type.Scalar.IsInteger() && at.Within(b.Len.Int) {
		return interval.OfBuffer(b)
	}
	return interval.OfScalar(b.Type.Scalar)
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
