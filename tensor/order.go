package tensor

import (
	"slices"

	"github.com/tlc/tlc/internal/sys/pages"
)

// Canonical returns the same values in row-major order and, for a scalar type, little-endian.
// It shares t's buffer if t is stored that way.
func (t *Tensor) Canonical() *Tensor { return t.inOrder(false) }

// inOrder returns t's values in row-major order and the given byte order.
func (t *Tensor) inOrder(bigEndian bool) *Tensor {
	rows := t.rowMajor()
	if t.spec.Type.BigEndian == bigEndian {
		return rows
	}
	if t.spec.IsRowMajor() {
		rows = rows.Clone()
	}
	swapBytes(rows.data, t.spec.Type)
	rows.spec.Type.BigEndian = bigEndian
	return rows
}

// rowMajor returns a new Tensor, which shares t's buffer if that is in row-major order.
func (t *Tensor) rowMajor() *Tensor {
	shape, size := t.spec.Shape, t.spec.Type.Size
	rows := &Tensor{spec: Spec{Type: t.spec.Type, Shape: shape}, data: t.data}
	if t.spec.IsRowMajor() {
		return rows
	}
	rows.data = pages.Alloc(len(t.data))
	index := make([]int, len(shape))
	for position := 0; position*size < len(t.data); position++ {
		copy(rows.element(position), t.element(t.spec.position(index)))
		advance(index, shape)
	}
	return rows
}

// element returns the bytes at a position in the buffer.
func (t *Tensor) element(position int) []byte {
	size := t.spec.Type.Size
	return t.data[position*size:][:size]
}

// position returns where in the buffer an index that is in range lies.
func (s Spec) position(index []int) int {
	position := 0
	for axis := range index {
		if s.ColumnMajor {
			axis = len(index) - 1 - axis
		}
		position = position*s.Shape[axis] + index[axis]
	}
	return position
}

// advance steps index to the next one in row-major order.
func advance(index, shape []int) {
	for axis := len(index) - 1; axis >= 0; axis-- {
		if index[axis]++; index[axis] < shape[axis] {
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
