package simplify

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

// A divisionRewrite divides x by a positive d in terms of other divisions, or returns nil if it does not apply.
// The comment on each gives the equation that it uses.
type divisionRewrite func(x, d poly.Sum, positive fact) *division

// maxNesting stops rewrites that lead back to each other. A number has at most 63 digits.
const maxNesting = 150

// rewriteDivision tries the rewrites that the style allows, on a division that is not exact.
// Sizes have no digits that a later step could cancel, so they always get them all.
func (s *simplifier) rewriteDivision(x, d poly.Sum, positive fact) *division {
	if d.Varies() || s.nesting >= maxNesting {
		return nil
	}
	s.nesting++
	defer func() { s.nesting-- }()

	rewrites := []divisionRewrite{s.mergeRolls}
	if s.style == normalise || !x.Varies() {
		rewrites = []divisionRewrite{
			s.splitDigits, s.interpolate, s.mirror, s.divideRemainder, s.dropRemainder,
			s.castOut, s.shrinkCoefficients, s.divideQuotient,
		}
	} else if s.style == nest {
		rewrites = []divisionRewrite{s.splitDigits, s.mergeRolls, s.divideQuotient}
	}
	for _, rewrite := range rewrites {
		var v *division
		poly.Attempt(func() { v = rewrite(x, d, positive) })
		if v != nil && v.q.IsNarrow() && v.r.IsNarrow() {
			return v
		}
	}
	return nil
}

// cofactor returns d / k, if that is exact and positive, with the fact d/k - 1.
func (s *simplifier) cofactor(d, k poly.Sum) (f poly.Sum, positive fact, ok bool) {
	f, ok = d.Over(k)
	if ok {
		positive, ok = s.search(f.Plus(-1))
	}
	return f, positive, ok
}

// splitDigits: (k*a + b) // (k*f) = a // f, if 0 <= b < k.
func (s *simplifier) splitDigits(x, d poly.Sum, _ fact) *division {
	units := s.unitsOf(x, d)
	for i, k := range units {
		if k.Is(1) || k.Equal(d) || slices.ContainsFunc(units[:i], k.Equal) {
			continue
		}
		f, fPositive, divides := s.cofactor(d, k)
		kPositive, isPositive := s.search(k.Plus(-1))
		if !divides || !isPositive {
			continue
		}
		inner, _, _ := s.divideExactly(x, k, kPositive)
		if inner != nil {
			return s.compose(inner, s.divide(inner.q, f, fPositive))
		}
	}
	return nil
}

// unitsOf returns where x may come apart: at the whole coefficient of an atom, or at what a term has in common with d.
func (s *simplifier) unitsOf(x, d poly.Sum) (units []poly.Sum) {
	for _, a := range s.atomsOf(x) {
		if coef, _ := x.Factor(a.Atom); a.Varies && len(coef) > 1 && !coef.Varies() {
			units = append(units, coef.Signed(coef.Leading().Coef.Sign()))
		}
	}
	common := d[0]
	for _, t := range d {
		common = common.GCD(t)
	}
	for _, t := range x.Descending() {
		if t.Of != poly.Unit {
			units = append(units, t.GCD(common).Sum())
		}
	}
	return units
}

// interpolate: any function of a single bit is linear in it.
func (s *simplifier) interpolate(x, d poly.Sum, positive fact) *division {
	bit := s.soleVarying(x)
	divisor, isFixed := d.Constant()
	if bit == nil || !isFixed {
		return nil
	}
	offset, terms := x.Parts()
	r, isBounded := s.fixedRange(bit.Sum)
	if len(terms) != 1 || terms[0].Of != bit.Monomial || !isBounded || r.High-r.Low != 1 {
		return nil
	}
	at := func(n int64) poly.Int { return offset.Add(terms[0].Coef.Mul(poly.IntOf(n))).Div(divisor) }
	line := poly.Constant(at(r.Low)).AddTimes(at(r.High).Sub(at(r.Low)), bit.Sum.Sub(poly.Number(r.Low)))
	return s.withQuotient(x, d, line, positive, s.byRanges)
}

// mirror: x // d = -((d - 1 - x) // d), so that a flipped digit has the atoms of the digit.
func (s *simplifier) mirror(x, d poly.Sum, positive fact) *division {
	varying := x.Filter(func(t poly.Term) bool { return t.Of.Varies })
	if len(varying) == 0 || varying.Leading().Coef.Sign() > 0 {
		return nil
	}
	last := d.Plus(-1)
	v := s.divide(last.Sub(x), d, positive)
	return &division{
		x: x, d: d, q: v.q.Neg(), r: last.Sub(v.r), positive: positive,
		low: v.high, high: v.low, equation: s.combine(plus().minus(v.equation)),
	}
}

// divideRemainder: y % (d*f) // d = y // d % f, and y % (d*f) % d = y % d.
func (s *simplifier) divideRemainder(x, d poly.Sum, positive fact) *division {
	a := s.soleAtom(x)
	if a == nil || a.Op != ir.Mod || a.division == nil {
		return nil
	}
	outer := a.division
	f, fPositive, divides := s.cofactor(outer.d, d)
	if !divides {
		return nil
	}
	low := s.divide(outer.x, d, positive)
	high := s.divide(low.q, f, fPositive)
	both := s.compose(low, high)
	equation := plus(both.equation).minus(outer.equation).multiple(outer.d, s.sameQuotient(both, outer))
	return &division{x: x, d: d, q: high.r, r: low.r, positive: positive, low: low.low, high: low.high, equation: s.combine(equation)}
}

