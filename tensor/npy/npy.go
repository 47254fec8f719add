// Package npy reads and writes NumPy's .npy files.
//
// It reads versions 1.0 to 3.0, in either order and byte order, with every element type of a fixed
// size. Object arrays are pickles, and are refused. What it writes is byte for byte what np.save writes.
//
// Read, Write and their kin handle whole tensors. ReadHeader and EncodeHeader leave the data to the caller.
package npy

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
)

// Read reads one array from r, and nothing after it.
func Read(r io.Reader) (*tensor.Tensor, error) {
	header, err := ReadHeader(r)
	if err != nil {
		return nil, err
	}
	return tensorio.ReadClaimed(r, header.Spec)
}

// ReadFile reads the first array of a file into memory.
func ReadFile(path string) (*tensor.Tensor, error) {
	return tensorio.WithFile(path, func(file *os.File, info fs.FileInfo) (*tensor.Tensor, error) {
		if !info.Mode().IsRegular() {
			return Read(file)
		}
		header, err := ReadHeader(file)
		if err != nil {
			return nil, err
		}
		if _, err := header.Trailing(info.Size()); err != nil {
			return nil, err
		}
		return tensorio.Read(file, header.Spec)
	})
}

// Map returns a tensor whose buffer is the file itself. The buffer is read-only, and must not be
// used after Close; the file must not shrink before then.
func Map(path string) (*tensor.Tensor, io.Closer, error) {
	ctx := context.Background()
	files := &format.MappedDisk{}
	listing, err := Format{}.List(ctx, files, path)
	if err != nil {
		return nil, nil, errors.Join(format.Named(path, err), files.Close())
	}
	t, err := listing.Tensors[0].Share(ctx)
	if err != nil {
		return nil, nil, errors.Join(format.Named(path, err), files.Close())
	}
	return t, files, nil
}

// Write writes t to w. As in np.save, a view that is not column-major is written in row-major order.
func Write(w io.Writer, t *tensor.Tensor) error {
	if w == nil || !t.Type().Known() {
		return tensorio.ErrNil
	}
	t = tensorio.Contiguous(t)
	header, err := EncodeHeader(t.Spec())
	if err != nil {
		return err
	}
	if _, err := w.Write(header); err != nil {
		return err
	}
	_, err = w.Write(t.Bytes())
	return err
}

// WriteFile writes t to a temporary file and renames it, so a failure leaves an existing file as it was.
func WriteFile(path string, t *tensor.Tensor) error {
	if !t.Type().Known() {
		return tensorio.ErrNil
	}
	t = tensorio.Contiguous(t)
	return safefile.Write(path, int64(len(t.Bytes())), func(file *safefile.File) error { return Write(file, t) })
}
