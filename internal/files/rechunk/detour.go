package rechunk

import (
	"math"
	"slices"

	"github.com/tlc/tlc/internal/files/chunked"
	"github.com/tlc/tlc/internal/grid"
)

// A detour has three shapes, all in the coordinates of the input:
//
//	the slab   what a task of the first pass copies: whole chunks of the input
//	the need   what a task of the second pass reads
//	the tile   a chunk of the intermediate array: what a slab and a need have in common
//
// Each tile is one request to write and one to read, so tiles should be large. They grow when the need
// grows along the axes on which the input's chunks are long, and the slab along those on which the need is.
type detour struct{ slab, tile []int64 }

const (
	// requestBytes is how many bytes could be moved in the time that one more request takes.
	requestBytes = 512 << 10
	// goodTraffic is near enough to the least, which is 2: each byte is written once and read once.
	goodTraffic = 2.6

	leastSlabBytes = 4 << 20
	maxTileBytes   = 16 << 20
	// tileShare is how many of the largest tiles would fill the memory.
	tileShare = 16
	// A worker holds a tile as computed, as gathered and as stored, and the last with room to spare.
	tileCopiesToWrite = 4
	tileCopiesToRead  = 2

	clearlyCheaper = 0.7
)

// withDetours returns a plan of two passes, or nil if even one file needs too much of the inputs.
func (p *planner) withDetours() *Plan {
	if slices.ContainsFunc(p.open, func(n int) bool { return p.whole[n].Sparse }) {
		return nil
	}
	// The second pass reads tiles in the place of chunks.
	second := *p
	second.room = min(p.room, p.memory-p.writing-tileCopiesToRead*p.tileLimit()*int64(len(p.open)))
	plan := second.throughTiles()
	p.err = second.err
	return plan
}

// tileLimit returns the size of the largest tile: one that the first pass can write beside a chunk that it reads.
func (p *planner) tileLimit() int64 {
	left := max(p.memory-p.chunks-p.reading, p.writing)
	return min(p.memory/tileShare/int64(max(len(p.open), 1)), left/tileCopiesToWrite, maxTileBytes)
}

// slabLimit returns the most that a task of the first pass may hold.
func (p *planner) slabLimit() int64 {
	return min(p.room, p.memory-p.reading-tileCopiesToWrite*p.tileLimit())
}

// throughTiles is withDetours, for a planner whose room is that of the second pass.
func (p *planner) throughTiles() *Plan {
	// The tasks of the second pass grow until the traffic is low enough, or the memory is full.
	var bestShape []int64
	var best []detour
	least := math.Inf(1)
	for shape := p.Files.Cell; shape != nil && least > goodTraffic && p.needed(shape) <= p.room; shape = p.bestDoubling(shape) {
		detours := p.detoursFor(shape)
		traffic := p.traffic(shape, detours)
		if traffic < least && p.heldInTiles(shape, detours) <= p.room {
			bestShape = shape
			best = detours
			least = traffic
		}
	}
	if best == nil {
		return nil
	}

	held := func(shape []int64) int64 { return p.heldInTiles(shape, best) }
	shape := p.grown(bestShape, held)
	plan := &Plan{Detours: make([]*Pass, len(p.Inputs)), Final: p.pass(shape)}
	plan.Final.Inputs = slices.Clone(p.Inputs)
	for _, n := range p.open {
		plan.Detours[n] = p.firstPass(n, best[n])
		tiles := p.tilesOf(n, best[n])
		count := p.chunksFor(shape, n, tiles.Grid)
		plan.Final.Inputs[n] = tiles
		plan.Final.Feeds[n] = Feed{
			Memory: p.withMargin(count*tiles.ChunkBytes(), held(shape)),
			Reads:  count * plan.Final.Tasks(),
		}
	}
	return plan
}

// needed returns the bytes that a task of some shape needs of the inputs, however they are chunked.
func (p *planner) needed(shape []int64) (bytes int64) {
	for _, n := range p.open {
		bytes += p.neededOf(shape, n)
	}
	return bytes
}

func (p *planner) neededOf(shape []int64, n int) int64 {
	input := p.Inputs[n]
	elements := grid.Grid{Shape: input.Shape, Cell: slices.Repeat([]int64{1}, len(input.Shape))}
	return p.chunksFor(shape, n, elements) * input.Width
}

// tilesOf returns the intermediate array of input n, which cannot be read yet.
func (p *planner) tilesOf(n int, d detour) *chunked.Array {
	return &chunked.Array{Grid: grid.Grid{Shape: p.Inputs[n].Shape, Cell: d.tile}, Width: p.Inputs[n].Width}
}

// bestDoubling doubles a shape along the axis that adds the fewest chunks of the inputs for each
// element; of two that do about as well, the later, for longer runs.
// It returns nil if the shape spans the array.
func (p *planner) bestDoubling(shape []int64) (best []int64) {
	var least float64
	for k := range slices.Backward(shape) {
		longer := p.doubled(shape, p.Files.Cell, k)
		if longer == nil {
			continue
		}
		cost := float64(p.held(longer)) / float64(grid.Volume(longer))
		if best == nil || cost < least*clearlyCheaper {
			best = longer
			least = cost
		}
	}
	return best
}

