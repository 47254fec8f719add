package poly

import "slices"

// This file treats a sum as a linear form, and does not look inside its monomials.

// A Term is Coef times a monomial.
type Term struct {
	Coef Int
	Of   *Monomial
}

// A Sum has no coefficient that is 0, and its monomials ascend by number. So a constant term comes first,
// nil is 0, and equal polynomials of one table have equal terms. Nothing in a sum is ever modified.
type Sum []Term

// One is the sum 1.
var One = Number(1)

// Constant returns n as a sum.
func Constant(n Int) Sum { return Term{n, Unit}.Sum() }

// Number is Constant for an int64.
func Number(n int64) Sum { return Constant(IntOf(n)) }

// Sum returns the term alone.
func (t Term) Sum() Sum {
	if t.Coef.Is(0) {
		return nil
	}
	return Sum{t}
}

// Parts returns p's constant term and the rest.
func (p Sum) Parts() (offset Int, rest Sum) {
	if len(p) > 0 && p[0].Of == Unit {
		return p[0].Coef, p[1:]
	}
	return Int{}, p
}

// Constant returns p's constant term, and whether that is all of p.
func (p Sum) Constant() (Int, bool) {
	offset, rest := p.Parts()
	return offset, len(rest) == 0
}

// IsConstant reports whether p has no term but a constant.
func (p Sum) IsConstant() bool { return len(p) == 0 || p[len(p)-1].Of == Unit }

// Int64 returns p's value, if it is a constant that fits.
func (p Sum) Int64() (int64, bool) {
	offset, isConstant := p.Constant()
	n, fits := offset.Int64()
	return n, isConstant && fits
}

// Is reports whether p is the constant n.
func (p Sum) Is(n int64) bool {
	value, ok := p.Int64()
	return ok && value == n
}

// IsNarrow reports whether each coefficient is an int64.
func (p Sum) IsNarrow() bool {
	return !slices.ContainsFunc(p, func(t Term) bool { return t.Coef.wide != nil && !t.Coef.wide.IsInt64() })
}

// Coef returns the coefficient of a monomial.
func (p Sum) Coef(m *Monomial) Int {
	for _, t := range p {
		if t.Of == m {
			return t.Coef
		}
	}
	return Int{}
}

// Equal reports whether p is q.
func (p Sum) Equal(q Sum) bool {
	return slices.EqualFunc(p, q, func(a, b Term) bool { return a.Of == b.Of && a.Coef.Equal(b.Coef) })
}

// Hash returns a number that equal sums share. The hash of one sum may be the seed for the next.
func (p Sum) Hash(seed uint64) uint64 {
	for _, t := range p {
		low, _ := t.Coef.Int64()
		seed = mix(mix(seed, uint64(low)), uint64(t.Of.ID))
	}
	return mix(seed, uint64(len(p)))
}

// mix is a round of Fibonacci hashing.
func mix(hash, n uint64) uint64 { return (hash ^ hash>>29 ^ n) * 0x9e3779b97f4a7c15 }

// Size counts p's terms and their factors.
func (p Sum) Size() int {
	size := len(p)
	for _, t := range p {
		size += t.Of.Degree()
	}
	return size
}

// Cost returns the steps that going through p takes: one for each term, unless it is long or wide.
func (p Sum) Cost() int {
	steps := max(len(p), p.Size()/4)
	for _, t := range p {
		if t.Coef.wide != nil {
			steps += 4 + t.Coef.BitLen()/64
		}
	}
	return steps
}

// Combine returns a*p + b*q.
func Combine(a Int, p Sum, b Int, q Sum) Sum {
	result := make(Sum, 0, len(p)+len(q))
	for len(p) > 0 || len(q) > 0 {
		var next Term
		switch {
		case len(q) == 0 || len(p) > 0 && p[0].Of.ID < q[0].Of.ID:
			next = Term{a.Mul(p[0].Coef), p[0].Of}
			p = p[1:]
		case len(p) == 0 || p[0].Of != q[0].Of:
			next = Term{b.Mul(q[0].Coef), q[0].Of}
			q = q[1:]
		default:
			next = Term{a.Mul(p[0].Coef).Add(b.Mul(q[0].Coef)), p[0].Of}
			p = p[1:]
			q = q[1:]
		}
		if !next.Coef.Is(0) {
			result = append(result, next)
		}
	}
	return result
}

// AddTimes returns p + n*q.
func (p Sum) AddTimes(n Int, q Sum) Sum {
	switch {
	case len(q) == 0 || n.Is(0):
		return p
	case len(p) == 0 && n.Is(1):
		return q
	}
	return Combine(IntOf(1), p, n, q)
}

// Add returns p + q.
func (p Sum) Add(q Sum) Sum { return p.AddTimes(IntOf(1), q) }

// Sub returns p - q.
func (p Sum) Sub(q Sum) Sum { return p.AddTimes(IntOf(-1), q) }

// Plus returns p + n.
func (p Sum) Plus(n int64) Sum { return p.AddTimes(IntOf(n), One) }

// Scale returns n*p.
func (p Sum) Scale(n Int) Sum { return Sum(nil).AddTimes(n, p) }

// Neg returns -p.
func (p Sum) Neg() Sum { return p.Scale(IntOf(-1)) }

// Signed returns sign*p.
func (p Sum) Signed(sign int) Sum { return p.Scale(IntOf(int64(sign))) }

// Opposite returns -1 - p, which is 0 or more just when p is not.
func (p Sum) Opposite() Sum { return Combine(IntOf(-1), p, IntOf(-1), One) }

// Filter returns the terms that keep accepts.
func (p Sum) Filter(keep func(Term) bool) Sum {
	kept := make(Sum, 0, len(p))
	for _, t := range p {
		if keep(t) {
			kept = append(kept, t)
		}
	}
	return kept
}

// Without returns p with no term in m.
func (p Sum) Without(m *Monomial) Sum { return p.Filter(func(t Term) bool { return t.Of != m }) }

// Content returns the greatest common divisor of p's coefficients and of n.
func (p Sum) Content(n Int) Int {
	for i := 0; i < len(p) && !n.Is(1); i++ {
		n = n.GCD(p[i].Coef)
	}
	return n
}

// Shrink divides p by a positive divisor of all its coefficients.
func (p Sum) Shrink(d Int) Sum {
	if d.Is(1) {
		return p
	}
	quotient := make(Sum, len(p))
	for i, t := range p {
		quotient[i] = Term{t.Coef.Div(d), t.Of}
	}
	return quotient
}

// Primitive divides p by its content.
func (p Sum) Primitive() Sum { return p.Shrink(p.Content(Int{})) }

// Direction writes p, which is not a constant, as scale*form + offset. The form has no constant term and
// no common divisor, and starts with a positive term, so all parallel sums have the same.
func (p Sum) Direction() (scale Int, form Sum, offset Int) {
	offset, form = p.Parts()
	scale = form.Content(Int{})
	sign := form[0].Coef.Sign()
	return scale.Signed(sign), form.Shrink(scale).Signed(sign), offset
}
