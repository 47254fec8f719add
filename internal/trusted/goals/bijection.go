package goals

import (
	"errors"
	"slices"

	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A map between two boxes with equally many elements is a bijection if it is injective. That is shown
// directly, or by a left inverse. The inverse is a witness: any expression in the source's
// coordinates will do, if the goal is proved.

func (c *Claim) bijectionGoals(inverse []*ir.Expr) ([]Goal, error) {
	box, reads, _, _ := chain.Written(c.Node)
	counts := equal(ir.Product(box), ir.Product(c.Node.Args[0].Shape))
	goals := []Goal{{c.Scope.Everywhere(nil, counts), "it has as many elements as its source"}}
	const injective = "no two indices read one element"
	switch {
	case len(inverse) == 0:
		return append(goals, Goal{c.injectiveGoal(box, reads), injective}), nil
	case len(inverse) != len(box) || slices.ContainsFunc(inverse, func(e *ir.Expr) bool { return !isIndexIn(e, len(reads)) }):
		return nil, errors.New("its inverse is malformed")
	}
	return append(goals, Goal{c.undoneGoal(box, reads, inverse), injective}), nil
}

// isIndexIn reports whether e is an index expression in so many coordinates.
func isIndexIn(e *ir.Expr, rank int) bool {
	return e != nil && !e.Contains(func(part *ir.Expr) bool {
		if part.Op == ir.Index {
			return part.Int < 0 || part.Int >= int64(rank)
		}
		return part.Op != ir.Const && part.Op != ir.Name && part.Op != ir.Read && !part.Op.IsArithmetic()
	})
}

// injectiveGoal says that two indices which read one element are the same. The second is the Indexes
// that follow the first's.
func (c *Claim) injectiveGoal(box, reads []*ir.Expr) check.Goal {
	both := ir.Indices(2 * len(box))
	first, second := both[:len(box)], both[len(box):]
	same := make([]*ir.Expr, len(box))
	for k := range box {
		same[k] = ir.New(ir.Eq, first[k], second[k])
	}
	goal := c.Scope.Everywhere(slices.Concat(box, box), ir.All(same...))
	atSecond := ir.AtIndex(second)
	for _, read := range reads {
		goal.Given = append(goal.Given, ir.New(ir.Eq, read, atSecond(read)))
	}
	return goal
}

// undoneGoal says that inverse takes what a step reads back to its index. It copies the witness, so
// that the goal shares the same subterms and tables whether or not that came from a certificate.
func (c *Claim) undoneGoal(box, reads, inverse []*ir.Expr) check.Goal {
	// Tables with the same elements become one: the program's own, if it has one.
	tables := slices.Clone(c.buffers.buffers)
	shared := map[*ir.Buffer]*ir.Buffer{}
	for _, b := range tables {
		shared[b] = b
	}
	share := func(b *ir.Buffer) *ir.Buffer {
		if shared[b] == nil {
			tables = append(tables, b)
			first := slices.IndexFunc(tables, func(table *ir.Buffer) bool { return table.IsLiteral() && slices.Equal(table.Values, b.Values) })
			shared[b] = tables[first]
		}
		return shared[b]
	}

	// Give the inverse what the step reads, and compare each coordinate with the step's index.
	atReads := func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.Index {
			return reads[e.Int]
		}
		copied := *e
		if e.Op == ir.Read && e.Buffer.IsLiteral() {
			copied.Buffer = share(e.Buffer)
		}
		return &copied
	}
	same := ir.Indices(len(box))
	for k, i := range same {
		same[k] = equal(ir.Rewriter(atReads)(inverse[k]), i)
	}
	return c.Scope.Everywhere(box, ir.All(same...))
}
