// Package npy reads and writes NumPy's .npy files.
//
// It reads versions 1.0 to 3.0, in either order and byte order, with every element type of a fixed
// size. Object arrays are pickles, and are refused. What it writes is byte for byte what np.save writes.
//
// Read, Write and their kin handle whole tensors. ReadHeader and EncodeHeader leave the data to the caller.
package npy

import (
	"io"
	"io/fs"
	"os"

	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor"
)

// Read reads one array from r, and nothing after it.
func Read(r io.Reader) (*tensor.Tensor, error) {
	header, err := ReadHeader(r)
	if err != nil {
		return nil, err
	}
	data, err := tensorio.ReadUpTo(r, header.Size)
	if err != nil {
		return nil, err
	}
	if _, err := header.Trailing(header.Offset + int64(len(data))); err != nil {
		return nil, err
	}
	return tensor.FromBytes(header.Spec, data)
}

// ReadFile reads the first array of a file into memory.
func ReadFile(path string) (*tensor.Tensor, error) {
	return tensorio.WithFile(path, func(file *os.File, info fs.FileInfo) (*tensor.Tensor, error) {
		if !info.Mode().IsRegular() {
			return Read(file)
		}
		header, err := readFileHeader(file, info.Size())
		if err != nil {
			return nil, err
		}
		return tensorio.Read(file, header.Spec)
	})
}

// Map returns a tensor whose buffer is the file itself. The buffer is read-only, and must not be
// used after Close; the file must not shrink before then.
func Map(path string) (*tensor.Tensor, io.Closer, error) {
	var closer io.Closer
	t, err := tensorio.WithFile(path, func(file *os.File, info fs.FileInfo) (*tensor.Tensor, error) {
		header, err := readFileHeader(file, info.Size())
		if err != nil {
			return nil, err
		}
		mapping, err := tensorio.Map(file, info.Size())
		if err != nil {
			return nil, err
		}
		closer = mapping
		return tensor.FromBytes(header.Spec, mapping.MMap[header.Offset:][:header.Size])
	})
	return t, closer, err
}

func readFileHeader(r io.Reader, fileSize int64) (Header, error) {
	header, err := ReadHeader(r)
	if err == nil {
		_, err = header.Trailing(fileSize)
	}
	return header, err
}

// Write writes t to w.
func Write(w io.Writer, t *tensor.Tensor) error {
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
	return safefile.Write(path, int64(len(t.Bytes())), func(file *safefile.File) error { return Write(file, t) })
}
