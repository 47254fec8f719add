package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/tlc/tlc/internal/files/spool"
	"github.com/tlc/tlc/tensor/format"
)

// A Disk is the local file system as a [Store].
type Disk struct {
	format.Disk
	// Staging is the folder where files are written before they take their names, so that a killed
	// process leaves its halves in one place. Once that folder is gone, no file can be put. If Staging
	// is empty, each file is written beside its name.
	Staging string
	// Volatile skips waiting for the disk, for files whose loss would be noticed.
	Volatile bool

	mutex   sync.Mutex
	changed map[string]bool // the folders that Flush must sync
}

// diskWaiters keeps the processors busy while files are synced.
const diskWaiters = 14

// Waiters implements [Store].
func (*Disk) Waiters() int { return diskWaiters }

// Fetch implements [Store].
func (d *Disk) Fetch(ctx context.Context, buffer []byte, path string, r Range) ([]byte, error) {
	blob, err := d.Open(ctx, path)
	if err != nil {
		return nil, explain(path, err)
	}
	defer blob.Close()
	return appendRange(buffer, blob, path, r)
}

func appendRange(buffer []byte, blob *format.Blob, path string, r Range) ([]byte, error) {
	offset, length, err := r.In(blob.Size())
	if err != nil {
		return nil, format.Named(path, err)
	}
	start := len(buffer)
	buffer = slices.Grow(buffer, int(length))[:start+int(length)]
	n, err := blob.ReadAt(buffer[start:], offset)
	if int64(n) < length {
		return nil, format.Named(path, err)
	}
	return buffer, nil
}

// explain names the path in an error. A link that leads nowhere stands for a file or folder whose
// content is missing, which must not pass for there being no file.
func explain(path string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return format.Named(path, err)
	}
	last := existingStart(path)
	target, linkErr := os.Readlink(last)
	if linkErr != nil {
		return format.Named(path, err)
	}
	if _, statErr := os.Stat(last); statErr != nil {
		return fmt.Errorf("%s is a link to %s, which does not exist", last, target)
	}
	return format.Named(path, err)
}

// existingStart returns the longest start of a path that names a file, a folder or a link; or "".
func existingStart(path string) string {
	for path != "" {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		folder, _ := format.Split(path)
		path = folder[:max(len(folder)-1, 0)]
	}
	return path
}

// Version implements [Store].
func (*Disk) Version(_ context.Context, path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", explain(path, err)
	}
	return versionOf(info), nil
}

func versionOf(info fs.FileInfo) string {
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
}

// maxDepth is above the depth of any store, and ends a walk through a loop of links.
const maxDepth = 100

// Walk implements [Store]. It follows links, and passes over what vanishes under it. A link that leads
// nowhere is a file, which cannot be read.
func (d *Disk) Walk(ctx context.Context, folder string, visit func(File) error) error {
	return d.walk(ctx, folder, "", visit)
}

func (d *Disk) walk(ctx context.Context, folder, prefix string, visit func(File) error) error {
	if strings.Count(prefix, "/") > maxDepth {
		return fmt.Errorf("%s: folders nest deeper than the limit of %d", folder, maxDepth)
	}
	entries, err := os.ReadDir(format.Child(folder, prefix))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		name := prefix + entry.Name()
		info, err := os.Stat(format.Child(folder, name))
		switch {
		case errors.Is(err, fs.ErrNotExist) && entry.Type() == fs.ModeSymlink:
			err = visit(File{Name: name})
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err == nil && info.IsDir():
			err = d.walk(ctx, folder, name+"/", visit)
		case err == nil:
			err = visit(File{name, info.Size(), versionOf(info)})
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// Put implements [Store]. It makes the folders that are missing, other than Staging.
func (d *Disk) Put(ctx context.Context, path string, data *io.SectionReader) error {
	folder, _ := format.Split(path)
	if d.Staging == "" {
		if err := d.MakeFolder(folder); err != nil {
			return err
		}
	}

	staged := format.Child(cmp.Or(d.Staging, folder), OwnPrefix+rand.Text())
	err := d.write(ctx, staged, data)
	if err == nil {
		err = d.MakeFolder(folder)
	}
	if err == nil {
		err = os.Rename(staged, path)
	}
	if err != nil {
		_ = os.Remove(staged) // it may not have been made
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	d.markChanged(folder)
	return nil
}

func (d *Disk) write(ctx context.Context, path string, data *io.SectionReader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if whole, ok := inMemory(data); ok {
		_, err = whole.WriteTo(file)
	} else {
		_, err = spool.Copy(ctx, file, data, data.Size())
	}
	if err == nil && !d.Volatile {
		err = file.Sync()
		evict(file)
	}
	return errors.Join(err, file.Close())
}

// MakeFolder makes a folder and those above it, if they are missing.
func (d *Disk) MakeFolder(folder string) error {
	folder = strings.TrimRight(filepath.ToSlash(folder), "/")
	_, err := os.Stat(folder)
	if folder == "" || err == nil {
		return nil
	}
	parent, _ := format.Split(folder)
	if err := d.MakeFolder(parent); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	d.markChanged(parent)
	return nil
}

func (d *Disk) markChanged(folder string) {
	if d.Volatile || runtime.GOOS == "windows" { // which cannot sync a folder
		return
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.changed == nil {
		d.changed = map[string]bool{}
	}
	d.changed[cmp.Or(folder, ".")] = true
}

// Flush implements [Store].
func (d *Disk) Flush() error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for folder := range d.changed {
		err := syncFolder(folder)
		// Some file systems cannot sync a folder, and have no need to.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
			return err
		}
		delete(d.changed, folder)
	}
	return nil
}

func syncFolder(folder string) error {
	file, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

// Remove implements [Store].
func (d *Disk) Remove(_ context.Context, path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	folder, _ := format.Split(path)
	d.markChanged(folder)
	return nil
}

// RemoveFolder implements [Store].
func (d *Disk) RemoveFolder(_ context.Context, folder string) error {
	folder = strings.TrimRight(folder, "/") // with a slash, a link would be followed
	parent, _ := format.Split(folder)
	d.markChanged(parent)
	return os.RemoveAll(folder)
}
