package reference

import (
	"encoding/binary"
	"slices"

	"github.com/tlc/tlc/ir"
)

// ElementValue returns an element of at most 8 bytes, stored as the type t, as an expression sees it.
func ElementValue(t ir.Type, stored []byte) int64 {
	var word [8]byte
	size := copy(word[:], stored)
	if t.BigEndian {
		slices.Reverse(word[:size])
	}
	bits := int64(binary.LittleEndian.Uint64(word[:]))
	if t.Scalar.IsSigned() {
		return t.Scalar.Wrap(bits)
	}
	return bits
}

// ElementBytes is the inverse of [ElementValue]. The bytes of a wider element past the eighth are 0.
func ElementBytes(t ir.Type, value int64) []byte {
	stored := binary.LittleEndian.AppendUint64(make([]byte, 0, 8+t.Size), uint64(value))[:t.Size]
	if t.BigEndian {
		slices.Reverse(stored)
	}
	return stored
}

// TraceSteps estimates the reference evaluator's work to follow one element of n back to the inputs.
func TraceSteps(n *ir.Node) (steps int64) {
	_, chooses := n.Step.(ir.Concat)
	for _, arg := range n.Args {
		if chooses {
			steps = max(steps, TraceSteps(arg))
		} else {
			steps += TraceSteps(arg)
		}
	}
	return steps + 1 + int64(len(n.Args)+len(n.Shape))/8
}

// Computes reports whether some step under n makes new elements, and does not just move them whole.
func Computes(n *ir.Node) bool {
	switch n.Step.(type) {
	case ir.Zip, ir.Arange, ir.Bitcast:
		return true
	}
	return slices.ContainsFunc(n.Args, Computes)
}
