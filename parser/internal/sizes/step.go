package sizes

import (
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A Step proves a claim about sizes from some of the facts.
type Step struct {
	Claim *ir.Expr
	From  []int // positions among the facts
	// Unknowns are subterms that the proof does not look into. It holds for all their values.
	Unknowns []*ir.Expr
	Proof    *check.Proof
}

// Goal returns what the step must prove, with Index k for unknown k. It fails if a position in From is
// out of range, or if the step has an Index of its own.
func (s Step) Goal(facts []*ir.Expr) (goal check.Goal, ok bool) {
	ok = true
	stated := map[*ir.Expr]*ir.Expr{}
	for k, variable := range ir.Indices(len(s.Unknowns)) {
		stated[s.Unknowns[k]] = variable
	}

	// Copy the rest, so that the goal shares subterms as the proof expects.
	var state func(*ir.Expr) *ir.Expr
	state = func(e *ir.Expr) *ir.Expr {
		if stated[e] == nil {
			ok = ok && e.Op != ir.Index
			copied := *e
			copied.Args = make([]*ir.Expr, len(e.Args))
			for i, arg := range e.Args {
				copied.Args[i] = state(arg)
			}
			stated[e] = &copied
		}
		return stated[e]
	}

	for _, position := range s.From {
		if position < 0 || position >= len(facts) {
			return goal, false
		}
		goal.Given = append(goal.Given, state(facts[position]))
	}
	goal.Claim = state(s.Claim)
	return goal, ok
}
