package simplify

import (
	"errors"
	"slices"

	"github.com/tlc/tlc/internal/check"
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
type Point struct {
	Sizes map[string]int64
	Index map[int64]int64
}

// Prove searches for a proof: it cancels, then normalises, then splits cases. It shows refutes, if
// not nil, a point of each case that stays open, and stops with ErrRefuted when that returns true.
func Prove(goal check.Goal, budget *Budget, refutes func(Point) bool) (*check.Proof, error) {
	p := prover{budget: budget, refutes: refutes, splits: true}
	switch proof, proved := p.run(goal); {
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
	refuted bool
	splits  bool
	fixed   Point // the variables being enumerated
}

// A pass is a goal simplified once.
type pass struct {
	*simplifier
	rest    poly       // the claim, simplified
	next    check.Goal // the goal with that claim
	settled int        // where a case split on sizes goes among the givens
}

func (p *pass) closed() bool { return p != nil && (p.proof.Absurd != 0 || p.next.IsEvident()) }

// then returns the pass's proof, continued by next.
func (p *pass) then(next ...*check.Proof) *check.Proof {
	proof := p.proof // a copy, so that the simplifier can be collected
	proof.Next = next
	if 2*len(proof.Facts) < cap(proof.Facts) { // an enumeration keeps thousands of these
		proof.Facts, proof.Hints = slices.Clone(proof.Facts), slices.Clone(proof.Hints)
	}
	return &proof
}

// simplify returns nil if numbers grew too large.
func (p *prover) simplify(goal check.Goal, style style) (result *pass) {
	attempt(func() {
		s := &pass{simplifier: newSimplifier(style, p.budget), next: goal}
		if s.settled = s.assumeAll(goal.Given); s.proof.Absurd == 0 {
			s.rest = s.operand(goal.Claim)
			s.proof.Rest = check.Poly(s.rest)
			s.next.Claim = check.Express(s.proof.Rest, func(id atomID) check.Atom { return s.proof.Atoms[id] })
		}
		result = s
	})
	return result
}

// directly simplifies in the given style and then normalises. It returns the proof if that is enough.
func (p *prover) directly(goal check.Goal, style style) (first, second *pass, proof *check.Proof) {
	if first = p.simplify(goal, style); first == nil {
		return nil, nil, nil
	} else if first.closed() {
		return first, nil, first.then()
	}
	if second = p.simplify(first.next, normalise); second.closed() {
		proof = first.then(second.then())
	}
	return first, second, proof
}

func (p *prover) prove(goal check.Goal, depth int) (*check.Proof, bool) {
	if goal.IsEvident() {
		return nil, true
	}
	first, second, proof := p.directly(goal, cancel)
	if proof == nil && depth == 0 {
		_, _, proof = p.directly(goal, nest)
	}
	if proof != nil || first == nil || !p.splits || depth > maxCaseDepth {
		return proof, proof != nil
	}
	if p.refuted = p.findsCounterexample(first); p.refuted {
		return nil, false
	}
	// Split before normalising if possible, so that each case can still cancel.
	if on := first.sharpSplit(); on != nil {
		return p.split(first, on, depth)
	}
	if second != nil {
		proof, proved := p.splitAnyhow(second, depth)
		return first.then(proof), proved
	}
	return p.splitAnyhow(first, depth)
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
		return nil, false
	}
	return p.split(s, on, depth)
}

func (p *prover) split(s *pass, on poly, depth int) (*check.Proof, bool) {
	split := &check.Split{On: check.Poly(on), At: len(s.next.Given)}
	if !s.varies(on) {
		split.At = s.settled
	}
	condition := check.Express(split.On, func(id atomID) check.Atom { return s.proof.Atoms[id] })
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
		p.fixed = newPoint()
	}
	defer p.fixed.unset(variable.head)
	for n := from; n <= last; n++ {
		p.fixed.set(variable.head, n)
		s.spend(len(s.values))
		proof, proved := p.prove(s.next.Where(variable.head, n), depth+1)
		if !proved {
			return nil, false
		}
		cases = append(cases, proof)
	}
	proof := s.then(cases...)
	proof.Each = &check.Each{Atom: variable.id, From: from, Low: low.why, High: high.why}
	return proof, true
}

func (p *prover) findsCounterexample(s *pass) bool {
	return p.refutes != nil && slices.ContainsFunc([]side{lower, upper}, func(from side) bool {
		point, found := s.findPoint(from)
		return found && p.refutes(p.complete(point))
	})
}
