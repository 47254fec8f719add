package pages

import "golang.org/x/sys/unix"

// AdviseHuge asks for huge pages under b, which starts on a page.
func AdviseHuge(b []byte) {
	// A kernel without huge pages refuses, and the buffer is as good as any other.
	_ = unix.Madvise(b, unix.MADV_HUGEPAGE)
}
