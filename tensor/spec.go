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
// A type that the language cannot name (a record, a string, a date, a quantised block) is opaque: it
// is moved as Size bytes, and its Label is what its file calls it, such as "<U3".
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

// The narrow types, with the encodings of ml_dtypes. An element of 4 or 2 bits takes one byte, and
// lies in its low bits.
var (
	F8E4M3FN   = ir.F8E4M3FN.Type()
	F8E5M2     = ir.F8E5M2.Type()
	F8E4M3FNUZ = ir.F8E4M3FNUZ.Type()
	F8E5M2FNUZ = ir.F8E5M2FNUZ.Type()
	F8E8M0FNU  = ir.F8E8M0FNU.Type()
	F4E2M1FN   = ir.F4E2M1FN.Type()
	Int4       = ir.Int4.Type()
	Uint4      = ir.Uint4.Type()
	Int2       = ir.Int2.Type()
	Uint2      = ir.Uint2.Type()
)

// MaxRank is the most axes that a tensor may have, as in NumPy.
const MaxRank = 64

// A Spec describes a tensor without holding its elements. These are in row-major order, unless it
// is ColumnMajor or has Strides.
type Spec struct {
	Type  Type
	Shape []int
	// ColumnMajor says that the first axis varies fastest in the buffer (Fortran order), not the last.
	ColumnMajor bool
	// Strides makes the tensor a view. It says for each axis how many elements apart neighbours are,
	// which may be 0 or negative. The buffer reaches from the lowest element to the highest.
	Strides []int
}

// Len returns the number of elements of a spec that ByteSize accepts.
func (s Spec) Len() int { return product(s.Shape) }

// ByteSize returns the length of the buffer, or the reason why no tensor can have this spec.
func (s Spec) ByteSize() (int, error) {
	if err := checkType(s.Type); err != nil {
		return 0, err
	}
	if err := s.checkStrides(); err != nil {
		return 0, err
	}
	count, err := elementCount(s.Shape)
	if err != nil {
		return 0, err
	}
	stored := count
	if len(s.Strides) > 0 && count > 0 {
		stored, err = s.span()
		if err != nil {
			return 0, err
		}
	}
	// A view that repeats elements has more of them than its buffer.
	if s.Type.Size > 0 && max(count, stored) > math.MaxInt/s.Type.Size {
		return 0, fmt.Errorf("%v is too large: the byte count overflows", s)
	}
	return stored * s.Type.Size, nil
}

// Clone returns a spec that shares no slice with s.
func (s Spec) Clone() Spec {
	s.Shape = slices.Clip(slices.Clone(s.Shape))
	s.Strides = slices.Clip(slices.Clone(s.Strides))
	return s
}

// String returns the spec as a program would declare it, f32[2, 3], and how it is stored.
func (s Spec) String() string {
	text := s.Type.String() + formatShape(s.Shape)
	if s.ColumnMajor {
		text = "column-major " + text
	}
	if len(s.Strides) > 0 {
		text += " with strides " + formatShape(s.Strides)
	}
	return text
}

func product(sizes []int) int {
	result := 1
	for _, size := range sizes {
		result *= size
	}
	return result
}

func checkType(t Type) error {
	if !t.Known() {
		return errors.New("the element type is not set")
	}
	valid := t.Label != "" && t.Size >= 0 && !t.BigEndian
	if t.Scalar != ir.Opaque {
		valid = t.Scalar < ir.ScalarCount && t.Label == "" && t.Size == t.Scalar.Size() && (t.Size > 1 || !t.BigEndian)
	}
	if !valid {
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
