// Package safefile changes files so that a failure loses nothing. Each output is written to a
// temporary file beside its destination, and a group of them take their names all together or not at all.
package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A Group is a set of changes that happen at Commit, or never.
// The zero value is an empty group. Its methods may be called from several goroutines.
type Group struct {
	// SyncedFolder, if it is set, is a folder whose files the caller syncs before Commit, and which
	// it syncs itself afterwards. That is much quicker for many small groups.
	SyncedFolder fs.FileInfo

	mu        sync.Mutex
	files     []*File
	removals  []string
	folders   []string // that the group made, outermost first
	protected []protection
	guards    []guard
	ended     bool
}

// A protection is a file that no output may replace.
type protection struct {
	info fs.FileInfo
	what string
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

// SameFile reports whether two paths lead to one file that exists, by any links or spellings.
func SameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// Protect makes Create and Remove refuse the file at path, which their error calls what: "the program".
// It does nothing unless that is a regular file.
func (g *Group) Protect(path, what string) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.protected = append(g.protected, protection{info, what})
}

// checkChange fails if the group may not change old, which is nil if there is no such file yet.
func (g *Group) checkChange(old fs.FileInfo) error {
	if g.ended {
		return errEnded
	}
	for _, p := range g.protected {
		if old != nil && os.SameFile(old, p.info) {
			return fmt.Errorf("that would replace %s", p.what)
		}
	}
	return nil
}

// Create starts an output. Unless size is negative, the file has that length and its blocks are
// reserved, so that a full disk is met now and not in the middle of a write to mapped memory.
func (g *Group) Create(path string, size int64) (*File, error) {
	return g.create(path, size, locate)
}

// CreateOverLink is like Create, but a symbolic link is itself replaced. What it leads to stays as
// it is, since others may share that, as in a download cache.
func (g *Group) CreateOverLink(path string, size int64) (*File, error) {
	return g.create(path, size, locateLink)
}

func (g *Group) create(path string, size int64, find func(string) (destination, error)) (_ *File, err error) {
	defer func() {
		if err != nil {
			err = writeError(path, err)
		}
	}()
	target, err := find(path)
	if err != nil {
		return nil, err
	}
	file := &File{Direct: target.direct, group: g, path: path, target: target}
	if file.Direct {
		// Opening a pipe waits for a reader, so the lock is not yet held: Abort must not wait too.
		file.File, err = os.OpenFile(path, target.directFlags(), 0)
		if err != nil {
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
	if err := g.checkChange(file.target.old); err != nil {
		return err
	}
	if file.Direct {
		return nil
	}
	for _, other := range g.files {
		if !other.Direct && other.target.same(file.target) {
			return sharedError(other)
		}
	}
	if err := file.createTemporary(); err != nil {
		return err
	}
	if size <= 0 {
		return nil
	}
	return Reserve(file.File, size)
}

// Remove has Commit remove a file, unless an output takes its name. A symbolic link is not followed.
func (g *Group) Remove(path string) error {
	old, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return pathError("remove", path, err)
	case old.IsDir():
		return pathError("remove", path, errFolder)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.checkChange(old); err != nil {
		return pathError("remove", path, err)
	}
	g.removals = append(g.removals, path)
	return nil
}

// MkdirAll makes a folder and its parents at once, and removes them again unless the group commits.
func (g *Group) MkdirAll(path string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ended {
		return errEnded
	}
	var missing []string
	for folder := filepath.Clean(path); !exists(folder) && !slices.Contains(missing, folder); folder = filepath.Dir(folder) {
		missing = append(missing, folder)
	}
	slices.Reverse(missing)
	g.folders = append(g.folders, missing...)
	return os.MkdirAll(path, 0o777)
}

// Abort discards every change that Commit has not made.
func (g *Group) Abort() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.end()
}

func (g *Group) end() {
	for _, file := range g.files {
		file.discard()
	}
	for _, folder := range slices.Backward(g.folders) {
		_ = os.Remove(folder) // it stays if someone else has put a file in it
	}
	g.files, g.folders = nil, nil
	g.ended = true
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func sharedError(other *File) error {
	return fmt.Errorf("another output already goes to %s", other.path)
}

func writeError(path string, cause error) error { return pathError("write", path, cause) }

// pathError names the destination, and not the temporary file that the cause may mention.
func pathError(operation, path string, cause error) error {
	switch inner := cause.(type) { //nolint:errorlint // a cause that says more than the path is kept whole
	case *fs.PathError:
		cause = inner.Err
	case *os.LinkError:
		cause = inner.Err
	}
	return &fs.PathError{Op: operation, Path: path, Err: cause}
}
