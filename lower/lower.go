// Package lower fuses a chain into one index map, and turns that into loop nests.
//
// An output starts as one nest. Wherever a division or a test remains in the simplified map, a loop
// is tiled or the nest is cut in two, until every read is strided or nothing more helps. Nothing here
// is trusted: package certify proves the result equal to the chain.
package lower

import (
	"context"
	"slices"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// An Effort says how far to lower. The second is the fallback for the first.
type Effort int

const (
	// Regions tiles loops and cuts nests.
	Regions Effort = iota
	// OneNest only tiles loops, and leaves tests and divisions to a gather.
	OneNest
)

// Limits that keep a plan linear in the program.
const (
	maxRegions     = 512
	regionsPerPart = 16 // more, for each part of a concat: it may be padded or rolled on several axes
)

// fewParts is how many are worth simplifying together, in case their tests cancel or one tiling serves all.
const fewParts = 16

// budgetFor gives the simplifier enough for hundreds of regions of a short chain, or a few of a long one.
func budgetFor(ctx context.Context, steps int) effort.Budget {
	return effort.Budget{Steps: 600_000 + 1000*steps, Done: ctx.Done()}
}

// Loops are an output's regions, with the cuts that show them to cover it.
type Loops struct {
	Regions []ir.Region
	Cuts    []check.Cut
	// Proofs offers, for each region, a proof that it equals the chain, or nil.
	Proofs []*check.Proof
}

// Output lowers a tensor whose sizes are known. It fails if that effort would pass a limit, or if
// the context ends.
func Output(ctx context.Context, n *ir.Node, effort Effort) (Loops, bool) {
	if ir.Product(n.Shape).Is(0) {
		return Loops{}, true
	}
	steps, parts := measure(n)
	element := chain.Anywhere(n)
	if effort == Regions && steps <= maxDirectSteps {
		if loops, ok := direct(n, element); ok {
			return loops, true
		}
	}

	l := lowering{element: element, effort: effort, limit: maxRegions + regionsPerPart*parts, budget: budgetFor(ctx, steps)}
	l.partsFirst = effort == Regions && parts > fewParts
	l.start(n)
	for i := 0; i < len(l.nests); i++ {
		if !l.refine(i) {
			return Loops{}, false
		}
	}
	return l.Loops, true
}

// Map returns a tensor's element at Index, simplified for all sizes that meet given, the simplest
// form first. The list may be empty.
func Map(ctx context.Context, n *ir.Node, given []*ir.Expr) (forms []*ir.Expr) {
	given = slices.Concat(given, chain.Box(n.Shape))
	value := chain.At(n, ir.Indices(len(n.Shape))).Value
	steps, _ := measure(n)
	budget := new(budgetFor(ctx, steps))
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
		steps += moreSteps
		parts += moreParts
	}
	return steps + 1, parts
}

type lowering struct {
	Loops
	nests   []ir.Region // as the cuts leave them; the first len(Regions) are done
	element chain.Flat
	effort  Effort
	// partsFirst cuts at a test before looking behind it, so that each part of a long concat is simplified once.
	partsFirst bool
	limit      int // on the nests
	budget     effort.Budget
}

// start makes one nest over all of n, with a loop for each axis of its natural shape.
func (l *lowering) start(n *ir.Node) {
	l.nests = []ir.Region{{Extents: []int64{ir.Product(n.Shape).Int}, Target: ir.Affine{Strides: []int64{1}}}}
	for _, extent := range slices.Backward(naturalShape(n)) {
		if 1 < extent.Int && extent.Int < l.nests[0].Extents[0] {
			l.apply(check.Cut{At: extent.Int, Tile: true})
		}
	}
}

// refine works on one nest until no cut helps it. The other halves join the end of the list.
func (l *lowering) refine(i int) bool {
	for len(l.nests) <= l.limit {
		region, axes := withoutSingleLoops(l.nests[i])
		cuts, proof, ok := l.simplify(&region)
		if !ok {
			return false
		}
		if len(cuts) == 0 {
			l.Regions = append(l.Regions, region)
			l.Proofs = append(l.Proofs, proof)
			return true
		}

		// Before the first cut in two, see whether there would be too many.
		if len(l.nests) == 1 && !cuts[0].Tile && hasMoreEdges(&region, l.limit) {
			return false
		}
		for _, cut := range cuts {
			cut.Nest = i
			cut.Axis = axes[cut.Axis]
			l.apply(cut)
		}
	}
	return false
}

// simplify gives a region its expressions, and returns the cuts that would make them simpler.
func (l *lowering) simplify(r *ir.Region) (cuts []check.Cut, proof *check.Proof, ok bool) {
	element := l.element
	let := check.Let{Leaf: element.Position, Value: r.Target.Expr()}
	box := chain.Box(ir.Ints(r.Extents))
	if l.partsFirst {
		cuts = l.cutAtFirstTest(r, let, box)
		if len(cuts) > 0 {
			return cuts, nil, true
		}
	}

	// The simplifier offers each form that it finds, and proves one only if no cut would improve it.
	isFinal := func(value *ir.Expr) bool {
		r.Value = value
		cuts = nextCuts(r, l.effort == Regions)
		return len(cuts) == 0
	}
	r.Valid = element.Valid
	if r.Valid.Is(1) {
		proof, ok = simplify.CancelAndProve(let, box, &l.budget, element.Value, isFinal)
		if ok {
			return cuts, proof, true
		}
	}

	// Otherwise the proof is left to the prover.
	simpler, ok := simplify.CancelWith(let, box, &l.budget, element.Value, element.Valid)
	if ok {
		r.Valid = simpler[1]
		isFinal(simpler[0])
	}
	return cuts, nil, ok
}

// cutAtFirstTest makes a region's value the first test that is still open in it, and returns the cuts
// that decide that.
func (l *lowering) cutAtFirstTest(r *ir.Region, let check.Let, box []*ir.Expr) []check.Cut {
	r.Value = simplify.FirstOpenTest(let, box, &l.budget, l.element.Value)
	r.Valid = ir.Int(1)
	if r.Value == nil {
		return nil
	}
	return nextCuts(r, true)
}

func (l *lowering) apply(cut check.Cut) {
	l.Cuts = append(l.Cuts, cut)
	l.nests = cut.Apply(l.nests)
}

// withoutSingleLoops returns a nest's loops of more than one iteration, and their positions in it.
func withoutSingleLoops(nest ir.Region) (r ir.Region, axes []int) {
	rank := len(nest.Extents)
	r.Extents = make([]int64, 0, rank)
	r.Target = ir.Affine{Offset: nest.Target.Offset, Strides: make([]int64, 0, rank)}
	axes = make([]int, 0, rank)
	for k, extent := range nest.Extents {
		if extent > 1 {
			r.Extents = append(r.Extents, extent)
			r.Target.Strides = append(r.Target.Strides, nest.Target.Strides[k])
			axes = append(axes, k)
		}
	}
	return r, axes
}
