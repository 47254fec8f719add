package solve

import (
	"math"
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A comparison, a where and a division each have two cases, in which they are linear or say nothing.
// This file states what holds of an atom in both, settles it once its case is known, and picks the
// case to suppose next.

// describe adds what holds of a new atom on every branch.
func (s *solver) describe(a *atom) {
	between := func(low, high sum) {
		s.universal = append(s.universal, s.axiom(a, check.AtLeast, a.sum.sub(low)), s.axiom(a, check.AtMost, high.sub(a.sum)))
	}
	switch a.op {
	case ir.Ge, ir.Eq:
		between(nil, one)
		copy(a.truth[:], s.universal[len(s.universal)-2:])
	case ir.Where:
		s.describeTruth(a)
		s.describeExtreme(a)
	case ir.Read:
		s.spend(len(a.head.Buffer.Values) / 64)
		low, high := check.ElementRange(a.head.Buffer)
		if low > math.MinInt64 || a.head.Buffer.Type.Scalar.IsInteger() {
			between(constant(whole(low)), constant(whole(high)))
		}
	}
}

// truthOf derives p and 1 - p, if p is 0, 1, an atom that is one of those, or 1 less such an atom.
func (s *solver) truthOf(p sum) (low, high *fact) {
	if p.is(0) || p.is(1) {
		return s.known(p), s.known(one.sub(p))
	}
	if len(p) == 0 || s.degree(p[len(p)-1].column) != 1 {
		return nil, nil
	}
	a := s.atoms[s.unknowns[p[len(p)-1].column].atoms[0]]
	switch {
	case p.equal(a.sum):
		return a.truth[lower], a.truth[upper]
	case p.equal(one.sub(a.sum)):
		return a.truth[upper], a.truth[lower]
	}
	return nil, nil
}

// blend derives w - no - test*(yes - no) = 0 for a where.
func (s *solver) blend(w *atom) *fact {
	test, yes, no := w.args[0], w.args[1], w.args[2]
	low, high := s.truthOf(test)
	return s.axiom(w, check.Definition, w.sum.sub(no).sub(s.mul(test, yes.sub(no))), low, high)
}

// describeTruth bounds a where whose branches are 0 or 1, as those of and and or are:
//
//	w = test*yes + (1 - test)*no, and 1 - w = test*(1 - yes) + (1 - test)*(1 - no)
func (s *solver) describeTruth(w *atom) {
	yesLow, yesHigh := s.truthOf(w.args[1])
	noLow, noHigh := s.truthOf(w.args[2])
	if yesLow == nil || noLow == nil {
		return
	}
	holds, fails := s.truthOf(w.args[0])
	blend := s.blend(w)
	w.truth[lower] = s.total(once(blend), product(holds, yesLow), product(fails, noLow))
	w.truth[upper] = s.total(scaled(whole(-1), blend), product(holds, yesHigh), product(fails, noHigh))
	s.universal = append(s.universal, w.truth[:]...)
}

// describeExtreme bounds a where that is the greater or the lesser of its branches by both. Let t be
// the test x >= 0, and let sign*(yes - no) = k*x + c with 0 <= c <= k. Then
//
//	sign*(w - no)  = k*(t*x) + c*t
//	sign*(w - yes) = k*((1 - t)*(-1 - x)) + (k - c)*(1 - t)
func (s *solver) describeExtreme(w *atom) {
	test, gap := w.args[0], w.args[1].sub(w.args[2])
	if len(test) != 1 || gap.isConstant() {
		return
	}
	t := s.atoms[s.unknowns[test[0].column].atoms[0]]
	if !t.isOrder() || t.args[0].isConstant() {
		return
	}
	x := t.args[0]
	ratio := gap[len(gap)-1].coef.nearestQuotient(x[len(x)-1].coef)
	sign, k := whole(int64(ratio.sign())), ratio.abs()
	c, parallel := gap.addTimes(ratio.neg(), x).scale(sign).number()
	if !parallel || k.is(0) || c.sign() < 0 || c.cmp(k) > 0 {
		return
	}
	blend := scaled(sign, s.blend(w))
	s.universal = append(s.universal,
		s.total(blend, scaled(k, s.whereHolds(t)), scaled(c, t.truth[lower])),
		s.total(blend, scaled(k, s.whereFails(t)), scaled(k.sub(c), t.truth[upper])))
}

// whereHolds derives t*x, for a comparison t of x with 0. For an Eq, that is 0.
func (s *solver) whereHolds(t *atom) *fact {
	return s.axiom(t, check.Definition, s.mul(t.sum, t.args[0]))
}

// whereFails derives (1 - t)*(-1 - x), where t is x >= 0.
func (s *solver) whereFails(t *atom) *fact {
	return s.axiom(t, check.Otherwise, s.mul(one.sub(t.sum), t.args[0].opposite()))
}

// settleAll asserts the case of each atom for which the bounds decide it, and reports whether there was one.
func (s *solver) settleAll() (progress bool) {
	s.spend(len(s.atoms) / 2)
	for _, a := range s.atoms {
		if !a.settled && s.conflict == nil && s.settle(a) {
			a.settled = true
			s.onUndo(func() { a.settled = false })
			progress = true
		}
	}
	return progress
}

func (s *solver) settle(a *atom) bool {
	switch a.op {
	case ir.Ge, ir.Eq:
		return s.unknownOf(a).isFixed() && s.settleComparison(a)
	case ir.Where:
		test, yes, no := a.args[0], a.args[1], a.args[2]
		if !s.unknowns[test[len(test)-1].column].isFixed() {
			return false
		}
		decided := s.knownZero(test)
		if decided == nil {
			decided = s.knownZero(test.plus(-1))
		}
		s.assert(s.total(once(s.blend(a)), multiple(yes.sub(no), decided)))
		return true
	case ir.Mod:
		if !s.isKnown(a.args[1].plus(-1)) {
			return false
		}
		for _, f := range s.remainderFacts(a) {
			s.assert(f)
		}
		return true
	}
	return false
}

// remainderFacts derives r, d - 1 - r and x - d*q - r = 0 for a remainder whose divisor is known to be positive.
func (s *solver) remainderFacts(r *atom) []*fact {
	x, d := r.args[0], r.args[1]
	quotient := s.atoms[r.id-1]
	positive := s.known(d.plus(-1))
	return []*fact{
		s.axiom(r, check.AtLeast, r.sum, positive),
		s.axiom(r, check.AtMost, positive.p.sub(r.sum), positive),
		s.axiom(r, check.Definition, x.sub(s.mul(d, quotient.sum)).sub(r.sum), positive),
	}
}

// settleComparison takes a comparison t of x with 0, whose value is known.
func (s *solver) settleComparison(t *atom) bool {
	x := t.args[0]
	if isOne := s.knownZero(t.sum.plus(-1)); isOne != nil {
		s.assert(s.total(once(s.whereHolds(t)), multiple(x.neg(), isOne)))
		return true
	}
	if t.isOrder() {
		s.assert(s.total(once(s.whereFails(t)), multiple(x.opposite(), s.knownZero(t.sum))))
		return true
	}
	// That x differs from 0 is no bound. It is only a conflict, once x is pinned there.
	if xIsZero := s.knownZero(x); xIsZero != nil {
		differs := s.axiom(t, check.Otherwise, s.mul(x, x).add(t.sum).plus(-1))
		s.assert(s.total(once(differs), multiple(x.neg(), xIsZero), scaled(whole(-1), s.knownZero(t.sum))))
	}
	return false
}

// findRelevant lists the atoms that the assumptions depend on in the model, outermost first. It leaves
// out the branch that a where does not take.
func (s *solver) findRelevant() {
	s.relevant = s.relevant[:0]
	seen := make([]bool, len(s.atoms))
	var visit func(*atom)
	visit = func(a *atom) {
		if seen[a.id] {
			return
		}
		seen[a.id] = true
		s.relevant = append(s.relevant, a)
		for i, arg := range a.args {
			if a.op != ir.Where || i == 0 || s.model.isZero(a.args[0].plus(int64(i-2))) {
				s.atomsIn(arg, visit)
			}
		}
	}
	for _, f := range s.assumed {
		s.atomsIn(f.p, visit)
	}
	s.spend(2 * len(s.relevant))
	s.relevant = slices.DeleteFunc(s.relevant, func(a *atom) bool { return a.id >= s.horizon })
}

// caseSplit returns a case of an atom that the model gets wrong, or nil. An atom whose value is already
// fixed comes first, as one of its cases often fails at once; then the innermost.
func (s *solver) caseSplit() (split sum) {
	// The model says little about products and bits, and the reasoning about those needs facts.
	hasBits := slices.ContainsFunc(s.relevant, (*atom).isBitwise)
	var innermost *atom
	for _, a := range s.relevant {
		p := s.openCase(a)
		switch {
		case p == nil:
		case s.isInCase(a) && !hasBits && !slices.ContainsFunc(a.args, func(arg sum) bool { return !s.isLinear(arg) }):
		case a.truth[lower] != nil && s.unknownOf(a).isFixed():
			return p
		case innermost == nil || a.id < innermost.id:
			innermost, split = a, p
		}
	}
	return split
}

// openCase returns one case of a, if the facts leave it open.
func (s *solver) openCase(a *atom) sum {
	var cases []sum
	switch {
	case a.settled:
	case a.op == ir.Div || a.op == ir.Mod:
		cases = []sum{a.args[1].neg()}
	case a.op == ir.Where:
		cases = []sum{a.args[0].plus(-1)}
	case a.op == ir.Ge:
		cases = []sum{a.sum.plus(-1)}
	case a.op == ir.Eq:
		cases = []sum{a.sum.plus(-1), a.args[0].plus(-1), a.args[0].opposite()}
	}
	if i := slices.IndexFunc(cases, s.isOpen); i >= 0 {
		return cases[i]
	}
	return nil
}

// isInCase reports whether the model happens to be in one of an atom's cases.
func (s *solver) isInCase(a *atom) bool {
	m, x := &s.model, a.args[0]
	isOne, isZero := m.isZero(a.sum.plus(-1)), m.isZero(a.sum)
	switch a.op {
	case ir.Where:
		return m.isZero(x.plus(-1)) && m.isZero(a.sum.sub(a.args[1])) || m.isZero(x) && m.isZero(a.sum.sub(a.args[2]))
	case ir.Ge:
		return isOne && m.holds(x) || isZero && m.holds(x.opposite())
	case ir.Eq:
		return isOne && m.isZero(x) || isZero && (m.holds(x.opposite()) || m.holds(x.plus(-1)))
	}
	return false
}
