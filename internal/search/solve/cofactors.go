package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
)

// A factor's cofactors are what it is multiplied by.
type cofactors struct {
	singles []poly.Sum // in each product
	plain   []poly.Sum // in each fact
	// rewritten has those in each fact as the equations rewrite it, and halfway those on the way there. With
	// x = d*q + r and x = d*p + s, the fact that r exceeds s is about d*(p - q).
	halfway, rewritten []poly.Sum
}

func (s *solver) cofactorsOf(factor *poly.Monomial) (found cofactors) {
	cofactorOf := map[*poly.Monomial]*poly.Monomial{}
	for _, c := range s.model.products {
		if rest, divides := c.Over(factor); divides && rest != poly.Unit {
			cofactorOf[c] = rest
			found.singles = append(found.singles, rest.Sum())
		}
	}
	collect := func(form poly.Sum, into *[]poly.Sum) {
		var cofactor poly.Sum
		for _, term := range form {
			if rest, has := cofactorOf[term.Of]; has {
				cofactor = cofactor.AddTimes(term.Coef, rest.Sum())
			}
		}
		if len(cofactor) > 0 && !slices.ContainsFunc(*into, cofactor.Equal) {
			*into = append(*into, cofactor)
		}
	}

	// Gauss's elimination, which takes the earliest term of each equation that lacks the factor.
	type definition struct {
		pivot poly.Term
		form  poly.Sum
	}
	var definitions []definition
	rewrite := func(u *unknown) poly.Sum {
		form := u.form
		if !u.isMultiplied() {
			collect(form, &found.plain)
		}
		for _, d := range definitions {
			if coef := form.Coef(d.pivot.Of); !coef.Is(0) {
				s.Spend(4 + len(form))
				form = poly.Combine(d.pivot.Coef, form, coef.Neg(), d.form)
				if !u.isMultiplied() {
					collect(form, &found.halfway)
				}
			}
		}
		if !u.isMultiplied() && !form.Equal(u.form) {
			collect(form, &found.rewritten)
		}
		return form
	}
	for _, u := range s.bounded {
		if u.isFixed() {
			form := rewrite(u)
			lacksFactor := func(term poly.Term) bool { return term.Of != factor && cofactorOf[term.Of] == nil }
			i := slices.IndexFunc(form, func(term poly.Term) bool { return lacksFactor(term) && term.Coef.Abs().Is(1) })
			if i < 0 {
				i = slices.IndexFunc(form, lacksFactor)
			}
			if i >= 0 {
				form = form.Primitive()
				definitions = append(definitions, definition{form[i], form})
			}
		}
	}
	for _, u := range s.bounded {
		if !u.isFixed() && !u.isMultiplied() {
			rewrite(u)
		}
	}
	return found
}

// cofactorSplit narrows a cofactor of a rewritten fact that has few values. Once it is fixed, that fact is linear.
func (s *solver) cofactorSplit() poly.Sum {
	var forms []poly.Sum
	for _, factor := range s.wrongFactors() {
		if s.factorCost(factor) == 0 {
			forms = append(forms, s.cofactorsOf(factor).rewritten...)
		}
	}
	forms = slices.DeleteFunc(forms, func(p poly.Sum) bool {
		_, form, _ := p.Direction()
		return !form.IsLinear() || slices.ContainsFunc(form, func(term poly.Term) bool { return term.Coef.BitLen() > fewBits })
	})
	slices.SortStableFunc(forms, func(p, q poly.Sum) int { return len(q) - len(p) })
	for _, p := range forms[:min(len(forms), 3)] {
		_, form, _ := p.Direction()
		s.findBound(form, fewBits, s.propagate)
		s.findBound(form.Neg(), fewBits, s.propagate)
		if u := s.lookUp(form); s.propagate() && u != nil && u.hasFewValues() && !u.isFixed() {
			return s.narrowing(u)
		}
	}
	return nil
}
