package simplify

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// An inequality is p >= 0.
type inequality struct {
	p   poly
	why fact
}

// propagationRounds bounds how often assumptions tighten one another's atoms.
const propagationRounds = 3

// maxTightening bounds how often a new bound on an atom may lead to another on the same atom. With open
// sizes that can go on for ever.
const maxTightening = 4

// assumeAll takes in the givens, until they contradict each other.
func (s *simplifier) assumeAll(given []*ir.Expr) {
	for i, e := range given {
		s.assume(e)
		s.atomsAfter = append(s.atomsAfter, len(s.atoms))
		if s.proof.Absurd != 0 {
			s.proof.Assumed = i + 1
			return
		}
	}

	// A later assumption may have narrowed an atom of an earlier one.
	for round := 0; s.related && round < propagationRounds; round++ {
		before := s.epoch
		for _, known := range s.assumptions {
			attempt(func() { s.propagate(s.reduced(known)) })
		}
		if s.epoch == before {
			break
		}
	}
	if s.proof.Absurd != 0 {
		s.proof.Assumed = len(given)
	}
}

// assume mirrors the checker's.
func (s *simplifier) assume(e *ir.Expr) {
	cite := func() fact {
		s.cited++
		return s.record(check.Fact{Rule: check.Given, N: s.cited - 1})
	}
	switch e.Op {
	case ir.And:
		s.assume(e.Args[0])
		s.assume(e.Args[1])
	case ir.Lt, ir.Le, ir.Gt, ir.Ge:
		known := inequality{s.margin(e), cite()}
		attempt(func() { s.learn(known) })
	case ir.Eq:
		p, why := s.margin(e), cite()
		attempt(func() { s.equate(p, why) })
	default:
		p, why := s.truth(e).plus(-1), cite()
		attempt(func() { s.equate(p, why) })
	}
}

// reduced rewrites an inequality by the assumed equations.
func (s *simplifier) reduced(known inequality) inequality {
	p, equation := s.rewrite(known.p, (*simplifier).ruleFor, (*simplifier).rejoin)
	if equation == 0 {
		return known
	}
	return inequality{p, s.sum(0, parts{}.plus(known.why).scaled(-1, equation))}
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
	if s.proof.Absurd != 0 {
		return
	}
	if known.p.isConstant() {
		if n, _ := known.p.value(); n < 0 {
			s.proof.Absurd = known.why
		}
		return
	}
	s.assumptions = append(s.assumptions, known)
	exhausted := s.propagate(known)
	if exhausted {
		return
	}
	s.limit(known)
	if opposite, ok := s.nonNegative(constant(-1).sub(known.p)); ok {
		s.proof.Absurd = s.total(known.why, opposite)
	} else if opposite, ok := s.nonNegative(known.p.scale(-1)); ok {
		s.equate(known.p, s.pinch(known.why, opposite))
	}
}

// limit files an inequality under its top atom, for the search.
func (s *simplifier) limit(known inequality) {
	top := s.top(known.p)
	coef, rest := known.p.factor(top.id)
	for _, d := range []side{lower, upper} {
		scale := coef.scale(d.sign())
		if positive, ok := s.nonNegative(scale.plus(-1)); ok && !coef.has(top.id) {
			top.limits[d] = append(top.limits[d], limit{scale, rest.scale(-d.sign()), positive, known.why})
			s.related = s.related || top.varies
			s.outdate()
			return
		}
	}
	s.unfiled = append(s.unfiled, known)
	s.outdate()
}

// propagate bounds each atom of an inequality by the ranges of the others. It reports whether that
// leaves nothing more to know, as for the range of an index.
func (s *simplifier) propagate(known inequality) (exhausted bool) {
	if s.proof.Absurd != 0 || known.p.isConstant() {
		s.learn(known)
		return true
	}
	if t := known.p[0]; len(t.Atoms) == 1 && (t.Coef == 1 || t.Coef == -1) && known.p[1:].isConstant() && s.atoms[t.Atoms[0]].isVariable() {
		// The usual case: one end of a fixed axis.
		return s.tighten(s.atoms[t.Atoms[0]], lower.times(t.Coef), bound{known.p[1:].scale(-t.Coef), known.why, true})
	}

	// Write it as coef*a + rest for each atom whose coefficient is a size. Sizes are not bounded by indices.
	atoms := s.atomsOf(known.p)
	for _, a := range atoms {
		coef, rest := known.p.factor(a.id)
		if !a.varies && len(atoms) > 1 || s.varies(coef) || coef.has(a.id) {
			continue
		}
		sign, _ := s.sign(coef, s.search)
		d := lower.times(sign)
		scale := coef.scale(sign)
		positive, isPositive := s.search(scale.plus(-1))
		most := s.bound(rest, upper)
		if !isPositive || !most.ok {
			continue
		}
		// From scale*u + most >= 0, where u = sign*a, follows u + most // scale >= 0.
		v := s.divide(most.value, scale, positive)
		why := s.total(known.why, most.why)
		if !scale.is(1) {
			why = s.round(a.poly.scale(sign).add(v.q), positive, s.sum(0, parts{}.plus(why, v.high).scaled(-1, v.equation)))
		}
		tightened := s.tighten(a, d, bound{v.q.scale(-sign), why, true})
		exhausted = tightened && a.isVariable() && scale.is(1) && !s.varies(rest)
	}
	return exhausted
}

