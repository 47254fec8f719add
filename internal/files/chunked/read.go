package chunked

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/sys/parallel"
)

// ReadBox fills data with the elements of a box, in row-major order.
func (c *Cache) ReadBox(box grid.Box, data []byte) error {
	target := box.Dense(data, c.Width)
	var missing []int64
	for n := range c.Touching(box.Solid()) {
		found, err := c.copyPart(target, box, n)
		if err != nil {
			return err
		}
		if !found {
			missing = append(missing, n)
		}
	}
	return parallel.Do(c.ctx, cap(c.loads), len(missing), func(_, k int) error {
		return c.insist(missing[k], func() (bool, error) { return c.copyPart(target, box, missing[k]) })
	})
}

// insist loads chunk n until try finds it. Another reader may spend it in between.
func (c *Cache) insist(n int64, try func() (found bool, err error)) error {
	for {
		found, err := try()
		if found || err != nil {
			return err
		}
		if err := c.load(n); err != nil {
			return err
		}
	}
}

// copyPart copies what chunk n holds of a box, if the cache has the chunk.
func (c *Cache) copyPart(target grid.View, box grid.Box, n int64) (found bool, err error) {
	chunk := c.Full(n)
	part := chunk.Meet(box)
	return c.use(n, part.Len()*c.Width, func(e *entry) error {
		source := chunk.Dense(e.data, c.Width)
		if e.data == nil {
			return c.copyFromFile(target, source, part, e.slot)
		}
		grid.Copy(target, source, part, c.Width)
		return nil
	})
}

// maxSpan is the most that is read from the file at once.
const maxSpan = 128 << 10

// spans lends buffers for that.
var spans = sync.Pool{New: func() any { return new([]byte) }}

// copyFromFile copies a part of the chunk in a slot, which has the layout of source. It reads all that
// lies between the part's first element and its last, so it cuts a long part in two.
func (c *Cache) copyFromFile(target, source grid.View, part grid.Box, slot int64) error {
	length := c.Width
	for k, size := range part.Size {
		length += (size - 1) * source.Strides[k]
	}
	axis := slices.IndexFunc(part.Size, func(size int64) bool { return size > 1 })
	if length > maxSpan && axis >= 0 {
		half := part.Size[axis] / 2
		first := part.With(axis, part.Start[axis], half)
		second := part.With(axis, first.End(axis), part.Size[axis]-half)
		return cmp.Or(c.copyFromFile(target, source, first, slot), c.copyFromFile(target, source, second, slot))
	}

	span := spans.Get().(*[]byte)
	defer spans.Put(span)
	*span = slices.Grow((*span)[:0], int(length))[:length]
	if _, err := c.file.ReadAt(*span, slot*c.ChunkBytes()+source.Offset(part.Start)); err != nil {
		return err
	}
	grid.Copy(target, grid.View{Data: *span, Origin: part.Start, Strides: source.Strides}, part, c.Width)
	return nil
}

// use calls read with chunk n held in its place, if it is in memory or in the file.
func (c *Cache) use(n, bytes int64, read func(*entry) error) (found bool, err error) {
	c.mutex.RLock()
	e := c.entries[n]
	found = e != nil && e.shelf != nil
	if found {
		err = read(e)
	}
	c.mutex.RUnlock()
	if found {
		c.served(e, bytes)
	}
	return found, err
}

// BoxOf returns the box that some runs of the row-major buffer make up, if they do: count runs of
// length bytes, a stride apart, from an offset.
func (c *Cache) BoxOf(offset, length, stride, count int64) (box grid.Box, ok bool) {
	if len(c.Shape) == 0 || offset < 0 || offset >= c.Bytes() || offset%c.Width != 0 || length%c.Width != 0 || length > stride {
		return box, false
	}
	// The first run must be a box, and the stride one step along an axis that it does not extend on.
	box = grid.Leading(c.Shape, offset/c.Width, length/c.Width)
	for k, step := range grid.Strides(c.Shape) {
		if step*c.Width == stride && box.Len()*c.Width == length && box.Start[k]+count <= c.Shape[k] {
			box.Size[k] = count
			return box, true
		}
	}
	return box, false
}

// ReadAt reads the array as if it were one row-major buffer.
func (c *Cache) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("the offset is negative")
	}
	wanted := min(int64(len(p)), max(c.Bytes()-offset, 0))
	for done := int64(0); done < wanted; {
		n, err := c.readSome(p[done:wanted], offset+done)
		if err != nil {
			return int(done), err
		}
		done += n
	}
	if wanted < int64(len(p)) {
		return int(wanted), io.EOF
	}
	return len(p), nil
}

// fewRuns is how many runs are quicker to read one by one than as a box.
const fewRuns = 16

// readSome fills the start of p, with one run of a chunk or with a box, and returns the length of that.
func (c *Cache) readSome(p []byte, offset int64) (int64, error) {
	n, start, length := c.locate(offset)
	if offset%c.Width == 0 && int64(len(p))/fewRuns > c.longestRun() {
		box := grid.Leading(c.Shape, offset/c.Width, int64(len(p))/c.Width)
		return box.Len() * c.Width, c.ReadBox(box, p)
	}

	run := p[:min(length, int64(len(p)))]
	read := func(e *entry) error {
		if e.data != nil {
			copy(run, e.data[start:])
			return nil
		}
		_, err := c.file.ReadAt(run, e.slot*c.ChunkBytes()+start)
		return err
	}
	return int64(len(run)), c.insist(n, func() (bool, error) { return c.use(n, int64(len(run)), read) })
}

// locate finds a byte of the array: its chunk, its place there, and the length of the run that starts with it.
func (c *Cache) locate(offset int64) (n, start, length int64) {
	position := offset / c.Width
	start = offset % c.Width
	length = c.Width - start
	chunks, stride := int64(1), c.Width
	for k := len(c.Shape) - 1; k >= 0; k-- {
		coordinate := position % c.Shape[k]
		position /= c.Shape[k]
		within := coordinate % c.Cell[k]
		n += coordinate / c.Cell[k] * chunks
		start += within * stride
		if k >= c.runAxis {
			length += (min(c.Cell[k]-within, c.Shape[k]-coordinate) - 1) * stride
		}
		chunks *= grid.CeilDiv(c.Shape[k], c.Cell[k])
		stride *= c.Cell[k]
	}
	return n, start, length
}

func (c *Cache) longestRun() int64 { return grid.Volume(c.Cell[c.runAxis:]) * c.Width }

// SafeGap returns the widest hole, in bytes, that cannot hide a whole run. A read that passes over
// no wider one touches only chunks that it needs.
func (c *Cache) SafeGap() int64 {
	if len(c.Shape) == 0 || c.Len() == 0 {
		return 0
	}
	last := c.Box(c.Len() - 1) // whose runs are the shortest
	return max(grid.Volume(last.Size[c.runAxis:])*c.Width-1, 0)
}
