package simplify

import (
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A pass is a goal simplified once.
type pass struct {
	*simplifier
	rest poly       // the claim, simplified
	next check.Goal // the goal with that claim
}

// closed reports whether the pass proves its goal. A nil pass does not.
func (p *pass) closed() bool { return p != nil && (p.proof.Absurd != 0 || p.next.IsEvident()) }

// then ends the pass, and returns its proof continued by next.
func (p *pass) then(next ...*check.Proof) *check.Proof {
	proof := p.copyProof()
	proof.Next = next
	p.release()
	return proof
}

// size counts the atoms that are left.
func (p *pass) size() int { return len(p.reachable(p.rest)) }

// express returns a polynomial as the expression that the checker makes of it.
func (p *pass) express(q poly) *ir.Expr {
	return check.Express(check.Poly(q), func(id atomID) check.Atom { return p.proof.Atoms[id] })
}

// simplify makes a pass over a goal. It returns nil if numbers grew too large.
func (p *prover) simplify(goal check.Goal, style style) (result *pass) {
	attempt(func() {
		s := &pass{simplifier: newSimplifier(style, p.budget), next: check.Goal{Given: goal.Given, Claim: goal.Claim}}
		s.let = goal.Let
		s.assumeAll(goal.Given)
		if s.proof.Absurd == 0 {
			s.rest = s.operand(goal.Claim)
			s.proof.Rest = check.Poly(s.rest)
			s.next.Claim = s.express(s.rest)
		}
		result = s
	})
	return result
}

// cancel simplifies without spoiling any digit. It returns nil if numbers grew too large.
func (p *prover) cancel(goal check.Goal) *pass {
	first := p.simplify(goal, cancel)
	if first != nil && (first.closed() || first.size() <= 2*fewDivisions) {
		return first
	}
	// Digits that were cut in another order than they are joined cancel only once they are merged.
	nested := p.simplify(goal, nest)
	if nested != nil && (first == nil || nested.closed() || nested.size() < first.size()) {
		return nested
	}
	return first
}
