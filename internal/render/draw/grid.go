package draw

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

const (
	maxRows     = 24
	croppedRows = 16
	maxWraps    = 8 // lines that a tensor of one row may take
	maxChannels = 4
	minColumns  = 4
)

// A grid lays a tensor's axes down and across the page.
type grid struct {
	axes         []window
	down, across []int // positions in axes, the outermost first
	rows, cols   []slot
	wrap         int // columns on one line
}

// A window is the visible part of an axis: its first and last indices.
type window struct{ size, shown int64 }

func (w window) head() int64 { return (w.shown + 1) / 2 }

// index returns the index at a visible place.
func (w window) index(place int64) int64 {
	if place < w.head() {
		return place
	}
	return w.size - w.shown + place
}

// place is the inverse of index, if the index is visible.
func (w window) place(index int64) (place int64, visible bool) {
	if index < w.head() {
		return index, true
	}
	place = index - w.size + w.shown
	return place, place >= w.head()
}

func (w window) String() string {
	span := func(from, to int64) string {
		if from == to {
			return fmt.Sprint(from)
		}
		return fmt.Sprintf("%d-%d", from, to)
	}
	switch w.shown {
	case w.size:
		return ":"
	case 1:
		return "0"
	}
	return span(0, w.head()-1) + " … " + span(w.index(w.head()), w.size-1)
}

// A slot is a row or a column.
type slot struct {
	index []int64 // along the axes that run its way
	gap   int     // how many of them start again here
	cut   bool    // whether hidden indices come before it
}

func wholeGrid(shape []int64) *grid {
	g := &grid{axes: make([]window, len(shape))}
	for k, size := range shape {
		g.axes[k] = window{size, size}
	}
	return g
}

// gridFor fits a tensor with labels of some width into a page. An eighth of that is kept for gaps.
func gridFor(shape []int64, labelWidth, pageWidth int) grid {
	cellWidth := max(labelWidth, minLabelWidth) + 1
	return newGrid(shape, int64(max(pageWidth*7/8/cellWidth, minColumns)))
}

// newGrid fits a shape into maxRows and some columns. An empty shape gets no rows.
func newGrid(shape []int64, columns int64) grid {
	g := *wholeGrid(shape)
	g.wrap = int(columns)
	if slices.Contains(shape, 0) {
		return g
	}
	g.orient(columns)

	rows := int64(maxRows)
	if g.count(g.down) > maxRows {
		rows = croppedRows
	}
	g.rows = g.fit(g.down, rows)
	if len(g.rows) > 1 {
		g.cols = g.fit(g.across, columns)
		return g
	}

	// A single row may wrap, after a power of two, which is easy to count in.
	g.cols = g.fit(g.across, columns*maxWraps)
	if len(g.cols) > g.wrap {
		g.wrap = 1 << (bits.Len(uint(g.wrap)) - 1)
	}
	return g
}

// orient makes the last two axes a matrix, as NumPy prints it. The others repeat it across and down
// in turn, unless the other way has more room. A short last axis stays inside a pixel.
// It reports whether everything fits.
func (g *grid) orient(columns int64) bool {
	var axes []int // that matter, from the last
	for k, w := range slices.Backward(g.axes) {
		if w.size > 1 || len(g.axes) <= 2 {
			axes = append(axes, k)
		}
	}
	size := func(i int) int64 { return g.axes[axes[i]].size }
	inRow := 1 // how many of them make a row of the matrix
	if len(axes) >= 3 && size(0) <= maxChannels && size(0) < min(size(1), size(2)) {
		inRow = 2
	}

	// wide and tall are the shares of the room that are taken.
	wide := 1 / float64(columns)
	tall := 1 / float64(maxRows)
	for i, k := range axes {
		n := float64(size(i))
		across := i < inRow || (i-inRow)%2 == 1
		overflows := across && wide*n > 1 || !across && tall*n > 1
		if i > inRow && overflows {
			across = wide <= tall
		}
		if across {
			g.across = slices.Insert(g.across, 0, k)
			wide *= n
		} else {
			g.down = slices.Insert(g.down, 0, k)
			tall *= n
		}
	}
	return wide <= 1 && tall <= 1
}

