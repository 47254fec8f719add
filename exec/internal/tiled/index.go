package tiled

import (
	"math/bits"

	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/internal/interval"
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
		if found, isEntry := asEntry(e); isEntry && len(s.terms) == 1 && s.terms[0].isTile() {
			c.entries[s.terms[0].node] = found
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
		return c.widen(e, e.To.Type(), interval.OfScalar(e.To))
	case ir.Where:
		switch c.truth(e.Args[0]).bounds() {
		case interval.Exactly(1):
			return c.index(e.Args[1])
		case interval.Exactly(0):
			return c.index(e.Args[2])
		}
		return c.termOf(c.where(e, ir.I64.Type()), c.index(e.Args[1]).bounds().Hull(c.index(e.Args[2]).bounds()))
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
func (c *compiler) widen(e *ir.Expr, t ir.Type, bounds interval.Range) sum {
	s := loop.Unsigned(t.Size)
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
	if s.bounds().Within(2) {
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
	case op == ir.Neg, op == ir.Abs && x.High <= 0:
		return sum{}.plus(-1, a)
	case op == ir.Mul && constant:
		return sum{}.plus(b.offset, a)
	case op == ir.Mul && len(a.terms) == 0:
		return sum{}.plus(a.offset, b)
	case op == ir.Shl && constant:
		return sum{}.plus(1<<uint64(b.offset), a)
	case op == ir.Shr && constant && y.Within(63):
		return c.divide(ir.Div, a, 1<<b.offset)
	case (op == ir.Div || op == ir.Mod) && constant && b.offset > 0:
		return c.divide(op, a, b.offset)
	case op == ir.Abs && x.Low >= 0, op == ir.Min && x.High <= y.Low, op == ir.Max && x.Low >= y.High:
		return a
	case op == ir.Min && y.High <= x.Low, op == ir.Max && y.Low >= x.High:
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
	if x, y := a.bounds(), b.bounds(); x.Low >= 0 && (y.Low < 0 || x.High < y.High) {
		a, b = b, a
	}
	var high sum
	y := b.bounds()
	if y.Low >= 0 {
		high, a = a.split(func(t term) bool { return bits.TrailingZeros64(uint64(t.factor)) >= bits.Len64(uint64(y.High)) })
	}
	bounds, _ := bound(op, a.bounds(), y)
	low := c.termOf(c.apply(op, ir.I64, c.total(a), c.total(b)), bounds)
	if op == ir.BitAnd {
		return low
	}
	return low.plus(1, high)
}

// divide returns Div or Mod of x by a positive constant. Multiples of d stay out of the division,
// as (d*whole + part) // d = whole + part // d, so that what repeats from tile to tile is computed once.
func (c *compiler) divide(op ir.Op, x sum, d int64) sum {
	whole, part := x.split(func(t term) bool { return t.factor%d == 0 })
	if x.bounds() == interval.Anything || part.bounds() == interval.Anything {
		whole, part = sum{}, x
	}
	for i := range whole.terms {
		whole.terms[i].factor /= d
	}
	// Start the part at its lowest multiple of d: narrow numbers divide faster.
	span := part.bounds()
	lowest, _ := ir.Fold(ir.Div, span.Low, d)
	start, startFits := ir.Fold(ir.Mul, lowest, d)
	if shifted, fits := bound(ir.Sub, span, interval.Exactly(start)); fits && startFits {
		whole.offset = lowest
		part.offset -= start
		span = shifted
	}
	switch {
	case span.Within(d) && op == ir.Div:
		return whole
	case span.Within(d):
		return part
	}

	bounds, _ := bound(op, span, interval.Exactly(d))
	result := c.termOf(c.divideTile(op, c.total(part), span, d), bounds)
	if op == ir.Div {
		return whole.plus(1, result)
	}
	return result
}

// divideTile is Div or Mod of x, which is within span.
func (c *compiler) divideTile(op ir.Op, x value, span interval.Range, d int64) value {
	const narrow = 31 // bits, so that the product with the reciprocal fits an int64
	if d&(d-1) == 0 || !span.Within(1<<narrow) {
		return c.apply(op, ir.I64, x, c.integer(d))
	}
	m, shift := loop.Reciprocal(d, narrow)
	quotient := c.apply(ir.Shr, ir.U64, c.apply(ir.Mul, ir.I64, x, c.integer(int64(m))), c.integer(int64(shift)))
	if op == ir.Div {
		return quotient
	}
	return c.apply(ir.Sub, ir.I64, x, c.apply(ir.Mul, ir.I64, quotient, c.integer(d)))
}
