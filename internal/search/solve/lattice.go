package solve

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
)

// A model with fractions is cut off by a split on a form whose value is one. Splitting on the unknowns
// themselves can go on for ever, as it does for 3*x - 3*y = 1. So the form is chosen from another basis
// of the integers, whose first coordinates span the facts that confine the model the most. It is the
// Hermite normal form of those facts, and the splits are Dillig, Dillig and Aiken's cuts from proofs.
//
// Forms that the facts bound on both sides come first, and can be split only so often. Once they are
// whole, what is left is a cone that widens without end, and holds whole points. So if there is no whole
// solution, the splits come to an end.

const (
	// maxGrowth is by how many bits a split's coefficients may outgrow twice those of the goal.
	maxGrowth = 12
	// splitsBeforeCone is how many splits a search makes before it works out which forms are bounded.
	splitsBeforeCone = 6
)

// A basis is a list of forms such that a model is whole just if their values are.
type basis struct {
	*solver
	coordinates map[*poly.Monomial]poly.Sum // each in terms of the products; one that is missing is its own monomial
	rows        []poly.Sum                  // the facts' forms in terms of the coordinates that are not yet fixed
}

// How much a fact confines the model.
const (
	byEquation = iota
	byTwoBounds
	byOtherFacts
	byTightBound
	byLooseBound
)

// confinements ranks the bounded unknowns.
func (s *solver) confinements() map[*unknown]int {
	var implied []*unknown
	if s.wholeSplits >= splitsBeforeCone {
		implied = s.boundedByOthers()
	}
	ranks := map[*unknown]int{}
	for _, u := range s.bounded {
		switch width, bounded := u.width(); {
		case bounded && width.Is(0):
			ranks[u] = byEquation
		case bounded:
			ranks[u] = byTwoBounds
		case slices.Contains(implied, u):
			ranks[u] = byOtherFacts
		case s.isTight(u):
			ranks[u] = byTightBound
		default:
			ranks[u] = byLooseBound
		}
	}
	return ranks
}

// boundedByOthers returns the unknowns with one bound that the other facts bound on the other side. Those
// cannot grow in any direction in which a model can move for ever, and such directions are the solutions
// of the facts without their constants.
func (s *solver) boundedByOthers() (stuck []*unknown) {
	table := *s.Table // a copy, so that the cone's slacks are its own
	table.Monomials = slices.Clip(table.Monomials)
	cone := blankSolver(&table)
	s.Spend(len(s.unknowns) / 2)

	growth := map[*unknown]poly.Sum{}
	for _, u := range s.bounded {
		for _, b := range u.bounds {
			if b.why != nil {
				_, growth[u] = b.why.p.Parts()
				cone.assert(cone.record(check.Fact{}, growth[u]))
			}
		}
		if _, bounded := u.width(); !bounded {
			stuck = append(stuck, u)
		}
	}

	// Drop those that grow in some direction, until none can.
	for {
		var total poly.Sum
		for _, u := range stuck {
			total = total.Add(growth[u])
		}
		someGrow := func() bool {
			if !cone.isFeasible() {
				return false
			}
			cone.readModel()
			return true
		}
		noneGrows := cone.probe(total.Plus(-1), someGrow)
		if noneGrows {
			return stuck
		}
		stuck = slices.DeleteFunc(stuck, func(u *unknown) bool { return !cone.model.isZero(growth[u]) })
	}
}

func (s *solver) isTight(u *unknown) bool {
	return slices.ContainsFunc(u.bounds[:], func(b bound) bool { return b.why != nil && s.model.isZero(b.why.p) })
}

// wholeSplit returns a split that cuts off a fractional model, or nil for a whole one.
func (s *solver) wholeSplit() poly.Sum {
	var plain poly.Sum
	for c, active := range s.model.active {
		if form := s.Monomials[c].Sum(); active && plain == nil && s.model.isFraction(form) {
			plain = form
		}
	}
	if plain == nil {
		return nil
	}
	form := s.fractionalCoordinate()
	if form == nil || slices.ContainsFunc(form, func(term poly.Term) bool { return term.Coef.BitLen() > 2*s.widestCoef+maxGrowth }) {
		form = plain
	}
	return splitAt(form, s.model.floor(form))
}

