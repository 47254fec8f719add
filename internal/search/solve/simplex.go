package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
)

// The facts, with each product taken for an unknown and fractions allowed, are a linear program. It is
// solved by the simplex method in the form that Dutertre and de Moura give it: each fact bounds one
// unknown, so that taking a fact back undoes no pivot.

// A side is lower or upper.
type side int

const (
	lower side = iota
	upper
)

var sides = [...]side{lower, upper}

// sign is 1 for lower, and -1 for upper.
func (d side) sign() int { return 1 - 2*int(d) }

// times returns the side of x that bounds sign*x on side d.
func (d side) times(sign int) side {
	if sign < 0 {
		return 1 - d
	}
	return d
}

// A bound is absent if why is nil. Otherwise why is the fact sign*(form - value) >= 0.
type bound struct {
	value integer
	why   *fact
}

// An unknown is what a column stands for: a product of atoms, or a slack. A slack stands for a sum of
// several products, so that a fact about the sum is a bound on it.
type unknown struct {
	column column
	atoms  []check.AtomID // of a product; nil for a slack
	form   sum            // the unknown in terms of products
	bounds [2]bound       // by side

	// An unknown is basic if it has a row. Otherwise it has a value within its bounds, or is a
	// dormant slack, which the tableau has dropped for as long as nothing bounds it.
	row     *row
	value   integer
	dormant bool
}

// isFree reports whether u has no bound.
func (u *unknown) isFree() bool { return u.bounds[lower].why == nil && u.bounds[upper].why == nil }

// width returns the distance between u's bounds, if it has both.
func (u *unknown) width() (integer, bool) {
	low, high := u.bounds[lower], u.bounds[upper]
	return high.value.sub(low.value), low.why != nil && high.why != nil
}

func (u *unknown) isFixed() bool {
	width, bounded := u.width()
	return bounded && width.is(0)
}

// A row says that scale*basic = rest, whose unknowns are not basic. scale is positive.
type row struct {
	basic *unknown
	scale integer
	rest  sum
	total integer // the value of rest
}

// A tableau holds the linear program. Backtracking takes bounds from it, and nothing else.
type tableau struct {
	unknowns []*unknown // by column
	products map[productKey]column
	slacks   map[uint64][]*unknown // by the hash of their forms
	rows     []*row
	loosened []*unknown // those that lost a bound in the present backtrack
}

func newTableau() tableau {
	return tableau{products: map[productKey]column{}, slacks: map[uint64][]*unknown{}}
}

func (t *tableau) unknownOf(a *atom) *unknown { return t.unknowns[a.sum[0].column] }

func (s *solver) newColumn(u *unknown) column {
	s.spend(4)
	u.column = column(len(s.unknowns))
	if u.form == nil {
		u.form = u.column.sum()
	}
	s.unknowns = append(s.unknowns, u)
	return u.column
}

// lookUp returns the unknown for a form that [sum.direction] gave, or nil.
func (s *solver) lookUp(form sum) *unknown {
	if len(form) == 1 {
		return s.unknowns[form[0].column]
	}
	for _, u := range s.slacks[form.hash()] {
		if u.form.equal(form) {
			return u
		}
	}
	return nil
}

// enter returns the unknown for a form, and gives it a place in the tableau if it has none.
func (s *solver) enter(form sum) *unknown {
	u := s.lookUp(form)
	if u == nil {
		u = s.unknowns[s.newColumn(&unknown{form: form, dormant: true})]
		s.slacks[form.hash()] = append(s.slacks[form.hash()], u)
	}
	if !u.dormant {
		return u
	}
	u.dormant = false
	u.row = &row{basic: u, scale: whole(1), rest: form}
	for _, e := range form {
		if other := s.unknowns[e.column].row; other != nil {
			s.substitute(u.row, other)
		}
	}
	s.retotal(u.row)
	s.rows = append(s.rows, u.row)
	return u
}

