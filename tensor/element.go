package tensor

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/x448/float16"

	"github.com/tlc/tlc/ir"
)

// An Element is a Go type that says which element type its bytes are. ElementType is called once,
// on the zero value, and must give a type of the same size.
type Element interface {
	ElementType() Type
}

// TypeOf returns the element type of tensors made from values of T.
func TypeOf[T any]() (Type, error) {
	element, err := goTypeOf(reflect.TypeFor[T]())
	if err != nil {
		return Type{}, err
	}
	return element.stored, nil
}

// A goType is a Go type that is safe to treat as bytes.
type goType struct {
	reflect.Type
	stored Type
	// bools holds the offset of each bool. Files may have any byte for true, but Go must see only 1.
	bools []int
}

var (
	goTypes     sync.Map // from reflect.Type to *goType
	elementType = reflect.TypeFor[Element]()

	// scalarKinds has each kind of Go type that is a scalar.
	scalarKinds = map[reflect.Kind]ir.Kind{
		reflect.Bool: ir.KindBool,

		reflect.Int: ir.KindSigned, reflect.Int8: ir.KindSigned, reflect.Int16: ir.KindSigned,
		reflect.Int32: ir.KindSigned, reflect.Int64: ir.KindSigned,

		reflect.Uint: ir.KindUnsigned, reflect.Uint8: ir.KindUnsigned, reflect.Uint16: ir.KindUnsigned,
		reflect.Uint32: ir.KindUnsigned, reflect.Uint64: ir.KindUnsigned, reflect.Uintptr: ir.KindUnsigned,

		reflect.Float32: ir.KindFloat, reflect.Float64: ir.KindFloat,
		reflect.Complex64: ir.KindComplex, reflect.Complex128: ir.KindComplex,
	}
)

func goTypeOf(t reflect.Type) (*goType, error) {
	if known, ok := goTypes.Load(t); ok {
		return known.(*goType), nil
	}
	bools, plain := boolOffsets(t)
	if !plain {
		return nil, fmt.Errorf("%v holds pointers, so it cannot be an element type", t)
	}
	stored := storedType(t)
	if err := checkType(stored); err != nil {
		return nil, fmt.Errorf("%v: %w", t, err)
	}
	if stored.Size != int(t.Size()) {
		return nil, fmt.Errorf("%v has %d bytes, but its element type %v has %d", t, t.Size(), stored, stored.Size)
	}
	element := &goType{Type: t, stored: stored, bools: bools}
	goTypes.Store(t, element)
	return element, nil
}

func isElement(t reflect.Type) bool { return reflect.PointerTo(t).Implements(elementType) }

func storedType(t reflect.Type) Type {
	kind, isScalar := scalarKinds[t.Kind()]
	switch {
	case isElement(t):
		return reflect.New(t).Interface().(Element).ElementType()
	case t == reflect.TypeFor[float16.Float16]():
		return F16
	case isScalar:
		scalar, _ := ir.FindScalar(func(s ir.Scalar) bool { return s.Kind() == kind && s.Bits() == 8*int(t.Size()) })
		return scalar.Type()
	}
	return Type{Size: int(t.Size()), Label: fmt.Sprintf("|V%d", t.Size())}
}

// boolOffsets finds the bools in t, and reports whether t is free of pointers.
func boolOffsets(t reflect.Type) (offsets []int, plain bool) {
	add := func(inner []int, base uintptr) {
		for _, offset := range inner {
			offsets = append(offsets, int(base)+offset)
		}
	}
	switch t.Kind() {
	case reflect.Bool:
		return []int{0}, true
	case reflect.Array:
		inner, plain := boolOffsets(t.Elem())
		for i := 0; i < t.Len() && inner != nil; i++ {
			add(inner, uintptr(i)*t.Elem().Size())
		}
		return offsets, plain
	case reflect.Struct:
		for field := range t.Fields() {
			inner, plain := boolOffsets(field.Type)
			if !plain {
				return nil, false
			}
			add(inner, field.Offset)
		}
		return offsets, true
	}
	_, isScalar := scalarKinds[t.Kind()]
	return nil, isScalar
}

// goTypeIn describes a Go type that can stand for t's elements: the same scalar, or an opaque type of the same size.
func goTypeIn(t *Tensor, wanted reflect.Type) (*goType, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	element, err := goTypeOf(wanted)
	if err != nil {
		return nil, err
	}
	if have := t.spec.Type; have.Scalar != element.stored.Scalar || have.Size != element.stored.Size {
		return nil, fmt.Errorf("the elements of %v are not %v, which is %v", t, wanted, element.stored)
	}
	return element, nil
}

// buffer returns t's elements in row-major order, as valid and aligned values of g. It copies only if it must.
func (g *goType) buffer(t *Tensor) ([]byte, error) {
	if err := t.checkGather(); err != nil {
		return nil, err
	}
	t = t.inOrder(g.stored.BigEndian)
	aligned := uintptr(unsafe.Pointer(unsafe.SliceData(t.data)))%uintptr(g.Align()) == 0
	if !aligned || g.hasOddBool(t.data) {
		t = t.Clone()
		g.repairBools(t.data)
	}
	return t.data, nil
}

func (g *goType) hasOddBool(data []byte) bool {
	for start := 0; g.bools != nil && start < len(data); start += g.stored.Size {
		if slices.ContainsFunc(g.bools, func(offset int) bool { return data[start+offset] > 1 }) {
			return true
		}
	}
	return false
}

func (g *goType) repairBools(data []byte) {
	for start := 0; g.bools != nil && start < len(data); start += g.stored.Size {
		for _, offset := range g.bools {
			data[start+offset] = min(data[start+offset], 1)
		}
	}
}

// transcode copies one element between a Go value and a buffer of type t, in either direction.
func (g *goType) transcode(to, from []byte, t Type) {
	copy(to, from)
	if t.BigEndian != g.stored.BigEndian {
		swapBytes(to, t)
	}
	g.repairBools(to)
}

// bytesOf returns the memory of values, whose type has a goType.
func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

// valuesOf undoes bytesOf, for aligned data.
func valuesOf[T any](data []byte, count int) []T {
	if len(data) == 0 {
		return make([]T, count)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), count)
}
