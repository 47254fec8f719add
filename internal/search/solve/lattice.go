package solve

import (
	"cmp"
	"maps"
	"slices"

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
	coordinates map[column]sum // each in terms of the products; one that is missing is its column
	rows        []sum          // the facts' forms in terms of the coordinates that are not yet fixed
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
		case bounded && width.is(0):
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
	cone := &solver{budget: s.budget, tableau: newTableau()}
	s.spend(len(s.unknowns) / 2)
	for c, u := range s.unknowns {
		cone.unknowns = append(cone.unknowns, &unknown{column: column(c), atoms: u.atoms, form: u.form, dormant: u.atoms == nil})
	}
	cone.unit = cone.record(check.Fact{}, one)
	growth := map[*unknown]sum{}
	for _, u := range s.bounded {
		for _, b := range u.bounds {
			if b.why != nil {
				_, growth[u] = b.why.p.parts()
				cone.assert(cone.record(check.Fact{}, growth[u]))
			}
		}
		if _, bounded := u.width(); !bounded {
			stuck = append(stuck, u)
		}
	}
	for {
		var total sum
		for _, u := range stuck {
			total = total.add(growth[u])
		}
		someGrow := func() bool {
			if !cone.isFeasible() {
				return false
			}
			cone.readModel()
			return true
		}
		if cone.probe(total.plus(-1), someGrow) {
			return stuck
		}
		stuck = slices.DeleteFunc(stuck, func(u *unknown) bool { return !cone.model.isZero(growth[u]) })
	}
}

func (s *solver) isTight(u *unknown) bool {
	return slices.ContainsFunc(u.bounds[:], func(b bound) bool { return b.why != nil && s.model.isZero(b.why.p) })
}

// wholeSplit returns a split that cuts off a fractional model, or nil for a whole one.
func (s *solver) wholeSplit() sum {
	var plain sum
	for c, active := range s.model.active {
		if form := column(c).sum(); active && plain == nil && s.model.isFraction(form) {
			plain = form
		}
	}
	if plain == nil {
		return nil
	}
	form := s.fractionalCoordinate()
	if form == nil || slices.ContainsFunc(form, func(e entry) bool { return e.coef.bitLen() > 2*s.widestCoef+maxGrowth }) {
		form = plain
	}
	return splitAt(form, s.model.floor(form))
}

func (s *solver) fractionalCoordinate() sum {
	ranks := s.confinements()
	order := slices.SortedFunc(maps.Keys(ranks), func(u, v *unknown) int { return cmp.Or(ranks[u]-ranks[v], int(u.column-v.column)) })
	b := basis{solver: s, coordinates: map[column]sum{}}
	for _, u := range order {
		b.rows = append(b.rows, u.form)
	}

	next := 0
	fixUpTo := func(rank int) sum {
		for ; next < len(order) && ranks[order[next]] <= rank; next++ {
			if form := b.fix(next); s.model.isFraction(form) {
				return form
			}
		}
		return nil
	}
	if form := fixUpTo(byEquation); form != nil {
		return form
	}

	// Given the equations, a bound may be one that its form cannot reach. Then one side of the split fails at once.
	for i, u := range order[next:] {
		if row := b.rows[next+i]; len(row) > 0 && s.isTight(u) {
			if form := b.expand(row.over(row.content(integer{}))); s.model.isFraction(form) {
				return form
			}
		}
	}

	var weights []float64
	for _, u := range order[next:] {
		if width, bounded := u.width(); bounded {
			weights = append(weights, 1/width.float())
		}
	}
	for _, c := range slices.Backward(b.reduce(next, weights)) {
		if form := b.expand(c.sum()); s.model.isFraction(form) {
			return form
		}
	}
	return fixUpTo(byLooseBound)
}

// expand turns a form in the coordinates into one in the products.
func (b *basis) expand(row sum) (form sum) {
	for _, e := range row {
		coordinate, changed := b.coordinates[e.column]
		if !changed {
			coordinate = e.column.sum()
		}
		b.spend(1 + len(form)/2)
		form = form.addTimes(e.coef, coordinate)
	}
	return form
}

// fix changes the basis by Euclid's algorithm until row i has one coordinate left. It returns that
// coordinate, and drops it from the later rows.
func (b *basis) fix(i int) sum {
	for len(b.rows[i]) > 1 {
		// Adding multiples of the others to the coordinate with the least coefficient leaves them their remainders.
		least := slices.MinFunc(b.rows[i], func(x, y entry) int { return x.coef.abs().cmp(y.coef.abs()) })
		var others sum
		for _, e := range b.rows[i] {
			if quotient := e.coef.nearestQuotient(least.coef); e.column != least.column && !quotient.is(0) {
				others = append(others, entry{e.column, quotient})
			}
		}
		b.shear(i, least.column, others)
	}
	if len(b.rows[i]) == 0 {
		return nil
	}
	last := b.rows[i][0].column
	b.subtract(i, last, last.sum())
	return b.expand(last.sum())
}

// shear adds other coordinates to the coordinate c, and rewrites the rows from the given one on.
func (b *basis) shear(from int, c column, others sum) {
	b.coordinates[c] = b.expand(others.add(c.sum()))
	b.subtract(from, c, others)
}

// subtract takes p from each row, starting at the given one, as often as the row has the coordinate c.
func (b *basis) subtract(from int, c column, p sum) {
	b.spend((len(b.rows) - from) / 4)
	for i := from; i < len(b.rows); i++ {
		if coef := b.rows[i].coefOf(c); !coef.is(0) {
			b.spend(1 + len(b.rows[i])/2)
			b.rows[i] = b.rows[i].addTimes(coef.neg(), p)
		}
	}
}