// substitute replaces, in r, the basic unknown of another row. It reports whether r had it.
func (s *solver) substitute(r, other *row) bool {
	coef := r.rest.coefOf(other.basic.column)
	if coef.is(0) {
		return false
	}
	rest := combine(other.scale, r.rest.without(other.basic.column), coef, other.rest)
	s.spend(2 + rest.cost())
	scale := r.scale.mul(other.scale)
	common := rest.content(scale)
	r.rest = rest.over(common)
	r.scale = scale.div(common)
	return true
}

// retotal computes the value of a row afresh.
func (s *solver) retotal(r *row) {
	r.total = integer{}
	for _, e := range r.rest {
		r.total = r.total.add(e.coef.mul(s.unknowns[e.column].value))
	}
}

// move gives a new value to an unknown that is not basic.
func (s *solver) move(u *unknown, value integer) {
	s.spend(len(s.rows) / 4)
	change := value.sub(u.value)
	u.value = value
	for _, r := range s.rows {
		if coef := r.rest.coefOf(u.column); !coef.is(0) {
			r.total = r.total.add(coef.mul(change))
		}
	}
}

// relax moves each unknown that has lost a bound, unless it is basic, to its remaining bound that is
// nearest to 0, or to 0. So models stay small, and at corners, where products of facts tell the most.
func (s *solver) relax() {
	for _, u := range s.loosened {
		low, high := u.bounds[lower], u.bounds[upper]
		var value integer
		if low.why != nil {
			value = low.value
		}
		if high.why != nil && (low.why == nil || high.value.abs().cmp(value.abs()) < 0) {
			value = high.value
		}
		if u.row == nil && !u.dormant && value.cmp(u.value) != 0 {
			s.move(u, value)
		}
	}
	s.loosened = s.loosened[:0]
}

// assert takes in a fact. If it contradicts the opposite bound, that is the solver's conflict.
func (s *solver) assert(f *fact) {
	s.assertInequality(f)
	if f.equation {
		s.assertInequality(s.total(scaled(whole(-1), f)))
	}
}

// assertInequality makes a fact the bound of its form, unless that has one as tight.
func (s *solver) assertInequality(f *fact) {
	if n, isConstant := f.p.number(); isConstant || s.conflict != nil {
		if n.sign() < 0 && s.conflict == nil {
			s.conflict = f
		}
		return
	}

	// factor*form + offset >= 0 bounds the form, and for integers the bound can be rounded.
	factor, form, offset := f.p.direction()
	d := lower.times(factor.sign())
	value := offset.div(factor.abs()).mul(whole(int64(-d.sign())))
	u := s.enter(form)
	old := u.bounds[d]
	if old.why != nil && value.cmp(old.value)*d.sign() <= 0 {
		return
	}
	if u.isFree() {
		push(s, &s.bounded, u)
	}
	u.bounds[d] = bound{value, s.rounded(f, factor.abs())}
	s.onUndo(func() {
		u.bounds[d] = old
		s.loosened = append(s.loosened, u)
	})

	if width, bounded := u.width(); bounded && width.sign() < 0 {
		s.conflict = s.total(once(u.bounds[lower].why), once(u.bounds[upper].why))
	} else if u.row == nil && u.value.cmp(value)*d.sign() < 0 {
		s.move(u, value)
	}
}

// boundOn writes p as times*why + left, where why is a bound, or nil if there is none. So p >= 0 follows if left >= 0.
func (s *solver) boundOn(p sum) (why *fact, times, left integer) {
	if n, isConstant := p.number(); isConstant {
		return s.unit, integer{}, n
	}
	factor, form, offset := p.direction()
	u := s.lookUp(form)
	if u == nil {
		return nil, integer{}, integer{}
	}
	b := u.bounds[lower.times(factor.sign())]
	return b.why, factor.abs(), factor.mul(b.value).add(offset)
}

