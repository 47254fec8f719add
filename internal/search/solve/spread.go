package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
)

// Some proofs need products that the goal does not have. This file brings them in, a few at a time.

const (
	maxActiveProducts = 120 // beyond which no more are brought in
	maxGenerations    = 2   // of products that are brought in for the sake of others
)

// isRenaming reports whether an equation says that an unknown is a constant, or another unknown.
func isRenaming(u *unknown) bool {
	return len(u.form) == 1 || len(u.form) == 2 && u.form[0].Coef.Is(1) && u.form[1].Coef.Is(-1)
}

func isAny(*unknown) bool { return true }

// spreadEquations multiplies the wanted equations so as to rewrite the products that the model gets wrong,
// although that brings in new ones: from q = b*p + r, a*q = a*b*p + a*r. It reports whether it added any.
func (s *solver) spreadEquations(wanted func(*unknown) bool, generations int) bool {
	equations := slices.DeleteFunc(equationsAmong(s.factors()), func(u *unknown) bool { return !wanted(u) })
	return s.spreadFacts(equations, generations, maxActiveProducts, func(u *unknown, by *poly.Monomial) bool {
		s.assertProduct(multiple(by.Sum(), s.knownZero(u.bounds[poly.Lower].why.p)))
		return true
	})
}

// spreadInequalities is spreadEquations for an order between two factors, which brings in the one product
// that links two others: from a <= b, a*p <= b*p, which can be compared with b*q.
func (s *solver) spreadInequalities() bool {
	orders := slices.DeleteFunc(s.factors(), func(u *unknown) bool { return u.isFixed() || len(u.form) != 2 || !u.form.IsLinear() })
	return s.spreadFacts(orders, 1, 1, func(u *unknown, by *poly.Monomial) bool {
		if !s.isKnown(by.Sum()) {
			return false
		}
		for _, f := range s.factsAbout(u) {
			s.assertProduct(product(f, s.known(by.Sum())))
		}
		return true
	})
}

// spreadFacts calls multiply for each multiple of a fact that has a wrong product of an early generation,
// and brings in some new products, but at most the given number.
func (s *solver) spreadFacts(facts []*unknown, generations, most int, multiply func(*unknown, *poly.Monomial) bool) (added bool) {
	wrong := s.wrongProducts()
	room := maxActiveProducts - len(s.model.products)
	s.eachMultiple(facts, func(u *unknown, by *poly.Monomial) {
		generation := generations
		news := 0
		for _, term := range u.form {
			c := term.Of.KnownTimes(by)
			switch {
			case term.Of.Degree()+by.Degree() > s.highestDegree+1:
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
		for _, term := range u.form {
			if c := term.Of.KnownTimes(by); !s.model.isActive(c) {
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
		atoms := c.Factors
		for i := 0; i < len(atoms) && len(atoms) > 2; i++ {
			rest := slices.Delete(slices.Clone(atoms), i, i+1)
			if s.isKnown(s.Product(rest).Sum()) || slices.ContainsFunc(rest, func(id poly.AtomID) bool { return !s.isKnown(s.atoms[id].Sum) }) {
				continue
			}
			natural := s.unit
			for _, id := range rest {
				natural = s.total(product(natural, s.known(s.atoms[id].Sum)))
			}
			s.assert(natural)
			added = true
		}
	}
	return added
}
