package solve

import (
	"cmp"
	"slices"
)

// From n*q <= i and i < n*m follows q < m, but no product of known facts shows it: the fact to multiply by
// n >= 1 is q - m >= 0, which has first to be supposed. This file finds such suppositions. They compare
// the cofactors of one factor, and are worth making if their product with its bound cuts off the model.

// An orderSplit is such a supposition.
type orderSplit struct {
	p    sum
	cost int // the least is tried first
}

// farCost is the cost of a split that is not near to 0. There is no end to those.
const farCost = 1000

// maxPairedCofactors limits the cofactors that are compared two by two.
const maxPairedCofactors = 12

// orderSplits returns the splits that cut off the model, the most promising first.
func (s *solver) orderSplits() (splits []orderSplit) {
	seen := map[uint64]bool{}
	for _, factor := range s.wrongFactors() {
		if s.unknowns[factor].isFree() {
			splits = append(splits, orderSplit{factor.sum().plus(-1), 0})
			continue
		}
		consider := func(difference sum, cost int) {
			if difference.isConstant() {
				return
			}
			_, form, _ := difference.direction()
			key := form.hash() + uint64(factor)
			if !seen[key] {
				seen[key] = true
				splits = append(splits, s.splitAgainst(factor, form, cost)...)
			}
		}
		singles, sums := s.cofactors(factor)
		for _, a := range sums {
			consider(a, 0)
		}
		for i, a := range singles {
			consider(a, 1)
			for _, b := range singles[:i] {
				s.spend(8)
				consider(a.sub(b), 2)
			}
		}
		for i, a := range sums[:min(len(sums), maxPairedCofactors)] {
			for _, b := range sums[:i] {
				s.spend(16)
				consider(a.sub(b), 3)
				consider(a.add(b), 3)
			}
		}
	}
	slices.SortStableFunc(splits, func(a, b orderSplit) int { return cmp.Compare(a.cost, b.cost) })
	return splits
}

// wrongFactors returns the factors of the products that the model gets wrong: each atom, and all but each atom.
func (s *solver) wrongFactors() (factors []column) {
	for _, c := range s.wrongProducts() {
		for _, id := range s.unknowns[c].atoms {
			single := s.atoms[id].sum[0].column
			factors = append(factors, single)
			if rest, _ := s.quotient(c, single); s.model.isActive(rest) {
				factors = append(factors, rest)
			}
		}
	}
	slices.Sort(factors)
	return slices.Compact(factors)
}

// cofactors returns what a factor is multiplied by in each single product, and in each whole fact. It
// also takes the facts as the equations rewrite them: with x = d*q + r and x = d*p + s, the fact that
// r exceeds s is about d*(p - q).
func (s *solver) cofactors(factor column) (singles, sums []sum) {
	cofactorOf := map[column]column{}
	for _, c := range s.model.products {
		if rest, divides := s.quotient(c, factor); divides && rest != 0 {
			cofactorOf[c] = rest
			singles = append(singles, rest.sum())
		}
	}
	collect := func(form sum) {
		var cofactor sum
		for _, e := range form {
			if rest, has := cofactorOf[e.column]; has {
				cofactor = cofactor.addTimes(e.coef, rest.sum())
			}
		}
		if len(cofactor) > 0 && !slices.ContainsFunc(sums, cofactor.equal) {
			sums = append(sums, cofactor)
		}
	}

	// Gauss's elimination, which takes the earliest term of each equation that lacks the factor.
	type definition struct {
		pivot entry
		form  sum
	}
	var definitions []definition
	rewrite := func(form sum) sum {
		collect(form)
		for _, d := range definitions {
			if coef := form.coefOf(d.pivot.column); !coef.is(0) {
				s.spend(4 + len(form))
				form = combine(d.pivot.coef, form, coef.neg(), d.form)
				collect(form)
			}
		}
		return form
	}
	for _, u := range s.bounded {
		if u.isFixed() {
			form := rewrite(u.form)
			i := slices.IndexFunc(form, func(e entry) bool { return e.column != factor && cofactorOf[e.column] == 0 })
			if i >= 0 {
				form = form.over(form.content(integer{}))
				definitions = append(definitions, definition{form[i], form})
			}
		}
	}
	for _, u := range s.bounded {
		if !u.isFixed() && !u.isMultiplied() {
			rewrite(u.form)
		}
	}
	return singles, sums
}

// splitAgainst returns the split on a form, if there is one, that is nearest to 0 among those whose
// product with a bound of factor cuts off the model.
func (s *solver) splitAgainst(factor column, form sum, cost int) []orderSplit {
	value := s.model.floor(form)
	for _, at := range []integer{whole(-1), whole(0), whole(1), whole(-2), value, value.sub(whole(1))} {
		p := constant(at).sub(form)
		if !s.model.holds(p) {
			p = p.opposite()
		}
		if !s.isOpen(p) || s.model.holds(p) && !s.cutsOff(factor, p) {
			continue
		}
		for _, e := range form {
			cost += s.spread[s.times(e.column, factor, false)]
		}
		if distance := at.add(at).add(whole(1)).abs(); distance.cmp(whole(3)) > 0 {
			cost += farCost + distance.bitLen()
		} else {
			cost += 2 * int(distance.small)
		}
		return []orderSplit{{p, cost}}
	}
	return nil
}

// cutsOff reports whether p times a bound of factor is negative in the model.
func (s *solver) cutsOff(factor column, p sum) bool {
	return slices.ContainsFunc(s.unknowns[factor].bounds[:], func(b bound) bool {
		if b.why == nil {
			return false
		}
		value, ok := s.valueOfProduct(b.why.p, p)
		return ok && value.sign() < 0
	})
}

// valueSplit narrows the factor of a wrong product that has the fewest values, if those are at most
// limit. Once it is fixed, the product is linear.
func (s *solver) valueSplit(limit integer) sum {
	var best *unknown
	fewest := limit
	for _, c := range s.wrongProducts() {
		for _, id := range s.unknowns[c].atoms {
			u := s.unknowns[s.atoms[id].sum[0].column]
			width, bounded := u.width()
			if !bounded {
				width = unboundedWidth
			}
			if width.sign() > 0 && (width.cmp(fewest) < 0 || width.cmp(fewest) == 0 && (best == nil || u.column < best.column)) {
				best, fewest = u, width
			}
		}
	}
	if best == nil {
		return nil
	}
	return s.narrowing(best)
}

// unboundedWidth stands for the width of an unknown that lacks a bound.
var unboundedWidth = twoToThe(maxBits / 2)

// narrowing returns a split of an unknown that is not fixed, just beside its value.
func (s *solver) narrowing(u *unknown) sum {
	value := s.model.floor(u.form)
	if split := splitAt(u.form, value); s.isOpen(split) {
		return split
	}
	return splitAt(u.form, value.sub(whole(1)))
}
