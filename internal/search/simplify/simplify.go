// Package simplify rewrites index expressions, and proves goals by rewriting them. It is not
// trusted: it records why each step holds, in the form that package check replays.
//
// An expression becomes a [poly.Sum] of atoms: variables, quotients, remainders, tests and reads.
// Sizes are coefficients like any other, so a fixed size is only a special case. All that the
// package does with division follows from separating a dividend into a multiple of the divisor and
// a rest, and bounding the rest. What that leaves open, [Prove] splits into cases or gives to package solve.
//
//	one pass         strategy.go chooses; divide.go, rewrites.go and reduce.go rewrite
//	what it knows    assume.go takes in givens; bounds.go and inequality.go derive facts from them
//	a whole proof    prove.go gives methods turns; split.go makes the cases that cases.go picks
//	counterexamples  narrow.go
package simplify

import (
	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// fewDivisions is how many may be left before a second style is worth a pass.
const fewDivisions = 8

// Cancel returns expressions equal to exprs wherever given holds, with what undoes itself removed.
// It fails if it runs out of steps or its numbers grow too large.
func Cancel(given []*ir.Expr, budget *effort.Budget, exprs ...*ir.Expr) ([]*ir.Expr, bool) {
	return CancelWith(check.Let{}, given, budget, exprs...)
}

// CancelWith is Cancel for expressions that have a Let's leaf. The results do not.
func CancelWith(let check.Let, given []*ir.Expr, budget *effort.Budget, exprs ...*ir.Expr) ([]*ir.Expr, bool) {
	simpler, ok := rewrite(cancel, let, given, budget, exprs)
	left := divisionsIn(simpler...)
	if ok && left <= fewDivisions {
		return simpler, true
	}
	nested, nestedOK := rewrite(nest, let, given, budget, exprs)
	if nestedOK && (!ok || divisionsIn(nested...) < left) {
		return nested, true
	}
	return simpler, ok
}

// CancelAndProve is CancelWith for one expression, if that leaves few divisions. If wanted accepts the
// result, it also offers a proof of e == result, which costs little once e is simplified.
func CancelAndProve(let check.Let, given []*ir.Expr, budget *effort.Budget, e *ir.Expr, wanted func(result *ir.Expr) bool) (proof *check.Proof, ok bool) {
	finished := poly.Attempt(func() {
		s := newSimplifier(cancel, let, given, budget)
		value, _ := s.reduce(s.Value(e))
		result := s.Writer().Sum(value)
		ok = len(s.atoms) <= fewDivisions || divisionsIn(result) <= fewDivisions
		if !ok || !wanted(result) {
			return
		}
		same := s.Operand(ir.New(ir.Eq, e, result))
		if same.Is(1) {
			proof = s.Written()
			proof.Rest = same.ForProof()
		}
	})
	return proof, ok && finished
}

// FirstOpenTest returns the first test in e that given does not decide, or nil. It visits neither of
// its branches.
func FirstOpenTest(let check.Let, given []*ir.Expr, budget *effort.Budget, e *ir.Expr) (open *ir.Expr) {
	poly.Attempt(func() {
		s := newSimplifier(cancel, let, given, budget)
		s.OnOpenTest = func(test poly.Sum) {
			open = s.Writer().Sum(test)
			poly.GiveUp()
		}
		s.Value(e)
	})
	return open
}

// Normalise is Cancel with every rewrite of a division. It should come after Cancel, not in its place.
func Normalise(given []*ir.Expr, budget *effort.Budget, exprs ...*ir.Expr) ([]*ir.Expr, bool) {
	return rewrite(normalise, check.Let{}, given, budget, exprs)
}

// Solve returns a point, with the least sizes it can find, at which given probably holds.
func Solve(given []*ir.Expr, budget *effort.Budget) (point Point, found bool) {
	poly.Attempt(func() { point, found = newSimplifier(cancel, check.Let{}, given, budget).findPoint(poly.Lower) })
	return point, found
}

func rewrite(style style, let check.Let, given []*ir.Expr, budget *effort.Budget, exprs []*ir.Expr) (simpler []*ir.Expr, ok bool) {
	ok = poly.Attempt(func() {
		s := newSimplifier(style, let, given, budget)
		writer := s.Writer()
		for _, e := range exprs {
			simpler = append(simpler, writer.Sum(s.Operand(e)))
		}
	})
	return simpler, ok
}

func divisionsIn(exprs ...*ir.Expr) (count int) {
	ir.Walk(func(e *ir.Expr) {
		if e.Op == ir.Div || e.Op == ir.Mod {
			count++
		}
	}, exprs...)
	return count
}
