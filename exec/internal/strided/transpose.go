package strided

import (
	"slices"

	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/machine"
)

// An L1 cache has 64 sets, and at least 8 lines in each.
const (
	cacheSets = 64
	cacheWays = 8
)

// chooseTranspose returns false if no kernel transposes the box. Strides that are multiples of a
// large power of two need care on either side: see byRows and crowded.
func chooseTranspose(b box, set kernel.Set, sizes *machine.Sizes) (choice, bool) {
	m := set.Transpose(b.size)
	if m == nil {
		return choice{}, false
	}
	l := transposed(b, m, sizes.Strip, sizes)
	if l == nil {
		return choice{}, false
	}
	// Narrow rows do not repay streaming them one by one. Smaller elements are packed instead.
	narrow := sizes.Crowd * b.size
	if 0 < narrow && narrow < sizes.Strip && (b.size >= 8 || b.size >= 4 && !l.byRows(sizes)) && l.crowded() {
		l = transposed(b, m, narrow, sizes)
	}
	if l.byRows(sizes) {
		m.StreamByRows()
	}
	return choice{l, m}, true
}

// byRows reports whether the lines that a tile streams would wait for one another.
func (l *layout) byRows(sizes *machine.Sizes) bool {
	return sizes.Bank > 0 && l.rows.axes[0].Dst%sizes.Bank == 0
}

// crowded reports whether many columns share a set of the cache, where each line is evicted before
// the next strip of rows comes back for the rest of it.
func (l *layout) crowded() bool {
	var crowd [cacheSets]int
	for _, offset := range offsets(l.cols.largest(), srcStride) {
		crowd[uint(offset)/machine.Line%cacheSets]++
	}
	return slices.Max(crowd[:]) > 2*cacheWays
}

// transposed returns blocks with rows of about strip bytes, or nil if the box is no transposition. It
// lengthens runs in the target and in the source by turns, since the next axis may be one that both want.
func transposed(b box, m *kernel.Mover, strip int, sizes *machine.Sizes) *layout {
	l := newLayout(b)
	if !l.addColumn() || !l.addNeighbours() {
		return nil
	}
	width := max(strip/max(b.size, 2), m.MinWidth) // Each column keeps a line in the L1 cache.
	height := max(sizes.Band/(width*b.size), m.MinHeight)
	for {
		narrow, shallow := l.cols.count() < width, l.rows.count() < height
		if narrow && l.cols.count() <= l.rows.count() && l.addColumn() {
			continue
		}
		if grown := shallow && l.addNeighbours() || narrow && l.addColumn(); !grown {
			break
		}
	}
	// What one side cannot use goes to the other.
	if rows := l.rows.count(); rows < height {
		width = max(width, min(sizes.Band/rows, max(strip, sizes.DstRun))/b.size)
	}
	// Rows that touch are left whole, or each would end in a line that is written twice.
	if row := l.cols.count() * b.size; l.rows.axes[0].Dst == row && row <= min(2*sizes.DstRun, kernel.LongestTransposed) {
		width = l.cols.count()
	}
	l.cols.cut(width, m.MinWidth, max(m.MinWidth, lineful(b.size)))
	l.cutRows(m, sizes)
	return l
}

// cutRows makes the blocks of a large box several bands tall. The processor's own prefetcher runs on
// past the end of each run, and what it fetches is then the next band's.
func (l *layout) cutRows(m *kernel.Mover, sizes *machine.Sizes) {
	band := max(m.MinHeight, min(sizes.Band/(l.cols.usualCount()*l.size), maxRows))
	all := l.cols.chunks * l.rows.count() * count(l.axes)
	sweep := min(sizes.Sweep/max(l.size, 4), all/sizes.Blocks, maxRows) // Each row may need a tail.
	height, unit := max(band, sweep), max(m.MinHeight, lineful(l.size))
	for l.rows.count() < height && l.addNeighbours() {
	}
	l.rows.cut(height, m.MinHeight, unit)
	if bands := (l.rows.usualCount() + band/2) / band; bands > 1 {
		l.band = roundUp(ints.CeilDiv(l.rows.usualCount(), bands), unit)
	}
}
