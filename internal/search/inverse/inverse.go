// Package inverse guesses the inverse of an index map.
//
// It treats "coordinate k is y[k]" as equations in the unknown index, and peels one operation after
// another off their left sides. Nothing here is trusted, since package certify proves each guess. So
// sizes are compared, and each step is tested, at a few sample points only.
package inverse

import (
	"iter"
	"slices"

	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

const (
	maxCases  = 600     // of one map
	sideSteps = 200_000 // for tidying one expression
)

// Sizes says what is known of the open sizes.
type Sizes struct {
	Given   []*ir.Expr
	Samples []map[string]int64 // each meets Given; known sizes have one, which is empty
}

// A Piece sends each Index of Box at which When holds to Coords. Its inverse should give Target.
type Piece struct {
	Box, When, Coords, Target []*ir.Expr
}

// A rewriter is one of the simplifier's ways to rewrite expressions.
type rewriter func([]*ir.Expr, *simplify.Budget, ...*ir.Expr) ([]*ir.Expr, bool)

// A strategy is one way to look for an inverse.
type strategy struct {
	form  rewriter // nil keeps the map as written
	peels bool     // or else only tables are made
	// ventures parts digits wherever the sample points allow, although their spans do not show it.
	ventures bool
}

var strategies = []strategy{
	{peels: true},
	{peels: true, form: simplify.Cancel},
	{peels: true, form: simplify.Normalise},
	{peels: true, ventures: true},
	{},
}

// Guesses yields expressions that take the Index of a shape back to the Target of the piece that
// leads there, the most readable first. They may read tables of their own.
func Guesses(pieces []Piece, shape []*ir.Expr, sizes Sizes) iter.Seq[[]*ir.Expr] {
	return func(yield func([]*ir.Expr) bool) {
		nodes := newNodeTable()
		var yielded [][]*ir.Expr
		for _, strategy := range strategies {
			f := &finder{nodeTable: nodes, Sizes: sizes, strategy: strategy, shape: shape}
			if strategy.ventures {
				f.Samples = sizes.larger()
			}
			guess := f.find(pieces)
			if guess == nil || slices.ContainsFunc(yielded, func(other []*ir.Expr) bool { return slices.Equal(other, guess) }) {
				continue
			}
			yielded = append(yielded, guess)
			if !yield(each(guess, ir.Rewriter(abbreviated))) {
				return
			}
		}
	}
}

// A finder follows one strategy.
type finder struct {
	*nodeTable
	Sizes
	strategy
	shape []*ir.Expr
	cases int // tried so far
}

// A solution is the inverse of one piece.
type solution struct {
	Piece
	index []*ir.Expr // in the Index of the finder's shape
}

func (f *finder) find(pieces []Piece) []*ir.Expr {
	var solutions []solution
	for _, p := range pieces {
		more, ok := f.solve(p, len(pieces) > 1)
		if !ok {
			return nil
		}
		solutions = append(solutions, more...)
	}
	if len(solutions) == 0 {
		return nil
	}

	// Choose among the solutions by their guards. The last needs none.
	guess := make([]*ir.Expr, len(solutions[0].Target))
	for i, s := range slices.Backward(solutions) {
		given := slices.Concat(f.Given, chain.Box(f.shape))
		applies := ir.Int(1)
		if i < len(solutions)-1 {
			given, applies = s.guard(given)
		}
		at := ir.AtIndex(s.index)
		for k, target := range s.Target {
			value := f.adopt(Tidy(given, at(target)))
			if guess[k] == nil || guess[k] == value {
				guess[k] = value
			} else {
				guess[k] = f.apply(ir.Where, f.adopt(applies), value, guess[k])
			}
		}
	}
	return guess
}

// guard returns the condition that s's piece leads to Index, and given with that condition added.
func (s solution) guard(given []*ir.Expr) ([]*ir.Expr, *ir.Expr) {
	var conditions []*ir.Expr
	at := ir.AtIndex(s.index)
	for k, i := range s.index {
		conditions = append(conditions, ir.New(ir.Ge, i, ir.Int(0)), ir.New(ir.Lt, i, s.Box[k]))
	}
	for _, condition := range s.When {
		conditions = append(conditions, at(condition))
	}
	for k, y := range ir.Indices(len(s.Coords)) {
		conditions = append(conditions, ir.New(ir.Eq, at(s.Coords[k]), y))
	}
	first := len(given)
	for _, condition := range conditions {
		if !follows(given, condition) {
			given = append(given, Tidy(given, condition))
		}
	}
	return given, ir.All(given[first:]...)
}

func follows(given []*ir.Expr, claim *ir.Expr) bool {
	_, proved := simplify.ProveDirectly(check.Goal{Given: given, Claim: claim}, &simplify.Budget{Steps: sideSteps})
	return proved
}

// Tidy returns the shortest form of e that it can find, where given holds.
func Tidy(given []*ir.Expr, e *ir.Expr) *ir.Expr {
	best := e
	budget := &simplify.Budget{Steps: sideSteps}
	for _, form := range []rewriter{simplify.Cancel, simplify.Normalise} {
		if len(best.Args) == 0 {
			break
		}
		if simpler, ok := form(given, budget, e); ok {
			e = simpler[0]
		}
		if Length(e) < Length(best) {
			best = e
		}
	}
	return best
}

// Length counts the nodes of e as a program would write it, with nothing shared.
func Length(e *ir.Expr) float64 {
	lengths := map[*ir.Expr]float64{}
	ir.Walk(func(node *ir.Expr) {
		lengths[node] = 1
		for _, arg := range node.Args {
			lengths[node] += lengths[arg]
		}
	}, e)
	return lengths[e]
}

// solve inverts a piece, in several cases if it has to.
func (f *finder) solve(p Piece, partial bool) ([]solution, bool) {
	given := slices.Concat(f.Given, chain.Box(p.Box), p.When)
	f.cases++
	if f.cases > maxCases {
		return nil, false
	}
	if partial && follows(given, ir.Int(0)) {
		return nil, true
	}
	if f.form != nil {
		simpler, ok := f.form(given, &simplify.Budget{Steps: 10 * sideSteps}, p.Coords...)
		if !ok {
			return nil, false
		}
		p.Coords = simpler
	}
	p.Coords = f.adoptAll(p.Coords)

	// Try the piece whole. A table is the last resort, for one that cannot be split.
	s := f.newSolver(p)
	if s == nil {
		return nil, false
	}
	test := firstTest(p.Coords)
	canSplit := test != nil && f.peels
	if index := s.run(!canSplit); index != nil {
		return []solution{{p, index}}, true
	}
	if !canSplit {
		return nil, false
	}

	var solutions []solution
	for _, holds := range []bool{test.Op != ir.Ne, test.Op == ir.Ne} { // an equation has the simpler guard
		more, ok := f.solve(f.assume(p, test, holds), true)
		if !ok {
			return nil, false
		}
		solutions = append(solutions, more...)
	}
	return solutions, true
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

var opposite = map[ir.Op]ir.Op{ir.Eq: ir.Ne, ir.Ne: ir.Eq, ir.Lt: ir.Ge, ir.Ge: ir.Lt, ir.Le: ir.Gt, ir.Gt: ir.Le}

// assume returns the part of a piece in which a test holds, or fails.
func (f *finder) assume(p Piece, test *ir.Expr, holds bool) Piece {
	condition, value := test, f.number(1)
	if !holds {
		condition, value = f.apply(opposite[test.Op], test.Args...), f.number(0)
	}
	decide := f.substitution(map[*ir.Expr]*ir.Expr{test: value})
	p.When = append(slices.Clip(p.When), condition)
	p.Coords = each(p.Coords, decide)
	return p
}

func each(exprs []*ir.Expr, change func(*ir.Expr) *ir.Expr) []*ir.Expr {
	changed := make([]*ir.Expr, len(exprs))
	for i, e := range exprs {
		changed[i] = change(e)
	}
	return changed
}
