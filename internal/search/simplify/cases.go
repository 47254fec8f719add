package simplify

import (
	"cmp"
	"math"
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

// This file picks the cases to make of a goal that a pass has left open.

const (
	// maxEnumeration is the most values of one variable that are tried one by one.
	maxEnumeration = 1 << 16
	// maxWraps is the most values of a quotient, less one, that are told apart by splitting.
	maxWraps = 3
	// maxEdges is the most tests at whose edges a counterexample is sought before any split.
	maxEdges = 16
	// sliverShare makes a case a sliver: it holds for less than one value in this many.
	sliverShare = 1 << 10
)

// open returns the atoms that keep the goal open, innermost first: the claim's, then the givens'.
func (p *pass) open() []*atom {
	atoms := p.reachable(p.rest)
	var assumed []poly.Sum
	for _, known := range p.assumptions {
		assumed = append(assumed, known.p)
	}
	for _, a := range p.reachable(assumed...) {
		if !slices.Contains(atoms, a) {
			atoms = append(atoms, a)
		}
	}
	return atoms
}

// undecided reports whether the sign of q is unknown, so that splitting on it teaches something.
func (p *pass) undecided(q poly.Sum) (open bool) {
	poly.Attempt(func() {
		_, why := p.decideOrder(q)
		open = why == nil
	})
	return open && q.IsNarrow()
}

// sharpSplit returns a sum whose sign removes an atom in both cases: a test, or a quotient
// that changes only on a sliver of its dividend's range. The rarer case is the non-negative one.
func (p *pass) sharpSplit() (on poly.Sum) {
	// Sizes first: they decide the ranges of the indices.
	var sizes, varying []*atom
	for _, a := range p.open() {
		if a.Varies {
			varying = append(varying, a)
		} else {
			sizes = append(sizes, a)
		}
	}
	for _, a := range slices.Concat(sizes, varying) {
		poly.Attempt(func() { on = p.firstUndecided(p.sharpSplitsOf(a)) })
		if on != nil {
			break
		}
	}
	return on
}

func (p *pass) sharpSplitsOf(a *atom) []poly.Sum {
	switch {
	case a.Op == ir.Ge:
		return a.Args
	case a.Op == ir.Eq && p.isArithmetic(a.Args[0]) && !a.Sum.Equal(p.rest):
		return []poly.Sum{a.Args[0], a.Args[0].Neg()}
	case (a.Op == ir.Div || a.Op == ir.Mod) && a.division == nil:
		return []poly.Sum{a.Args[1].Plus(-1)}
	case a.division != nil && a.Varies:
		return p.slivers(a.division)
	}
	return nil
}

func (p *pass) firstUndecided(candidates []poly.Sum) poly.Sum {
	if i := slices.IndexFunc(candidates, p.undecided); i >= 0 {
		return candidates[i]
	}
	return nil
}

// isArithmetic reports whether q is about indices, rather than about elements.
func (p *pass) isArithmetic(q poly.Sum) bool {
	return !slices.ContainsFunc(p.atomsOf(q), func(a *atom) bool {
		return a.Op == ir.Apply || a.Op == ir.Number || a.Op == ir.Read && !a.Head.Buffer.Type.Scalar.IsInteger()
	})
}

// slivers returns the conditions that a dividend is in a sliver at either end of its range, if its
// quotient takes few values.
func (p *pass) slivers(v *division) (conditions []poly.Sum) {
	least, most, isBounded := p.ends(v.x)
	if !isBounded {
		return nil
	}
	first := p.floor(least, v.d)
	last := p.floor(most, v.d)
	if wraps, ok := last.Sub(first).Int64(); !ok || wraps < 1 || wraps > maxWraps {
		return nil
	}
	// An end is a sliver if it is one value: for an open divisor, of a sum of several digits; and for a
	// constant one, of very many values, and only if it carries.
	isSliver := func(width poly.Sum) bool {
		if !width.Is(0) {
			return false
		}
		if divisor, fixed := v.d.Int64(); fixed {
			return divisor > sliverShare && p.isCarry(v)
		}
		return p.soleVarying(v.x) == nil
	}
	if top := v.d.Mul(last); isSliver(most.Sub(top)) {
		conditions = append(conditions, v.x.Sub(top))
	}
	if bottom := v.d.Mul(first.Plus(1)).Plus(-1); isSliver(bottom.Sub(least)) {
		conditions = append(conditions, bottom.Sub(v.x))
	}
	return conditions
}

// isCarry reports whether a division is more than a roll by one, whose quotient is never used.
func (p *pass) isCarry(v *division) bool {
	quotient := v.q.Atom()
	return quotient == nil || slices.Contains(p.Reachable(p.rest), quotient.ID)
}

// smallVariable returns the variable with the fewest values among those that feed an operation
// which has resisted rewriting.
func (p *pass) smallVariable() *atom {
	var fed []poly.Sum
	for _, a := range p.open() {
		if a.Op != ir.Apply && (a.Op != ir.Read || a.IsLookup()) && a.Op != ir.Eq && a.Op != ir.Where {
			fed = append(fed, a.Args...)
		}
		for _, arg := range a.Args {
			for _, t := range arg {
				if _, varying := t.Of.Separate(); varying.Degree() > 1 {
					fed = append(fed, t.Sum())
				}
			}
		}
	}
	return p.smallestIn(fed...)
}

// smallestIn returns the variable under sums with the fewest values, if they are few enough to enumerate.
func (p *pass) smallestIn(sums ...poly.Sum) *atom {
	if variables := p.variablesIn(sums...); len(variables) > 0 && variables[0].values() <= maxEnumeration {
		return variables[0]
	}
	return nil
}

// variablesIn returns the variables under sums, the one with the fewest values first.
func (p *pass) variablesIn(sums ...poly.Sum) []*atom {
	variables := slices.DeleteFunc(p.reachable(sums...), func(a *atom) bool { return !a.IsVariable() })
	slices.SortStableFunc(variables, func(a, b *atom) int { return cmp.Compare(a.values(), b.values()) })
	return variables
}

// values counts the values that a variable can have, or returns math.MaxInt64.
func (a *atom) values() int64 {
	r, isFixed := between(a.assumed[poly.Lower], a.assumed[poly.Upper])
	if !isFixed {
		return math.MaxInt64
	}
	return min(r.High-r.Low, math.MaxInt64-1) + 1
}

// bluntSplit returns a sum whose sign narrows a division: by a size being large beside a
// constant, by where a dividend wraps, or by halving a remainder with few values.
func (p *pass) bluntSplit() poly.Sum {
	var bySize, byWrap, byHalf []poly.Sum
	for _, a := range p.open() {
		if a.division != nil {
			poly.Attempt(func() {
				sizes, wraps := p.rangeSplits(a.division)
				bySize = append(bySize, sizes...)
				byWrap = append(byWrap, wraps...)
				byHalf = append(byHalf, p.remainderSplits(a)...)
			})
		}
	}
	return p.firstUndecided(slices.Concat(bySize, byWrap, byHalf))
}

// rangeSplits looks at the two ends of a dividend. An end that is a constant away from a multiple of an
// open divisor has a known quotient once the divisor exceeds that constant. And if the quotient
// takes few values, each is a case.
func (p *pass) rangeSplits(v *division) (bySize, byWrap []poly.Sum) {
	least, most, isBounded := p.ends(v.x)
	if !isBounded || v.d.Varies() {
		return nil, nil
	}
	for _, end := range []poly.Sum{least, most} {
		_, excess := end.QuoRem(v.d)
		if n, ok := excess.Int64(); ok && !v.d.IsConstant() {
			bySize = append(bySize, v.d.Plus(-max(n+1, -n)))
		}
	}
	first := p.floor(least, v.d)
	if wraps, ok := p.floor(most, v.d).Sub(first).Int64(); ok && wraps <= maxWraps {
		for n := range wraps + 1 {
			byWrap = append(byWrap, v.x.Sub(v.d.Mul(first.Plus(n))))
		}
	}
	return bySize, byWrap
}

// remainderSplits tells apart the remainders of a size by a small constant, and halves the range of a Mod.
func (p *pass) remainderSplits(a *atom) (splits []poly.Sum) {
	v := a.division
	if divisor, fixed := v.d.Int64(); fixed && !a.Varies && divisor <= maxWraps+1 {
		for n := range divisor {
			splits = append(splits, v.unrolled().Plus(-n))
		}
	}
	r, isFixed := between(p.end(a, poly.Lower), p.end(a, poly.Upper))
	if a.Op == ir.Mod && isFixed && r.High-r.Low < sliverShare {
		splits = append(splits, a.Sum.Plus(-(r.Low+r.High+1)/2))
	}
	return splits
}

// edges returns sums that are 0 on either side of where the innermost tests change.
func (p *pass) edges() (edges []poly.Sum) {
	for _, a := range p.reachable(p.rest) {
		poly.Attempt(func() {
			switch {
			case a.Op == ir.Ge:
				edges = append(edges, a.Args[0], a.Args[0].Plus(1))
			case a.Op == ir.Eq && !a.Sum.Equal(p.rest):
				edges = append(edges, a.Args[0])
			case a.Op == ir.Div && a.division != nil && a.Varies:
				edges = append(edges, p.slivers(a.division)...)
			}
		})
	}
	return edges[:min(len(edges), maxEdges)]
}

// gap returns the distance between the two reads of one buffer that the claim compares, or nil.
func (p *pass) gap() (gap poly.Sum) {
	claim := p.rest.Atom()
	if claim == nil || claim.Op != ir.Eq {
		return nil
	}
	sides := p.atomsOf(claim.Args[0])
	if len(sides) == 2 && sides[0].Op == ir.Read && sides[1].Op == ir.Read && sides[0].Head.Buffer == sides[1].Head.Buffer {
		gap, _ = p.expand(sides[0].Args[0].Sub(sides[1].Args[0]))
	}
	return gap
}

// gapSplit splits on the sign of the gap. Even if that is known, assuming it yields an equation.
func (p *pass) gapSplit() poly.Sum {
	gap := p.gap()
	if gap.IsConstant() || !gap.IsNarrow() {
		return nil
	}
	for _, on := range []poly.Sum{gap.Plus(-1), gap.Opposite()} {
		if _, parted := p.nonNegative(on); parted {
			return nil
		}
		if p.undecided(on) {
			return on
		}
	}
	if slices.ContainsFunc(p.assumptions, func(known inequality) bool { return known.p.Equal(gap) }) {
		return nil
	}
	return gap
}

// placeFor returns where among the givens a case goes: before the first that it may simplify. For a
// case on sizes, that is the first with an index or a test; otherwise, the first with a later atom.
func (p *pass) placeFor(on poly.Sum) int {
	top := on.Top()
	first := slices.IndexFunc(p.atoms, func(a *atom) bool {
		if !top.Varies {
			return a.Varies || a.Op == ir.Ge || a.Op == ir.Eq
		}
		return a.ID > top.ID && !a.IsVariable()
	})
	if at := slices.IndexFunc(p.atomsAfter, func(count int) bool { return count > first }); first >= 0 && at >= 0 {
		return at
	}
	return len(p.next.Given)
}
