package simplify

import (
	"cmp"
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

// An inequality is p >= 0.
type inequality struct {
	p   poly.Sum
	why fact
}

// propagationRounds bounds how often assumptions tighten one another's atoms.
const propagationRounds = 3

// maxTightening bounds how often a new bound on an atom may lead to another on the same atom. With open
// sizes that can go on for ever.
const maxTightening = 4

// isAbsurd reports whether the assumptions are known to contradict each other.
func (s *simplifier) isAbsurd() bool { return s.Proof.Absurd != 0 }

// assumeAll takes in the givens, until they contradict each other.
func (s *simplifier) assumeAll(given []*ir.Expr) {
	for i := 0; i < len(given) && !s.isAbsurd(); i++ {
		s.Assume(given[i], s.assume)
		s.atomsAfter = append(s.atomsAfter, len(s.atoms))
	}

	// A later assumption may have narrowed an atom of an earlier one.
	for round := 0; s.related && !s.isAbsurd() && round < propagationRounds; round++ {
		before := s.epoch
		for _, known := range s.assumptions {
			poly.Attempt(func() { s.propagate(s.reduced(known)) })
		}
		if s.epoch == before {
			break
		}
	}
	if s.isAbsurd() {
		s.Proof.Assumed = len(s.atomsAfter)
	}
}

func (s *simplifier) assume(assumption poly.Assumption) {
	if !assumption.Sum.IsNarrow() {
		poly.GiveUp()
	}
	why := s.record(assumption.Step)
	poly.Attempt(func() {
		if assumption.IsEquation {
			s.equate(assumption.Sum, why)
		} else {
			s.learn(inequality{assumption.Sum, why})
		}
	})
}

// reduced rewrites an inequality by the assumed equations.
func (s *simplifier) reduced(known inequality) inequality {
	p, equation := s.applyAll(known.p, (*simplifier).substitute, (*simplifier).rejoin)
	if equation == 0 {
		return known
	}
	return inequality{p, s.combine(plus(known.why).minus(equation))}
}

// outdate forgets what was derived from fewer assumptions.
func (s *simplifier) outdate() {
	s.epoch++
	clear(s.searched)
	clear(s.divisions)
}

// learn takes in an inequality, and notices if it is absurd or is an equation.
func (s *simplifier) learn(known inequality) {
	known = s.reduced(known)
	if n, isConstant := known.p.Constant(); isConstant || s.isAbsurd() {
		if n.Sign() < 0 && !s.isAbsurd() {
			s.Proof.Absurd = known.why
		}
		return
	}
	s.assumptions = append(s.assumptions, known)
	exhausted := s.propagate(known)
	if exhausted {
		return
	}

	s.file(known)
	if opposite, isAbsurd := s.nonNegative(known.p.Opposite()); isAbsurd {
		s.Proof.Absurd = s.total(known.why, opposite)
	} else if negated, isZero := s.nonNegative(known.p.Neg()); isZero {
		s.equate(known.p, s.pinch(known.why, negated))
	}
}

// file keeps an inequality for the search, as a relation of its top atom if it can.
func (s *simplifier) file(known inequality) {
	defer s.outdate()
	top := s.top(known.p)
	coef, rest := known.p.Factor(top.Atom)
	for _, d := range poly.Sides {
		scale := coef.Signed(d.Sign())
		positive, isPositive := s.nonNegative(scale.Plus(-1))
		if isPositive && !coef.Has(top.ID) {
			top.relations[d] = append(top.relations[d], relation{scale, rest.Signed(-d.Sign()), positive, known.why})
			s.related = s.related || top.Varies
			return
		}
	}
	s.unfiled = append(s.unfiled, known)
}

// propagate bounds each atom of an inequality by the ranges of the others. It reports whether that
// leaves nothing more to know, as for the range of an index.
func (s *simplifier) propagate(known inequality) (exhausted bool) {
	if s.isAbsurd() || known.p.IsConstant() {
		s.learn(known)
		return true
	}

	// The usual case is one end of a fixed axis.
	if offset, terms := known.p.Parts(); len(terms) == 1 && terms[0].Coef.Abs().Is(1) {
		sign := terms[0].Coef.Sign()
		if a := s.soleAtom(terms[0].Of.Sum()); a != nil && a.IsVariable() {
			return s.tighten(a, poly.Lower.Times(sign), bound{poly.Constant(offset.Signed(-sign)), known.why, true})
		}
	}

	// Otherwise write it as coef*a + rest, for each atom whose coefficient is a size. Indices do not bound sizes.
	atoms := s.atomsOf(known.p)
	for _, a := range atoms {
		coef, rest := known.p.Factor(a.Atom)
		if !a.Varies && len(atoms) > 1 || coef.Varies() || coef.Has(a.ID) {
			continue
		}
		sign, _ := s.sign(coef, s.search)
		scale := coef.Signed(sign)
		positive, isPositive := s.search(scale.Plus(-1))
		most := s.bound(rest, poly.Upper)
		if !isPositive || !most.ok {
			continue
		}

		// From scale*u + most >= 0, where u = sign*a, follows u + most // scale >= 0.
		v := s.divide(most.value, scale, positive)
		why := s.total(known.why, most.why)
		if !scale.Is(1) {
			why = s.round(a.Sum.Signed(sign).Add(v.q), positive, s.combine(plus(why, v.high).minus(v.equation)))
		}
		tightened := s.tighten(a, poly.Lower.Times(sign), bound{v.q.Signed(-sign), why, true})
		exhausted = tightened && a.IsVariable() && scale.Is(1) && !rest.Varies()
	}
	return exhausted
}

// tighten narrows an atom's range, if next is better, and draws the consequences.
func (s *simplifier) tighten(a *atom, d poly.Side, next bound) bool {
	if a.tightening == maxTightening || !s.improves(next, s.end(a, d), d) {
		return false
	}
	a.tightening++
	defer func() { a.tightening-- }()
	a.assumed[d] = next
	s.outdate()

	s.compareEnds(a)
	if a.Op == ir.Div && a.division != nil && a.Varies {
		s.boundDividend(a.division, d, next)
	}
	return true
}

// compareEnds notices if the two ends of an atom's range cross, or meet.
func (s *simplifier) compareEnds(a *atom) {
	low := s.end(a, poly.Lower)
	high := s.end(a, poly.Upper)
	if r, isFixed := between(low, high); !low.ok || !high.ok || isFixed && r.Low < r.High {
		return
	}
	excess := low.value.Sub(high.value)
	if crossed, cross := s.search(excess.Plus(-1)); cross {
		s.Proof.Absurd = s.total(low.why, high.why, crossed)
	} else if met, meet := s.search(excess); meet {
		s.equate(a.Sum.Sub(low.value), s.pinch(low.why, s.total(high.why, met)))
	}
}

// boundDividend learns x >= d*b from q >= b, or x <= d*(b + 1) - 1 from q <= b.
func (s *simplifier) boundDividend(v *division, d poly.Side, b bound) {
	why := plus().weighted(v.d, s.plusOne(v.positive), b.why).signed(d.Sign(), v.equation)
	if d == poly.Lower {
		s.learn(inequality{v.x.Sub(v.d.Mul(b.value)), s.combine(why.plus(v.low))})
	} else {
		s.learn(inequality{v.d.Mul(b.value.Plus(1)).Plus(-1).Sub(v.x), s.combine(why.plus(v.high))})
	}
}

// equate takes in p = 0, as a substitution for one of its terms if it can.
func (s *simplifier) equate(p poly.Sum, equation fact) {
	known := s.reduced(inequality{p, equation})
	negated := inequality{known.p.Neg(), s.combine(plus().minus(known.why))}
	if known.p.IsConstant() {
		s.learn(known)
		s.learn(negated)
		return
	}
	earlier := s.assumptions
	s.assumptions = append(s.assumptions, known, negated)
	pivot := s.pivot(known.p)
	fixesAnAtom := pivot != nil && len(known.p) <= 2 && len(s.atomsOf(known.p)) == 1
	if !fixesAnAtom {
		s.file(known)
		s.file(negated)
	}
	if pivot == nil {
		return
	}

	// From now on the pivot is replaced, so what is known of it must be learnt anew.
	if known.p.Coef(pivot).Sign() < 0 {
		known = negated
	}
	carried := s.knownOf(pivot, earlier)
	s.substitutions = append(s.substitutions, substitution{pivot, known.p, known.why})
	s.outdate()
	for _, old := range carried {
		s.learn(old)
	}

	// A remainder is replaced in its own equation here, lest reduce rejoin it and leave nothing.
	if a := s.soleAtom(pivot.Sum()); a != nil && a.Op == ir.Mod && a.division != nil {
		v := a.division
		s.equate(v.unrolled().Sub(a.Sum).Add(known.p), s.total(v.equation, known.why))
	}
}

// knownOf returns the assumptions that share a factor with m, and the bounds that it has by what it is.
func (s *simplifier) knownOf(m *poly.Monomial, assumptions []inequality) (known []inequality) {
	for _, old := range assumptions {
		if slices.ContainsFunc(m.Factors, old.p.Has) {
			known = append(known, old)
		}
	}
	switch a := s.soleAtom(m.Sum()); {
	case a == nil:
		positive := m.Sum().Plus(-1)
		if why, isPositive := s.search(positive); isPositive {
			known = append(known, inequality{positive, why})
		}
	case !a.IsVariable():
		for _, d := range poly.Sides {
			if end := s.end(a, d); end.ok {
				known = append(known, inequality{a.Sum.Sub(end.value).Signed(d.Sign()), end.why})
			}
		}
	}
	return known
}

// pivot picks the monomial of an equation to replace, or returns nil. It has a coefficient of 1 or -1 and
// atoms of its own, and is in variables if possible, so that n = 16*(n // 16) shows the factor in n.
func (s *simplifier) pivot(p poly.Sum) (pivot *poly.Monomial) {
	for _, t := range p.Descending() {
		m := t.Of
		isSolvable := m != poly.Unit && t.Coef.Abs().Is(1) && !slices.ContainsFunc(m.Factors, p.Without(m).Has)
		// An equation about indices must not replace a size, or a product.
		if !isSolvable || p.Varies() && (m.Degree() > 1 || !m.Varies) {
			continue
		}
		if latest := m.Factors[m.Degree()-1]; s.atoms[latest].IsVariable() {
			return m
		}
		pivot = cmp.Or(pivot, m)
	}
	return pivot
}
