package vector

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/ir"
)

// maxTurn bounds the bytes of the periods that a shuffler joins in order to end on a whole register.
const maxTurn = 16 * loop.WindowSize

// A shuffler is an arrangement for a kernel set that has a byte shuffle but generates no code. A turn
// is a few periods, cut into registers, and each register of a block of turns is one call.
type shuffler struct {
	*arrangement // for the periods that make no whole turn
	shuffle      kernel.Shuffle
	factor       int // periods in a turn
	registers    []register
}

type register struct {
	at      int
	fill    [loop.WindowSize]byte
	windows []kernel.Window // without their pointers
	sources []loop.Source
}

// newShuffler returns nil if there is no shuffle, or plain moves would be fewer.
func newShuffler(shuffle kernel.Shuffle, l *loop.Loop, operand *loop.Formula, plain *arrangement) *shuffler {
	s := &shuffler{arrangement: plain, shuffle: shuffle}
	s.factor = loop.WindowSize / int(ir.GCD(int64(plain.bytes), loop.WindowSize))
	if s.factor*plain.bytes > maxTurn {
		s.factor = 1
	}
	tooFar := func(step int) bool { return max(step, -step) > loop.MaxOffset/s.factor }
	if s.shuffle == nil || slices.ContainsFunc(l.Steps, tooFar) {
		return nil
	}

	turn, reaches, loads := s.factor*plain.bytes, l.Reaches(s.factor), 0
	var piece loop.Piece
	for at := 0; at < turn; at += loop.WindowSize {
		r := register{at: min(at, turn-loop.WindowSize)}
		l.Piece(&piece, l.Operands[operand.Number], operand.Size, r.at, loop.WindowSize)
		copy(r.fill[:], piece.Constants[:])
		for _, w := range piece.Cover(nil, piece.Read, reaches) {
			if w.Size < loop.WindowSize {
				return nil
			}
			window := kernel.Window{Step: s.factor * l.Steps[w.Stream]}
			for k := range window.Control {
				window.Control[k] = loop.Unchosen
			}
			w.Control(window.Control[:], &piece)
			r.windows = append(r.windows, window)
			r.sources = append(r.sources, w.Source)
		}
		loads += len(r.windows)
		s.registers = append(s.registers, r)
	}
	if loads >= s.factor*len(plain.runs) {
		return nil
	}
	return s
}

var windowLists = sync.Pool{New: func() any { return new([loop.WindowSize]kernel.Window) }}

func (s *shuffler) write(dst unsafe.Pointer, streams []unsafe.Pointer, periods int) {
	turnBytes, turns := s.factor*s.bytes, periods/s.factor
	block := max(minBlock, machine.Tuning.Tile/2/turnBytes)
	windows := windowLists.Get().(*[loop.WindowSize]kernel.Window)
	for first := 0; first < turns; first += block {
		for k := range s.registers {
			r := &s.registers[k]
			for j, source := range r.sources {
				windows[j] = r.windows[j]
				windows[j].Src = unsafe.Add(streams[source.Stream], first*r.windows[j].Step+int(source.Offset))
			}
			s.shuffle(unsafe.Add(dst, first*turnBytes+r.at), turnBytes, min(block, turns-first), &r.fill, windows[:len(r.windows)])
		}
	}
	clear(windows[:])
	windowLists.Put(windows)
	s.writeFrom(turns*s.factor, dst, streams, periods)
}
