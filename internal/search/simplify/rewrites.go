package simplify

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// maxNesting stops identities that lead back to each other. A number has at most 63 digits.
const maxNesting = 150

// rewriteDivision tries the identities that the style allows, on a division that is not exact.
// Sizes have no digits that a later step could cancel, so they always get them all.
func (s *simplifier) rewriteDivision(x, d poly, positive fact) (v *division) {
	if s.varies(d) || s.nesting >= maxNesting {
		return nil
	}
	s.nesting++
	defer func() { s.nesting-- }()
	type rewrite func(x, d poly, positive fact) *division
	rewrites := []rewrite{s.mergeRolls}
	if s.style == normalise || !s.varies(x) {
		rewrites = []rewrite{
			s.splitDigits, s.interpolate, s.mirror, s.divideRemainder, s.dropRemainder,
			s.castOut, s.shrinkCoefficients, s.divideQuotient,
		}
	} else if s.style == nest {
		rewrites = []rewrite{s.splitDigits, s.mergeRolls, s.divideQuotient}
	}
	for _, rewrite := range rewrites {
		attempt(func() { v = rewrite(x, d, positive) })
		if v != nil {
			break
		}
	}
	return v
}

// cofactor returns d / k, if that is exact and positive, with d/k - 1.
func (s *simplifier) cofactor(d, k poly) (f poly, positive fact, ok bool) {
	f, ok = d.over(k)
	if ok {
		positive, ok = s.search(f.plus(-1))
	}
	return f, positive, ok
}

// splitDigits: (k*a + b) // (k*f) = a // f, if 0 <= b < k.
func (s *simplifier) splitDigits(x, d poly, _ fact) *division {
	// k may be the whole coefficient of a digit, or what a term has in common with d.
	var candidates []poly
	for _, a := range s.atomsOf(x) {
		if coef, _ := x.factor(a.id); a.varies && len(coef) > 1 && !s.varies(coef) {
			candidates = append(candidates, coef.scale(signOf(coef[0].Coef)))
		}
	}
	content := d[0]
	for _, t := range d {
		content = commonFactor(content, t)
	}
	for _, t := range x {
		if len(t.Atoms) > 0 {
			candidates = append(candidates, poly{commonFactor(t, content)})
		}
	}

	for i, k := range candidates {
		if k.is(1) || k.equal(d) || slices.ContainsFunc(candidates[:i], k.equal) {
			continue
		}
		f, fPositive, divides := s.cofactor(d, k)
		if kPositive, ok := s.search(k.plus(-1)); ok && divides {
			if inner, _, _ := s.divideExactly(x, k, kPositive); inner != nil {
				return s.compose(inner, s.divide(inner.q, f, fPositive))
			}
		}
	}
	return nil
}

// interpolate: any function of a single bit is linear in it.
func (s *simplifier) interpolate(x, d poly, positive fact) *division {
	bit := s.soleVarying(x)
	divisor, fixed := d.value()
	if bit == nil || !fixed {
		return nil
	}
	coef, rest := x.factor(bit.id)
	slope, linear := coef.value()
	offset, constantRest := rest.value()
	low, high, bounded := s.span(bit.poly)
	if !linear || !constantRest || !bounded || high-low != 1 {
		return nil
	}
	at := func(n int64) int64 {
		return exactly(ir.Div, exactly(ir.Add, offset, exactly(ir.Mul, slope, n)), divisor)
	}
	return s.withQuotient(x, d, bit.poly.plus(-low).scale(at(high)-at(low)).plus(at(low)), positive, s.byRanges)
}

// mirror: x // d = -((d - 1 - x) // d), so that a flipped digit has the atoms of the digit.
func (s *simplifier) mirror(x, d poly, positive fact) *division {
	lead := slices.IndexFunc(x, s.termVaries)
	if lead < 0 || x[lead].Coef > 0 {
		return nil
	}
	last := d.plus(-1)
	v := s.divide(last.sub(x), d, positive)
	return &division{
		x: x, d: d, q: v.q.scale(-1), r: last.sub(v.r), positive: positive,
		low: v.high, high: v.low, equation: s.sum(0, parts{}.scaled(-1, v.equation)),
	}
}

// divideRemainder: y % (d*f) // d = y // d % f, and y % (d*f) % d = y % d.
func (s *simplifier) divideRemainder(x, d poly, positive fact) *division {
	id, ok := x.atom()
	if !ok || s.atoms[id].op != ir.Mod || s.atoms[id].division == nil {
		return nil
	}
	outer := s.atoms[id].division
	f, fPositive, ok := s.cofactor(outer.d, d)
	if !ok {
		return nil
	}
	low := s.divide(outer.x, d, positive)
	high := s.divide(low.q, f, fPositive)
	both := s.compose(low, high)
	equation := parts{}.plus(both.equation).scaled(-1, outer.equation).multiple(outer.d, s.sameQuotient(both, outer))
	return &division{x: x, d: d, q: high.r, r: low.r, positive: positive, low: low.low, high: low.high, equation: s.sum(0, equation)}
}

