// Package tensor holds the values that tlc programs read and write: an element type, a shape and a
// buffer of bytes. The packages below it read and write files.
//
// Tensors are made from Go values by [From], [FromSlice], [FromView] and [FromImage], and turned back
// by [Values] and [Nested]. These share memory where the layout allows it; [Tensor.Clone] makes a copy.
//
// # Element types
//
// Go's booleans and numbers, and types defined from them, are the scalars of their width; int is
// i64, and float16.Float16 of github.com/x448/float16 is f16. Any other type without pointers is
// opaque, unless it is an [Element]. Types that hold pointers, strings among them, are refused,
// since tensors are moved as bytes. Nothing here converts between types: a program's cast does.
package tensor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/sys/pages"
	"github.com/tlc/tlc/internal/sys/sysmem"
)

// A Tensor is a buffer and the Spec that describes it. The spec never changes; the elements may.
//
// A nil or zero Tensor has no type and no elements, and whatever can fail fails for it.
type Tensor struct {
	spec Spec
	data []byte
}

var errNoTensor = errors.New("the tensor is nil or has not been made")

// check returns an error unless t came from a constructor.
func (t *Tensor) check() error {
	if !t.Type().Known() {
		return errNoTensor
	}
	return nil
}

// New returns a tensor whose bytes are all zero.
func New(spec Spec) (*Tensor, error) {
	size, err := spec.ByteSize()
	if err != nil {
		return nil, err
	}
	if err := checkRoom(spec, size); err != nil {
		return nil, err
	}
	return &Tensor{spec: spec.Clone(), data: pages.Alloc(size)}, nil
}

const (
	// modestBytes is a size that is allocated without asking the system how much memory it has.
	modestBytes = 1 << 30
	// addressableBytes is more than a process can allocate, on a system that does not tell.
	addressableBytes = 1 << 46
)

// checkRoom refuses a hopeless allocation, since the runtime cannot recover from one that fails.
func checkRoom(spec Spec, size int) error {
	if size <= modestBytes {
		return nil
	}
	total := cmp.Or(sysmem.Total(), addressableBytes)
	if uint64(size) > total {
		return fmt.Errorf("%v needs %d bytes, and this machine has %d", spec, size, total)
	}
	return nil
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
	return &Tensor{spec: spec.Clone(), data: slices.Clip(data)}, nil
}

// Spec returns the tensor's description. The caller must not modify its Shape or Strides.
func (t *Tensor) Spec() Spec {
	if t == nil {
		return Spec{}
	}
	return t.spec
}

// Type returns the element type.
func (t *Tensor) Type() Type { return t.Spec().Type }

// Shape returns the size of each axis. The caller must not modify it.
func (t *Tensor) Shape() []int { return t.Spec().Shape }

// Len returns the number of elements.
func (t *Tensor) Len() int {
	if t.check() != nil {
		return 0
	}
	return t.spec.Len()
}

// Bytes returns the buffer itself, not a copy. A view's includes the gaps between its elements.
func (t *Tensor) Bytes() []byte {
	if t == nil {
		return nil
	}
	return t.data
}

// Matches reports whether spec describes t. ColumnMajor and Strides count only where they make a difference.
func (t *Tensor) Matches(spec Spec) bool {
	return t != nil && t.spec.Type == spec.Type && slices.Equal(t.spec.Shape, spec.Shape) && t.spec.storedLike(spec)
}

// Clone returns a copy of t with a buffer of its own. The copy of a view is row-major.
func (t *Tensor) Clone() *Tensor {
	if t.check() != nil {
		return t
	}
	if len(t.spec.Strides) > 0 {
		return t.gather()
	}
	data := pages.Alloc(len(t.data))
	copy(data, t.data)
	return &Tensor{spec: t.spec, data: data}
}

// String describes the tensor, without its elements.
func (t *Tensor) String() string {
	if t.check() != nil {
		return "no tensor"
	}
	return t.spec.String()
}
