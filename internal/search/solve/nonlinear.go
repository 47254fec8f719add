package solve

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// maxProbes is how many splits are tried for a quick conflict, before one is made.
const maxProbes = 8

// advanceProducts is advance for a model that gets products wrong. Every new product makes all later
// steps slower, so those that bring in none come first, unless the solver is eager.
func (s *solver) advanceProducts() (split sum, progress bool) {
	if s.isBoxed && s.level%4 != 0 {
		return s.valueSplit(unboundedWidth), false
	}
	if s.probeAll(s.signProbes()) || s.identifyTwins() || s.probeAll(s.quotientProbes()) || s.boundFactors() || s.spreadEquations(isIdentity, maxGenerations) {
		return nil, true
	}
	if s.isEager {
		if s.isOpenToIntegers() {
			split = s.cofactorSplit()
		}
		if split != nil && s.conflict == nil {
			return split, false
		}
		if !s.propagate() || s.spreadEquations(isAny, 1) {
			return nil, true
		}
	}

	fractional := s.wholeSplit()
	splits := s.orderSplits()
	few := s.valueSplit(whole(3))
	value := s.valueSplit(unboundedWidth)
	if fractional != nil && s.failsBothWays(fractional) || s.probeAll(probes(splits)) {
		return nil, true
	}
	isNear := len(splits) > 0 && splits[0].cost < farCost
	if (s.isEager || !isNear) && (s.spreadEquations(isAny, maxGenerations) || s.spreadInequalities()) {
		return nil, true
	}

	switch {
	case few != nil:
		return few, false
	case isNear:
		return splits[0].p, false
	case fractional != nil && s.level%2 == 0:
		return fractional, false
	case len(splits) > 0:
		return splits[0].p, false
	}
	return value, value == nil && len(s.wrongProducts()) == 0
}

// isFresh reports whether p is open and has not yet been tried for a quick conflict since the last
// split. It counts as a try.
func (s *solver) isFresh(p sum) bool {
	if !s.isOpen(p) || s.probed[p.hash()] == s.branch {
		return false
	}
	s.probed[p.hash()] = s.branch
	return true
}

// probeAll denies each supposition that fails with no split, and reports whether any did. It leaves
// a model, or a conflict.
func (s *solver) probeAll(suppositions []sum) (progress bool) {
	for _, p := range suppositions {
		if s.conflict == nil && s.isFresh(p) && s.probe(p, s.propagate) {
			progress = true
		}
	}
	return !s.propagate() || progress
}

// signProbes supposes of each factor that it is negative, which a quotient seldom can be.
func (s *solver) signProbes() (suppositions []sum) {
	for _, a := range s.factorAtoms() {
		if !a.isVariable() && s.unknowns[a.sum[0].column].bounds[lower].why == nil {
			suppositions = append(suppositions, a.sum.opposite())
		}
	}
	return suppositions
}

// quotientProbes supposes of two quotients by one divisor that their difference is whole, on either side of
// the model's. From k < n the linear program has only k // 8 < (n + 7) // 8 + 1, and products magnify the loss.
func (s *solver) quotientProbes() (suppositions []sum) {
	const farthest = 2
	quotients := slices.DeleteFunc(slices.Clone(s.atoms), func(a *atom) bool {
		return a.op != ir.Div || a.id >= s.horizon || !a.args[1].isConstant()
	})
	s.spend(len(quotients) * len(quotients))
	for i, a := range quotients {
		for _, b := range quotients[:i] {
			difference := a.sum.sub(b.sum)
			floor := s.model.floor(difference)
			if a.args[1].equal(b.args[1]) && s.model.isFraction(difference) && floor.abs().cmp(whole(farthest)) <= 0 {
				split := splitAt(difference, floor)
				suppositions = append(suppositions, split, split.opposite())
			}
		}
	}
	return suppositions
}

// factorAtoms returns the atoms in active products, the innermost first.
func (s *solver) factorAtoms() (atoms []*atom) {
	for _, c := range s.model.products {
		s.atomsIn(c.sum(), func(a *atom) { atoms = append(atoms, a) })
	}
	slices.SortFunc(atoms, func(a, b *atom) int { return int(a.id - b.id) })
	return slices.Compact(atoms)
}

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
	if a.op != b.op || a.truth[lower] != nil || a.op != ir.Div && a.op != ir.Mod && a.op != ir.Where {
		return false
	}
	s.spend(2)
	if a.auxiliary != b.auxiliary {
		return false
	}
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

// failsBothWays tries a split, and reports whether that gave a conflict. If not, it leaves a model.
func (s *solver) failsBothWays(p sum) bool {
	closed := s.probe(p, s.isFeasible)
	if !closed {
		s.probe(p.opposite(), s.isFeasible)
	}
	return !s.propagate()
}
