package kernel

import (
	"unsafe"

	"github.com/tlc/tlc/exec/internal/machine"
)

// Line is the size of a cache line in bytes.
const Line = machine.Line

// A Block is the work of one kernel call: some rows of the target, of Width elements each. With
// the Mover's table of columns, element i of row j is copied
//
//	from Src + SrcRows[j] + columns[i]
//	to   Dst + DstRows[j] + i*Pitch
//
// Offsets are in bytes. Since they come from tables, several short axes can act as one long one.
// Nothing is checked: the caller vouches for every address.
type Block struct {
	Dst, Src         unsafe.Pointer
	DstRows, SrcRows []int
	Width            int
	Ahead            Prefetch

	// These are for Stream.
	WholeLines bool           // every row starts and ends on a line
	Stage      unsafe.Pointer // StageSize bytes of scratch, if the mover transposes

	// The stream and copy kernels see a row as count runs of run bytes.
	run, count int
	// See Use.
	tails      *tail
	tailStride int
	own        [1]tail

	streams [1]unsafe.Pointer // for the code of a shuffle
}

// Aim sets what a block copies.
func (b *Block) Aim(dst, src unsafe.Pointer, dstRows, srcRows []int, width int) {
	b.Dst, b.Src = dst, src
	b.DstRows, b.SrcRows = dstRows, srcRows
	b.Width = width
}

// A blockLoop is the code of a mover.
type blockLoop func(*Mover, *Block)

// A Mover is a kernel together with its tables. All movers mean the same; they differ in speed,
// and in the blocks that they accept.
type Mover struct {
	Name        string
	Size, Pitch int // of an element, and between elements of a row, in bytes

	// Move and Stream need a block this large. MoveExactly takes any.
	MinWidth, MinHeight int
	// Overrun is how many bytes Move and Stream may read before and after the block's source.
	Overrun int
	// Spills says that Move may also write up to a line past the end of each row.
	Spills bool
	// Prefetches says that Move, and not only Stream, works through Block.Ahead.
	Prefetches bool
	// Cycles estimates the cost of writing one line.
	Cycles float64

	cached, exact blockLoop
	aligned       blockLoop // streams whole lines
	streaming     blockLoop // streams rows of any alignment, and of these lengths:
	shortest      int
	longest       int

	// Columns repeat: column i+len(cols) is step bytes after column i.
	cols []int
	step int

	// For shuffles: the number of elements that repeat, and the source bytes between repeats.
	pattern, stride int
}

// Move copies a block with ordinary stores.
func (m *Mover) Move(b *Block) { m.cached(m, b) }

// MoveExactly is the portable twin of Move and Stream. It touches only the block's elements.
func (m *Mover) MoveExactly(b *Block) { m.exact(m, b) }

// CanStream reports whether Stream accepts a block.
func (m *Mover) CanStream(b *Block) bool {
	if b.Width < m.MinWidth || len(b.DstRows) < m.MinHeight {
		return false
	}
	bytes := b.Width * m.Size
	return m.aligned != nil && b.WholeLines || m.streaming != nil && m.shortest <= bytes && bytes <= m.longest
}

// Stream copies a block with stores that bypass the cache. See Block.Use and Set.Fence.
func (m *Mover) Stream(b *Block) {
	switch {
	case m.aligned != nil && b.WholeLines:
		m.aligned(m, b)
	case b.tails != nil:
		m.streaming(m, b)
	default:
		b.Use(b.own[:], true)
		m.streaming(m, b)
		Tails(b.own[:]).Flush(b.Dst)
		b.tails = nil
	}
}

// SetColumns gives a mover from Gather or Transpose the source offset of each element of a row.
func (m *Mover) SetColumns(cols []int) {
	for len(cols) < m.MinWidth {
		cols = append(cols, cols[0])
	}
	m.cols = cols
}

// Periodic reports whether the mover's columns repeat, so that Skip applies.
func (m *Mover) Periodic() bool { return m.pattern > 0 }

// Skip returns the Src of a block that starts some repeats of a shuffle's pattern further on.
func (m *Mover) Skip(src unsafe.Pointer, columns int) unsafe.Pointer {
	return unsafe.Add(src, columns/m.pattern*m.stride)
}
