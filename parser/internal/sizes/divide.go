package sizes

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// A division is the result of dividing by a positive size.
type division struct {
	quotient, remainder poly
	// If part is not nil, it is the atom top // bottom in quotient, and the division is exact just
	// when rest, which is top % bottom, is 0.
	part, rest  *atom
	top, bottom poly
}

// divideOriented writes the quotient of a negative size as a quotient that rounds up, so that both
// ways to spell that agree. With y = d - 1 - x, x // d = -(y // d) and x % d = d - 1 - y % d.
func (a *Algebra) divideOriented(x, d poly) division {
	if _, fixed := x.constant(); fixed || x.terms[0].coef > 0 {
		return a.divide(x, d)
	}
	slack := d.minus(constant(1))
	mirror := a.divide(a.checked(slack.minus(x)), d)
	result := division{quotient: mirror.quotient.negated(), remainder: slack.minus(mirror.remainder)}
	boundQuotient(result.quotient, x, d, false)
	return result
}

// divide uses these identities, for d > 0 and g > 0:
//
//	(q*d + r) // d = q + r // d      (q*d + r) % d = r % d
//	(g*r) // (g*d) = r // d          (g*r) % (g*d) = g*(r % d)
func (a *Algebra) divide(x, d poly) division {
	q, r := a.separate(x, d)
	result := division{quotient: q}
	if !r.isZero() {
		// A constant divisor also takes its multiples out of the constant term.
		if n, ok := d.constant(); ok {
			_, offset := r.split()
			carry, _ := ir.Fold(ir.Div, offset, n)
			q = q.plus(constant(carry))
			r = a.checked(r.minus(d.times(constant(carry))))
		}
		common := content(0, slices.Concat(r.terms, d.terms))
		result = a.divideReduced(r.over(common), d.over(common))
		result.quotient = result.quotient.plus(q)
		result.remainder = result.remainder.times(common.poly())
	}
	boundQuotient(result.quotient, x, d, result.remainder.isZero())
	return result
}

// separate returns q and r with x = q*d + r. It looks through the atoms' definitions if that makes r 0.
func (a *Algebra) separate(x, d poly) (q, r poly) {
	a.work += comparisonWork
	q, r = x.divided(d)
	if r.isZero() {
		return q, r
	}
	a.work += divisionWork
	expanded := expand(x, d)
	whole, rest := expanded[0].divided(expanded[1])
	if rest.isZero() && expanded[1].err == nil {
		return whole, rest
	}
	return q, r
}

// divideReduced divides polynomials that have no common factor.
func (a *Algebra) divideReduced(x, d poly) division {
	// Cancelling may have left a division that needs no atom.
	top, fixedTop := x.constant()
	bottom, fixedBottom := d.constant()
	slack := d.minus(constant(1))
	switch {
	case nonNegative(x) && nonNegative(slack.minus(x)):
		return division{remainder: x}
	case slack.isZero():
		return division{quotient: x}
	case fixedTop && fixedBottom:
		quotient, _ := ir.Fold(ir.Div, top, bottom)
		remainder, _ := ir.Fold(ir.Mod, top, bottom)
		return division{quotient: constant(quotient), remainder: constant(remainder)}
	}

	part := a.operation(ir.Div, x, d)
	q := part.poly()
	if part.isDefined() { // The division was required to be exact.
		return division{quotient: q}
	}

	// The remainder is x - d*q, and lies from 0 to d - 1.
	rest := a.operation(ir.Mod, x, d)
	if !rest.isDefined() {
		rest.define(constant(1), x.minus(d.times(q)))
		for _, r := range [...]poly{rest.poly(), rest.value} {
			assume(r)
			assume(slack.minus(r))
		}
	}

	// For x >= 0 the quotient lies from 0 to x, and under x if x >= 1 and d >= 2.
	if nonNegative(x) {
		assume(q)
		assume(x.minus(q))
	}
	if nonNegative(x.minus(constant(1))) && nonNegative(slack.minus(constant(1))) {
		assume(x.minus(q).minus(constant(1)))
	}
	return division{quotient: q, remainder: rest.poly(), part: part, rest: rest, top: x, bottom: d}
}

// boundQuotient notes lower bounds on q, which is x // d.
func boundQuotient(q, x, d poly, exact bool) {
	n, fixed := d.constant()
	if low, ok := lowerBound(x); ok && fixed {
		low, _ = ir.Fold(ir.Div, low, n)
		assume(q.minus(constant(low)))
	}
	switch {
	case nonNegative(x.minus(d)), exact && nonNegative(x.minus(constant(1))):
		assume(q.minus(constant(1)))
	case nonNegative(x):
		assume(q)
	}
}

// DivideExactly requires x to be a multiple of d, which must be positive, and returns x / d. It
// fails if x is evidently no such multiple.
func (a *Algebra) DivideExactly(x, d *ir.Expr) (*ir.Expr, bool) {
	if x.Op == ir.Const && d.Op == ir.Const {
		return ir.Int(x.Int / d.Int), a.Require(decided(x.Int%d.Int == 0))
	}
	p, q := a.poly(x), a.poly(d)
	result := a.divide(p, q)
	remainder := result.remainder
	if result.rest != nil {
		remainder = result.rest.poly()
	}
	if !a.Require(isZero(a.checked(remainder))) {
		return nil, false
	}
	if result.part != nil {
		result.part.define(result.bottom, result.top)
	}
	boundQuotient(result.quotient, p, q, true)
	return a.expr(result.quotient), true
}
