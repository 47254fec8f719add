package tensor

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/ir"
)

// A Type says how elements are stored. Types compare with ==.
//
// A type that the language cannot name (a record, a string, a date, an 8-bit float) is opaque: it
// is moved as Size bytes, and its Label is the canonical NumPy descr, such as "<U3", or the
// safetensors name, such as "F8_E4M3".
type Type = ir.Type

// The scalar types, in little-endian byte order.
var (
	Bool = ir.Bool.Type()
	I8   = ir.I8.Type()
	I16  = ir.I16.Type()
	I32  = ir.I32.Type()
	I64  = ir.I64.Type()
	U8   = ir.U8.Type()
	U16  = ir.U16.Type()
	U32  = ir.U32.Type()
	U64  = ir.U64.Type()
	F16  = ir.F16.Type()
	BF16 = ir.BF16.Type()
	F32  = ir.F32.Type()
	F64  = ir.F64.Type()
	C64  = ir.C64.Type()
	C128 = ir.C128.Type()
)

// MaxRank is the most axes that a tensor may have, as in NumPy.
const MaxRank = 64

// A Spec describes a tensor without holding its elements.
type Spec struct {
	Type  Type
	Shape []int
	// ColumnMajor says that the first axis varies fastest in the buffer (Fortran order), not the last.
	ColumnMajor bool
}

// Len returns the number of elements of a spec that ByteSize accepts.
func (s Spec) Len() int {
	count := 1
	for _, size := range s.Shape {
		count *= size
	}
	return count
}

// ByteSize returns the length of the buffer, or the reason why no tensor can have this spec.
func (s Spec) ByteSize() (int, error) {
	if err := checkType(s.Type); err != nil {
		return 0, err
	}
	count, err := elementCount(s.Shape)
	if err != nil {
		return 0, err
	}
	if s.Type.Size > 0 && count > math.MaxInt/s.Type.Size {
		return 0, fmt.Errorf("%v is too large: the byte count overflows", s)
	}
	return count * s.Type.Size, nil
}

// IsRowMajor reports whether the buffer is in row-major order. A column-major one is too, if it is
// empty or has just one axis longer than 1.
func (s Spec) IsRowMajor() bool {
	if !s.ColumnMajor {
		return true
	}
	count := s.Len()
	return count <= 1 || slices.Contains(s.Shape, count)
}

// String returns the spec as a program would declare it: f32[2, 3].
func (s Spec) String() string {
	if s.ColumnMajor {
		return "column-major " + s.Type.String() + formatShape(s.Shape)
	}
	return s.Type.String() + formatShape(s.Shape)
}

func checkType(t Type) error {
	switch {
	case !t.Known():
		return errors.New("the element type is not set")
	case t.Scalar == ir.Opaque && t.Label != "" && t.Size >= 0 && !t.BigEndian:
	case t.Scalar != ir.Opaque && t.Scalar <= ir.C128 && t.Label == "" && t.Size == t.Scalar.Size() && (t.Size > 1 || !t.BigEndian):
	default:
		return fmt.Errorf("%#v is not an element type", t)
	}
	return nil
}

func elementCount(shape []int) (int, error) {
	switch {
	case len(shape) > MaxRank:
		return 0, fmt.Errorf("rank %d is over the limit of %d", len(shape), MaxRank)
	case slices.ContainsFunc(shape, func(size int) bool { return size < 0 }):
		return 0, fmt.Errorf("shape %s has a negative size", formatShape(shape))
	case slices.Contains(shape, 0):
		return 0, nil
	}
	count := 1
	for _, size := range shape {
		if count > math.MaxInt/size {
			return 0, fmt.Errorf("shape %s is too large: the element count overflows", formatShape(shape))
		}
		count *= size
	}
	return count, nil
}

func formatShape(shape []int) string {
	sizes := make([]string, len(shape))
	for axis, size := range shape {
		sizes[axis] = strconv.Itoa(size)
	}
	return "[" + strings.Join(sizes, ", ") + "]"
}
