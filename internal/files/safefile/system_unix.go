//go:build linux || darwin || freebsd

package safefile

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }

// inherit gives file the owner, group and permissions of old, as far as the user and the file system allow.
func inherit(file *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(-1, int(stat.Gid))
		_ = file.Chown(int(stat.Uid), -1)
	}
	_ = file.Chmod(old.Mode().Perm())
}

func freeSpace(file *os.File) (bytes uint64, known bool) {
	var stat unix.Statfs_t
	// Some file systems have no size, and report no blocks at all.
	if err := unix.Fstatfs(int(file.Fd()), &stat); err != nil || stat.Blocks == 0 {
		return 0, false
	}
	return uint64(stat.Bavail) * uint64(stat.Bsize), true //nolint:unconvert // the types vary by system
}
