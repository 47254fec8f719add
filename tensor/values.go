package tensor

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"reflect"
	"slices"
	"unsafe"
)

// A Source is a value that knows its own tensor, such as a user's matrix type.
type Source interface {
	Tensor() (*Tensor, error)
}

// From makes a tensor from a Go value, and takes the shape from it. The value may be
//
//   - a number or other element, which has rank 0;
//   - a slice or an array, nested to any depth but not ragged, or a pointer to one;
//   - a *bytes.Buffer, whose unread bytes are a u8 vector;
//   - an image.Image, as for [FromImage];
//   - a [Source], or a *Tensor.
//
// The tensor shares memory with the value if the elements are in one piece, as in a []float32, a
// [][3]float32 or a *[4][4]float32. A [][]float32 is copied.
func From(value any) (*Tensor, error) {
	if isNil(value) {
		return nil, errFromNil
	}
	switch value := value.(type) {
	case *Tensor:
		return value, value.check()
	case Source:
		return value.Tensor()
	case image.Image:
		return FromImage(value)
	case *bytes.Buffer:
		return FromSlice(value.Bytes())
	}
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Pointer {
		addressable := reflect.New(v.Type())
		addressable.Elem().Set(v)
		v = addressable
	}
	return fromNested(v.Elem())
}

var errFromNil = errors.New("a tensor cannot be made from nil")

func isNil(value any) bool {
	v := reflect.ValueOf(value)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

// FromSlice returns a tensor that shares values, in row-major order. With no shape it is a vector;
// otherwise the shape is as for [Tensor.Reshape].
func FromSlice[T any](values []T, shape ...int) (*Tensor, error) {
	stored, err := TypeOf[T]()
	if err != nil {
		return nil, err
	}
	vector, err := FromBytes(Spec{Type: stored, Shape: []int{len(values)}}, bytesOf(values))
	if err != nil || len(shape) == 0 {
		return vector, err
	}
	return vector.Reshape(shape...)
}

// Values returns t's elements in row-major order. The slice shares t's buffer, unless that is
// not row-major, in the other byte order or unaligned, or has a bool that is neither 0 nor 1.
func Values[T any](t *Tensor) ([]T, error) {
	element, err := goTypeIn(t, reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	data, err := element.buffer(t)
	if err != nil {
		return nil, err
	}
	return valuesOf[T](data, t.Len()), nil
}

// Nested returns t as an S, which has one slice or array for each axis: [][]float32 or [][3]float32
// for a matrix, float32 for rank 0. The innermost slices share t's buffer where [Values] would.
func Nested[S any](t *Tensor) (S, error) {
	var result S
	n := nestingOf(reflect.TypeFor[S]())
	element, err := goTypeIn(t, n.element)
	if err != nil {
		return result, err
	}
	fits := func(level reflect.Type, size int) bool { return level.Kind() == reflect.Slice || level.Len() == size }
	if !slices.EqualFunc(n.levels, t.spec.Shape, fits) {
		return result, fmt.Errorf("%v does not have the shape of a %T", t, result)
	}
	data, err := element.buffer(t)
	if err != nil {
		return result, err
	}
	n.build(reflect.ValueOf(&result).Elem(), t.spec.Shape, data)
	return result, nil
}

// A nesting is a Go type seen as a slice or an array for each axis, around an element.
type nesting struct {
	levels  []reflect.Type
	element reflect.Type
	// solid counts the last axes, whose elements are in one piece: the innermost slice and the arrays in it.
	solid int
}

func nestingOf(t reflect.Type) nesting {
	var n nesting
	// The limit ends a type that is a slice of itself.
	for isAxis(t) && len(n.levels) <= MaxRank {
		if t.Kind() == reflect.Slice {
			n.solid = 0
		}
		n.levels = append(n.levels, t)
		n.solid++
		t = t.Elem()
	}
	n.element = t
	return n
}

func isAxis(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && !isElement(t)
}

func fromNested(v reflect.Value) (*Tensor, error) {
	n := nestingOf(v.Type())
	element, err := goTypeOf(n.element)
	if err != nil {
		return nil, err
	}
	spec := Spec{Type: element.stored, Shape: n.shapeOf(v)}
	pieces, err := n.appendPieces(nil, v, spec.Shape, make([]int, 0, len(spec.Shape)))
	if err != nil {
		return nil, err
	}
	if n.solid == len(n.levels) {
		return FromBytes(spec, pieces[0])
	}
	return join(spec, slices.Values(pieces))
}

// shapeOf measures the first item at each level. Slices inside something empty count as empty.
func (n nesting) shapeOf(v reflect.Value) []int {
	shape := make([]int, len(n.levels))
	for axis, level := range n.levels {
		if level.Kind() == reflect.Array {
			shape[axis] = level.Len()
		} else if v.IsValid() {
			shape[axis] = v.Len()
		}
		if v.IsValid() && shape[axis] > 0 {
			v = v.Index(0)
		} else {
			v = reflect.Value{}
		}
	}
	return shape
}

// appendPieces appends the memory of v, which lies at index in a value of the given shape.
func (n nesting) appendPieces(pieces [][]byte, v reflect.Value, shape, index []int) (_ [][]byte, err error) {
	rest := shape[len(index):]
	if len(rest) > 0 && v.Len() != rest[0] {
		return nil, fmt.Errorf("ragged slices: the one at %s has length %d, but the first has %d", formatShape(index), v.Len(), rest[0])
	}
	if len(rest) == n.solid {
		return append(pieces, memoryOf(v)), nil
	}
	for i := 0; i < rest[0] && err == nil; i++ {
		pieces, err = n.appendPieces(pieces, v.Index(i), shape, append(index, i))
	}
	return pieces, err
}

// build sets v, whose axes have the given sizes, to data.
func (n nesting) build(v reflect.Value, sizes []int, data []byte) {
	isSlice := v.Kind() == reflect.Slice
	isSolid := len(sizes) == n.solid
	switch {
	case isSlice && isSolid && len(data) > 0:
		v.Set(reflect.SliceAt(v.Type().Elem(), unsafe.Pointer(&data[0]), sizes[0]))
		return
	case isSlice:
		v.Set(reflect.MakeSlice(v.Type(), sizes[0], sizes[0]))
	}
	if isSolid {
		copy(memoryOf(v), data)
		return
	}
	for i := range sizes[0] {
		length := len(data) / sizes[0]
		n.build(v.Index(i), sizes[1:], data[i*length:][:length])
	}
}

// memoryOf returns the bytes of a slice's items, or of any other addressable value.
func memoryOf(v reflect.Value) []byte {
	if v.Kind() == reflect.Slice {
		return unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(v.Type().Elem().Size()))
	}
	return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size())
}
