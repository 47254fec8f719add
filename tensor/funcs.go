package tensor

import (
	"errors"
	"fmt"
	"slices"
)

var errNoFunction = errors.New("the function is nil")

// Map returns a new tensor of t's shape, with f applied to each element in row-major order.
func Map[T, U any](t *Tensor, f func(T) U) (*Tensor, error) {
	if f == nil {
		return nil, errNoFunction
	}
	values, err := Values[T](t)
	if err != nil {
		return nil, err
	}
	return generate(t.spec.Shape, func(results []U) {
		for i, value := range values {
			results[i] = f(value)
		}
	})
}

// ZipWith returns a new tensor with f applied to the elements of a and b at each index. The shapes must be equal.
func ZipWith[A, B, U any](a, b *Tensor, f func(A, B) U) (*Tensor, error) {
	if f == nil {
		return nil, errNoFunction
	}
	if !slices.Equal(a.Shape(), b.Shape()) {
		return nil, fmt.Errorf("cannot zip %v with %v: the shapes differ", a, b)
	}
	left, err := Values[A](a)
	if err != nil {
		return nil, err
	}
	right, err := Values[B](b)
	if err != nil {
		return nil, err
	}
	return generate(a.spec.Shape, func(results []U) {
		for i := range results {
			results[i] = f(left[i], right[i])
		}
	})
}

func generate[U any](shape []int, fill func([]U)) (*Tensor, error) {
	stored, err := TypeOf[U]()
	if err != nil {
		return nil, err
	}
	t, err := New(Spec{Type: stored, Shape: shape})
	if err != nil {
		return nil, err
	}
	fill(valuesOf[U](t.data, t.Len()))
	return t, nil
}

// Pull returns a new tensor of the given shape. For each of its indices, in row-major order, f
// writes into source the index of t to read. Both slices are reused, and source starts as zeros.
//
// Nothing about f is proved, and nothing is fused: each source is checked as it comes, and the
// first that is out of range is an error. A program's pull is proved, and much faster.
func Pull(t *Tensor, shape []int, f func(index, source []int)) (*Tensor, error) {
	if f == nil {
		return nil, errNoFunction
	}
	if err := t.check(); err != nil {
		return nil, err
	}
	result, err := New(Spec{Type: t.spec.Type, Shape: shape})
	if err != nil {
		return nil, err
	}
	index := make([]int, len(shape))
	lent := make([]int, len(shape)) // f gets a copy of the index, so that it cannot lead the walk astray
	source := make([]int, len(t.spec.Shape))
	for position := range result.Len() {
		copy(lent, index)
		clear(source)
		f(lent, source)
		if err := checkIndex(t.spec.Shape, source); err != nil {
			return nil, fmt.Errorf("pull at %s: %w", formatShape(index), err)
		}
		copy(result.element(position), t.element(t.spec.position(source)))
		advance(index, result.spec.Shape)
	}
	return result, nil
}

// PullFlat is like Pull, and no more proved, but f maps a row-major position in the result to one in t.
func PullFlat(t *Tensor, shape []int, f func(position int) int) (*Tensor, error) {
	if f == nil {
		return nil, errNoFunction
	}
	if err := t.checkGather(); err != nil {
		return nil, err
	}
	result, err := New(Spec{Type: t.spec.Type, Shape: shape})
	if err != nil {
		return nil, err
	}
	rows := t.RowMajor()
	count := t.Len()
	for position := range result.Len() {
		source := f(position)
		if err := checkPosition(t.spec.Shape, count, source); err != nil {
			return nil, fmt.Errorf("pull at position %d: %w", position, err)
		}
		copy(result.element(position), rows.element(source))
	}
	return result, nil
}
