// Package tensor holds the values that tlc programs read and write: an element type, a shape and a
// buffer of bytes. The packages below it read and write files.
//
// Tensors are made from Go values by [From], [FromSlice] and [FromImage], and turned back by
// [Values] and [Nested]. These share memory where the layout allows it; [Tensor.Clone] makes a copy.
//
// # Element types
//
// Go's booleans and numbers, and types defined from them, are the scalars of their width; int is
// i64, and float16.Float16 of github.com/x448/float16 is f16. Any other type without pointers is
// opaque, unless it is an [Element]. Types that hold pointers, strings among them, are refused,
// since tensors are moved as bytes. Nothing here converts between types: a program's cast does.
package tensor

import (
	"fmt"
	"slices"

	"github.com/pbnjay/memory"

	"github.com/tlc/tlc/internal/sys/pages"
)

// A Tensor is a buffer and the Spec that describes it. The spec never changes; the elements may.
type Tensor struct {
	spec Spec
	data []byte
}

// New returns a tensor whose bytes are all zero.
func New(spec Spec) (*Tensor, error) {
	size, err := spec.ByteSize()
	if err != nil {
		return nil, err
	}
	// The runtime cannot recover from an allocation that fails, so a hopeless one is not tried.
	if size > 1<<30 {
		if total := memory.TotalMemory(); total > 0 && uint64(size) > total {
			return nil, fmt.Errorf("%v needs %d bytes, and this machine has %d", spec, size, total)
		}
	}
	return FromBytes(spec, pages.Alloc(size))
}

// FromBytes returns a tensor that shares data, which may have any alignment.
func FromBytes(spec Spec, data []byte) (*Tensor, error) {
	size, err := spec.ByteSize()
	if err != nil {
		return nil, err
	}
	if len(data) != size {
		return nil, fmt.Errorf("%v needs %d bytes, but the buffer has %d", spec, size, len(data))
	}
	spec.Shape = slices.Clip(slices.Clone(spec.Shape))
	return &Tensor{spec: spec, data: slices.Clip(data)}, nil
}

// Spec returns the tensor's description. The caller must not modify its Shape.
func (t *Tensor) Spec() Spec { return t.spec }

// Type returns the element type.
func (t *Tensor) Type() Type { return t.spec.Type }

// Shape returns the size of each axis. The caller must not modify it.
func (t *Tensor) Shape() []int { return t.spec.Shape }

// Len returns the number of elements.
func (t *Tensor) Len() int { return t.spec.Len() }

// Bytes returns the buffer itself, not a copy.
func (t *Tensor) Bytes() []byte { return t.data }

// Matches reports whether spec describes t. ColumnMajor counts only where it makes a difference.
func (t *Tensor) Matches(spec Spec) bool {
	return t.spec.Type == spec.Type && slices.Equal(t.spec.Shape, spec.Shape) && t.spec.IsRowMajor() == spec.IsRowMajor()
}

// Clone returns a copy of t with a buffer of its own.
func (t *Tensor) Clone() *Tensor {
	data := pages.Alloc(len(t.data))
	copy(data, t.data)
	return &Tensor{spec: t.spec, data: data}
}

// String describes the tensor, without its elements.
func (t *Tensor) String() string { return t.spec.String() }
