package tensor

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// Linearize returns the row-major position of index in a tensor of the given shape.
func Linearize(shape, index []int) (int, error) {
	if _, err := elementCount(shape); err != nil {
		return 0, err
	}
	if err := checkIndex(shape, index); err != nil {
		return 0, err
	}
	return Spec{Shape: shape}.position(index), nil
}

// Unlinearize returns the index that has the given row-major position.
func Unlinearize(shape []int, position int) ([]int, error) {
	count, err := elementCount(shape)
	if err != nil {
		return nil, err
	}
	if err := checkPosition(shape, count, position); err != nil {
		return nil, err
	}
	index := make([]int, len(shape))
	for axis, size := range slices.Backward(shape) {
		index[axis] = position % size
		position /= size
	}
	return index, nil
}

func checkIndex(shape, index []int) error {
	if !slices.EqualFunc(index, shape, func(i, size int) bool { return 0 <= i && i < size }) {
		return fmt.Errorf("index %s is not in shape %s", formatShape(index), formatShape(shape))
	}
	return nil
}

func checkPosition(shape []int, count, position int) error {
	if position < 0 || position >= count {
		return fmt.Errorf("position %d is not among the %d of shape %s", position, count, formatShape(shape))
	}
	return nil
}

// At returns the element at index, however t is stored. To visit many, [Values] is faster.
func At[T any](t *Tensor, index ...int) (value T, err error) {
	element, stored, err := locate[T](t, index)
	if err == nil {
		element.transcode(bytesOf(unsafe.Slice(&value, 1)), stored, t.spec.Type)
	}
	return value, err
}

// Set changes the element at index.
func Set[T any](t *Tensor, value T, index ...int) error {
	element, stored, err := locate[T](t, index)
	if err == nil {
		element.transcode(stored, bytesOf([]T{value}), t.spec.Type)
	}
	return err
}

func locate[T any](t *Tensor, index []int) (*goType, []byte, error) {
	element, err := goTypeIn(t, reflect.TypeFor[T]())
	if err != nil {
		return nil, nil, err
	}
	if err := checkIndex(t.spec.Shape, index); err != nil {
		return nil, nil, err
	}
	return element, t.element(t.spec.position(index)), nil
}

// Fill sets every element of t to value.
func Fill[T any](t *Tensor, value T) error {
	element, err := goTypeIn(t, reflect.TypeFor[T]())
	if err != nil || len(t.data) == 0 {
		return err
	}
	stored := make([]byte, t.spec.Type.Size)
	element.transcode(stored, bytesOf([]T{value}), t.spec.Type)
	for run := range t.runs() {
		// Each copy doubles what is filled.
		for done := copy(run, stored); done < len(run); {
			done += copy(run[done:], run[:done])
		}
	}
	return nil
}
