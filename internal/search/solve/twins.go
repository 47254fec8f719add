package solve

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// identifyTwins looks for two atoms of one kind that the facts make equal, as the digits of two equal
// numbers are. No single fact says so, and what is computed from them would differ in the model.
// It reports whether it learnt anything, and leaves a model if not.
func (s *solver) identifyTwins() (progress bool) {
	var differences []sum
	for i, a := range s.relevant {
		for _, b := range s.relevant[:i] {
			if s.areTwins(a, b) {
				differences = append(differences, a.sum.sub(b.sum))
			}
		}
	}

	// The innermost first, since outer twins are equal because they are.
	slices.SortStableFunc(differences, func(p, q sum) int { return int(p[1].column - q[1].column) })
	for _, difference := range differences {
		if s.conflict != nil || s.isKnown(difference) && s.isKnown(difference.neg()) {
			continue
		}
		for _, p := range []sum{difference.plus(-1), difference.opposite()} {
			if s.isKnown(p.opposite()) {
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
	isNumber := a.op == ir.Div || a.op == ir.Mod || a.op == ir.Where && a.truth[lower] == nil
	if !isNumber || a.op != b.op || a.auxiliary != b.auxiliary {
		return false
	}
	s.spend(2)
	return slices.EqualFunc(a.args, b.args, func(p, q sum) bool {
		return slices.EqualFunc(p, q, func(x, y entry) bool { return x.coef.cmp(y.coef) == 0 })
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
