package kernel

import "unsafe"

// Line is the size of a cache line in bytes.
const Line = 64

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

	First int // the column that the rows start at

	Band  int
	Stage unsafe.Pointer
	cols  *int

	// The stream kernel sees a row as count runs of run bytes, and keeps its end in a tail.
	run, count int
	tails      *tail
	tailStride int
	own        [1]tail // for callers without Tails
}

// A loop is the code of a kernel.
type loop func(*Mover, *Block)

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

	cached, streaming, direct, exact loop
	anyAlignment                     bool

	// Columns repeat: column i+len(cols) is step bytes after column i.
	cols []int
	step int

	// For shuffles.
	terms    []term
	readable uint64 // the bytes of a window that lie within the source
	repeat   int    // elements in the pattern
	stride   int    // source bytes between repeats of the pattern
}

// Move copies a block with ordinary stores.
func (m *Mover) Move(b *Block) { m.call(m.cached, b) }

// Stream copies a block with stores that bypass the cache. See CanStream, and Set.Fence.
func (m *Mover) Stream(b *Block) {
	if b.tails != nil {
		m.call(m.streaming, b)
		return
	}
	b.Use(b.own[:], true)
	m.call(m.streaming, b)
	Tails(b.own[:]).Flush(b.Dst)
	b.tails = nil
}

func (m *Mover) Direct(b *Block) { m.call(m.direct, b) }
func (m *Mover) HasDirect() bool { return m.direct != nil }

// CanStream reports whether Stream accepts a block, given whether each of its rows is whole lines.
func (m *Mover) CanStream(wholeLines bool) bool {
	return m.streaming != nil && (wholeLines || m.anyAlignment)
}

// MoveExactly is the portable twin of Move and Stream. It touches only the block's elements.
func (m *Mover) MoveExactly(b *Block) { m.exact(m, b) }

// SetColumns gives a mover from Gather or Transpose the source offset of each element of a row.
func (m *Mover) SetColumns(cols []int) {
	for len(cols) < m.MinWidth {
		cols = append(cols, cols[0])
	}
	m.cols = cols
}

// call runs a kernel. Shuffles do whole periods only, so one more, overlapping, ends the rows.
func (m *Mover) call(kernel loop, b *Block) {
	if m.terms == nil {
		b.cols = &m.cols[b.First]
		kernel(m, b)
		return
	}
	dst, src, width := b.Dst, b.Src, b.Width
	b.Src = m.skip(src, b.First)
	kernel(m, b)
	if width%m.MinWidth != 0 {
		done := width - m.MinWidth
		b.Dst, b.Src, b.Width = unsafe.Add(dst, done*m.Pitch), m.skip(src, b.First+done), m.MinWidth
		kernel(m, b)
	}
	b.Dst, b.Src, b.Width = dst, src, width
}

// skip moves a shuffle's source on by some columns.
func (m *Mover) skip(src unsafe.Pointer, columns int) unsafe.Pointer {
	return unsafe.Add(src, columns/m.repeat*m.stride)
}
