package simplify

import (
	"cmp"
	"math"
	"slices"

	"github.com/tlc/tlc/ir"
)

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
	var assumed []poly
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
func (p *pass) undecided(q poly) (open bool) {
	attempt(func() {
		_, holds := p.nonNegative(q)
		_, fails := p.nonNegative(constant(-1).sub(q))
		open = !holds && !fails
	})
	return open
}

// sharpSplit returns a polynomial whose sign removes an atom in both cases: a test, or a quotient
// that changes only on a sliver of its dividend's range. The rarer case is the non-negative one.
func (p *pass) sharpSplit() (on poly) {
	atoms := p.open()
	// Sizes first: they decide the ranges of the indices.
	slices.SortStableFunc(atoms, func(a, b *atom) int { return a.rank()/varyingRank - b.rank()/varyingRank })
	for _, a := range atoms {
		var candidates []poly
		attempt(func() {
			switch {
			case a.op == ir.Ge:
				candidates = a.args
			case a.op == ir.Eq && p.isArithmetic(a.args[0]) && !a.poly.equal(p.rest):
				candidates = []poly{a.args[0], a.args[0].scale(-1)}
			case (a.op == ir.Div || a.op == ir.Mod) && a.division == nil:
				candidates = []poly{a.args[1].plus(-1)}
			case a.division != nil && a.varies:
				candidates = p.slivers(a.division)
			}
		})
		if i := slices.IndexFunc(candidates, p.undecided); i >= 0 {
			return candidates[i]
		}
	}
	return nil
}

// isArithmetic reports whether q is about indices, rather than about elements.
func (p *pass) isArithmetic(q poly) bool {
	return !slices.ContainsFunc(p.atomsOf(q), func(a *atom) bool {
		return a.op == ir.Apply || a.op == ir.Number || a.op == ir.Read && !a.head.Buffer.Type.Scalar.IsInteger()
	})
}

// slivers returns the conditions that a dividend is in a sliver at either end of its range, if its
// quotient takes few values.
func (p *pass) slivers(v *division) (conditions []poly) {
	least, most := p.bound(v.x, lower), p.bound(v.x, upper)
	if !least.ok || !most.ok {
		return nil
	}
	first, last := p.floor(least.value, v.d), p.floor(most.value, v.d)
	if wraps, ok := last.sub(first).value(); !ok || wraps < 1 || wraps > maxWraps {
		return nil
	}
	// An end is a sliver if it is one value: for an open divisor, of a sum of several digits; and for a
	// constant one, of very many values, and only if it carries.
	isSliver := func(width poly) bool {
		if !width.is(0) {
			return false
		}
		if divisor, fixed := v.d.value(); fixed {
			return divisor > sliverShare && p.isCarry(v)
		}
		return p.soleVarying(v.x) == nil
	}
	if top := v.d.mul(last); isSliver(most.value.sub(top)) {
		conditions = append(conditions, v.x.sub(top))
	}
	if bottom := v.d.mul(first.plus(1)).plus(-1); isSliver(bottom.sub(least.value)) {
		conditions = append(conditions, bottom.sub(v.x))
	}
	return conditions
}

// isCarry reports whether a division is more than a roll by one, whose quotient is never used.
func (p *pass) isCarry(v *division) bool {
	id, ok := v.q.atom()
	return !ok || slices.Contains(p.reachable(p.rest), p.atoms[id])
}

// smallVariable returns the variable with the fewest values among those that feed an operation
// which has resisted rewriting.
func (p *pass) smallVariable() *atom {
	var fed []poly
	for _, a := range p.open() {
		if a.op != ir.Apply && (a.op != ir.Read || a.head.Buffer.IsLiteral()) && a.op != ir.Eq && a.op != ir.Where {
			fed = append(fed, a.args...)
		}
		for _, arg := range a.args {
			for _, t := range arg {
				if _, varying := p.split(t); len(varying) > 1 {
					fed = append(fed, poly{t})
				}
			}
		}
	}
	return p.smallestIn(fed...)
}

// smallestIn returns the variable under polys with the fewest values, if they are few enough to enumerate.
func (p *pass) smallestIn(polys ...poly) *atom {
	if variables := p.variablesIn(polys...); len(variables) > 0 && variables[0].values() <= maxEnumeration {
		return variables[0]
	}
	return nil
}

// variablesIn returns the variables under polys, the one with the fewest values first.
func (p *pass) variablesIn(polys ...poly) []*atom {
	variables := slices.DeleteFunc(p.reachable(polys...), func(a *atom) bool { return !a.isVariable() })
	slices.SortStableFunc(variables, func(a, b *atom) int { return cmp.Compare(a.values(), b.values()) })
	return variables
}

// values counts the values that a variable can have, or returns math.MaxInt64.
func (a *atom) values() int64 {
	low, lowIsFixed := a.assumed[lower].number()
	high, highIsFixed := a.assumed[upper].number()
	width, fits := ir.Fold(ir.Sub, high, low)
	if !lowIsFixed || !highIsFixed || !fits {
		return math.MaxInt64
	}
	return min(width, math.MaxInt64-1) + 1
}

