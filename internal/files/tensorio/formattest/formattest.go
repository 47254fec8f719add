// Package formattest lets tests list and write files of any format in memory.
package formattest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/tensor/format"
)

// Files is a storage that maps paths to contents.
type Files map[string]string

// Open implements format.Storage.
func (f Files) Open(_ context.Context, path string) (*format.Blob, error) {
	contents, ok := f[path]
	if !ok {
		return nil, fs.ErrNotExist
	}
	section := io.NewSectionReader(strings.NewReader(contents), 0, int64(len(contents)))
	return &format.Blob{SectionReader: section, Closer: io.NopCloser(nil)}, nil
}

// Children implements format.Storage, for a folder that holds no other.
func (f Files) Children(_ context.Context, folder string) (names []string, err error) {
	for _, path := range slices.Sorted(maps.Keys(f)) {
		if name, inside := strings.CutPrefix(path, format.Child(folder, "")); inside {
			names = append(names, name)
		}
	}
	return names, nil
}

// List lists a file with the given contents.
func List(f format.Format, contents string) (*format.Listing, error) {
	return f.List(context.Background(), Files{"file": contents}, "file")
}

// Bytes reads a tensor's buffer, which must have the length that it claims.
func Bytes(t *format.Tensor) ([]byte, error) {
	r, err := t.Reader(context.Background(), 0)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	if err == nil && int64(len(data)) != t.Size {
		err = fmt.Errorf("%d bytes were read, not %d", len(data), t.Size)
	}
	return data, err
}

// Summary maps each tensor's name to its spec and its elements in hexadecimal, or to its error.
func Summary(t *testing.T, listing *format.Listing) map[string]string {
	summary := map[string]string{}
	for _, listed := range listing.Tensors {
		if listed.Err != nil {
			summary[listed.Name] = listed.Err.Error()
			continue
		}
		x, err := listed.Read(t.Context())
		require.NoError(t, err)
		summary[listed.Name] = fmt.Sprintf("%v %x", x.Canonical(), x.Canonical().Bytes())
	}
	return summary
}

// Write returns the file that a writer makes of contents, with a buffer for each entry.
func Write(w format.Writer, contents format.Contents, buffers ...[]byte) (string, error) {
	layout, err := w.LayOut(contents)
	if err != nil {
		return "", err
	}
	file := make(Buffer, layout.Size)
	copy(file, layout.Header)
	for n, buffer := range slices.Backward(buffers) {
		if _, err := layout.Data(file, n).WriteAt(buffer, 0); err != nil {
			return "", err
		}
	}
	if layout.Finish != nil {
		err = layout.Finish(context.Background(), file)
	}
	return string(file), err
}

// Copy returns the file that a writer makes of all that a listing has.
func Copy(w format.Writer, listing *format.Listing) (string, error) {
	contents := format.Contents{Metadata: listing.Metadata, Native: listing.Native}
	var buffers [][]byte
	for _, t := range listing.Tensors {
		entry := format.Entry{Name: t.Name, Spec: t.Spec}
		if t.Err != nil {
			entry.Verbatim = t
		}
		buffer, err := Bytes(t)
		if err != nil {
			return "", err
		}
		contents.Entries = append(contents.Entries, entry)
		buffers = append(buffers, buffer)
	}
	return Write(w, contents, buffers...)
}

// Damaged yields contents with each byte in turn changed in a few ways.
func Damaged(contents string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(contents) {
			for _, value := range []byte{0, 0xff, contents[i] + 1, contents[i] ^ 0x80} {
				if !yield(contents[:i] + string([]byte{value}) + contents[i+1:]) {
					return
				}
			}
		}
	}
}

// A Buffer is a format.File of a fixed length. A write past its end panics.
type Buffer []byte

// ReadAt implements io.ReaderAt.
func (b Buffer) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(b).ReadAt(p, offset)
}

// WriteAt implements io.WriterAt.
func (b Buffer) WriteAt(p []byte, offset int64) (int, error) {
	return copy(b[offset:][:len(p):len(p)], p), nil
}
