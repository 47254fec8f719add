package engine

import (
	"fmt"
	"math/bits"

	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/ir"
)

// index returns e as an integer.
func (c *compiler) index(e *ir.Expr) sum {
	s, ok := c.indices[e]
	if !ok {
		s = c.newIndex(e)
		if tiles, affine := s.split(term.isTile); len(tiles.terms) > maxTerms {
			s = affine.plus(1, c.termOf(c.total(tiles), tiles.bounds()))
		}
		c.indices[e] = s
	}
	return s
}

func (c *compiler) newIndex(e *ir.Expr) sum {
	switch e.Op {
	case ir.Const:
		return sum{offset: e.Int}
	case ir.Index:
		return c.coordinate(int(e.Int))
	case ir.Read:
		return c.widen(e, e.Buffer.Type, elementsOf(e.Buffer, c.index(e.Args[0]).bounds()))
	case ir.Apply:
		return c.widen(e, e.To.Type(), valuesOf(e.To, e.To.Size()))
	case ir.Where:
		switch c.truth(e.Args[0]).bounds() {
		case exactly(1):
			return c.index(e.Args[1])
		case exactly(0):
			return c.index(e.Args[2])
		}
		return c.termOf(c.where(e, ir.I64.Type()), c.index(e.Args[1]).bounds().hull(c.index(e.Args[2]).bounds()))
	case ir.And:
		return c.operate(ir.Min, c.truth(e.Args[0]), c.truth(e.Args[1]))
	case ir.Or:
		return c.operate(ir.Max, c.truth(e.Args[0]), c.truth(e.Args[1]))
	case ir.Not:
		return c.operate(ir.Eq, c.index(e.Args[0]), sum{})
	}
	return c.operate(e.Op, c.index(e.Args[0]), c.index(e.Args[len(e.Args)-1]))
}

// widen returns the elements of e, which have the type t, as integers.
func (c *compiler) widen(e *ir.Expr, t ir.Type, bounds interval) sum {
	s := vector.Unsigned(t.Size)
	if s == ir.Opaque {
		return sum{} // Such elements are not integers.
	}
	if t.Scalar.IsSigned() {
		s = t.Scalar
	}
	return c.termOf(c.cast(c.element(e, s.Type()), s, ir.I64), bounds)
}

// truth returns 1 where e is not 0, and 0 elsewhere.
func (c *compiler) truth(e *ir.Expr) sum {
	s := c.index(e)
	if s.bounds().within(2) {
		return s
	}
	return c.operate(ir.Ne, s, sum{})
}

// operate returns op of a and b. A unary operator ignores b.
func (c *compiler) operate(op ir.Op, a, b sum) sum {
	x, y := a.bounds(), b.bounds()
	bounds, _ := bound(op, x, y)
	constant := len(b.terms) == 0
	switch {
	case op == ir.Add:
		return a.plus(1, b)
	case op == ir.Sub:
		return a.plus(-1, b)
	case op == ir.Neg, op == ir.Abs && x.high <= 0:
		return sum{}.plus(-1, a)
	case op == ir.Mul && constant:
		return sum{}.plus(b.offset, a)
	case op == ir.Mul && len(a.terms) == 0:
		return sum{}.plus(a.offset, b)
	case op == ir.Shl && constant:
		return sum{}.plus(1<<uint64(b.offset), a)
	case op == ir.Shr && constant && y.within(63):
		return c.divide(ir.Div, a, 1<<b.offset)
	case (op == ir.Div || op == ir.Mod) && constant && b.offset > 0:
		return c.divide(op, a, b.offset)
	case op == ir.Abs && x.low >= 0, op == ir.Min && x.high <= y.low, op == ir.Max && x.low >= y.high:
		return a
	case op == ir.Min && y.high <= x.low, op == ir.Max && y.low >= x.high:
		return b
	case op == ir.Abs:
		return c.termOf(c.apply(op, ir.I64, c.total(a)), bounds)
	case op == ir.BitAnd || op == ir.BitOr || op == ir.BitXor:
		return c.bitwise(op, a, b)
	}
	return c.termOf(c.apply(op, ir.I64, c.total(a), c.total(b)), bounds)
}

// bitwise keeps the high terms of one operand out of the operation, if the other has only low bits.
// So a swizzle that repeats from tile to tile is computed once.
func (c *compiler) bitwise(op ir.Op, a, b sum) sum {
	if x, y := a.bounds(), b.bounds(); x.low >= 0 && (y.low < 0 || x.high < y.high) {
		a, b = b, a
	}
	var high sum
	y := b.bounds()
	if y.low >= 0 {
		high, a = a.split(func(t term) bool { return bits.TrailingZeros64(uint64(t.factor)) >= bits.Len64(uint64(y.high)) })
	}
	low := c.termOf(c.apply(op, ir.I64, c.total(a), c.total(b)), boundBits(op, a.bounds(), y))
	if op == ir.BitAnd {
		return low
	}
	return low.plus(1, high)
}

// divide returns Div or Mod of x by a positive constant. Multiples of d stay out of the division,
// as (d*whole + part) // d = whole + part // d, so that what repeats from tile to tile is computed once.
func (c *compiler) divide(op ir.Op, x sum, d int64) sum {
	whole, part := x.split(func(t term) bool { return t.factor%d == 0 })
	if x.bounds() == anything || part.bounds() == anything {
		whole, part = sum{}, x
	}
	for i := range whole.terms {
		whole.terms[i].factor /= d
	}
	// Start the part at its lowest multiple of d: narrow numbers divide faster.
	span := part.bounds()
	lowest, _ := ir.Fold(ir.Div, span.low, d)
	start, startFits := ir.Fold(ir.Mul, lowest, d)
	if shifted, fits := bound(ir.Sub, span, exactly(start)); fits && startFits {
		whole.offset, part.offset, span = lowest, part.offset-start, shifted
	}
	switch {
	case span.within(d) && op == ir.Div:
		return whole
	case span.within(d):
		return part
	}

	dividend := c.total(part)
	switch {
	case op == ir.Div:
		bounds, _ := bound(ir.Div, span, exactly(d))
		return whole.plus(1, c.termOf(c.quotient(dividend, span, d), bounds))
	case d&(d-1) == 0:
		return c.termOf(c.apply(ir.BitAnd, ir.I64, dividend, c.integer(d-1)), interval{0, d - 1})
	}
	multiple := c.apply(ir.Mul, ir.I64, c.quotient(dividend, span, d), c.integer(d))
	return c.termOf(c.apply(ir.Sub, ir.I64, dividend, multiple), interval{0, d - 1})
}

// quotient divides x, which is within span, with no division instruction.
func (c *compiler) quotient(x value, span interval, d int64) value {
	const narrow = 31 // bits, so that the product with the reciprocal fits an int64
	switch {
	case d&(d-1) == 0:
		return c.apply(ir.Shr, ir.I64, x, c.integer(int64(bits.TrailingZeros64(uint64(d)))))
	case span.within(1 << narrow):
		m, shift := vector.Reciprocal(d, narrow)
		return c.apply(ir.Shr, ir.U64, c.apply(ir.Mul, ir.I64, x, c.integer(int64(m))), c.integer(int64(shift)))
	}
	return c.kernel(recipe{name: fmt.Sprint("i64 // ", d)}, vector.DivideBy(d), 8, x)
}