// bluntSplit returns a polynomial whose sign narrows a division: by a size being large beside a
// constant, by where a dividend wraps, or by halving a remainder with few values.
func (p *pass) bluntSplit() poly {
	var bySize, byWrap, byHalf []poly
	for _, a := range p.open() {
		if a.division != nil {
			attempt(func() {
				sizes, wraps := p.rangeSplits(a.division)
				bySize = append(bySize, sizes...)
				byWrap = append(byWrap, wraps...)
				byHalf = append(byHalf, p.remainderSplits(a)...)
			})
		}
	}
	candidates := slices.Concat(bySize, byWrap, byHalf)
	if i := slices.IndexFunc(candidates, p.undecided); i >= 0 {
		return candidates[i]
	}
	return nil
}

// rangeSplits looks at the two ends of a dividend. An end that is a constant away from a multiple of an
// open divisor has a known quotient once the divisor exceeds that constant. And if the quotient
// takes few values, each is a case.
func (p *pass) rangeSplits(v *division) (bySize, byWrap []poly) {
	least, most := p.bound(v.x, lower), p.bound(v.x, upper)
	if !least.ok || !most.ok || p.varies(v.d) {
		return nil, nil
	}
	for _, end := range []poly{least.value, most.value} {
		_, excess := end.quoRem(v.d)
		if n, ok := excess.value(); ok && !v.d.isConstant() {
			bySize = append(bySize, v.d.plus(-max(n+1, -n)))
		}
	}
	first := p.floor(least.value, v.d)
	if wraps, ok := p.floor(most.value, v.d).sub(first).value(); ok && wraps <= maxWraps {
		for n := range wraps + 1 {
			byWrap = append(byWrap, v.x.sub(v.d.mul(first.plus(n))))
		}
	}
	return bySize, byWrap
}

// remainderSplits tells apart the remainders of a size by a small constant, and halves the range of a Mod.
func (p *pass) remainderSplits(a *atom) (splits []poly) {
	v := a.division
	if divisor, fixed := v.d.value(); fixed && !a.varies && divisor <= maxWraps+1 {
		for n := range divisor {
			splits = append(splits, v.x.sub(v.d.mul(v.q)).plus(-n))
		}
	}
	low, lowIsFixed := p.end(a, lower).number()
	high, highIsFixed := p.end(a, upper).number()
	if a.op == ir.Mod && lowIsFixed && highIsFixed && high-low < sliverShare {
		splits = append(splits, a.poly.plus(-(low+high+1)/2))
	}
	return splits
}

// edges returns polynomials that are 0 on either side of where the innermost tests change.
func (p *pass) edges() (edges []poly) {
	for _, a := range p.reachable(p.rest) {
		attempt(func() {
			switch {
			case a.op == ir.Ge:
				edges = append(edges, a.args[0], a.args[0].plus(1))
			case a.op == ir.Eq && !a.poly.equal(p.rest):
				edges = append(edges, a.args[0])
			case a.op == ir.Div && a.division != nil && a.varies:
				edges = append(edges, p.slivers(a.division)...)
			}
		})
	}
	return edges[:min(len(edges), maxEdges)]
}

// gap returns the distance between the two reads of one buffer that the claim compares, or nil.
func (p *pass) gap() (gap poly) {
	id, ok := p.rest.atom()
	if !ok || p.atoms[id].op != ir.Eq {
		return nil
	}
	sides := p.atomsOf(p.atoms[id].args[0])
	if len(sides) == 2 && sides[0].op == ir.Read && sides[1].op == ir.Read && sides[0].head.Buffer == sides[1].head.Buffer {
		attempt(func() { gap, _ = p.expand(sides[0].args[0].sub(sides[1].args[0])) })
	}
	return gap
}

// gapSplit splits on the sign of the gap. Even if that is known, assuming it yields an equation.
func (p *pass) gapSplit() poly {
	gap := p.gap()
	if gap.isConstant() {
		return nil
	}
	for _, on := range []poly{gap.plus(-1), gap.scale(-1).plus(-1)} {
		if _, parted := p.nonNegative(on); parted {
			return nil
		}
		if p.undecided(on) {
			return on
		}
	}
	if slices.ContainsFunc(p.assumptions, func(known inequality) bool { return known.p.equal(gap) }) {
		return nil
	}
	return gap
}

// placeFor returns where among the givens a case goes: before the first that it may simplify. For a
// case on sizes, that is the first with an index or a test; otherwise, the first with a later atom.
func (p *pass) placeFor(on poly) int {
	top := p.top(on)
	first := slices.IndexFunc(p.atoms, func(a *atom) bool {
		if !top.varies {
			return a.varies || a.op == ir.Ge || a.op == ir.Eq
		}
		return a.id > top.id && !a.isVariable()
	})
	if at := slices.IndexFunc(p.atomsAfter, func(count int) bool { return count > first }); first >= 0 && at >= 0 {
		return at
	}
	return len(p.next.Given)
}
