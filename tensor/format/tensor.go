package format

import (
	"cmp"
	"context"
	"io"

	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor"
)

// Reader returns the tensor's bytes in order, checked if they have a checksum. The room is as for Open.
func (t *Tensor) Reader(ctx context.Context, room int64) (io.ReadCloser, error) {
	switch {
	case t == nil || ctx == nil:
		return nil, tensorio.ErrNil
	case t.Stream != nil:
		return t.Stream(ctx)
	case t.Open == nil:
		return nil, cmp.Or(t.Err, tensorio.ErrNil)
	}
	blob, err := t.Open(ctx, room)
	if err != nil {
		return nil, err
	}
	return blob, nil
}

// Read reads the tensor into memory.
func (t *Tensor) Read(ctx context.Context) (*tensor.Tensor, error) {
	if t == nil {
		return nil, tensorio.ErrNil
	}
	if t.Err != nil {
		return nil, t.Err
	}
	r, err := t.Reader(ctx, t.Size)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if t.Open == nil {
		return tensorio.ReadClaimed(r, t.Spec)
	}
	return tensorio.Read(r, t.Spec)
}

// ReadFile reads every tensor of a local file into memory. The listing has its metadata and notes.
func ReadFile(ctx context.Context, f Format, path string) (map[string]*tensor.Tensor, *Listing, error) {
	if f == nil {
		return nil, nil, tensorio.ErrNil
	}
	listing, err := f.List(ctx, Disk{}, path)
	if err != nil {
		return nil, nil, Named(path, err)
	}
	tensors := make(map[string]*tensor.Tensor, len(listing.Tensors))
	for _, t := range listing.Tensors {
		tensors[t.Name], err = t.Read(ctx)
		if err != nil {
			return nil, nil, Named(path, err)
		}
	}
	return tensors, listing, nil
}

// Streamed returns a [Tensor.Stream] that decodes a file, which is open only while the stream is.
func Streamed(storage Storage, path string, decode func(io.ReaderAt) (io.Reader, error)) func(context.Context) (io.ReadCloser, error) {
	return func(ctx context.Context) (io.ReadCloser, error) {
		file, err := storage.Open(ctx, path)
		if err != nil {
			return nil, err
		}
		r, err := decode(file)
		if err != nil {
			_ = file.Close() // it was only read
			return nil, err
		}
		return struct {
			io.Reader
			io.Closer
		}{r, file}, nil
	}
}

// Unpack makes a tensor whose file has two elements in a byte give a byte for each, as its Spec describes it.
func (t *Tensor) Unpack() {
	open := t.Open
	t.Size *= 2
	t.Open = func(ctx context.Context, room int64) (*Blob, error) {
		packed, err := open(ctx, room)
		if err != nil {
			return nil, err
		}
		return &Blob{tensorio.Unpacked(packed.SectionReader), packed.Closer}, nil
	}
}
