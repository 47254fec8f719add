package solve

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// maxProbes is how many splits are tried for a quick conflict, before one is made.
const maxProbes = 8

// advanceProducts is advance for a model that gets products wrong. Every new product makes all later
// steps slower, so what brings in none comes first.
func (s *solver) advanceProducts() (split sum, progress bool) {
	if s.style == boxed && s.level%4 != 0 {
		return s.valueSplit(unboundedWidth), false
	}
	if s.sharpenFactors() {
		return nil, true
	}
	if s.style == eager {
		if split, progress := s.advanceEagerly(); split != nil || progress {
			return split, progress
		}
	}

	// Work out the splits that would cut off this model, before probing moves it.
	fractional := s.wholeSplit()
	orders := s.orderSplits()
	few := s.valueSplit(whole(3))
	value := s.valueSplit(unboundedWidth)

	// A split of which one side fails at once gives a fact, and costs no second branch.
	if fractional != nil && s.failsBothWays(fractional) || s.probeAll(probes(orders)) {
		return nil, true
	}
	isNear := len(orders) > 0 && orders[0].cost < farCost
	if (s.style == eager || !isNear) && (s.spreadEquations(isAny, maxGenerations) || s.spreadInequalities()) {
		return nil, true
	}

	// The first two kinds run out. The next two may not, so they take turns.
	switch {
	case few != nil:
		return few, false
	case isNear:
		return orders[0].p, false
	case fractional != nil && s.level%2 == 0:
		return fractional, false
	case len(orders) > 0:
		return orders[0].p, false
	}
	return value, value == nil && len(s.wrongProducts()) == 0
}

// sharpenFactors learns what is cheap to learn about the factors of products, and reports whether there was anything.
func (s *solver) sharpenFactors() bool {
	return s.probeAll(s.signProbes()) ||
		s.identifyTwins() ||
		s.probeAll(s.quotientProbes()) ||
		s.boundFactors() ||
		s.spreadEquations(isIdentity, maxGenerations)
}

// advanceEagerly goes through the values of a cofactor if they are few, and otherwise multiplies out the equations.
func (s *solver) advanceEagerly() (split sum, progress bool) {
	if s.isOpenToIntegers() {
		split = s.cofactorSplit()
	}
	if split != nil && s.conflict == nil {
		return split, false
	}
	return nil, !s.propagate() || s.spreadEquations(isAny, 1)
}

// signProbes supposes of each factor that it is negative, which a quotient seldom can be.
func (s *solver) signProbes() (suppositions []sum) {
	for _, a := range s.factorAtoms() {
		if !a.isVariable() && s.unknownOf(a).bounds[lower].why == nil {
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