// tighten narrows an atom's range, if next is better, and draws the consequences.
func (s *simplifier) tighten(a *atom, d side, next bound) bool {
	if a.tightening == maxTightening || !s.improves(next, s.end(a, d), d) {
		return false
	}
	a.tightening++
	defer func() { a.tightening-- }()
	a.assumed[d] = next
	s.outdate()

	// The two ends may now cross, or meet.
	if low, high := s.end(a, lower), s.end(a, upper); low.ok && high.ok && !isLess(low.value, high.value) {
		excess := low.value.sub(high.value)
		if crossed, ok := s.search(excess.plus(-1)); ok {
			s.proof.Absurd = s.total(low.why, high.why, crossed)
		} else if met, ok := s.search(excess); ok {
			s.equate(a.poly.sub(low.value), s.pinch(low.why, s.total(high.why, met)))
		}
	}

	// A bound on a quotient bounds the dividend.
	if v := a.division; a.op == ir.Div && v != nil && a.varies {
		why := parts{}.weighted(v.d, s.sum(1, parts{}.plus(v.positive)), next.why).scaled(d.sign(), v.equation)
		if d == lower {
			s.learn(inequality{v.x.sub(v.d.mul(next.value)), s.sum(0, why.plus(v.low))})
		} else {
			s.learn(inequality{v.d.mul(next.value.plus(1)).plus(-1).sub(v.x), s.sum(0, why.plus(v.high))})
		}
	}
	return true
}

// isLess reports whether a and b are constants, and a the lesser.
func isLess(a, b poly) bool {
	x, xIsConstant := a.value()
	y, yIsConstant := b.value()
	return xIsConstant && yIsConstant && x < y
}

// equate takes in p = 0, as a rule that rewrites one of its terms if it can.
func (s *simplifier) equate(p poly, equation fact) {
	known := s.reduced(inequality{p, equation})
	negated := inequality{known.p.scale(-1), s.sum(0, parts{}.scaled(-1, known.why))}
	if known.p.isConstant() {
		s.learn(known)
		s.learn(negated)
		return
	}
	earlier := s.assumptions
	s.assumptions = append(s.assumptions, known, negated)
	pivot, found := s.pivot(known.p)
	fixesAnAtom := found && len(known.p) <= 2 && len(s.atomsOf(known.p)) == 1
	if !fixesAnAtom {
		s.limit(known)
		s.limit(negated)
	}
	if !found {
		return
	}

	// From now on the pivot is rewritten, so what is known of it must be learnt anew.
	if pivot.Coef < 0 {
		known = negated
	}
	pivot.Coef = 1
	carried := s.knownOf(pivot, earlier)
	s.rules = append(s.rules, rule{pivot, known.p, known.why})
	s.outdate()
	for _, old := range carried {
		s.learn(old)
	}

	// A remainder is substituted in its own equation here, lest reduce rejoin it and leave nothing.
	a := s.atoms[pivot.Atoms[0]]
	if v := a.division; v != nil && a.op == ir.Mod && len(pivot.Atoms) == 1 {
		s.equate(v.x.sub(v.d.mul(v.q)).sub(a.poly).add(known.p), s.total(v.equation, known.why))
	}
}

// knownOf returns the assumptions that mention a product of atoms, and the bounds that it has by what it is.
func (s *simplifier) knownOf(product term, assumptions []inequality) (known []inequality) {
	for _, old := range assumptions {
		if slices.ContainsFunc(product.Atoms, old.p.has) {
			known = append(known, old)
		}
	}
	switch a := s.atoms[product.Atoms[0]]; {
	case len(product.Atoms) > 1:
		positive := poly{product}.plus(-1)
		if why, ok := s.search(positive); ok {
			known = append(known, inequality{positive, why})
		}
	case !a.isVariable():
		for _, d := range []side{lower, upper} {
			if end := s.end(a, d); end.ok {
				known = append(known, inequality{a.poly.sub(end.value).scale(d.sign()), end.why})
			}
		}
	}
	return known
}

// pivot picks the term of an equation to rewrite: one with a unit coefficient and atoms of its own,
// in variables if possible, so that n = 16*(n // 16) shows the factor in n.
func (s *simplifier) pivot(p poly) (pivot term, found bool) {
	varies := s.varies(p)
	for i, t := range p {
		others := slices.Concat(p[:i], p[i+1:])
		isSolvable := len(t.Atoms) > 0 && (t.Coef == 1 || t.Coef == -1) && !slices.ContainsFunc(t.Atoms, others.has)
		// An equation about indices must not rewrite a size, or a product.
		if !isSolvable || varies && (len(t.Atoms) > 1 || !s.termVaries(t)) {
			continue
		}
		if s.atoms[t.Atoms[0]].isVariable() {
			return t, true
		}
		if !found {
			pivot, found = t, true
		}
	}
	return pivot, found
}
