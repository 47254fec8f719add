package tensor

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// FromView returns a tensor that shares the elements of storage which spec's Strides pick out,
// starting from the element at offset. Its buffer is the stretch of storage that they span.
func FromView(spec Spec, storage []byte, offset int) (*Tensor, error) {
	size, err := spec.ByteSize()
	if err != nil {
		return nil, err
	}
	if size == 0 {
		return FromBytes(spec, nil)
	}
	origin := spec.Origin()
	if offset < origin || size > len(storage) || offset-origin > (len(storage)-size)/spec.Type.Size {
		return nil, fmt.Errorf("%v at offset %d does not lie in a storage of %d bytes", spec, offset, len(storage))
	}
	start := (offset - origin) * spec.Type.Size
	return FromBytes(spec, storage[start:start+size])
}

// Dense returns the same type and shape in row-major order.
func (s Spec) Dense() Spec { return Spec{Type: s.Type, Shape: s.Shape} }

// Origin returns the position in the buffer of the element whose index is all zeros. Only a
// negative stride puts elements before it.
func (s Spec) Origin() int {
	if len(s.Strides) != len(s.Shape) || slices.Contains(s.Shape, 0) {
		return 0
	}
	origin := 0
	for axis, stride := range s.Strides {
		origin -= min(stride, 0) * (s.Shape[axis] - 1)
	}
	return origin
}

// IsRowMajor reports whether the buffer holds just the elements, in row-major order. A column-major
// buffer does too, if it is empty or has only one axis longer than 1.
func (s Spec) IsRowMajor() bool { return s.storedLike(s.Dense()) }

// IsColumnMajor reports whether the buffer holds just the elements, with the first axis varying fastest.
func (s Spec) IsColumnMajor() bool { return s.storedLike(Spec{Shape: s.Shape, ColumnMajor: true}) }

// storedLike reports whether a spec of the same shape puts every element at the same position.
func (s Spec) storedLike(other Spec) bool {
	if s.ColumnMajor == other.ColumnMajor && slices.Equal(s.Strides, other.Strides) {
		return true
	}
	if s.checkStrides() != nil || other.checkStrides() != nil {
		return false
	}
	for axis, size := range s.Shape {
		if size > 1 && s.stride(axis) != other.stride(axis) {
			return s.Len() == 0
		}
	}
	return true
}

// stride returns how many elements apart the neighbours along an axis are.
func (s Spec) stride(axis int) int {
	switch {
	case len(s.Strides) > 0:
		return s.Strides[axis]
	case s.ColumnMajor:
		return product(s.Shape[:axis])
	}
	return product(s.Shape[axis+1:])
}

// position returns where in the buffer an index that is in range lies.
func (s Spec) position(index []int) int {
	position := s.Origin()
	for axis, i := range index {
		position += i * s.stride(axis)
	}
	return position
}

func (s Spec) checkStrides() error {
	switch {
	case len(s.Strides) == 0:
		return nil
	case s.ColumnMajor:
		return errors.New("a spec with strides cannot be column-major too")
	case len(s.Strides) != len(s.Shape):
		return fmt.Errorf("shape %s needs a stride for each axis, not %s", formatShape(s.Shape), formatShape(s.Strides))
	}
	return nil
}

// span counts the positions from the lowest element of a view to its highest. The view is not empty.
func (s Spec) span() (int, error) {
	span := 1
	for axis, stride := range s.Strides {
		steps := s.Shape[axis] - 1
		if steps == 0 {
			continue
		}
		longest := (math.MaxInt - span) / steps
		if stride > longest || stride < -longest {
			return 0, fmt.Errorf("%v is too large: a position overflows", s)
		}
		span += max(stride, -stride) * steps
	}
	return span, nil
}
