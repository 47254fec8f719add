package normalize

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

// A division is the result of dividing by a positive size.
type division struct {
	quotient, remainder poly.Sum
	// If part is not nil, it is the atom top // bottom in quotient, and the division is exact just
	// when rest, which is top % bottom, is 0.
	part, rest  *poly.Atom
	top, bottom poly.Sum
}

// Divide returns the form of x % d == 0, and that of x // d where it holds.
func (n *normalizer) Divide(x, d *ir.Expr) (divides, quotient *ir.Expr, err error) {
	err = n.attempt(func() {
		top, bottom := n.sum(x), n.sum(d)
		result := n.divide(top, bottom)
		remainder := result.remainder
		if result.rest != nil {
			remainder = result.rest.Sum
		}
		divides = n.require([]test{n.zeroTest(n.checked(remainder))})

		if result.part != nil {
			n.define(result.part, result.bottom, result.top)
		}
		n.boundQuotient(result.quotient, top, bottom, true)
		quotient = n.form(result.quotient)
	})
	return divides, quotient, err
}

// divideOriented writes the quotient of a negative size as a quotient that rounds up, so that both
// ways to spell that agree. With y = d - 1 - x, x // d = -(y // d) and x % d = d - 1 - y % d.
func (n *normalizer) divideOriented(x, d poly.Sum) division {
	if x.IsConstant() || isPositive(firstTerm(x)) {
		return n.divide(x, d)
	}
	slack := d.Plus(-1)
	mirror := n.divide(n.checked(slack.Sub(x)), d)
	result := division{quotient: mirror.quotient.Neg(), remainder: slack.Sub(mirror.remainder)}
	n.boundQuotient(result.quotient, x, d, false)
	return result
}

// divide uses these identities, for d > 0 and g > 0:
//
//	(q*d + r) // d = q + r // d      (q*d + r) % d = r % d
//	(g*r) // (g*d) = r // d          (g*r) % (g*d) = g*(r % d)
func (n *normalizer) divide(x, d poly.Sum) division {
	q, r := n.separate(x, d)
	result := division{quotient: q}
	if len(r) > 0 {
		// A constant divisor also takes its multiples out of the constant term.
		if divisor, fixed := d.Constant(); fixed {
			offset, _ := r.Parts()
			carry := offset.Div(divisor)
			q = q.Add(poly.Constant(carry))
			r = n.checked(r.Sub(d.Scale(carry)))
		}
		common := n.commonFactor(0, slices.Concat(r, d)).Sum()
		top, _ := r.Over(common)
		bottom, _ := d.Over(common)
		result = n.divideReduced(top, bottom)
		result.quotient = result.quotient.Add(q)
		result.remainder = result.remainder.Mul(common)
	}
	n.boundQuotient(result.quotient, x, d, len(result.remainder) == 0)
	return result
}

// separate returns q and r with x = q*d + r. It looks through the atoms' definitions if that makes r 0.
func (n *normalizer) separate(x, d poly.Sum) (q, r poly.Sum) {
	n.work += comparisonWork
	q, r = multiplesOf(d, x)
	if len(r) == 0 {
		return q, r
	}
	n.work += divisionWork
	if expanded, ok := n.expand(x, d); ok {
		if whole, rest := multiplesOf(expanded[1], expanded[0]); len(rest) == 0 {
			return whole, nil
		}
	}
	return q, r
}

// multiplesOf returns q and r with x = q*d + r. For a d of several terms, either r is 0 or q is.
func multiplesOf(d, x poly.Sum) (q, r poly.Sum) {
	divided := len(d) > 0 && poly.Attempt(func() { q, r = x.QuoRem(d) })
	if !divided || len(d) > 1 && len(r) > 0 {
		return nil, x
	}
	return q, r
}

// divideReduced divides polynomials that have no common factor.
func (n *normalizer) divideReduced(x, d poly.Sum) division {
	// Cancelling may have left a division that needs no atom.
	top, fixedTop := x.Constant()
	bottom, fixedBottom := d.Constant()
	slack := d.Plus(-1)
	switch {
	case n.isNatural(x) && n.isNatural(slack.Sub(x)):
		return division{remainder: x}
	case len(slack) == 0:
		return division{quotient: x}
	case fixedTop && fixedBottom && bottom.Sign() > 0:
		return division{quotient: poly.Constant(top.Div(bottom)), remainder: poly.Constant(top.Mod(bottom))}
	}

	part := n.operation(ir.Div, x, d)
	q := part.Sum
	if n.known[part.ID].isDefined() { // The division was required to be exact.
		return division{quotient: q}
	}

	// The remainder is x - d*q, and lies from 0 to d - 1.
	rest := n.operation(ir.Mod, x, d)
	if !n.known[rest.ID].isDefined() {
		left := x.Sub(d.Mul(q))
		n.define(rest, poly.One, left)
		for _, r := range [...]poly.Sum{rest.Sum, left} {
			n.assume(r)
			n.assume(slack.Sub(r))
		}
	}

	// For x >= 0 the quotient lies from 0 to x, and under x if x >= 1 and d >= 2.
	if n.isNatural(x) {
		n.assume(q)
		n.assume(x.Sub(q))
	}
	if n.isNatural(x.Plus(-1)) && n.isNatural(slack.Plus(-1)) {
		n.assume(x.Sub(q).Plus(-1))
	}
	return division{quotient: q, remainder: rest.Sum, part: part, rest: rest, top: x, bottom: d}
}

// boundQuotient notes lower bounds on q, which is x // d.
func (n *normalizer) boundQuotient(q, x, d poly.Sum, exact bool) {
	divisor, fixed := d.Constant()
	if low, ok := n.lowerBound(x); ok && fixed {
		n.assume(q.Sub(poly.Constant(low.Div(divisor))))
	}
	switch {
	case n.isNatural(x.Sub(d)), exact && n.isNatural(x.Plus(-1)):
		n.assume(q.Plus(-1))
	case n.isNatural(x):
		n.assume(q)
	}
}
