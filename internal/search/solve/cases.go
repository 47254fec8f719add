package solve

import (
	"math"
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A comparison, a where and a division each have two cases, in which they are linear or say nothing.
// This file states what holds of an atom in both, settles it once its case is known, and picks the
// case to suppose next.

// describe adds what holds of a new atom on every branch.
func (s *solver) describe(a *atom) {
	between := func(low, high poly.Sum) {
		s.universal = append(s.universal, s.axiom(a, check.AtLeast, a.Sum.Sub(low)), s.axiom(a, check.AtMost, high.Sub(a.Sum)))
	}
	switch a.Op {
	case ir.Ge, ir.Eq:
		between(nil, poly.One)
		copy(a.truth[:], s.universal[len(s.universal)-2:])
	case ir.Where:
		s.describeTruth(a)
		s.describeExtreme(a)
	case ir.Read:
		s.Spend(len(a.Head.Buffer.Values) / 64)
		low, high := check.ElementRange(a.Head.Buffer)
		if low > math.MinInt64 || a.Head.Buffer.Type.Scalar.IsInteger() {
			between(poly.Number(low), poly.Number(high))
		}
	}
}

// truthOf derives p and 1 - p, if p is 0, 1, an atom that is one of those, or 1 less such an atom.
func (s *solver) truthOf(p poly.Sum) (low, high *fact) {
	if p.Is(0) || p.Is(1) {
		return s.known(p), s.known(poly.One.Sub(p))
	}
	if a := s.soleAtom(p); a != nil {
		return a.truth[poly.Lower], a.truth[poly.Upper]
	}
	if a := s.soleAtom(poly.One.Sub(p)); a != nil {
		return a.truth[poly.Upper], a.truth[poly.Lower]
	}
	return nil, nil
}

// blend derives w - no - test*(yes - no) = 0 for a where.
func (s *solver) blend(w *atom) *fact {
	test, yes, no := w.Args[0], w.Args[1], w.Args[2]
	low, high := s.truthOf(test)
	return s.axiom(w, check.Definition, w.Sum.Sub(no).Sub(s.Mul(test, yes.Sub(no))), low, high)
}

// describeTruth bounds a where whose branches are 0 or 1, as those of and and or are:
//
//	w = test*yes + (1 - test)*no, and 1 - w = test*(1 - yes) + (1 - test)*(1 - no)
func (s *solver) describeTruth(w *atom) {
	yesLow, yesHigh := s.truthOf(w.Args[1])
	noLow, noHigh := s.truthOf(w.Args[2])
	if yesLow == nil || noLow == nil {
		return
	}
	holds, fails := s.truthOf(w.Args[0])
	blend := s.blend(w)
	w.truth[poly.Lower] = s.total(once(blend), product(holds, yesLow), product(fails, noLow))
	w.truth[poly.Upper] = s.total(negated(blend), product(holds, yesHigh), product(fails, noHigh))
	s.universal = append(s.universal, w.truth[:]...)
}

// describeExtreme bounds a where that is the greater or the lesser of its branches by both. Let t be
// the test x >= 0, and let sign*(yes - no) = k*x + c with 0 <= c <= k. Then
//
//	sign*(w - no)  = k*(t*x) + c*t
//	sign*(w - yes) = k*((1 - t)*(-1 - x)) + (k - c)*(1 - t)
func (s *solver) describeExtreme(w *atom) {
	t := s.soleAtom(w.Args[0])
	gap := w.Args[1].Sub(w.Args[2])
	if t == nil || !t.isOrder() || t.Args[0].IsConstant() || gap.IsConstant() {
		return
	}
	x := t.Args[0]
	ratio := gap[len(gap)-1].Coef.NearestQuotient(x[len(x)-1].Coef)
	sign := poly.IntOf(int64(ratio.Sign()))
	k := ratio.Abs()
	c, parallel := gap.AddTimes(ratio.Neg(), x).Scale(sign).Constant()
	if !parallel || k.Is(0) || c.Sign() < 0 || c.Cmp(k) > 0 {
		return
	}
	blend := scaled(sign, s.blend(w))
	s.universal = append(s.universal,
		s.total(blend, scaled(k, s.whereHolds(t)), scaled(c, t.truth[poly.Lower])),
		s.total(blend, scaled(k, s.whereFails(t)), scaled(k.Sub(c), t.truth[poly.Upper])))
}

// whereHolds derives t*x, for a comparison t of x with 0. For an Eq, that is 0.
func (s *solver) whereHolds(t *atom) *fact {
	return s.axiom(t, check.Definition, s.Mul(t.Sum, t.Args[0]))
}

// whereFails derives (1 - t)*(-1 - x), where t is x >= 0.
func (s *solver) whereFails(t *atom) *fact {
	return s.axiom(t, check.Otherwise, s.Mul(poly.One.Sub(t.Sum), t.Args[0].Opposite()))
}

// settleAll asserts the case of each atom for which the bounds decide it, and reports whether there was one.
func (s *solver) settleAll() (progress bool) {
	s.Spend(len(s.atoms) / 2)
	for _, a := range s.atoms {
		if a.settled || s.conflict != nil {
			continue
		}
		a.settled = s.settle(a)
		if a.settled {
			s.onUndo(func() { a.settled = false })
			progress = true
		}
	}
	return progress
}

// settle asserts the case of an atom, and reports whether the bounds decide it.
func (s *solver) settle(a *atom) bool {
	switch a.Op {
	case ir.Ge, ir.Eq:
		return s.unknown(a.Monomial).isFixed() && s.settleComparison(a)
	case ir.Where:
		test, yes, no := a.Args[0], a.Args[1], a.Args[2]
		if !s.unknown(test[len(test)-1].Of).isFixed() {
			return false
		}
		decided := s.knownZero(test)
		if decided == nil {
			decided = s.knownZero(test.Plus(-1))
		}
		s.assert(s.total(once(s.blend(a)), multiple(yes.Sub(no), decided)))
		return true
	case ir.Mod:
		if !s.isKnown(a.Args[1].Plus(-1)) {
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
	x, d := r.Args[0], r.Args[1]
	quotient := s.atoms[r.ID-1]
	positive := s.known(d.Plus(-1))
	return []*fact{
		s.axiom(r, check.AtLeast, r.Sum, positive),
		s.axiom(r, check.AtMost, positive.p.Sub(r.Sum), positive),
		s.axiom(r, check.Definition, x.Sub(s.Mul(d, quotient.Sum)).Sub(r.Sum), positive),
	}
}

// settleComparison takes a comparison t of x with 0, whose value is known.
func (s *solver) settleComparison(t *atom) bool {
	x := t.Args[0]
	if isOne := s.knownZero(t.Sum.Plus(-1)); isOne != nil {
		s.assert(s.total(once(s.whereHolds(t)), multiple(x.Neg(), isOne)))
		return true
	}
	if t.isOrder() {
		s.assert(s.total(once(s.whereFails(t)), multiple(x.Opposite(), s.knownZero(t.Sum))))
		return true
	}
	// That x differs from 0 is no bound. It is only a conflict, once x is pinned there.
	if xIsZero := s.knownZero(x); xIsZero != nil {
		differs := s.axiom(t, check.Otherwise, s.Mul(x, x).Add(t.Sum).Plus(-1))
		s.assert(s.total(once(differs), multiple(x.Neg(), xIsZero), negated(s.knownZero(t.Sum))))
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
		if seen[a.ID] {
			return
		}
		seen[a.ID] = true
		s.relevant = append(s.relevant, a)
		for i, arg := range a.Args {
			// Argument 1 of a where is taken if its test is 1, and argument 2 if that is 0.
			if a.Op != ir.Where || i == 0 || s.model.isZero(a.Args[0].Plus(int64(i-2))) {
				for inner := range s.atomsIn(arg) {
					visit(inner)
				}
			}
		}
	}
	for _, f := range s.assumed {
		for a := range s.atomsIn(f.p) {
			visit(a)
		}
	}
	s.Spend(2 * len(s.relevant))
	s.relevant = slices.DeleteFunc(s.relevant, func(a *atom) bool { return a.ID >= s.horizon })
}

// caseSplit returns a case of an atom that the model gets wrong, or nil. An atom whose value is already
// fixed comes first, as one of its cases often fails at once; then the innermost.
func (s *solver) caseSplit() (split poly.Sum) {
	// The model says little about products and bits, and the reasoning about those needs facts.
	hasBits := slices.ContainsFunc(s.relevant, (*atom).IsBitwise)
	var innermost *atom
	for _, a := range s.relevant {
		p := s.openCase(a)
		switch {
		case p == nil:
		case s.isInCase(a) && !hasBits && !slices.ContainsFunc(a.Args, hasProduct):
		case a.truth[poly.Lower] != nil && s.unknown(a.Monomial).isFixed():
			return p
		case innermost == nil || a.ID < innermost.ID:
			innermost = a
			split = p
		}
	}
	return split
}

// openCase returns one case of a, if the facts leave it open.
func (s *solver) openCase(a *atom) poly.Sum {
	var cases []poly.Sum
	switch {
	case a.settled:
	case a.Op == ir.Div || a.Op == ir.Mod:
		cases = []poly.Sum{a.Args[1].Neg()}
	case a.Op == ir.Where:
		cases = []poly.Sum{a.Args[0].Plus(-1)}
	case a.Op == ir.Ge:
		cases = []poly.Sum{a.Sum.Plus(-1)}
	case a.Op == ir.Eq:
		cases = []poly.Sum{a.Sum.Plus(-1), a.Args[0].Plus(-1), a.Args[0].Opposite()}
	}
	if i := slices.IndexFunc(cases, s.isOpen); i >= 0 {
		return cases[i]
	}
	return nil
}

// isInCase reports whether the model happens to be in one of an atom's cases.
func (s *solver) isInCase(a *atom) bool {
	m := &s.model
	x := a.Args[0]
	isOne := m.isZero(a.Sum.Plus(-1))
	isZero := m.isZero(a.Sum)
	switch a.Op {
	case ir.Where:
		return m.isZero(x.Plus(-1)) && m.isZero(a.Sum.Sub(a.Args[1])) || m.isZero(x) && m.isZero(a.Sum.Sub(a.Args[2]))
	case ir.Ge:
		return isOne && m.holds(x) || isZero && m.holds(x.Opposite())
	case ir.Eq:
		return isOne && m.isZero(x) || isZero && (m.holds(x.Opposite()) || m.holds(x.Plus(-1)))
	}
	return false
}
