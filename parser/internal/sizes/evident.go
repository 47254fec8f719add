package sizes

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// Bounds on the search for evidence. Past one, a truth is simply not evident.
const (
	maxShiftedDegree = 6
	maxShiftedTerms  = 64
	maxFactsPerAtom  = 12
	maxExpansions    = 16
)

// lowerBound puts low + s for each atom, where s >= 0. If no coefficient is then negative, the
// constant term is a lower bound of p.
func lowerBound(p poly) (int64, bool) {
	if p.err != nil || p.newest(func(a *atom) bool { return !a.bounded }) != nil {
		return 0, false
	}
	rising := func(p poly) bool {
		return !slices.ContainsFunc(p.terms, func(t term) bool { return t.coef < 0 && len(t.factors) > 0 })
	}

	// With no negative coefficient or atom, p is least where its atoms are.
	if rising(p) && p.newest(func(a *atom) bool { return a.low < 0 }) == nil {
		return atLowerBounds(p)
	}

	if first := p.terms[0]; first.coef < 0 || len(first.factors) > maxShiftedDegree || len(p.terms) > maxShiftedTerms {
		return 0, false
	}
	var shifted poly
	for _, t := range p.terms {
		product := constant(t.coef)
		for _, a := range t.factors {
			product = product.times(a.poly().plus(constant(a.low)))
		}
		shifted = shifted.plus(product)
	}
	_, low := shifted.split()
	return low, shifted.err == nil && rising(shifted)
}

// atLowerBounds returns the value of p where each atom is least.
func atLowerBounds(p poly) (sum int64, ok bool) {
	for _, t := range p.terms {
		product := t.coef
		for _, a := range t.factors {
			product, ok = ir.Fold(ir.Mul, product, a.low)
			if !ok {
				return 0, false
			}
		}
		sum, ok = ir.Fold(ir.Add, sum, product)
		if !ok {
			return 0, false
		}
	}
	return sum, true
}

// reduced returns a simplest polynomial that is 0 or more exactly where p is. For g > 0,
// g*x + c >= 0 just when x + c // g >= 0.
func reduced(p poly) poly {
	rest, offset := p.split()
	if len(rest.terms) == 0 {
		return p
	}
	common := content(1, rest.terms)
	if offset != 0 {
		common.factors = nil
	}
	offset, _ = ir.Fold(ir.Div, offset, common.coef)
	return rest.over(common).plus(constant(offset))
}

// nonNegative reports whether p >= 0 is evident: from the atoms' lower bounds, with the help of at
// most one fact, before or after the atoms' definitions are put in.
func nonNegative(p poly) bool {
	return followsFromFact(reduced(p)) || p.newest((*atom).isDefined) != nil && followsFromFact(reduced(expand(p)[0]))
}

func followsFromFact(p poly) bool {
	follows := func(p poly) bool {
		low, ok := lowerBound(p)
		return ok && low >= 0
	}
	if follows(p) {
		return true
	}
	return len(p.terms) <= maxShiftedTerms && p.newest(func(a *atom) bool {
		return slices.ContainsFunc(a.facts, func(fact poly) bool { return follows(p.minus(fact)) })
	}) != nil
}

// assume records that p is 0 or more.
func assume(p poly) {
	p = reduced(p)
	if a, low, ok := asLowerBound(p); ok {
		if !a.bounded || a.low < low {
			a.bounded = true
			a.low = low
		}
		return
	}

	// Any other fact is kept with its newest atom, unless it says nothing new.
	a := p.newest(func(*atom) bool { return true })
	if a == nil || len(p.terms) > maxShiftedTerms || followsFromFact(p) {
		return
	}
	a.facts = append(a.facts, p)
	if len(a.facts) > maxFactsPerAtom {
		a.facts = a.facts[1:]
	}
}

// asLowerBound matches p with a - low.
func asLowerBound(p poly) (a *atom, low int64, ok bool) {
	rest, offset := p.split()
	if len(rest.terms) != 1 || rest.terms[0].coef != 1 || len(rest.terms[0].factors) != 1 {
		return nil, 0, false
	}
	return rest.terms[0].factors[0], -offset, true
}

// define records that scale*a = value, for a positive scale.
func (a *atom) define(scale, value poly) {
	a.scale = scale
	a.value = value
}

func (a *atom) isDefined() bool { return len(a.scale.terms) > 0 }

// expand replaces remainders and exact quotients by their definitions. To clear denominators it
// multiplies all of ps by one positive number, which keeps their signs and their ratios.
func expand(ps ...poly) []poly {
	for range maxExpansions {
		var all poly
		for _, p := range ps {
			all.terms = append(all.terms, p.terms...)
		}
		a := all.newest((*atom).isDefined)
		if a == nil || len(all.terms) > maxShiftedTerms {
			break
		}
		// With p = q*a + r, scale*p = q*value + scale*r, which has one power of a fewer.
		for i, p := range ps {
			q, r := p.divided(a.poly())
			ps[i] = q.times(a.value).plus(r.times(a.scale))
		}
	}
	return ps
}
