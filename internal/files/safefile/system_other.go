//go:build !linux && !darwin && !freebsd && !windows

package safefile

import (
	"io/fs"
	"os"
)

func writable(string) bool { return true }

func lock(*os.File) {}

func copyRights(file *os.File, _ string, old fs.FileInfo) bool {
	return file.Chmod(old.Mode().Perm()) == nil
}

func freeSpace(*os.File) (bytes uint64, known bool) { return 0, false }
