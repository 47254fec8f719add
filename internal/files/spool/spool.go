// Package spool keeps streams where they can be used in any order: in memory, or in temporary files.
package spool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/tlc/tlc/internal/sys/offheap"
)

// piece is how much Copy moves at once: few calls, and still in cache.
const piece = 512 << 10

// A File is a temporary file.
type File struct {
	*os.File
	named bool
}

// Create returns an empty file in the folder that TMPDIR names.
func Create() (*File, error) { return CreateIn("") }

// CreateIn returns an empty file in a folder, or as Create does if that is empty. Where the system
// allows it, the file has no name from the start, so that not even a killed process leaves it behind.
func CreateIn(folder string) (*File, error) {
	file, err := os.CreateTemp(folder, "tlc-spool-")
	switch {
	case err != nil && folder == "":
		return nil, fmt.Errorf("cannot make a temporary file (TMPDIR says where): %w", err)
	case err != nil:
		return nil, fmt.Errorf("cannot make a temporary file: %w", err)
	}
	unlinked := os.Remove(file.Name()) == nil
	return &File{File: file, named: !unlinked}, nil
}

// Close closes and removes the file.
func (f *File) Close() error {
	err := f.File.Close()
	if f.named {
		return os.Remove(f.Name())
	}
	return err
}

// Keep reads up to n bytes of r: into memory if n is at most room, and otherwise into a File.
// The caller closes the copy when it is done with it.
func Keep(ctx context.Context, r io.Reader, n, room int64) (*io.SectionReader, io.Closer, error) {
	if n <= room {
		buffer := &offheap.Buffer{}
		data, err := buffer.Resize(n)
		if err != nil {
			return nil, nil, err
		}
		filled, err := fill(ctx, data, r)
		if err != nil {
			return nil, nil, errors.Join(err, buffer.Close())
		}
		return io.NewSectionReader(buffer, 0, int64(filled)), buffer, nil
	}
	file, err := Create()
	if err != nil {
		return nil, nil, err
	}
	copied, err := Copy(ctx, file, r, n)
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return io.NewSectionReader(file.File, 0, copied), file, nil
}

// Copy copies n bytes, or fewer if r ends first. It stops when ctx ends.
func Copy(ctx context.Context, w io.Writer, r io.Reader, n int64) (copied int64, err error) {
	buffer := make([]byte, min(n, piece))
	for copied < n {
		filled, err := fill(ctx, buffer[:min(n-copied, piece)], r)
		if filled == 0 || err != nil {
			return copied, err
		}
		if _, err := w.Write(buffer[:filled]); err != nil {
			return copied, err
		}
		copied += int64(filled)
	}
	return copied, nil
}

// fill reads until p is full or r ends.
func fill(ctx context.Context, p []byte, r io.Reader) (filled int, err error) {
	for filled < len(p) && err == nil {
		if err := ctx.Err(); err != nil {
			return filled, err
		}
		var n int
		n, err = r.Read(p[filled:min(len(p), filled+piece)])
		filled += n
	}
	if errors.Is(err, io.EOF) {
		return filled, nil
	}
	return filled, err
}
