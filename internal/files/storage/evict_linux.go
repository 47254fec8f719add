package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// evict gives back the page cache of a file that is on the disk. The next file then reuses those
// pages, which is much quicker than taking fresh ones, and a large job does not push out what others have cached.
func evict(file *os.File) {
	_ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) // it is only advice
}
