package safetensors

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// ErrBigEndian is the cause of NewEntry's error for a type that would do if its bytes were swapped.
var ErrBigEndian = errors.New("safetensors holds only little-endian data")

// types maps each dtype whose elements are whole bytes.
var types = map[string]tensor.Type{
	"BOOL": tensor.Bool,
	"I8":   tensor.I8, "I16": tensor.I16, "I32": tensor.I32, "I64": tensor.I64,
	"U8": tensor.U8, "U16": tensor.U16, "U32": tensor.U32, "U64": tensor.U64,
	"F16": tensor.F16, "BF16": tensor.BF16, "F32": tensor.F32, "F64": tensor.F64, "C64": tensor.C64,

	"F8_E4M3":     {Size: 1, Label: "F8_E4M3"},
	"F8_E4M3FNUZ": {Size: 1, Label: "F8_E4M3FNUZ"},
	"F8_E5M2":     {Size: 1, Label: "F8_E5M2"},
	"F8_E5M2FNUZ": {Size: 1, Label: "F8_E5M2FNUZ"},
	"F8_E8M0":     {Size: 1, Label: "F8_E8M0"},
}

// packedBits gives the width of each dtype whose elements share bytes.
var packedBits = map[string]int{"F4": 4, "F6_E2M3": 6, "F6_E3M2": 6}

// fromNumPy maps the descrs under which ml_dtypes saves just one type. |V1 could be any of several.
var fromNumPy = map[string]string{"|V2": "BF16", "<f1": "F8_E5M2"}

// An Entry is a tensor as a header describes it. One whose type has no Spec can still be copied
// from file to file.
type Entry struct {
	Name   string
	DType  string // such as "BF16"
	Shape  []int
	Offset int64 // of the data, from the start of the file
	Size   int64 // of the data, in bytes
}

// NewEntry describes a row-major, little-endian tensor. NumPy's raw type |V2 is taken for bf16.
func NewEntry(name string, spec tensor.Spec) (Entry, error) {
	entry := Entry{Name: name, DType: dtypeOf(spec.Type), Shape: slices.Clone(spec.Shape)}
	size, err := spec.ByteSize()
	switch {
	case err != nil:
	case entry.DType == "" && spec.Type.Label == "|V1":
		err = errors.New("the type |V1 does not say which 8-bit float it holds, as safetensors must")
	case entry.DType == "":
		err = fmt.Errorf("safetensors has no type for %.80v; a .npy or .npz file can hold it", spec.Type)
	case spec.Type.BigEndian:
		err = fmt.Errorf("%w, not %v; cast(%v) converts it", ErrBigEndian, spec.Type, spec.Type.Scalar)
	case !spec.IsRowMajor():
		err = errors.New("safetensors holds only row-major data")
	}
	if err != nil {
		return Entry{}, entry.wrap(err)
	}
	entry.Size = int64(size)
	return entry, nil
}

func dtypeOf(t tensor.Type) string {
	t.BigEndian = false
	for dtype, known := range types {
		if t == known || t.Scalar == ir.Opaque && fromNumPy[t.Label] == dtype && t.Size == known.Size {
			return dtype
		}
	}
	return ""
}

// Spec fails for an unknown type, and for one whose elements are smaller than a byte.
func (e Entry) Spec() (tensor.Spec, error) {
	t, known := types[e.DType]
	if width, packed := packedBits[e.DType]; packed {
		return tensor.Spec{}, e.wrap(fmt.Errorf("%s elements have %d bits, so they can be copied but not reindexed", e.DType, width))
	} else if !known {
		return tensor.Spec{}, e.wrap(fmt.Errorf("the type %.40q is unknown, so it can be copied but not reindexed", e.DType))
	}
	return tensor.Spec{Type: t, Shape: e.Shape}, nil
}

// check compares Size with the shape and, if it is known, the type.
func (e Entry) check() error {
	count, err := tensor.Spec{Type: tensor.U8, Shape: e.Shape}.ByteSize()
	if err != nil {
		return e.wrap(err)
	}
	if e.Size < 0 {
		return e.wrap(errors.New("its data ends before it begins"))
	}
	width := max(8*types[e.DType].Size, packedBits[e.DType])
	if width == 0 {
		return nil
	}
	needHigh, needLow := bits.Mul64(uint64(count), uint64(width))
	haveHigh, haveLow := bits.Mul64(uint64(e.Size), 8)
	if needHigh != haveHigh || needLow != haveLow {
		return e.wrap(fmt.Errorf("%d bytes do not match shape %v of %s", e.Size, e.Shape, e.DType))
	}
	return nil
}

// alignment returns the largest power of two, up to 8, that the entry's elements are made of.
func (e Entry) alignment() int64 {
	count := int64(tensor.Spec{Shape: e.Shape}.Len())
	if t, known := types[e.DType]; known {
		return int64(t.Size)
	} else if count == 0 || e.Size%count != 0 {
		return 1
	}
	return 1 << bits.TrailingZeros64(uint64(e.Size/count)|8)
}

func (e Entry) wrap(err error) error { return fmt.Errorf("tensor %.200q: %w", e.Name, err) }
