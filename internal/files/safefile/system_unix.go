//go:build linux || darwin || freebsd

package safefile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/pkg/xattr"
	"golang.org/x/sys/unix"
)

func writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }

// lock holds a folder until it is closed, where the file system can. A commit holds it for a moment,
// so whoever holds it longer is someone else, such as flock(1) around this very process, and is not waited for.
func lock(folder *os.File) {
	const patience = 2 * time.Second
	for start := time.Now(); time.Since(start) < patience; time.Sleep(time.Millisecond) {
		err := unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if !errors.Is(err, unix.EWOULDBLOCK) {
			return
		}
	}
}

// copyRights gives file the owner, group, extended attributes and mode of the old file at path, and
// reports whether it has exactly those now. The result decides, not the errors: some file systems
// refuse every change, and give all files the same rights.
func copyRights(file *os.File, path string, old fs.FileInfo) bool {
	want := old.Sys().(*syscall.Stat_t)
	if !hasOwner(file, want) {
		_ = file.Chown(int(want.Uid), int(want.Gid))
	}
	// The mode comes last: until the ACL is there, its group bits would be the group's own rights.
	if !hasOwner(file, want) || copyAttributes(file, path) != nil {
		return false
	}
	_ = file.Chmod(old.Mode().Perm())
	now, err := file.Stat()
	return err == nil && now.Mode().Perm() == old.Mode().Perm()
}

func hasOwner(file *os.File, want *syscall.Stat_t) bool {
	info, err := file.Stat()
	if err != nil {
		return false
	}
	have := info.Sys().(*syscall.Stat_t)
	return have.Uid == want.Uid && have.Gid == want.Gid
}

// contentAttributes vouch for a file's contents, so the kernel drops or renews them at any write.
var contentAttributes = []string{"security.capability", "security.evm", "security.ima"}

// copyAttributes makes file's extended attributes those of the file at path. On Linux they include
// the ACL, of which a new file may have got one from its folder.
func copyAttributes(file *os.File, path string) error {
	wanted, err := xattr.List(path)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	if err != nil {
		return err
	}
	inherited, err := xattr.FList(file)
	if err != nil {
		return err
	}
	for _, name := range slices.Concat(inherited, wanted) {
		switch {
		case slices.Contains(contentAttributes, name):
		case slices.Contains(wanted, name):
			err = copyAttribute(file, path, name)
		default:
			err = xattr.FRemove(file, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyAttribute(file *os.File, path, name string) error {
	want, err := xattr.Get(path, name)
	if err != nil {
		return err
	}
	// A security label can be right already, and yet not ours to set.
	have, err := xattr.FGet(file, name)
	if err == nil && bytes.Equal(have, want) {
		return nil
	}
	return xattr.FSet(file, name, want)
}

func freeSpace(file *os.File) (free uint64, known bool) {
	var stat unix.Statfs_t
	err := unix.Fstatfs(int(file.Fd()), &stat)
	// Some file systems have no size, and report no blocks at all.
	if err != nil || stat.Blocks == 0 {
		return 0, false
	}
	return uint64(stat.Bavail) * uint64(stat.Bsize), true //nolint:unconvert // the types vary by system
}
