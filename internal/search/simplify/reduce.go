package simplify

import (
	"iter"
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

// A substitution removes the multiples of pivot, which has the coefficient 1 in zero. equation is zero = 0.
type substitution struct {
	pivot    *poly.Monomial
	zero     poly.Sum
	equation fact
}

// maxReductions stops substitutions that feed each other. It is far above the rank of any tensor.
const maxReductions = 512

// A reduction is times*zero, where equation is zero = 0. Taking it from a sum keeps the sum's value.
type reduction struct {
	times, zero poly.Sum
	equation    fact
}

// A reducer looks for a reduction that would help p.
type reducer func(s *simplifier, p poly.Sum) (reduction, bool)

// reduce applies the assumed equations to p and rejoins its digits. It returns the result and the
// equation p - result = 0.
func (s *simplifier) reduce(p poly.Sum) (poly.Sum, fact) {
	return s.applyAll(p, (*simplifier).substitute, (*simplifier).rejoin, (*simplifier).refold)
}

// expand is reduce, but writes each remainder as x - d*(x // d). That loses their ranges, but two ways of
// cutting a number into digits then agree.
func (s *simplifier) expand(p poly.Sum) (result poly.Sum, equation fact) {
	finished := poly.Attempt(func() { result, equation = s.applyAll(p, (*simplifier).substitute, (*simplifier).unfold) })
	if !finished || !result.IsNarrow() {
		return p, 0
	}
	return result, equation
}

// applyAll takes off what the first reducer that finds anything finds, until none does.
func (s *simplifier) applyAll(p poly.Sum, reducers ...reducer) (poly.Sum, fact) {
	var why parts
	landmark := p // moves on at each power of two, so that any cycle comes back to it
	for count := 1; count <= maxReductions; count++ {
		r, found := s.firstReduction(p, reducers)
		if !found {
			break
		}
		s.Spend(p.Cost())
		p = p.AddProduct(r.times.Neg(), r.zero)
		why = why.multiple(r.times, r.equation)
		if p.Equal(landmark) {
			break
		}
		if count&(count-1) == 0 {
			landmark = p
		}
	}
	return p, s.combine(why)
}

func (s *simplifier) firstReduction(p poly.Sum, reducers []reducer) (reduction, bool) {
	for _, find := range reducers {
		if r, found := find(s, p); found {
			return r, true
		}
	}
	return reduction{}, false
}

// substitute finds a term that an assumed equation replaces.
func (s *simplifier) substitute(p poly.Sum) (reduction, bool) {
	s.Spend(len(s.substitutions) * len(p) / 16)
	for _, known := range s.substitutions {
		for _, t := range slices.Backward(p) {
			if others, divides := t.Of.Over(known.pivot); divides {
				return reduction{others.Sum().Scale(t.Coef), known.zero, known.equation}, true
			}
		}
	}
	return reduction{}, false
}

// digitsIn yields the quotients (Div) or the remainders (Mod) among p's factors that have a positive divisor.
func (s *simplifier) digitsIn(p poly.Sum, op ir.Op) iter.Seq[*atom] {
	return func(yield func(*atom) bool) {
		for _, t := range slices.Backward(p) {
			for _, id := range slices.Backward(t.Of.Factors) {
				if a := s.atoms[id]; a.Op == op && a.division != nil && !yield(a) {
					return
				}
			}
		}
	}
}

// rejoin finds c*(x % d) + c*d*(x // d), which is c*x.
func (s *simplifier) rejoin(p poly.Sum) (reduction, bool) {
	for remainder := range s.digitsIn(p, ir.Mod) {
		v := remainder.division
		quotient := v.q.Top()
		if quotient == nil || !p.Has(quotient.ID) {
			continue
		}
		c, _ := p.Factor(remainder.Atom)
		inQuotient, _ := v.q.Factor(quotient)
		found, _ := p.Factor(quotient)
		if found.Equal(c.Mul(v.d).Mul(inQuotient)) {
			return reduction{c.Neg(), v.zero(), v.equation}, true
		}
	}
	return reduction{}, false
}

// refold finds c*x - c*d*(x // d), which is c*(x % d), and so regains its range.
func (s *simplifier) refold(p poly.Sum) (reduction, bool) {
	for quotient := range s.digitsIn(p, ir.Div) {
		v := quotient.division
		if !quotient.Varies || v.x.IsConstant() || !p.Has(v.x.Top().ID) {
			continue
		}
		coef, _ := p.Factor(quotient.Atom)
		c, divides := coef.Neg().Over(v.d)
		if !divides {
			continue
		}
		left := p.Sub(c.Mul(v.x))
		if !slices.ContainsFunc(s.atomsOf(v.x), func(a *atom) bool { return a.Varies && left.Has(a.ID) }) {
			return reduction{c, v.zero(), v.equation}, true
		}
	}
	return reduction{}, false
}

// unfold finds any remainder.
func (s *simplifier) unfold(p poly.Sum) (reduction, bool) {
	for _, a := range s.atomsOf(p) {
		if a.Op == ir.Mod && a.division != nil {
			c, _ := p.Factor(a.Atom)
			return reduction{c.Neg(), a.division.zero(), a.division.equation}, true
		}
	}
	return reduction{}, false
}
