package solve

import (
	"cmp"
	"errors"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// The checker has two rules that work bit by bit, and need no search but for what to apply them to.

const (
	workPerStep = 4        // of the checker's
	maxBitWork  = 28 << 20 // in one proof, which the checker limits
	maxWordBits = 128      // of an atom
	// narrowWord is the most bits of an atom that is likely to select among others, as a shift count does.
	narrowWord = 6
)

// advanceBits is advance for bit operations that the model gets wrong. If it makes no progress, it leaves a model.
func (s *solver) advanceBits() (progress bool) {
	if !slices.ContainsFunc(s.miscomputed(), (*atom).isBitwise) {
		return false
	}
	mayTry := func() bool { return s.wasted < s.budget.Steps/4 }
	own := slices.DeleteFunc(s.operations(), func(a *atom) bool { return !a.isBitwise() || a.auxiliary })
	if mayTry() && s.tryCarries(own, s.budget.Steps/8) || s.identifyTwins() {
		return true
	}
	return mayTry() && s.tryWords(s.budget.Steps/8) || !s.propagate() || s.cutOperations()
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

// A word is an atom that gets unknown bits of its own.
type word struct {
	atom   *atom
	width  int
	bounds [2]*fact
}

// tryWords applies the rule Words to the facts that bounded atoms decide. It reports whether that
// ended the branch, by a conflict or a counterexample.
func (s *solver) tryWords(steps int) bool {
	var words []word
	var facts []*fact
	computable := map[*atom]bool{}
	var isComputable func(p sum) bool
	isComputable = func(p sum) bool {
		all := true
		s.atomsIn(p, func(a *atom) {
			if _, done := computable[a]; !done {
				hasBits := len(a.args) > 0 && a.op != ir.Apply && (a.op != ir.Read || a.isTable())
				computable[a] = hasBits && !slices.ContainsFunc(a.args, func(arg sum) bool { return !isComputable(arg) })
				if !computable[a] && a.truth[lower] == nil {
					w, bounded := s.wordFor(a)
					if bounded {
						words = append(words, w)
					}
					computable[a] = bounded
				}
			}
			all = all && computable[a]
		})
		return all
	}
	for _, f := range slices.Concat(s.assumed, s.decided) {
		if isComputable(f.p) {
			facts = append(facts, f)
		}
	}
	if s.conflict != nil || len(words) == 0 {
		return s.conflict != nil
	}
	for _, w := range words {
		facts = append(facts, w.bounds[:]...)
	}

	for _, order := range bitOrders(words) {
		absurd, err := s.tryRule(check.Fact{Rule: check.Words, Bits: order}, facts, steps*2/3)
		steps /= 2
		if absurd != nil {
			s.conflict = absurd
			return true
		}
		if solution, isSatisfied := errors.AsType[check.Satisfied](err); isSatisfied {
			return s.isCounterexample(func(a *atom) integer {
				if value, has := solution.Values[a.id]; has {
					return fromBig(value)
				}
				return s.model.floor(a.sum)
			})
		}
	}
	return false
}

// wordFor finds bounds on an atom, and the bits that they need.
func (s *solver) wordFor(a *atom) (word, bool) {
	w := word{atom: a, width: 1}
	u := s.unknowns[a.sum[0].column]
	for _, d := range sides {
		s.findBound(a.sum.scale(whole(int64(-d.sign()))), s.isFeasible)
		if u.bounds[d].why == nil {
			return w, false
		}
		w.bounds[d] = u.bounds[d].why
	}
	low, high := u.bounds[lower].value, u.bounds[upper].value
	w.width = max(high.bitLen(), 1)
	if low.sign() < 0 {
		w.width = 1 + max(w.width, low.add(whole(1)).bitLen())
	}
	return w, w.width <= maxWordBits
}

// bitOrders returns ways to order the bits of words: the narrow words first and the others interleaved,
// which suits sums and comparisons; and word after word, which suits fields that are put side by side.
func bitOrders(words []word) [][]check.AtomID {
	slices.SortStableFunc(words, func(a, b word) int { return cmp.Compare(a.width, b.width) })
	var interleaved, serial []check.AtomID
	for _, w := range words {
		serial = append(serial, slices.Repeat([]check.AtomID{w.atom.id}, w.width)...)
		if w.width <= narrowWord && words[len(words)-1].width > narrowWord {
			interleaved = slices.Clone(serial)
		}
	}
	first := slices.Clone(interleaved)
	for position := range maxWordBits {
		for _, w := range words {
			if position < w.width && !slices.Contains(first, w.atom.id) {
				interleaved = append(interleaved, w.atom.id)
			}
		}
	}
	return slices.CompactFunc([][]check.AtomID{interleaved, serial}, slices.Equal)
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
