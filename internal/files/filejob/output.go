package filejob

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/internal/files/spool"
	"github.com/tlc/tlc/tensor/format"
)

// An output is a file in the making, laid out before any of its data is known. Its bytes take one of four ways:
//
//	file              to a temporary file that will take its name
//	stream            straight to a pipe, if they come in order
//	spooled, stream   to a pipe, through a temporary file
//	spooled           to a bucket, through a temporary file
type output struct {
	path     string
	products []Product
	layout   *format.Layout
	// overLink says that a symbolic link at path is replaced. In a model's folder it may lead into a shared cache.
	overLink bool

	file    *safefile.File
	stream  *stream
	spooled *spool.File
}

// create reserves the output's room on the disk, and writes its header.
func (o *output) create(group *safefile.Group) (err error) {
	if !catalog.IsRemote(o.path) {
		if err := o.openLocal(group); err != nil {
			return err
		}
	}
	if o.stream != nil && o.layout.InOrder {
		o.stream.header = o.layout.Header
		return nil
	}
	if o.file == nil {
		o.spooled, err = spool.Create()
		if err != nil {
			return err
		}
		if err := o.spooled.Truncate(o.layout.Size); err != nil {
			return err
		}
	}
	_, err = o.WriteAt(o.layout.Header, 0)
	return err
}

// openLocal sets either file or stream.
func (o *output) openLocal(group *safefile.Group) (err error) {
	o.stream, err = streamAt(o.path, o.layout.Size)
	if err != nil || o.stream != nil {
		return err
	}
	create := group.Create
	if o.overLink {
		create = group.CreateOverLink
	}
	file, err := create(o.path, o.layout.Size)
	if err != nil {
		return err
	}
	if file.Direct { // a path such as /dev/fd/3, for a file that the shell has opened
		o.stream, err = openStream(file.File, o.path, o.layout.Size)
		return err
	}
	o.file = file
	return nil
}

// inOrder reports whether the data must be written from start to end.
func (o *output) inOrder() bool { return o.file == nil && o.spooled == nil }

// data returns the place of product n.
func (o *output) data(n int) io.WriterAt { return o.layout.Data(o, n) }

// longWrite is the length from which a write goes to the disk at once. Shorter ones may be scattered,
// and are better left for the system to join.
const longWrite = 256 << 10

// WriteAt implements format.File.
func (o *output) WriteAt(p []byte, offset int64) (int, error) {
	switch {
	case o.file != nil:
		n, err := o.file.WriteAt(p, offset)
		if n >= longWrite {
			startWriteback(o.file.File, offset, int64(n))
		}
		return n, writeError(o.path, err)
	case o.spooled != nil:
		return o.spooled.WriteAt(p, offset)
	}
	return o.stream.Write(p)
}

// ReadAt implements format.File.
func (o *output) ReadAt(p []byte, offset int64) (int, error) {
	switch {
	case o.file != nil:
		return o.file.ReadAt(p, offset)
	case o.spooled != nil:
		return o.spooled.ReadAt(p, offset)
	}
	return 0, errors.ErrUnsupported
}

// finish does all that is left but giving a file its name.
func (s *Session) finish(ctx context.Context, c *changes, o *output) error {
	if o.layout.Finish != nil {
		if err := o.layout.Finish(ctx, o); err != nil {
			return writeError(o.path, err)
		}
	}
	var err error
	switch {
	case o.file != nil:
		s.syncing.Go(o.file.Done) // the commit would sync too, but it cannot be interrupted
	case o.stream == nil:
		err = c.upload(ctx, s.files.Bucket(o.path), o.path, io.NewSectionReader(o.spooled, 0, o.layout.Size))
	case o.spooled != nil:
		_, err = spool.Copy(ctx, o.stream, o.spooled, o.layout.Size)
	default:
		_, err = o.stream.Write(nil) // an empty tensor still has a header
	}
	return err
}

func (o *output) close() {
	if o.spooled != nil {
		_ = o.spooled.Close() // it has been read back, or is not needed
	}
	if o.stream != nil && o.stream.file != nil {
		_ = o.stream.close() // it is still open only after another error
	}
}

// writeError names the output, rather than the temporary file that err may mention.
func writeError(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: "write", Path: path, Err: inner.Err}
	}
	return err
}
