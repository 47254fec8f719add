package lower

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// Most chains are a few steps that become a few strided regions. For those the checker's evaluation
// over a box is enough: wherever it stops, the nest is tiled or cut. That is several times as fast as
// simplifying, and leaves nothing to prove. But it cancels nothing, so it gives way to the simplifier
// wherever it may have cut too much.

// Limits past which the simplifier takes over.
const (
	maxDirectSteps   = 48 // in the chain
	maxDirectRegions = 32
	maxDirectPasses  = 256
)

// direct lowers a tensor that has elements, without the simplifier, if it can. The regions have no
// proofs, since [check.Box.Shows] accepts them.
func direct(n *ir.Node, element chain.Flat) (Loops, bool) {
	if !element.Valid.Is(1) {
		return Loops{}, false
	}
	l := lowering{element: element}
	l.start(n)

	var box check.Box
	for passes := 0; len(l.Regions) < len(l.nests); passes++ {
		next := len(l.Regions)
		region, axes := withoutSingleLoops(l.nests[next])
		box.Extents = region.Extents
		box.Let = check.Let{Leaf: l.element.Position, Value: region.Target.Expr()}
		region.Value = box.Evaluate(l.element.Value)
		region.Valid = l.element.Valid
		if region.Value != nil {
			l.Regions = append(l.Regions, region)
			continue
		}

		cuts := cutsAt(box.Obstacle, region)
		if len(cuts) == 0 || passes > maxDirectPasses || len(l.nests) > maxDirectRegions {
			return Loops{}, false
		}
		for _, cut := range cuts {
			cut.Nest = next
			cut.Axis = axes[cut.Axis]
			l.apply(cut)
		}
	}
	l.Proofs = make([]*check.Proof, len(l.Regions))
	return l.Loops, !hasNeedlessCut(l.Regions)
}

// cutsAt returns the cuts that remove an obstacle, which may be nil. A division may cancel with a later
// step, so it parts a nest only where it wraps round once, as that of a roll does.
func cutsAt(obstacle *ir.Expr, region ir.Region) []check.Cut {
	if obstacle == nil {
		return nil
	}
	region.Value = obstacle
	mayPart := true
	if obstacle.Op == ir.Div || obstacle.Op == ir.Mod {
		found := findObstacles(&region)
		mayPart = len(found) > 0 && found[0].high-found[0].low < 2*found[0].divisor
	}
	return nextCuts(&region, mayPart)
}

// hasNeedlessCut reports whether two regions seem to be one: the second starts where the first would
// come to along one of its loops, in the output and in the first thing that it reads.
func hasNeedlessCut(regions []ir.Region) bool {
	if len(regions) == 1 {
		return false
	}
	reads := make([]*ir.Expr, len(regions))
	sources := make([]ir.Affine, len(regions))
	for i, region := range regions {
		ir.Walk(func(e *ir.Expr) {
			if e.Op == ir.Read && reads[i] == nil {
				reads[i] = e
				sources[i], _ = ir.AffineOf(e.Args[0], len(region.Extents))
			}
		}, region.Value)
	}

	for i, first := range regions {
		for j, second := range regions {
			if reads[i] == nil || reads[j] == nil || reads[i].Buffer != reads[j].Buffer || !slices.Equal(first.Target.Strides, second.Target.Strides) {
				continue
			}
			for k, extent := range first.Extents {
				continuesTarget := second.Target.Offset == first.Target.Offset+extent*first.Target.Strides[k]
				continuesSource := sources[j].Offset == sources[i].Offset+extent*sources[i].Strides[k]
				if continuesTarget && continuesSource && slices.Equal(sources[i].Strides, sources[j].Strides) {
					return true
				}
			}
		}
	}
	return false
}
