package simplify

import (
	"errors"
	"maps"
	"slices"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/search/solve"
	"github.com/tlc/tlc/internal/trusted/check"
)

// Why Prove may fail.
var (
	ErrBudget  = errors.New("the search ran out of steps")
	ErrRefuted = errors.New("the claim is false")
	ErrStuck   = errors.New("no rewrite or case split applies")
)

// A Point gives values to a goal's variables.
type Point = solve.Point

// A method is one way to decide a goal.
type method uint8

const (
	byRewriting   method = iota // alone
	bySplitting                 // rewriting, in as many cases as it takes
	byEnumerating               // every point, if there are few enough
	byGuessing                  // that it fails at the least sizes and indices
	bySolving                   // package solve
	byBoxes                     // package solve's search for counterexamples
)

// A turn gives a method a percentage of the steps that are left.
type turn struct {
	method  method
	percent int
}

// Rewriting scales to long chains of steps, and the solver to hard arithmetic. Neither can tell early
// that it will fail, so on a claim about integers they take turns of growing length.
var (
	turnsOnIntegers = []turn{
		{byRewriting, 1}, {byGuessing, 100}, {bySolving, 2}, {bySplitting, 2}, {byBoxes, 2}, {bySolving, 10},
		{byEnumerating, 100}, {bySplitting, 15}, {bySolving, 55}, {byBoxes, 15}, {bySplitting, 100},
	}
	turnsOnTensors = []turn{{bySplitting, 100}, {bySolving, 25}}
)

// Prove searches for a proof. It shows refutes, if not nil, each point at which the goal seems to
// fail, and stops with ErrRefuted when that returns true.
func Prove(goal check.Goal, budget *effort.Budget, refutes func(Point) bool) (*check.Proof, error) {
	if goal.IsEvident() {
		return nil, nil
	}
	turns := turnsOnIntegers
	if goal.Let.Leaf != nil || goal.Claim.ReadsInput() {
		turns = turnsOnTensors
	}
	var finished []method // those that more steps would not help
	outcome := ErrStuck
	for _, turn := range turns {
		if budget.Steps <= 0 || slices.Contains(finished, turn.method) {
			continue
		}
		var proof *check.Proof
		var err error
		budget.Lend(int(int64(budget.Steps)*int64(turn.percent)/100), func(loan *effort.Budget) {
			proof, err = (&prover{budget: loan, refutes: refutes}).try(turn.method, goal)
		})
		switch {
		case err == nil || errors.Is(err, ErrRefuted):
			return proof, err
		case errors.Is(err, ErrStuck):
			finished = append(finished, turn.method)
		}
		outcome = err
	}
	if budget.Steps <= 0 {
		return nil, ErrBudget
	}
	return nil, outcome
}

// ProveDirectly proves a goal by rewriting alone.
func ProveDirectly(goal check.Goal, budget *effort.Budget) (*check.Proof, bool) {
	return (&prover{budget: budget}).run(goal)
}

// A prover takes one turn at a goal.
type prover struct {
	budget  *effort.Budget
	refutes func(Point) bool
	refuted bool

	splits         bool
	cases          []string // the splits that led here
	fixed          Point    // the variables being enumerated
	solverFailures int      // on cases

	// A goal with few points may spend on splits what enumerating them would take, and no more.
	spared     int
	enumerates bool
}

func (p *prover) try(method method, goal check.Goal) (proof *check.Proof, err error) {
	var proved bool
	allowed := p.budget.Steps
	switch method {
	case byRewriting:
		proof, proved = p.run(goal)
	case bySplitting:
		proof, proved = p.runInCases(goal)
	case byEnumerating:
		proof, proved = p.runPointByPoint(goal)
	case byGuessing:
		p.consider(new(solve.NewPoint()))
	case bySolving:
		proof = p.solve(goal, p.budget)
		proved = proof != nil
	case byBoxes:
		if p.refutes != nil {
			p.consider(solve.Counterexample(goal, p.budget))
		}
	}

	// The solver shares its steps out among its own searches, and so can run out with some left.
	ranOut := p.budget.Steps < 0 || method == byBoxes || method == bySolving && p.budget.Steps < allowed/2
	switch {
	case proved:
		return proof, nil
	case p.refuted:
		return nil, ErrRefuted
	case ranOut:
		return nil, ErrBudget
	}
	return nil, ErrStuck
}

func (p *prover) run(goal check.Goal) (proof *check.Proof, proved bool) {
	poly.Attempt(func() { proof, proved = p.prove(goal, 0) })
	return proof, proved
}

// runInCases splits, and if that fails enumerates with the steps that were set aside for it.
func (p *prover) runInCases(goal check.Goal) (*check.Proof, bool) {
	p.splits = true
	proof, proved := p.run(goal)
	p.budget.Steps += p.spared
	if proved || p.refuted || p.spared == 0 {
		return proof, proved
	}
	p.enumerates = true
	return p.run(goal)
}

// runPointByPoint enumerates, if that is within the budget.
func (p *prover) runPointByPoint(goal check.Goal) (*check.Proof, bool) {
	first := firstPass(goal, p.budget)
	if first == nil || first.enumerationCost() > p.budget.Steps {
		return nil, false
	}
	p.splits = true
	p.enumerates = true
	return p.run(goal)
}

// solve returns the solver's proof, or nil.
func (p *prover) solve(goal check.Goal, budget *effort.Budget) *check.Proof {
	result := solve.Goal(goal, budget, p.refutes != nil)
	p.consider(result.Point)
	return result.Proof
}

// consider shows a point, if there is one, to refutes. It adds the variables that enumeration has replaced by constants.
func (p *prover) consider(point *Point) {
	if point == nil || p.refutes == nil {
		return
	}
	maps.Copy(point.Sizes, p.fixed.Sizes)
	maps.Copy(point.Index, p.fixed.Index)
	p.refuted = p.refutes(*point) || p.refuted
}
