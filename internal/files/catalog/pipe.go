package catalog

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"

	"golang.org/x/term"

	"github.com/tlc/tlc/internal/files/spool"
	"github.com/tlc/tlc/tensor/format"
)

// keepPipe gives the disk a copy of a file that can be opened or read only once: a pipe, a device
// or standard input. It returns how many bytes followed those that the format wants.
func (c *Catalog) keepPipe(ctx context.Context, file *File) (unread int64, err error) {
	if !IsPipe(file.Path) {
		return 0, nil // the format will meet any error
	}
	pipe := os.Stdin
	if file.Path != Standard {
		pipe, err = os.Open(file.Path)
		if err != nil {
			return 0, err
		}
		defer pipe.Close()
	}
	info, err := pipe.Stat()
	switch {
	case err != nil:
		return 0, err
	case info.IsDir():
		return 0, format.ErrFolder
	case info.Mode().IsRegular():
		return 0, c.disk.adoptStandardInput(info)
	case term.IsTerminal(int(pipe.Fd())):
		return 0, errors.New("it is a terminal; redirect it from a file or a pipe")
	}

	// A header that gives the length shows at once if this is something else, and whether it fits in memory.
	var head bytes.Buffer
	length := int64(math.MaxInt64)
	if measurer, ok := file.Format.(format.Measurer); ok {
		length, err = measurer.Measure(io.TeeReader(pipe, &head))
		if err != nil {
			return 0, err
		}
	}
	kept, err := keep(ctx, io.MultiReader(&head, pipe), length, c.reserve(length))
	if err != nil {
		return 0, err
	}
	c.disk.adoptCopy(file.Path, kept)
	return spool.Copy(ctx, io.Discard, pipe, math.MaxInt64)
}

// reserve takes n bytes of the room for pipes, if that many are left, and returns how many it took.
func (c *Catalog) reserve(n int64) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if n > c.PipeRoom-c.piped {
		return 0
	}
	c.piped += n
	return n
}

// keep makes up to n bytes of a stream readable at any offset: in memory if there is room, and else on disk.
func keep(ctx context.Context, r io.Reader, n, room int64) (*format.Blob, error) {
	data, closer, err := spool.Keep(ctx, r, n, room)
	if err != nil {
		return nil, err
	}
	return &format.Blob{SectionReader: data, Closer: closer}, nil
}

// IsPipe reports whether a path is standard input, or names something that is neither a file nor a folder.
func IsPipe(path string) bool {
	if path == Standard {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}
