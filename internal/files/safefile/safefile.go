// Package safefile writes files so that a failure loses nothing: each destination keeps its old
// contents until a finished temporary file beside it is renamed over it.
package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
)

// A Group is a set of outputs that are all finished before any takes its name.
// The zero value is an empty group. Its methods may be called from several goroutines.
type Group struct {
	mu    sync.Mutex
	files []*File
	ended bool
}

// A File is an output in the making. Its group closes it.
type File struct {
	*os.File
	// Direct is set for a pipe or a device, which is open for writing only and is not replaced.
	Direct bool

	path      string // as the caller spelled it
	target    destination
	temporary string // empty while the file has no name
}

var errEnded = errors.New("the outputs were abandoned")

// Write replaces the file at path by what write produces. The size is as for Create.
func Write(path string, size int64, write func(*File) error) error {
	var group Group
	defer group.Abort()
	file, err := group.Create(path, size)
	if err != nil {
		return err
	}
	if err := write(file); err != nil {
		return writeError(path, err)
	}
	return group.Commit()
}

// Create starts an output. Unless size is negative, the file has that length and its blocks are
// reserved, so that a full disk is met now and not in the middle of a write to mapped memory.
func (g *Group) Create(path string, size int64) (*File, error) {
	file, err := g.open(path, size)
	if err != nil {
		return nil, writeError(path, err)
	}
	return file, nil
}

func (g *Group) open(path string, size int64) (*File, error) {
	target, err := locate(path)
	if err != nil {
		return nil, err
	}
	file := &File{path: path, target: target, Direct: target.direct}
	if file.Direct {
		// Opening a pipe waits for a reader, so the lock is not yet held: Abort must not wait too.
		if file.File, err = os.OpenFile(path, target.directFlags(), 0); err != nil {
			return nil, err
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.admit(file, size); err != nil {
		file.discard()
		return nil, err
	}
	g.files = append(g.files, file)
	return file, nil
}

func (g *Group) admit(file *File, size int64) error {
	if g.ended {
		return errEnded
	}
	if file.Direct {
		return nil
	}
	for _, other := range g.files {
		if !other.Direct && other.target.same(file.target) {
			return fmt.Errorf("another output already goes to %s", other.path)
		}
	}
	if err := file.createTemporary(); err != nil || size <= 0 {
		return err
	}
	return reserve(file.File, size)
}

// Commit finishes every output, and then gives each its name.
func (g *Group) Commit() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ended {
		return errEnded
	}
	defer g.end()
	// Syncing is slow, so all of it comes before the first temporary file gets a name.
	for _, stage := range []func(*File) error{(*File).sync, (*File).close, (*File).rename} {
		for _, file := range g.files {
			if err := stage(file); err != nil {
				return writeError(file.path, err)
			}
		}
	}
	return nil
}

// Abort discards every output that Commit has not named.
func (g *Group) Abort() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.end()
}

func (g *Group) end() {
	for _, file := range g.files {
		file.discard()
	}
	g.files, g.ended = nil, true
}

func (f *File) createTemporary() (err error) {
	mode := fs.FileMode(0o666)
	if f.target.old != nil {
		mode = 0o600 // private until it has the permissions of the old file
	}
	if f.File, err = openUnnamed(f.target.folder, f.path, mode); err != nil {
		name := f.target.sibling()
		if f.File, err = os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode); err != nil {
			return err
		}
		f.temporary = name
	}
	if f.target.old != nil {
		inherit(f.File, f.target.old)
	}
	return nil
}

// sync makes sure that a power cut cannot trade the old contents for an empty file.
func (f *File) sync() error {
	if f.Direct || f.target.old == nil {
		return nil
	}
	return f.Sync()
}

func (f *File) close() error {
	if !f.Direct && f.temporary == "" {
		name := f.target.sibling()
		if err := link(f.File, name); err != nil {
			return err
		}
		f.temporary = name
	}
	return f.Close()
}

func (f *File) rename() error {
	if f.Direct {
		return nil
	}
	if err := os.Rename(f.temporary, f.target.path()); err != nil {
		return err
	}
	f.temporary = ""
	return nil
}

// discard has no errors to report: it follows either another error or a rename.
func (f *File) discard() {
	_ = f.Close()
	if f.temporary != "" {
		_ = os.Remove(f.temporary)
	}
}

// writeError names the destination, and not the temporary file that the cause may mention.
func writeError(path string, cause error) error {
	if inner, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = inner.Err
	} else if inner, ok := errors.AsType[*os.LinkError](cause); ok {
		cause = inner.Err
	}
	return &fs.PathError{Op: "write", Path: path, Err: cause}
}
