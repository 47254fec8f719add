package solve

import (
	"math/bits"
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
)

// The checker has two rules that work bit by bit, and need no search but for what to apply them to.

const (
	workPerStep = 4        // of the checker's
	maxBitWork  = 28 << 20 // in one proof, which the checker limits
)

// advanceBits is advance for bit operations that the model gets wrong. If it gives neither a split nor
// progress, it leaves a model.
func (s *solver) advanceBits() (split poly.Sum, progress bool) {
	wrong := filter(s.miscomputed(), (*atom).IsBitwise)
	if len(wrong) == 0 {
		return nil, false
	}
	mayTry := func() bool { return s.wasted < s.Budget.Steps/4 }
	own := filter(s.operations(), func(a *atom) bool { return a.IsBitwise() && !a.auxiliary })
	if slices.ContainsFunc(wrong, s.cutAtMask) {
		return nil, true
	}
	if split, progress := s.fixShiftCount(); split != nil || progress {
		return split, progress
	}
	if mayTry() && s.tryCarries(own, s.Budget.Steps/8) || s.identifyTwins() {
		return nil, true
	}
	var solution *valuation
	if mayTry() {
		solution = s.tryWords(s.Budget.Steps / 8)
	}
	if s.found != nil || !s.propagate() {
		return nil, true
	}
	if split := s.disagreement(solution); split != nil {
		return split, false
	}
	return nil, s.matchOperations() || s.cutOperations()
}

// fixShiftCount makes a case of each value of a shift count that has few. Then the shift is a constant one.
func (s *solver) fixShiftCount() (split poly.Sum, progress bool) {
	for _, a := range s.relevant {
		if !a.IsShift() || a.Args[1].IsConstant() || s.knownWidth(a.Args[1]) > fewBits {
			continue
		}
		_, form, _ := a.Args[1].Direction()
		if u := s.lookUp(form); !u.isFixed() {
			return s.narrowing(u), false
		}
		if s.addLemma(check.Congruence, a, a.Args[0], poly.Constant(s.model.floor(a.Args[1]))) {
			return nil, true
		}
	}
	return nil, false
}

// tryRule returns the absurdity that a rule derives from facts. Otherwise the error says why it does not.
func (s *solver) tryRule(step check.Fact, facts []*fact, steps int) (*fact, error) {
	absurd := s.record(step, poly.Number(-1), facts...)
	proof := s.Written()
	proof.Absurd = absurd.id
	s.Spend(len(proof.Facts) / 16)
	work, err := check.Try(s.goal, proof, absurd.id, min(steps*workPerStep, maxBitWork-s.bitWork))
	if err != nil {
		s.wasted += work / workPerStep
		absurd = nil
	} else {
		s.bitWork += work
	}
	s.Spend(work / workPerStep)
	return absurd, err
}

// connectedFacts returns the linear facts that are connected to some atoms, and the atoms in them. It
// leaves out those about auxiliary atoms, each of which would double the work of the rule Carries.
func (s *solver) connectedFacts(seeds []*atom) (facts []*fact, connected map[*atom]bool) {
	connected = map[*atom]bool{}
	var connect func(...poly.Sum)
	connect = func(sums ...poly.Sum) {
		for a := range s.atomsIn(sums...) {
			isNew := !connected[a]
			connected[a] = true
			if isNew && a.IsBitwise() {
				connect(a.Args...)
			}
		}
	}
	for _, a := range seeds {
		connect(a.Sum)
	}

	left := filter(s.bounded, func(u *unknown) bool {
		return u.form.IsLinear() && !s.hasAtom(u.form, func(a *atom) bool { return a.auxiliary })
	})
	for taken := -1; taken < len(facts); {
		taken = len(facts)
		var apart []*unknown
		for _, u := range left {
			if s.hasAtom(u.form, func(a *atom) bool { return connected[a] }) {
				connect(u.form)
				facts = append(facts, s.factsAbout(u)...)
			} else {
				apart = append(apart, u)
			}
		}
		left = apart
	}
	return facts, connected
}

// tryCarries applies the rule Carries to the facts that are connected to some atoms. It reports whether
// that gave a conflict.
func (s *solver) tryCarries(seeds []*atom, steps int) bool {
	facts, connected := s.connectedFacts(seeds)

	// The states multiply with each fact's coefficients, and the columns with each free integer.
	cost := 0
	for a := range connected {
		if !a.IsBitwise() {
			cost++
		}
	}
	for _, f := range facts {
		_, terms := f.p.Parts()
		cost += slices.MaxFunc(terms, byMagnitude).Coef.BitLen() - 1
	}
	if cost+3 > bits.Len(uint(steps)) {
		return false
	}
	absurd, _ := s.tryRule(check.Fact{Rule: check.Carries}, facts, steps)
	if absurd != nil {
		s.conflict = absurd
	}
	return absurd != nil
}

// factsAbout returns u's bounds, as an equation if they meet.
func (s *solver) factsAbout(u *unknown) (facts []*fact) {
	if u.isFixed() {
		return []*fact{s.pinched(u.bounds[poly.Lower].why, u.bounds[poly.Upper].why)}
	}
	for _, b := range u.bounds {
		if b.why != nil {
			facts = append(facts, b.why)
		}
	}
	return facts
}
