package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
)

// The linear program does not know that its unknown for x*y has anything to do with x and y. It learns
// so from products of facts: (x - 1 >= 0) times (n - 1 - y >= 0) is a fact that is linear in x*y and x*n.

const (
	maxNewFacts       = 12  // products that are added at a time
	maxActiveProducts = 120 // beyond which no equation brings in more
	maxGenerations    = 2   // of products that equations bring in
)

// isMultiplied reports whether u is a slack that only products of other facts bound.
func (u *unknown) isMultiplied() bool {
	return len(u.form) > 1 && !slices.ContainsFunc(u.bounds[:], func(b bound) bool { return b.why != nil && !b.why.multiplied })
}

// factors returns the unknowns whose bounds are worth multiplying.
func (s *solver) factors() (factors []*unknown) {
	// One whose terms are no factor of any product can give nothing.
	inProduct := make([]bool, len(s.atoms))
	for _, c := range s.model.products {
		for _, id := range s.unknowns[c].atoms {
			inProduct[id] = true
		}
	}
	for _, u := range s.bounded {
		if !u.isMultiplied() && slices.ContainsFunc(u.form, func(e entry) bool { return inProduct[s.unknowns[e.column].atoms[0]] }) {
			factors = append(factors, u)
		}
	}
	return factors
}

// isWrong reports whether the model's value of a product is not that of its factors.
func (s *solver) isWrong(c column) bool {
	m := &s.model
	own, ofFactors := m.numerator(c.sum()), m.denominator
	for _, id := range s.unknowns[c].atoms {
		own = own.mul(m.denominator)
		ofFactors = ofFactors.mul(m.numerator(s.atoms[id].sum))
	}
	return own.cmp(ofFactors) != 0
}

func (s *solver) wrongProducts() []column {
	s.spend(2 * len(s.model.products))
	return slices.DeleteFunc(slices.Clone(s.model.products), func(c column) bool { return !s.isWrong(c) })
}

// valueOfProduct returns the numerator of p*q in the model, if all its terms are active.
func (s *solver) valueOfProduct(p, q sum) (total integer, ok bool) {
	for _, a := range slices.Backward(p) {
		for _, b := range slices.Backward(q) {
			s.spend(1)
			c := s.times(a.column, b.column, false)
			if !s.model.isActive(c) && s.degree(max(c, 0)) != 1 {
				return total, false
			}
			total = total.add(a.coef.mul(b.coef).mul(s.model.numerator(c.sum())))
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
	equations := slices.DeleteFunc(slices.Clone(factors), func(u *unknown) bool { return !u.isFixed() })
	s.eachMultiple(equations, func(equation *unknown, by column) {
		zero := equation.bounds[lower].why
		if value, ok := s.valueOfProduct(zero.p, by.sum()); ok && !value.is(0) {
			broken = append(broken, multiple(by.sum(), s.knownZero(zero.p)))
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
			if value.sign() < 0 {
				broken = append(broken, product(a.why, b.why))
			}
		}
	}
	return broken
}

// eachMultiple visits each fact with each product that takes one of its terms to an active one.
func (s *solver) eachMultiple(factors []*unknown, visit func(fact *unknown, by column)) {
	for _, u := range factors {
		s.spend(len(u.form) * len(s.model.products) / 2)
		var seen []column
		for _, e := range u.form {
			for _, c := range s.model.products {
				by, divides := s.quotient(c, e.column)
				if divides && by != 0 && !slices.Contains(seen, by) {
					seen = append(seen, by)
					visit(u, by)
				}
			}
		}
	}
}

// isIdentity reports whether an equation says that an unknown is a constant, or another unknown.
func isIdentity(u *unknown) bool {
	return len(u.form) == 1 || len(u.form) == 2 && u.form[0].coef.is(1) && u.form[1].coef.is(-1)
}

func isAny(*unknown) bool { return true }

// spreadEquations multiplies the wanted equations so as to rewrite the products that the model gets wrong,
// although that brings in new ones: from q = b*p + r, a*q = a*b*p + a*r. It reports whether it added any.
func (s *solver) spreadEquations(wanted func(*unknown) bool, generations int) bool {
	equations := slices.DeleteFunc(s.factors(), func(u *unknown) bool { return !u.isFixed() || !wanted(u) })
	return s.spreadFacts(equations, generations, maxActiveProducts, func(u *unknown, by column) bool {
		s.assertProduct(multiple(by.sum(), s.knownZero(u.bounds[lower].why.p)))
		return true
	})
}

// spreadInequalities is spreadEquations for an order between two factors, which brings in the one product
// that links two others: from a <= b, a*p <= b*p, which can be compared with b*q.
func (s *solver) spreadInequalities() bool {
	orders := slices.DeleteFunc(s.factors(), func(u *unknown) bool { return u.isFixed() || len(u.form) != 2 || !s.isLinear(u.form) })
	return s.spreadFacts(orders, 1, 1, func(u *unknown, by column) bool {
		if !s.isKnown(by.sum()) {
			return false
		}
		for _, f := range s.factsAbout(u) {
			s.assertProduct(product(f, s.known(by.sum())))
		}
		return true
	})
}

// spreadFacts calls multiply for each multiple of a fact that has a wrong product of an early generation,
// and brings in some new products, but at most the given number.
func (s *solver) spreadFacts(facts []*unknown, generations, most int, multiply func(*unknown, column) bool) (added bool) {
	wrong := s.wrongProducts()
	room := maxActiveProducts - len(s.model.products)
	s.eachMultiple(facts, func(u *unknown, by column) {
		generation, news := generations, 0
		for _, e := range u.form {
			c := s.times(e.column, by, false)
			switch {
			case s.degree(e.column)+s.degree(by) > s.highestDegree+1:
				return
			case !s.model.isActive(c):
				news++
			case slices.Contains(wrong, c):
				generation = min(generation, s.spread[c])
			}
		}
		if news == 0 || news > min(room, most) || generation >= generations || !multiply(u, by) {
			return
		}
		room -= news
		added = true
		for _, e := range u.form {
			if c := s.times(e.column, by, false); !s.model.isActive(c) {
				old := s.spread[c]
				s.spread[c] = generation + 1
				s.onUndo(func() { s.spread[c] = old })
			}
		}
	})
	return added
}

// boundFactors asserts that all but one factor of a wrong product make 0 or more, if each does, so that
// facts can be multiplied by that. It reports whether it added any.
func (s *solver) boundFactors() (added bool) {
	for _, c := range s.wrongProducts() {
		atoms := s.unknowns[c].atoms
		for i := 0; i < len(atoms) && len(atoms) > 2; i++ {
			rest := slices.Delete(slices.Clone(atoms), i, i+1)
			if s.isKnown(s.productOf(rest, true).sum()) || slices.ContainsFunc(rest, func(id check.AtomID) bool { return !s.isKnown(s.atoms[id].sum) }) {
				continue
			}
			natural := s.unit
			for _, id := range rest {
				natural = s.total(product(natural, s.known(s.atoms[id].sum)))
			}
			s.assert(natural)
			added = true
		}
	}
	return added
}
