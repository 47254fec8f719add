package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// maxAtoms limits the atoms of one search.
const maxAtoms = 2000

var limits = poly.Limits{Atoms: maxAtoms, Degree: 12, Wide: true}

// A style says what a search is best at.
type style uint8

const (
	// patient compares factors before it brings in new products, and keeps shift counts open. It suits claims about order.
	patient style = iota
	// eager multiplies equations out at once, and goes through the values of cofactors. It suits equalities and congruences.
	eager
	// boxed fixes factors, since every variable is bounded and only a counterexample is wanted.
	boxed
)

// A solver looks for a contradiction between a goal's givens and the opposite of its claim.
type solver struct {
	*poly.Evaluator
	goal  check.Goal
	style style
	unit  *fact      // 1 >= 0
	found *valuation // a counterexample, which ends the search

	problem
	tableau
	branch
	history
}

// A problem is a goal as atoms and facts. Lemmas add to it, and nothing takes from it.
type problem struct {
	atoms     []*atom         // by ID
	premises  []*fact         // the givens, and the opposite of the claim
	assumed   []*fact         // those, and the lemmas
	universal []*fact         // those, and what holds of atoms on every branch
	stated    map[string]bool // the lemmas
	origin    origin          // of the atoms that are made next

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
	s := blankSolver(poly.NewTable(budget, limits))
	s.goal = goal
	s.style = style
	s.Let = goal.Let
	s.Proof.Assumed = len(goal.Given)
	s.Proof.Contrary = true

	for _, given := range goal.Given {
		s.Assume(given, s.assume)
	}
	s.Assume(ir.New(ir.Not, goal.Claim), s.assume)
	s.premises = slices.Clone(s.assumed)

	s.measure()
	for _, a := range s.atoms {
		if a.Op == ir.Mod {
			s.addResidues(a)
		}
	}
	return s
}

// blankSolver returns a solver with no goal, and with an unknown for each monomial that the table has or gets.
func blankSolver(table *poly.Table) *solver {
	s := &solver{
		problem: problem{stated: map[string]bool{}},
		tableau: tableau{slacks: map[uint64][]*unknown{}},
		branch:  branch{spread: map[*poly.Monomial]int{}, horizon: maxAtoms, deepest: maxLevels},
		history: history{probed: map[uint64]int{}, epoch: 1},
	}
	s.Evaluator = poly.NewEvaluator(table, strategy{s})
	s.OnAtom = s.addAtom
	s.OnMonomial = s.addUnknown
	for _, m := range s.Monomials {
		s.addUnknown(m)
	}
	s.unit = s.record(check.Fact{Rule: check.Sum, N: 1}, poly.One)
	return s
}

// assume adds to the facts that hold on every branch.
func (s *solver) assume(assumption poly.Assumption) {
	f := s.record(assumption.Step, assumption.Sum)
	f.equation = assumption.IsEquation
	s.assumed = append(s.assumed, f)
	s.universal = append(s.universal, f)
}

// measure notes how large the goal's terms are, so that the search can keep its own in proportion.
func (s *solver) measure() {
	note := func(p poly.Sum, timesFactors int) {
		for _, term := range p {
			s.widestCoef = max(s.widestCoef, term.Coef.BitLen())
			s.highestDegree = max(s.highestDegree, term.Of.Degree()+timesFactors)
		}
	}
	s.highestDegree = 2
	for _, p := range s.Values {
		note(p, 0)
	}
	for _, a := range s.atoms {
		if a.Op == ir.Mod {
			note(a.Args[1], 1) // the divisor is multiplied by the quotient
		}
	}
}

// addResidues prepares for the remainder of a power by a small constant. That depends only on the
// remainder of its base, which so gets an atom whose few values can be told apart.
func (s *solver) addResidues(a *atom) {
	const smallDivisor = 12
	d := a.Args[1]
	if n, isConstant := d.Int64(); !isConstant || n < 2 || n > smallDivisor {
		return
	}
	for _, term := range a.Args[0] {
		if atoms := term.Of.Factors; len(atoms) > 1 && atoms[0] == atoms[1] {
			s.Division(s.atoms[atoms[0]].Sum, d)
		}
	}
}

func hasProduct(p poly.Sum) bool { return !p.IsLinear() }

// isLinearGoal reports whether no product of atoms can arise.
func (s *solver) isLinearGoal() bool {
	multiplies := func(a *atom) bool {
		return a.Op == ir.Div && !a.Args[1].IsConstant() || a.IsShift() || slices.ContainsFunc(a.Args, hasProduct)
	}
	return !slices.ContainsFunc(s.atoms, multiplies) && !slices.ContainsFunc(s.premises, func(f *fact) bool { return hasProduct(f.p) })
}
