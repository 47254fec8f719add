// Package simplify rewrites index expressions, and proves goals by rewriting them. It is not
// trusted: it records why each step holds, in the form that package check replays.
//
// An expression becomes a polynomial in atoms: variables, quotients, remainders, tests and reads.
// Sizes are coefficients like any other, so a fixed size is only a special case. All that the
// package does with division follows from separating a dividend into a multiple of the divisor and
// a rest, and bounding the rest. What that leaves open, [Prove] gives to package solve.
package simplify

import (
	"slices"
	"sync"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A style says how far to go with a division that does not come out exactly.
type style uint8

const (
	// cancel keeps it as an opaque digit, in the form that a later step can undo.
	cancel style = iota
	// nest also splits off digits and merges quotients of quotients, which a later step can still undo.
	nest
	// normalise splits digits wherever a common factor allows. It gives equal digits equal forms,
	// but destroys the patterns that cancel, so it comes after.
	normalise
)

// A Budget limits a search.
type Budget = effort.Budget

// A simplifier makes one pass over expressions under one set of assumptions.
type simplifier struct {
	style      style
	budget     *Budget
	let        check.Let
	onOpenTest func(test poly) // if set, it is shown each test that stays undecided
	proof      check.Proof
	atoms      []*atom
	values     map[*ir.Expr]poly

	// Tables by hash. The last two hold only until the next assumption.
	interned  map[uint64]atomID
	divisions map[uint64]*division
	searched  map[uint64]searchResult
	nesting   int // of rewrites within rewrites
	fuel      int // what is left for the search for one inequality

	cited       int64 // how many assumptions the checker has numbered
	atomsAfter  []int // by given: how many atoms there were after it
	assumptions []inequality
	unfiled     []inequality // those that limit no one atom, such as (h - 1)*(w - h) >= 0
	rules       []rule
	epoch       int  // advances with each assumption, and so outdates derived bounds
	related     bool // some assumption says more than the range of one atom
}

// spare holds simplifiers whose tables can be used again. Binding sizes makes a few short passes,
// and allocating their tables would take longer than the passes do.
var spare = sync.Pool{New: func() any {
	return &simplifier{
		values: map[*ir.Expr]poly{}, interned: map[uint64]atomID{}, divisions: map[uint64]*division{}, searched: map[uint64]searchResult{},
	}
}}

func newSimplifier(style style, budget *Budget) *simplifier {
	s, _ := spare.Get().(*simplifier)
	s.style = style
	s.budget = budget
	s.epoch = 1
	s.proof.Facts = append(s.proof.Facts, check.Fact{}) // fact 0
	s.spend(20)
	return s
}

// release gives up a simplifier. Its polynomials stay valid, but its atoms do not.
func (s *simplifier) release() {
	const small = 256 // clearing a larger table would slow every later pass
	if len(s.values) > small || len(s.proof.Facts) > 4*small {
		return
	}
	clear(s.values)
	clear(s.interned)
	s.outdate()
	*s = simplifier{
		values: s.values, interned: s.interned, divisions: s.divisions, searched: s.searched,
		atoms: s.atoms[:0], atomsAfter: s.atomsAfter[:0], assumptions: s.assumptions[:0],
		proof: check.Proof{Atoms: s.proof.Atoms[:0], Facts: s.proof.Facts[:0], Hints: s.proof.Hints[:0], Rewrites: s.proof.Rewrites[:0]},
	}
	spare.Put(s)
}

func (s *simplifier) copyProof() *check.Proof {
	proof := s.proof
	proof.Atoms = slices.Clone(proof.Atoms)
	proof.Facts = slices.Clone(proof.Facts)
	proof.Hints = slices.Clone(proof.Hints)
	proof.Rewrites = slices.Clone(proof.Rewrites)
	return &proof
}

func (s *simplifier) spend(steps int) {
	if !s.budget.Spend(steps) {
		panic(tooLarge{})
	}
}

// Cancel returns expressions equal to exprs wherever given holds, with what undoes itself removed.
// It fails if it runs out of steps or its numbers grow too large.
func Cancel(given []*ir.Expr, budget *Budget, exprs ...*ir.Expr) ([]*ir.Expr, bool) {
	return CancelWith(check.Let{}, given, budget, exprs...)
}

// CancelWith is Cancel for expressions that have a Let's leaf. The results do not.
func CancelWith(let check.Let, given []*ir.Expr, budget *Budget, exprs ...*ir.Expr) ([]*ir.Expr, bool) {
	simpler, ok := rewrite(cancel, let, given, budget, exprs)
	left := divisionsIn(simpler)
	if ok && left <= fewDivisions {
		return simpler, true
	}
	nested, nestedOK := rewrite(nest, let, given, budget, exprs)
	if nestedOK && (!ok || divisionsIn(nested) < left) {
		return nested, true
	}
	return simpler, ok
}

// CancelAndProve is CancelWith for one expression, if that leaves few divisions. If wanted accepts the
// result, it also offers a proof of e == result, which costs little once e is simplified.
func CancelAndProve(let check.Let, given []*ir.Expr, budget *Budget, e *ir.Expr, wanted func(result *ir.Expr) bool) (proof *check.Proof, ok bool) {
	finished := assuming(cancel, given, budget, func(s *simplifier) {
		s.let = let
		value, _ := s.reduce(s.value(e))
		result := s.writer().poly(value)
		ok = len(s.atoms) <= fewDivisions || divisionsIn([]*ir.Expr{result}) <= fewDivisions
		if !ok || !wanted(result) {
			return
		}
		if same := s.operand(ir.New(ir.Eq, e, result)); same.is(1) {
			s.proof.Rest = check.Poly(one)
			proof = s.copyProof()
		}
	})
	return proof, ok && finished
}

// FirstOpenTest returns the first test in e that given does not decide, or nil. It visits neither of
// its branches.
func FirstOpenTest(let check.Let, given []*ir.Expr, budget *Budget, e *ir.Expr) (open *ir.Expr) {
	assuming(cancel, given, budget, func(s *simplifier) {
		s.let = let
		s.onOpenTest = func(test poly) {
			open = s.writer().poly(test)
			panic(tooLarge{}) // to stop the walk
		}
		attempt(func() { s.value(e) })
	})
	return open
}

// fewDivisions is how many may be left before a second style is worth a pass.
const fewDivisions = 8

func divisionsIn(exprs []*ir.Expr) (count int) {
	ir.Walk(func(e *ir.Expr) {
		if e.Op == ir.Div || e.Op == ir.Mod {
			count++
		}
	}, exprs...)
	return count
}

// Normalise is Cancel with every identity. It should come after Cancel, not in its place.
func Normalise(given []*ir.Expr, budget *Budget, exprs ...*ir.Expr) ([]*ir.Expr, bool) {
	return rewrite(normalise, check.Let{}, given, budget, exprs)
}

func rewrite(style style, let check.Let, given []*ir.Expr, budget *Budget, exprs []*ir.Expr) (simpler []*ir.Expr, ok bool) {
	ok = assuming(style, given, budget, func(s *simplifier) {
		s.let = let
		write := s.writer()
		for _, e := range exprs {
			simpler = append(simpler, write.poly(s.operand(e)))
		}
	})
	return simpler, ok
}

// Solve returns a point, with the least sizes it can find, at which given probably holds.
func Solve(given []*ir.Expr, budget *Budget) (point Point, found bool) {
	ok := assuming(cancel, given, budget, func(s *simplifier) { point, found = s.findPoint(lower) })
	return point, found && ok
}

// assuming calls f under assumptions, and reports whether it ran to its end.
func assuming(style style, given []*ir.Expr, budget *Budget, f func(*simplifier)) bool {
	return attempt(func() {
		s := newSimplifier(style, budget)
		s.assumeAll(given)
		f(s)
		s.release()
	})
}
