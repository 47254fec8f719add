package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/tensor/format"
)

// maxOpen is how many input files are held open at once. A tensor that is made of more shards than
// that opens the others for each read, since a process may be allowed as few as 256 files.
const maxOpen = 32

// A disk is the local storage of one catalog. It holds a file open only while it is in use, and
// remembers how each was when it was first opened. The chunks of a store are fetched, which is not to open them.
type disk struct {
	storage.Disk

	mu    sync.Mutex
	files map[string]*watched
	kept  map[string]*format.Blob // what can be opened only once
	open  int
}

// A watched file is a regular file that has been opened.
type watched struct {
	path   string
	before fs.FileInfo
	handle *os.File // nil if it has no users
	users  int
}

// Open implements format.Storage.
func (d *disk) Open(_ context.Context, path string) (*format.Blob, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if kept := d.kept[path]; kept != nil {
		return borrowed(kept.SectionReader, kept.Size()), nil
	}
	file, err := d.watch(path)
	if err != nil {
		return nil, err
	}
	size := file.before.Size()
	if file.users == 0 && d.open == maxOpen {
		return borrowed(file, size), nil
	}
	if file.users == 0 {
		file.handle, err = file.reopen()
		if err != nil {
			return nil, err
		}
		d.open++
	}
	file.users++
	leave := sync.OnceValue(func() error { return d.leave(file) })
	return &format.Blob{SectionReader: io.NewSectionReader(file.handle, 0, size), Closer: onClose(leave)}, nil
}

// borrowed returns a blob that has nothing to close.
func borrowed(r io.ReaderAt, size int64) *format.Blob {
	return &format.Blob{SectionReader: io.NewSectionReader(r, 0, size), Closer: io.NopCloser(nil)}
}

func (d *disk) leave(file *watched) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	file.users--
	if file.users > 0 {
		return nil
	}
	d.open--
	return file.handle.Close()
}

func (d *disk) watch(path string) (*watched, error) {
	if file := d.files[path]; file != nil {
		return file, nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, format.ErrFolder
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	}
	return d.add(path, info), nil
}

func (d *disk) add(path string, info fs.FileInfo) *watched {
	if d.files == nil {
		d.files = map[string]*watched{}
	}
	d.files[path] = &watched{path: path, before: info}
	return d.files[path]
}

// adoptCopy has a copy stand in for the file at path.
func (d *disk) adoptCopy(path string, kept *format.Blob) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.kept == nil {
		d.kept = map[string]*format.Blob{}
	}
	d.kept[path] = kept
}

// adoptStandardInput is for a regular file, of which someone may have read a part before.
func (d *disk) adoptStandardInput(info fs.FileInfo) error {
	start, err := os.Stdin.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	size := max(info.Size()-start, 0)
	d.adoptCopy(Standard, borrowed(io.NewSectionReader(os.Stdin, start, size), size))
	d.mu.Lock()
	defer d.mu.Unlock()
	d.add(Standard, info)
	return nil
}

func (d *disk) unchanged() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(d.files)) {
		stat := func() (fs.FileInfo, error) { return os.Stat(path) }
		if path == Standard {
			stat = os.Stdin.Stat
		}
		now, err := stat()
		if err == nil {
			err = d.files[path].compare(now)
		}
		if err != nil {
			return format.Named(labelOf(path), err)
		}
	}
	return nil
}

func (d *disk) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, kept := range d.kept {
		_ = kept.Close() // nothing was written that could now be lost
	}
	d.kept = nil
}

// reopen opens the file, and checks that it is still the one that was listed.
func (w *watched) reopen() (*os.File, error) {
	handle, err := os.Open(w.path)
	if err != nil {
		return nil, err
	}
	now, err := handle.Stat()
	if err == nil {
		err = w.compare(now)
	}
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return handle, nil
}

func (w *watched) compare(now fs.FileInfo) error {
	switch {
	case !os.SameFile(now, w.before):
		return errors.New("the file was replaced while it was read")
	case now.Size() < w.before.Size():
		return fmt.Errorf("the file shrank from %d to %d bytes while it was read (was it truncated?)", w.before.Size(), now.Size())
	case now.Size() > w.before.Size() || !now.ModTime().Equal(w.before.ModTime()):
		return errors.New("the file changed while it was read")
	}
	return nil
}

// ReadAt holds the file open for this one read.
func (w *watched) ReadAt(p []byte, offset int64) (int, error) {
	handle, err := w.reopen()
	if err != nil {
		return 0, err
	}
	defer handle.Close()
	return handle.ReadAt(p, offset)
}

// An onClose is a function that serves as an io.Closer.
type onClose func() error

func (f onClose) Close() error { return f() }
