package reference

import (
	"encoding/binary"
	"slices"

	"github.com/tlc/tlc/ir"
)

// swapped converts an element between its stored byte order and little-endian.
func swapped(element []byte, t ir.Type) []byte {
	if !t.BigEndian {
		return element
	}
	element = slices.Clone(element)
	for part := range slices.Chunk(element, t.Scalar.Part().Size()) {
		slices.Reverse(part)
	}
	return element
}

// elementWords returns an element's little-endian bytes as two words, as for [ir.CastWide].
func elementWords(element []byte) (low, high int64) {
	var wide [16]byte
	copy(wide[:], element)
	return int64(binary.LittleEndian.Uint64(wide[:])), int64(binary.LittleEndian.Uint64(wide[8:]))
}

// elementBytes is the inverse of elementWords. An opaque element may be wider, and then ends in zeros.
func elementBytes(low, high int64, size int) []byte {
	wide := make([]byte, max(size, 16))
	binary.LittleEndian.PutUint64(wide, uint64(low))
	binary.LittleEndian.PutUint64(wide[8:], uint64(high))
	return wide[:size]
}

// A computed value is an element in two words.
type computed struct {
	low, high int64
	unknown   bool
}

// value returns the bytes of e, the value of a Full, a Pad or a Zip.
func (t *tracer) value(n *ir.Node, e *ir.Expr, index []int64) ([]byte, error) {
	operands := make([]*computed, len(n.Args))
	var compute func(e *ir.Expr) (computed, error)
	compute = func(e *ir.Expr) (computed, error) {
		switch e.Op {
		case ir.Const:
			return computed{low: e.Int}, nil
		case ir.Operand:
			if operands[e.Int] == nil {
				element, err := t.element(n.Args[e.Int], index)
				if err != nil {
					return computed{}, err
				}
				low, high := elementWords(element)
				operands[e.Int] = &computed{low, high, len(element) == 0}
			}
			return *operands[e.Int], nil
		}

		// An operation, or a number whose type is not known.
		var args [3]computed
		unknown := e.Op != ir.Apply || e.From == ir.Opaque
		for i, arg := range e.Args {
			value, err := compute(arg)
			if err != nil {
				return computed{}, err
			}
			args[i] = value
			unknown = unknown || value.unknown
		}
		if unknown {
			return computed{unknown: true}, nil
		}
		return applyWide(e, args[:len(e.Args)]), nil
	}
	result, err := compute(e)
	if err != nil || result.unknown {
		return nil, err
	}
	return elementBytes(result.low, result.high, n.Type.Size), nil
}

// applyWide is [ir.ApplyScalar] for every type, c128 included.
func applyWide(e *ir.Expr, args []computed) (result computed) {
	switch {
	case e.Func == ir.Cast:
		result.low, result.high = ir.CastWide(e.From, e.To, args[0].low, args[0].high)
	case e.Func == ir.Where && ir.Bool.Wrap(args[0].low) != 0:
		result = args[1]
	case e.Func == ir.Where:
		result = args[2]
	default:
		result.low = ir.ApplyScalar(e.Func, e.From, e.To, args[0].low, args[len(args)-1].low)
	}
	return result
}
