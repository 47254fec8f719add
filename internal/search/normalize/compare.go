package normalize

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

// A test is a comparison of a polynomial with 0.
type test struct {
	verdict verdict
	equal   bool // whether it says p == 0, or else p >= 0
	p       poly.Sum
}

// A verdict says what is evident of a test, given the requirements so far.
type verdict uint8

const (
	depends verdict = iota
	holds
	fails
)

func (t test) key() string { return strconv.FormatBool(t.equal) + key(t.p) }

// compare returns the test of x == y or of x >= y.
func (n *normalizer) compare(comparison *ir.Expr) test {
	n.work += comparisonWork
	difference := n.checked(n.sum(comparison.Args[0]).Sub(n.sum(comparison.Args[1])))
	if comparison.Op == ir.Eq {
		return n.zeroTest(difference)
	}
	p := n.reduced(difference)
	switch {
	case n.isNatural(p):
		return test{verdict: holds}
	case n.isNatural(p.Opposite()):
		return test{verdict: fails}
	}
	return test{p: p}
}

// zeroTest returns the test p == 0.
func (n *normalizer) zeroTest(p poly.Sum) test {
	if len(p) == 0 {
		return test{verdict: holds}
	}

	// Of all the multiples of p by something positive, and their negatives, keep the simplest.
	p, _ = p.Over(n.commonFactor(1, p).Sum())
	p = p.Signed(firstTerm(p).Coef.Sign())

	offset, rest := p.Parts()
	switch {
	case len(rest) == 0, !offset.Mod(rest.Content(poly.Int{})).Is(0), n.isNatural(p.Opposite()), n.isNatural(p.Plus(-1)):
		return test{verdict: fails}
	case n.isNatural(p) && n.isNatural(p.Neg()):
		return test{verdict: holds}
	}
	return test{equal: true, p: p}
}

// Require returns what must be added to the conditions for one of some comparisons to hold.
func (n *normalizer) Require(condition *ir.Expr) (form *ir.Expr, err error) {
	err = n.attempt(func() { form = n.require(n.options(condition)) })
	return form, err
}

func (n *normalizer) options(condition *ir.Expr) []test {
	if condition.Op == ir.Or {
		return append(n.options(condition.Args[0]), n.options(condition.Args[1])...)
	}
	return []test{n.tests[condition]}
}

func (n *normalizer) require(options []test) *ir.Expr {
	// Keep each option that may hold, once.
	var open []test
	var keys []string
	for _, option := range options {
		if option.verdict == holds {
			return ir.Int(1)
		}
		if option.verdict == depends && !slices.Contains(keys, option.key()) {
			open = append(open, option)
			keys = append(keys, option.key())
		}
	}

	// A requirement that leaves no choice is a fact from here on.
	if len(open) == 1 {
		n.assume(open[0].p)
		if open[0].equal {
			n.assume(open[0].p.Neg())
		}
	}

	// One that was made before adds nothing.
	slices.Sort(keys)
	name := strings.Join(keys, ",")
	if n.required[name] {
		return ir.Int(1)
	}
	n.required[name] = len(open) > 0

	either := ir.Int(0)
	for _, option := range open {
		either = ir.New(ir.Or, either, n.testForm(option))
	}
	return either
}