// traffic returns the cost of the intermediate arrays for each byte that a task of some shape needs.
func (p *planner) traffic(shape []int64, detours []detour) float64 {
	cost := 0.0
	for _, n := range p.open {
		tiles := p.tilesOf(n, detours[n])
		size := float64(tiles.ChunkBytes())
		written := float64(p.neededOf(shape, n)) / size
		read := float64(p.chunksFor(shape, n, tiles.Grid))
		cost += (written + read) * (size + requestBytes)
	}
	return cost / float64(max(p.needed(shape), 1))
}

// detoursFor returns the detour of each input for tasks of some shape. A need that is out of step
// with the tiles touches more than it uses, so the tiles are halved for as long as that pays, or
// helps a task that does not fit.
func (p *planner) detoursFor(shape []int64) []detour {
	slabBytes := min(max(2*p.needed(shape), leastSlabBytes), p.slabLimit())
	tileBytes := p.tileLimit()
	detours := make([]detour, len(p.Inputs))
	for _, n := range p.open {
		need := p.needShape(shape, n)
		slab := slabFor(p.Inputs[n], need, slabBytes)
		detours[n] = detour{slab, tileFor(p.Inputs[n], slab, need, tileBytes)}
	}

	isBetter := func(a, b []detour) bool {
		excessA := max(p.heldInTiles(shape, a)-p.room, 0)
		excessB := max(p.heldInTiles(shape, b)-p.room, 0)
		return excessA < excessB || excessA == excessB && p.traffic(shape, a) < p.traffic(shape, b)
	}
	for range maxHalvings {
		best := detours
		for _, n := range p.open {
			for k, size := range detours[n].tile {
				halved := slices.Clone(detours[n].tile)
				halved[k] = grid.CeilDiv(size, 2)
				other := slices.Clone(detours)
				other[n].tile = tileFor(p.Inputs[n], other[n].slab, halved, tileBytes)
				if isBetter(other, best) {
					best = other
				}
			}
		}
		if !isBetter(best, detours) {
			break
		}
		detours = best
	}
	return detours
}

// maxHalvings ends the shrinking of tiles for a task that is too close to the limit to be worth it.
const maxHalvings = 6

// needShape returns the size of the largest box that a task of some shape reads of input n.
func (p *planner) needShape(shape []int64, n int) []int64 {
	need := slices.Repeat([]int64{1}, len(p.Inputs[n].Shape))
	for _, footprints := range p.samples(shape) {
		for _, lattice := range footprints[n].Lattices {
			for k := range need {
				need[k] = max(need[k], lattice.Size[k])
			}
		}
	}
	return need
}

// slabFor grows a chunk of the input towards the need, by whole chunks, up to some bytes.
func slabFor(input *chunked.Array, need []int64, limit int64) []int64 {
	slab := slices.Clone(input.Cell)
	for {
		// Take the axis on which it falls shortest.
		axis := -1
		shortfall := 1.0
		for k := range slab {
			if ratio := float64(need[k]) / float64(slab[k]); ratio > shortfall {
				axis = k
				shortfall = ratio
			}
		}
		if axis < 0 {
			return slab
		}
		chunks := slab[axis] / input.Cell[axis]
		affordable := limit / (grid.Volume(slab) * input.Width / chunks)
		longer := min(2*chunks, grid.CeilDiv(need[axis], input.Cell[axis]), affordable)
		if longer <= chunks {
			return slab
		}
		slab[axis] = longer * input.Cell[axis]
	}
}

// tileFor returns the largest shape within both the slab and the need, and of at most limit bytes,
// such that no tile lies in two slabs.
func tileFor(input *chunked.Array, slab, need []int64, limit int64) []int64 {
	atMost := func(k int, size int64) int64 {
		if slab[k] >= input.Shape[k] {
			return min(size, input.Shape[k])
		}
		pieces := grid.CeilDiv(slab[k], size)
		for slab[k]%pieces != 0 {
			pieces++
		}
		return slab[k] / pieces
	}
	tile := make([]int64, len(slab))
	for k := range tile {
		tile[k] = atMost(k, need[k])
	}
	for k := range tile {
		if excess := grid.CeilDiv(grid.Volume(tile)*input.Width, max(limit, 1)); excess > 1 {
			tile[k] = atMost(k, max(tile[k]/excess, 1))
		}
	}
	return tile
}

// heldInTiles returns the bytes of the tiles that a task of some shape holds.
func (p *planner) heldInTiles(shape []int64, detours []detour) (bytes int64) {
	for _, n := range p.open {
		tiles := p.tilesOf(n, detours[n])
		bytes += p.chunksFor(shape, n, tiles.Grid) * tiles.ChunkBytes()
	}
	return bytes
}

// firstPass returns the pass that copies the slabs that the job needs of input n.
func (p *planner) firstPass(n int, d detour) *Pass {
	input := p.Inputs[n]
	pass := &Pass{
		Job:    Job{Files: grid.Grid{Shape: input.Shape, Cell: d.tile}, Width: input.Width, Inputs: []*chunked.Array{input}},
		Region: grid.Whole(slices.Clone(input.Shape)),
		Task:   d.slab,
	}
	// A gather may be read across the holes in its footprint, so it gets everything.
	if !p.whole[n].Gathered {
		hull := p.whole[n].Hull()
		for k, slab := range d.slab {
			pass.Region.Start[k] = hull.Start[k] / slab * slab
			pass.Region.Size[k] = min(grid.CeilDiv(hull.End(k), slab)*slab, input.Shape[k]) - pass.Region.Start[k]
		}
	}
	pass.Feeds = []Feed{{Memory: grid.Volume(d.slab) * input.Width, Reads: input.Touched(grid.FootprintOf(pass.Region))}}
	return pass
}
