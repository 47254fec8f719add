package vector

import (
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
	lookup := Table{Scalar: ir.U8, Last: byteValues - 1, Pitch: l.Bytes(), Bytes: l.Bytes()}.Lookup(kernel.Portable)
	if lookup == nil || !readsOneByte(l) {
		return nil
	}

	values, table := make([]byte, byteValues), make([]byte, byteValues*l.Bytes())
	for value := range values {
		values[value] = byte(value)
	}
	exact(unsafe.Pointer(&table[0]), []unsafe.Pointer{unsafe.Pointer(&values[0])}, byteValues)
	return func(dst unsafe.Pointer, streams []unsafe.Pointer, periods int) {
		lookup(array[byte](dst, periods*l.Bytes()), unsafe.Pointer(&table[0]), array[byte](streams[0], periods))
	}
}

// readsOneByte reports whether the current byte of the only stream is all that a period reads.
func readsOneByte(l *loop.Loop) bool {
	only := slices.Equal(l.Steps, []int{1})
	l.Formula.Walk(func(f *loop.Formula) {
		readsMore := func(s loop.Source) bool { return s.Stream != loop.Constant && (f.Size > 1 || s.Offset != 0) }
		if f.IsOperand() && slices.ContainsFunc(l.Operands[f.Number].Lanes, readsMore) {
			only = false
		}
	})
	return only
}
