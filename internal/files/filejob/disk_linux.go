package filejob

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback has the disk begin on a range of a file, so that the sync at the end finds little left to do.
func startWriteback(file *os.File, offset, length int64) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // it is only a hint, and the sync reports any failure
			_ = unix.SyncFileRange(int(fd), offset, length, unix.SYNC_FILE_RANGE_WRITE)
		})
	}
}

// syncsFileSystems says that one call can sync all the files in a folder, which is much quicker than one for each.
const syncsFileSystems = true

// syncFileSystem waits until all that has been written to a folder's file system is on the disk.
func syncFileSystem(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(folder.Fd())))
}
