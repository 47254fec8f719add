package safefile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// Commit finishes every output, and then makes every change. If one fails, it undoes those before it.
func (g *Group) Commit() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ended {
		return errEnded
	}
	defer g.end()

	// Syncing is slow, so all of it comes before the first temporary file gets a name.
	for _, stage := range []func(*File) error{(*File).sync, (*File).finish} {
		for _, file := range g.files {
			if err := stage(file); err != nil {
				return writeError(file.path, err)
			}
		}
	}

	changes, err := g.changeOrRollBack()
	if err != nil {
		return err
	}
	g.syncFolders()
	changes.forget()
	g.folders = nil
	return nil
}

// changeOrRollBack makes every change or none, and returns the journal that holds the old files.
func (g *Group) changeOrRollBack() (changes journal, err error) {
	unlock := g.lockGuarded()
	defer unlock()
	if err := g.checkGuards(); err != nil {
		return nil, err
	}
	if err := g.change(&changes); err != nil {
		return nil, errors.Join(err, changes.rollBack())
	}
	return changes, nil
}

func (g *Group) change(changes *journal) error {
	// Removals come first: where case does not count, an output may take a removed name in another spelling.
	for _, path := range g.removals {
		if g.writes(path) || !exists(path) {
			continue
		}
		if err := changes.moveAside(path); err != nil {
			return pathError("remove", path, err)
		}
	}
	for n, file := range g.files {
		if file.Direct {
			continue
		}
		if err := checkFree(file.target, g.files[:n]); err != nil {
			return writeError(file.path, err)
		}
		if err := changes.install(file, n == len(g.files)-1); err != nil {
			return writeError(file.path, err)
		}
	}
	return nil
}

// writes reports whether an output is written to the entry at path, or through it.
func (g *Group) writes(path string) bool {
	entry, err := entryAt(path)
	return err == nil && slices.ContainsFunc(g.files, func(file *File) bool {
		spelled, err := entryAt(file.path)
		return entry.same(file.target) || err == nil && entry.same(spelled)
	})
}

// checkFree fails if an earlier output has just taken the target's name. Only the file system knows
// which names are one to it: it may ignore case, or how accents are encoded.
func checkFree(target destination, earlier []*File) error {
	now, err := os.Lstat(target.path())
	if err != nil {
		return nil
	}
	for _, other := range earlier {
		if os.SameFile(now, other.finished) || other.inPlace && os.SameFile(now, other.target.old) {
			return sharedError(other)
		}
	}
	return nil
}

// syncFolders makes the new names survive a power cut. It is too late to fail: the outputs are in
// place, and some systems cannot sync a folder at all.
func (g *Group) syncFolders() {
	var folders []string
	for _, file := range g.files {
		if file.needsSync() {
			folders = append(folders, file.target.folder)
		}
	}
	for _, path := range slices.Concat(g.removals, g.folders) {
		folders = append(folders, filepath.Dir(path))
	}
	slices.Sort(folders)
	for _, path := range slices.Compact(folders) {
		if folder, err := os.Open(path); err == nil {
			_ = folder.Sync()
			_ = folder.Close()
		}
	}
}

// A journal lists the changes made so far, each with the way back.
type journal []change

type change struct {
	path   string
	backup string // holds what path held; empty if it held nothing
	undo   func() error
}

func (j *journal) record(path, backup string, undo func() error) {
	*j = append(*j, change{path, backup, undo})
}

// install gives a finished file its name. The last one needs no way back, as nothing can fail after it.
func (j *journal) install(file *File, last bool) error {
	if !file.inPlace {
		err := j.rename(file, last)
		if !errors.Is(err, syscall.EBUSY) {
			return err
		}
		file.inPlace = true // it is a mount point
	}
	return j.overwrite(file)
}

func (j *journal) rename(file *File, last bool) error {
	temporary, path := file.temporary, file.target.path()
	old, err := os.Lstat(path)
	switch {
	case err == nil && old.IsDir():
		return errFolder
	case err == nil && !last:
		// An exchange never leaves the name without a file, as moving the old one aside does for a moment.
		err := exchange(temporary, path)
		if err == nil {
			file.temporary = ""
			j.record(path, temporary, func() error { return os.Rename(temporary, path) })
			return nil
		}
		if err := j.moveAside(path); err != nil {
			return err
		}
	}
	if err := os.Rename(temporary, path); err != nil {
		return err
	}
	file.temporary = ""
	j.record(path, "", func() error { return os.Remove(path) })
	return nil
}

func (j *journal) moveAside(path string) error {
	folder, _ := filepath.Split(path)
	backup := temporaryName(folder)
	if err := os.Rename(path, backup); err != nil {
		return err
	}
	j.record(path, backup, func() error { return os.Rename(backup, path) })
	return nil
}

// overwrite copies the new contents into the old file, once a copy of the old contents is on the disk.
func (j *journal) overwrite(file *File) error {
	path, backup := file.target.path(), temporaryName(file.folder)
	if err := copyContents(backup, path, os.O_CREATE|os.O_EXCL); err != nil {
		_ = os.Remove(backup)
		return err
	}
	j.record(path, backup, func() error { return copyContents(path, backup, 0) })
	return copyContents(path, file.temporary, 0)
}

// copyContents does not truncate first, so the blocks that the file has are there for the way back.
func copyContents(to, from string, flags int) (err error) {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := os.OpenFile(to, os.O_WRONLY|flags, privateMode)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	size, err := io.Copy(file, source)
	if err != nil {
		return err
	}
	if err := file.Truncate(size); err != nil {
		return err
	}
	return file.Sync()
}

// rollBack undoes the changes. A backup that cannot be put back stays, and the error says where.
func (j journal) rollBack() error {
	var failures []error
	for _, c := range slices.Backward(j) {
		err := c.undo()
		switch {
		case err == nil:
			c.forget()
		case c.backup == "":
			failures = append(failures, err)
		default:
			failures = append(failures, fmt.Errorf("the old %s is now %s: %w", c.path, c.backup, err))
		}
	}
	return errors.Join(failures...)
}

func (j journal) forget() {
	for _, c := range j {
		c.forget()
	}
}

func (c change) forget() {
	if c.backup != "" {
		_ = os.Remove(c.backup) // a leftover harms nothing
	}
}
