package simplify

import "github.com/tlc/tlc/ir"

// A limit relates an atom t to earlier ones. why is sign*(scale*t - value), and positive is scale - 1.
type limit struct {
	scale, value  poly
	positive, why fact
}

type searchResult struct {
	p   poly
	why fact
	ok  bool
}

// searchFuel bounds the eliminations tried for one inequality. Most that are asked for are false.
const searchFuel = 300

// byRanges derives p from the ranges of its atoms alone.
func (s *simplifier) byRanges(p poly) (fact, bool) {
	if p.isConstant() {
		return s.search(p)
	}
	least := s.bound(p, lower)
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
func (s *simplifier) nonNegative(p poly) (fact, bool) {
	if why, ok := s.byRanges(p); ok || !s.varies(p) {
		return why, ok
	}
	return s.search(p)
}

// signOf returns -1 for a negative n, and otherwise 1.
func signOf(n int64) int64 { return n>>63 | 1 }

// sign returns 1 or -1, with sign*p unless p is a constant, or 0 if prove shows neither.
func (s *simplifier) sign(p poly, prove func(poly) (fact, bool)) (int64, fact) {
	if n, ok := p.value(); ok {
		return signOf(n), 0
	}
	if why, ok := prove(p); ok {
		return 1, why
	}
	if why, ok := prove(p.scale(-1)); ok {
		return -1, why
	}
	return 0, 0
}

// search derives p by eliminating one atom after another, trying each limit on it.
func (s *simplifier) search(p poly) (why fact, ok bool) {
	if n, isConstant := p.value(); isConstant {
		if n < 0 {
			return 0, false
		}
		return s.sum(n, nil), true
	}
	outer := s.fuel
	s.fuel = searchFuel
	attempt(func() { why, ok = s.eliminate(p) })
	s.fuel = outer
	return why, ok
}

func (s *simplifier) eliminate(p poly) (fact, bool) {
	if p.isConstant() {
		return s.search(p)
	}
	key := p.hash(0)
	if known, ok := s.searched[key]; ok && known.p.equal(p) {
		return known.why, known.ok
	}
	s.fuel--
	if s.fuel < 0 {
		return 0, false
	}
	s.spend(2 * p.cost())
	result := searchResult{p: p}
	s.searched[key] = result // so that a search that comes back here stops

	// Try each limit on the top atom, and then each assumption that limits none.
	top := s.top(p)
	coef, rest := p.factor(top.id)
	if sign, signed := s.sign(coef, s.eliminate); sign != 0 {
		for _, l := range s.limitsOn(top, lower.times(sign)) {
			result.why, result.ok = s.eliminateBy(l, p, coef, rest, sign, signed)
			if result.ok {
				break
			}
		}
	}
	for i := 0; !result.ok && i < len(s.unfiled); i++ {
		result.why, result.ok = s.subtract(s.unfiled[i], p)
	}

	s.searched[key] = result
	if !result.ok && s.fuel < 0 { // with more fuel it might succeed
		delete(s.searched, key)
	}
	return result.why, result.ok
}

// eliminateBy derives p = coef*t + rest from one limit on t. If the limit's scale m is not 1, then
// m*p + m - 1 = coef*(m*t - value) + (coef*value + m*rest + m - 1), and rounding gives p.
func (s *simplifier) eliminateBy(l limit, p, coef, rest poly, sign int64, signed fact) (fact, bool) {
	s.spend((len(l.scale)*rest.cost() + len(coef)*l.value.cost()) / 2)
	if !l.scale.is(1) {
		rest = l.scale.plus(-1).addProduct(l.scale, rest)
	}
	remaining, ok := s.eliminate(rest.addProduct(coef, l.value))
	if !ok {
		return 0, false
	}
	why := s.sum(0, parts{}.weighted(coef.scale(sign), signed, l.why).plus(remaining))
	if !l.scale.is(1) {
		why = s.round(p, l.positive, why)
	}
	return why, true
}

// subtract derives p by taking off the multiple of an assumption that has p's first term.
func (s *simplifier) subtract(known inequality, p poly) (fact, bool) {
	times, ok := divideTerms(p[0], known.p[0])
	if !ok || times.Coef < 0 || len(times.Atoms) > 0 {
		return 0, false
	}
	remaining, ok := s.eliminate(p.sub(known.p.scale(times.Coef)))
	if !ok {
		return 0, false
	}
	return s.sum(0, parts{}.scaled(times.Coef, known.why).plus(remaining)), true
}

// limitsOn returns all that is known of one side of an atom, the cheapest first.
func (s *simplifier) limitsOn(a *atom, d side) []limit {
	var limits []limit
	if end := a.assumed[d]; end.ok {
		limits = append(limits, limit{scale: one, value: end.value, why: end.why})
	}
	if !a.isVariable() {
		for _, end := range s.derivedBounds(a, d) {
			limits = append(limits, limit{scale: one, value: end.value, why: end.why})
		}
	}
	limits = append(limits, a.limits[d]...)
	switch v := a.division; {
	case v == nil:
	case a.op == ir.Mod: // r = x - d*q
		limits = append(limits, limit{scale: one, value: v.x.sub(v.d.mul(v.q)), why: s.sum(0, parts{}.scaled(-d.sign(), v.equation))})
	case d == lower: // d*q >= x - d + 1
		limits = append(limits, limit{v.d, v.x.sub(v.d).plus(1), v.positive, s.sum(0, parts{}.plus(v.high).scaled(-1, v.equation))})
	default: // d*q <= x
		limits = append(limits, limit{v.d, v.x, v.positive, s.total(v.low, v.equation)})
	}
	return limits
}
