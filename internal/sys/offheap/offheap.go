// Package offheap holds buffers that stop being resident the moment they are freed. The garbage
// collector keeps freed memory for a while, which a memory limit cannot allow.
package offheap

import (
	"bytes"
	"fmt"

	"github.com/edsrzf/mmap-go"

	"github.com/tlc/tlc/internal/sys/pages"
)

// mapFrom is the size under which the heap is quicker, and its garbage does not matter.
const mapFrom = 256 << 10

// A Buffer is memory that grows as needed. The zero value is empty.
type Buffer struct {
	data    []byte
	mapping mmap.MMap
}

// Resize makes the buffer n bytes long and returns them. What it held is lost.
func (b *Buffer) Resize(n int64) ([]byte, error) {
	switch {
	case n <= int64(cap(b.data)):
		b.data = b.data[:n]
	case n < mapFrom:
		b.data = pages.Alloc(int(n))
	default:
		if err := b.Close(); err != nil {
			return nil, err
		}
		mapping, err := mmap.MapRegion(nil, int(n), mmap.COPY, mmap.ANON, 0)
		if err != nil {
			return nil, fmt.Errorf("cannot allocate %d bytes: %w", n, err)
		}
		pages.AdviseHuge(mapping)
		b.data, b.mapping = mapping, mapping
	}
	return b.data, nil
}

// Bytes returns what the last Resize returned.
func (b *Buffer) Bytes() []byte { return b.data }

// ReadAt implements io.ReaderAt.
func (b *Buffer) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(b.data).ReadAt(p, offset)
}

// Close frees the memory, and leaves the buffer empty.
func (b *Buffer) Close() error {
	mapping := b.mapping
	*b = (Buffer{})
	if mapping == nil {
		return nil
	}
	return mapping.Unmap()
}
