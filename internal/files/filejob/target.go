package filejob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/internal/files/spool"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npy"
	"github.com/tlc/tlc/tensor/npz"
	"github.com/tlc/tlc/tensor/safetensors"
)

// An item is a tensor that a target is to hold.
type item struct {
	name string
	spec tensor.Spec
	// One of these may stand in for spec, for what has none. A member brings its data along.
	entry  *safetensors.Entry
	member *npz.Member
}

// A target is an output file, laid out before any of its data is known.
type target struct {
	path     string
	items    []item
	metadata map[string]string

	size    int64
	header  []byte
	offsets []int64     // of each item's data
	archive *npz.Layout // which writes its headers last

	file     *os.File // where the data goes, unless it goes straight to the stream
	replaces bool
	stream   *stream
	spooled  *spool.File // an archive on its way to the stream
}

func (t *target) layOut() (err error) {
	switch catalog.FormatOf(t.path) {
	case catalog.NPY:
		err = t.layOutArray()
	case catalog.NPZ:
		err = t.layOutMembers()
	case catalog.Safetensors:
		err = t.layOutEntries()
	case catalog.Index:
		err = errors.New("an index of shards cannot be written; name one .safetensors file")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", t.path, err)
	}
	return nil
}

func (t *target) layOutArray() error {
	size, err := t.items[0].spec.ByteSize()
	if err != nil {
		return err
	}
	if t.header, err = npy.EncodeHeader(t.items[0].spec); err != nil {
		return err
	}
	start := int64(len(t.header))
	if int64(size) > math.MaxInt64-start {
		return errors.New("the output is too large for a file")
	}
	t.offsets, t.size = []int64{start}, start+int64(size)
	return nil
}

func (t *target) layOutMembers() (err error) {
	entries := make([]npz.Entry, len(t.items))
	for n, item := range t.items {
		entries[n] = npz.Entry{Name: item.name, Spec: item.spec, Copy: item.member}
	}
	if t.archive, err = npz.NewLayout(entries); err != nil {
		return err
	}
	t.offsets, t.size = t.archive.Offsets, t.archive.Size
	return nil
}

func (t *target) layOutEntries() (err error) {
	entries := make([]safetensors.Entry, len(t.items))
	for n, item := range t.items {
		item.spec.Type.BigEndian = false // see data
		if item.entry != nil {
			entries[n] = *item.entry
		} else if entries[n], err = safetensors.NewEntry(item.name, item.spec); err != nil {
			return err
		}
	}
	layout, err := safetensors.NewLayout(entries, t.metadata)
	if err != nil {
		return err
	}
	t.header, t.offsets, t.size = layout.Header, layout.Offsets, layout.Size
	return nil
}

// create lays the target out and reserves its room on the disk.
func (t *target) create(group *safefile.Group) (err error) {
	if err := t.layOut(); err != nil {
		return err
	}
	if t.stream, err = streamAt(t.path, t.size); err != nil {
		return err
	}
	if t.stream == nil {
		if err := t.createFile(group); err != nil {
			return err
		}
	}
	switch {
	case t.stream == nil:
	case catalog.FormatOf(t.path) == catalog.NPY:
		t.stream.header = t.header
		return nil
	default:
		if t.spooled, err = spool.Create(); err != nil {
			return err
		}
		t.file = t.spooled.File
	}
	_, err = t.WriteAt(t.header, 0)
	return err
}

func (t *target) createFile(group *safefile.Group) error {
	file, err := group.Create(t.path, t.size)
	if err != nil {
		return err
	}
	if file.Direct { // a path such as /dev/fd/3, for a file that the shell has opened
		t.stream, err = openStream(file.File, t.path, t.size)
		return err
	}
	_, err = os.Stat(t.path)
	t.file, t.replaces = file.File, err == nil
	return nil
}

// inOrder reports whether the data must be written from start to end.
func (t *target) inOrder() bool { return t.file == nil }

// data returns the place of item n. Safetensors has no big-endian types, so those are converted.
func (t *target) data(n int) *io.OffsetWriter {
	element := t.items[n].spec.Type
	if !element.BigEndian || catalog.FormatOf(t.path) != catalog.Safetensors {
		return io.NewOffsetWriter(t, t.offsets[n])
	}
	if element.Scalar.IsComplex() {
		element.Size /= 2
	}
	return io.NewOffsetWriter(swapping{t, element.Size}, t.offsets[n])
}

// A swapping writer reverses the bytes of each word. Each write holds whole words.
type swapping struct {
	io.WriterAt
	word int
}

func (s swapping) WriteAt(p []byte, offset int64) (written int, err error) {
	var buffer [64 << 10]byte
	for piece := range slices.Chunk(p, len(buffer)) {
		swapped := buffer[:copy(buffer[:], piece)]
		for word := range slices.Chunk(swapped, s.word) {
			slices.Reverse(word)
		}
		n, err := s.WriterAt.WriteAt(swapped, offset+int64(written))
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// WriteAt implements io.WriterAt.
func (t *target) WriteAt(p []byte, offset int64) (int, error) {
	if t.inOrder() {
		return t.stream.Write(p)
	}
	n, err := t.file.WriteAt(p, offset)
	if t.spooled == nil {
		err = writeError(t.path, err)
	}
	return n, err
}

// finish does all that is left but giving a file its name.
func (t *target) finish(ctx context.Context) error {
	if t.archive != nil {
		if err := t.archive.Finish(ctx, t.file); err != nil {
			return writeError(t.path, err)
		}
	}
	switch {
	case t.spooled != nil:
		_, err := spool.Copy(ctx, t.stream, t.spooled, t.size)
		return err
	case t.stream != nil:
		_, err := t.stream.Write(nil) // an empty tensor still has a header
		return err
	case t.replaces:
		// The commit would sync too, but it cannot be interrupted.
		return writeError(t.path, t.file.Sync())
	}
	return nil
}

func (t *target) close() {
	if t.spooled != nil {
		_ = t.spooled.Close() // it has been read back, or is not needed
	}
	if t.stream != nil && t.stream.file != nil {
		_ = t.stream.close() // it is still open only after another error
	}
}

// writeError names the output, rather than the temporary file that err may mention.
func writeError(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: "write", Path: path, Err: inner.Err}
	}
	return err
}