func (s *solver) fractionalCoordinate() poly.Sum {
	ranks := s.confinements()
	order := slices.SortedFunc(maps.Keys(ranks), func(u, v *unknown) int { return cmp.Or(ranks[u]-ranks[v], u.monomial.ID-v.monomial.ID) })
	b := basis{solver: s, coordinates: map[*poly.Monomial]poly.Sum{}}
	for _, u := range order {
		b.rows = append(b.rows, u.form)
	}

	next := 0
	fixUpTo := func(rank int) poly.Sum {
		for ; next < len(order) && ranks[order[next]] <= rank; next++ {
			form := b.fix(next)
			if s.model.isFraction(form) {
				return form
			}
		}
		return nil
	}
	fractional := fixUpTo(byEquation)
	if fractional != nil {
		return fractional
	}

	// Given the equations, a bound may be one that its form cannot reach. Then one side of the split fails at once.
	for i, u := range order[next:] {
		if row := b.rows[next+i]; len(row) > 0 && s.isTight(u) {
			if form := b.expand(row.Primitive()); s.model.isFraction(form) {
				return form
			}
		}
	}

	var weights []float64
	for _, u := range order[next:] {
		if width, bounded := u.width(); bounded {
			weights = append(weights, 1/width.Float())
		}
	}
	for _, c := range slices.Backward(b.reduce(next, weights)) {
		if form := b.expand(c.Sum()); s.model.isFraction(form) {
			return form
		}
	}
	return fixUpTo(byLooseBound)
}

// expand turns a form in the coordinates into one in the products.
func (b *basis) expand(row poly.Sum) (form poly.Sum) {
	for _, term := range row {
		coordinate, changed := b.coordinates[term.Of]
		if !changed {
			coordinate = term.Of.Sum()
		}
		b.Spend(1 + len(form)/2)
		form = form.AddTimes(term.Coef, coordinate)
	}
	return form
}

func byMagnitude(a, b poly.Term) int { return a.Coef.Abs().Cmp(b.Coef.Abs()) }

// fix changes the basis by Euclid's algorithm until row i has one coordinate left. It returns that
// coordinate, and drops it from the later rows.
func (b *basis) fix(i int) poly.Sum {
	for len(b.rows[i]) > 1 {
		// Adding multiples of the others to the coordinate with the least coefficient leaves them their remainders.
		least := slices.MinFunc(b.rows[i], byMagnitude)
		var others poly.Sum
		for _, term := range b.rows[i] {
			if quotient := term.Coef.NearestQuotient(least.Coef); term.Of != least.Of && !quotient.Is(0) {
				others = append(others, poly.Term{Coef: quotient, Of: term.Of})
			}
		}
		b.shear(i, least.Of, others)
	}
	if len(b.rows[i]) == 0 {
		return nil
	}
	last := b.rows[i][0].Of
	b.subtract(i, last, last.Sum())
	return b.expand(last.Sum())
}

// shear adds other coordinates to the coordinate c, and rewrites the rows from the given one on.
func (b *basis) shear(from int, c *poly.Monomial, others poly.Sum) {
	b.coordinates[c] = b.expand(others.Add(c.Sum()))
	b.subtract(from, c, others)
}

// subtract takes p from each row, starting at the given one, as often as the row has the coordinate c.
func (b *basis) subtract(from int, c *poly.Monomial, p poly.Sum) {
	b.Spend((len(b.rows) - from) / 4)
	for i := from; i < len(b.rows); i++ {
		if coef := b.rows[i].Coef(c); !coef.Is(0) {
			b.Spend(1 + len(b.rows[i])/2)
			b.rows[i] = b.rows[i].AddTimes(coef.Neg(), p)
		}
	}
}
