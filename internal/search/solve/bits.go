package solve

import (
	"math/bits"
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
)

// The checker has two rules that work bit by bit, and need no search but for what to apply them to.

const (
	workPerStep = 4        // of the checker's
	maxBitWork  = 28 << 20 // in one proof, which the checker limits
)

// advanceBits is advance for bit operations that the model gets wrong. If it gives neither a split nor
// progress, it leaves a model.
func (s *solver) advanceBits() (split sum, progress bool) {
	wrong := slices.DeleteFunc(s.miscomputed(), func(a *atom) bool { return !a.isBitwise() })
	if len(wrong) == 0 {
		return nil, false
	}
	mayTry := func() bool { return s.wasted < s.budget.Steps/4 }
	own := slices.DeleteFunc(s.operations(), func(a *atom) bool { return !a.isBitwise() || a.auxiliary })
	if slices.ContainsFunc(wrong, s.cutAtMask) {
		return nil, true
	}
	if split, progress := s.fixShiftCount(); split != nil || progress {
		return split, progress
	}
	if mayTry() && s.tryCarries(own, s.budget.Steps/8) || s.identifyTwins() {
		return nil, true
	}
	var solution *witness
	if mayTry() {
		solution = s.tryWords(s.budget.Steps / 8)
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
func (s *solver) fixShiftCount() (split sum, progress bool) {
	for _, a := range s.relevant {
		if !a.isShift() || a.args[1].isConstant() || s.knownWidth(a.args[1]) > fewBits {
			continue
		}
		_, form, _ := a.args[1].direction()
		if u := s.lookUp(form); !u.isFixed() {
			return s.narrowing(u), false
		}
		if s.addLemma(check.Congruence, a, a.args[0], constant(s.model.floor(a.args[1]))) {
			return nil, true
		}
	}
	return nil, false
}

// tryRule returns the absurdity that a rule derives from facts. Otherwise the error says why it does not.
func (s *solver) tryRule(step check.Fact, facts []*fact, steps int) (*fact, error) {
	absurd := s.record(step, constant(whole(-1)), facts...)
	proof := s.proof
	proof.Absurd = absurd.id
	s.spend(len(proof.Facts) / 16)
	work, err := check.Try(s.goal, &proof, absurd.id, min(steps*workPerStep, maxBitWork-s.bitWork))
	if err != nil {
		s.wasted += work / workPerStep
		absurd = nil
	} else {
		s.bitWork += work
	}
	s.spend(work / workPerStep)
	return absurd, err
}

// tryCarries applies the rule Carries to the linear facts that are connected to some atoms, but
// for those about auxiliary atoms, each of which would double its work. It reports
// whether that gave a conflict.
func (s *solver) tryCarries(seeds []*atom, steps int) bool {
	connected := map[*atom]bool{}
	var connect func(*atom)
	connect = func(a *atom) {
		if !connected[a] {
			connected[a] = true
			for i := 0; a.isBitwise() && i < len(a.args); i++ {
				s.atomsIn(a.args[i], connect)
			}
		}
	}
	for _, a := range seeds {
		connect(a)
	}

	var facts []*fact
	left := slices.DeleteFunc(slices.Clone(s.bounded), func(u *unknown) bool {
		usable := s.isLinear(u.form)
		s.atomsIn(u.form, func(a *atom) { usable = usable && !a.auxiliary })
		return !usable
	})
	for taken := -1; taken < len(facts); {
		taken = len(facts)
		left = slices.DeleteFunc(left, func(u *unknown) bool {
			touches := false
			s.atomsIn(u.form, func(a *atom) { touches = touches || connected[a] })
			if touches {
				s.atomsIn(u.form, connect)
				facts = append(facts, s.factsAbout(u)...)
			}
			return touches
		})
	}

	// The states multiply with each fact's coefficients, and the columns with each free integer.
	cost := 0
	for a := range connected {
		if !a.isBitwise() {
			cost++
		}
	}
	for _, f := range facts {
		_, terms := f.p.parts()
		cost += slices.MaxFunc(terms, func(x, y entry) int { return x.coef.abs().cmp(y.coef.abs()) }).coef.bitLen() - 1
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
		return []*fact{s.pinched(u.bounds[lower].why, u.bounds[upper].why)}
	}
	for _, b := range u.bounds {
		if b.why != nil {
			facts = append(facts, b.why)
		}
	}
	return facts
}
