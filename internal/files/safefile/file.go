package safefile

import (
	"io/fs"
	"os"
)

const (
	publicMode  fs.FileMode = 0o666 // less the umask
	privateMode fs.FileMode = 0o600
)

// A File is an output in the making. Its group closes it.
type File struct {
	*os.File
	// Direct is set for a pipe or a device, which is open for writing only and is not replaced.
	Direct bool

	group  *Group
	path   string // as the caller spelled it
	target destination
	// inPlace says that no rename can do the job, so the contents will be copied into the old file.
	inPlace   bool
	folder    string      // holds the temporary file
	temporary string      // its path; empty while it has no name, and once it has its final one
	finished  fs.FileInfo // set by finish
}

// Done syncs and closes an output whose data is complete, so that a group may have more outputs
// than a process may open. Commit does so for the rest.
func (f *File) Done() error {
	// Syncing is slow, and Abort must not wait for it.
	if err := f.sync(); err != nil {
		return writeError(f.path, err)
	}
	f.group.mu.Lock()
	defer f.group.mu.Unlock()
	if f.group.ended {
		return errEnded
	}
	if err := f.finish(); err != nil {
		return writeError(f.path, err)
	}
	return nil
}

func (f *File) createTemporary() error {
	old := f.target.old
	if old == nil {
		return f.openIn(f.target.folder, publicMode)
	}

	// The file is private until it has the rights of the old one.
	err := f.openIn(f.target.folder, privateMode)
	if err != nil && !f.target.isLink && isMountPoint(f.target) {
		// A container is often given one file in a folder that it cannot write to.
		f.inPlace = true
		return f.openIn(os.TempDir()+string(os.PathSeparator), privateMode)
	}
	if err != nil {
		return err
	}

	if copyRights(f.File, f.target.path(), old) {
		return nil
	}

	// A new file without the old one's owner, group or attributes would change who may use it. So the
	// old one is overwritten, unless it lies behind a link that is to go: then the new one stays private.
	f.inPlace = !f.target.isLink
	_ = f.Chmod(privateMode) // it fails only where modes mean nothing
	return nil
}

// openIn makes the temporary file, without a name where the system allows that.
func (f *File) openIn(folder string, mode fs.FileMode) (err error) {
	f.folder = folder
	f.File, err = openUnnamed(folder, f.path, mode)
	if err == nil {
		return nil
	}
	name := temporaryName(folder)
	f.File, err = os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err == nil {
		f.temporary = name
	}
	return err
}

// sync makes sure that a power cut cannot leave the name on a file without its data.
func (f *File) sync() error {
	if !f.needsSync() || f.finished != nil {
		return nil
	}
	return f.Sync()
}

// needsSync reports whether it is up to the group to sync the file and its folder.
func (f *File) needsSync() bool {
	return !f.Direct && (f.inPlace || !os.SameFile(f.target.folderInfo, f.group.SyncedFolder))
}

// finish closes the file, under a temporary name.
func (f *File) finish() error {
	if f.finished != nil {
		return nil
	}
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if !f.Direct && f.temporary == "" {
		name := temporaryName(f.folder)
		if err := link(f.File, name); err != nil {
			return err
		}
		f.temporary = name
	}
	if err := f.Close(); err != nil {
		return err
	}
	f.finished = info
	return nil
}

// discard has no errors to report: it follows either another error or a commit.
func (f *File) discard() {
	_ = f.Close()
	if f.temporary != "" {
		_ = os.Remove(f.temporary)
	}
}
