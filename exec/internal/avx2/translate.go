package avx2

import (
	"encoding/binary"

	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/x86"
)

// A byte shuffle looks up in 16 entries, so a table for all bytes is two halves of 8 such rows.
const (
	halfTable   = 128
	rowsPerHalf = halfTable / loop.WindowSize
)

// Translation returns the code that replaces each byte of source 0 by its entry in a table. Source 1 is
// the table, as [Differences] leaves it. The code needs at least [x86.VectorSize] bytes.
//
// A shuffle gives 0 for a negative index, and else looks at its low four bits. With 16 less for each
// row, a byte picks from the rows up to its own, and the XOR of those differences is its entry.
func Translation() (x86.Code, bool) {
	g := &generator{Body: &x86.Body{Pool: new(x86.Pool)}}
	bytes := g.Load(x86.Address{Pointer: 0}, x86.VectorSize)
	index := g.and(bytes, g.words(1).splat(halfTable-1))
	pick := func(offset int) x86.Value {
		return g.Do(x86.VPSHUFB, g.Load(x86.Address{Pointer: 1, Offset: int32(offset)}, loop.WindowSize), index)
	}
	low, high := pick(0), pick(halfTable)
	for row := 1; row < rowsPerHalf; row++ {
		index = g.Do(x86.Sub[1], index, g.words(1).splat(loop.WindowSize))
		low = g.xor(low, pick(row*loop.WindowSize))
		high = g.xor(high, pick(halfTable+row*loop.WindowSize))
	}
	g.Store(x86.Address{Pointer: x86.Target}, x86.VectorSize, g.blend(bytes, high, low))
	return (&x86.Loop{Unrolled: g.Body, Factor: x86.VectorSize, TargetStep: 1, SourceSteps: []int{1, 0}}).Assemble()
}

// Differences XORs each row of a table with the row before it in its half.
func Differences(table *[2 * halfTable]byte) {
	const wordSize = 8
	for at := len(table) - wordSize; at >= 0; at -= wordSize {
		if at%halfTable >= loop.WindowSize {
			word := binary.LittleEndian.Uint64(table[at:]) ^ binary.LittleEndian.Uint64(table[at-loop.WindowSize:])
			binary.LittleEndian.PutUint64(table[at:], word)
		}
	}
}
