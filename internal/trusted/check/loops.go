package check

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A Cut changes a list of loop nests without changing the positions they visit. It parts the
// loop Axis of one Nest after At iterations, and appends the rest as a new nest; or, if Tile is
// set, it makes that loop two, the inner one of At iterations.
type Cut struct {
	Nest int   `json:"nest"`
	Axis int   `json:"axis"`
	At   int64 `json:"at"`
	Tile bool  `json:"tile,omitempty"`
}

// Apply makes a cut that divides its loop. No product overflows: each is the distance between two elements.
func (cut Cut) Apply(nests []ir.Region) []ir.Region {
	nest := &nests[cut.Nest]
	extent, stride := nest.Extents[cut.Axis], nest.Target.Strides[cut.Axis]
	if cut.Tile {
		nest.Extents = slices.Replace(nest.Extents, cut.Axis, cut.Axis+1, extent/cut.At, cut.At)
		nest.Target.Strides = slices.Replace(nest.Target.Strides, cut.Axis, cut.Axis+1, stride*cut.At, stride)
		return nests
	}
	rest := ir.Region{Extents: slices.Clone(nest.Extents)}
	rest.Target = ir.Affine{Offset: nest.Target.Offset + stride*cut.At, Strides: slices.Clone(nest.Target.Strides)}
	nest.Extents[cut.Axis] = cut.At
	rest.Extents[cut.Axis] = extent - cut.At
	return append(nests, rest)
}

// Covers checks that regions write each of count elements exactly once: they must be what cuts
// make of a single loop over all the elements.
func Covers(count int64, cuts []Cut, regions []ir.Region) error {
	var nests []ir.Region
	if count > 0 {
		nests = append(nests, ir.Region{Extents: []int64{count}, Target: ir.Affine{Strides: []int64{1}}})
	}
	for _, cut := range cuts {
		if cut.Nest < 0 || cut.Nest >= len(nests) || cut.Axis < 0 || cut.Axis >= len(nests[cut.Nest].Extents) {
			return errors.New("a cut names no loop")
		}
		extent := nests[cut.Nest].Extents[cut.Axis]
		if cut.At <= 0 || cut.At >= extent || cut.Tile && (extent%cut.At != 0 || cut.At == 1) {
			return errors.New("a cut does not divide its loop")
		}
		nests = cut.Apply(nests)
		if len(nests) > len(regions) {
			break
		}
	}
	if !slices.EqualFunc(nests, regions, sameLoops) {
		return errors.New("the regions are not shown to cover the output exactly once")
	}
	return nil
}

// sameLoops reports whether region is nest without its loops of one iteration.
func sameLoops(nest, region ir.Region) bool {
	var extents, strides []int64
	for k, extent := range nest.Extents {
		if extent > 1 {
			extents = append(extents, extent)
			strides = append(strides, nest.Target.Strides[k])
		}
	}
	return nest.Target.Offset == region.Target.Offset && slices.Equal(extents, region.Extents) && slices.Equal(strides, region.Target.Strides)
}

// Strided reports whether e is a constant or one strided read, and checks that such a read stays
// in its buffer throughout a box.
func Strided(e *ir.Expr, extents []int64) (bool, error) {
	if e.Op != ir.Read {
		return e.Op == ir.Const, nil
	}
	source, ok := ir.AffineOf(e.Args[0], len(extents))
	if !ok {
		return false, nil
	}
	low, high, fits := source.Span(extents)
	if !fits || low < 0 || e.Buffer.Len.Op != ir.Const || high >= e.Buffer.Len.Int {
		return true, fmt.Errorf("a strided read leaves %s", e.Buffer.Name)
	}
	return true, nil
}
