package safefile

import (
	"fmt"
	"os"
	"syscall"

	"github.com/dustin/go-humanize"
)

// Reserve gives file its length and its blocks. Free space is checked first, since a hopeless
// allocation fills the disk for everyone before it fails.
func Reserve(file *os.File, size int64) error {
	free, known := freeSpace(file)
	if known && uint64(size) > free {
		return fmt.Errorf("%w: the file needs %s, and the disk has %s free",
			syscall.ENOSPC, humanize.IBytes(uint64(size)), humanize.IBytes(free))
	}
	if err := allocate(file, size); err != nil {
		return err
	}
	return file.Truncate(size)
}
