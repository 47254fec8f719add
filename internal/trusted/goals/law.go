package goals

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// LawOf returns the index of a pull as a law that always holds: its variables run through the output.
func LawOf(n *ir.Node) *ir.Law {
	pull, _ := n.Step.(ir.Pull)
	box, _, _, _ := chain.Written(n)
	law := &ir.Law{Holds: ir.Int(1), Tables: n.Args, Parts: pull.Parts}
	for k, size := range box {
		law.Variables = append(law.Variables, ir.Variable{Name: n.Origin.Names[k], Low: ir.Int(0), High: size})
	}
	return law
}

// longestLaw is the most characters of a law, or of a part of one, that a report repeats.
const longestLaw = 100

func abridged(written *ir.Expr) string {
	text := []rune(written.String())
	if len(text) > longestLaw {
		return string(text[:longestLaw]) + "…"
	}
	return string(text)
}

func describeLaw(law ir.Law) string {
	var names []string
	for _, variable := range law.Variables {
		names = append(names, variable.Name)
	}
	if len(names) == 0 {
		return abridged(law.Origin.Condition)
	}
	return fmt.Sprintf("%s for all %s", abridged(law.Origin.Condition), strings.Join(names, ", "))
}

// A quantifier states goals about a law's expressions, under the bounds of its variables so far.
type quantifier struct {
	law   *ir.Law
	given []*ir.Expr
	goals []Goal
	// trustsData is set if the goals cover only data that keeps its own indices valid.
	trustsData bool
}

// value puts the tables' elements into e. It also returns the condition for that to be valid.
func (q *quantifier) value(e *ir.Expr) (value, valid *ir.Expr) {
	value, valid, dataValid := chain.Translate(e, q.law.Tables, len(q.law.Variables))
	if q.trustsData {
		q.assume(dataValid)
		return value, valid
	}
	return value, ir.New(ir.And, valid, dataValid)
}

func (q *quantifier) assume(condition *ir.Expr) {
	if !condition.Is(1) {
		q.given = append(slices.Clip(q.given), condition)
	}
}

func (q *quantifier) claim(holds *ir.Expr, part string) {
	goal := check.Goal{Given: q.given, Claim: holds}
	if !goal.IsEvident() {
		q.goals = append(q.goals, Goal{goal, part})
	}
}

// quantify bounds each variable in turn, and claims that its bounds are valid.
func (c *Claim) quantify() *quantifier {
	q := &quantifier{law: c.Law, given: c.Scope.Given, trustsData: c.Kind == Overflow}
	indices := ir.Indices(len(c.Law.Variables))
	for k, variable := range c.Law.Variables {
		within := ir.Int(1)
		if variable.Low != nil {
			low, valid := q.value(variable.Low)
			q.claim(valid, "the lower bound of "+variable.Name+" is valid")
			within = ir.New(ir.Le, low, indices[k])
		}
		if variable.High != nil {
			high, valid := q.value(variable.High)
			q.claim(valid, "the upper bound of "+variable.Name+" is valid")
			within = ir.New(ir.And, within, ir.New(ir.Lt, indices[k], high))
		}
		q.assume(within)
	}
	return q
}

// lawGoals claims that the law is valid, and then each side of each "and" by itself.
func (c *Claim) lawGoals() []Goal {
	q := c.quantify()
	_, valid := q.value(c.Law.Holds)
	q.claim(valid, "every divisor, shift count and subscript is valid")

	written := map[*ir.Expr]*ir.Expr{}
	for _, part := range c.Law.Parts {
		written[part.Value] = part.Written
	}
	var claimEach func(e *ir.Expr)
	claimEach = func(e *ir.Expr) {
		if e.Op == ir.And {
			claimEach(e.Args[0])
			claimEach(e.Args[1])
			return
		}
		holds, _, _ := chain.Translate(e, c.Law.Tables, len(c.Law.Variables))
		q.claim(holds, abridged(cmp.Or(written[e], e)))
	}
	claimEach(c.Law.Holds)
	return q.goals
}

// IndexRange returns the least and the greatest value of an index type.
func IndexRange(t ir.Scalar) (least, most *big.Int) {
	low, high := t.IntegerRange()
	return big.NewInt(low), new(big.Int).SetUint64(high)
}

// overflowGoals claims that each part fits wherever it is evaluated. Whether bounds and divisors are
// valid is another claim's business.
func (c *Claim) overflowGoals() []Goal {
	q := c.quantify()
	q.goals = nil
	least, most := IndexRange(c.IndexType)

	type place struct{ value, when *ir.Expr }
	seen := map[place]bool{}
	bounded := q.given
	for _, part := range c.Law.Parts {
		if part.Value.IsBoolean() || seen[place{part.Value, part.When}] {
			continue
		}
		seen[place{part.Value, part.When}] = true

		q.given = bounded
		when, _ := q.value(part.When)
		q.assume(when)
		value, _ := q.value(part.Value)
		fits := ir.New(ir.And, ir.New(ir.Le, ir.BigInt(least), value), ir.New(ir.Le, value, ir.BigInt(most)))
		q.claim(fits, abridged(part.Written)+" fits")
	}
	return q.goals
}
