package normalize

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

// This file guesses the sign of a size, quickly and by rules that never change.

// Bounds on the search for evidence. Past one, a truth is simply not evident.
const (
	maxShiftedDegree = 6
	maxShiftedTerms  = 64
	maxFactsPerAtom  = 12
	maxExpansions    = 16
)

// A knowledge is what is known of one atom.
type knowledge struct {
	bounded bool
	low     poly.Int
	facts   []poly.Sum // each 0 or more, and with this as its newest atom

	// If scale is not 0, it is positive, and scale*atom = value.
	scale, value poly.Sum
}

func (k *knowledge) isDefined() bool { return len(k.scale) > 0 }

func (k *knowledge) isAtLeast(least int64) bool {
	return k.bounded && k.low.Cmp(poly.IntOf(least)) >= 0
}

// leastOf returns the lower bound of an atom, given its expression.
func (n *normalizer) leastOf(e *ir.Expr) (int64, bool) {
	atom := n.sums[e].Atom()
	if atom == nil || !n.known[atom.ID].bounded {
		return 0, false
	}
	return n.known[atom.ID].low.Int64()
}

// newest returns the latest atom of p among those that match, or nil.
func (n *normalizer) newest(p poly.Sum, match func(*knowledge) bool) (found *poly.Atom) {
	for id := range p.Factors() {
		if (found == nil || id > found.ID) && match(n.known[id]) {
			found = n.table.Atoms[id]
		}
	}
	return found
}

func (n *normalizer) has(p poly.Sum, match func(*knowledge) bool) bool {
	return n.newest(p, match) != nil
}

// commonFactor returns the greatest term that divides all of terms, with factors that are least or more.
func (n *normalizer) commonFactor(least int64, terms []poly.Term) poly.Term {
	isTooLow := func(id poly.AtomID) bool { return !n.known[id].isAtLeast(least) }
	common := poly.Term{Of: n.table.Product(slices.DeleteFunc(slices.Clone(terms[0].Of.Factors), isTooLow))}
	for _, t := range terms {
		common = common.GCD(t)
	}
	return common
}

// isRising reports whether no term of p but the constant is negative.
func isRising(p poly.Sum) bool {
	_, rest := p.Parts()
	return !slices.ContainsFunc(rest, func(t poly.Term) bool { return !isPositive(t) })
}

// lowerBound puts low + s for each atom, where s >= 0. If no coefficient is then negative, the
// constant term is a lower bound of p.
func (n *normalizer) lowerBound(p poly.Sum) (poly.Int, bool) {
	if n.has(p, func(k *knowledge) bool { return !k.bounded }) {
		return poly.Int{}, false
	}

	// With no negative coefficient or atom, p is least where its atoms are.
	if isRising(p) && !n.has(p, func(k *knowledge) bool { return !k.isAtLeast(0) }) {
		return n.atLowerBounds(p)
	}

	if first := firstTerm(p); !isPositive(first) || first.Of.Degree() > maxShiftedDegree || len(p) > maxShiftedTerms {
		return poly.Int{}, false
	}
	var shifted poly.Sum
	for _, t := range p {
		term := poly.Constant(t.Coef)
		for _, id := range t.Of.Factors {
			term = term.Mul(n.table.Atoms[id].Sum.Add(poly.Constant(n.known[id].low)))
		}
		shifted = shifted.Add(term)
	}
	low, _ := shifted.Parts()
	return low, shifted.IsNarrow() && isRising(shifted)
}

// atLowerBounds returns the value of p where each atom is least, if that is an int64.
func (n *normalizer) atLowerBounds(p poly.Sum) (sum poly.Int, ok bool) {
	for _, t := range p {
		term := t.Coef
		for _, id := range t.Of.Factors {
			term = term.Mul(n.known[id].low)
			if _, fits := term.Int64(); !fits {
				return poly.Int{}, false
			}
		}
		sum = sum.Add(term)
	}
	_, fits := sum.Int64()
	return sum, fits
}

// reduced returns a simplest polynomial that is 0 or more exactly where p is. For g > 0,
// g*x + c >= 0 just when x + c // g >= 0.
func (n *normalizer) reduced(p poly.Sum) poly.Sum {
	offset, rest := p.Parts()
	if len(rest) == 0 {
		return p
	}
	common := n.commonFactor(1, rest)
	if !offset.Is(0) {
		common.Of = poly.Unit
	}
	rest, _ = rest.Over(common.Sum())
	return rest.Add(poly.Constant(offset.Div(common.Coef)))
}

// isNatural reports whether p >= 0 is evident: from the atoms' lower bounds, with the help of at
// most one fact, before or after the atoms' definitions are put in.
func (n *normalizer) isNatural(p poly.Sum) bool {
	if n.followsFromFact(n.reduced(p)) {
		return true
	}
	if !n.has(p, (*knowledge).isDefined) {
		return false
	}
	expanded, ok := n.expand(p)
	return ok && n.followsFromFact(n.reduced(expanded[0]))
}

func (n *normalizer) followsFromFact(p poly.Sum) bool {
	follows := func(p poly.Sum) bool {
		low, ok := n.lowerBound(p)
		return ok && low.Sign() >= 0
	}
	if follows(p) {
		return true
	}
	return len(p) <= maxShiftedTerms && n.has(p, func(k *knowledge) bool {
		return slices.ContainsFunc(k.facts, func(fact poly.Sum) bool { return follows(p.Sub(fact)) })
	})
}

// assume records that p is 0 or more.
func (n *normalizer) assume(p poly.Sum) {
	p = n.reduced(p)
	offset, rest := p.Parts()
	if atom := rest.Atom(); atom != nil {
		k := n.known[atom.ID]
		if !k.bounded || k.low.Cmp(offset.Neg()) < 0 {
			k.bounded = true
			k.low = offset.Neg()
		}
		return
	}

	// Any other fact is kept with its newest atom, unless it says nothing new.
	if len(rest) == 0 || len(p) > maxShiftedTerms || n.followsFromFact(p) {
		return
	}
	k := n.known[p.Top().ID]
	k.facts = append(k.facts, p)
	if len(k.facts) > maxFactsPerAtom {
		k.facts = k.facts[1:]
	}
}

// define records that scale*atom = value, for a positive scale.
func (n *normalizer) define(atom *poly.Atom, scale, value poly.Sum) {
	n.known[atom.ID].scale = scale
	n.known[atom.ID].value = value
}

// expand replaces remainders and exact quotients by their definitions. To clear denominators it
// multiplies all of ps by one positive number, which keeps their signs and their ratios. It fails if
// they grow too large.
func (n *normalizer) expand(ps ...poly.Sum) (expanded []poly.Sum, ok bool) {
	ok = poly.Attempt(func() {
		for range maxExpansions {
			all := slices.Concat(ps...)
			atom := n.newest(all, (*knowledge).isDefined)
			if atom == nil || len(all) > maxShiftedTerms {
				return
			}

			// With p = q*atom + r, scale*p = q*value + scale*r, which has one power of the atom fewer.
			definition := n.known[atom.ID]
			for i, p := range ps {
				q, r := p.Factor(atom)
				ps[i] = product(q, definition.value).Add(product(r, definition.scale))
			}
		}
	})
	return ps, ok
}
