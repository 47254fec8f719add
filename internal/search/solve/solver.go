package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// Limits on one search.
const (
	maxAtoms  = 2000
	maxDegree = 12  // of a product
	maxBits   = 900 // of a number; the checker allows a little more
)

// exhausted is the panic of a search that passes a limit or runs out of steps.
type exhausted struct{}

// A style says what a search is best at.
type style uint8

const (
	// patient compares factors before it brings in new products, and keeps shift counts open. It suits claims about order.
	patient style = iota
	// eager multiplies equations out at once, and goes through the values of cofactors. It suits identities and congruences.
	eager
	// boxed fixes factors, since every variable is bounded and only a counterexample is wanted.
	boxed
)

// A solver looks for a contradiction between a goal's givens and the opposite of its claim.
type solver struct {
	goal   check.Goal
	style  style
	budget *effort.Budget
	proof  check.Proof
	unit   *fact    // 1 >= 0
	found  *witness // a counterexample, which ends the search

	problem
	tableau
	branch
	history
}

// A problem is a goal as atoms and facts. Lemmas add to it, and nothing takes from it.
type problem struct {
	values    map[*ir.Expr]sum
	atoms     []*atom
	interned  map[uint64][]*atom // by hash
	premises  []*fact            // the givens, and the opposite of the claim
	assumed   []*fact            // those, and the lemmas
	universal []*fact            // those, and what holds of atoms on every branch
	stated    map[string]bool    // the lemmas
	origin    origin             // of the atoms that are made next

	widestCoef    int // of the goal, in bits
	highestDegree int // likewise
}

// A history keeps a search from repeating what did not help.
type history struct {
	probed      map[uint64]int // by a supposition's hash, the epoch in which it was last tried
	epoch       int            // advances with each split, and each return from one
	wholeSplits int            // on linear branches
	bitWork     int            // that the checker will need for the rules Words and Carries
	wasted      int            // steps spent on trying those in vain
}

func newSolver(goal check.Goal, style style, budget *effort.Budget) *solver {
	s := &solver{
		goal: goal, style: style, budget: budget,
		proof:   check.Proof{Facts: []check.Fact{{}}, Assumed: len(goal.Given), Contrary: true},
		problem: problem{values: map[*ir.Expr]sum{}, interned: map[uint64][]*atom{}, stated: map[string]bool{}},
		tableau: newTableau(),
		branch:  branch{spread: map[column]int{}, horizon: maxAtoms, deepest: maxLevels},
		history: history{probed: map[uint64]int{}, epoch: 1},
	}
	s.newColumn(&unknown{}) // the empty product
	s.unit = s.record(check.Fact{Rule: check.Sum, N: 1}, one)

	for _, given := range goal.Given {
		s.assume(given)
	}
	s.assume(ir.New(ir.Not, goal.Claim))
	s.premises = slices.Clone(s.assumed)

	s.measure()
	for _, a := range s.atoms {
		if a.op == ir.Mod {
			s.addResidues(a)
		}
	}
	return s
}

// measure notes how large the goal's terms are, so that the search can keep its own in proportion.
func (s *solver) measure() {
	note := func(p sum, timesFactors int) {
		for _, e := range p {
			s.widestCoef = max(s.widestCoef, e.coef.bitLen())
			s.highestDegree = max(s.highestDegree, s.degree(e.column)+timesFactors)
		}
	}
	s.highestDegree = 2
	for _, p := range s.values {
		note(p, 0)
	}
	for _, a := range s.atoms {
		if a.op == ir.Mod {
			note(a.args[1], 1) // the divisor is multiplied by the quotient
		}
	}
}

// addResidues prepares for the remainder of a power by a small constant. That depends only on the
// remainder of its base, which so gets an atom whose few values can be told apart.
func (s *solver) addResidues(a *atom) {
	const smallDivisor = 12
	x, d := a.args[0], a.args[1]
	if n, isConstant := d.small(); !isConstant || n < 2 || n > smallDivisor {
		return
	}
	for _, e := range x {
		if atoms := s.unknowns[e.column].atoms; len(atoms) > 1 && atoms[0] == atoms[1] {
			s.division(s.atoms[atoms[0]].sum, d)
		}
	}
}

// isLinearGoal reports whether no product of atoms can arise.
func (s *solver) isLinearGoal() bool {
	isProduct := func(p sum) bool { return !s.isLinear(p) }
	multiplies := func(a *atom) bool {
		return a.op == ir.Div && !a.args[1].isConstant() || a.isShift() || slices.ContainsFunc(a.args, isProduct)
	}
	return !slices.ContainsFunc(s.atoms, multiplies) && !slices.ContainsFunc(s.premises, func(f *fact) bool { return isProduct(f.p) })
}

func (s *solver) spend(steps int) {
	if !s.budget.Spend(steps) {
		panic(exhausted{})
	}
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
