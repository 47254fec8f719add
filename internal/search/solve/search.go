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

	fewBits   = 7 // of a value that is worth a case for each that it can be
	maxRounds = 6 // of multiplying facts, between two splits
)

// exhausted is the panic of a search that passes a limit or runs out of steps.
type exhausted struct{}

// A solver looks for a contradiction between a goal's givens and the opposite of its claim.
type solver struct {
	goal   check.Goal
	budget *effort.Budget
	proof  check.Proof
	unit   *fact // 1 >= 0

	// The goal as atoms and facts. Lemmas add to these, and nothing takes from them.
	values        map[*ir.Expr]sum
	atoms         []*atom
	interned      map[uint64][]*atom
	premises      []*fact // the givens, and the opposite of the claim
	assumed       []*fact // those, and the lemmas
	universal     []*fact // those, and what holds of atoms on every branch
	stated        map[string]bool
	generation    int  // of the atoms that are made next
	auxiliary     bool // likewise
	widestCoef    int  // in bits
	highestDegree int
	isEager       bool // to multiply equations
	isBoxed       bool // every variable is bounded, and the search is for a counterexample

	// The linear program.
	unknowns []*unknown
	products map[productKey]column
	slacks   map[uint64][]*unknown
	rows     []*row
	loosened []*unknown // since the last backtrack began

	// The present branch. undo has a function that takes back each change to it.
	level    int // how many suppositions are open
	undo     []func()
	asserted int        // how many of the universal facts
	bounded  []*unknown // those with a bound
	decided  []*fact    // suppositions and denials
	spread   map[column]int
	conflict *fact // a negative constant, once the branch has one
	model    model
	horizon  check.AtomID // the first atom that the search leaves alone
	deepest  int          // the last level on which it may split
	relevant []*atom

	found       *witness
	probed      map[uint64]int // on which branch each supposition was last tried
	branch      int            // counts the splits
	wholeSplits int            // so far, on linear branches
	bitWork     int            // that the checker will need for the rules Words and Carries
	wasted      int            // steps spent on trying those in vain
}

func newSolver(goal check.Goal, budget *effort.Budget) *solver {
	s := &solver{
		goal: goal, budget: budget, branch: 1, horizon: maxAtoms, deepest: maxLevels,
		proof:  check.Proof{Facts: []check.Fact{{}}, Assumed: len(goal.Given), Contrary: true},
		values: map[*ir.Expr]sum{}, interned: map[uint64][]*atom{}, stated: map[string]bool{},
		products: map[productKey]column{}, slacks: map[uint64][]*unknown{}, spread: map[column]int{}, probed: map[uint64]int{},
	}
	s.newColumn(&unknown{})
	s.unit = s.record(check.Fact{Rule: check.Sum, N: 1}, one)
	for _, given := range goal.Given {
		s.assume(given)
	}
	s.assume(ir.New(ir.Not, goal.Claim))
	s.premises = slices.Clone(s.assumed)

	s.highestDegree = 2
	for _, p := range s.values {
		for _, e := range p {
			s.widestCoef = max(s.widestCoef, e.coef.bitLen())
			s.highestDegree = max(s.highestDegree, s.degree(e.column))
		}
	}
	for _, a := range s.atoms {
		if a.op == ir.Mod {
			s.noteDivision(a)
		}
	}
	return s
}

// noteDivision prepares for a remainder. A polynomial's remainder by a small constant depends only on
// those of its atoms, so these get atoms too, whose few values can be told apart.
func (s *solver) noteDivision(a *atom) {
	const smallDivisor = 12
	x, d := a.args[0], a.args[1]
	for _, e := range d {
		s.widestCoef = max(s.widestCoef, e.coef.bitLen())
		s.highestDegree = max(s.highestDegree, s.degree(e.column)+1)
	}
	if n, isConstant := d.small(); !isConstant || n < 2 || n > smallDivisor {
		return
	}
	for _, e := range x {
		if atoms := s.unknowns[e.column].atoms; len(atoms) > 1 && atoms[0] == atoms[1] {
			s.division(s.atoms[atoms[0]].sum, d)
		}
	}
}

func (s *solver) spend(steps int) {
	if !s.budget.Spend(steps) {
		panic(exhausted{})
	}
}

func (s *solver) onUndo(takeBack func()) { s.undo = append(s.undo, takeBack) }

// push appends to a list of the present branch.
func push[T any](s *solver, list *[]T, item T) {
	*list = append(*list, item)
	s.onUndo(func() { *list = (*list)[:len(*list)-1] })
}

