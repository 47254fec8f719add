package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tlc/tlc/exec/internal/strided"
	"github.com/tlc/tlc/ir"
)

// maxStrands bounds the regions of a weave.
const maxStrands = 16

// A weave is regions that share their outer loops and together fill short rows of the target, as the
// parts of a concat or a pad on an inner axis do. Apart, each would make its own pass over every line.
type weave struct {
	strands []ir.Region // by offset
	shared  int         // the number of outer loops
}

func (w weave) rowLength() int64 { return w.strands[0].Target.Strides[w.shared-1] }

// sharedLoops returns how many of r's loops lie outside the stretches that it writes without a gap.
func sharedLoops(r ir.Region) int {
	shared := len(r.Extents)
	for shared > 0 && r.Target.Strides[shared-1] == int64(product(r.Extents[shared:])) {
		shared--
	}
	return shared
}

// weaves finds the weaves in which some region is more than a copy, and returns the other regions too.
func (j *job) weaves(regions []ir.Region) (weaves []weave, others []ir.Region) {
	computed := func(r ir.Region) bool { _, _, copied := j.strided(r); return !copied }
	if len(regions) < 2 || !slices.ContainsFunc(regions, computed) {
		return nil, regions
	}
	var keys []string
	alike := map[string][]ir.Region{}
	for _, r := range regions {
		shared := sharedLoops(r)
		if shared == 0 || r.Target.Strides[shared-1] > int64(tuning.tile/j.target.Size) {
			others = append(others, r)
			continue
		}
		key := fmt.Sprint(r.Extents[:shared], r.Target.Strides[:shared])
		if alike[key] = append(alike[key], r); len(alike[key]) == 1 {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		rest := alike[key]
		slices.SortFunc(rest, func(a, b ir.Region) int { return cmp.Compare(a.Target.Offset, b.Target.Offset) })
		for len(rest) > 0 {
			w := firstWeave(rest)
			if slices.ContainsFunc(w.strands, computed) {
				weaves, rest = append(weaves, w), rest[len(w.strands):]
			} else {
				others, rest = append(others, rest[0]), rest[1:]
			}
		}
	}
	return weaves, others
}

// firstWeave returns the leading regions, if their stretches follow each other to make a row.
func firstWeave(regions []ir.Region) weave {
	w := weave{regions, sharedLoops(regions[0])}
	filled, rank := int64(0), w.shared+1
	for i, r := range regions[:min(len(regions), maxStrands)] {
		if rank += len(r.Extents) - w.shared; rank >= maxRank || r.Target.Offset != regions[0].Target.Offset+filled {
			break
		}
		if filled += int64(product(r.Extents[w.shared:])); filled == w.rowLength() {
			return weave{regions[:i+1], w.shared}
		}
	}
	return weave{}
}

// woven returns the sweeps that write w. A tile has the shared axes, one for the row, and the inner
// axes of every strand; the last two kinds are whole.
func (j *job) woven(w weave) []*sweep {
	first, row := w.strands[0], w.shared
	extents := append(slices.Clone(first.Extents[:row]), w.rowLength())
	target := ir.Affine{Offset: first.Target.Offset, Strides: append(slices.Clone(first.Target.Strides[:row]), 1)}

	// The longest strand shapes the tile, as if it filled the row.
	longest := slices.MaxFunc(w.strands, func(a, b ir.Region) int { return product(a.Extents) - product(b.Extents) })
	t := newTiler(j.target, longest.Target, longest.Value, newFacts(longest.Extents))
	t.whole = len(longest.Extents) - row
	share := int(w.rowLength()) / product(longest.Extents[row:])
	t.lanes, t.most = t.lanes/share, t.most/share

	var sweeps []*sweep
	for _, g := range t.cut(longest.Extents) {
		g = grid{g.origin[:row], g.tile[:row], g.counts[:row]}.withWhole(extents[row:])
		values, inner := make([]*ir.Expr, len(w.strands)), make([]axisSet, len(w.strands))
		for i, r := range w.strands {
			from := len(g.tile)
			g = g.withWhole(r.Extents[row:])
			index := ir.Indices(len(g.tile))
			values[i], inner[i] = ir.AtIndex(slices.Delete(index, row, from))(r.Value), axis(len(g.tile))-axis(from)
		}
		c := j.newCompiler(g)
		sweeps = append(sweeps, c.store(c.weave(values, inner, row), target))
	}
	return sweeps
}

func (g grid) withWhole(extents []int64) grid {
	n := len(extents)
	return grid{slices.Concat(g.origin, make([]int64, n)), slices.Concat(g.tile, extents), slices.Concat(g.counts, slices.Repeat([]int64{1}, n))}
}

// weave puts each value, which varies along its own inner axes, in its part of every row. From then
// on the tile has only the axes up to the row's.
func (c *compiler) weave(values []*ir.Expr, inner []axisSet, row int) value {
	shared, whole := c.lanes&(axis(row)-1), c.lanes&(axis(row+1)-1)
	n := &node{name: fmt.Sprintf("weave %d regions", len(values)), bytes: c.denseBytes(c.target.Size, whole)}
	nests := make([]strided.Nest, len(values))
	filled := 0
	for i, e := range values {
		v, strides := c.element(e, c.target), c.layout(inner[i])
		copy(strides, c.layout(whole)[:row])
		nests[i] = c.nest(v, shared|inner[i], strides)
		nests[i].Source, nests[i].DstOffset = i, filled
		n.args, filled = append(n.args, v.node), filled+c.count(inner[i])
	}
	assemble := c.inCache(nests...)
	n.fill = func(f *frame, dst []byte) {
		f.operands = f.dataOf(f.operands, n.args)
		assemble.Move(dst, f.operands...)
	}
	c.lanes, c.grid = whole, grid{c.origin[:row+1], c.tile[:row+1], c.counts[:row+1]}
	return value{node: c.add(n), size: c.target.Size, axes: whole}
}
