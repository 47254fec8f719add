package simplify

import (
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
)

// The simplifier only notes how a fact is derived; the checker computes its polynomial. Comments
// say which polynomial each fact is, and the two must agree exactly.

// A fact is the number of a derivation of p >= 0 or p = 0. Fact 0 is 0 = 0.
type fact = check.FactID

// parts are the multiples of facts that add up to a new one.
type parts []check.Part

// plus returns the parts of a sum of facts.
func plus(facts ...fact) parts { return make(parts, 0, len(facts)).plus(facts...) }

func (ps parts) plus(facts ...fact) parts {
	for _, f := range facts {
		ps = ps.signed(1, f)
	}
	return ps
}

func (ps parts) minus(equation fact) parts { return ps.signed(-1, equation) }

// signed adds sign*f. Unless f is an equation, the sign is 1.
func (ps parts) signed(sign int, f fact) parts { return ps.scaled(poly.IntOf(int64(sign)), f) }

// scaled adds n*f. Unless f is an equation, n is not negative.
func (ps parts) scaled(n poly.Int, f fact) parts {
	coef, fits := n.Int64()
	switch {
	case !fits:
		return ps.multiple(poly.Constant(n), f)
	case f == 0 || coef == 0:
		return ps
	}
	return append(ps, check.Part{Coef: coef, Fact: f})
}

// multiple adds p*f. Unless f is an equation, p is a constant that is not negative.
func (ps parts) multiple(p poly.Sum, f fact) parts {
	if f == 0 {
		return ps
	}
	for _, t := range p.ForProof() {
		ps = append(ps, check.Part{Coef: t.Coef, Atoms: t.Atoms, Fact: f})
	}
	return ps
}

// product adds f*g.
func (ps parts) product(f, g fact) parts {
	if f == 0 || g == 0 {
		return ps
	}
	return append(ps, check.Part{Coef: 1, Fact: f, Times: g})
}

// weighted adds weight*f, where why derives weight if it is not a constant.
func (ps parts) weighted(weight poly.Sum, why, f fact) parts {
	if n, isConstant := weight.Constant(); isConstant {
		return ps.scaled(n, f)
	}
	return ps.product(f, why)
}

func (s *simplifier) record(step check.Fact) fact {
	s.Spend(1)
	return s.Record(step)
}

// combine derives the sum of parts.
func (s *simplifier) combine(ps parts) fact {
	switch {
	case len(ps) == 0:
		return 0
	case len(ps) == 1 && ps[0].Coef == 1 && ps[0].Times == 0 && len(ps[0].Atoms) == 0:
		return ps[0].Fact
	}
	return s.record(check.Fact{Rule: check.Sum, Parts: ps})
}

// total derives the sum of facts.
func (s *simplifier) total(facts ...fact) fact { return s.combine(plus(facts...)) }

// plusOne derives f + 1.
func (s *simplifier) plusOne(f fact) fact {
	return s.record(check.Fact{Rule: check.Sum, N: 1, Parts: plus(f)})
}

// natural derives a constant that is 0 or more.
func (s *simplifier) natural(n poly.Int) fact {
	small, fits := n.Int64()
	switch {
	case !fits:
		return s.combine(plus().scaled(n, s.plusOne(0)))
	case small == 0:
		return 0
	}
	return s.record(check.Fact{Rule: check.Sum, N: small})
}

// round derives p, from positive (d - 1) and multiple (d*p + d - 1).
func (s *simplifier) round(p poly.Sum, positive, multiple fact) fact {
	return s.record(check.Fact{Rule: check.Round, Poly: p.ForProof(), From: []fact{positive, multiple}})
}

// pinch derives the equation p = 0, from p and -p.
func (s *simplifier) pinch(p, negated fact) fact {
	return s.record(check.Fact{Rule: check.Pinch, From: []fact{p, negated}})
}

// axiom derives one of the properties that the checker knows an atom to have.
func (s *simplifier) axiom(a poly.AtomID, property int64, premises ...fact) fact {
	return s.record(check.Fact{Rule: check.Axiom, Atom: a, N: property, From: premises})
}
