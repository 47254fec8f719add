package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

// maxProbes is how many splits are tried for a quick conflict, before one is made.
const maxProbes = 8

// advanceProducts is advance for a model that gets products wrong. Every new product makes all later
// steps slower, so what brings in none comes first.
func (s *solver) advanceProducts() (split poly.Sum, progress bool) {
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
	few := s.valueSplit(poly.IntOf(3))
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
		s.spreadEquations(isRenaming, maxGenerations)
}

// advanceEagerly goes through the values of a cofactor if they are few, and otherwise multiplies out the equations.
func (s *solver) advanceEagerly() (split poly.Sum, progress bool) {
	if s.isOpenToIntegers() {
		split = s.cofactorSplit()
	}
	if split != nil && s.conflict == nil {
		return split, false
	}
	return nil, !s.propagate() || s.spreadEquations(isAny, 1)
}

// signProbes supposes of each factor that it is negative, which a quotient seldom can be.
func (s *solver) signProbes() (suppositions []poly.Sum) {
	for _, a := range s.factorAtoms() {
		if !a.IsVariable() && s.unknown(a.Monomial).bounds[poly.Lower].why == nil {
			suppositions = append(suppositions, a.Sum.Opposite())
		}
	}
	return suppositions
}

// quotientProbes supposes of two quotients by one divisor that their difference is whole, on either side of
// the model's. From k < n the linear program has only k // 8 < (n + 7) // 8 + 1, and products magnify the loss.
func (s *solver) quotientProbes() (suppositions []poly.Sum) {
	const farthest = 2
	quotients := filter(s.atoms, func(a *atom) bool { return a.Op == ir.Div && a.ID < s.horizon && a.Args[1].IsConstant() })
	s.Spend(len(quotients) * len(quotients))
	for i, a := range quotients {
		for _, b := range quotients[:i] {
			difference := a.Sum.Sub(b.Sum)
			floor := s.model.floor(difference)
			if a.Args[1].Equal(b.Args[1]) && s.model.isFraction(difference) && floor.Abs().Cmp(poly.IntOf(farthest)) <= 0 {
				split := splitAt(difference, floor)
				suppositions = append(suppositions, split, split.Opposite())
			}
		}
	}
	return suppositions
}

// factorAtoms returns the atoms in active products, the innermost first.
func (s *solver) factorAtoms() (atoms []*atom) {
	for _, c := range s.model.products {
		atoms = slices.AppendSeq(atoms, s.atomsIn(c.Sum()))
	}
	slices.SortFunc(atoms, innermostFirst)
	return slices.Compact(atoms)
}
