//go:build !linux && !darwin && !freebsd

package safefile

import (
	"io/fs"
	"os"
)

func writable(string) bool { return true }

func inherit(file *os.File, old fs.FileInfo) { _ = file.Chmod(old.Mode().Perm()) }

// freeSpace is not needed on Windows, where setting a file's length claims its blocks or fails at once.
func freeSpace(*os.File) (bytes uint64, known bool) { return 0, false }
