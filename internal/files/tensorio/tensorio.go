// Package tensorio holds what the readers and writers of all tensor formats share.
package tensorio

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// ErrNil is the error for an argument or a receiver that cannot be used.
var ErrNil = errors.New("a value is nil or has not been made")

// ScalarsBy maps the names that one format has for scalars.
func ScalarsBy(name func(ir.FormatNames) string) map[string]ir.Scalar {
	scalars := map[string]ir.Scalar{}
	for _, scalar := range ir.Scalars() {
		scalars[name(scalar.Names())] = scalar
	}
	delete(scalars, "")
	return scalars
}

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
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// ReadClaimed is Read for a stream, which may be far shorter than its header claims.
func ReadClaimed(r io.Reader, spec tensor.Spec) (*tensor.Tensor, error) {
	size, err := spec.ByteSize()
	if err != nil {
		return nil, err
	}
	data, err := ReadUpTo(r, int64(size))
	if err != nil {
		return nil, err
	}
	if len(data) < size {
		return nil, Truncated(int64(len(data)), int64(size))
	}
	return tensor.FromBytes(spec, data)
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
	result, err = read(file, info)
	if err != nil {
		return result, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}

// Some quotes the first few of a file's names for a message, and counts the rest.
func Some(names []string) string {
	const shown = 5
	quoted := make([]string, min(len(names), shown))
	for n := range quoted {
		quoted[n] = fmt.Sprintf("%.200q", names[n])
	}
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-shown)
	}
	return strings.Join(quoted, ", ")
}