// dropRemainder: (c*(y % e) + z) % d = (c*y + z) % d, if d divides c*e.
func (s *simplifier) dropRemainder(x, d poly, positive fact) *division {
	for _, a := range s.atomsOf(x) {
		if v := s.unwrap(a, x, d, func(y poly) *division { return s.divide(y, d, positive) }); v != nil {
			return v
		}
	}
	return nil
}

// mergeRolls is dropRemainder where it cannot spoil a digit: on a lone remainder by the same divisor,
// if that removes the division altogether, or if the inner one is a roll too.
func (s *simplifier) mergeRolls(x, d poly, positive fact) *division {
	a := s.soleVarying(x)
	if a == nil || a.op != ir.Mod || !a.args[1].equal(d) {
		return nil
	}
	coef, _ := x.factor(a.id)
	if !coef.is(1) && !coef.is(-1) {
		return nil
	}
	return s.unwrap(a, x, d, func(y poly) *division {
		if v, _, _ := s.divideExactly(y, d, positive); v != nil {
			return v
		}
		if least, most := s.bound(y, lower), s.bound(y, upper); least.ok && most.ok && coef.is(1) {
			if _, narrow := s.search(d.plus(-1).sub(most.value).add(least.value)); narrow {
				return s.divide(y, d, positive)
			}
		}
		return nil
	})
}

// unwrap divides x, by having divide divide it with the remainder a replaced by its dividend.
func (s *simplifier) unwrap(a *atom, x, d poly, divide func(poly) *division) *division {
	if a.op != ir.Mod || a.division == nil || a.varies != s.varies(x) {
		return nil
	}
	inner := a.division
	coef, rest := x.factor(a.id)
	wraps, ok := coef, inner.d.equal(d) // spares a product that may not fit
	if !ok {
		wraps, ok = coef.mul(inner.d).over(d)
	}
	if !ok || coef.has(a.id) {
		return nil
	}
	v := divide(rest.addProduct(coef, inner.x))
	if v == nil {
		return nil
	}
	result := *v
	result.x = x
	result.q = v.q.sub(wraps.mul(inner.q))
	result.equation = s.sum(0, parts{}.plus(v.equation).multiple(coef.scale(-1), inner.equation))
	return &result
}

// castOut: c*k = d*(k // m) + (k // m + c*(k % m)), if c*m = d + 1. Like casting out nines, it leaves
// a dividend of about d; it is why a transposition is a multiplication modulo the size less one.
func (s *simplifier) castOut(x, d poly, positive fact) *division {
	k := s.soleVarying(x)
	if k == nil {
		return nil
	}
	c, rest := x.factor(k.id)
	m, mPositive, ok := s.cofactor(d.plus(1), c)
	if !ok || c.is(1) || m.is(1) || s.within(d, k.poly) == nil {
		return nil
	}
	digits := s.divide(k.poly, m, mPositive)
	if digits.q.isConstant() {
		return nil
	}
	result := *s.divide(rest.add(digits.q).addProduct(c, digits.r), d, positive)
	result.x = x
	result.q = result.q.add(digits.q)
	result.equation = s.sum(0, parts{}.plus(result.equation).multiple(c, digits.equation))
	return &result
}

// shrinkCoefficients: (c*y + z) % d = ((c - k*d)*y + z) % d, with the k that leaves the least.
func (s *simplifier) shrinkCoefficients(x, d poly, positive fact) *division {
	divisor, fixed := d.value()
	if !fixed {
		return nil
	}
	var whole poly
	for _, t := range x {
		k := exactly(ir.Div, exactly(ir.Add, t.Coef, (divisor-1)/2), divisor)
		if k != 0 && len(t.Atoms) > 0 && s.termVaries(t) == s.varies(x) {
			whole = append(whole, term{Coef: k, Atoms: t.Atoms})
		}
	}
	if whole == nil {
		return nil
	}
	return s.divide(x.sub(whole.scale(divisor)), d, positive).raised(whole)
}

// divideQuotient: (y // k + z) // d = (y + k*z) // (k*d).
func (s *simplifier) divideQuotient(x, d poly, positive fact) *division {
	var inner *division
	for _, a := range s.atomsOf(x) {
		if coef, rest := x.factor(a.id); a.op == ir.Div && a.division != nil && coef.is(1) && (a.varies || !s.varies(x)) {
			if inner != nil || rest.has(a.id+1) {
				return nil
			}
			inner = a.division.raised(rest)
		}
	}
	if inner == nil {
		return nil
	}

	// The remainder stays an atom, and takes the merged quotient as its own.
	result := *s.opaque(x, d, positive)
	nested := s.compose(inner, &result)
	merged := s.divide(nested.x, nested.d, nested.positive)
	result.q = merged.q
	result.equation = s.sum(0, parts{}.plus(result.equation).multiple(d, s.sameQuotient(nested, merged)))
	if id, _ := result.r.atom(); !merged.q.has(id) {
		s.atoms[id].division = &result
	}
	return &result
}
