package tiled

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/ir"
)

const (
	// maxLanes bounds a tile's elements times its expression's nodes, and with that a worker's memory.
	maxLanes       = 1 << 20
	maxStagedNodes = 128
	// maxRagged bounds the axes of a box that leave a remainder, and how often remainders leave more.
	maxRagged = 3
)

const maxRank = 64

// An axisSet has bit k set for axis k.
type axisSet uint64

func axis(k int) axisSet { return 1 << k }

func (s axisSet) has(k int) bool { return s&axis(k) != 0 }

func (s axisSet) len() int { return bits.OnesCount64(uint64(s)) }

// last returns the innermost axis of s, or -1.
func (s axisSet) last() int { return bits.Len64(uint64(s)) - 1 }

// withinMaxRank drops r's axes of extent 1 if it has more axes than an axisSet. Fewer than 64 remain.
func withinMaxRank(r ir.Region) ir.Region {
	if len(r.Extents) <= maxRank {
		return r
	}
	kept := ir.Region{Target: ir.Affine{Offset: r.Target.Offset}}
	index := make([]*ir.Expr, len(r.Extents))
	for k, extent := range r.Extents {
		index[k] = ir.Int(0)
		if extent > 1 {
			index[k] = &ir.Expr{Op: ir.Index, Int: int64(len(kept.Extents))}
			kept.Extents = append(kept.Extents, extent)
			kept.Target.Strides = append(kept.Target.Strides, r.Target.Strides[k])
		}
	}
	rewrite := ir.AtIndex(index)
	kept.Value, kept.Valid = rewrite(r.Value), rewrite(r.Valid)
	return kept
}

// merged returns r's extents, with each axis that continues the next one everywhere folded into it.
func merged(r ir.Region) []int64 {
	maps := []ir.Affine{r.Target}
	seen := map[*ir.Expr]bool{}
	for pending := []*ir.Expr{r.Value}; len(pending) > 0; pending = pending[1:] {
		switch e := pending[0]; {
		case seen[e] || e.Op == ir.Const:
		case e.Op == ir.Apply:
			pending = append(pending, e.Args...)
		case e.Op != ir.Read:
			return r.Extents
		default:
			index, affine := ir.AffineOf(e.Args[0], len(r.Extents))
			if !affine {
				return r.Extents
			}
			maps = append(maps, index)
		}
		seen[pending[0]] = true
	}
	extents := slices.Clone(r.Extents)
	for k, inner := len(extents)-2, len(extents)-1; k >= 0; k-- {
		apart := func(a ir.Affine) bool { return a.Strides[k] != a.Strides[inner]*extents[inner] }
		if extents[k] > 1 && slices.ContainsFunc(maps, apart) {
			inner = k
		} else {
			extents[inner] *= extents[k]
			extents[k] = 1
		}
	}
	return extents
}

// A grid is a box of equal tiles. Along each axis, index = origin + counter*tile + lane.
type grid struct{ origin, tile, counts []int64 }

// A stream is memory that a region reads or writes.
type stream struct {
	size   int
	slopes []float64
	tabled axisSet
	axes   []int // those with a slope, the flattest first
	// appetite is how many times as long as the others' its runs should be.
	appetite float64
}

func newStream(size int, slopes []float64, tabled axisSet) stream {
	s := stream{size: size, slopes: slopes, tabled: tabled, appetite: 1}
	for k := len(slopes) - 1; k >= 0; k-- {
		if slopes[k] != 0 {
			s.axes = append(s.axes, k)
		}
	}
	slices.SortStableFunc(s.axes, func(a, b int) int { return cmp.Compare(slopes[a], slopes[b]) })
	return s
}

// run returns the length in bytes of the pieces that a tile touches, and the axis along which the
// tile could grow to make them longer, or -1.
func (s stream) run(tile, extents []int64) (bytes float64, grow int) {
	bytes = float64(s.size)
	for _, k := range s.axes {
		step := s.slopes[k] * float64(s.size)
		if step > bytes+machine.Line {
			break
		}
		// A table scatters any part of a row over all of it, so a row that fits is best taken whole.
		if s.tabled.has(k) && tile[k] < extents[k] && step < machine.Line && step*float64(extents[k]) <= float64(machine.Tuning.MaxTile) {
			return 0, k
		}
		bytes += step * float64(tile[k]-1)
		if tile[k] < extents[k] {
			return bytes, k
		}
	}
	return bytes, -1
}

// A tiler chooses the tiles of one region.
type tiler struct {
	streams       []stream // the target first
	lanes, most   int      // the usual number of elements in a tile, and the limit
	widest, nodes int
	staging       *staging // if not nil, it dictates the tile
}

