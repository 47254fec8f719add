package kernel

import (
	"unsafe"

	"github.com/tlc/tlc/exec/internal/loop"
)

// fetchEvery is how many bytes a shuffle streams between its turns at prefetching.
const fetchEvery = 512

// A Permuter has the code of a loop that rearranges one stream.
type Permuter interface {
	// Code is like [Set.Generate], but always has code for [loop.InCache].
	Code(mode loop.Mode) (code Code, factor int)
}

// Shuffler returns a mover for rows that repeat a pattern of some elements, which p writes. Its stream
// advances by stride bytes for each repeat. A block's width must be a multiple of the pattern.
func (s Set) Shuffler(size, pattern, stride int, cycles float64, p Permuter) *Mover {
	move := func(m *Mover, b *Block) {
		code, _ := p.Code(loop.InCache)
		for j := range b.DstRows {
			m.shuffle(b, code, j, 0, b.Width/pattern)
		}
	}
	m := &Mover{
		Name: "shuffle", Size: size, Pitch: size, MinWidth: pattern, MinHeight: 1, Cycles: cycles,
		cached: move, exact: move, pattern: pattern, stride: stride,
	}
	if s.Streams() {
		m.aligned = func(m *Mover, b *Block) { s.streamShuffled(m, b, p) }
	}
	return m
}

// shuffle writes some repeats of row j, from the first on.
func (m *Mover) shuffle(b *Block, code Code, j, first, repeats int) {
	b.streams[0] = unsafe.Add(b.Src, b.SrcRows[j]+first*m.stride)
	code(unsafe.Add(b.Dst, b.DstRows[j]+first*m.pattern*m.Size), b.streams[:], repeats)
	b.streams[0] = nil
}

// streamShuffled streams rows of whole lines a piece at a time, and prefetches in between. What makes no
// whole turn of the streaming code goes through the cache.
func (s Set) streamShuffled(m *Mover, b *Block, p Permuter) {
	cached, _ := p.Code(loop.InCache)
	streaming, factor := p.Code(loop.Streaming)
	if streaming == nil {
		m.cached(m, b)
		return
	}
	bytes, repeats := m.pattern*m.Size, b.Width/m.pattern
	whole := repeats - repeats%factor
	piece := max(1, fetchEvery/(factor*bytes)) * factor
	for j := range b.DstRows {
		for first := 0; first < whole; first += piece {
			count := min(piece, whole-first)
			b.run = count * bytes
			tables[s].memory.fetch(m, b)
			m.shuffle(b, streaming, j, first, count)
		}
		if whole < repeats {
			m.shuffle(b, cached, j, whole, repeats-whole)
		}
	}
}