// fit crops some axes, the longest first, until they have at most room slots, and returns those.
func (g *grid) fit(axes []int, room int64) []slot {
	for _, k := range axes {
		g.axes[k].shown = min(g.axes[k].size, room)
	}
	for g.count(axes) > room {
		longest := slices.MaxFunc(axes, func(a, b int) int { return cmp.Compare(g.axes[a].shown, g.axes[b].shown) })
		g.axes[longest].shown--
	}
	slots := make([]slot, g.count(axes))
	for number := range slots {
		slots[number] = g.slot(axes, int64(number))
	}
	return slots
}

// slot returns a row or a column by its number, whose digits are its places along some axes.
func (g *grid) slot(axes []int, number int64) slot {
	s := slot{index: make([]int64, len(axes))}
	carries := number > 0 // whether the step from the slot before reaches this digit
	for j, k := range slices.Backward(axes) {
		w := g.axes[k]
		place := number % w.shown
		number /= w.shown
		s.index[j] = w.index(place)
		switch {
		case carries && place == 0:
			s.gap++
		case carries:
			s.cut = place == w.head() && w.shown < w.size
			carries = false
		}
	}
	return s
}

func (g *grid) count(axes []int) int64 {
	n := int64(1)
	for _, k := range axes {
		n *= g.axes[k].shown
	}
	return n
}

// index returns the index of the element in a row and a column.
func (g *grid) index(row, col slot) []int64 {
	index := make([]int64, len(g.axes))
	for j, k := range g.down {
		index[k] = row.index[j]
	}
	for j, k := range g.across {
		index[k] = col.index[j]
	}
	return index
}

// share returns how far along some axes an index is drawn, between 0 and 1, if it is.
func (g *grid) share(axes []int, index []int64) (share float64, visible bool) {
	slot := int64(0)
	for _, k := range axes {
		place, visible := g.axes[k].place(index[k])
		if !visible {
			return 0, false
		}
		slot = slot*g.axes[k].shown + place
	}
	return (float64(slot) + 0.5) / float64(g.count(axes)), true
}

// captions says how to read the grid, where that is not plain.
func (g *grid) captions() (lines []string) {
	if len(g.rows) == 0 {
		return []string{"no elements"}
	}
	var ways []string
	if len(g.axes) > 2 {
		ways = slices.Concat(axesGoing("down", g.down), axesGoing("across", g.across))
	}
	if len(g.cols) > g.wrap {
		ways = append(ways, fmt.Sprintf("one row, wrapped after %d", g.wrap))
	}
	if len(ways) > 0 {
		lines = append(lines, shortened(strings.Join(ways, "; ")))
	}
	if slices.ContainsFunc(g.axes, func(w window) bool { return w.shown < w.size }) {
		windows := make([]string, len(g.axes))
		for k, w := range g.axes {
			windows[k] = w.String()
		}
		lines = append(lines, shortened("cropped to ["+strings.Join(windows, ", ")+"]"))
	}
	return lines
}

// axesGoing says which axes run in a direction, if any do.
func axesGoing(direction string, axes []int) []string {
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(axes), "[]"), " ", ", ")
	switch len(axes) {
	case 0:
		return nil
	case 1:
		return []string{"axis " + list + " " + direction}
	}
	return []string{"axes " + list + " " + direction}
}

// A line is one row of a panel, or a part of one that wraps.
type line struct {
	slot
	cols  []slot
	cells []cell
}

func (p *panel) lines() (lines []line) {
	for i, row := range p.rows {
		cells := p.cells[i*len(p.cols):]
		for from := 0; from < len(p.cols); from += p.wrap {
			to := min(from+p.wrap, len(p.cols))
			lines = append(lines, line{row, p.cols[from:to], cells[from:to]})
		}
	}
	return lines
}
