// Package loop describes the innermost loops that compute or rearrange elements. It holds data
// only: package avx2 turns a [Loop] into machine code, and package vector runs it on any processor.
package loop

// A Loop writes consecutive elements, a period at a time. Each lane of the period is Formula of the
// same lane of its operands. The operands read through streams: pointers that the caller supplies,
// and that advance by a fixed step after each period.
//
// With a period of one lane this is an ordinary elementwise loop. With longer periods it also
// interleaves, reorders, repeats, drops and pads.
type Loop struct {
	Formula  *Formula
	Period   int
	Operands map[int]Operand // by the numbers in the formula
	Steps    []int           // in bytes, for each stream
}

// An Operand says where each lane of a period comes from.
type Operand struct {
	Lanes []Source
	// Constants holds the elements of the lanes whose stream is Constant, each in its lane's place.
	// If it is nil they are zero.
	Constants []byte
}

// A Source is an offset in bytes from a stream's pointer.
type Source struct{ Stream, Offset int32 }

// Constant is the stream of a lane that reads nothing.
const Constant = -1

// MaxOffset bounds the offsets of sources and the steps of streams, so that sums of a few fit 32 bits.
const MaxOffset = 1 << 29

// Elementwise returns the loop in which operand numbers[k] is stream k, whose step is steps[k].
func Elementwise(f *Formula, numbers, steps []int) Loop {
	l := Loop{Formula: f, Period: 1, Operands: make(map[int]Operand, len(numbers)), Steps: steps}
	for stream, number := range numbers {
		l.Operands[number] = Operand{Lanes: []Source{{Stream: int32(stream)}}}
	}
	return l
}

// Bytes returns how much one period writes.
func (l *Loop) Bytes() int { return l.Period * l.Formula.Size }

// Next returns the source of the byte that is some bytes further on.
func (s Source) Next(bytes int) Source { return Source{s.Stream, s.Offset + int32(bytes)} }

// A Mode says how a loop's code treats memory.
type Mode uint8

// The modes. The last two can be joined.
const (
	InCache     Mode = iota // plain loads and stores
	Prefetching             // it requests each line some time before it loads it
	Streaming               // its stores bypass the cache
	ModeCount   = Prefetching | Streaming + 1
)

// Has reports whether m includes another mode.
func (m Mode) Has(other Mode) bool { return m&other != 0 }
