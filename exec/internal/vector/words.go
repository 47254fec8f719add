package vector

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/ir"
)

const (
	wordSize = 8
	// maxMasked is how many loads a word may take.
	maxMasked = 3
)

// A masker is an arrangement of one stream for a processor with no byte shuffle. Bytes that move by
// the same distance come in one unaligned load, so a word of the result is a few masked loads. That
// suits swapping, adding and dropping channels. A turn is the periods that make whole words.
type masker struct {
	*arrangement
	factor int // periods in a turn
	margin int // periods at each end for which a load could pass the stream's first or last byte
	words  []maskedWord
}

type maskedWord struct {
	fill    uint64
	offsets [maxMasked]int
	masks   [maxMasked]uint64
}

// newMasker returns nil unless masked loads are fewer than plain moves.
func newMasker(l *loop.Loop, operand *loop.Formula, plain *arrangement) *masker {
	m := &masker{arrangement: plain, factor: wordSize / int(ir.GCD(int64(plain.bytes), wordSize))}
	turn := m.factor * plain.bytes
	if len(l.Steps) != 1 || l.Steps[0] <= 0 || l.Steps[0] > maxTurn || turn > maxTurn || m.factor*len(plain.runs)*wordSize <= maxMasked*turn {
		return nil
	}
	m.margin = wordSize/l.Steps[0] + 1

	var piece loop.Piece
	for at := 0; at < turn; at += wordSize {
		l.Piece(&piece, l.Operands[operand.Number], operand.Size, at, wordSize)
		w := maskedWord{fill: binary.LittleEndian.Uint64(piece.Constants[:])}
		used := 0
		for rest := piece.Read; rest != 0; rest &= rest - 1 {
			offset := int(piece.Sources[rest.First()].Offset) - rest.First()
			k := slices.Index(w.offsets[:used], offset)
			if k < 0 && used == maxMasked {
				return nil
			}
			if k < 0 {
				k = used
				used++
			}
			w.offsets[k] = offset
			w.masks[k] |= 0xff << (8 * rest.First())
		}
		if used == 0 {
			return nil
		}
		for k := used; k < maxMasked; k++ {
			w.offsets[k] = w.offsets[0]
		}
		m.words = append(m.words, w)
	}
	return m
}

func (m *masker) write(dst unsafe.Pointer, streams []unsafe.Pointer, periods int) {
	turns := max(periods-2*m.margin, 0) / m.factor
	head := min(m.margin, periods)
	m.writeFrom(0, dst, streams, head)
	block := machine.Tuning.Tile/2/(m.factor*m.bytes) + 1
	for first := 0; first < turns; first += block {
		period := head + first*m.factor
		for k := range m.words {
			to := unsafe.Add(dst, period*m.bytes+k*wordSize)
			m.words[k].write(column{to, streams[0], m.factor * m.bytes, m.factor * m.steps[0]}, period*m.steps[0], min(block, turns-first))
		}
	}
	m.writeFrom(head+turns*m.factor, dst, streams, periods)
}

// write makes the word in each of some turns, of which the first reads from an offset of c's source.
func (w *maskedWord) write(c column, offset, turns int) {
	a, b, d := unsafe.Add(c.src, offset+w.offsets[0]), unsafe.Add(c.src, offset+w.offsets[1]), unsafe.Add(c.src, offset+w.offsets[2])
	load := func(p unsafe.Pointer, at int) uint64 { return *(*uint64)(unsafe.Add(p, at)) }
	for to, from, end := 0, 0, turns*c.dstStep; to < end; to, from = to+c.dstStep, from+c.srcStep {
		*(*uint64)(unsafe.Add(c.dst, to)) = w.fill | load(a, from)&w.masks[0] | load(b, from)&w.masks[1] | load(d, from)&w.masks[2]
	}
}
