// Package inverse guesses inverses, of a whole program or of one step that has an index.
//
// A program is undone from its outputs back (programs.go). A step that has an opposite gets it (steps.go,
// pattern.go, parts.go), and any other stretch of steps becomes one pull (gather.go).
//
// The index of such a pull is solved for. A map is split into branches that make no choice (branches.go).
// In each, "coordinate k is y[k]" are equations in the unknown index, and one operation after another is
// peeled off their left sides (solver.go, and a file for each kind of operation).
//
// Nothing here is trusted, since package certify proves each guess. So sizes are compared, and each
// equation is tested, at a few sample points only.
package inverse

import (
	"context"
	"slices"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/ir"
)

// The budgets of the work that is handed to other searches.
const (
	tidySteps = 200_000   // for one expression or condition
	mapSteps  = 2_000_000 // for a whole map
)

// An Inverter guesses inverses for all the sizes that meet some conditions.
type Inverter struct {
	*nodeTable
	given []*ir.Expr
	sizes points
	large []map[string]int64 // more samples, for the solver
	done  <-chan struct{}
}

// New returns the inverter for the sizes that meet given, as each of samples does. Sizes that are all
// known have one sample, which is empty.
func New(ctx context.Context, given []*ir.Expr, samples []map[string]int64) *Inverter {
	v := &Inverter{nodeTable: newNodeTable(), given: given, sizes: newPoints(samples), done: ctx.Done()}
	if len(samples) > 0 && len(samples[0]) > 0 {
		v.large = enlarged(samples, given)
	}
	return v
}

// Indices returns the guesses at the index of a pull or a take that reads each element of its source.
func (v *Inverter) Indices(n *ir.Node) *Guesses {
	box, reads, _, _ := chain.Written(n)
	return v.guesses([]branch{{box: box, coords: reads, target: ir.Indices(len(box))}}, n.Args[0].Shape)
}

// Guesses are indices that may undo one map, the most readable first. They may read tables of their own.
// Each is worked out when it is first asked for.
type Guesses struct {
	find    func(strategy) []*ir.Expr
	untried []strategy
	found   [][]*ir.Expr
}

// guesses returns those that take the Index of a shape back to the target of the branch that leads there.
func (v *Inverter) guesses(branches []branch, shape []*ir.Expr) *Guesses {
	return &Guesses{untried: strategies, find: func(s strategy) []*ir.Expr { return v.find(s, branches, shape) }}
}

// At returns guess number k, or nil if there are not so many.
func (g *Guesses) At(k int) []*ir.Expr {
	for len(g.found) <= k {
		if len(g.untried) == 0 {
			return nil
		}
		guess := g.find(g.untried[0])
		g.untried = g.untried[1:]
		isKnown := slices.ContainsFunc(g.found, func(other []*ir.Expr) bool { return slices.Equal(other, guess) })
		if guess != nil && !isKnown {
			g.found = append(g.found, guess)
		}
	}
	return each(g.found[k], ir.Rewriter(abbreviated))
}

func (v *Inverter) budget(steps int) *effort.Budget {
	return &effort.Budget{Steps: steps, Done: v.done}
}

// A style is one of the simplifier's ways to rewrite expressions.
type style func([]*ir.Expr, *effort.Budget, ...*ir.Expr) ([]*ir.Expr, bool)

// tidy returns the shortest form of e that it can find, where known holds.
func (v *Inverter) tidy(known []*ir.Expr, e *ir.Expr) *ir.Expr {
	best := e
	budget := v.budget(tidySteps)
	for _, rewrite := range []style{simplify.Cancel, simplify.Normalise} {
		if len(best.Args) == 0 {
			break
		}
		if simpler, ok := rewrite(known, budget, e); ok {
			e = simpler[0]
		}
		if length(e) < length(best) {
			best = e
		}
	}
	return best
}

// length counts the nodes of e as a program would write it, with nothing shared.
func length(e *ir.Expr) float64 {
	lengths := map[*ir.Expr]float64{}
	ir.Walk(func(node *ir.Expr) {
		lengths[node] = 1
		for _, arg := range node.Args {
			lengths[node] += lengths[arg]
		}
	}, e)
	return lengths[e]
}

func each[From, To any](all []From, change func(From) To) []To {
	changed := make([]To, len(all))
	for i, one := range all {
		changed[i] = change(one)
	}
	return changed
}

func every[T any](all []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(all, func(one T) bool { return !holds(one) })
}

// without returns a copy of all that lacks element i.
func without[T any](all []T, i int) []T { return slices.Delete(slices.Clone(all), i, i+1) }
