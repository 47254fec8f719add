package tensor

import (
	"iter"
	"slices"

	"github.com/tlc/tlc/internal/sys/pages"
)

// Canonical returns the same values in row-major order and, for a scalar type, little-endian.
// It shares t's buffer if t is stored that way.
func (t *Tensor) Canonical() *Tensor { return t.inOrder(false) }

// RowMajor returns the same elements in row-major order. It shares t's buffer if t is stored that way.
func (t *Tensor) RowMajor() *Tensor {
	switch {
	case t.check() != nil:
		return t
	case t.spec.IsRowMajor():
		return &Tensor{spec: t.spec.Dense(), data: t.data}
	}
	return t.gather()
}

// inOrder returns t's values in row-major order and the given byte order.
func (t *Tensor) inOrder(bigEndian bool) *Tensor {
	if t.Type().BigEndian == bigEndian {
		return t.RowMajor()
	}
	rows := t.gather()
	swapBytes(rows.data, t.spec.Type)
	rows.spec.Type.BigEndian = bigEndian
	return rows
}

// checkGather returns an error unless there is room for a row-major copy of t. A view that repeats
// elements can stand for more than any memory holds.
func (t *Tensor) checkGather() error {
	if err := t.check(); err != nil {
		return err
	}
	if len(t.spec.Strides) == 0 {
		return nil
	}
	return checkRoom(t.spec.Dense(), t.Len()*t.spec.Type.Size)
}

// gather copies t's elements to a new row-major tensor.
func (t *Tensor) gather() *Tensor {
	rows := &Tensor{spec: t.spec.Dense(), data: pages.Alloc(t.Len() * t.spec.Type.Size)}
	rest := rows.data
	for run := range t.runs() {
		rest = rest[copy(rest, run):]
	}
	return rows
}

// runs yields the bytes of t's elements in row-major order, in pieces that are as long as can be.
func (t *Tensor) runs() iter.Seq[[]byte] {
	// The last axes make one run, for as long as each steps over all that follow it.
	shape := t.spec.Shape
	outer := len(shape)
	length := 1
	for outer > 0 && (shape[outer-1] == 1 || t.spec.stride(outer-1) == length) {
		outer--
		length *= shape[outer]
	}

	size := t.spec.Type.Size
	return func(yield func([]byte) bool) {
		if len(t.data) == 0 {
			return
		}
		index := make([]int, outer)
		for range product(shape[:outer]) {
			if !yield(t.data[t.spec.position(index)*size:][:length*size]) {
				return
			}
			advance(index, shape)
		}
	}
}

// element returns the bytes at a position in the buffer.
func (t *Tensor) element(position int) []byte {
	size := t.spec.Type.Size
	return t.data[position*size:][:size]
}

// advance steps index to the next one in row-major order.
func advance(index, shape []int) {
	for axis := len(index) - 1; axis >= 0; axis-- {
		index[axis]++
		if index[axis] < shape[axis] {
			return
		}
		index[axis] = 0
	}
}

// swapBytes changes the byte order of elements. A complex number is two floats, each swapped alone.
func swapBytes(data []byte, t Type) {
	width := t.Size
	if t.Scalar.IsComplex() {
		width /= 2
	}
	for number := range slices.Chunk(data, width) {
		slices.Reverse(number)
	}
}
