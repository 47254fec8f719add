package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tlc/tlc/internal/files/spool"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
)

// A Tensor is a tensor in a file.
type Tensor struct {
	format.Tensor
	Label string // what messages call it

	file *File
}

// File returns the file that lists t.
func (t *Tensor) File() *File { return t.file }

// Usable fails if a program cannot take the tensor.
func (t *Tensor) Usable() error {
	if t.Err != nil {
		return format.Named(t.file.Label, t.Err)
	}
	return nil
}

// As returns the same bytes under another spec, which is how those of a bare file get a type and a shape.
func (t *Tensor) As(spec tensor.Spec) (*Tensor, error) {
	size, err := spec.ByteSize()
	if err != nil {
		return nil, format.Named(t.Label, err)
	}
	if int64(size) != t.Size {
		return nil, fmt.Errorf("%s has %d bytes, but %v has %d", t.Label, t.Size, spec, size)
	}
	typed := *t
	typed.Spec = spec
	return &typed, nil
}

// IsBuffered reports whether the tensor's bytes pass through memory of its own: they are
// compressed or remote, and so cannot be read in place.
func (t *Tensor) IsBuffered() bool { return t.Chunks != nil || t.Open == nil || IsRemote(t.file.Path) }

// LeastRoom returns the memory that it takes to have some tensors open together.
func LeastRoom(tensors ...*Tensor) (bytes int64) {
	for _, t := range tensors {
		bytes += t.LeastRoom
	}
	return bytes
}

// CopyTo writes the tensor's bytes in order, and checks their checksum if they have one. It may take room bytes of memory.
func (t *Tensor) CopyTo(ctx context.Context, w io.Writer, room int64) error {
	r, err := t.reader(ctx, room)
	if err != nil {
		return err
	}
	defer r.Close()
	n, err := spool.Copy(ctx, w, r, t.Size)
	if err == nil && n < t.Size {
		return format.Named(t.Label, tensorio.Truncated(n, t.Size))
	}
	return err
}

func (t *Tensor) reader(ctx context.Context, room int64) (io.ReadCloser, error) {
	r, err := t.Reader(ctx, room)
	if err != nil {
		return nil, format.Named(t.file.Label, err)
	}
	return namedReader{r, t.file.Label}, nil
}

// A namedReader adds the file's name to its errors.
type namedReader struct {
	io.ReadCloser
	label string
}

func (r namedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = format.Named(r.label, err)
	}
	return n, err
}

// Skipped marks the tensors of a list that are not opened. If it is nil, it marks none.
type Skipped []bool

// Has reports whether tensor n is marked.
func (s Skipped) Has(n int) bool { return s != nil && s[n] }

// Others returns the tensors that are not marked.
func (s Skipped) Others(tensors []*Tensor) (others []*Tensor) {
	for n, t := range tensors {
		if !s.Has(n) {
			others = append(others, t)
		}
	}
	return others
}

// With calls use with the bytes of each tensor, to be read in any order. Those that have a checksum
// are checked first, and those that are compressed as a whole are unpacked. Beyond their
// [LeastRoom], those that are buffered share some spare memory.
//
// A read of a tensor that is skipped fails.
func With(ctx context.Context, tensors []*Tensor, skipped Skipped, spare int64, use func([]io.ReaderAt) error) error {
	buffered := int64(0)
	for _, t := range skipped.Others(tensors) {
		if t.IsBuffered() {
			buffered++
		}
	}
	share := spare / max(buffered, 1)

	readers := make([]io.ReaderAt, len(tensors))
	for n, t := range tensors {
		if skipped.Has(n) {
			readers[n] = strings.NewReader("")
			continue
		}
		blob, err := t.openData(ctx, t.LeastRoom+share)
		if err != nil {
			return err
		}
		defer blob.Close()
		readers[n] = blob.SectionReader
	}
	return use(readers)
}

func (t *Tensor) openData(ctx context.Context, room int64) (*format.Blob, error) {
	if t.Open == nil {
		r, err := t.reader(ctx, room)
		if err != nil {
			return nil, err
		}
		defer r.Close()
		return keep(ctx, r, t.Size, room)
	}
	if t.Stream != nil {
		if err := t.CopyTo(ctx, io.Discard, room); err != nil {
			return nil, err
		}
	}
	blob, err := t.Open(ctx, room)
	if err != nil {
		return nil, format.Named(t.file.Label, err)
	}
	return blob, nil
}
