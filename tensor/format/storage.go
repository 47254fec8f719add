package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/tlc/tlc/internal/files/tensorio"
)

// A Storage holds files under paths: the local disk, or a bucket. Its methods may be called from several goroutines.
type Storage interface {
	// Open fails with fs.ErrNotExist only if there is no such file, and with ErrFolder for a folder.
	// Reading the blob stops when ctx ends.
	Open(ctx context.Context, path string) (*Blob, error)
	// Children returns the sorted names in a folder. Those of folders end in a slash.
	Children(ctx context.Context, folder string) ([]string, error)
}

// ErrFolder is the error for opening a folder as a file.
var ErrFolder = errors.New("it is a directory")

// A Blob is open bytes that can be read at any offset. Where it is a section of an *os.File, a run maps it.
type Blob struct {
	*io.SectionReader
	io.Closer
}

// Open opens a file of a storage. A format begins with it, so that a nil argument is an error.
func Open(ctx context.Context, storage Storage, path string) (*Blob, error) {
	if ctx == nil || storage == nil {
		return nil, tensorio.ErrNil
	}
	return storage.Open(ctx, path)
}

// Disk is the local file system.
type Disk struct{}

// Open implements [Storage], for regular files.
func (Disk) Open(_ context.Context, path string) (*Blob, error) {
	// Opening a pipe would wait for a writer.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, ErrFolder
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &Blob{io.NewSectionReader(file, 0, info.Size()), file}, nil
}

// Children implements [Storage]. A symbolic link counts as what it leads to.
func (Disk) Children(_ context.Context, folder string) ([]string, error) {
	entries, err := os.ReadDir(cmp.Or(folder, "."))
	names := make([]string, len(entries))
	for n, entry := range entries {
		names[n] = entry.Name()
		if entry.Type().IsRegular() {
			continue
		}
		if info, err := os.Stat(Child(folder, entry.Name())); err == nil && info.IsDir() {
			names[n] += "/"
		}
	}
	return names, err
}

// Named puts a file's name before an error, once.
func Named(path string, err error) error {
	if inner, ok := err.(*fs.PathError); ok && inner.Path == path { //nolint:errorlint // a wrapper has more to say
		err = inner.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Section returns a [Tensor.Open] for the size bytes that start at an offset of a file.
// The file is open only while the tensor is, so a model may have more files than a process may open.
func Section(storage Storage, path string, offset, size int64) func(context.Context, int64) (*Blob, error) {
	return func(ctx context.Context, room int64) (*Blob, error) {
		if remote, ok := storage.(sectionOpener); ok {
			return remote.OpenSection(ctx, path, offset, size, room)
		}
		file, err := storage.Open(ctx, path)
		if err != nil {
			return nil, err
		}
		return &Blob{io.NewSectionReader(file.SectionReader, offset, size), file.Closer}, nil
	}
}

// A sectionOpener is a storage that fetches files in blocks, and so gains from knowing which bytes
// are wanted, and how much memory it may keep them in.
type sectionOpener interface {
	OpenSection(ctx context.Context, path string, offset, size, room int64) (*Blob, error)
}

// Child returns the path of a name in a folder. Unlike filepath.Join it cleans nothing: that would
// spoil a URL, and "link/.." is not the folder that holds link.
func Child(folder, name string) string {
	if folder == "" || os.IsPathSeparator(folder[len(folder)-1]) {
		return folder + name
	}
	return folder + "/" + name
}

// Split cuts a path after its last separator.
func Split(path string) (folder, name string) {
	cut := strings.LastIndexAny(path, "/"+string(os.PathSeparator)) + 1
	return path[:cut], path[cut:]
}