// dropRemainder: (c*(y % e) + z) % d = (c*y + z) % d, if d divides c*e.
func (s *simplifier) dropRemainder(x, d poly.Sum, positive fact) *division {
	for _, a := range s.atomsOf(x) {
		v := s.unwrap(a, x, d, func(y poly.Sum) *division { return s.divide(y, d, positive) })
		if v != nil {
			return v
		}
	}
	return nil
}

// mergeRolls is dropRemainder where it cannot spoil a digit: on a lone remainder by the same divisor,
// if that removes the division altogether, or if the inner one is a roll too.
func (s *simplifier) mergeRolls(x, d poly.Sum, positive fact) *division {
	a := s.soleVarying(x)
	if a == nil || a.Op != ir.Mod || !a.Args[1].Equal(d) {
		return nil
	}
	coef, _ := x.Factor(a.Atom)
	if !coef.Is(1) && !coef.Is(-1) {
		return nil
	}
	return s.unwrap(a, x, d, func(y poly.Sum) *division {
		v, _, _ := s.divideExactly(y, d, positive)
		if v == nil && s.wrapsAtMostOnce(y, d) && coef.Is(1) {
			return s.divide(y, d, positive)
		}
		return v
	})
}

// wrapsAtMostOnce reports whether no two values of y differ by as much as d.
func (s *simplifier) wrapsAtMostOnce(y, d poly.Sum) bool {
	least, most, isBounded := s.ends(y)
	if !isBounded {
		return false
	}
	_, isNarrower := s.search(d.Plus(-1).Sub(most).Add(least))
	return isNarrower
}

// unwrap divides x, by having divide divide it with the remainder a replaced by its dividend.
func (s *simplifier) unwrap(a *atom, x, d poly.Sum, divide func(poly.Sum) *division) *division {
	if a.Op != ir.Mod || a.division == nil || a.Varies != x.Varies() {
		return nil
	}
	inner := a.division
	coef, rest := x.Factor(a.Atom)
	wraps, divides := coef.Mul(inner.d).Over(d)
	if !divides || coef.Has(a.ID) {
		return nil
	}
	v := divide(rest.AddProduct(coef, inner.x))
	if v == nil {
		return nil
	}
	result := *v
	result.x = x
	result.q = v.q.Sub(wraps.Mul(inner.q))
	result.equation = s.combine(plus(v.equation).multiple(coef.Neg(), inner.equation))
	return &result
}

// castOut: c*k = d*(k // m) + (k // m + c*(k % m)), if c*m = d + 1. Like casting out nines, it leaves
// a dividend of about d; it is why a transposition is a multiplication modulo the size less one.
func (s *simplifier) castOut(x, d poly.Sum, positive fact) *division {
	k := s.soleVarying(x)
	if k == nil {
		return nil
	}
	c, rest := x.Factor(k.Atom)
	m, mPositive, divides := s.cofactor(d.Plus(1), c)
	if !divides || c.Is(1) || m.Is(1) || s.within(d, k.Sum) == nil {
		return nil
	}
	digits := s.divide(k.Sum, m, mPositive)
	if digits.q.IsConstant() {
		return nil
	}
	result := *s.divide(rest.Add(digits.q).AddProduct(c, digits.r), d, positive)
	result.x = x
	result.q = result.q.Add(digits.q)
	result.equation = s.combine(plus(result.equation).multiple(c, digits.equation))
	return &result
}

// shrinkCoefficients: (c*y + z) % d = ((c - k*d)*y + z) % d, with the k that leaves the least.
func (s *simplifier) shrinkCoefficients(x, d poly.Sum, positive fact) *division {
	divisor, isFixed := d.Constant()
	if !isFixed {
		return nil
	}
	underHalf := divisor.Plus(-1).Div(poly.IntOf(2))
	_, terms := x.Parts()
	var whole poly.Sum
	for _, t := range terms {
		if t.Of.Varies == x.Varies() {
			whole = whole.AddTimes(t.Coef.Add(underHalf).Div(divisor), t.Of.Sum())
		}
	}
	if len(whole) == 0 {
		return nil
	}
	return s.divide(x.Sub(whole.Scale(divisor)), d, positive).raised(whole)
}

// divideQuotient: (y // k + z) // d = (y + k*z) // (k*d).
func (s *simplifier) divideQuotient(x, d poly.Sum, positive fact) *division {
	// There must be just one such quotient, and not beside its own remainder.
	var inner *division
	for _, a := range s.atomsOf(x) {
		if a.Op != ir.Div || a.division == nil || a.Varies != x.Varies() {
			continue
		}
		if coef, rest := x.Factor(a.Atom); coef.Is(1) {
			if inner != nil || rest.Has(a.ID+1) {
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
	result.equation = s.combine(plus(result.equation).multiple(d, s.sameQuotient(nested, merged)))
	if remainder := s.soleAtom(result.r); !merged.q.Has(remainder.ID) {
		remainder.division = &result
	}
	return &result
}
