package simplify

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
)

// A division is x = d*q + r with 0 <= r < d.
type division struct {
	x, d, q, r poly.Sum
	positive   fact // d - 1
	low        fact // r
	high       fact // d - 1 - r
	equation   fact // x - d*q - r = 0
}

// unrolled returns x - d*q, which is the remainder without an atom of its own.
func (v *division) unrolled() poly.Sum { return v.x.Sub(v.d.Mul(v.q)) }

// zero returns the polynomial of the equation.
func (v *division) zero() poly.Sum { return v.unrolled().Sub(v.r) }

// raised returns the division of x + d*n.
func (v *division) raised(n poly.Sum) *division {
	if len(n) == 0 {
		return v
	}
	raised := *v
	raised.x = v.x.AddProduct(v.d, n)
	raised.q = v.q.Add(n)
	return &raised
}

// divide divides by a positive d.
func (s *simplifier) divide(x, d poly.Sum, positive fact) *division {
	if d.Is(1) {
		return &division{x: x, d: d, q: x}
	}
	key := d.Hash(x.Hash(0))
	if known := s.divisions[key]; known != nil && known.x.Equal(x) && known.d.Equal(d) {
		return known
	}
	v, whole, rest := s.divideExactly(x, d, positive)
	if v == nil {
		v = s.rewriteDivision(rest, d, positive)
		if v == nil {
			v = s.opaque(rest, d, positive)
		}
		v = v.raised(whole)
		if !x.Varies() && !d.Varies() {
			v = s.withoutRemainder(v)
		}
	}
	s.divisions[key] = v
	return v
}

// withoutRemainder writes r as x - d*q. Sizes are written so, and then have one form: c + -c % 8 shows
// its factor 8.
func (s *simplifier) withoutRemainder(v *division) *division {
	return &division{
		x: v.x, d: v.d, q: v.q, r: v.unrolled(), positive: v.positive,
		low: s.total(v.low, v.equation), high: s.combine(plus(v.high).minus(v.equation)),
	}
}

// divideExactly writes x as d*whole + rest, with rest starting in [0, d) if it can tell. It returns a
// division only if no new atom is needed, because rest stays in [0, d).
func (s *simplifier) divideExactly(x, d poly.Sum, positive fact) (v *division, whole, rest poly.Sum) {
	s.Spend(x.Cost())
	whole, rest = s.separate(x, d)
	if least := s.bound(rest, poly.Lower); least.ok {
		shift := s.floor(least.value, d)
		if shifted := rest.Sub(d.Mul(shift)); shifted.IsNarrow() {
			whole = whole.Add(shift)
			rest = shifted
		}
	}

	derive := s.byRanges
	if s.related || s.style == normalise {
		derive = s.nonNegative
	}
	v = s.withQuotient(rest, d, nil, positive, derive)
	// Assumptions may keep rest well above the least that its atoms' ranges allow.
	for n := int64(1); v == nil && s.related && n <= 2; n++ {
		v = s.withQuotient(rest, d, poly.Number(n), positive, derive)
	}
	if v != nil {
		v = v.raised(whole)
	}
	return v, whole, rest
}

// withQuotient returns the division whose quotient is q, or nil if derive does not show that to be right.
func (s *simplifier) withQuotient(x, d, q poly.Sum, positive fact, derive derivation) *division {
	r := x.Sub(d.Mul(q))
	high, isBelow := derive(d.Plus(-1).Sub(r))
	if !isBelow {
		return nil
	}
	low, isAbove := derive(r)
	if !isAbove {
		return nil
	}
	return &division{x: x, d: d, q: q, r: r, positive: positive, low: low, high: high}
}

// separate takes the multiples of d out of x. A digit moves only if its whole coefficient does:
// (n + 1)*i keeps its range as one digit, and loses it as n*i + i.
func (s *simplifier) separate(x, d poly.Sum) (whole, rest poly.Sum) {
	whole, rest = x.QuoRem(d)
	if s.style == normalise || len(whole) == 0 || x.IsLinear() {
		return whole, rest
	}
	whole = whole.Filter(func(moved poly.Term) bool {
		_, digit := moved.Of.Separate()
		return digit == poly.Unit || !slices.ContainsFunc(rest, func(left poly.Term) bool {
			_, other := left.Of.Separate()
			return other == digit
		})
	})
	return whole, x.Sub(d.Mul(whole))
}

// floor guesses x // d for sizes, without a new atom.
func (s *simplifier) floor(x, d poly.Sum) poly.Sum {
	q, r := x.QuoRem(d)
	if divisor, isFixed := d.Constant(); isFixed {
		offset, _ := r.Parts()
		return q.Add(poly.Constant(offset.Div(divisor)))
	}
	if _, isNatural := s.search(r); isNatural {
		return q
	}
	if _, isJustBelow := s.byRanges(r.Add(d)); isJustBelow {
		return q.Plus(-1)
	}
	return q
}

// opaque divides by naming the quotient and the remainder.
func (s *simplifier) opaque(x, d poly.Sum, positive fact) *division {
	q, r := s.Division(x, d)
	if s.atoms[q.ID].division == nil {
		v := &division{
			x: x, d: d, q: q.Sum, r: r.Sum, positive: positive,
			low:      s.axiom(r.ID, check.AtLeast, positive),
			high:     s.axiom(r.ID, check.AtMost, positive),
			equation: s.axiom(r.ID, check.Definition, positive),
		}
		s.atoms[q.ID].division = v
		s.atoms[r.ID].division = v
	}
	return s.atoms[q.ID].division
}

// monotone derives b.q - a.q for divisions by one d, from why, which is b.x - a.x:
//
//	d*(b.q - a.q) + d - 1 = (b.x - a.x) + (d - 1 - b.r) + a.r
func (s *simplifier) monotone(a, b *division, why fact) fact {
	return s.round(b.q.Sub(a.q), a.positive, s.combine(plus(why, b.high, a.low, a.equation).minus(b.equation)))
}

// sameQuotient derives a.q - b.q = 0 for two divisions of one x by one d.
func (s *simplifier) sameQuotient(a, b *division) fact {
	return s.pinch(s.monotone(b, a, 0), s.monotone(a, b, 0))
}

// compose divides by inner.d*outer.d, where outer divides inner's quotient:
//
//	x = k*(f*q + r2) + r1 = k*f*q + (k*r2 + r1)
func (s *simplifier) compose(inner, outer *division) *division {
	k := inner.d
	kIsNatural := s.plusOne(inner.positive)
	joined := func(ofOuter, ofInner fact) fact { return s.combine(plus(ofInner).weighted(k, kIsNatural, ofOuter)) }
	return &division{
		x: inner.x, d: k.Mul(outer.d), q: outer.q, r: inner.r.AddProduct(k, outer.r),
		positive: joined(outer.positive, inner.positive),
		low:      joined(outer.low, inner.low),
		high:     joined(outer.high, inner.high),
		equation: s.combine(plus(inner.equation).multiple(k, outer.equation)),
	}
}
