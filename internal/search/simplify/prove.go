package simplify

import (
	"errors"
	"slices"

	"github.com/tlc/tlc/internal/search/solve"
	"github.com/tlc/tlc/internal/trusted/check"
)

// Why Prove may fail.
var (
	ErrBudget  = errors.New("the search ran out of steps")
	ErrRefuted = errors.New("the claim is false")
	ErrStuck   = errors.New("no rewrite or case split applies")
)

// maxCaseDepth stops splits that teach nothing.
const maxCaseDepth = 96

// A Point gives values to a goal's variables.
type Point = solve.Point

// Prove searches for a proof: it cancels, then normalises, then splits cases. It shows refutes, if
// not nil, a point of each case that stays open, and stops with ErrRefuted when that returns true.
func Prove(goal check.Goal, budget *Budget, refutes func(Point) bool) (*check.Proof, error) {
	p := prover{budget: budget, refutes: refutes, splits: true}
	proof, proved := p.run(goal)
	if budget.Steps += p.spared; p.spared > 0 && !proved && !p.refuted {
		p.enumerates = true
		proof, proved = p.run(goal)
	}
	switch {
	case proved:
		return proof, nil
	case p.refuted:
		return nil, ErrRefuted
	case budget.Steps < 0:
		return nil, ErrBudget
	}
	return nil, ErrStuck
}

// ProveDirectly is Prove without case splits.
func ProveDirectly(goal check.Goal, budget *Budget) (*check.Proof, bool) {
	return (&prover{budget: budget}).run(goal)
}

func (p *prover) run(goal check.Goal) (proof *check.Proof, proved bool) {
	attempt(func() { proof, proved = p.prove(goal, 0) })
	return proof, proved
}

type prover struct {
	budget  *Budget
	refutes func(Point) bool
	cases   []string // the splits that led here
	refuted bool
	splits  bool
	fixed   Point // the variables being enumerated

	// A goal with few points may spend on splits what enumerating them would take, and no more.
	spared     int
	enumerates bool
}

// A pass is a goal simplified once.
type pass struct {
	*simplifier
	rest poly       // the claim, simplified
	next check.Goal // the goal with that claim
}

func (p *pass) closed() bool { return p != nil && (p.proof.Absurd != 0 || p.next.IsEvident()) }

// then ends the pass, and returns its proof continued by next.
func (p *pass) then(next ...*check.Proof) *check.Proof {
	proof := p.copyProof()
	proof.Next = next
	p.release()
	return proof
}

// simplify returns nil if numbers grew too large.
func (p *prover) simplify(goal check.Goal, style style) (result *pass) {
	attempt(func() {
		s := &pass{simplifier: newSimplifier(style, p.budget), next: check.Goal{Given: goal.Given, Claim: goal.Claim}}
		s.let = goal.Let
		if s.assumeAll(goal.Given); s.proof.Absurd == 0 {
			s.rest = s.operand(goal.Claim)
			s.proof.Rest = check.Poly(s.rest)
			s.next.Claim = check.Express(s.proof.Rest, func(id atomID) check.Atom { return s.proof.Atoms[id] })
		}
		result = s
	})
	return result
}

// size counts the atoms that are left.
func (p *pass) size() int { return len(p.reachable(p.rest)) }

// cancel simplifies without spoiling any digit. It returns nil if numbers grew too large.
func (p *prover) cancel(goal check.Goal) *pass {
	first := p.simplify(goal, cancel)
	if first == nil || !first.closed() && first.size() > 2*fewDivisions {
		// Digits that were cut in another order than they are joined cancel only once they are merged.
		if nested := p.simplify(goal, nest); nested != nil && (first == nil || nested.closed() || nested.size() < first.size()) {
			return nested
		}
	}
	return first
}

