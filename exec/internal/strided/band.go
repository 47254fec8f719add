package strided

import (
	"unsafe"

	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/exec/internal/machine"
)

// A band is the rows [first, end) of the block at some offsets.
type band struct {
	dst, src      int
	width, height int // of the block
	first, end    int
	roomy         bool // the source has room for a kernel that reads more than it needs
}

// firstBand returns the first band of the block at a cursor.
func (p *part) firstBand(c *cursor, src []byte) band {
	cols, rows := p.cols.extent(c.index[0]), p.rows.extent(c.index[p.rowLoop])
	b := band{dst: c.dst, src: c.src, width: cols * p.cols.inner, height: rows * p.rows.inner, roomy: true}
	if overrun := p.mover.Overrun + max(0, p.mover.MinHeight-b.height)*p.size; overrun > 0 {
		read := p.innerSpan.along(cols, p.cols.last().Src).along(rows, p.rows.last().Src)
		b.roomy = span{c.src + read.low - overrun, c.src + read.high + overrun}.within(len(src))
	}
	if p.band == 0 {
		b.end = b.height
		return b
	}
	// If all columns are equally far from the start of a line, a shorter first band aligns the others.
	first := p.band
	past := int((uintptr(unsafe.Pointer(unsafe.SliceData(src))) + uintptr(c.src)) % machine.Line)
	if p.runs != nil && p.runBits%machine.Line == 0 && past%p.size == 0 && first-past/p.size >= p.leastBand() {
		first -= past / p.size
	}
	p.descend(&b, first)
	return b
}

// descend moves b to the next band of its block, of about so many rows.
func (p *part) descend(b *band, rows int) {
	b.first, b.end = b.end, b.end+rows
	if b.height-b.end < p.leastBand() {
		b.end = b.height
	}
}

// leastBand returns the fewest rows that make a band. Fewer join the band above.
func (p *part) leastBand() int {
	return max(p.band/2, p.mover.MinHeight, ints.CeilDiv(machine.Line, p.size))
}

// start returns where a band starts in the source. If a block has several, its rows are neighbours there.
func (p *part) start(b *band) int { return b.src + b.first*p.size }
