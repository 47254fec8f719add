package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
)

// The facts, with each product taken for an unknown and fractions allowed, are a linear program. It is
// solved by the simplex method in the form that Dutertre and de Moura give it: each fact bounds one
// unknown, so that taking a fact back undoes no pivot.

// A bound is absent if why is nil. Otherwise why is the fact sign*(form - value) >= 0.
type bound struct {
	value poly.Int
	why   *fact
}

// An unknown is a monomial as the linear program sees it: a product of atoms, or a slack. A slack stands
// for a sum of several products, so that a fact about the sum is a bound on it.
type unknown struct {
	monomial *poly.Monomial
	form     poly.Sum // the unknown in terms of products
	bounds   [2]bound // by side

	// An unknown is basic if it has a row. Otherwise it has a value within its bounds, or is a
	// dormant slack, which the tableau has dropped for as long as nothing bounds it.
	row     *row
	value   poly.Int
	dormant bool
}

func (u *unknown) isSlack() bool { return u.monomial.Degree() == 0 }

// isBefore is the order in which unknowns were made.
func (u *unknown) isBefore(other *unknown) bool { return u.monomial.ID < other.monomial.ID }

// isFree reports whether u has no bound.
func (u *unknown) isFree() bool {
	return u.bounds[poly.Lower].why == nil && u.bounds[poly.Upper].why == nil
}

func (u *unknown) ends() (low, high bound) { return u.bounds[poly.Lower], u.bounds[poly.Upper] }

// width returns the distance between u's bounds, if it has both.
func (u *unknown) width() (poly.Int, bool) {
	low, high := u.ends()
	return high.value.Sub(low.value), low.why != nil && high.why != nil
}

func (u *unknown) isFixed() bool {
	width, bounded := u.width()
	return bounded && width.Is(0)
}

// A row says that scale*basic = rest, whose unknowns are not basic. scale is positive.
type row struct {
	basic *unknown
	scale poly.Int
	rest  poly.Sum
	total poly.Int // the value of rest
}

// A tableau holds the linear program. Backtracking takes bounds from it, and nothing else.
type tableau struct {
	unknowns []*unknown            // by the ID of their monomials
	slacks   map[uint64][]*unknown // by the hash of their forms
	rows     []*row
	loosened []*unknown // those that lost a bound in the present backtrack
}

func (t *tableau) unknown(m *poly.Monomial) *unknown { return t.unknowns[m.ID] }

func (t *tableau) addUnknown(m *poly.Monomial) {
	u := &unknown{monomial: m, form: m.Sum()}
	u.dormant = u.isSlack()
	t.unknowns = append(t.unknowns, u)
}

// lookUp returns the unknown for a form that [poly.Sum.Direction] gave, or nil.
func (s *solver) lookUp(form poly.Sum) *unknown {
	if len(form) == 1 {
		return s.unknown(form[0].Of)
	}
	for _, u := range s.slacks[form.Hash(0)] {
		if u.form.Equal(form) {
			return u
		}
	}
	return nil
}

// enter returns the unknown for a form, and gives it a place in the tableau if it has none.
func (s *solver) enter(form poly.Sum) *unknown {
	u := s.lookUp(form)
	if u == nil {
		u = s.unknown(s.Slack())
		u.form = form
		s.slacks[form.Hash(0)] = append(s.slacks[form.Hash(0)], u)
	}
	if !u.dormant {
		return u
	}
	u.dormant = false
	u.row = &row{basic: u, scale: poly.IntOf(1), rest: form}
	for _, term := range form {
		if other := s.unknown(term.Of).row; other != nil {
			s.substitute(u.row, other)
		}
	}
	s.retotal(u.row)
	s.rows = append(s.rows, u.row)
	return u
}

// substitute replaces, in r, the basic unknown of another row. It reports whether r had it.
func (s *solver) substitute(r, other *row) bool {
	coef := r.rest.Coef(other.basic.monomial)
	if coef.Is(0) {
		return false
	}
	rest := poly.Combine(other.scale, r.rest.Without(other.basic.monomial), coef, other.rest)
	s.Spend(2 + rest.Cost())
	scale := r.scale.Mul(other.scale)
	common := rest.Content(scale)
	r.rest = rest.Shrink(common)
	r.scale = scale.Div(common)
	return true
}

// retotal computes the value of a row afresh.
func (s *solver) retotal(r *row) {
	r.total = poly.Int{}
	for _, term := range r.rest {
		r.total = r.total.Add(term.Coef.Mul(s.unknown(term.Of).value))
	}
}

// move gives a new value to an unknown that is not basic.
func (s *solver) move(u *unknown, value poly.Int) {
	s.Spend(len(s.rows) / 4)
	change := value.Sub(u.value)
	u.value = value
	for _, r := range s.rows {
		if coef := r.rest.Coef(u.monomial); !coef.Is(0) {
			r.total = r.total.Add(coef.Mul(change))
		}
	}
}

// relax moves each unknown that has lost a bound, unless it is basic, to its remaining bound that is
// nearest to 0, or to 0. So models stay small, and at corners, where products of facts tell the most.
func (s *solver) relax() {
	for _, u := range s.loosened {
		low, high := u.ends()
		var value poly.Int
		if low.why != nil {
			value = low.value
		}
		if high.why != nil && (low.why == nil || high.value.Abs().Cmp(value.Abs()) < 0) {
			value = high.value
		}
		if u.row == nil && !u.dormant && value.Cmp(u.value) != 0 {
			s.move(u, value)
		}
	}
	s.loosened = s.loosened[:0]
}