func (p *prover) prove(goal check.Goal, depth int) (*check.Proof, bool) {
	if goal.IsEvident() {
		return nil, true
	}
	first := p.cancel(goal)
	if first == nil || depth > maxCaseDepth {
		return nil, false
	} else if first.closed() {
		return first.then(), true
	}
	if p.enumerates {
		if variable := first.smallestIn(first.rest); variable != nil {
			return p.enumerate(first, variable, depth)
		}
	} else if depth == 0 && p.splits {
		p.spare(first, first.variablesIn(first.rest))
	}
	// Split before normalising, so that each case can still cancel. Only the whole goal is worth a try first.
	on := first.sharpSplit()
	var second *pass
	if on == nil || depth == 0 {
		if second = p.simplify(first.next, normalise); second.closed() {
			return first.then(second.then()), true
		}
	}
	if p.refuted = p.findsCounterexample(first, depth); p.refuted || !p.splits {
		return nil, false
	}
	switch {
	case on != nil:
		return p.split(first, on, depth)
	case second == nil:
		return p.splitAnyhow(first, depth)
	}
	proof, proved := p.splitAnyhow(second, depth)
	return first.then(proof), proved
}

// spare sets steps aside for enumerating the variables, if that is within the budget.
func (p *prover) spare(s *pass, variables []*atom) {
	const leastForSplits = 50_000
	cost := int64(len(s.values))
	for _, variable := range variables {
		if cost *= min(variable.values(), maxEnumeration+1); variable.values() > maxEnumeration || cost > int64(p.budget.Steps) {
			return
		}
	}
	if spared := p.budget.Steps - leastForSplits - int(cost); spared > 2*int(cost) {
		p.spared, p.budget.Steps = spared, p.budget.Steps-spared
	}
}

func (p *prover) splitAnyhow(s *pass, depth int) (*check.Proof, bool) {
	on := s.sharpSplit()
	if on == nil {
		if variable := s.smallVariable(); variable != nil {
			return p.enumerate(s, variable, depth)
		}
		on = s.bluntSplit()
	}
	if on == nil {
		on = s.gapSplit()
	}
	if on == nil {
		return nil, false
	}
	return p.split(s, on, depth)
}

func (p *prover) split(s *pass, on poly, depth int) (*check.Proof, bool) {
	split := &check.Split{On: check.Poly(on), At: s.placeFor(on)}
	condition := check.Express(split.On, func(id atomID) check.Atom { return s.proof.Atoms[id] })
	// A case can be forgotten, if it simplifies to other atoms as a given than it did in the claim.
	text := condition.String()
	if slices.Contains(p.cases, text) {
		return nil, false
	}
	p.cases = append(p.cases, text)
	defer func() { p.cases = p.cases[:len(p.cases)-1] }()
	yes, yesProved := p.prove(s.next.Case(condition, false, split.At), depth+1)
	if !yesProved && (p.refutes == nil || p.refuted) {
		return nil, false
	}
	no, noProved := p.prove(s.next.Case(condition, true, split.At), depth+1)
	proof := s.then(yes, no)
	proof.Split = split
	return proof, yesProved && noProved
}

func (p *prover) enumerate(s *pass, variable *atom, depth int) (*check.Proof, bool) {
	low, high := variable.assumed[lower], variable.assumed[upper]
	from, _ := low.value.value()
	last, _ := high.value.value()
	var cases []*check.Proof
	if p.fixed.Sizes == nil {
		p.fixed = solve.NewPoint()
	}
	defer p.fixed.Unset(variable.head)
	for n := from; n <= last; n++ {
		p.fixed.Set(variable.head, n)
		s.spend(len(s.values))
		proof, proved := p.prove(s.next.Where(variable.head, n), depth+1)
		if !proved {
			return nil, false
		}
		cases = append(cases, proof)
	}
	each := &check.Each{Atom: variable.id, From: from, Low: low.why, High: high.why} // before the pass gives up its atoms
	proof := s.then(cases...)
	proof.Each = each
	return proof, true
}

// findsCounterexample tries the first and last points of a case, and any at which two reads part.
// For the whole goal it also tries the places where its tests change.
func (p *prover) findsCounterexample(s *pass, depth int) bool {
	refutesAt := func(from side, also ...poly) bool {
		point, found := s.findPoint(from, also...)
		return found && p.refutes(p.complete(point))
	}
	if p.refutes == nil {
		return false
	}
	gap := s.gap()
	return refutesAt(lower) || refutesAt(upper) ||
		depth == 0 && slices.ContainsFunc(s.edges(), func(edge poly) bool { return refutesAt(lower, edge, edge.scale(-1)) }) ||
		gap != nil && (refutesAt(lower, gap.plus(-1)) || refutesAt(lower, gap.scale(-1).plus(-1)))
}
