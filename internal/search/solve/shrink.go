package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
)

// within looks for a counterexample at which the magnitude of variable k is at most limit(k).
func within(goal check.Goal, budget *effort.Budget, limit func(k int) poly.Int) (found *valuation) {
	poly.Attempt(func() {
		s := newSolver(goal, boxed, budget)
		for k, a := range s.variables() {
			for _, p := range []poly.Sum{a.Sum, a.Sum.Neg()} {
				if s.level < maxLevels/2 {
					s.premises = append(s.premises, s.suppose(p.Add(poly.Constant(limit(k)))))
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

// A shrinker has the smallest counterexample so far.
type shrinker struct {
	goal       check.Goal
	budget     *effort.Budget
	best       *valuation
	magnitudes []poly.Int // of its variables
}

// smallest lowers the magnitudes of a counterexample's variables, with steps of its own.
func smallest(goal check.Goal, first *valuation, done <-chan struct{}) *valuation {
	k := shrinker{goal: goal, budget: &effort.Budget{Steps: shrinkSteps, Done: done}}
	k.keep(first)

	// All together first, so that one is not made small at the cost of another.
	for bits := 1; len(k.magnitudes) > 1 && bits < slices.MaxFunc(k.magnitudes, poly.Int.Cmp).BitLen()-1; bits += 1 + bits/2 {
		k.improves(func(int) poly.Int { return poly.TwoToThe(bits) })
	}
	for variable := range k.magnitudes {
		k.bisect(variable)
	}
	return k.best
}

func (k *shrinker) keep(found *valuation) {
	k.best = found
	k.magnitudes = nil
	for _, a := range found.variables() {
		k.magnitudes = append(k.magnitudes, found.atom(a).Abs())
	}
}

// improves looks for a counterexample within limits, and keeps it.
func (k *shrinker) improves(limit func(variable int) poly.Int) bool {
	var found *valuation
	k.budget.Lend(shrinkStepsOfOne, func(loan *effort.Budget) { found = within(k.goal, loan, limit) })
	if found != nil {
		k.keep(found)
	}
	return found != nil
}

// bisect lowers one variable, and lets no other grow.
func (k *shrinker) bisect(variable int) {
	var low poly.Int // no magnitude below it was found to do
	for low.Cmp(k.magnitudes[variable]) < 0 && k.budget.Steps > 0 {
		// Far below the present value, squaring gets there sooner than halving.
		half := low.Add(k.magnitudes[variable]).Div(poly.IntOf(2))
		limits := slices.Clone(k.magnitudes)
		limits[variable] = slices.MinFunc([]poly.Int{half, poly.TwoToThe(2 * low.BitLen()).Plus(-1)}, poly.Int.Cmp)
		if !k.improves(func(j int) poly.Int { return limits[j] }) {
			low = limits[variable].Plus(1)
		}
	}
}
