package prover

import (
	"cmp"
	"context"
	"slices"

	"github.com/tlc/tlc/internal/search/hunt"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/ir"
)

// A step that is out of range for some sizes may be right for those that its author had in mind. This
// file looks for the assume that says which: a short condition that some sizes meet, and under which
// the range is proved.
//
// The range condition itself at one index is necessary, so it excludes no sizes that work. Often a few
// corners of the box are also sufficient. Where that gives nothing readable, there are plain guesses.

const (
	maxCorners    = 16 // of a step's box
	maxRepairs    = 8  // further indices, at which the conditions so far were not enough
	maxPlain      = 24 // plain guesses
	shortAdvice   = 30 // characters, up to which the exact condition is better than a plain guess
	longestAdvice = 100
)

// An adviser looks for an assumption that keeps one step in range.
type adviser struct {
	ctx     context.Context
	scope   *goals.Scope
	box     []*ir.Expr
	inRange *ir.Expr
}

// advise returns the condition of an assume, or "".
func advise(ctx context.Context, claim *goals.Claim) string {
	a := adviser{ctx: ctx, scope: claim.Scope}
	a.box, _, a.inRange, _ = chain.Written(claim.Node)
	exact := a.exact()

	// Best is a plain guess that says just what the exact condition does.
	plain := ""
	for _, guess := range a.plainGuesses() {
		if enough, _ := a.suffice(guess); !enough || !a.arePossible(guess) {
			continue
		}
		if exact == nil || a.follows(guess, []*ir.Expr{exact}) {
			return guess.String()
		}
		plain = cmp.Or(plain, guess.String())
	}
	if exact == nil {
		return ""
	}
	if text := exact.String(); len(text) <= shortAdvice || plain == "" && len(text) <= longestAdvice {
		return text
	}
	return plain
}

// suffice reports whether conditions keep the step in range. If not, it may know an index that is outside.
func (a adviser) suffice(conditions ...*ir.Expr) (enough bool, outside []int64) {
	goal := check.Goal{Given: slices.Concat(a.scope.Given, conditions, chain.Box(a.box)), Claim: a.inRange}
	proof, err := simplify.Prove(goal, budget(a.ctx, sideSteps), func(point simplify.Point) bool {
		index := make([]int64, len(a.box))
		for k := range index {
			index[k] = max(point.Index[int64(k)], 0)
		}
		if holds, err := a.inRange.Eval(ir.Env{Sizes: point.Sizes, Index: index}); err != nil || holds.Sign() == 0 {
			outside = index
		}
		return outside != nil
	})
	return err == nil && check.Check(goal, proof) == nil, outside
}

func (a adviser) arePossible(conditions ...*ir.Expr) bool {
	narrowed := slices.Clone(a.scope.Conditions)
	for _, holds := range conditions {
		narrowed = append(narrowed, ir.Condition{Holds: holds})
	}
	return hunt.Example(a.ctx, goals.NewScope(a.scope.Sizes, narrowed)) != nil
}

func (a adviser) follows(condition *ir.Expr, given []*ir.Expr) bool {
	_, err := simplify.Prove(check.Goal{Given: slices.Concat(a.scope.Given, given), Claim: condition}, budget(a.ctx, sideSteps/4), nil)
	return err == nil
}

// exact returns the range condition at a few indices, if that is enough and can be written, or nil.
func (a adviser) exact() *ir.Expr {
	var conditions []*ir.Expr
	require := func(index []int64) {
		for _, condition := range a.inRangeAt(index) {
			if !a.follows(condition, conditions) {
				conditions = append(conditions, condition)
			}
		}
	}
	for _, corner := range a.corners() {
		require(corner)
	}
	for repairs := 0; ; repairs++ {
		enough, outside := a.suffice(conditions...)
		if enough {
			break
		}
		if outside == nil || repairs == maxRepairs {
			return nil
		}
		require(outside)
	}

	// Drop each condition that the others imply, and simplify the rest.
	for i := len(conditions) - 1; i >= 0; i-- {
		others := slices.Delete(slices.Clone(conditions), i, i+1)
		if a.follows(conditions[i], others) {
			conditions = others
		}
	}
	simpler, ok := simplify.Normalise(a.scope.Given, budget(a.ctx, sideSteps), conditions...)
	if !ok || len(conditions) == 0 || !a.arePossible(simpler...) {
		return nil
	}
	all := ir.All(simpler...)
	if all.Contains(func(e *ir.Expr) bool { return e.Op == ir.Read || e.Op == ir.Apply }) {
		return nil
	}
	return all
}

