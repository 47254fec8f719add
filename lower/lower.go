// Package lower fuses a chain into one index map, and turns that into loop nests.
//
// An output starts as one nest. Wherever a division or a test remains in the simplified map, a loop
// is tiled or the nest is cut in two, until every read is strided or nothing more helps. Nothing here
// is trusted: package certify proves the result equal to the chain.
package lower

import (
	"slices"

	"github.com/tlc/tlc/internal/chain"
	"github.com/tlc/tlc/internal/check"
	"github.com/tlc/tlc/internal/simplify"
	"github.com/tlc/tlc/ir"
)

// An Effort says how far to lower. Each is a fallback for the one before.
type Effort int

const (
	// Regions tiles loops and cuts nests.
	Regions Effort = iota
	// OneNest only tiles loops, and leaves tests and divisions to a gather.
	OneNest
	// Verbatim is one loop over the chain as it stands. It never fails.
	Verbatim
)

// Limits that keep a plan, and the time to make it, polynomial in the program.
const (
	maxRegions    = 512       // and two more for each part of a concat
	maxChainNodes = 4_000_000 // regions times steps
	stepBudget    = 3_000_000
)

// Loops are an output's regions, with the cuts that show them to cover it.
type Loops struct {
	Regions []ir.Region
	Cuts    []check.Cut
}

// Output lowers a tensor whose sizes are known. It fails if that effort would pass a limit.
func Output(n *ir.Node, effort Effort) (Loops, bool) {
	count := ir.Product(n.Shape).Int
	if count == 0 {
		return Loops{}, true
	}
	l := lowering{node: n, effort: effort, budget: simplify.Budget{Steps: stepBudget}}
	l.Regions = []ir.Region{{Extents: []int64{count}, Target: ir.Affine{Strides: []int64{1}}}}
	if effort != Verbatim {
		l.tileLike(naturalShape(n))
	}
	steps, parts := measure(n)
	limit := max(min(maxRegions+2*parts, maxChainNodes/steps), 1)
	for i := 0; i < len(l.Regions); i++ {
		if !l.refine(i, limit) {
			return Loops{}, false
		}
	}
	for i := range l.Regions {
		dropSingleLoops(&l.Regions[i])
	}
	return l.Loops, true
}

// Map returns a tensor's element at Index, simplified for all sizes that meet given, the simplest
// form first. The list may be empty.
func Map(n *ir.Node, given []*ir.Expr) (forms []*ir.Expr) {
	given = slices.Concat(given, chain.Box(n.Shape))
	value := chain.At(n, ir.Indices(len(n.Shape))).Value
	budget := &simplify.Budget{Steps: stepBudget}
	if cancelled, ok := simplify.Cancel(given, budget, value); ok {
		if normal, ok := simplify.Normalise(given, budget, cancelled[0]); ok && size(normal[0]) <= size(cancelled[0]) {
			forms = normal
		}
		forms = append(forms, cancelled[0])
	}
	return forms
}

func size(e *ir.Expr) (operands int) {
	ir.Walk(func(node *ir.Expr) { operands += len(node.Args) }, e)
	return operands
}

// naturalShape looks through the steps that keep the flat order, whose axes may not be the map's.
func naturalShape(n *ir.Node) []*ir.Expr {
	switch step := n.Step.(type) {
	case ir.Reshape, ir.Zip:
		if len(n.Args) > 0 {
			return naturalShape(n.Args[0])
		}
	case ir.Pull:
		if step.Flat {
			return nil
		}
	}
	return n.Shape
}

// measure counts the steps under n, and the parts of its concats.
func measure(n *ir.Node) (steps, parts int) {
	if _, ok := n.Step.(ir.Concat); ok {
		parts = len(n.Args)
	}
	for _, arg := range n.Args {
		moreSteps, moreParts := measure(arg)
		steps, parts = steps+moreSteps, parts+moreParts
	}
	return steps + 1, parts
}

type lowering struct {
	Loops
	node   *ir.Node
	effort Effort
	budget simplify.Budget
}

// tileLike gives the first nest a loop for each axis of shape.
func (l *lowering) tileLike(shape []*ir.Expr) {
	for _, extent := range slices.Backward(shape) {
		if 1 < extent.Int && extent.Int < l.Regions[0].Extents[0] {
			l.apply(check.Cut{At: extent.Int, Tile: true})
		}
	}
}

// refine works on one nest until no cut helps it. The other halves join the end of the list.
func (l *lowering) refine(i, limit int) bool {
	for len(l.Regions) <= limit {
		r := &l.Regions[i]
		element := chain.AtFlat(l.node, r.Target.Expr())
		if r.Value, r.Valid = element.Value, element.Valid; l.effort == Verbatim {
			return true
		}
		simpler, ok := simplify.Cancel(chain.Box(ir.Ints(r.Extents)), &l.budget, r.Value, r.Valid)
		if !ok {
			return false
		}
		r.Value, r.Valid = simpler[0], simpler[1]
		cuts := nextCuts(r, l.effort == Regions)
		if len(cuts) == 0 {
			return true
		}
		for _, cut := range cuts {
			cut.Nest = i
			l.apply(cut)
		}
	}
	return false
}

func (l *lowering) apply(cut check.Cut) {
	l.Cuts = append(l.Cuts, cut)
	l.Regions = cut.Apply(l.Regions)
}

func dropSingleLoops(r *ir.Region) {
	if !slices.Contains(r.Extents, 1) {
		return
	}
	var extents, strides []int64
	index, renumbered := ir.Indices(len(r.Extents)), make([]*ir.Expr, len(r.Extents))
	for k, extent := range r.Extents {
		if renumbered[k] = ir.Int(0); extent > 1 {
			renumbered[k] = index[len(extents)]
			extents, strides = append(extents, extent), append(strides, r.Target.Strides[k])
		}
	}
	at := ir.AtIndex(renumbered)
	r.Extents, r.Target.Strides, r.Value, r.Valid = extents, strides, at(r.Value), at(r.Valid)
}
