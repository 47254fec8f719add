package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
)

// A branch is what holds under the suppositions that are open.
type branch struct {
	level    int                    // how many are open
	undo     []func()               // takes back each change, for when one is closed
	asserted int                    // how many of the universal facts
	bounded  []*unknown             // those with a bound
	decided  []*fact                // suppositions and denials
	spread   map[*poly.Monomial]int // the generation of each product that was brought in
	conflict *fact                  // a negative constant, once the branch has one

	model    model
	relevant []*atom // in the model

	// A search for one divisor's sign has narrower limits.
	horizon poly.AtomID // the first atom that it leaves alone
	deepest int         // the last level on which it may split
}

// maxRounds is how often facts are multiplied between two splits. Bounds can tighten each other for ever.
const maxRounds = 6

func (s *solver) onUndo(takeBack func()) { s.undo = append(s.undo, takeBack) }

// push appends to a list of the present branch.
func push[T any](s *solver, list *[]T, item T) {
	*list = append(*list, item)
	s.onUndo(func() { *list = (*list)[:len(*list)-1] })
}

// propagate draws the conclusions that need no split. It reports whether the branch is still open,
// and then there is a model.
func (s *solver) propagate() bool {
	for round := 0; ; round++ {
		s.assertUniversal()
		for s.settleAll() {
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

// assertUniversal brings the branch up to date with the lemmas, which may have been added on another.
func (s *solver) assertUniversal() {
	before := s.asserted
	for _, f := range s.universal[before:] {
		s.assert(f)
	}
	s.asserted = len(s.universal)
	s.onUndo(func() { s.asserted = before })
}

// probe supposes p >= 0, and asks isOpen whether that branch is. If not, it asserts what follows
// without the supposition, and reports true. That is the opposite of p, or the conflict itself if it
// never needed p; so a split that did not help costs no second branch.
func (s *solver) probe(p poly.Sum, isOpen func() bool) bool {
	if s.level == maxLevels {
		return false
	}
	level, changes, decided := s.level, len(s.undo), len(s.decided)
	supposition := s.suppose(p)
	closed := !isOpen()
	conflict := s.conflict
	learnt := slices.Clone(s.decided[decided:])
	s.backtrack(level, changes)
	if !closed {
		return false
	}

	if conflict.rests.has(level) {
		conflict = s.record(check.Fact{Rule: check.Deny}, p.Opposite(), supposition, conflict)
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

// backtrack returns to a level, at which there had been so many changes.
func (s *solver) backtrack(level, changes int) {
	for _, takeBack := range slices.Backward(s.undo[changes:]) {
		takeBack()
	}
	s.undo = s.undo[:changes]
	s.level = level
	s.conflict = nil
	s.relax()
}

// suppose opens a branch on which p >= 0.
func (s *solver) suppose(p poly.Sum) *fact {
	supposition := s.record(check.Fact{Rule: check.Suppose, Poly: p.ForProof()}, p)
	supposition.rests.flip(s.level)
	s.level++
	s.decide(supposition)
	return supposition
}

func (s *solver) decide(f *fact) {
	push(s, &s.decided, f)
	s.assert(f)
}

// isFresh reports whether p is open, and has not been tried for a quick conflict since the last
// split. Asking counts as a try.
func (s *solver) isFresh(p poly.Sum) bool {
	if !s.isOpen(p) || s.probed[p.Hash(0)] == s.epoch {
		return false
	}
	s.probed[p.Hash(0)] = s.epoch
	return true
}

// probeAll denies each supposition that fails with no split, and reports whether any did. It leaves
// a model, or a conflict.
func (s *solver) probeAll(suppositions []poly.Sum) (progress bool) {
	for _, p := range suppositions {
		if s.conflict == nil && s.isFresh(p) && s.probe(p, s.propagate) {
			progress = true
		}
	}
	return !s.propagate() || progress
}

// failsBothWays tries a split, and reports whether that gave a conflict. If not, it leaves a model.
func (s *solver) failsBothWays(p poly.Sum) bool {
	denied := s.probe(p, s.isFeasible)
	if !denied {
		s.probe(p.Opposite(), s.isFeasible)
	}
	return !s.propagate()
}
