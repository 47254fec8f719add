package simplify

import "github.com/tlc/tlc/ir"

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
	var why parts
	for range maxRewrites {
		factor, zero, equation := s.ruleFor(p)
		if factor == nil {
			factor, zero, equation = s.rejoin(p)
		}
		if factor == nil {
			break
		}
		s.spend(len(p))
		p, why = p.addProduct(factor.scale(-1), zero), why.multiple(factor, equation)
	}
	return p, s.sum(0, why)
}

func (s *simplifier) ruleFor(p poly) (factor, zero poly, equation fact) {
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

// expand writes each remainder in p as x - d*(x // d). That loses their ranges, but two ways of
// cutting a number into digits then agree. It returns the equation p - result = 0 too.
func (s *simplifier) expand(p poly) (result poly, equation fact) {
	result = p
	attempt(func() {
		var why parts
		for range maxRewrites {
			remainder := s.lastRemainder(p)
			if remainder == nil {
				break
			}
			s.spend(len(p))
			coef, _ := p.factor(remainder.id)
			p, why = p.addProduct(coef, remainder.division.zero()), why.multiple(coef.scale(-1), remainder.division.equation)
		}
		p, reduced := s.reduce(p)
		result, equation = p, s.sum(0, why.plus(reduced))
	})
	return result, equation
}

func (s *simplifier) lastRemainder(p poly) *atom {
	for _, a := range s.atomsOf(p) {
		if a.op == ir.Mod && a.division != nil {
			return a
		}
	}
	return nil
}
