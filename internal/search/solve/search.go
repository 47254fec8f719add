package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

// fewBits is the width of a value that is worth a case for each that it can be.
const fewBits = 7

// run is refute, after a try at going through all values at once. That suits bit operations, and
// products too if the variables are short.
func (s *solver) run() *fact {
	if !s.propagate() || s.isCounterexample(s.modelValue) {
		return s.conflict
	}
	switch {
	case slices.ContainsFunc(s.atoms, func(a *atom) bool { return a.IsBitwise() || a.IsShift() || a.IsLookup() }):
		s.tryWords(s.Budget.Steps * 3 / 4)
	case s.style == eager && s.hasShortVariables() && !s.isLinearGoal():
		s.tryWords(s.Budget.Steps / 2)
	}
	if s.found != nil {
		return nil
	}
	return s.refute()
}

func (s *solver) hasShortVariables() bool {
	const mostBits = 24 // in all
	bits := 0
	for _, a := range s.variables() {
		width, bounded := s.unknown(a.Monomial).width()
		if !bounded {
			return false
		}
		bits += width.BitLen()
	}
	return bits <= mostBits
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

// advance rules out the model: by new facts, and then it reports progress, or by a split. What comes to
// an end is tried before what might not.
func (s *solver) advance() (split poly.Sum, progress bool) {
	// Cases.
	if split := s.caseSplit(); split != nil {
		return split, s.validateDivisor(split)
	}

	// Operations that have no meaning of their own in the linear program.
	if s.describePowers() || s.defineOperations() {
		return nil, true
	}
	if split, progress := s.advanceBits(); split != nil || progress {
		return split, progress
	}
	if s.conflict != nil || s.matchOperations() {
		return nil, true
	}
	if s.style != patient && s.evaluateOperations(fewBits) || s.style != eager && s.orderShifts() {
		return nil, true
	}

	// Products.
	if s.completeEquations() {
		return nil, true
	}
	if len(s.wrongProducts()) > 0 {
		return s.advanceProducts()
	}

	// Fractions, and last the values of operations one by one.
	if split := s.wholeSplit(); split != nil {
		s.wholeSplits++
		return split, false
	}
	return nil, s.orderShifts() || s.evaluateOperations(poly.MaxBits)
}

// branchOn refutes a supposition, and reports whether it could.
func (s *solver) branchOn(p poly.Sum) bool {
	s.epoch++
	closed := s.probe(p, func() bool { return s.refute() == nil })
	s.epoch++
	return closed
}

// validateDivisor tries to show that the first divisor which may not be positive is, from the atoms before
// its division alone. Otherwise the search would wander through all the later ones, on a branch where
// they mean nothing. It reports whether it tried.
func (s *solver) validateDivisor(split poly.Sum) bool {
	const mostSplits = 6
	i := slices.IndexFunc(s.atoms, func(a *atom) bool { return a.Op == ir.Div && a.Args[1].Neg().Equal(split) })
	if i < 0 || s.horizon < maxAtoms || !s.isFresh(split) {
		return false
	}
	s.horizon, s.deepest = poly.AtomID(i), s.level+mostSplits
	epoch := s.epoch
	closed := s.branchOn(split)
	s.horizon, s.deepest = maxAtoms, maxLevels
	if !closed { // nothing has changed, so what was tried before need not be again
		s.epoch = epoch
		s.probed[split.Hash(0)] = epoch
	}
	return true
}
