// Package diff compares two tensors or two checkpoints by names, types, shapes and bits, and explains
// what it can: a tensor that has only been renamed, or whose elements have been put in another order.
//
// How a tensor is stored does not count: its format, strides, chunks and byte order. Nor does metadata.
package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tlc/tlc/internal/files/budget"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/tensor"
)

// Options say how a comparison may work. The zero value is ready to use.
type Options struct {
	Threads int   // 0 means one for each processor
	Memory  int64 // in bytes; 0 means half of the machine's. Tensors of any size can be compared
	// Anonymous says that requests to S3 are not signed.
	Anonymous bool
	// Note and Warn, if they are set, are told what the user should know of a file.
	Note, Warn func(message string)
}

const (
	// leastShare is the memory under which another thread would only slow the others down.
	leastShare = 32 << 20
	// holders is how many things one thread may hold at once: the chunks or the pipe, and a copy, of
	// each of two tensors; and the blocks of a run.
	holders = 5
)

// Files compares two files, indexes, model folders or stores, of any formats. FILE:TENSOR picks one
// tensor. Two single tensors are compared whatever they are called.
func Files(ctx context.Context, a, b string, options Options) (*Report, error) {
	c, err := newComparison(ctx, options)
	if err != nil {
		return nil, err
	}
	files := &catalog.Catalog{PipeRoom: c.room, Anonymous: options.Anonymous, Note: options.Note, Warn: options.Warn}
	defer files.Close()
	_, inA, singleA, err := files.Select(ctx, a)
	if err != nil {
		return nil, err
	}
	_, inB, singleB, err := files.Select(ctx, b)
	if err != nil {
		return nil, err
	}
	c.single = (singleA || singleB) && len(inA) == 1 && len(inB) == 1
	if c.single {
		inA = []*catalog.Tensor{typedLike(inA[0], inB[0])}
		inB = []*catalog.Tensor{typedLike(inB[0], inA[0])}
	}

	// A tensor that cannot be read is left out, with its namesake, so that the rest is still compared.
	unreadable := slices.DeleteFunc(slices.Concat(inA, inB), isReadable)
	if c.single && len(unreadable) > 0 {
		return nil, unreadable[0].Usable()
	}
	if err := c.makeRoomFor(slices.Concat(inA, inB)); err != nil {
		return nil, err
	}
	report, err := c.run(ctx, c.storedItems(inA, unreadable), c.storedItems(inB, unreadable))
	// A file that changed is the cause of any error, and spoils a result that seems good.
	if err := cmp.Or(files.Unchanged(), err); err != nil {
		return nil, err
	}
	if len(unreadable) == 0 {
		return report, nil
	}

	// Without them, the sides can be shown to differ, but not to be the same.
	omission := fmt.Errorf("not all tensors can be compared: %w", unreadable[0].Usable())
	if report.Same() {
		return nil, fmt.Errorf("%w (the %d that can are alike)", omission, report.Alike)
	}
	if options.Warn != nil {
		options.Warn(omission.Error())
	}
	return report, nil
}

func isReadable(t *catalog.Tensor) bool { return t.Open != nil || t.Stream != nil }

// Tensors compares two sets of tensors in memory.
func Tensors(ctx context.Context, a, b map[string]*tensor.Tensor, options Options) (*Report, error) {
	c, err := newComparison(ctx, options)
	if err != nil {
		return nil, err
	}
	var sides [2][]*item
	for n, tensors := range []map[string]*tensor.Tensor{a, b} {
		for _, name := range slices.Sorted(maps.Keys(tensors)) {
			it, err := itemInMemory(name, tensors[name])
			if err != nil {
				return nil, err
			}
			sides[n] = append(sides[n], it)
		}
	}
	return c.run(ctx, sides[0], sides[1])
}

func newComparison(ctx context.Context, options Options) (*comparison, error) {
	if ctx == nil {
		return nil, errors.New("the context is nil")
	}
	limit, err := budget.New(options.Threads, options.Memory)
	if err != nil {
		return nil, err
	}
	c := &comparison{limit: limit}
	c.divide(0)
	return c, nil
}

// divide shares the memory among threads that each need some bytes for reading chunks.
func (c *comparison) divide(reading int64) {
	wanted, memory := c.limit.Share(reading + holders*budget.LeastRoom)
	threads := min(int64(wanted), max(memory/(reading+leastShare), 1))
	c.threads = int(threads)
	c.room = max((memory/threads-reading)/holders, budget.LeastRoom/holders)
}

// makeRoomFor lets each thread read a chunk of each of any two tensors, and fails if not even one can.
func (c *comparison) makeRoomFor(tensors []*catalog.Tensor) error {
	slices.SortFunc(tensors, func(a, b *catalog.Tensor) int { return cmp.Compare(b.LeastRoom, a.LeastRoom) })
	reading := catalog.LeastRoom(tensors[:min(len(tensors), 2)]...)
	c.divide(reading)
	return budget.Check("reading one chunk of each side", reading+holders*budget.LeastRoom, c.limit.Room())
}

// typedLike gives a bare file the type and shape of the tensor that it is compared with, if they fit its length.
func typedLike(t, other *catalog.Tensor) *catalog.Tensor {
	if !t.File().Format.Describe().Bare || other.Err != nil {
		return t
	}
	typed, err := t.As(plain(other.Spec))
	if err != nil {
		return t
	}
	return typed
}
