package safetensors

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// ErrBigEndian is the cause of NewEntry's error for a type that would do if its bytes were swapped.
var ErrBigEndian = errors.New("safetensors holds only little-endian data")

// scalars maps each dtype that the language can name.
var scalars = tensorio.ScalarsBy(func(names ir.FormatNames) string { return names.Safetensors })

// sixBit are the dtypes that are only passed through.
var sixBit = []string{"F6_E2M3", "F6_E3M2"}

// An Entry is a tensor as a header describes it. One whose type has no Spec can still be copied
// from file to file.
type Entry struct {
	Name   string
	DType  string // such as "BF16"
	Shape  []int
	Offset int64 // of the data, from the start of the file
	Size   int64 // of the data, in bytes
}

// NewEntry describes a row-major, little-endian tensor. The elements of float4_e2m1fn are stored in pairs.
func NewEntry(name string, spec tensor.Spec) (Entry, error) {
	entry := Entry{Name: name, DType: spec.Type.Scalar.Names().Safetensors, Shape: slices.Clone(spec.Shape)}
	size, err := spec.ByteSize()
	switch {
	case err != nil:
	case entry.DType == "":
		err = noSuchType(spec.Type)
	case spec.Type.BigEndian:
		err = fmt.Errorf("%w, not %v; cast(%v) converts it", ErrBigEndian, spec.Type, spec.Type.Scalar)
	case !spec.IsRowMajor():
		err = errors.New("safetensors holds only row-major data")
	case entry.isPaired() && size%2 != 0:
		err = fmt.Errorf("safetensors stores two elements of %v in a byte, so their number must be even, not %d", spec.Type, size)
	}
	if err != nil {
		return Entry{}, entry.wrap(err)
	}
	entry.Size = int64(size)
	if entry.isPaired() {
		entry.Size /= 2
	}
	return entry, nil
}

func noSuchType(t tensor.Type) error {
	switch {
	case t.Label == "|V2":
		return errors.New("the type |V2 is two raw bytes; if they are bf16, declare that, as in `input x: bf16`")
	case t.Label == "|V1":
		return errors.New("the type |V1 does not say which 8-bit float it holds; declare that, as in `input x: float8_e4m3fn`")
	case t.Scalar.IsNarrow():
		return fmt.Errorf("safetensors has no type for %v; bitcast(u8) packs it into bytes", t)
	}
	return fmt.Errorf("safetensors has no type for %.80v; a .npy or .npz file can hold it", t)
}

// Spec describes the entry's bytes. It fails for an unknown type, and for one whose elements are smaller than a byte.
func (e Entry) Spec() (tensor.Spec, error) {
	width := e.bits()
	switch {
	case width == 0:
		return tensor.Spec{}, e.wrap(fmt.Errorf("the type %.40q is unknown, so it can be copied but not reindexed", e.DType))
	case width < 8:
		return tensor.Spec{}, e.wrap(fmt.Errorf("%s elements have %d bits, so they can be copied but not reindexed", e.DType, width))
	}
	return e.unpacked(), nil
}

// unpacked describes the tensor in memory, if its type is one of the scalars.
func (e Entry) unpacked() tensor.Spec {
	return tensor.Spec{Type: scalars[e.DType].Type(), Shape: e.Shape}
}

// isPaired reports whether each byte holds two elements.
func (e Entry) isPaired() bool { return e.bits() == 4 }

// bits returns the width of an element, or 0 if the type is unknown.
func (e Entry) bits() int {
	if slices.Contains(sixBit, e.DType) {
		return 6
	}
	return scalars[e.DType].Bits()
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
	if e.bits() == 0 {
		return nil
	}
	needHigh, needLow := bits.Mul64(uint64(count), uint64(e.bits()))
	haveHigh, haveLow := bits.Mul64(uint64(e.Size), 8)
	if needHigh != haveHigh || needLow != haveLow {
		return e.wrap(fmt.Errorf("%d bytes do not match shape %v of %s", e.Size, e.Shape, e.DType))
	}
	return nil
}

// alignment returns the largest power of two, up to 8, that the entry's elements are made of.
func (e Entry) alignment() int64 {
	if e.bits() > 0 {
		return int64(max(e.bits()/8, 1))
	}
	count := int64(tensor.Spec{Shape: e.Shape}.Len())
	if count == 0 || e.Size%count != 0 {
		return 1
	}
	return 1 << bits.TrailingZeros64(uint64(e.Size/count)|8)
}

// String gives the type and the shape, as a Spec does.
func (e Entry) String() string {
	return tensor.Spec{Type: tensor.Type{Label: e.DType}, Shape: e.Shape}.String()
}

func (e Entry) wrap(err error) error { return fmt.Errorf("tensor %.200q: %w", e.Name, err) }
