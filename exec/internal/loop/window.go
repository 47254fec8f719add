package loop

import (
	"math"
	"math/bits"
)

// WindowSize is the most bytes that one byte shuffle chooses from, on every processor with one.
const WindowSize = 16

// Unchosen is the entry of a shuffle's control that gives 0.
const Unchosen = 0x80

// maxPiece is the most bytes in a Piece.
const maxPiece = 32

// A Piece is a few consecutive bytes of an operand: as many as a register holds.
type Piece struct {
	Sources   [maxPiece]Source
	Constants [maxPiece]byte
	Read      ByteSet // the bytes that come from a stream
}

// A ByteSet has bit k set for byte k of a Piece.
type ByteSet uint32

// firstBytes returns the set of the first n bytes.
func firstBytes(n int) ByteSet { return ByteSet(uint64(1)<<n - 1) }

// First returns the least byte of a set that is not empty.
func (s ByteSet) First() int { return bits.TrailingZeros32(uint32(s)) }

// Piece sets p to n bytes of an operand whose elements have a size. They start at the byte first,
// counting on through the periods that follow.
func (l *Loop) Piece(p *Piece, o Operand, size, first, n int) {
	p.Read = 0
	p.Constants = [maxPiece]byte{}
	within := first % size
	lane := first / size % l.Period
	period := first / size / l.Period
	for k := 0; k < n; {
		count := min(size-within, n-k)
		switch source := o.Lanes[lane]; {
		case source.Stream != Constant:
			source = source.Next(period*l.Steps[source.Stream] + within)
			for j := range count {
				p.Sources[k+j] = source.Next(j)
			}
			p.Read |= firstBytes(count) << k
		case o.Constants != nil:
			copy(p.Constants[k:k+count], o.Constants[lane*size+within:])
		}

		k += count
		within = 0
		lane++
		if lane == l.Period {
			lane = 0
			period++
		}
	}
}

// IsRun reports whether the first n bytes of p are consecutive in one stream.
func (p *Piece) IsRun(n int) bool {
	if p.Read != firstBytes(n) {
		return false
	}
	for k := 1; k < n; k++ {
		if p.Sources[k] != p.Sources[0].Next(k) {
			return false
		}
	}
	return true
}

// A Reach is the offsets [Low, High) from the first to the last byte that is read through a stream.
// All that lies between two bytes of a buffer is in the buffer too, so a load may touch any of it.
type Reach struct{ Low, High int32 }

// Reaches returns the reach of each stream during some periods.
func (l *Loop) Reaches(periods int) []Reach {
	reaches := make([]Reach, len(l.Steps))
	for k := range reaches {
		reaches[k] = Reach{math.MaxInt32, math.MinInt32}
	}
	l.Formula.Walk(func(f *Formula) {
		if !f.IsOperand() {
			return
		}
		for _, source := range l.Operands[f.Number].Lanes {
			if source.Stream != Constant {
				r := &reaches[source.Stream]
				travel := int32((periods - 1) * l.Steps[source.Stream])
				r.Low = min(r.Low, source.Offset+min(travel, 0))
				r.High = max(r.High, source.Offset+max(travel, 0)+int32(f.Size))
			}
		}
	})
	return reaches
}

// A Window is one load that supplies some bytes of a piece.
type Window struct {
	Source         // of its first byte
	Size   int     // a power of two, up to WindowSize
	Chosen ByteSet // the bytes that it supplies
	Slack  int     // how many bytes earlier it could start, and still supply them within its stream's reach
}

// Cover appends the fewest windows that supply some bytes of p. Each starts at the lowest byte
// that its stream still owes, unless it would then leave the stream's reach.
func (p *Piece) Cover(windows []Window, wanted ByteSet, reaches []Reach) []Window {
	for wanted != 0 {
		w := Window{Source: p.Sources[wanted.First()]}
		for rest := wanted; rest != 0; rest &= rest - 1 {
			if source := p.Sources[rest.First()]; source.Stream == w.Stream {
				w.Offset = min(w.Offset, source.Offset)
			}
		}
		reach := reaches[w.Stream]
		w.Size = min(WindowSize, 1<<(bits.Len32(uint32(reach.High-reach.Low))-1))
		end := min(w.Offset+int32(w.Size), reach.High)
		w.Offset = end - int32(w.Size)

		last := w.Offset
		for rest := wanted; rest != 0; rest &= rest - 1 {
			if source := p.Sources[rest.First()]; source.Stream == w.Stream && source.Offset < end {
				w.Chosen |= 1 << rest.First()
				last = max(last, source.Offset)
			}
		}
		w.Slack = int(min(end-1-last, w.Offset-reach.Low))
		windows = append(windows, w)
		wanted &^= w.Chosen
	}
	return windows
}

// Control sets the entries of a shuffle's control that pick w's bytes of p.
func (w Window) Control(control []byte, p *Piece) {
	for rest := w.Chosen; rest != 0; rest &= rest - 1 {
		control[rest.First()] = byte(p.Sources[rest.First()].Offset - w.Offset)
	}
}
