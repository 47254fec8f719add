package simplify

import (
	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A pass is a goal simplified once.
type pass struct {
	*simplifier
	rest poly.Sum   // the claim, simplified
	next check.Goal // the goal with that claim
}

// closed reports whether the pass proves its goal. A nil pass does not.
func (p *pass) closed() bool { return p != nil && (p.isAbsurd() || p.next.IsEvident()) }

// then returns the pass's proof, continued by next.
func (p *pass) then(next ...*check.Proof) *check.Proof {
	proof := p.Written()
	proof.Next = next
	return proof
}

// size counts the atoms that are left.
func (p *pass) size() int { return len(p.Reachable(p.rest)) }

// express returns a narrow sum as the expression that the checker makes of it.
func (p *pass) express(q poly.Sum) *ir.Expr {
	return check.Express(q.ForProof(), func(id poly.AtomID) check.Atom { return p.atoms[id].ForProof() })
}

// newPass simplifies a goal. It returns nil if it runs out of steps, or numbers grow too large.
func newPass(goal check.Goal, style style, budget *effort.Budget) (result *pass) {
	poly.Attempt(func() {
		p := &pass{simplifier: newSimplifier(style, goal.Let, goal.Given, budget)}
		p.next = check.Goal{Given: goal.Given, Claim: goal.Claim}
		if !p.isAbsurd() {
			p.rest = p.Operand(goal.Claim)
			if !p.rest.IsNarrow() {
				return
			}
			p.Proof.Rest = p.rest.ForProof()
			p.next.Claim = p.express(p.rest)
		}
		result = p
	})
	return result
}

// firstPass is newPass in a style that spoils no digit.
func firstPass(goal check.Goal, budget *effort.Budget) *pass {
	first := newPass(goal, cancel, budget)
	if first != nil && (first.closed() || first.size() <= 2*fewDivisions) {
		return first
	}
	// Digits that were cut in another order than they are joined cancel only once they are merged.
	nested := newPass(goal, nest, budget)
	if nested != nil && (first == nil || nested.closed() || nested.size() < first.size()) {
		return nested
	}
	return first
}
