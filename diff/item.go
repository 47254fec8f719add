package diff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/diff/internal/rearrange"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/spool"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/internal/sys/offheap"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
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
func storedItems(files *catalog.Catalog, tensors, omitted []*catalog.Tensor) (items []*item) {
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
			return files.With(ctx, []*catalog.Tensor{t}, func(data []io.ReaderAt) error { return use(data[0]) })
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

// data is the elements of an item, as its spec describes them.
type data struct {
	io.ReaderAt
	*item
}

// read fills p with the elements from a flat index on.
func (d data) read(p []byte, index int) error {
	offset := int64(index * d.spec.Type.Size)
	n, err := d.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		err = tensorio.Truncated(offset+int64(n), d.size())
	}
	return format.Named(d.label, err)
}

// with lends use an item's data. One that is stored in another order is copied first.
func (c *comparison) with(ctx context.Context, it *item, use func(data) error) error {
	return it.open(ctx, func(stored io.ReaderAt) error {
		if it.stored.IsRowMajor() && !it.stored.Type.BigEndian {
			return use(data{stored, it})
		}
		scratch, err := c.scratch(it.size())
		if err != nil {
			return err
		}
		defer scratch.Close()
		if err := c.apply(ctx, "slice(...)", it.stored, stored, tensorio.LittleEndian(scratch, it.stored.Type)); err != nil {
			return format.Named(it.label, err)
		}
		return use(data{scratch, it})
	})
}

func (c *comparison) withBoth(ctx context.Context, a, b *item, use func(a, b data) error) error {
	return c.with(ctx, a, func(first data) error {
		return c.with(ctx, b, func(second data) error { return use(first, second) })
	})
}

// A scratch is room for a copy.
type scratch interface {
	format.File
	io.Closer
}

func (c *comparison) scratch(size int64) (scratch, error) {
	if size > c.room {
		return spool.Create()
	}
	buffer := inMemory{&offheap.Buffer{}}
	_, err := buffer.Resize(size)
	return buffer, err
}

type inMemory struct{ *offheap.Buffer }

func (m inMemory) WriteAt(p []byte, offset int64) (int, error) {
	return copy(m.Bytes()[offset:], p), nil
}

// apply runs steps on a buffer.
func (c *comparison) apply(ctx context.Context, steps string, spec tensor.Spec, input io.ReaderAt, output io.WriterAt) error {
	bind, _ := c.plans.LoadOrStore(fmt.Sprintf("%s %#v", steps, spec), sync.OnceValues(func() (*tlc.Plan, error) {
		program, err := tlc.ParseSteps(steps)
		if err != nil {
			return nil, err
		}
		plan, err := program.BindContext(ctx, spec)
		if err != nil {
			return nil, err
		}
		return plan.WithThreads(1), nil
	}))
	plan, err := bind.(func() (*tlc.Plan, error))()
	if err != nil {
		return err
	}
	return plan.RunAt(ctx, []io.WriterAt{output}, []io.ReaderAt{input}, tlc.StreamOptions{Memory: c.room})
}

// blockSize is how much of a tensor is read at once.
const blockSize = 256 << 10

// eachBlock cuts the flat indices of a tensor, whose widest version has elements of width bytes, into blocks.
func eachBlock(ctx context.Context, length, width int, use func(start, count int) error) error {
	most := blockLength(length, width)
	for start := 0; start < length; start += most {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := use(start, min(most, length-start)); err != nil {
			return err
		}
	}
	return nil
}

// blockLength returns the most elements that a block has.
func blockLength(length, width int) int { return min(length, max(blockSize/width, 1)) }
