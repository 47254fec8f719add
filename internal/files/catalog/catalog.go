// Package catalog opens the files that a command line names, whatever their format and whether or
// not they are pipes, and lists their tensors without reading them.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"

	"golang.org/x/term"

	"github.com/tlc/tlc/internal/files/spool"
	"github.com/tlc/tlc/tensor/npy"
	"github.com/tlc/tlc/tensor/npz"
	"github.com/tlc/tlc/tensor/safetensors"
)

// Standard is the path that stands for standard input or output.
const Standard = "-"

// A Catalog is a set of open files.
type Catalog struct {
	// Room is the memory left for the data of pipes and of deflated members. The rest goes to disk.
	Room int64
	Warn func(message string)

	files   map[string]*File
	watched []watched
	closers []io.Closer
}

// A watched file is one on disk, and how it was when it was opened.
type watched struct {
	file   *os.File
	label  string
	before fs.FileInfo
}

// A File is a list of tensors.
type File struct {
	Label    string // what messages call it
	Format   Format
	Tensors  []*Tensor // in the order of the file
	Metadata map[string]string
}

// Open lists a file. It reads a pipe to the end of its data, and opens each path only once.
func (c *Catalog) Open(ctx context.Context, path string) (*File, error) {
	if file, ok := c.files[path]; ok {
		return file, nil
	}
	file := &File{Label: path, Format: FormatOf(path)}
	if path == Standard {
		file.Label = "standard input"
	}
	if file.Format == Index {
		if err := c.listShards(file, path); err != nil {
			return nil, err
		}
	} else if err := c.list(ctx, file, path); err != nil {
		return nil, labelled(file.Label, err)
	}
	if c.files == nil {
		c.files = map[string]*File{}
	}
	c.files[path] = file
	return file, nil
}

// labelled puts a file's name before an error, once.
func labelled(label string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok && inner.Path == label {
		err = inner.Err
	}
	return fmt.Errorf("%s: %w", label, err)
}

// open returns a file, and also its contents unless it can only be read in order.
func (c *Catalog) open(path, label string) (*os.File, *io.SectionReader, error) {
	file := os.Stdin
	if path != Standard {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, nil, err
		}
		c.closers = append(c.closers, file)
	}
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, nil, err
	case info.IsDir():
		return nil, nil, errors.New("it is a directory")
	case !info.Mode().IsRegular() && term.IsTerminal(int(file.Fd())):
		return nil, nil, errors.New("it is a terminal; redirect it from a file or a pipe")
	case !info.Mode().IsRegular():
		return file, nil, nil
	}
	c.watched = append(c.watched, watched{file, label, info})
	start, err := file.Seek(0, io.SeekCurrent) // standard input may have been read before
	return file, io.NewSectionReader(file, start, info.Size()-start), err
}

func (c *Catalog) list(ctx context.Context, file *File, path string) error {
	stream, contents, err := c.open(path, file.Label)
	switch {
	case err != nil:
		return err
	case contents == nil && file.Format == NPY:
		return c.listPipe(ctx, file, stream)
	case contents == nil:
		if contents, err = c.keep(ctx, stream, math.MaxInt64); err != nil {
			return err
		}
	}
	switch file.Format {
	case NPZ:
		return c.listMembers(file, contents)
	case Safetensors:
		header, err := safetensors.ReadHeader(contents, contents.Size())
		if err == nil {
			c.listEntries(file, header, contents)
		}
		return err
	}
	header, err := npy.ReadHeader(contents)
	if err != nil {
		return err
	}
	return c.listArray(file, header, io.NewSectionReader(contents, header.Offset, header.Size), contents.Size())
}

func (c *Catalog) listPipe(ctx context.Context, file *File, pipe io.Reader) error {
	header, err := npy.ReadHeader(pipe)
	if err != nil {
		return err
	}
	data, err := c.keep(ctx, pipe, header.Size)
	if err != nil {
		return err
	}
	trailing, err := spool.Copy(ctx, io.Discard, pipe, math.MaxInt64)
	if err != nil {
		return err
	}
	return c.listArray(file, header, data, header.Offset+data.Size()+trailing)
}