func newTiler(t ir.Type, target ir.Affine, value *ir.Expr, known *facts) *tiler {
	slopes := make([]float64, len(target.Strides))
	for k, stride := range target.Strides {
		slopes[k] = float64(stride)
	}
	streams := []stream{newStream(t.Size, slopes, 0)}
	widest := t.Size
	nodes := 0
	ir.Walk(func(e *ir.Expr) {
		nodes++
		if e.Op != ir.Read && e.Op != ir.Apply {
			return
		}
		// What is repeated often costs little, however it is laid out.
		repeats := 1
		for k, slope := range known.about(e).slopes {
			if slope == 0 {
				repeats *= int(known.extents[k])
			}
		}
		switch {
		case repeats >= 8:
		case e.Op == ir.Read:
			widest = max(widest, e.Buffer.Type.Size)
			index := known.about(e.Args[0])
			streams = append(streams, newStream(e.Buffer.Type.Size, index.slopes, index.tabled))
		default:
			widest = max(widest, e.To.Size())
			if e.Func != ir.Cast && e.To.IsFloat() {
				widest = max(widest, 4) // 16-bit floats are computed in f32.
			}
		}
	}, value)
	most := min(machine.Tuning.MaxTile/widest, max(maxLanes/nodes, 64))
	return &tiler{streams: streams, lanes: min(machine.Tuning.Tile/widest, most), most: most, widest: widest, nodes: nodes}
}

// enlarge suits a sink that stores no tile.
func (t *tiler) enlarge() { t.lanes = t.most }

// lengthenRows suits a sink that streams a row at a time. Each row starts and ends in a partial line,
// and starts its prefetching afresh.
func (t *tiler) lengthenRows() {
	const growth, appetite = 2, 16
	t.most *= growth
	t.lanes = t.most
	t.streams[0].appetite = appetite
}

// tryStaging looks for a Read to stage. That makes tiles large, so the expression must be small.
func (t *tiler) tryStaging(j *Job, value *ir.Expr, extents []int64) {
	if t.nodes > maxStagedNodes {
		return
	}
	ir.Walk(func(e *ir.Expr) {
		if e.Op == ir.Read && t.staging == nil {
			t.staging = j.newStaging(e, extents, t.widest)
		}
	}, value)
}

// shape grows a tile by doubling, each time along the axis that lengthens the shortest run.
func (t *tiler) shape(extents []int64) []int64 {
	tile := slices.Repeat([]int64{1}, len(extents))
	if t.staging != nil {
		for k, extent := range extents {
			tile[k] = min(t.staging.tile[k], extent)
		}
		return tile
	}
	for {
		// If no run can be lengthened, the innermost axis that can grow does.
		shortest, grow := math.Inf(1), -1
		for k := range tile {
			if tile[k] < extents[k] {
				grow = k
			}
		}
		for _, s := range t.streams {
			bytes, k := s.run(tile, extents)
			bytes /= s.appetite
			if k >= 0 && bytes < shortest {
				shortest, grow = bytes, k
			}
		}

		// A tile passes its usual size only while some run is still short.
		grown := 2 * product(tile)
		if grow < 0 || grown > t.most || grown > t.lanes && shortest >= float64(machine.Tuning.DstRun) {
			return tile
		}

		// A remainder of less than half a tile joins it.
		tile[grow] *= 2
		if 2*extents[grow] <= 3*tile[grow] {
			tile[grow] = extents[grow]
		}
	}
}

// cut covers a box with grids: one of whole tiles, and those of the remainders along its ragged axes.
func (t *tiler) cut(extents []int64) []grid { return t.cover(make([]int64, len(extents)), extents, 0) }

// cover is cut for a box at an origin, which is a remainder of so many others.
func (t *tiler) cover(origin, extents []int64, depth int) []grid {
	// Where there would be too many remainders, the tile shrinks until it divides the box.
	g := grid{origin, t.shape(extents), make([]int64, len(extents))}
	var ragged []int
	for k, extent := range slices.Backward(extents) {
		for extent%g.tile[k] != 0 && (len(ragged) == maxRagged || depth == maxRagged) {
			g.tile[k]--
		}
		g.counts[k] = extent / g.tile[k]
		if extent%g.tile[k] != 0 {
			ragged = append(ragged, k)
		}
	}

	// Each remainder is taken off the box, so that the next one does not cover its corner again.
	grids := []grid{g}
	extents = slices.Clone(extents)
	for _, k := range slices.Backward(ragged) {
		whole := g.counts[k] * g.tile[k]
		start, rest := slices.Clone(origin), slices.Clone(extents)
		start[k] += whole
		rest[k] -= whole
		extents[k] = whole
		grids = append(grids, t.cover(start, rest, depth+1)...)
	}
	return grids
}
