// Package storage is what a chunked store needs of a disk or a bucket, beyond opening files: to read
// one in a single request, and to write, list and remove them.
package storage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/tlc/tlc/tensor/format"
)

// A Store is a storage that can also be written. Its errors name their paths.
type Store interface {
	format.Storage
	// Fetch appends a range of a file to a buffer. It fails with fs.ErrNotExist only if there is no such file.
	Fetch(ctx context.Context, buffer []byte, path string, r Range) ([]byte, error)
	// Version returns a text that changes when the file does. It fails as Fetch does.
	Version(ctx context.Context, path string) (string, error)
	// Walk visits the files at any depth under a folder, which need not exist, in no fixed order.
	Walk(ctx context.Context, folder string, visit func(File) error) error

	// Put writes a file, which appears whole or not at all.
	Put(ctx context.Context, path string, data *io.SectionReader) error
	// Flush returns once every Put and Remove that has ended would outlast a loss of power.
	Flush() error
	// Remove removes a file, if it is there.
	Remove(ctx context.Context, path string) error
	// RemoveFolder removes all under a folder, if it is there. It follows no link.
	RemoveFolder(ctx context.Context, folder string) error

	// Waiters returns how many requests are worth having under way, beyond one for each thread.
	Waiters() int
}

// OwnPrefix starts the names of all that tlc keeps for itself beside the user's files.
const OwnPrefix = ".tlc-"

// IsOwn reports whether a name is one of those.
func IsOwn(name string) bool { return strings.HasPrefix(name, OwnPrefix) }

// A Bucket is a store that has no renames, but can hold an upload back.
type Bucket interface {
	Store
	Begin(ctx context.Context, path string) (Upload, error)
}

// An Upload is a file that takes its name only at Commit, which is quick.
type Upload interface {
	// Send is called once, with all of the file.
	Send(ctx context.Context, data *io.SectionReader) error
	Commit(ctx context.Context) error
	// Abort tries briefly to drop what was sent, even if ctx has ended.
	Abort(ctx context.Context)
}

// A Range is the Length bytes of a file from Offset, which counts from the end if it is negative.
// If Whole is set it is the whole file, which may be no longer than Length.
type Range struct {
	Offset, Length int64
	Whole          bool
}

// AtMost returns the range of a whole file that may have at most limit bytes.
func AtMost(limit int64) Range { return Range{Length: limit, Whole: true} }

// The errors for a file that does not fit a range.
var (
	ErrTooLong  = errors.New("it is longer than it can be")
	ErrTooShort = errors.New("it is cut short")
)

// In returns the offset and the length of r in a file of some size.
func (r Range) In(size int64) (offset, length int64, err error) {
	offset = r.Offset
	if offset < 0 {
		offset += size
	}
	switch {
	case r.Whole && size > r.Length:
		return 0, 0, ErrTooLong
	case r.Whole:
		return 0, size, nil
	case offset < 0 || r.Length > size-offset:
		return 0, 0, ErrTooShort
	}
	return offset, r.Length, nil
}

// A File is what Walk finds.
type File struct {
	Name    string // under the folder, with slashes
	Size    int64
	Version string
}

// Bytes returns data in the form that Put takes.
func Bytes(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// inMemory returns a reader of all the bytes, if they come from [Bytes].
func inMemory(data *io.SectionReader) (*bytes.Reader, bool) {
	outer, offset, size := data.Outer()
	whole, ok := outer.(*bytes.Reader)
	if !ok || offset != 0 || size != whole.Size() {
		return nil, false
	}
	return new(*whole), true
}

// Exists reports whether a store has a file.
func Exists(ctx context.Context, store Store, path string) (bool, error) {
	_, err := store.Version(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Children lists a folder that need not exist.
func Children(ctx context.Context, s format.Storage, folder string) ([]string, error) {
	names, err := s.Children(ctx, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}
