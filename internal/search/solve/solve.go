// Package solve decides goals as an SMT solver does: it supposes that the claim is false, and looks for
// values at which it is, or for a contradiction. It is not trusted, and writes each contradiction as a
// proof for package check.
//
// Every operation but a sum or a product becomes an atom, and every monomial an unknown of a linear program.
// The search solves that program, finds something that the solution gets wrong, and rules it out by a new
// fact or by a split:
//
//	a comparison, a where or a divisor   by its cases (cases.go)
//	a bit operation                      by the checker's rules for bits (bits.go), or a lemma (lemmas.go)
//	a product                            by multiplying facts (multiply.go), or comparing factors (order.go)
//	a fraction                           by a split in a good basis of the integers (lattice.go)
//
// search.go has the loop, branch.go the suppositions, and simplex.go the linear program. A solution of
// that is called the model.
package solve

import (
	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
)

// A Result has a proof, a point at which the goal seems to fail, or neither.
type Result struct {
	Proof *check.Proof
	Point *Point
}

// Goal tries to decide a goal. If shrinks is set, it moves a point as near to 0 as it can, with steps of its own.
func Goal(goal check.Goal, budget *effort.Budget, shrinks bool) (result Result) {
	var found *valuation
	search := func(style style, budget *effort.Budget) {
		s := newSolver(goal, style, budget)
		if style == patient && s.isLinearGoal() { // then the styles do not differ, and one search gets all the steps
			return
		}
		absurd := s.run()
		if absurd != nil {
			s.Proof.Absurd = absurd.id
			result.Proof = s.Written()
		}
		found = s.found
	}

	budget.Lend(budget.Steps/2, func(loan *effort.Budget) { poly.Attempt(func() { search(patient, loan) }) })
	if result.Proof == nil && found == nil {
		poly.Attempt(func() { search(eager, budget) })
	}
	if found != nil && shrinks {
		found = smallest(goal, found, budget.Done)
	}
	result.Point = found.point()
	return result
}

// Counterexample looks for a point at which a goal fails, in ever larger boxes around 0. A search for a
// proof can wander off among large numbers and miss it.
func Counterexample(goal check.Goal, budget *effort.Budget) *Point {
	for _, bits := range []int{2, 4, 8, 17, 34} {
		var found *valuation
		budget.Lend(budget.Steps/3, func(loan *effort.Budget) {
			found = within(goal, loan, func(int) poly.Int { return poly.TwoToThe(bits) })
		})
		if found != nil {
			return smallest(goal, found, budget.Done).point()
		}
	}
	return nil
}