// refute returns an absurdity that follows from the present branch. It returns nil if it finds a
// counterexample, or nothing more to try.
func (s *solver) refute() *fact {
	for s.propagate() {
		if s.isCounterexample(s.modelValue) {
			return nil
		}
		s.findRelevant()
		split, progress := s.advance()
		switch {
		case s.found != nil:
			return nil
		case progress:
			continue
		}
		if split == nil || s.level > s.deepest || !s.branchOn(split) {
			return nil
		}
	}
	return s.conflict
}

// branchOn refutes a supposition, and reports whether it could.
func (s *solver) branchOn(p sum) bool {
	s.branch++
	closed := s.probe(p, func() bool { return s.refute() == nil })
	s.branch++
	return closed
}

// validateDivisor tries to show that the first divisor which may not be positive is, from the atoms before
// its division alone. Otherwise the search would wander through all the later ones, on a branch where
// they mean nothing. It reports whether it tried.
func (s *solver) validateDivisor(split sum) bool {
	const mostSplits = 6
	i := slices.IndexFunc(s.atoms, func(a *atom) bool { return a.op == ir.Div && a.args[1].neg().equal(split) })
	if i < 0 || s.horizon < maxAtoms || !s.isFresh(split) {
		return false
	}
	s.horizon, s.deepest = check.AtomID(i), s.level+mostSplits
	branch := s.branch
	closed := s.branchOn(split)
	s.horizon, s.deepest = maxAtoms, maxLevels
	if !closed {
		s.branch = branch
		s.probed[split.hash()] = branch
	}
	return true
}

// advance rules out the model: by new facts if it can, and otherwise by a split. Steps that come to an
// end are tried before those that might not.
func (s *solver) advance() (split sum, progress bool) {
	if split := s.caseSplit(); split != nil {
		return split, s.validateDivisor(split)
	}
	if s.describePowers() || s.defineOperations() {
		return nil, true
	}
	if split, progress := s.advanceBits(); split != nil || progress {
		return split, progress
	}
	if s.matchOperations() || s.evaluateOperations(fewBits) {
		return nil, true
	}
	if s.conflict != nil || s.completeEquations() || !s.isEager && s.orderPowers() {
		return nil, true
	}
	if len(s.wrongProducts()) > 0 {
		return s.advanceProducts()
	}
	if split := s.wholeSplit(); split != nil {
		s.wholeSplits++
		return split, false
	}
	return nil, s.orderPowers() || s.evaluateOperations(maxBits)
}

// propagate draws the conclusions that need no split. It reports whether the branch is still open,
// and then there is a model.
func (s *solver) propagate() bool {
	for round := 0; ; round++ {
		before := s.asserted
		for ; s.asserted < len(s.universal); s.asserted++ {
			s.assert(s.universal[s.asserted])
		}
		s.onUndo(func() { s.asserted = before })
		for changes := -1; changes != len(s.undo); {
			changes = len(s.undo)
			s.settleAll()
		}
		if !s.isFeasible() {
			return false
		}
		s.readModel()
		if round == maxRounds || !s.multiplyFacts() {
			return true
		}
	}
}

// probe supposes p >= 0, and asks isOpen whether that branch is. If not, it asserts what follows
// without the supposition, and reports true. That is the opposite of p, or the conflict itself if it
// never needed p.
func (s *solver) probe(p sum, isOpen func() bool) bool {
	if s.level == maxLevels {
		return false
	}
	level, changes, decided := s.level, len(s.undo), len(s.decided)
	supposition := s.suppose(p)
	closed := !isOpen()
	conflict := s.conflict
	learnt := slices.Clone(s.decided[decided:])

	for _, takeBack := range slices.Backward(s.undo[changes:]) {
		takeBack()
	}
	s.undo = s.undo[:changes]
	s.level = level
	s.conflict = nil
	s.relax()
	if !closed {
		return false
	}

	if conflict.rests.has(level) {
		conflict = s.record(check.Fact{Rule: check.Deny}, p.opposite(), supposition, conflict)
		conflict.rests.flip(level)
		conflict.multiplied = false
	}
	for _, f := range append(learnt, conflict) {
		if !f.rests.has(level) {
			s.decide(f)
		}
	}
	return true
}

// suppose opens a branch on which p >= 0.
func (s *solver) suppose(p sum) *fact {
	supposition := s.record(check.Fact{Rule: check.Suppose, Poly: s.write(p)}, p)
	supposition.rests.flip(s.level)
	s.level++
	s.decide(supposition)
	return supposition
}

func (s *solver) decide(f *fact) {
	push(s, &s.decided, f)
	s.assert(f)
}