// assert takes in a fact. If it contradicts the opposite bound, that is the solver's conflict.
func (s *solver) assert(f *fact) {
	s.assertInequality(f)
	if f.equation {
		s.assertInequality(s.total(negated(f)))
	}
}

// assertInequality makes a fact the bound of its form, unless that has one as tight.
func (s *solver) assertInequality(f *fact) {
	if n, isConstant := f.p.Constant(); isConstant || s.conflict != nil {
		if n.Sign() < 0 && s.conflict == nil {
			s.conflict = f
		}
		return
	}

	// factor*form + offset >= 0 bounds the form, and for integers the bound can be rounded.
	factor, form, offset := f.p.Direction()
	d := poly.Lower.Times(factor.Sign())
	value := offset.Div(factor.Abs()).Signed(-d.Sign())
	u := s.enter(form)
	old := u.bounds[d]
	if old.why != nil && value.Cmp(old.value)*d.Sign() <= 0 {
		return
	}
	if u.isFree() {
		push(s, &s.bounded, u)
	}
	u.bounds[d] = bound{value, s.rounded(f, factor.Abs())}
	s.onUndo(func() {
		u.bounds[d] = old
		s.loosened = append(s.loosened, u)
	})

	if width, bounded := u.width(); bounded && width.Sign() < 0 {
		s.conflict = s.total(once(u.bounds[poly.Lower].why), once(u.bounds[poly.Upper].why))
	} else if u.row == nil && u.value.Cmp(value)*d.Sign() < 0 {
		s.move(u, value)
	}
}

// boundOn writes p as times*why + left, where why is a bound, or nil if there is none. So p >= 0 follows if left >= 0.
func (s *solver) boundOn(p poly.Sum) (why *fact, times, left poly.Int) {
	if n, isConstant := p.Constant(); isConstant {
		return s.unit, poly.Int{}, n
	}
	factor, form, offset := p.Direction()
	u := s.lookUp(form)
	if u == nil {
		return nil, poly.Int{}, poly.Int{}
	}
	b := u.bounds[poly.Lower.Times(factor.Sign())]
	return b.why, factor.Abs(), factor.Mul(b.value).Add(offset)
}

// isKnown reports whether p >= 0 follows from one bound.
func (s *solver) isKnown(p poly.Sum) bool {
	why, _, left := s.boundOn(p)
	return why != nil && left.Sign() >= 0
}

// isOpen reports whether no bound decides the sign of p.
func (s *solver) isOpen(p poly.Sum) bool { return !s.isKnown(p) && !s.isKnown(p.Opposite()) }

// known derives p >= 0, if isKnown.
func (s *solver) known(p poly.Sum) *fact {
	why, times, left := s.boundOn(p)
	if times.Is(1) && left.Is(0) {
		return why
	}
	return s.total(scaled(times, why), scaled(left, s.unit))
}

// knownZero derives p = 0 from two bounds, or returns nil.
func (s *solver) knownZero(p poly.Sum) *fact {
	if !s.isKnown(p) || !s.isKnown(p.Neg()) {
		return nil
	}
	return s.pinched(s.known(p), s.known(p.Neg()))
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
func (s *solver) firstViolation() (first *row, d poly.Side) {
	s.Spend(1 + len(s.rows)/2)
	s.rows = slices.DeleteFunc(s.rows, func(r *row) bool {
		u := r.basic
		if u.isSlack() && u.isFree() {
			u.row = nil
			u.dormant = true
			return true
		}
		for _, side := range poly.Sides {
			b := u.bounds[side]
			passes := b.why != nil && r.total.Cmp(b.value.Mul(r.scale))*side.Sign() < 0
			if passes && (first == nil || u.isBefore(first.basic)) {
				first = r
				d = side
			}
		}
		return false
	})
	return first, d
}

// entering returns an unknown of r that has room to move its basic one towards its bound on side d.
// One with no bounds is best, as it never has to leave again.
func (s *solver) entering(r *row, d poly.Side) (best *unknown) {
	for _, term := range r.rest {
		u := s.unknown(term.Of)
		if u.isFree() {
			return u
		}
		limit := u.bounds[d.Other().Times(term.Coef.Sign())]
		if best == nil && (limit.why == nil || limit.value.Cmp(u.value) != 0) {
			best = u
		}
	}
	return best
}

// explain adds up the bounds that block r. By the row's equation, all but a negative constant cancels.
func (s *solver) explain(r *row, d poly.Side) *fact {
	parts := []part{scaled(r.scale, r.basic.bounds[d].why)}
	for _, term := range r.rest {
		limit := s.unknown(term.Of).bounds[d.Other().Times(term.Coef.Sign())]
		parts = append(parts, scaled(term.Coef.Abs(), limit.why))
	}
	return s.total(parts...)
}

// pivot solves r for the entering unknown, and leaves its basic one at the given value.
func (s *solver) pivot(r *row, entering *unknown, value poly.Int) {
	leaving := r.basic
	coef := r.rest.Coef(entering.monomial)
	sign := poly.IntOf(int64(coef.Sign()))
	r.rest = poly.Combine(sign.Mul(r.scale), leaving.monomial.Sum(), sign.Neg(), r.rest.Without(entering.monomial))
	r.scale = coef.Abs()
	r.basic = entering
	entering.row = r
	leaving.row = nil
	leaving.value = value
	s.retotal(r)
	s.Spend(len(s.rows) / 4)
	for _, other := range s.rows {
		changed := s.substitute(other, r)
		if changed {
			s.retotal(other)
		}
	}
}
