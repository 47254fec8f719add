package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
)

// The linear program does not know that its unknown for x*y has anything to do with x and y. It learns
// so from products of facts: (x - 1 >= 0) times (n - 1 - y >= 0) is a fact that is linear in x*y and x*n.

// maxNewFacts is how many products are added at a time.
const maxNewFacts = 12

// isMultiplied reports whether u is a slack that only products of other facts bound.
func (u *unknown) isMultiplied() bool {
	return len(u.form) > 1 && !slices.ContainsFunc(u.bounds[:], func(b bound) bool { return b.why != nil && !b.why.multiplied })
}

// factors returns the unknowns whose bounds are worth multiplying.
func (s *solver) factors() (factors []*unknown) {
	// One whose terms are no factor of any product can give nothing.
	inProduct := make([]bool, len(s.atoms))
	for _, c := range s.model.products {
		for _, id := range c.Factors {
			inProduct[id] = true
		}
	}
	for _, u := range s.bounded {
		if !u.isMultiplied() && slices.ContainsFunc(u.form, func(term poly.Term) bool { return inProduct[term.Of.Factors[0]] }) {
			factors = append(factors, u)
		}
	}
	return factors
}

// isWrong reports whether the model's value of a product is not that of its factors.
func (s *solver) isWrong(c *poly.Monomial) bool {
	m := &s.model
	own := m.numerator(c.Sum())
	ofFactors := m.denominator
	for _, id := range c.Factors {
		own = own.Mul(m.denominator)
		ofFactors = ofFactors.Mul(m.numerator(s.atoms[id].Sum))
	}
	return own.Cmp(ofFactors) != 0
}

func (s *solver) wrongProducts() []*poly.Monomial {
	s.Spend(2 * len(s.model.products))
	return filter(s.model.products, s.isWrong)
}

// valueOfProduct returns the numerator of p*q in the model, if all its terms are active.
func (s *solver) valueOfProduct(p, q poly.Sum) (total poly.Int, ok bool) {
	for _, a := range slices.Backward(p) {
		for _, b := range slices.Backward(q) {
			s.Spend(1)
			c := a.Of.KnownTimes(b.Of)
			if c == nil || !s.model.isActive(c) && c.Degree() != 1 {
				return total, false
			}
			total = total.Add(a.Coef.Mul(b.Coef).Mul(s.model.numerator(c.Sum())))
		}
	}
	return total, true
}

// assertProduct asserts a part that multiplies facts.
func (s *solver) assertProduct(p part) {
	f := s.total(p)
	f.multiplied = true
	s.assert(f)
}

// multiplyFacts asserts products of two facts that the model breaks, if they bring in no new unknown.
// It reports whether there were any.
func (s *solver) multiplyFacts() bool {
	if len(s.wrongProducts()) == 0 {
		return false
	}
	var broken []part
	factors := s.factors()
	s.eachMultiple(equationsAmong(factors), func(equation *unknown, by *poly.Monomial) {
		zero := equation.bounds[poly.Lower].why
		if value, ok := s.valueOfProduct(zero.p, by.Sum()); ok && !value.Is(0) {
			broken = append(broken, multiple(by.Sum(), s.knownZero(zero.p)))
		}
	})
	factors = slices.DeleteFunc(factors, (*unknown).isFixed)
	for i, u := range factors {
		for _, v := range factors[:i+1] {
			if len(broken) < maxNewFacts {
				broken = append(broken, s.brokenProducts(u, v)...)
			}
		}
	}
	for _, p := range broken {
		s.assertProduct(p)
	}
	return len(broken) > 0
}

func equationsAmong(factors []*unknown) []*unknown {
	return filter(factors, (*unknown).isFixed)
}

// completeEquations asserts the multiples of equations that bring in no new unknown, although the model
// may keep them by chance: what is whole depends on them. It reports whether there were any.
func (s *solver) completeEquations() (added bool) {
	s.eachMultiple(equationsAmong(s.factors()), func(equation *unknown, by *poly.Monomial) {
		zero := equation.bounds[poly.Lower].why.p
		if _, isActive := s.valueOfProduct(zero, by.Sum()); !isActive || s.conflict != nil {
			return
		}
		if p := s.Mul(zero, by.Sum()); !s.isKnown(p) || !s.isKnown(p.Neg()) {
			s.assertProduct(multiple(by.Sum(), s.knownZero(zero)))
			added = true
		}
	})
	return added
}

func (s *solver) brokenProducts(u, v *unknown) (broken []part) {
	for _, a := range u.bounds {
		for _, b := range v.bounds {
			if a.why == nil || b.why == nil {
				continue
			}
			value, ok := s.valueOfProduct(a.why.p, b.why.p)
			if !ok {
				return nil
			}
			if value.Sign() < 0 {
				broken = append(broken, product(a.why, b.why))
			}
		}
	}
	return broken
}

// eachMultiple visits each fact with each product that takes one of its terms to an active one.
func (s *solver) eachMultiple(factors []*unknown, visit func(fact *unknown, by *poly.Monomial)) {
	for _, u := range factors {
		s.Spend(len(u.form) * len(s.model.products) / 2)
		var seen []*poly.Monomial
		for _, term := range u.form {
			for _, c := range s.model.products {
				by, divides := c.Over(term.Of)
				if divides && by != poly.Unit && !slices.Contains(seen, by) {
					seen = append(seen, by)
					visit(u, by)
				}
			}
		}
	}
}
