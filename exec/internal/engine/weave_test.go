package engine

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/ir"
)

// tiling cuts a dense target into boxes, and splits an axis of some in two, as lowering does.
func (g *generator) tiling() (boxes []ir.Region, span int64) {
	var shape []int64
	for span = 1; len(shape) < 4 && span < 150; span *= shape[len(shape)-1] {
		shape = append(shape, pick(g, 2+g.Int64N(4), 2+g.Int64N(16)))
	}
	boxes = []ir.Region{whole(nil, shape...)}
	for range g.IntN(7) {
		box := &boxes[g.IntN(len(boxes))]
		k := g.IntN(len(box.Extents))
		extent, stride := box.Extents[k], box.Target.Strides[k]
		at := 1 + g.Int64N(extent)
		switch {
		case at == extent:
		case extent%at == 0 && g.IntN(2) == 0:
			box.Extents = slices.Concat(box.Extents[:k], []int64{extent / at, at}, box.Extents[k+1:])
			box.Target.Strides = slices.Insert(slices.Clone(box.Target.Strides), k, at*stride)
		default:
			rest := *box
			rest.Extents = slices.Clone(box.Extents)
			rest.Extents[k] -= at
			rest.Target.Offset += at * stride
			box.Extents[k] = at
			boxes = append(boxes, rest)
		}
	}
	return boxes, span
}

// known draws an element whose addresses and tests depend on no input.
func (g *generator) known(t ir.Type, depth int) *ir.Expr {
	anyBits := func() int64 { return int64(g.Uint64()) }
	at, n := g.affine()
	switch kind := g.IntN(8); {
	case kind == 0:
		return g.between(-3, 9)
	case kind == 1 && depth > 0:
		limit, _ := g.affine()
		test := ir.New(ir.Eq+ir.Op(g.IntN(6)), at, ir.New(ir.Add, limit, g.between(-5, 5)))
		return ir.New(ir.Where, test, g.known(t, depth-1), g.known(t, depth-1))
	case kind == 2:
		n = 1 + g.Int64N(n)
		at = ir.New(ir.Mod, ir.New(ir.Add, at, g.between(0, 9)), ir.Int(n))
	case kind == 3:
		at = ir.New(pick(g, ir.Div, ir.Min, ir.Shr), at, g.between(1, 40))
	case kind == 4 && depth > 0 && (t.Scalar.IsInteger() || t.Scalar.IsFloat()):
		s := t.Scalar
		return on(s, pick(g, ir.Add, ir.Max), g.known(s.Type(), depth-1), g.known(s.Type(), depth-1))
	case kind == 5 && depth > 0 && t.Scalar != ir.Opaque:
		other, _ := g.affine()
		counter := pick(g, ir.I8, ir.U8, ir.I64)
		mask := cast(counter, ir.Bool, on(counter, ir.Le, cast(ir.I64, counter, at), cast(ir.I64, counter, other)))
		return on(t.Scalar, ir.Where, mask, g.known(t.Scalar.Type(), depth-1), g.known(t.Scalar.Type(), depth-1))
	}
	return g.buffer(t, n, anyBits).At(at)
}

func TestRegionsThatTileATarget(t *testing.T) {
	woven := 0
	for seed := range *seeds * 2 {
		t.Run("", func(t *testing.T) {
			g := newGenerator(seed, 1)
			useTiles(t, pick(g, 64, 512, 8192))
			target := g.elementType()
			regions, span := g.tiling()
			for k := range regions {
				g.extents = regions[k].Extents
				regions[k].Value = g.known(target, g.IntN(3))
			}
			if schedules := agrees(t, target, span, g.inputs, regions...); strings.Contains(schedules, "weave") {
				woven++
			}
		})
	}
	require.Greater(t, woven, int(*seeds))
}
