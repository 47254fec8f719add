package format

import (
	"context"
	"fmt"
	"io"

	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor"
)

// A Writer is a format that can be written as one file.
type Writer interface {
	Format
	// LayOut places the contents, or says why the format cannot hold them.
	LayOut(contents Contents) (*Layout, error)
}

// Contents are what a new file is to hold.
type Contents struct {
	Entries  []Entry
	Metadata map[string]string
	Native   any // of the Listing that the metadata comes from
}

// Only returns the one entry that a format which is no archive can hold, and the bytes of its data.
func (c Contents) Only() (Entry, int64, error) {
	if len(c.Entries) != 1 {
		return Entry{}, 0, fmt.Errorf("it can hold one tensor, not %d; an .npz or .safetensors file holds any number", len(c.Entries))
	}
	entry := c.Entries[0]
	if entry.Verbatim != nil {
		return Entry{}, 0, entry.Verbatim.Err
	}
	size, err := entry.Spec.ByteSize()
	if err == nil && int64(size) > tensorio.MaxFileSize {
		err = tensorio.ErrTooLarge
	}
	return entry, int64(size), err
}

// An Entry is a tensor that is to be written.
type Entry struct {
	Name string
	Spec tensor.Spec // row-major, in either byte order
	// Verbatim, if it is set, stands in for Spec: it is a tensor that has none, whose bytes will be copied.
	Verbatim *Tensor
}

// A Layout is a file whose every part has its place, so that the data can be written in any order.
// The caller writes Header at offset 0 of a file of Size zero bytes, then each entry's data, then calls Finish.
type Layout struct {
	Size   int64
	Header []byte
	// Data returns the place of entry n, which takes the buffer that its Spec describes from offset 0,
	// in whole elements, and stores it as the format requires.
	Data func(file File, n int) io.WriterAt
	// Finish writes what depends on the data. It is nil if nothing does.
	Finish func(ctx context.Context, file File) error
	// InOrder says that the file is Header and then the only entry's buffer, so it can go straight to a pipe.
	InOrder bool
}

// A File can be written and read back at any offset, as an *os.File can.
type File interface {
	io.ReaderAt
	io.WriterAt
}
