package simplify

import (
	"math"
	"slices"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/search/solve"
	"github.com/tlc/tlc/internal/trusted/check"
)

const (
	// maxCaseDepth stops splits that teach nothing.
	maxCaseDepth = 96
	// caseSolverSteps is what the solver may spend on a case that rewriting leaves open.
	caseSolverSteps = 150_000
)

// prove cancels, then normalises, then splits cases.
func (p *prover) prove(goal check.Goal, depth int) (*check.Proof, bool) {
	if goal.IsEvident() {
		return nil, true
	}
	first := firstPass(goal, p.budget)
	if first == nil { // its numbers pass 64 bits
		proof := p.solveCase(goal)
		return proof, proof != nil
	}
	if depth > maxCaseDepth {
		return nil, false
	}
	if first.closed() {
		return first.then(), true
	}

	if p.enumerates {
		if variable := first.smallestIn(first.rest); variable != nil {
			return p.enumerate(first, variable, depth)
		}
	} else if depth == 0 && p.splits {
		p.spare(first.enumerationCost())
	}

	// Split before normalising, so that each case can still cancel. Only the whole goal is worth a try first.
	on := first.sharpSplit()
	var second *pass
	if on == nil || depth == 0 {
		second = newPass(first.next, normalise, p.budget)
	}
	if second.closed() {
		return first.then(second.then()), true
	}

	p.refuted = p.findsCounterexample(first, depth)
	switch {
	case p.refuted || !p.splits:
		return nil, false
	case on != nil:
		return p.split(first, on, depth)
	case second == nil:
		return p.finish(first, depth)
	}
	proof, proved := p.finish(second, depth)
	return first.then(proof), proved
}

// enumerationCost estimates the steps that going through every point takes. It is math.MaxInt if they are too many.
func (p *pass) enumerationCost() int {
	cost := int64(len(p.Values))
	for _, variable := range p.variablesIn(p.rest) {
		if variable.values() > maxEnumeration || cost*variable.values() > math.MaxInt32 {
			return math.MaxInt
		}
		cost *= variable.values()
	}
	return int(cost)
}

// spare sets steps aside for an enumeration, if the budget has plenty for it.
func (p *prover) spare(cost int) {
	const leastForSplits = 50_000
	if available := p.budget.Steps - leastForSplits; cost < available/3 {
		p.spared = available - cost
		p.budget.Steps -= p.spared
	}
}

// finish goes on with a case that rewriting has left open: by the best split there is, or by the solver.
func (p *prover) finish(s *pass, depth int) (*check.Proof, bool) {
	if on := s.sharpSplit(); on != nil {
		return p.split(s, on, depth)
	}
	proof := p.solveCase(s.next)
	if proof != nil || p.refuted {
		return s.then(proof), !p.refuted
	}
	if variable := s.smallVariable(); variable != nil {
		return p.enumerate(s, variable, depth)
	}
	on := s.bluntSplit()
	if on == nil {
		on = s.gapSplit()
	}
	if on == nil {
		return nil, false
	}
	return p.split(s, on, depth)
}

// solveCase returns the solver's proof of a case, or nil. Once it has failed on one it is likely to fail
// on the others, so it gets another chance only for each variable that enumeration has fixed.
func (p *prover) solveCase(goal check.Goal) (proof *check.Proof) {
	if !p.splits || p.solverFailures > len(p.fixed.Sizes)+len(p.fixed.Index) {
		return nil
	}
	p.budget.Lend(min(caseSolverSteps, p.budget.Steps/4), func(loan *effort.Budget) { proof = p.solve(goal, loan) })
	if proof == nil {
		p.solverFailures++
	}
	return proof
}

// split proves the case in which on is 0 or more, and the other.
func (p *prover) split(s *pass, on poly.Sum, depth int) (*check.Proof, bool) {
	split := &check.Split{On: on.ForProof(), At: s.placeFor(on)}
	condition := s.express(on)
	// A case can be forgotten, if it simplifies to other atoms as a given than it did in the claim.
	text := condition.String()
	if slices.Contains(p.cases, text) {
		return nil, false
	}
	p.cases = append(p.cases, text)
	defer func() { p.cases = p.cases[:len(p.cases)-1] }()

	// If one case fails, the other is still worth a search for a counterexample.
	yes, yesProved := p.prove(s.next.Case(condition, false, split.At), depth+1)
	if !yesProved && (p.refutes == nil || p.refuted) {
		return nil, false
	}
	no, noProved := p.prove(s.next.Case(condition, true, split.At), depth+1)
	proof := s.then(yes, no)
	proof.Split = split
	return proof, yesProved && noProved
}

// enumerate proves a case for each value of a variable.
func (p *prover) enumerate(s *pass, variable *atom, depth int) (*check.Proof, bool) {
	low := variable.assumed[poly.Lower]
	high := variable.assumed[poly.Upper]
	r, _ := between(low, high)
	var cases []*check.Proof
	if p.fixed.Sizes == nil {
		p.fixed = solve.NewPoint()
	}
	defer p.fixed.Unset(variable.Head)
	for step := range variable.values() {
		n := r.Low + step
		p.fixed.Set(variable.Head, n)
		s.Spend(len(s.Values))
		proof, proved := p.prove(s.next.Where(variable.Head, n), depth+1)
		if !proved {
			return nil, false
		}
		cases = append(cases, proof)
	}
	proof := s.then(cases...)
	proof.Each = &check.Each{Atom: variable.ID, From: r.Low, Low: low.why, High: high.why}
	return proof, true
}

// findsCounterexample tries the first and last points of a case, and any at which two reads part.
// For the whole goal it also tries the places where its tests change.
func (p *prover) findsCounterexample(s *pass, depth int) bool {
	refutesAt := func(from poly.Side, also ...poly.Sum) bool {
		point, found := s.findPoint(from, also...)
		if found {
			p.consider(&point)
		}
		return p.refuted
	}
	if p.refutes == nil {
		return false
	}
	if refutesAt(poly.Lower) || refutesAt(poly.Upper) {
		return true
	}
	if depth == 0 && slices.ContainsFunc(s.edges(), func(edge poly.Sum) bool { return refutesAt(poly.Lower, edge, edge.Neg()) }) {
		return true
	}
	gap := s.gap()
	return len(gap) > 0 && (refutesAt(poly.Lower, gap.Plus(-1)) || refutesAt(poly.Lower, gap.Opposite()))
}
