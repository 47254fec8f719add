package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/trusted/check"
)

// within looks for a counterexample at which the magnitude of variable k is at most limit(k).
func within(goal check.Goal, budget *effort.Budget, limit func(k int) integer) (found *witness) {
	attempt(func() {
		s := newSolver(goal, boxed, budget)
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

// A shrinker has the smallest counterexample so far.
type shrinker struct {
	goal       check.Goal
	budget     *effort.Budget
	best       *witness
	magnitudes []integer // of its variables
}

// smallest lowers the magnitudes of a counterexample's variables, with steps of its own.
func smallest(goal check.Goal, first *witness, done <-chan struct{}) *witness {
	k := shrinker{goal: goal, budget: &effort.Budget{Steps: shrinkSteps, Done: done}}
	k.keep(first)

	// All together first, so that one is not made small at the cost of another.
	for bits := 1; len(k.magnitudes) > 1 && bits < slices.MaxFunc(k.magnitudes, integer.cmp).bitLen()-1; bits += 1 + bits/2 {
		k.improves(func(int) integer { return twoToThe(bits) })
	}
	for variable := range k.magnitudes {
		k.bisect(variable)
	}
	return k.best
}

func (k *shrinker) keep(found *witness) {
	k.best = found
	k.magnitudes = nil
	for _, a := range found.variables() {
		k.magnitudes = append(k.magnitudes, found.atom(a).abs())
	}
}

// improves looks for a counterexample within limits, and keeps it.
func (k *shrinker) improves(limit func(variable int) integer) bool {
	var found *witness
	k.budget.Lend(shrinkStepsOfOne, func(loan *effort.Budget) { found = within(k.goal, loan, limit) })
	if found != nil {
		k.keep(found)
	}
	return found != nil
}

// bisect lowers one variable, and lets no other grow.
func (k *shrinker) bisect(variable int) {
	var low integer // no magnitude below it was found to do
	for low.cmp(k.magnitudes[variable]) < 0 && k.budget.Steps > 0 {
		// Far below the present value, squaring gets there sooner than halving.
		half := low.add(k.magnitudes[variable]).div(whole(2))
		limits := slices.Clone(k.magnitudes)
		limits[variable] = slices.MinFunc([]integer{half, twoToThe(2 * low.bitLen()).sub(whole(1))}, integer.cmp)
		if !k.improves(func(j int) integer { return limits[j] }) {
			low = limits[variable].add(whole(1))
		}
	}
}
