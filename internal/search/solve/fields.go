package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A bit operation is cut into fields, until in each of them an operand is all zeros or all ones, or both
// are bounded. Then it is arithmetic, or the rule Words can take it.

// cutOperations takes apart the innermost bit operation that it can, since that may bound the operand of
// another. It reports whether it learnt anything.
func (s *solver) cutOperations() bool {
	operations := s.operations()
	slices.SortFunc(operations, innermostFirst)
	progress := slices.ContainsFunc(operations, func(t *atom) bool { return t.IsBitwise() && s.conflict == nil && s.cut(t) })
	return !s.propagate() || progress
}

func bitCount(k int) poly.Sum { return poly.Number(int64(k)) }

// cut tries the places to cut, the one that removes the most first.
func (s *solver) cut(t *atom) bool {
	a, b := t.Args[0], t.Args[1]
	if mask, isConstant := b.Constant(); isConstant {
		return s.addLemma(check.Meaning, t) || t.Op == ir.BitAnd && s.cutAtRun(t, mask)
	}

	// Where an operand has no more bits.
	widthA, widthB := s.width(a), s.width(b)
	switch {
	case widthA == 0:
		return s.addLemma(check.Congruence, t, nil, b)
	case widthB == 0:
		return s.addLemma(check.Congruence, t, a, nil)
	case max(widthA, widthB) < poly.MaxBits && s.boundByMask(t, max(widthA, widthB)):
		return true
	case widthA == widthB && widthA < poly.MaxBits:
		return false
	case min(widthA, widthB) < poly.MaxBits:
		return s.addLemma(check.Fields, t, bitCount(min(widthA, widthB)))
	}

	// Below an operand's lowest bit.
	for _, operand := range t.Args {
		if zeros := operand.Content(poly.Int{}).TrailingZeros(); zeros > 0 && s.addLemma(check.Fields, t, bitCount(zeros)) {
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
	isMaskOf := func(unit poly.Sum) bool {
		return s.model.isZero(t.Args[1].Plus(1).Sub(unit)) || s.model.isZero(t.Args[1].Add(unit))
	}
	return t.Op == ir.BitAnd && slices.ContainsFunc(s.atoms, func(other *atom) bool {
		switch {
		case other.auxiliary || other == t:
			return false
		case other.isPower():
			return isMaskOf(other.Sum) && s.addLemma(check.Mask, t, other.Args[1])
		case other.Op != ir.BitAnd:
			return false
		}
		return slices.ContainsFunc(other.Args, func(unit poly.Sum) bool {
			isTested := slices.ContainsFunc(other.Args, unit.Plus(-1).Equal) && !s.isPowerOfShift(unit)
			return isTested && isMaskOf(unit) && s.addLemma(check.Modulus, t, unit)
		})
	})
}

func (s *solver) isPowerOfShift(p poly.Sum) bool {
	return slices.ContainsFunc(s.atoms, func(a *atom) bool { return a.isPower() && a.Sum.Equal(p) })
}

// cutAtRun cuts a & mask after the mask's lowest run of equal bits.
func (s *solver) cutAtRun(t *atom, mask poly.Int) bool {
	pattern := mask.Big()
	run := 1
	for pattern.Bit(run) == pattern.Bit(0) && run <= pattern.BitLen() {
		run++
	}
	if unit := poly.TwoToThe(run); mask.Plus(1).Cmp(unit) == 0 || mask.Neg().Cmp(unit) == 0 {
		return s.addLemma(check.Mask, t, bitCount(run))
	}
	return s.addLemma(check.Fields, t, bitCount(run))
}

// boundByMask asserts that t has no more bits than its operands, unless that is known.
func (s *solver) boundByMask(t *atom, width int) bool {
	mask := poly.Constant(poly.TwoToThe(width)).Plus(-1)
	if width > check.MaxShift || s.isKnown(t.Sum) && s.isKnown(mask.Sub(t.Sum)) {
		return false
	}
	var premises []*fact
	for _, operand := range t.Args {
		premises = append(premises, s.known(operand), s.known(mask.Sub(operand)))
	}
	s.assert(s.axiom(t, check.AtLeast, t.Sum, premises...))
	s.assert(s.axiom(t, check.AtMost, mask.Sub(t.Sum), premises...))
	return true
}

// exponent returns k if a is 2^k or a quotient by a constant 2^k, and otherwise nil.
func (a *atom) exponent() poly.Sum {
	if a.isPower() {
		return a.Args[1]
	}
	if a.Op != ir.Div {
		return nil
	}
	if d, isConstant := a.Args[1].Constant(); isConstant && d.Sign() > 0 && d.Cmp(poly.TwoToThe(d.BitLen()-1)) == 0 {
		return poly.Number(int64(d.BitLen() - 1))
	}
	return nil
}

// width is knownWidth, once the linear program has been asked for p's bounds.
func (s *solver) width(p poly.Sum) int {
	if !p.IsConstant() {
		s.findBound(p.Neg(), maxWordBits, s.isFeasible)
		if s.isKnown(p) {
			s.findBound(p, maxWordBits, s.isFeasible)
		}
	}
	return s.knownWidth(p)
}

// knownWidth returns how many bits p has, if it is known to be bounded and not negative, and otherwise maxBits.
func (s *solver) knownWidth(p poly.Sum) int {
	why, _, left := s.boundOn(p.Neg())
	if why == nil || !s.isKnown(p) {
		return poly.MaxBits
	}
	return left.BitLen()
}

// findBound asserts p < 2^k, for the least k up to mostBits that isOpen shows it for. It leaves a bound
// alone that is already below the largest.
func (s *solver) findBound(p poly.Sum, mostBits int, isOpen func() bool) {
	beyond := func(k int) poly.Sum { return p.Sub(poly.Constant(poly.TwoToThe(k))) }
	rulesOut := func(k int) bool { return s.conflict == nil && s.probe(beyond(k), isOpen) }
	if !s.isFresh(beyond(mostBits).Plus(1)) || rulesOut(0) || !rulesOut(mostBits) {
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
