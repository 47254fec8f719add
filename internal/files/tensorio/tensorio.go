// Package tensorio holds what the readers of all tensor formats share.
package tensorio

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/edsrzf/mmap-go"

	"github.com/tlc/tlc/tensor"
)

// Truncated returns the error for data that ends early.
func Truncated(have, want int64) error {
	return fmt.Errorf("truncated data: %d of %d bytes", have, want)
}

// ReadUpTo reads n bytes, or fewer if r ends first. It is for lengths that a file only claims:
// memory grows as the bytes arrive.
func ReadUpTo(r io.Reader, n int64) ([]byte, error) { return io.ReadAll(io.LimitReader(r, n)) }

// Read reads a tensor's data from r. The caller has checked that the file is long enough.
func Read(r io.Reader, spec tensor.Spec) (*tensor.Tensor, error) {
	t, err := tensor.New(spec)
	if err != nil {
		return nil, err
	}
	n, err := io.ReadFull(r, t.Bytes())
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, Truncated(int64(n), int64(len(t.Bytes())))
	} else if err != nil {
		return nil, err
	}
	return t, nil
}

// WithFile opens a file for the length of a call to read, and names it in any error.
func WithFile[T any](path string, read func(*os.File, fs.FileInfo) (T, error)) (result T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return result, err
	}
	if info.IsDir() {
		return result, fmt.Errorf("%s: it is a directory", path)
	}
	if result, err = read(file, info); err != nil {
		return result, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}

// A Mapping is a whole file in read-only memory.
type Mapping struct{ mmap.MMap }

// Map maps a file of size bytes, which is not empty.
func Map(file *os.File, size int64) (*Mapping, error) {
	data, err := mmap.MapRegion(file, int(size), mmap.RDONLY, 0, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot map the file: %w", err)
	}
	return &Mapping{data}, nil
}

// Close ends the mapping.
func (m *Mapping) Close() error { return m.Unmap() }
