package solve

import (
	"cmp"
	"maps"
	"slices"
)

// A model with fractions is cut off by a split on a form whose value is one. Splitting on the unknowns
// themselves can go on for ever, as it does for 3*x - 3*y = 1. So the form is chosen from another basis
// of the integers, whose first coordinates span the facts that confine the model the most. It is the
// Hermite normal form of those facts, and the splits are Dillig, Dillig and Aiken's cuts from proofs.

const (
	// narrowWidth is the most that two bounds may be apart for all values between them to be worth a case.
	narrowWidth = 64
	// maxGrowth is by how many bits a split's coefficients may outgrow twice those of the goal.
	maxGrowth = 12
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
	byNarrowBounds
	byTightBound
	byWideBounds
	byLooseBound
)

func (s *solver) confinement(u *unknown) int {
	width, bounded := u.width()
	switch {
	case bounded && width.is(0):
		return byEquation
	case bounded && width.cmp(whole(narrowWidth)) <= 0:
		return byNarrowBounds
	case s.isTight(u):
		return byTightBound
	case bounded:
		return byWideBounds
	}
	return byLooseBound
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
	ranks := map[*unknown]int{}
	for _, u := range s.bounded {
		ranks[u] = s.confinement(u)
	}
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
		b.coordinates[least.column] = b.expand(others.add(least.column.sum()))
		b.subtract(i, least.column, others)
	}
	if len(b.rows[i]) == 0 {
		return nil
	}
	last := b.rows[i][0].column
	b.subtract(i, last, last.sum())
	return b.expand(last.sum())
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
