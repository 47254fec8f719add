package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

// identifyTwins looks for two atoms of one kind that the facts make equal, as the digits of two equal
// numbers are. No single fact says so, and what is computed from them would differ in the model.
// It reports whether it learnt anything, and leaves a model if not.
func (s *solver) identifyTwins() (progress bool) {
	var differences []poly.Sum
	for i, a := range s.relevant {
		for _, b := range s.relevant[:i] {
			if s.areTwins(a, b) {
				differences = append(differences, a.Sum.Sub(b.Sum))
			}
		}
	}

	// The innermost first, since outer twins are equal because they are.
	slices.SortStableFunc(differences, func(p, q poly.Sum) int { return p[1].Of.ID - q[1].Of.ID })
	for _, difference := range differences {
		if s.conflict != nil || s.isKnown(difference) && s.isKnown(difference.Neg()) {
			continue
		}
		for _, p := range []poly.Sum{difference.Plus(-1), difference.Opposite()} {
			if s.isKnown(p.Opposite()) {
				continue
			}
			if !s.isFresh(p) || !s.probe(p, s.isOpenToIntegers) {
				break
			}
			progress = true
		}
	}
	return !s.propagate() || progress
}

// areTwins reports whether two atoms are one operation on arguments of the same shape.
func (s *solver) areTwins(a, b *atom) bool {
	isNumber := a.Op == ir.Div || a.Op == ir.Mod || a.Op == ir.Where && a.truth[poly.Lower] == nil
	if !isNumber || a.Op != b.Op || a.auxiliary != b.auxiliary {
		return false
	}
	s.Spend(2)
	return slices.EqualFunc(a.Args, b.Args, func(p, q poly.Sum) bool {
		return slices.EqualFunc(p, q, func(x, y poly.Term) bool { return x.Coef.Equal(y.Coef) })
	})
}

// isOpenToIntegers is propagate with one split on a fraction.
func (s *solver) isOpenToIntegers() bool {
	if !s.propagate() {
		return false
	}
	split := s.wholeSplit()
	return split == nil || !s.failsBothWays(split)
}
