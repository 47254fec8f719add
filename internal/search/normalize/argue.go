package normalize

import (
	"maps"
	"slices"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// Each size is made from the one before, so a long chain has many facts, and sizes that nest deeply. To
// keep every proof short, it sees only a few levels of its claim, and the facts about those. What lies
// deeper is an unknown, with a lemma for its lower bound. That lemma is proved once, in the same way.

const (
	visibleLevels  = 3  // of operations other than + - and *
	maxPickedFacts = 48 // for one proof, beside lower bounds
)

// A form that is not proved within its steps is not used. A program that uses up the reserve is refused.
const (
	proofSteps   = 200_000   // for one proof
	nodeSteps    = 500       // more for each node of its claim
	reserveSteps = 8_000_000 // for all proofs
	incomeSteps  = 2_000     // that each proof adds to the reserve
)

// An arguer proves that forms are right. It knows facts by their positions.
type arguer struct {
	leastOf func(atom *ir.Expr) (int64, bool)

	facts       []*ir.Expr
	lowerBounds map[*ir.Expr]int   // the latest for each atom
	mentions    map[*ir.Expr][]int // the other facts about an atom
	attempted   map[*ir.Expr]int64 // the bound of the latest lemma about an atom
	heights     map[*ir.Expr]int
	reserve     int
}

func newArguer(leastOf func(*ir.Expr) (int64, bool)) arguer {
	return arguer{
		leastOf: leastOf, lowerBounds: map[*ir.Expr]int{}, mentions: map[*ir.Expr][]int{},
		attempted: map[*ir.Expr]int64{}, heights: map[*ir.Expr]int{}, reserve: reserveSteps,
	}
}

func (a *arguer) isExhausted() bool { return a.reserve < proofSteps }

// Argue returns a step that shows a claim, after those for its lemmas. It tries more levels if few will not do.
func (a *arguer) Argue(claim *ir.Expr, facts []*ir.Expr) []parser.Step {
	a.catchUp(facts)
	steps, proved := a.argue(nil, claim, visibleLevels)
	if !proved && a.height(claim) > visibleLevels {
		steps, _ = a.argue(steps, claim, 4*visibleLevels)
	}
	return steps
}

// catchUp notes the facts that are new. If the checker has rejected a lemma, it and those after it are
// missing from them, so the positions are learnt afresh.
func (a *arguer) catchUp(facts []*ir.Expr) {
	last := len(a.facts) - 1
	if last >= len(facts) || last >= 0 && a.facts[last] != facts[last] {
		a.facts = nil
		clear(a.lowerBounds)
		clear(a.mentions)
	}
	for _, fact := range facts[len(a.facts):] {
		a.note(fact)
	}
}

// argue appends the lemmas for a claim, and the step that shows it if one is found.
func (a *arguer) argue(steps []parser.Step, claim *ir.Expr, levels int) ([]parser.Step, bool) {
	view := a.look(claim, levels)
	for _, atom := range view.atoms {
		if view.hides(atom) {
			steps = a.bound(steps, atom)
		}
	}

	step := parser.Step{Claim: claim, From: view.pickFacts(), Unknowns: view.unknowns()}
	goal, _ := step.Goal(a.facts)
	wanted := proofSteps
	ir.Walk(func(*ir.Expr) { wanted += nodeSteps }, goal.Claim)
	a.reserve += incomeSteps
	budget := &effort.Budget{Steps: min(wanted, a.reserve)}
	a.reserve -= budget.Steps
	proof, err := simplify.Prove(goal, budget, nil)
	a.reserve += max(budget.Steps, 0)
	if err != nil {
		return steps, false
	}
	step.Proof = proof
	return append(steps, step), true
}

// bound appends the lemma for an atom's lower bound, unless it was tried before.
func (a *arguer) bound(steps []parser.Step, atom *ir.Expr) []parser.Step {
	least, bounded := a.leastOf(atom)
	if last, tried := a.attempted[atom]; !bounded || tried && last == least {
		return steps
	}
	a.attempted[atom] = least
	lemma := ir.New(ir.Ge, atom, ir.Int(least))
	steps, proved := a.argue(steps, lemma, visibleLevels)
	if proved {
		a.note(lemma)
	}
	return steps
}

// note files a new fact under its atoms. A lower bound replaces the last, which was weaker.
func (a *arguer) note(fact *ir.Expr) {
	position := len(a.facts)
	a.facts = append(a.facts, fact)
	if fact.Op == ir.Ge && isAtom(fact.Args[0]) && fact.Args[1].Op == ir.Const {
		a.lowerBounds[fact.Args[0]] = position
	}
	if fact.Op == ir.Ge && fact.Args[0].Op == ir.Name && fact.Args[1].Op == ir.Const {
		return
	}
	for _, atom := range a.look(fact, visibleLevels).atoms {
		a.mentions[atom] = append(a.mentions[atom], position)
	}
}

// isAtom reports whether e is an open size, or an operation that is not multiplied out or a test.
func isAtom(e *ir.Expr) bool {
	return e.Op != ir.Const && e.Op != ir.Add && e.Op != ir.Sub && e.Op != ir.Mul && !e.IsBoolean()
}

// height returns how many operations that are atoms nest in e.
func (a *arguer) height(e *ir.Expr) int {
	height, known := a.heights[e]
	if known || len(e.Args) == 0 {
		return height
	}
	for _, arg := range e.Args {
		height = max(height, a.height(arg))
	}
	if isAtom(e) {
		height++
	}
	a.heights[e] = height
	return height
}

// A view is what one proof sees.
type view struct {
	*arguer
	levels map[*ir.Expr]int // how many are visible under each node that was met
	atoms  []*ir.Expr       // in the order met
}

func (a *arguer) look(e *ir.Expr, levels int) *view {
	v := &view{arguer: a, levels: map[*ir.Expr]int{}}
	v.add(e, levels)
	return v
}

// add makes some levels of e visible, and all of each part that is shallow.
func (v *view) add(e *ir.Expr, levels int) {
	if v.height(e) <= visibleLevels {
		levels = visibleLevels + 1
	}
	before, met := v.levels[e]
	if e.Op == ir.Const || met && before >= levels {
		return
	}
	v.levels[e] = levels
	if isAtom(e) && !met {
		v.atoms = append(v.atoms, e)
	}
	if v.hides(e) {
		return
	}
	if isAtom(e) {
		levels--
	}
	for _, arg := range e.Args {
		v.add(arg, levels)
	}
}

func (v *view) hides(e *ir.Expr) bool { return isAtom(e) && v.levels[e] == 0 }

func (v *view) unknowns() []*ir.Expr {
	return slices.DeleteFunc(slices.Clone(v.atoms), func(atom *ir.Expr) bool { return !v.hides(atom) })
}

// pickFacts returns the latest facts about the atoms in view, then those about the atoms in those facts,
// and so on. Each may rely on those before it, so they come in order, after the bounds of open sizes.
func (v *view) pickFacts() []int {
	var bounds []int
	others := map[int]bool{}
	for i := 0; i < len(v.atoms); i++ {
		atom := v.atoms[i]
		if position, bounded := v.lowerBounds[atom]; bounded && atom.Op == ir.Name {
			bounds = append(bounds, position)
		} else if bounded {
			others[position] = true
		}
		for _, position := range slices.Backward(v.mentions[atom]) {
			if len(others) >= maxPickedFacts {
				break
			}
			others[position] = true
			v.add(v.facts[position], 0)
		}
	}
	return append(bounds, slices.Sorted(maps.Keys(others))...)
}
