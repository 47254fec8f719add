package simplify

import "github.com/tlc/tlc/internal/trusted/check"

// The simplifier only notes how a fact is derived; the checker computes its polynomial. Comments
// say which polynomial each fact is, and the two must agree exactly.

// A fact is the number of a derivation of p >= 0 or p = 0. Fact 0 is 0 = 0.
type fact = check.FactID

// parts are the summands of a fact.
type parts []check.Part

func (s *simplifier) record(f check.Fact) fact {
	s.spend(1)
	s.proof.Facts = append(s.proof.Facts, f)
	return fact(len(s.proof.Facts) - 1)
}

// sum derives n + Σ summands, for n >= 0.
func (s *simplifier) sum(n int64, summands parts) fact {
	if n == 0 && len(summands) == 0 {
		return 0
	}
	if n == 0 && len(summands) == 1 {
		if only := summands[0]; only.Coef == 1 && only.Times == 0 && len(only.Atoms) == 0 {
			return only.Fact
		}
	}
	return s.record(check.Fact{Rule: check.Sum, N: n, Parts: summands})
}

// total derives the sum of facts.
func (s *simplifier) total(facts ...fact) fact { return s.sum(0, parts{}.plus(facts...)) }

func (ps parts) plus(facts ...fact) parts {
	for _, f := range facts {
		ps = ps.scaled(1, f)
	}
	return ps
}

// scaled adds n*f. Unless f is an equation, n is not negative.
func (ps parts) scaled(n int64, f fact) parts {
	if f == 0 || n == 0 {
		return ps
	}
	return append(ps, check.Part{Coef: n, Fact: f})
}

// product adds f*g.
func (ps parts) product(f, g fact) parts {
	if f == 0 || g == 0 {
		return ps
	}
	return append(ps, check.Part{Coef: 1, Fact: f, Times: g})
}

// multiple adds p*equation.
func (ps parts) multiple(p poly, equation fact) parts {
	if equation == 0 {
		return ps
	}
	for _, t := range p {
		ps = append(ps, check.Part{Coef: t.Coef, Atoms: t.Atoms, Fact: equation})
	}
	return ps
}

// weighted adds weight*f, where why derives weight if it is not a constant.
func (ps parts) weighted(weight poly, why, f fact) parts {
	if n, ok := weight.value(); ok {
		return ps.scaled(n, f)
	}
	return ps.product(f, why)
}

// round derives p, from positive (d - 1) and multiple (d*p + d - 1).
func (s *simplifier) round(p poly, positive, multiple fact) fact {
	return s.record(check.Fact{Rule: check.Round, Poly: check.Poly(p), From: []fact{positive, multiple}})
}

// pinch derives the equation p = 0, from p and -p.
func (s *simplifier) pinch(p, negated fact) fact {
	return s.record(check.Fact{Rule: check.Pinch, From: []fact{p, negated}})
}

func (s *simplifier) axiom(a *atom, property int64, premises ...fact) fact {
	return s.record(check.Fact{Rule: check.Axiom, Atom: a.id, N: property, From: premises})
}

func (s *simplifier) hint(h check.Hint) { s.proof.Hints = append(s.proof.Hints, h) }
