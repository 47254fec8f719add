package vector

import (
	"unsafe"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/ir"
)

// A RangeTest tells whether integers of one size all lie in [0, last], where last has its top bit
// clear. That holds of x just if the top bit of x | (last - x) is clear, so the test is one long OR.
type RangeTest struct {
	size int
	mask int64 // the bits of an integer that count
	last int64
	fold *Kernel // makes one line of each foldedLines, or is nil
}

const (
	foldedLines = 16
	// foldBatch is how many lines a kernel folds to before Go looks at them.
	foldBatch = 16
)

// NewRangeTest returns the test for integers of a size in bytes.
func NewRangeTest(set kernel.Set, size int, last int64) *RangeTest {
	return newRangeTest(set, size, -1, last)
}

// NewMagnitudeTest is NewRangeTest for what follows a sign bit, as in a float.
func NewMagnitudeTest(set kernel.Set, size int, last int64) *RangeTest {
	return newRangeTest(set, size, 1<<(8*size-1)-1, last)
}

func newRangeTest(set kernel.Set, size int, mask, last int64) *RangeTest {
	t := &RangeTest{size: size, mask: mask, last: min(last, 1<<(8*size-1)-1)}
	if !set.Generates() {
		return t
	}
	s := loop.Unsigned(size)
	l := loop.Loop{Period: machine.Line / size, Operands: map[int]loop.Operand{}, Steps: []int{foldedLines * machine.Line}}
	for line := range foldedLines {
		lanes := make([]loop.Source, l.Period)
		for lane := range lanes {
			lanes[lane].Offset = int32(line*machine.Line + lane*size)
		}
		l.Operands[line] = loop.Operand{Lanes: lanes}
		x := loop.Apply(ir.BitAnd, s, loop.Read(line, size), loop.Const(mask, size))
		stray := loop.Apply(ir.BitOr, s, x, loop.Apply(ir.Sub, s, loop.Const(t.last, size), x))
		if line > 0 {
			stray = loop.Apply(ir.BitOr, s, l.Formula, stray)
		}
		l.Formula = stray
	}
	t.fold = Compile(set, l)
	return t
}

// Holds reports whether every integer in data is in range.
func (t *RangeTest) Holds(data []byte) bool {
	const foldedBytes = foldedLines * machine.Line
	var union uint64
	if t.fold != nil && len(data) >= foldedBytes {
		s := takeScratch(foldBatch * machine.Line)
		s.streams = append(s.streams, nil)
		for len(data) >= foldedBytes {
			lines := min(len(data)/foldedBytes, foldBatch)
			s.streams[0] = unsafe.Pointer(&data[0])
			t.fold.Run(unsafe.Pointer(&s.memory[0]), s.streams, lines)
			for words := Elements[uint64](s.memory[:lines*machine.Line]); len(words) >= 4; words = words[4:] {
				union |= words[0] | words[1] | words[2] | words[3]
			}
			data = data[lines*foldedBytes:]
		}
		s.release()
	}
	switch t.size {
	case 1:
		return topBitsClear[uint8](union, data, t)
	case 2:
		return topBitsClear[uint16](union, data, t)
	case 4:
		return topBitsClear[uint32](union, data, t)
	}
	return topBitsClear[uint64](union, data, t)
}

// topBitsClear finishes the test for the integers in a word that is their union so far, and for some more.
func topBitsClear[U unsigned](union uint64, data []byte, t *RangeTest) bool {
	var all U
	for shift := uintptr(0); shift < 64; shift += 8 * unsafe.Sizeof(all) {
		all |= U(union >> shift)
	}
	x, mask, last := Elements[U](data), U(t.mask), U(t.last)
	stray := func(element U) U { return element&mask | (last - element&mask) }
	for ; len(x) >= 4; x = x[4:] {
		all |= stray(x[0]) | stray(x[1]) | (stray(x[2]) | stray(x[3]))
	}
	for _, element := range x {
		all |= stray(element)
	}
	return all>>(8*unsafe.Sizeof(all)-1) == 0
}
