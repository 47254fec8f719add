package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A bit operation is cut into fields, until in each of them an operand is all zeros or all ones, or both
// are bounded. Then it is arithmetic, or the rule Words can take it.

// cutOperations takes apart the innermost bit operation that it can, since that may bound the operand of
// another. It reports whether it learnt anything.
func (s *solver) cutOperations() bool {
	operations := s.operations()
	slices.SortFunc(operations, func(a, b *atom) int { return int(a.id - b.id) })
	progress := slices.ContainsFunc(operations, func(t *atom) bool { return t.isBitwise() && s.conflict == nil && s.cut(t) })
	return !s.propagate() || progress
}

func bitCount(k int) sum { return constant(whole(int64(k))) }

// cut tries the places to cut, the one that removes the most first.
func (s *solver) cut(t *atom) bool {
	a, b := t.args[0], t.args[1]
	if mask, isConstant := b.number(); isConstant {
		return s.addLemma(check.Meaning, t) || t.op == ir.BitAnd && s.cutAtRun(t, mask)
	}

	// Where an operand has no more bits.
	widthA, widthB := s.width(a), s.width(b)
	switch {
	case widthA == 0:
		return s.addLemma(check.Congruence, t, nil, b)
	case widthB == 0:
		return s.addLemma(check.Congruence, t, a, nil)
	case max(widthA, widthB) < maxBits && s.boundByMask(t, max(widthA, widthB)):
		return true
	case widthA == widthB && widthA < maxBits:
		return false
	case min(widthA, widthB) < maxBits:
		return s.addLemma(check.Fields, t, bitCount(min(widthA, widthB)))
	}

	// Below an operand's lowest bit.
	for _, operand := range t.args {
		if zeros := int(operand.content(integer{}).big().TrailingZeroBits()); zeros > 0 && s.addLemma(check.Fields, t, bitCount(zeros)) {
			return true
		}
	}

	// At a power of two that the goal has.
	cutsAt := func(other *atom) bool {
		count := other.exponent()
		return count != nil && !other.auxiliary && s.addLemma(check.Fields, t, count)
	}
	return s.addLemma(check.Meaning, t) || s.addLemma(check.Extent, t) || t.generation == 0 && slices.ContainsFunc(s.atoms, cutsAt)
}

// cutAtMask turns a & b into a remainder, if b is u - 1 or -u for what the goal shows to be a power of two.
func (s *solver) cutAtMask(t *atom) bool {
	isMaskOf := func(unit sum) bool {
		return s.model.isZero(t.args[1].plus(1).sub(unit)) || s.model.isZero(t.args[1].add(unit))
	}
	return t.op == ir.BitAnd && slices.ContainsFunc(s.atoms, func(other *atom) bool {
		switch {
		case other.auxiliary || other == t:
			return false
		case other.isPower():
			return isMaskOf(other.sum) && s.addLemma(check.Mask, t, other.args[1])
		case other.op != ir.BitAnd:
			return false
		}
		return slices.ContainsFunc(other.args, func(unit sum) bool {
			isTested := slices.ContainsFunc(other.args, unit.plus(-1).equal) && !s.isPowerOfShift(unit)
			return isTested && isMaskOf(unit) && s.addLemma(check.Modulus, t, unit)
		})
	})
}

func (s *solver) isPowerOfShift(p sum) bool {
	return slices.ContainsFunc(s.atoms, func(a *atom) bool { return a.isPower() && a.sum.equal(p) })
}

// cutAtRun cuts a & mask after the mask's lowest run of equal bits.
func (s *solver) cutAtRun(t *atom, mask integer) bool {
	bits, run := mask.big(), 1
	for bits.Bit(run) == bits.Bit(0) && run <= bits.BitLen() {
		run++
	}
	if unit := twoToThe(run); mask.add(whole(1)).cmp(unit) == 0 || mask.neg().cmp(unit) == 0 {
		return s.addLemma(check.Mask, t, bitCount(run))
	}
	return s.addLemma(check.Fields, t, bitCount(run))
}

// boundByMask asserts that t has no more bits than its operands, unless that is known.
func (s *solver) boundByMask(t *atom, width int) bool {
	mask := constant(twoToThe(width)).plus(-1)
	if width > check.MaxShift || s.isKnown(t.sum) && s.isKnown(mask.sub(t.sum)) {
		return false
	}
	var premises []*fact
	for _, operand := range t.args {
		premises = append(premises, s.known(operand), s.known(mask.sub(operand)))
	}
	s.assert(s.axiom(t, check.AtLeast, t.sum, premises...))
	s.assert(s.axiom(t, check.AtMost, mask.sub(t.sum), premises...))
	return true
}

// exponent returns k if a is 2^k or a quotient by a constant 2^k, and otherwise nil.
func (a *atom) exponent() sum {
	if a.isPower() {
		return a.args[1]
	}
	if a.op != ir.Div {
		return nil
	}
	if d, isConstant := a.args[1].number(); isConstant && d.sign() > 0 && d.cmp(twoToThe(d.bitLen()-1)) == 0 {
		return constant(whole(int64(d.bitLen() - 1)))
	}
	return nil
}

// width is knownWidth, once the linear program has been asked for p's bounds.
func (s *solver) width(p sum) int {
	if !p.isConstant() {
		s.findBound(p.neg(), maxWordBits, s.isFeasible)
		if s.isKnown(p) {
			s.findBound(p, maxWordBits, s.isFeasible)
		}
	}
	return s.knownWidth(p)
}

// knownWidth returns how many bits p has, if it is known to be bounded and not negative, and otherwise maxBits.
func (s *solver) knownWidth(p sum) int {
	why, _, left := s.boundOn(p.neg())
	if why == nil || !s.isKnown(p) {
		return maxBits
	}
	return left.bitLen()
}

// findBound asserts p < 2^k, for the least k up to mostBits that isOpen shows it for. It leaves a bound
// alone that is already below the largest.
func (s *solver) findBound(p sum, mostBits int, isOpen func() bool) {
	beyond := func(k int) sum { return p.sub(constant(twoToThe(k))) }
	rulesOut := func(k int) bool { return s.conflict == nil && s.probe(beyond(k), isOpen) }
	if !s.isFresh(beyond(mostBits).plus(1)) || rulesOut(0) || !rulesOut(mostBits) {
		return
	}
	for low, high := 1, mostBits; low < high; {
		k := min((low+high)/2, 2*low)
		if rulesOut(k) {
			high = k
		} else {
			low = k + 1
		}
	}
}
