package strided

import (
	"cmp"
	"math"

	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/exec/internal/vector"
)

const (
	// maxRows bounds the tables of a block.
	maxRows = 4096
	// longRun is the least element that is cut into pieces and is a row by itself.
	longRun = 2048
	// maxShuffled is the largest element of a shuffle.
	maxShuffled = 32
	// patternBytes is how much of a row a shuffle looks at to find what repeats.
	patternBytes = 256
)

// Estimated costs, in cycles.
const (
	blockCycles = 200 // of starting a block
	rowCycles   = 6   // of starting a row
	stageCycles = 3   // of passing a line through the stage
)

// A choice is a kernel and the blocks that it runs on.
type choice struct {
	*layout
	mover *kernel.Mover
}

// choose returns the cheapest way to move a box.
func choose(b box, set kernel.Set, sizes *machine.Sizes) choice {
	if b.size >= min(longRun, sizes.Row) || len(b.axes) == 0 {
		return chooseRuns(b, set, sizes)
	}

	// A transposition wins unless its blocks are so small that half as much again is overhead.
	best, ok := chooseTranspose(b, set, sizes)
	if !ok || best.cycles() > 1.5*best.mover.Cycles {
		if other := chooseGather(b, set, sizes); !ok || other.cycles() < best.cycles() {
			best = other
		}
		if other, ok := chooseShuffle(b, set, sizes); ok && other.cycles() < best.cycles() {
			return other
		}
	}
	best.mover.SetColumns(offsets(best.cols.largest(), srcStride))
	return best
}

// cycles estimates the cost of writing a line. A block smaller than a tile costs a whole one.
func (c choice) cycles() float64 {
	m, width, height := c.mover, c.cols.usualCount(), cmp.Or(c.band, c.rows.usualCount())
	lines := func(width, height int) float64 { return float64(width*height*m.Size) / machine.Line }
	total := blockCycles + m.Cycles*lines(roundUp(width, m.MinWidth), roundUp(height, m.MinHeight))
	if m.MinHeight == 1 {
		total += float64(rowCycles * height)
	}
	if c.needsStage() {
		total += stageCycles * lines(width, height)
		if c.compacts() {
			total += float64(blockCycles * height / c.rows.axes[0].Extent)
		} else {
			total += float64(2 * rowCycles * height)
		}
	}
	return total / lines(width, height)
}

// needsStage reports whether the kernel would write more than a block's elements.
func (c choice) needsStage() bool {
	return c.mover.Spills || c.cols.count() < c.mover.MinWidth || c.rows.count() < c.mover.MinHeight
}

// compacts reports whether transposed rows are so short that they should touch in the stage, as
// they do in the target, and leave it together. What a row spills, the next overwrites.
func (c choice) compacts() bool {
	return c.mover.MinHeight > 1 && !c.mover.Spills && c.rowsTouch() && c.cols.count()*c.size < 2*machine.Line
}

func chooseRuns(b box, set kernel.Set, sizes *machine.Sizes) choice {
	l := newLayout(b)
	l.cols.axes = []Axis{{b.size, 1, 1}}
	l.size = 1
	l.pitch = 1
	l.cols.cut(sizes.Row, 1, machine.Line)
	rows := 1
	if l.cols.chunks == 1 {
		rows = min(ints.CeilDiv(sizes.SmallBlock, b.size), maxRows)
	}
	l.deepen(rows, math.MaxInt)
	l.rows.cut(rows, 1, 1)
	return choice{l, set.Runs()}
}

func chooseGather(b box, set kernel.Set, sizes *machine.Sizes) choice {
	l := newLayout(b)
	// Short elements with gaps between them are columns too, to keep the kernel's inner loop long.
	if b.size < machine.Line {
		l.pitch = b.axes[0].Dst
	}
	// So is the next axis, if a row would be only a few elements and then a gap.
	if first := b.axes[0]; first.Extent <= 4 && len(b.axes) > 1 && b.axes[1].Dst != first.Extent*first.Dst && b.axes[1].Extent > 4 {
		l.axes[0], l.axes[1] = l.axes[1], l.axes[0]
		l.pitch = l.axes[0].Dst
	}
	m := set.Gather(b.size, l.pitch)
	l.widen(ints.CeilDiv(sizes.DstRun, b.size))
	l.fill(m, sizes, min(sizes.Row/b.size, maxRows), true)
	return choice{l, m}
}

// chooseShuffle makes a row repeat a pattern of its inner axes. Interleaving and de-interleaving
// channels, picking every other element, reversing and replicating are all such patterns.
func chooseShuffle(b box, set kernel.Set, sizes *machine.Sizes) (choice, bool) {
	if b.size > maxShuffled || b.axes[0].Dst != b.size {
		return choice{}, false
	}
	l := newLayout(b)
	l.widen(patternBytes / b.size)
	pattern := offsets(l.cols.axes[:len(l.cols.axes)-1], srcStride)
	stride := l.cols.last().Src
	k := vector.Permutation(set, b.size, pattern, stride)
	if k == nil {
		return choice{}, false
	}
	m := set.Shuffler(b.size, len(pattern), stride, k.Cycles(), k)
	l.fill(m, sizes, sizes.Row/b.size, false)
	return choice{l, m}, true
}

// fill completes a layout for a kernel that accepts any rows. It first takes the axes that lie
// between the columns in the source; if there are none, long rows read the source in order.
func (l *layout) fill(m *kernel.Mover, sizes *machine.Sizes, maxWidth int, canWiden bool) {
	// Take the rows that make long runs in the source, and narrow the block to keep it small.
	width, height := max(1, maxWidth), 1
	if len(l.cols.axes) > 0 {
		between := ints.Abs(l.cols.last().Src)
		l.deepen(ints.CeilDiv(sizes.SrcRun, l.size), between)
		if len(l.rows.axes) > 0 {
			height = min(l.rows.count(), ints.CeilDiv(sizes.SrcRun, max(l.size, ints.Abs(l.rows.axes[0].Src))), maxRows)
			width = min(width, max(ints.CeilDiv(sizes.DstRun, l.size), sizes.SmallBlock/(height*l.size)))
		}
	}

	// Cut the columns, then give the block as many rows as it has room for.
	if canWiden {
		l.widen(width)
	}
	l.cols.cut(width, m.MinWidth, max(m.MinWidth, lineful(l.pitch)))
	rowBytes := l.cols.usualCount() * l.size
	height = max(1, min(height, sizes.Band/rowBytes), min(sizes.SmallBlock/rowBytes, maxRows))
	l.deepen(height, math.MaxInt)
	l.rows.cut(height, 1, 1)
}

// lineful returns the least number of elements that make whole lines.
func lineful(size int) int { return machine.Line / gcd(size, machine.Line) }
