package simplify

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A division is x = d*q + r with 0 <= r < d.
type division struct {
	x, d, q, r poly
	positive   fact // d - 1
	low        fact // r
	high       fact // d - 1 - r
	equation   fact // x - d*q - r = 0
}

// zero returns the polynomial of the equation.
func (v *division) zero() poly { return v.x.sub(v.r).sub(v.d.mul(v.q)) }

// raised returns the division of x + d*n.
func (v *division) raised(n poly) *division {
	if len(n) == 0 {
		return v
	}
	raised := *v
	raised.x = v.x.addProduct(v.d, n)
	raised.q = v.q.add(n)
	return &raised
}

// divide divides by a positive d.
func (s *simplifier) divide(x, d poly, positive fact) *division {
	if d.is(1) {
		return &division{x: x, d: d, q: x}
	}
	key := d.hash(x.hash(0))
	if known := s.divisions[key]; known != nil && known.x.equal(x) && known.d.equal(d) {
		return known
	}
	v, whole, rest := s.divideExactly(x, d, positive)
	if v == nil {
		v = s.rewriteDivision(rest, d, positive)
		if v == nil {
			v = s.opaque(rest, d, positive)
		}
		v = v.raised(whole)
		if !s.varies(x) && !s.varies(d) {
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
		x: v.x, d: v.d, q: v.q, r: v.x.sub(v.d.mul(v.q)), positive: v.positive,
		low: s.total(v.low, v.equation), high: s.sum(0, parts{}.plus(v.high).scaled(-1, v.equation)),
	}
}

// divideExactly writes x as d*whole + rest, with rest starting in [0, d) if it can tell. It returns a
// division only if no new atom is needed, because rest stays in [0, d).
func (s *simplifier) divideExactly(x, d poly, positive fact) (v *division, whole, rest poly) {
	s.spend(x.cost())
	whole, rest = s.separate(x, d)
	if least := s.bound(rest, lower); least.ok {
		attempt(func() {
			shift := s.floor(least.value, d)
			whole, rest = whole.add(shift), rest.sub(d.mul(shift)) // both or neither
		})
	}
	prove := s.byRanges
	if s.related || s.style == normalise {
		prove = s.nonNegative
	}
	v = s.withQuotient(rest, d, nil, positive, prove)
	// Assumptions may keep rest well above the least that its atoms' ranges allow.
	for n := int64(1); v == nil && s.related && n <= 2; n++ {
		v = s.withQuotient(rest, d, constant(n), positive, prove)
	}
	if v != nil {
		v = v.raised(whole)
	}
	return v, whole, rest
}

// withQuotient returns the division whose quotient is q, if prove shows it to be right.
func (s *simplifier) withQuotient(x, d, q poly, positive fact, prove func(poly) (fact, bool)) (v *division) {
	attempt(func() {
		r := x.sub(d.mul(q))
		if high, ok := prove(d.plus(-1).sub(r)); ok {
			if low, ok := prove(r); ok {
				v = &division{x: x, d: d, q: q, r: r, positive: positive, low: low, high: high}
			}
		}
	})
	return v
}

// separate takes the multiples of d out of x. A digit moves only if its whole coefficient does:
// (n + 1)*i keeps its range as a term, and loses it as n*i + i.
func (s *simplifier) separate(x, d poly) (whole, rest poly) {
	whole, rest = x.quoRem(d)
	if s.style == normalise || len(whole) == 0 || !slices.ContainsFunc(x, func(t term) bool { return len(t.Atoms) > 1 }) {
		return whole, rest
	}
	whole = slices.DeleteFunc(whole, func(moved term) bool {
		_, digit := s.split(moved)
		return len(digit) > 0 && slices.ContainsFunc(rest, func(left term) bool {
			_, other := s.split(left)
			return slices.Equal(digit, other)
		})
	})
	return whole, x.sub(d.mul(whole))
}

// floor guesses x // d for sizes, without a new atom.
func (s *simplifier) floor(x, d poly) poly {
	q, r := x.quoRem(d)
	if divisor, ok := d.value(); ok {
		n, _ := r.value()
		return q.plus(exactly(ir.Div, n, divisor))
	}
	if _, ok := s.search(r); !ok {
		if _, ok := s.byRanges(r.add(d)); ok {
			return q.plus(-1)
		}
	}
	return q
}

// pair returns the atoms x // d and x % d, which the checker wants side by side.
func (s *simplifier) pair(x, d poly) (quotient, remainder *atom) {
	return s.intern(ir.Div, nil, x, d), s.intern(ir.Mod, nil, x, d)
}

// opaque divides by naming the quotient and the remainder.
func (s *simplifier) opaque(x, d poly, positive fact) *division {
	q, r := s.pair(x, d)
	if q.division == nil {
		q.division = &division{
			x: x, d: d, q: q.poly, r: r.poly, positive: positive,
			low: s.axiom(r, check.AtLeast, positive), high: s.axiom(r, check.AtMost, positive), equation: s.axiom(r, check.Definition, positive),
		}
		r.division = q.division
	}
	return q.division
}

// monotone derives b.q - a.q for divisions by one d, from why, which is b.x - a.x:
//
//	d*(b.q - a.q) + d - 1 = (b.x - a.x) + (d - 1 - b.r) + a.r
func (s *simplifier) monotone(a, b *division, why fact) fact {
	return s.round(b.q.sub(a.q), a.positive, s.sum(0, parts{}.plus(why, b.high, a.low, a.equation).scaled(-1, b.equation)))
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
	scale := s.sum(1, parts{}.plus(inner.positive))
	combined := func(ofOuter, ofInner fact) fact { return s.sum(0, parts{}.weighted(k, scale, ofOuter).plus(ofInner)) }
	return &division{
		x: inner.x, d: k.mul(outer.d), q: outer.q, r: inner.r.addProduct(k, outer.r),
		positive: combined(outer.positive, inner.positive), low: combined(outer.low, inner.low), high: combined(outer.high, inner.high),
		equation: s.sum(0, parts{}.multiple(k, outer.equation).plus(inner.equation)),
	}
}
