package simplify

import (
	"cmp"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

// A derivation is a way to derive p >= 0, which may fail.
type derivation func(p poly.Sum) (fact, bool)

// A relation bounds an atom t by earlier ones. why is sign*(scale*t - value), and positive is scale - 1.
type relation struct {
	scale, value  poly.Sum
	positive, why fact
}

type searchResult struct {
	p   poly.Sum
	why fact
	ok  bool
}

// searchFuel bounds the eliminations tried for one inequality. Most that are asked for are false.
const searchFuel = 300

// byRanges derives p from the ranges of its atoms alone.
func (s *simplifier) byRanges(p poly.Sum) (fact, bool) {
	if p.IsConstant() {
		return s.search(p)
	}
	least := s.bound(p, poly.Lower)
	if !least.ok {
		return 0, false
	}
	why, ok := s.search(least.value)
	if !ok {
		return 0, false
	}
	return s.total(least.why, why), true
}

// nonNegative derives p from ranges if it can, and otherwise from how its atoms are related.
func (s *simplifier) nonNegative(p poly.Sum) (fact, bool) {
	why, ok := s.byRanges(p)
	if ok || !p.Varies() {
		return why, ok
	}
	return s.search(p)
}

// sign returns 1 or -1, with the fact sign*p unless p is a constant, or 0 if derive shows neither.
func (s *simplifier) sign(p poly.Sum, derive derivation) (int, fact) {
	if n, isConstant := p.Constant(); isConstant {
		return cmp.Or(n.Sign(), 1), 0
	}
	for _, sign := range [...]int{1, -1} {
		if why, ok := derive(p.Signed(sign)); ok {
			return sign, why
		}
	}
	return 0, 0
}

// search derives p by eliminating one atom after another, trying each relation that it has.
func (s *simplifier) search(p poly.Sum) (why fact, ok bool) {
	if p.IsConstant() {
		return s.eliminate(p)
	}
	outer := s.fuel
	s.fuel = searchFuel
	poly.Attempt(func() { why, ok = s.eliminate(p) })
	s.fuel = outer
	return why, ok
}

// eliminate is search with the fuel that is left. It remembers its results.
func (s *simplifier) eliminate(p poly.Sum) (fact, bool) {
	if n, isConstant := p.Constant(); isConstant {
		if n.Sign() < 0 {
			return 0, false
		}
		return s.natural(n), true
	}
	key := p.Hash(0)
	if known := s.searched[key]; known.p.Equal(p) {
		return known.why, known.ok
	}
	s.fuel--
	if s.fuel < 0 {
		return 0, false
	}
	s.Spend(2 * p.Cost())

	s.searched[key] = searchResult{p: p} // so that a search that comes back here stops
	why, ok := s.eliminateTop(p)
	s.searched[key] = searchResult{p, why, ok}
	if !ok && s.fuel < 0 { // with more fuel it might succeed
		delete(s.searched, key)
	}
	return why, ok
}

// eliminateTop tries each relation of p's top atom, and then each assumption that is no atom's.
func (s *simplifier) eliminateTop(p poly.Sum) (fact, bool) {
	top := s.top(p)
	coef, rest := p.Factor(top.Atom)
	if sign, signed := s.sign(coef, s.eliminate); sign != 0 {
		for _, r := range s.relationsOf(top, poly.Lower.Times(sign)) {
			// With a scale of m: m*p + m - 1 = coef*(m*t - value) + (coef*value + m*rest + m - 1).
			s.Spend((len(r.scale)*rest.Cost() + len(coef)*r.value.Cost()) / 2)
			remaining, ok := s.eliminate(r.scaled(rest).AddProduct(coef, r.value))
			if !ok {
				continue
			}
			why := s.combine(plus(remaining).weighted(coef.Signed(sign), signed, r.why))
			if !r.scale.Is(1) {
				why = s.round(p, r.positive, why)
			}
			return why, true
		}
	}
	for _, known := range s.unfiled {
		if why, ok := s.subtract(known, p); ok {
			return why, true
		}
	}
	return 0, false
}

// scaled returns m*p + m - 1, for the relation's scale m.
func (r relation) scaled(p poly.Sum) poly.Sum {
	if r.scale.Is(1) {
		return p
	}
	return r.scale.Plus(-1).AddProduct(r.scale, p)
}

// subtract derives p by taking off the multiple of an assumption that has p's leading term.
func (s *simplifier) subtract(known inequality, p poly.Sum) (fact, bool) {
	leading := p.Leading()
	other := known.p.Leading()
	times, isWhole := leading.Coef.Over(other.Coef)
	if leading.Of != other.Of || !isWhole || times.Sign() < 0 {
		return 0, false
	}
	remaining, ok := s.eliminate(p.AddTimes(times.Neg(), known.p))
	if !ok {
		return 0, false
	}
	return s.combine(plus(remaining).scaled(times, known.why)), true
}

// relationsOf returns all that is known of one side of an atom, the cheapest first.
func (s *simplifier) relationsOf(a *atom, d poly.Side) (relations []relation) {
	unscaled := func(value poly.Sum, why fact) relation { return relation{scale: poly.One, value: value, why: why} }
	if end := a.assumed[d]; end.ok {
		relations = append(relations, unscaled(end.value, end.why))
	}
	if !a.IsVariable() {
		for _, end := range s.derived(a, d).all {
			relations = append(relations, unscaled(end.value, end.why))
		}
	}
	relations = append(relations, a.relations[d]...)

	switch v := a.division; {
	case v == nil:
		return relations
	case a.Op == ir.Mod: // r = x - d*q
		return append(relations, unscaled(v.unrolled(), s.combine(plus().signed(-d.Sign(), v.equation))))
	case d == poly.Lower: // d*q >= x - d + 1
		return append(relations, relation{v.d, v.x.Sub(v.d).Plus(1), v.positive, s.combine(plus(v.high).minus(v.equation))})
	default: // d*q <= x
		return append(relations, relation{v.d, v.x, v.positive, s.total(v.low, v.equation)})
	}
}
