package kernel

import "slices"

const (
	// stagePitch is the distance between the rows of Block.Stage. An odd number of lines keeps them
	// out of each other's cache sets.
	stagePitch = 19 * Line
	// StageSize is the size of Block.Stage, which needs a readable line on each side as well.
	StageSize = 16 * stagePitch
	// LongestTransposed is the longest row that a transposing mover streams at any alignment.
	LongestTransposed = stagePitch - 2*Line
)

// A tile is a transposing kernel for one element size.
type tile struct {
	size, width, height        int
	overrun                    int // bytes read, and written, past the last element
	cached, aligned, streaming blockLoop
}

// Transpose returns a mover for blocks whose rows are neighbours in the source, so that
// SrcRows[j+1] is SrcRows[j]+size. It returns nil if the set has none for the size.
//
// Move stores the rows of a block of MinWidth in order, so they may overlap: the later one wins.
func (s Set) Transpose(size int) *Mover {
	tiles := tables[s].tiles
	k := slices.IndexFunc(tiles, func(t tile) bool { return t.size == size })
	if k < 0 {
		return nil
	}
	t := tiles[k]
	return &Mover{
		Name: "transpose", Size: size, Pitch: size, MinWidth: t.width, MinHeight: t.height,
		Overrun: t.overrun, Spills: t.overrun > 0, Prefetches: s.Streams(), Cycles: tables[s].tileCycles(size),
		cached: t.cached, exact: gatherFor(size), aligned: t.aligned,
		streaming: t.streaming, shortest: Line, longest: LongestTransposed,
	}
}

// vectorCycles returns the tileCycles of a set that spends so many on a line of large elements.
// Elements of under four bytes take more rounds of shuffles.
func vectorCycles(cycles float64) func(size int) float64 {
	return func(size int) float64 {
		if size < 4 {
			return 1.6 * cycles
		}
		return cycles
	}
}

// StreamByRows makes a transposing mover finish one row before it streams any of the next.
func (m *Mover) StreamByRows() { m.aligned = nil }
