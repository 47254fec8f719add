package solve

import "slices"

// A factor's cofactors are what it is multiplied by.
type cofactors struct {
	singles []sum // in each product
	plain   []sum // in each fact
	// rewritten has those in each fact as the equations rewrite it, and halfway those on the way there. With
	// x = d*q + r and x = d*p + s, the fact that r exceeds s is about d*(p - q).
	halfway, rewritten []sum
}

func (s *solver) cofactorsOf(factor column) (found cofactors) {
	cofactorOf := map[column]column{}
	for _, c := range s.model.products {
		if rest, divides := s.quotient(c, factor); divides && rest != 0 {
			cofactorOf[c] = rest
			found.singles = append(found.singles, rest.sum())
		}
	}
	collect := func(form sum, into *[]sum) {
		var cofactor sum
		for _, e := range form {
			if rest, has := cofactorOf[e.column]; has {
				cofactor = cofactor.addTimes(e.coef, rest.sum())
			}
		}
		if len(cofactor) > 0 && !slices.ContainsFunc(*into, cofactor.equal) {
			*into = append(*into, cofactor)
		}
	}

	// Gauss's elimination, which takes the earliest term of each equation that lacks the factor.
	type definition struct {
		pivot entry
		form  sum
	}
	var definitions []definition
	rewrite := func(u *unknown) sum {
		form := u.form
		if !u.isMultiplied() {
			collect(form, &found.plain)
		}
		for _, d := range definitions {
			if coef := form.coefOf(d.pivot.column); !coef.is(0) {
				s.spend(4 + len(form))
				form = combine(d.pivot.coef, form, coef.neg(), d.form)
				if !u.isMultiplied() {
					collect(form, &found.halfway)
				}
			}
		}
		if !u.isMultiplied() && !form.equal(u.form) {
			collect(form, &found.rewritten)
		}
		return form
	}
	for _, u := range s.bounded {
		if u.isFixed() {
			form := rewrite(u)
			lacksFactor := func(e entry) bool { return e.column != factor && cofactorOf[e.column] == 0 }
			i := slices.IndexFunc(form, func(e entry) bool { return lacksFactor(e) && e.coef.abs().is(1) })
			if i < 0 {
				i = slices.IndexFunc(form, lacksFactor)
			}
			if i >= 0 {
				form = form.over(form.content(integer{}))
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
func (s *solver) cofactorSplit() sum {
	var forms []sum
	for _, factor := range s.wrongFactors() {
		if s.factorCost(factor) == 0 {
			forms = append(forms, s.cofactorsOf(factor).rewritten...)
		}
	}
	forms = slices.DeleteFunc(forms, func(p sum) bool {
		_, form, _ := p.direction()
		return !s.isLinear(form) || slices.ContainsFunc(form, func(e entry) bool { return e.coef.bitLen() > fewBits })
	})
	slices.SortStableFunc(forms, func(p, q sum) int { return len(q) - len(p) })
	for _, p := range forms[:min(len(forms), 3)] {
		_, form, _ := p.direction()
		s.findBound(form, fewBits, s.propagate)
		s.findBound(form.neg(), fewBits, s.propagate)
		if u := s.lookUp(form); s.propagate() && u != nil && u.hasFewValues() && !u.isFixed() {
			return s.narrowing(u)
		}
	}
	return nil
}
