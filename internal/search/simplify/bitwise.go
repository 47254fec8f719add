package simplify

import (
	"math/bits"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// maxCuts is enough for any int64. Without a limit, cutting would go on for ever where the bounds of an
// operand do not shrink.
const maxCuts = 64

// bitwise turns a bit operation into arithmetic where it can, by cutting it into fields in which
// one operand is all zeros, all ones or a single bit. depth counts the cuts so far.
func (s *simplifier) bitwise(op ir.Op, a, b poly, depth int) poly {
	s.spend(1)
	if folded, ok := fold(op, a, b); ok {
		return folded
	}
	if a.isConstant() {
		a, b = b, a
	}
	fromAnd := func(and poly) poly {
		switch op {
		case ir.BitOr:
			return a.add(b).sub(and)
		case ir.BitXor:
			return a.add(b).sub(and.scale(2))
		}
		return and
	}
	if b.is(0) {
		return fromAnd(nil)
	}
	if b.is(-1) || b.equal(a) {
		return fromAnd(a)
	}

	// An operand under a mask, or two single bits.
	if mask, ok := b.value(); ok && mask > 0 && mask&(mask+1) == 0 {
		if facts := s.within(b, a); facts != nil {
			return s.decided(fromAnd(a), facts...)
		}
	}
	if s.style == normalise {
		if facts := s.within(one, a, b); facts != nil {
			s.hint(check.Hint{Facts: facts})
			if op == ir.BitXor {
				return s.quotientOrRemainder(ir.Mod, a.add(b), constant(2))
			}
			return fromAnd(s.quotientOrRemainder(ir.Div, a.add(b), constant(2)))
		}
	}

	cut := s.cutFor(op, a, b)
	if cut == 0 || depth == maxCuts {
		return s.named(s.intern(op, nil, a, b))
	}
	s.hint(check.Hint{Cut: cut})
	unit := constant(1 << cut)
	high := s.bitwise(op, s.quotientOrRemainder(ir.Div, a, unit), s.quotientOrRemainder(ir.Div, b, unit), depth+1)
	low := s.bitwise(op, s.quotientOrRemainder(ir.Mod, a, unit), s.quotientOrRemainder(ir.Mod, b, unit), depth+1)
	return low.addProduct(unit, high)
}

// cutFor returns the bit at which to cut an operation, or 0.
func (s *simplifier) cutFor(op ir.Op, a, b poly) int {
	usable := func(cut int) bool { return 0 < cut && cut <= check.MaxShift }
	if n, ok := b.value(); ok {
		// After the constant's lowest run of equal bits. Many runs are cheaper to run as they are.
		changes := uint64(n ^ n>>1)
		runs := bits.OnesCount64(changes)
		cut := bits.TrailingZeros64(changes) + 1
		if usable(cut) && (s.style == normalise || runs <= 2) {
			return cut
		}
		return 0
	}
	// Below one operand's lowest bit, if the other comes apart there.
	for _, pair := range [][2]poly{{a, b}, {b, a}} {
		if cut := trailingZeros(pair[0]); usable(cut) {
			v, _, _ := s.divideExactly(pair[1], constant(1<<cut), s.sum(1<<cut-1, nil))
			if v != nil && (op != ir.BitXor || s.style == normalise || v.q.isConstant()) {
				return cut
			}
		}
	}
	if s.style == normalise {
		// Bit by bit, if one operand runs out of bits. Above the last, there must be some left.
		for _, operand := range []poly{a, b} {
			if low, high, ok := s.span(operand); ok && low >= 0 && high >= 1 {
				return 1
			}
		}
	}
	return 0
}

func trailingZeros(p poly) int {
	var all int64
	for _, t := range p {
		all |= t.Coef
	}
	return bits.TrailingZeros64(uint64(all))
}
