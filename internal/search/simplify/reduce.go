package simplify

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// A rule removes multiples of pivot, a term of zero, which equation shows to be 0.
type rule struct {
	pivot    term
	zero     poly
	equation fact
}

// maxRewrites stops rules that feed each other. It is far above the rank of any tensor.
const maxRewrites = 512

// reduce applies the assumed equations to p and rejoins its digits. It returns the result and the
// equation p - result = 0.
func (s *simplifier) reduce(p poly) (poly, fact) {
	return s.rewrite(p, (*simplifier).ruleFor, (*simplifier).rejoin, (*simplifier).refold)
}

// A finder returns a multiple of a polynomial that is 0, which it would help to take from p.
type finder func(s *simplifier, p poly) (factor, zero poly, equation fact)

// rewrite applies the first finder that finds anything, until none does.
func (s *simplifier) rewrite(p poly, finders ...finder) (poly, fact) {
	var why parts
	landmark := p // moves on at each power of two, so that any cycle comes back to it
	for rewrites := 1; rewrites <= maxRewrites; rewrites++ {
		factor, zero, equation := s.firstFinding(p, finders)
		if factor == nil {
			break
		}
		s.spend(p.cost())
		p = p.addProduct(factor.scale(-1), zero)
		why = why.multiple(factor, equation)
		if p.equal(landmark) {
			break
		}
		if rewrites&(rewrites-1) == 0 {
			landmark = p
		}
	}
	return p, s.sum(0, why)
}

func (s *simplifier) firstFinding(p poly, finders []finder) (factor, zero poly, equation fact) {
	for i := 0; i < len(finders) && factor == nil; i++ {
		factor, zero, equation = finders[i](s, p)
	}
	return factor, zero, equation
}

// ruleFor finds a term that an assumed equation rewrites.
func (s *simplifier) ruleFor(p poly) (factor, zero poly, equation fact) {
	s.spend(len(s.rules) * len(p) / 16)
	for _, r := range s.rules {
		for _, t := range p {
			if multiple, ok := divideTerms(t, r.pivot); ok {
				return poly{multiple}, r.zero, r.equation
			}
		}
	}
	return nil, nil, 0
}

// rejoin finds c*(x % d) + c*d*(x // d), which is c*x.
func (s *simplifier) rejoin(p poly) (factor, zero poly, equation fact) {
	for _, t := range p {
		for _, id := range t.Atoms {
			v := s.atoms[id].division
			if v == nil || s.atoms[id].op != ir.Mod || v.q.isConstant() {
				continue
			}
			quotient := s.top(v.q).id
			if !p.has(quotient) {
				continue
			}
			coef, _ := p.factor(id)
			inQuotient, _ := v.q.factor(quotient)
			if found, _ := p.factor(quotient); found.equal(coef.mul(v.d).mul(inQuotient)) {
				return coef.scale(-1), v.zero(), v.equation
			}
		}
	}
	return nil, nil, 0
}

// refold finds c*x - c*d*(x // d), which is c*(x % d), and so regains its range.
func (s *simplifier) refold(p poly) (factor, zero poly, equation fact) {
	for _, t := range p {
		for _, id := range t.Atoms {
			v := s.atoms[id].division
			if v == nil || s.atoms[id].op != ir.Div || !s.atoms[id].varies || v.x.isConstant() || !p.has(s.top(v.x).id) {
				continue
			}
			coef, _ := p.factor(id)
			c, ok := coef.scale(-1).over(v.d)
			left := p.sub(c.mul(v.x))
			if ok && !slices.ContainsFunc(s.atomsOf(v.x), func(a *atom) bool { return a.varies && left.has(a.id) }) {
				return c, v.zero(), v.equation
			}
		}
	}
	return nil, nil, 0
}

// expand writes each remainder in p as x - d*(x // d). That loses their ranges, but two ways of
// cutting a number into digits then agree. It returns the equation p - result = 0 too.
func (s *simplifier) expand(p poly) (result poly, equation fact) {
	result = p
	attempt(func() { result, equation = s.rewrite(p, (*simplifier).ruleFor, (*simplifier).unfold) })
	return result, equation
}

// unfold finds any remainder.
func (s *simplifier) unfold(p poly) (factor, zero poly, equation fact) {
	for _, a := range s.atomsOf(p) {
		if a.op == ir.Mod && a.division != nil {
			coef, _ := p.factor(a.id)
			return coef.scale(-1), a.division.zero(), a.division.equation
		}
	}
	return nil, nil, 0
}
