package diff

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/tlc/tlc/diff/internal/rearrange"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/tensor"
)

// An item is a tensor on one side of a comparison.
type item struct {
	name   string
	label  string      // what errors call it
	spec   tensor.Spec // row-major and little-endian
	stored tensor.Spec
	// verbatim says that the file's type cannot be read, so spec describes only bytes.
	verbatim bool
	// open lends use the buffer that stored describes.
	open func(ctx context.Context, use func(io.ReaderAt) error) error

	profile *rearrange.Profile // nil until it is needed
	partner *item
}

// plain returns the same type and shape, row-major and little-endian.
func plain(spec tensor.Spec) tensor.Spec {
	spec.Type.BigEndian = false
	return spec.Dense()
}

func itemInMemory(name string, t *tensor.Tensor) (*item, error) {
	if t == nil || !t.Type().Known() {
		return nil, fmt.Errorf("tensor %q is nil or has not been made", name)
	}
	open := func(_ context.Context, use func(io.ReaderAt) error) error { return use(bytes.NewReader(t.Bytes())) }
	return &item{name: name, label: name, spec: plain(t.Spec()), stored: t.Spec(), open: open}, nil
}

// storedItems describes the tensors of one side, but for those that have the name of an omitted one.
func (c *comparison) storedItems(tensors, omitted []*catalog.Tensor) (items []*item) {
	isOmitted := map[string]bool{}
	for _, t := range omitted {
		isOmitted[t.Name] = true
	}
	for _, t := range tensors {
		if isOmitted[t.Name] {
			continue
		}
		it := &item{name: t.Name, label: t.Label, stored: t.Spec, verbatim: t.Err != nil}
		if it.verbatim {
			it.stored = tensor.Spec{Type: tensor.Type{Size: 1, Label: "bytes"}, Shape: []int{int(t.Size)}}
			if described, ok := t.Native.(fmt.Stringer); ok {
				it.stored.Type.Label = described.String() + " as bytes"
			}
		}
		it.spec = plain(it.stored)
		it.open = func(ctx context.Context, use func(io.ReaderAt) error) error {
			return catalog.With(ctx, []*catalog.Tensor{t}, nil, c.room, func(data []io.ReaderAt) error { return use(data[0]) })
		}
		items = append(items, it)
	}
	return items
}

// size returns the bytes of the item's elements.
func (it *item) size() int64 { return int64(it.spec.Len() * it.spec.Type.Size) }

// sameType reports whether the bits of two items mean the same. NumPy has only raw bytes for bf16
// and the narrow types, so those count as the type that they are compared with.
func sameType(a, b *item) bool {
	x, y := a.spec.Type, b.spec.Type
	return x == y || x.StandsFor(y.Scalar) || y.StandsFor(x.Scalar)
}

func sameShape(a, b *item) bool { return slices.Equal(a.spec.Shape, b.spec.Shape) }
