package solve

import (
	"cmp"
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
)

// From n*q <= i and i < n*m follows q < m, but no product of known facts shows it: the fact to multiply by
// n >= 1 is q - m >= 0, which has first to be supposed. This file finds such suppositions. They compare
// the cofactors of one factor, and are worth making if their product with its bound cuts off the model.

// An orderSplit is such a supposition.
type orderSplit struct {
	p    poly.Sum
	form poly.Sum // p without its constant
	cost int      // the least is tried first
}

// farCost is the cost of a split that is not near to 0. There is no end to those.
const farCost = 1000

// maxPairedCofactors limits the cofactors that are compared two by two.
const maxPairedCofactors = 12

// orderSplits returns the splits that cut off the model, the most promising first.
func (s *solver) orderSplits() (splits []orderSplit) {
	seen := map[uint64]bool{}
	for _, factor := range s.wrongFactors() {
		if s.unknown(factor).isFree() {
			splits = append(splits, orderSplit{factor.Sum().Plus(-1), factor.Sum(), 0})
			continue
		}
		consider := func(difference poly.Sum, cost int) {
			if difference.IsConstant() {
				return
			}
			_, form, _ := difference.Direction()
			if key := form.Hash(0); !seen[key] {
				found := s.splitAgainst(factor, form, cost+s.factorCost(factor))
				splits = append(splits, found...)
				seen[key] = found != nil
			}
		}
		found := s.cofactorsOf(factor)
		for _, a := range found.rewritten {
			consider(a, 0)
		}
		for _, a := range slices.Concat(found.halfway, found.plain, found.singles) {
			consider(a, 2)
		}
		for _, group := range [][]poly.Sum{found.plain, found.singles} {
			for i, a := range group[:min(len(group), maxPairedCofactors)] {
				for _, b := range group[:i] {
					s.Spend(16)
					consider(a.Sub(b), 2)
					consider(a.Add(b), 4)
				}
			}
		}
	}
	slices.SortStableFunc(splits, func(a, b orderSplit) int { return cmp.Compare(a.cost, b.cost) })
	return splits
}

// factorCost puts off a factor that counts, as an index or a quotient does, rather than scales.
func (s *solver) factorCost(factor *poly.Monomial) int {
	if s.hasAtom(factor.Sum(), func(a *atom) bool { return !a.scales }) {
		return 5
	}
	return 0
}

// wrongFactors returns the factors of the products that the model gets wrong: each atom, and all but each atom.
func (s *solver) wrongFactors() (factors []*poly.Monomial) {
	for _, c := range s.wrongProducts() {
		for _, id := range c.Factors {
			single := s.atoms[id].Monomial
			factors = append(factors, single)
			if rest, _ := c.Over(single); s.model.isActive(rest) {
				factors = append(factors, rest)
			}
		}
	}
	slices.SortFunc(factors, func(a, b *poly.Monomial) int { return cmp.Or(s.factorCost(a)-s.factorCost(b), a.ID-b.ID) })
	return slices.Compact(factors)
}

// splitAgainst returns the split on a form, if there is one, that is nearest to 0 among those whose
// product with a bound of factor cuts off the model.
func (s *solver) splitAgainst(factor *poly.Monomial, form poly.Sum, cost int) []orderSplit {
	value := s.model.floor(form)
	for _, at := range []poly.Int{poly.IntOf(-1), poly.IntOf(0), poly.IntOf(1), poly.IntOf(-2), value, value.Plus(-1)} {
		p := poly.Constant(at).Sub(form)
		if !s.model.holds(p) {
			p = p.Opposite()
		}
		if !s.isOpen(p) || s.model.holds(p) && !s.cutsOff(factor, p) {
			continue
		}
		for _, term := range form {
			cost += s.spread[term.Of.KnownTimes(factor)]
		}
		distance := at.Add(at).Plus(1).Abs()
		if u := s.lookUp(form); u != nil && u.hasFewValues() {
			cost += min(2*distance.BitLen(), 3)
		} else if distance.Cmp(poly.IntOf(3)) > 0 {
			cost += farCost + distance.BitLen()
		} else {
			cost += 2 * int(distance.Float())
		}
		return []orderSplit{{p, form, cost}}
	}
	return nil
}

// fewValues is how far from 0 a form may reach for all its values to be worth a case.
const fewValues = 256

func (u *unknown) hasFewValues() bool {
	width, bounded := u.width()
	return bounded && width.Cmp(poly.IntOf(2*fewValues)) <= 0
}

// probes returns suppositions that might fail at once: either side of the best splits, and that the
// form of one that is far from 0 has many values.
func probes(splits []orderSplit) (candidates []poly.Sum) {
	near := 0
	for near < len(splits) && splits[near].cost < farCost {
		near++
	}
	for _, split := range splits[:min(near, maxProbes)] {
		candidates = append(candidates, split.p, split.p.Opposite())
	}
	for _, split := range splits[near:min(len(splits), near+2)] {
		candidates = append(candidates, split.form.Plus(-fewValues), split.form.Neg().Plus(-fewValues))
	}
	return candidates
}

// cutsOff reports whether p times a bound of factor is negative in the model.
func (s *solver) cutsOff(factor *poly.Monomial, p poly.Sum) bool {
	return slices.ContainsFunc(s.unknown(factor).bounds[:], func(b bound) bool {
		if b.why == nil {
			return false
		}
		value, ok := s.valueOfProduct(b.why.p, p)
		return ok && value.Sign() < 0
	})
}

// valueSplit narrows the factor of a wrong product that has the fewest values, if those are at most
// limit. Once it is fixed, the product is linear.
func (s *solver) valueSplit(limit poly.Int) poly.Sum {
	var best *unknown
	fewest := limit
	for _, c := range s.wrongProducts() {
		for _, id := range c.Factors {
			u := s.unknown(s.atoms[id].Monomial)
			width, bounded := u.width()
			if !bounded {
				width = unboundedWidth
			}
			if width.Sign() > 0 && (width.Cmp(fewest) < 0 || width.Cmp(fewest) == 0 && (best == nil || u.isBefore(best))) {
				best = u
				fewest = width
			}
		}
	}
	if best == nil {
		return nil
	}
	return s.narrowing(best)
}

// unboundedWidth stands for the width of an unknown that lacks a bound.
var unboundedWidth = poly.TwoToThe(poly.MaxBits / 2)

// narrowing returns a split of an unknown that is not fixed, just beside its value.
func (s *solver) narrowing(u *unknown) poly.Sum {
	value := s.model.floor(u.form)
	if split := splitAt(u.form, value); s.isOpen(split) {
		return split
	}
	return splitAt(u.form, value.Plus(-1))
}
