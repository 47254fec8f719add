// Package interval bounds index expressions by numbers. It is the one such analysis outside the
// checker, which has its own so that a fault here cannot make a proof.
package interval

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A Range holds the integers from Low to High, both included.
type Range struct{ Low, High int64 }

// Anything holds every int64.
var Anything = Range{math.MinInt64, math.MaxInt64}

var (
	truths = Range{0, 1}
	empty  = Range{math.MaxInt64, math.MinInt64}
)

// Exactly returns the range that holds only n.
func Exactly(n int64) Range { return Range{n, n} }

// Hull returns the least range that holds both r and other.
func (r Range) Hull(other Range) Range { return Range{min(r.Low, other.Low), max(r.High, other.High)} }

// IsExact reports whether r holds one integer.
func (r Range) IsExact() bool { return r.Low == r.High }

// Within reports whether r holds only positions in a buffer of n elements.
func (r Range) Within(n int64) bool { return 0 <= r.Low && r.High < n }

// OfScalar bounds the elements of a type, as an [ir.Expr] gives them.
func OfScalar(s ir.Scalar) Range {
	width := 8 * s.Size()
	switch {
	case width == 0 || width >= 64:
		return Anything
	case s.IsSigned():
		return Range{-1 << (width - 1), 1<<(width-1) - 1}
	}
	return Range{0, 1<<width - 1}
}

// OfBuffer bounds the elements of an input or a literal.
func OfBuffer(b *ir.Buffer) Range {
	if len(b.Values) == 0 {
		return OfScalar(b.Type.Scalar)
	}
	return Range{slices.Min(b.Values), slices.Max(b.Values)}
}

// LeastOperand returns the least right operand for which op is valid, if it has one.
func LeastOperand(op ir.Op) (least int64, limited bool) {
	switch op {
	case ir.Div, ir.Mod:
		return 1, true
	case ir.Shl, ir.Shr:
		return 0, true
	}
	return 0, false
}

// MayBeInvalid reports whether op is invalid for some right operand in the range.
func MayBeInvalid(op ir.Op, right Range) bool {
	least, limited := LeastOperand(op)
	return limited && right.Low < least
}

// Apply bounds the valid results of one of [ir.Add] to [ir.Where]. It also reports whether they all
// fit an int64. If not, the range ends at the nearest one.
func Apply(op ir.Op, args ...Range) (result Range, fits bool) {
	a := args[0]
	b := args[len(args)-1]
	if least, limited := LeastOperand(op); limited {
		b = Range{max(b.Low, least), max(b.High, least)}
	}
	switch op {
	case ir.Neg:
		return corners(ir.Sub, Exactly(0), a)
	case ir.Abs:
		signed, fits := corners(ir.Mul, a, Range{-1, 1})
		return Range{0, signed.High}, fits
	case ir.Mod:
		return Range{0, b.High - 1}, true
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		return bitwise(op, a, b), true
	case ir.Eq, ir.Ne, ir.And, ir.Or, ir.Not:
		return logical(op, a, b), true
	case ir.Where:
		return args[1].Hull(b), true
	}
	return corners(op, a, b)
}

// corners bounds an operator that is monotone in each operand while the other is fixed.
func corners(op ir.Op, a, b Range) (Range, bool) {
	result := empty
	allFit := true
	for _, x := range [...]int64{a.Low, a.High} {
		for _, y := range [...]int64{b.Low, b.High} {
			corner, fits := ir.Fold(op, x, y)
			if !fits {
				corner = nearest(op, x, y)
				allFit = false
			}
			result = result.Hull(Exactly(corner))
		}
	}
	return result, allFit
}

// nearest returns the int64 nearest to a result that overflows. A sum, a difference or a shift
// overflows only on the side of x; a product changes side with the sign of y.
func nearest(op ir.Op, x, y int64) int64 {
	negated := op == ir.Mul && y < 0
	if (x < 0) != negated {
		return math.MinInt64
	}
	return math.MaxInt64
}

func bitwise(op ir.Op, a, b Range) Range {
	// Above this mask, the bits of each operand all equal its sign, and so do the result's.
	mask := int64(1)<<bits.Len64(uint64(max(a.High, b.High, ^a.Low, ^b.Low))) - 1
	switch {
	case op == ir.BitAnd && a.Low >= 0 && b.Low >= 0:
		return Range{0, min(a.High, b.High)}
	case op == ir.BitAnd && a.Low >= 0:
		return Range{0, a.High}
	case op == ir.BitAnd && b.Low >= 0:
		return Range{0, b.High}
	case a.Low >= 0 && b.Low >= 0:
		return Range{0, mask}
	}
	return Range{^mask, mask}
}

func logical(op ir.Op, a, b Range) Range {
	switch op {
	case ir.Eq:
		return equal(a, b)
	case ir.Ne:
		return not(equal(a, b))
	case ir.Not:
		return not(a)
	}
	x := not(not(a))
	y := not(not(b))
	if op == ir.And {
		return Range{x.Low & y.Low, x.High & y.High}
	}
	return Range{x.Low | y.Low, x.High | y.High}
}

func not(a Range) Range { return equal(a, Exactly(0)) }

func equal(a, b Range) Range {
	switch {
	case a.High < b.Low || b.High < a.Low:
		return Exactly(0)
	case a.IsExact() && a == b:
		return Exactly(1)
	}
	return truths
}

// A Box bounds expressions over all indices below some extents.
type Box struct {
	extents []int64
	known   map[*ir.Expr]Range
}

// Over returns the box of some extents, each 1 or more.
func Over(extents []int64) *Box { return &Box{extents: extents, known: map[*ir.Expr]Range{}} }

// Of bounds e, whichever branches are chosen. What may be invalid or overflow may be anything.
func (b *Box) Of(e *ir.Expr) Range {
	r, ok := b.known[e]
	if !ok {
		r = b.derive(e)
		b.known[e] = r
	}
	return r
}

func (b *Box) derive(e *ir.Expr) Range {
	switch e.Op {
	case ir.Const:
		return Exactly(e.Int)
	case ir.Name:
		return Anything
	case ir.Index:
		return Range{0, b.extents[e.Int] - 1}
	case ir.Read:
		return OfBuffer(e.Buffer)
	case ir.Apply, ir.Number:
		return OfScalar(e.To)
	}
	args := make([]Range, len(e.Args))
	for k, arg := range e.Args {
		args[k] = b.Of(arg)
	}
	result, fits := Apply(e.Op, args...)
	if !fits || MayBeInvalid(e.Op, args[len(args)-1]) {
		return Anything
	}
	return result
}