// isKnown reports whether p >= 0 follows from one bound.
func (s *solver) isKnown(p sum) bool {
	why, _, left := s.boundOn(p)
	return why != nil && left.sign() >= 0
}

// isOpen reports whether no bound decides the sign of p.
func (s *solver) isOpen(p sum) bool { return !s.isKnown(p) && !s.isKnown(p.opposite()) }

// known derives p >= 0, if isKnown.
func (s *solver) known(p sum) *fact {
	why, times, left := s.boundOn(p)
	if times.is(1) && left.is(0) {
		return why
	}
	return s.total(scaled(times, why), scaled(left, s.unit))
}

// knownZero derives p = 0 from two bounds, or returns nil.
func (s *solver) knownZero(p sum) *fact {
	if !s.isKnown(p) || !s.isKnown(p.neg()) {
		return nil
	}
	return s.pinched(s.known(p), s.known(p.neg()))
}

// isFeasible pivots until every unknown is within its bounds, or there is a conflict. Always taking
// the first unknown that will do, which is Bland's rule, keeps it from going round in circles. A free
// unknown may enter out of turn, as it does so only once.
func (s *solver) isFeasible() bool {
	for s.conflict == nil {
		r, d := s.firstViolation()
		if r == nil {
			return true
		}
		if entering := s.entering(r, d); entering != nil {
			s.pivot(r, entering, r.basic.bounds[d].value)
		} else {
			s.conflict = s.explain(r, d)
		}
	}
	return false
}

// firstViolation returns a row whose basic unknown passes its bound on side d. On the way it drops
// the rows of slacks that have no bounds left.
func (s *solver) firstViolation() (first *row, d side) {
	s.spend(1 + len(s.rows)/2)
	s.rows = slices.DeleteFunc(s.rows, func(r *row) bool {
		u := r.basic
		if u.atoms == nil && u.isFree() {
			u.row, u.dormant = nil, true
			return true
		}
		for side, b := range u.bounds {
			passes := b.why != nil && r.total.cmp(b.value.mul(r.scale))*sides[side].sign() < 0
			if passes && (first == nil || u.column < first.basic.column) {
				first, d = r, sides[side]
			}
		}
		return false
	})
	return first, d
}

// entering returns an unknown of r that has room to move its basic one towards its bound on side d.
// One with no bounds is best, as it never has to leave again.
func (s *solver) entering(r *row, d side) (best *unknown) {
	for _, e := range r.rest {
		u := s.unknowns[e.column]
		if u.isFree() {
			return u
		}
		limit := u.bounds[(1 - d).times(e.coef.sign())]
		if best == nil && (limit.why == nil || limit.value.cmp(u.value) != 0) {
			best = u
		}
	}
	return best
}

// explain adds up the bounds that block r. By the row's equation, all but a negative constant cancels.
func (s *solver) explain(r *row, d side) *fact {
	parts := []part{scaled(r.scale, r.basic.bounds[d].why)}
	for _, e := range r.rest {
		limit := s.unknowns[e.column].bounds[(1 - d).times(e.coef.sign())]
		parts = append(parts, scaled(e.coef.abs(), limit.why))
	}
	return s.total(parts...)
}

// pivot solves r for the entering unknown, and leaves its basic one at the given value.
func (s *solver) pivot(r *row, entering *unknown, value integer) {
	leaving := r.basic
	coef := r.rest.coefOf(entering.column)
	sign := whole(int64(coef.sign()))
	r.rest = combine(sign.mul(r.scale), leaving.column.sum(), sign.neg(), r.rest.without(entering.column))
	r.scale = coef.abs()
	r.basic = entering
	entering.row = r
	leaving.row = nil
	leaving.value = value
	s.retotal(r)
	s.spend(len(s.rows) / 4)
	for _, other := range s.rows {
		if s.substitute(other, r) {
			s.retotal(other)
		}
	}
}
