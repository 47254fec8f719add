package strided

import (
	"slices"

	"github.com/tlc/tlc/exec/internal/ints"
)

// A group is some axes, fastest first, that act as one side of a block. A block holds all of each
// axis but the last, which is cut into chunks.
type group struct {
	axes []Axis
	// Every chunk has the extent usual, but the last, which has final.
	chunks, usual, final int
	inner                int // indices for each step of the last axis
}

func (g *group) count() int { return count(g.axes) }
func (g *group) last() Axis { return g.axes[len(g.axes)-1] }

func (g *group) usualCount() int { return g.inner * g.usual }
func (g *group) leastCount() int { return g.inner * min(g.usual, g.final) }

// cut chooses chunks of about want indices, and of no fewer than least if the group has as many.
// Unless that makes them much too large, they are multiples of unit.
func (g *group) cut(want, least, unit int) {
	if len(g.axes) == 0 {
		g.axes = []Axis{{Extent: 1}}
	}

	// A chunk is whole steps of the last axis: so many at a time make a multiple of unit.
	extent := g.last().Extent
	g.inner = g.count() / extent
	steps := unit / gcd(g.inner, unit)
	if steps*g.inner > 2*max(want, least) {
		steps = 1
	}

	// Make the chunks about equal, and join a final one that is too small to the one before.
	g.chunks = max(1, (g.count()+want/2)/want)
	g.usual = min(extent, roundUp(max(ints.CeilDiv(extent, g.chunks), ints.CeilDiv(least, g.inner)), steps))
	g.chunks = ints.CeilDiv(extent, g.usual)
	g.final = extent - (g.chunks-1)*g.usual
	if g.chunks > 1 && g.final*g.inner < least {
		g.chunks--
		g.final += g.usual
	}
}

// extent returns the length of a chunk along the last axis.
func (g *group) extent(chunk int) int {
	if chunk == g.chunks-1 {
		return g.final
	}
	return g.usual
}

// largest returns the axes of the largest chunk.
func (g *group) largest() []Axis {
	axes := slices.Clone(g.axes)
	axes[len(axes)-1].Extent = max(g.usual, g.final)
	return axes
}

// loop returns the axis that goes from chunk to chunk.
func (g *group) loop() Axis {
	return Axis{g.chunks, g.usual * g.last().Dst, g.usual * g.last().Src}
}

// A layout divides a box's axes into the columns of a block, its rows, and the loops around it.
type layout struct {
	box            // its axes are those that remain for the loops
	pitch      int // target bytes between columns
	cols, rows group
	band       int // the rows of a transposed block that are moved at a time; 0 means all
}

func newLayout(b box) *layout {
	l := &layout{box: b, pitch: b.size}
	l.axes = slices.Clone(b.axes)
	return l
}

func (l *layout) take(k int, g *group) {
	g.axes = append(g.axes, l.axes[k])
	l.axes = slices.Delete(l.axes, k, k+1)
}

// addColumn takes the axis that continues the rows in the target, if there is one.
func (l *layout) addColumn() bool {
	if len(l.axes) == 0 || l.axes[0].Dst != l.pitch*l.cols.count() {
		return false
	}
	l.take(0, &l.cols)
	return true
}

// addNeighbours takes the axis that continues the block's runs in the source, if there is one. An
// axis that goes backwards there is turned round.
func (l *layout) addNeighbours() bool {
	run := l.size * l.rows.count()
	k := slices.IndexFunc(l.axes, func(a Axis) bool { return ints.Abs(a.Src) == run })
	if k < 0 {
		return false
	}
	if a := &l.axes[k]; a.Src < 0 {
		l.dst += (a.Extent - 1) * a.Dst
		l.src += (a.Extent - 1) * a.Src
		a.Dst, a.Src = -a.Dst, -a.Src
	}
	l.take(k, &l.rows)
	return true
}

// addRow takes the axis with the shortest source stride, if that is below a limit.
func (l *layout) addRow(limit int) bool {
	if len(l.axes) == 0 {
		return false
	}
	densest := slices.MinFunc(l.axes, bySource)
	if ints.Abs(densest.Src) >= limit {
		return false
	}
	l.take(slices.Index(l.axes, densest), &l.rows)
	return true
}

// rowsTouch reports whether a block's rows continue one another in the target, if it has several.
func (l *layout) rowsTouch() bool {
	return l.rows.count() == 1 || l.cols.chunks == 1 && l.rows.axes[0].Dst == l.cols.count()*l.size
}

// widen adds columns until a row has some number of them, or no axis fits.
func (l *layout) widen(want int) {
	for l.cols.count() < want && l.addColumn() {
	}
}

// deepen adds axes by addRow until there are some number of rows.
func (l *layout) deepen(want, limit int) {
	for l.rows.count() < want && l.addRow(limit) {
	}
}
