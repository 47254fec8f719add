package diff

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/internal/files/spool"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/internal/sys/offheap"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
)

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
			return fmt.Errorf("%s: no room for a row-major copy: %w", it.label, err)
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
	if size <= c.room {
		buffer := inMemory{&offheap.Buffer{}}
		_, err := buffer.Resize(size)
		return buffer, err
	}
	file, err := spool.Create()
	if err != nil {
		return nil, err
	}
	// A view that repeats its elements may be larger than any disk.
	if err := safefile.Reserve(file.File, size); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

type inMemory struct{ *offheap.Buffer }

func (m inMemory) WriteAt(p []byte, offset int64) (int, error) {
	return copy(m.Bytes()[offset:], p), nil
}

// apply runs steps on a buffer.
func (c *comparison) apply(ctx context.Context, steps string, spec tensor.Spec, input io.ReaderAt, output io.WriterAt) error {
	plan, err := c.plan(ctx, steps, spec)
	if err != nil {
		return err
	}
	return plan.RunAt(ctx, []io.WriterAt{output}, []io.ReaderAt{input}, tlc.StreamOptions{Memory: c.room})
}

// plan binds steps to a spec once: a model has few shapes, and many tensors of each.
func (c *comparison) plan(ctx context.Context, steps string, spec tensor.Spec) (*tlc.Plan, error) {
	key := fmt.Sprintf("%s %#v", steps, spec)
	if known, ok := c.plans.Load(key); ok {
		return known.(*tlc.Plan), nil
	}
	program, err := tlc.ParseSteps(steps)
	if err != nil {
		return nil, err
	}
	plan, err := program.BindContext(ctx, spec)
	if err != nil {
		return nil, err
	}
	plan = plan.WithThreads(1) // the threads are spent on several tensors at once
	c.plans.Store(key, plan)
	return plan, nil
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
