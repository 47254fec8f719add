package pages

import "golang.org/x/sys/unix"

func adviseHuge(b []byte) {
	// A kernel without huge pages refuses, and the buffer is as good as any other.
	_ = unix.Madvise(b, unix.MADV_HUGEPAGE)
}
