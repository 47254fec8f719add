package solve

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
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
func (s *solver) tryWords(steps int) *valuation {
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
func (s *solver) solutionOf(satisfied check.Satisfied, words []word, facts []*fact) *valuation {
	guess := func(a *atom) poly.Int {
		if value, has := satisfied.Values[a.ID]; has {
			return poly.FromBig(value)
		}
		return s.modelValue(a)
	}
	s.isCounterexample(guess)
	solution := &valuation{solver: s, guess: guess, values: map[*atom]poly.Int{}}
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
	var isComputable func(p poly.Sum) bool
	visit := func(a *atom) bool {
		// Every argument is visited, so that a bit operation inside an unbounded sum gets its words too.
		fromArgs := len(a.Args) > 0 && a.Op != ir.Apply && (a.Op != ir.Read || a.IsLookup())
		for _, arg := range a.Args {
			fromArgs = isComputable(arg) && fromArgs
		}
		if fromArgs || a.truth[poly.Lower] != nil {
			return fromArgs
		}
		w, bounded := s.wordFor(a)
		if bounded {
			words = append(words, w)
		}
		return bounded
	}
	isComputable = func(p poly.Sum) bool {
		all := true
		for a := range s.atomsIn(p) {
			if _, done := computable[a]; !done {
				computable[a] = visit(a)
			}
			all = all && computable[a]
		}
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
	u := s.unknown(a.Monomial)
	for _, d := range poly.Sides {
		s.findBound(a.Sum.Signed(-d.Sign()), maxWordBits, s.isFeasible)
		if u.bounds[d].why == nil {
			return w, false
		}
		w.bounds[d] = u.bounds[d].why
	}
	low, high := u.ends()
	w.width = max(high.value.BitLen(), 1)
	if low.value.Sign() < 0 {
		w.width = 1 + max(w.width, low.value.Plus(1).BitLen())
	}
	return w, w.width <= maxWordBits
}

// bitOrders returns ways to order the bits of words: the narrow words first and the others interleaved,
// which suits sums and comparisons; and word after word, which suits fields that are put side by side.
func bitOrders(words []word) [][]poly.AtomID {
	slices.SortStableFunc(words, func(a, b word) int { return cmp.Compare(a.width, b.width) })
	var interleaved, serial []poly.AtomID
	for _, w := range words {
		serial = append(serial, slices.Repeat([]poly.AtomID{w.atom.ID}, w.width)...)
		if w.width <= narrowWord && words[len(words)-1].width > narrowWord {
			interleaved = slices.Clone(serial)
		}
	}
	first := slices.Clone(interleaved)
	for position := range maxWordBits {
		for _, w := range words {
			if position < w.width && !slices.Contains(first, w.atom.ID) {
				interleaved = append(interleaved, w.atom.ID)
			}
		}
	}
	return slices.CompactFunc([][]poly.AtomID{interleaved, serial}, slices.Equal)
}

// disagreement returns a split on two bounded atoms that are equal either in the model or in a solution of
// the rule Words, and not in both. The rule sees no facts about unbounded atoms, and learns of them so.
func (s *solver) disagreement(solution *valuation) poly.Sum {
	if solution == nil {
		return nil
	}
	shared := slices.DeleteFunc(slices.Clone(s.relevant), func(a *atom) bool {
		_, computed := solution.values[a]
		return !computed || a.auxiliary && a.IsBitwise() || a.truth[poly.Lower] != nil || !a.IsBitwise() && !slices.Contains(solution.given, a)
	})
	s.Spend(len(shared) * len(shared))
	for i, a := range shared {
		for _, b := range shared[:i] {
			difference := a.Sum.Sub(b.Sum)
			agree := s.model.isZero(difference) == (solution.values[a].Cmp(solution.values[b]) == 0)
			if agree || a.Op != b.Op && !s.model.isZero(difference) || a.IsVariable() != b.IsVariable() {
				continue
			}
			for _, p := range []poly.Sum{difference.Plus(-1), difference.Opposite()} {
				if s.isOpen(p) {
					return p
				}
			}
		}
	}
	return nil
}
