package inverse

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// maxBranches limits the branches of one map.
const maxBranches = 600

// A branch of a map sends each Index of box at which when holds to coords. Its inverse should give target.
type branch struct{ box, when, coords, target []*ir.Expr }

// within returns what is known at each index of a branch.
func (v *Inverter) within(b branch) []*ir.Expr {
	return slices.Concat(v.given, chain.Box(b.box), b.when)
}

// A strategy is one way to look for the inverse of a map.
type strategy struct {
	rewrite style // nil keeps the map as written
	peels   bool  // or else only tables are made
	// ventures parts digits wherever the sample points allow, although their spans do not show it.
	ventures bool
}

var strategies = []strategy{
	{peels: true},
	{peels: true, rewrite: simplify.Cancel},
	{peels: true, rewrite: simplify.Normalise},
	{peels: true, ventures: true},
	{},
}

// A finder follows one strategy for one map.
type finder struct {
	*Inverter
	strategy
	shape     []*ir.Expr // that the map reads
	tried     int        // branches
	solutions []solution
}

// A solution is the inverse of one branch.
type solution struct {
	branch
	index []*ir.Expr // in the Index of the finder's shape
}

// find returns one guess, or nil.
func (v *Inverter) find(s strategy, branches []branch, shape []*ir.Expr) []*ir.Expr {
	f := &finder{Inverter: v, strategy: s, shape: shape}
	solved := false
	poly.Attempt(func() {
		solved = every(branches, func(b branch) bool { return f.solve(b, len(branches) > 1) })
	})
	if !solved || f.solutions == nil {
		return nil
	}

	// Choose among the solutions by their guards. The last needs none.
	guess := make([]*ir.Expr, len(f.solutions[0].target))
	for i, s := range slices.Backward(f.solutions) {
		known := slices.Concat(v.given, chain.Box(shape))
		var guard []*ir.Expr
		if i < len(f.solutions)-1 {
			guard = f.guard(s, known)
		}
		for k, target := range each(s.target, ir.AtIndex(s.index)) {
			value := v.adopt(v.tidy(slices.Concat(known, guard), target))
			if guess[k] != nil && guess[k] != value {
				value = v.apply(ir.Where, v.adopt(ir.All(guard...)), value, guess[k])
			}
			guess[k] = value
		}
	}
	return guess
}

// guard returns the conditions, beyond what is known, under which a solution's branch leads to Index.
func (f *finder) guard(s solution, known []*ir.Expr) (guard []*ir.Expr) {
	// The solution lies in the branch, and is mapped back to where it came from.
	var conditions []*ir.Expr
	for k, i := range s.index {
		conditions = append(conditions, ir.New(ir.Ge, i, ir.Int(0)), ir.New(ir.Lt, i, s.box[k]))
	}
	at := ir.AtIndex(s.index)
	conditions = append(conditions, each(s.when, at)...)
	for k, y := range ir.Indices(len(s.coords)) {
		conditions = append(conditions, ir.New(ir.Eq, at(s.coords[k]), y))
	}

	for _, condition := range conditions {
		if before := slices.Concat(known, guard); !f.follows(before, condition) {
			guard = append(guard, f.tidy(before, condition))
		}
	}
	return guard
}

func (f *finder) follows(known []*ir.Expr, claim *ir.Expr) bool {
	_, proved := simplify.ProveDirectly(check.Goal{Given: known, Claim: claim}, f.budget(tidySteps))
	return proved
}

// solve adds the solution of a branch, or those of its own branches, and reports whether it could.
func (f *finder) solve(b branch, mayBeEmpty bool) bool {
	f.tried++
	if f.tried > maxBranches || f.budget(0).IsCancelled() {
		return false
	}
	if mayBeEmpty && f.follows(f.within(b), ir.Int(0)) {
		return true
	}
	if f.rewrite != nil {
		simpler, ok := f.rewrite(f.within(b), f.budget(mapSteps), b.coords...)
		if !ok {
			return false
		}
		b.coords = simpler
	}
	b.coords = each(b.coords, f.adopt)

	// Try the branch whole. A table is the last resort, for one that cannot be split.
	s := f.newSolver(b)
	if s == nil {
		return false
	}
	test := firstTest(b.coords)
	canSplit := test != nil && f.peels
	if index := s.run(!canSplit); index != nil {
		f.solutions = append(f.solutions, solution{b, index})
		return true
	}
	if !canSplit {
		return false
	}

	// The side on which an equation holds comes first, since it has the simpler guard.
	first := test.Op != ir.Ne
	return f.solve(f.decided(b, test, first), true) && f.solve(f.decided(b, test, !first), true)
}

// firstTest returns a comparison that the coordinates depend on, and that has none inside.
func firstTest(coords []*ir.Expr) (test *ir.Expr) {
	ir.Walk(func(e *ir.Expr) {
		if test == nil && e.Op.IsComparison() {
			test = e
		}
	}, coords...)
	return test
}

var negation = map[ir.Op]ir.Op{ir.Eq: ir.Ne, ir.Ne: ir.Eq, ir.Lt: ir.Ge, ir.Ge: ir.Lt, ir.Le: ir.Gt, ir.Gt: ir.Le}

// decided returns the part of a branch in which a test holds, or fails.
func (f *finder) decided(b branch, test *ir.Expr, holds bool) branch {
	condition := test
	value := f.number(1)
	if !holds {
		condition = f.apply(negation[test.Op], test.Args...)
		value = f.number(0)
	}
	b.when = append(slices.Clip(b.when), condition)
	b.coords = each(b.coords, f.substitution(map[*ir.Expr]*ir.Expr{test: value}))
	return b
}
