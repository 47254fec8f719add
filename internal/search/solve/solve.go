// Package solve decides goals as an SMT solver does: it supposes that the claim is false, and looks for
// values at which it is, or for a contradiction. It is not trusted, and writes each contradiction as a
// proof for package check.
//
// Every operation but a sum becomes an unknown of a linear program. The search solves that program,
// finds something that the solution gets wrong, and rules it out by a new fact or by a split:
//
//	a comparison, a where or a divisor   by its cases (cases.go)
//	a bit operation                      by the checker's rules for bits (bits.go), or a lemma (lemmas.go)
//	a product                            by multiplying facts (multiply.go), or comparing factors (order.go)
//	a fraction                           by a split in a good basis of the integers (lattice.go)
package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A Result has a proof, a point at which the goal seems to fail, or neither.
type Result struct {
	Proof *check.Proof
	Point *Point
}

// Goal tries to decide a goal. If shrinks is set, it moves a point as near to 0 as it can, with steps of its own.
func Goal(goal check.Goal, budget *effort.Budget, shrinks bool) (result Result) {
	var found *witness
	var isLinear bool
	search := func(eager bool, budget *effort.Budget) {
		attempt(func() {
			s := newSolver(goal, budget)
			s.isEager = eager
			if absurd := s.run(); absurd != nil {
				s.proof.Absurd = absurd.id
				result.Proof = &s.proof
			}
			found = s.found
		})
	}
	attempt(func() { isLinear = newSolver(goal, budget).isLinearGoal() })
	if !isLinear {
		budget.Lend(budget.Steps/2, func(loan *effort.Budget) { search(false, loan) })
	}
	if result.Proof == nil && found == nil {
		search(true, budget)
	}
	if found != nil && shrinks {
		found = smallest(goal, found, budget)
	}
	result.Point = found.point()
	return result
}

// isLinearGoal reports whether no product of atoms can arise.
func (s *solver) isLinearGoal() bool {
	return !slices.ContainsFunc(s.premises, func(f *fact) bool { return !s.isLinear(f.p) }) && !slices.ContainsFunc(s.atoms, func(a *atom) bool {
		isOpenDivision := a.op == ir.Div && !a.args[1].isConstant()
		return isOpenDivision || a.isShift() || slices.ContainsFunc(a.args, func(arg sum) bool { return !s.isLinear(arg) })
	})
}

// attempt runs a search until it ends, or passes a limit.
func attempt(search func()) {
	defer func() {
		if reason := recover(); reason != nil && reason != (exhausted{}) {
			panic(reason)
		}
	}()
	search()
}

// run starts by going through all values at once. That suits bit operations, and is worth a try on
// products too if the variables are short.
func (s *solver) run() *fact {
	if !s.propagate() || s.isCounterexample(s.modelValue) {
		return s.conflict
	}
	switch {
	case slices.ContainsFunc(s.atoms, func(a *atom) bool { return a.isBitwise() || a.isShift() || a.isTable() }):
		s.tryWords(s.budget.Steps * 3 / 4)
	case s.isEager && s.hasShortVariables() && !s.isLinearGoal():
		s.tryWords(s.budget.Steps / 2)
	}
	if s.found != nil {
		return nil
	}
	return s.refute()
}

func (s *solver) hasShortVariables() bool {
	const mostBits = 24 // in all
	bits := 0
	for _, a := range s.variables() {
		width, bounded := s.unknowns[a.sum[0].column].width()
		if !bounded {
			return false
		}
		bits += width.bitLen()
	}
	return bits <= mostBits
}

// Counterexample looks for a point at which a goal fails, in ever larger boxes around 0. A search for a
// proof can wander off among large numbers and miss it.
func Counterexample(goal check.Goal, budget *effort.Budget) *Point {
	for _, bits := range []int{2, 4, 8, 17, 34} {
		var found *witness
		budget.Lend(budget.Steps/3, func(loan *effort.Budget) {
			found = within(goal, loan, func(int) integer { return twoToThe(bits) })
		})
		if found != nil {
			return smallest(goal, found, budget).point()
		}
	}
	return nil
}

// within looks for a counterexample at which the magnitude of variable k is at most limit(k).
func within(goal check.Goal, budget *effort.Budget, limit func(k int) integer) (found *witness) {
	attempt(func() {
		s := newSolver(goal, budget)
		s.isBoxed = true
		for k, a := range s.variables() {
			for _, p := range []sum{a.sum, a.sum.neg()} {
				if s.level < maxLevels/2 {
					s.premises = append(s.premises, s.suppose(p.add(constant(limit(k)))))
				}
			}
		}
		s.run()
		found = s.found
	})
	return found
}

// Limits on making a counterexample small.
const (
	shrinkSteps      = 1_500_000
	shrinkStepsOfOne = 100_000
)

// smallest lowers the magnitudes of a counterexample's variables: all of them together, and then each by bisection.
func smallest(goal check.Goal, best *witness, search *effort.Budget) *witness {
	budget := &effort.Budget{Steps: shrinkSteps, Done: search.Done}
	magnitudes := func() (all []integer) {
		for _, a := range best.variables() {
			all = append(all, best.atom(a).abs())
		}
		return all
	}
	limits := magnitudes()
	improves := func(limit func(k int) integer) (better bool) {
		budget.Lend(shrinkStepsOfOne, func(loan *effort.Budget) {
			if found := within(goal, loan, limit); found != nil {
				best, better = found, true
				limits = magnitudes()
			}
		})
		return better
	}

	for bits := 1; len(limits) > 1 && bits < slices.MaxFunc(limits, integer.cmp).bitLen()-1; bits += 1 + bits/2 {
		improves(func(int) integer { return twoToThe(bits) })
	}
	for k := range limits {
		for low := (integer{}); low.cmp(limits[k]) < 0 && budget.Steps > 0; {
			// Far below the present value, doubling gets there sooner than halving.
			middle := slices.MinFunc([]integer{low.add(limits[k]).div(whole(2)), low.mul(low).add(low)}, integer.cmp)
			if !improves(func(j int) integer { return slices.Replace(slices.Clone(limits), k, k+1, middle)[j] }) {
				low = middle.add(whole(1))
			}
		}
	}
	return best
}
