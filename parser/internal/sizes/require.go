package sizes

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/ir"
)

// A Condition compares two sizes.
type Condition struct {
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

func decided(truth bool) Condition {
	if truth {
		return Condition{verdict: holds}
	}
	return Condition{verdict: fails}
}

// Holds reports whether c is evidently true, given the requirements so far.
func (c Condition) Holds() bool { return c.verdict == holds }

// Fails reports whether c is evidently false, given the requirements so far.
func (c Condition) Fails() bool { return c.verdict == fails }

func (c Condition) key() string { return strconv.FormatBool(c.equal) + c.p.key() }

// AtLeast returns the condition x >= y.
func (a *Algebra) AtLeast(x, y *ir.Expr) Condition {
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
	return Condition{p: p}
}

func isNegative(p poly) bool { return nonNegative(constant(-1).minus(p)) }

// Equal returns the condition x == y.
func (a *Algebra) Equal(x, y *ir.Expr) Condition {
	if same := Identical(x, y); same || x.Op == ir.Const && y.Op == ir.Const {
		return decided(same)
	}
	a.work += comparisonWork
	return isZero(a.checked(a.poly(x).minus(a.poly(y))))
}

func isZero(p poly) Condition {
	if n, ok := p.constant(); ok {
		return decided(n == 0)
	}
	if p = p.over(content(1, p.terms)); p.terms[0].coef < 0 {
		p = p.negated()
	}
	rest, offset := p.split()
	switch {
	case len(rest.terms) == 0, offset%content(1, rest.terms).coef != 0, isNegative(p), isNegative(p.negated()):
		return decided(false)
	case nonNegative(p) && nonNegative(p.negated()):
		return decided(true)
	}
	return Condition{equal: true, p: p}
}

// written returns c as a plain comparison, with a constant side on the right.
func (a *Algebra) written(c Condition) *ir.Expr {
	positive, negative := c.p.signs()
	left, right := a.expr(positive), a.expr(negative)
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
func (a *Algebra) Require(options ...Condition) bool {
	if slices.ContainsFunc(options, Condition.Holds) {
		return true
	}
	var keys []string
	var either *ir.Expr
	var only Condition
	for _, c := range options {
		if c.Fails() || slices.Contains(keys, c.key()) {
			continue
		}
		if keys, only = append(keys, c.key()), c; either == nil {
			either = a.written(c)
		} else {
			either = ir.New(ir.Or, either, a.written(c))
		}
	}
	if either == nil {
		return false
	}
	slices.Sort(keys)
	key := strings.Join(keys, ",")
	if len(keys) == 1 {
		if assume(only.p); only.equal {
			assume(only.p.negated())
		} else if size, _, ok := asLowerBound(only.p); ok && size.expr.Op == ir.Name {
			key = size.expr.Name // It was not evident, so it is stronger than any earlier bound, and replaces it.
		}
	}
	k, seen := a.required[key]
	switch {
	case !seen:
		a.required[key] = len(a.Requires)
		a.Requires = append(a.Requires, ir.Requirement{Holds: either, Pos: a.Pos})
	case len(keys) == 1 && !only.equal && key != keys[0]:
		a.Requires[k] = ir.Requirement{Holds: either, Pos: a.Pos}
	}
	return true
}
