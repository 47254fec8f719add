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
	t := &RangeTest{size: size, last: min(last, 1<<(8*size-1)-1)}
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
		x := loop.Read(line, size)
		term := loop.Apply(ir.BitOr, s, x, loop.Apply(ir.Sub, s, loop.Const(t.last, size), x))
		if line > 0 {
			term = loop.Apply(ir.BitOr, s, l.Formula, term)
		}
		l.Formula = term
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
		return topBitsClear[uint8](union, data, t.last)
	case 2:
		return topBitsClear[uint16](union, data, t.last)
	case 4:
		return topBitsClear[uint32](union, data, t.last)
	}
	return topBitsClear[uint64](union, data, t.last)
}

// topBitsClear finishes the test for the integers in a word that is their union so far, and for some more.
func topBitsClear[U unsigned](union uint64, data []byte, last int64) bool {
	var all U
	for shift := uintptr(0); shift < 64; shift += 8 * unsafe.Sizeof(all) {
		all |= U(union >> shift)
	}
	x := Elements[U](data)
	for ; len(x) >= 4; x = x[4:] {
		all |= (x[0] | (U(last) - x[0])) | (x[1] | (U(last) - x[1])) | ((x[2] | (U(last) - x[2])) | (x[3] | (U(last) - x[3])))
	}
	for _, element := range x {
		all |= element | (U(last) - element)
	}
	return all>>(8*unsafe.Sizeof(all)-1) == 0
}
