package tensor

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"math/big"
	"slices"
)

// Reshape returns t's elements, in the same row-major order, under another shape. One size may be
// -1, and is worked out. The buffer is shared if t is row-major.
func (t *Tensor) Reshape(shape ...int) (*Tensor, error) {
	if err := t.checkGather(); err != nil {
		return nil, err
	}
	solved, err := solveShape(shape, t.Len())
	if err != nil {
		return nil, fmt.Errorf("cannot reshape %v to %s: %w", t, formatShape(shape), err)
	}
	return FromBytes(Spec{Type: t.spec.Type, Shape: solved}, t.RowMajor().data)
}

// Flatten reshapes t to a vector.
func (t *Tensor) Flatten() *Tensor {
	if t.check() != nil {
		return t
	}
	vector := t.RowMajor()
	vector.spec.Shape = []int{t.Len()}
	return vector
}

// Unflatten reshapes one axis of t into several, one of whose sizes may be -1. A negative axis counts from the end.
func (t *Tensor) Unflatten(axis int, sizes ...int) (*Tensor, error) {
	shape := t.Shape()
	axis, err := resolveAxis(axis, len(shape))
	if err != nil {
		return nil, err
	}
	solved, err := solveShape(sizes, shape[axis])
	if err != nil {
		return nil, fmt.Errorf("cannot unflatten axis %d of %v to %s: %w", axis, t, formatShape(sizes), err)
	}
	return t.Reshape(slices.Concat(shape[:axis], solved, shape[axis+1:])...)
}

// solveShape returns shape with its -1 replaced, if it then has count elements.
func solveShape(shape []int, count int) ([]int, error) {
	shape = slices.Clone(shape)
	open := slices.Index(shape, -1)
	if open >= 0 {
		shape[open] = 1
	}
	if slices.Contains(shape, -1) {
		return nil, errors.New("only one size may be -1")
	}
	known, err := elementCount(shape)
	switch {
	case err != nil:
		return nil, err
	case open < 0 && known != count:
		return nil, fmt.Errorf("%d elements are not %d", count, known)
	case open < 0:
		return shape, nil
	case known == 0:
		return nil, errors.New("-1 is ambiguous beside a size of 0")
	case count%known != 0:
		return nil, fmt.Errorf("%d elements are not a multiple of %d", count, known)
	}
	shape[open] = count / known
	return shape, nil
}

// AsShape reads a vector of any integer type as a shape for New or Reshape, which check the sizes.
func (t *Tensor) AsShape() ([]int, error) {
	integer := t.Type().Scalar
	if !integer.IsInteger() || len(t.Shape()) != 1 || t.Len() > MaxRank {
		return nil, fmt.Errorf("%v is not a shape, which is a vector of at most %d integers", t, MaxRank)
	}
	digits := t.inOrder(true)
	shape := make([]int, t.Len())
	for axis := range shape {
		size := new(big.Int).SetBytes(digits.element(axis))
		bits := 8 * integer.Size()
		if integer.IsSigned() && size.BitLen() == bits {
			size.Sub(size, new(big.Int).Lsh(big.NewInt(1), uint(bits)))
		}
		if size.CmpAbs(big.NewInt(math.MaxInt)) > 0 {
			return nil, fmt.Errorf("size %v is too large", size)
		}
		shape[axis] = int(size.Int64())
	}
	return shape, nil
}

// Stack copies tensors of one type and shape side by side along a new axis, as np.stack does.
func Stack(axis int, tensors ...*Tensor) (*Tensor, error) {
	if len(tensors) == 0 {
		return nil, errors.New("there are no tensors to stack")
	}
	for _, t := range tensors {
		if err := t.checkGather(); err != nil {
			return nil, err
		}
	}
	first := tensors[0].spec
	axis, err := resolveAxis(axis, len(first.Shape)+1)
	if err != nil {
		return nil, err
	}
	buffers := make([][]byte, len(tensors))
	for i, t := range tensors {
		if !slices.Equal(t.spec.Shape, first.Shape) || littleEndian(t.spec.Type) != littleEndian(first.Type) {
			return nil, fmt.Errorf("cannot stack %v with %v", first, t)
		}
		buffers[i] = t.inOrder(first.Type.BigEndian).data
	}
	run := bytesFrom(first, axis)
	spec := Spec{Type: first.Type, Shape: slices.Concat(first.Shape[:axis], []int{len(tensors)}, first.Shape[axis:])}
	return join(spec, func(yield func([]byte) bool) {
		for start := 0; start < len(buffers[0]); start += run {
			for _, buffer := range buffers {
				if !yield(buffer[start:][:run]) {
					return
				}
			}
		}
	})
}

// Unstack undoes Stack. Along the first axis of a row-major tensor, the parts share its buffer.
func (t *Tensor) Unstack(axis int) ([]*Tensor, error) {
	if err := t.checkGather(); err != nil {
		return nil, err
	}
	axis, err := resolveAxis(axis, len(t.spec.Shape))
	if err != nil {
		return nil, err
	}

	// Each part is a view that lacks the axis.
	view := Spec{Type: t.spec.Type}
	for kept, size := range t.spec.Shape {
		if kept != axis {
			view.Shape = append(view.Shape, size)
			view.Strides = append(view.Strides, t.spec.stride(kept))
		}
	}
	parts := make([]*Tensor, t.spec.Shape[axis])
	for i := range parts {
		part, err := FromView(view, t.data, t.spec.Origin()+i*t.spec.stride(axis))
		if err != nil {
			return nil, err
		}
		if axis == 0 && t.spec.IsRowMajor() {
			parts[i] = part.RowMajor()
		} else {
			parts[i] = part.gather()
		}
	}
	return parts, nil
}

func littleEndian(t Type) Type {
	t.BigEndian = false
	return t
}

// bytesFrom returns the size of a row-major block of the axes from axis on.
func bytesFrom(spec Spec, axis int) int { return product(spec.Shape[axis:]) * spec.Type.Size }

func resolveAxis(axis, rank int) (int, error) {
	if axis < -rank || axis >= rank {
		return 0, fmt.Errorf("axis %d is out of range for rank %d", axis, rank)
	}
	return (axis + rank) % rank, nil
}

// join makes a tensor whose buffer is the pieces, end to end.
func join(spec Spec, pieces iter.Seq[[]byte]) (*Tensor, error) {
	t, err := New(spec)
	if err != nil {
		return nil, err
	}
	rest := t.data
	for piece := range pieces {
		rest = rest[copy(rest, piece):]
	}
	return t, nil
}
