package solve

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

const (
	maxWordBits = 128 // of an atom
	// narrowWord is the most bits of an atom that is likely to select among others, as a shift count does.
	narrowWord = 6
)

// A word is an atom that gets unknown bits of its own.
type word struct {
	atom   *atom
	width  int
	bounds [2]*fact
}

// tryWords applies the rule Words to the facts that bounded atoms decide. That may end the branch, by a
// conflict or a counterexample. Otherwise it returns values that satisfy those facts, if it found any.
func (s *solver) tryWords(steps int) *witness {
	words, facts := s.wordsAndFacts()
	if s.conflict != nil || len(words) == 0 {
		return nil
	}
	for _, order := range bitOrders(words) {
		absurd, err := s.tryRule(check.Fact{Rule: check.Words, Bits: order}, facts, steps*2/3)
		steps /= 2
		if absurd != nil {
			s.conflict = absurd
			return nil
		}
		if satisfied, ok := errors.AsType[check.Satisfied](err); ok {
			return s.solutionOf(satisfied, words, facts)
		}
	}
	return nil
}

// solutionOf sees whether what satisfies the rule is a counterexample, and computes the atoms of its facts.
func (s *solver) solutionOf(satisfied check.Satisfied, words []word, facts []*fact) *witness {
	guess := func(a *atom) integer {
		if value, has := satisfied.Values[a.id]; has {
			return fromBig(value)
		}
		return s.modelValue(a)
	}
	s.isCounterexample(guess)
	solution := &witness{solver: s, guess: guess, values: map[*atom]integer{}}
	for _, w := range words {
		solution.values[w.atom] = guess(w.atom)
		solution.given = append(solution.given, w.atom)
	}
	for _, f := range facts {
		solution.sum(f.p)
	}
	return solution
}

// wordsAndFacts returns the atoms that are bounded but cannot be computed from others, and the
// assumptions, decisions and bounds that can be computed from those.
func (s *solver) wordsAndFacts() (words []word, facts []*fact) {
	computable := map[*atom]bool{}
	var isComputable func(p sum) bool
	visit := func(a *atom) bool {
		// Every argument is visited, so that a bit operation inside an unbounded sum gets its words too.
		fromArgs := len(a.args) > 0 && a.op != ir.Apply && (a.op != ir.Read || a.isTable())
		for _, arg := range a.args {
			fromArgs = isComputable(arg) && fromArgs
		}
		if fromArgs || a.truth[lower] != nil {
			return fromArgs
		}
		w, bounded := s.wordFor(a)
		if bounded {
			words = append(words, w)
		}
		return bounded
	}
	isComputable = func(p sum) bool {
		all := true
		s.atomsIn(p, func(a *atom) {
			if _, done := computable[a]; !done {
				computable[a] = visit(a)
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
	for _, w := range words {
		facts = append(facts, w.bounds[:]...)
	}
	return words, facts
}

// wordFor finds bounds on an atom, and the bits that they need.
func (s *solver) wordFor(a *atom) (word, bool) {
	w := word{atom: a, width: 1}
	u := s.unknownOf(a)
	for _, d := range sides {
		s.findBound(a.sum.scale(whole(int64(-d.sign()))), maxWordBits, s.isFeasible)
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

// disagreement returns a split on two bounded atoms that are equal either in the model or in a solution of
// the rule Words, and not in both. The rule sees no facts about unbounded atoms, and learns of them so.
func (s *solver) disagreement(solution *witness) sum {
	if solution == nil {
		return nil
	}
	shared := slices.DeleteFunc(slices.Clone(s.relevant), func(a *atom) bool {
		_, computed := solution.values[a]
		return !computed || a.auxiliary && a.isBitwise() || a.truth[lower] != nil || !a.isBitwise() && !slices.Contains(solution.given, a)
	})
	s.spend(len(shared) * len(shared))
	for i, a := range shared {
		for _, b := range shared[:i] {
			difference := a.sum.sub(b.sum)
			agree := s.model.isZero(difference) == (solution.values[a].cmp(solution.values[b]) == 0)
			if agree || a.op != b.op && !s.model.isZero(difference) || a.isVariable() != b.isVariable() {
				continue
			}
			for _, p := range []sum{difference.plus(-1), difference.opposite()} {
				if s.isOpen(p) {
					return p
				}
			}
		}
	}
	return nil
}
