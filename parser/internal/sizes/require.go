package sizes

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/ir"
)

// A Test compares two sizes.
type Test struct {
	verdict verdict
	equal   bool // whether it says p == 0, or else p >= 0
	p       poly
}

type verdict uint8

const (
	depends verdict = iota
	holds
	fails
)

func decided(truth bool) Test {
	if truth {
		return Test{verdict: holds}
	}
	return Test{verdict: fails}
}

// Holds reports whether c is evidently true, given the requirements so far.
func (c Test) Holds() bool { return c.verdict == holds }

// Fails reports whether c is evidently false, given the requirements so far.
func (c Test) Fails() bool { return c.verdict == fails }

func (c Test) key() string { return strconv.FormatBool(c.equal) + c.p.key() }

// AtLeast returns the test x >= y.
func (a *Algebra) AtLeast(x, y *ir.Expr) Test {
	if x.Op == ir.Const && y.Op == ir.Const {
		return decided(x.Int >= y.Int)
	}
	a.work += comparisonWork
	p := a.checked(reduced(a.poly(x).minus(a.poly(y))))
	switch {
	case nonNegative(p):
		return decided(true)
	case isNegative(p):
		return decided(false)
	}
	return Test{p: p}
}

func isNegative(p poly) bool { return nonNegative(constant(-1).minus(p)) }

// Equal returns the test x == y.
func (a *Algebra) Equal(x, y *ir.Expr) Test {
	same := Identical(x, y)
	if same || x.Op == ir.Const && y.Op == ir.Const {
		return decided(same)
	}
	a.work += comparisonWork
	return isZero(a.checked(a.poly(x).minus(a.poly(y))))
}

// isZero returns the test p == 0.
func isZero(p poly) Test {
	if n, ok := p.constant(); ok {
		return decided(n == 0)
	}

	// Of all the multiples of p by something positive, and their negatives, keep the simplest.
	p = p.over(content(1, p.terms))
	if p.terms[0].coef < 0 {
		p = p.negated()
	}

	rest, offset := p.split()
	switch {
	case len(rest.terms) == 0, offset%content(1, rest.terms).coef != 0, isNegative(p), isNegative(p.negated()):
		return decided(false)
	case nonNegative(p) && nonNegative(p.negated()):
		return decided(true)
	}
	return Test{equal: true, p: p}
}

// written returns c as a plain comparison, with a constant side on the right.
func (a *Algebra) written(c Test) *ir.Expr {
	positive, negative := c.p.signs()
	left := a.expr(positive)
	right := a.expr(negative)
	switch {
	case c.equal:
		return ir.New(ir.Eq, left, right)
	case left.Op == ir.Const:
		return ir.New(ir.Le, right, left)
	}
	return ir.New(ir.Ge, left, right)
}

// Require makes it a requirement that one of the options holds. It reports false if all evidently
// fail.
func (a *Algebra) Require(options ...Test) bool {
	a.Refused = false
	if slices.ContainsFunc(options, Test.Holds) {
		return true
	}

	// Keep each option that may hold, once.
	var open []Test
	var keys []string
	for _, option := range options {
		if !option.Fails() && !slices.Contains(keys, option.key()) {
			open = append(open, option)
			keys = append(keys, option.key())
		}
	}
	if len(open) == 0 {
		a.Refused = true
		return false
	}

	either := a.written(open[0])
	for _, option := range open[1:] {
		either = ir.New(ir.Or, either, a.written(option))
	}

	// A requirement that leaves no choice is a fact from here on.
	if len(open) == 1 {
		assume(open[0].p)
		if open[0].equal {
			assume(open[0].p.negated())
		}
	}

	slices.Sort(keys)
	key := strings.Join(keys, ",")
	if !a.required[key] {
		a.required[key] = true
		a.Conditions = append(a.Conditions, ir.Condition{Holds: either, Ground: a.Ground, Pos: a.Pos})
	}
	return true
}