func (c *Catalog) listArray(file *File, header npy.Header, data *io.SectionReader, fileSize int64) error {
	t := &Tensor{Label: file.Label, Spec: header.Spec, Size: header.Size, data: data, file: file}
	file.Tensors = []*Tensor{t}
	return c.checkLength(t, header, fileSize)
}

func (c *Catalog) checkLength(t *Tensor, header npy.Header, fileSize int64) error {
	trailing, err := header.Trailing(fileSize)
	if trailing > 0 {
		c.Warn(fmt.Sprintf("%s: %d trailing bytes after the data of %v are ignored", t.Label, trailing, t.Spec))
	}
	return err
}

func (c *Catalog) listMembers(file *File, contents *io.SectionReader) error {
	members, err := npz.ReadMembers(contents, contents.Size())
	if err != nil {
		return err
	}
	for _, member := range members {
		t := c.add(file, member.Name)
		header, err := member.Header()
		if t.Member, t.Err = member, err; err != nil {
			continue
		}
		t.Spec, t.Size = header.Spec, header.Size
		if start, ok := member.Stored(); ok {
			t.data = io.NewSectionReader(contents, start+header.Offset, header.Size)
		}
		t.Err = c.checkLength(t, header, member.Size())
	}
	return nil
}

func (c *Catalog) listEntries(file *File, header *safetensors.Header, contents *io.SectionReader) {
	for _, entry := range header.Entries {
		t := c.add(file, entry.Name)
		t.Spec, t.Err = entry.Spec()
		t.Entry, t.Size, t.data = &entry, entry.Size, io.NewSectionReader(contents, entry.Offset, entry.Size)
	}
	for key, value := range header.Metadata {
		if file.Metadata == nil {
			file.Metadata = map[string]string{}
		}
		if first, ok := file.Metadata[key]; !ok {
			file.Metadata[key] = value
		} else if first != value {
			c.Warn(fmt.Sprintf("%s: the shards disagree on the metadata %q; the first one's value counts", file.Label, key))
		}
	}
}

func (c *Catalog) listShards(file *File, path string) error {
	shards, err := safetensors.ReadIndex(path)
	if err != nil {
		return err
	}
	for _, shard := range shards {
		_, contents, err := c.open(shard.Path, shard.Path)
		if err == nil && contents == nil {
			err = errors.New("a shard must be a regular file")
		}
		if err != nil {
			return labelled(shard.Path, err)
		}
		c.listEntries(file, &shard.Header, contents)
	}
	return nil
}

func (c *Catalog) add(file *File, name string) *Tensor {
	t := &Tensor{Name: name, Label: file.Label + ":" + Printable(name), file: file}
	file.Tensors = append(file.Tensors, t)
	return t
}

// keep makes a stream readable at any offset, for as long as the catalog is open.
func (c *Catalog) keep(ctx context.Context, r io.Reader, n int64) (*io.SectionReader, error) {
	data, closer, err := spool.Keep(ctx, r, n, c.Room)
	if err != nil {
		return nil, err
	}
	if n <= c.Room {
		c.Room -= n
	}
	c.closers = append(c.closers, closer)
	return data, nil
}

// Unchanged fails if a file has been written to since it was opened.
func (c *Catalog) Unchanged() error {
	for _, w := range c.watched {
		switch now, err := w.file.Stat(); {
		case err != nil:
			return labelled(w.label, err)
		case now.Size() < w.before.Size():
			return fmt.Errorf("%s: the file shrank from %d to %d bytes while it was read (was it truncated?)", w.label, w.before.Size(), now.Size())
		case !now.ModTime().Equal(w.before.ModTime()):
			return fmt.Errorf("%s: the file changed while it was read", w.label)
		}
	}
	return nil
}

// Close closes every file, and frees every copy.
func (c *Catalog) Close() {
	for _, closer := range c.closers {
		_ = closer.Close() // nothing was written that could now be lost
	}
	c.files, c.watched, c.closers = nil, nil, nil
}
