package vector

import (
	"maps"
	"slices"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/ir"
)

const byteValues = 1 << 8

// tabulated returns code that looks each period up, if a period depends on nothing but the next byte
// of one stream. However long the formula, it then runs only once for each value of that byte. So
// pixels are scaled, bits are unpacked and 8-bit floats are widened. Otherwise the result is nil.
func tabulated(l *loop.Loop, exact kernel.Code) kernel.Code {
	only, ok := onlyByte(l)
	lookup := Table{Scalar: ir.U8, Last: byteValues - 1, Pitch: l.Bytes(), Bytes: l.Bytes()}.Lookup()
	if !ok || lookup == nil {
		return nil
	}

	values, table := make([]byte, byteValues), make([]byte, byteValues*l.Bytes())
	for value := range values {
		values[value] = byte(value)
	}
	exact(unsafe.Pointer(&table[0]), slices.Repeat([]unsafe.Pointer{unsafe.Pointer(&values[0])}, len(l.Steps)), byteValues)
	return func(dst unsafe.Pointer, streams []unsafe.Pointer, periods int) {
		lookup(array[byte](dst, periods*l.Bytes()), unsafe.Pointer(&table[0]), array[byte](streams[only], periods))
	}
}

// onlyByte returns the stream whose current byte is all that a period reads, if there is one.
func onlyByte(l *loop.Loop) (stream int32, ok bool) {
	read := map[int32]bool{}
	ok = true
	l.Formula.Walk(func(f *loop.Formula) {
		if !f.IsOperand() {
			return
		}
		for _, source := range l.Operands[f.Number].Lanes {
			if source.Stream != loop.Constant {
				read[source.Stream] = true
				ok = ok && f.Size == 1 && source.Offset == 0 && l.Steps[source.Stream] == 1
			}
		}
	})
	if !ok || len(read) != 1 {
		return 0, false
	}
	return slices.Collect(maps.Keys(read))[0], true
}