// inRangeAt returns the conditions that the step is in range at an index, if its box has that index. A
// negative coordinate counts from the end.
func (a adviser) inRangeAt(index []int64) (conditions []*ir.Expr) {
	at := ir.Ints(index)
	outside := ir.Int(0)
	for k, size := range a.box {
		if index[k] < 0 {
			at[k] = ir.New(ir.Add, size, at[k])
		}
		if last := ir.Int(max(index[k], ^index[k])); !a.follows(ir.New(ir.Gt, size, last), nil) {
			outside = ir.New(ir.Or, outside, ir.New(ir.Le, size, last))
		}
	}

	var split func(e *ir.Expr)
	split = func(e *ir.Expr) {
		if e.Op == ir.And {
			split(e.Args[0])
			split(e.Args[1])
		} else {
			conditions = append(conditions, ir.New(ir.Or, outside, e))
		}
	}
	split(ir.AtIndex(at)(a.inRange))
	return conditions
}

// corners lists the corners of the box that differ in an axis that the step uses, the far one first.
func (a adviser) corners() (corners [][]int64) {
	var used uint64
	ir.Walk(func(e *ir.Expr) {
		if e.Op == ir.Index {
			used |= 1 << e.Int
		}
	}, a.inRange)

	// far runs through the subsets of used, each of which puts its axes at their far end.
	for far := used; far != 0 && len(corners) < maxCorners; far = (far - 1) & used {
		corner := make([]int64, len(a.box))
		for k := range corner {
			corner[k] = -int64(far >> k & 1)
		}
		corners = append(corners, corner)
	}
	return append(corners, make([]int64, len(a.box)))
}

// plainGuesses returns conditions that kernels often take for granted: that a size is a multiple of
// something that the step divides by, that two sizes are in order or equal, or that one is no greater
// than a divisor.
func (a adviser) plainGuesses() (guesses []*ir.Expr) {
	var sizes, divisors []*ir.Expr
	addOnce := func(list *[]*ir.Expr, e *ir.Expr) {
		if !slices.ContainsFunc(*list, func(other *ir.Expr) bool { return other.Name == e.Name && other.Int == e.Int }) {
			*list = append(*list, e)
		}
	}
	ir.Walk(func(e *ir.Expr) {
		switch {
		case e.Op == ir.Name:
			addOnce(&sizes, e)
		case (e.Op == ir.Div || e.Op == ir.Mod) && (e.Args[1].Op == ir.Name || e.Args[1].Op == ir.Const && e.Args[1].Int > 1):
			addOnce(&divisors, e.Args[1])
		}
	}, append(slices.Clone(a.box), a.inRange)...)
	divisors = append(divisors, ir.Int(2)) // Many a kernel works in pairs.

	for i, size := range sizes {
		for _, divisor := range divisors {
			if divisor.Name != size.Name {
				guesses = append(guesses, ir.New(ir.Eq, ir.New(ir.Mod, size, divisor), ir.Int(0)))
			}
		}
		for _, other := range sizes[:i] {
			guesses = append(guesses, ir.New(ir.Le, other, size), ir.New(ir.Ge, other, size), ir.New(ir.Eq, other, size))
		}
	}
	for _, size := range sizes {
		for _, divisor := range divisors[:len(divisors)-1] {
			guesses = append(guesses, ir.New(ir.Le, size, divisor))
		}
	}
	return guesses[:min(len(guesses), maxPlain)]
}
