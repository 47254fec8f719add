// Package pages allocates buffers that kernels run fast on.
package pages

import "unsafe"

const (
	lineSize = 64
	hugeSize = 2 << 20
)

// Alloc returns n zero bytes that start on a cache line. The garbage collector owns them. A large
// buffer is put on huge pages where the system has them, which makes both its first touch and
// strided access to it several times cheaper.
func Alloc(n int) []byte {
	if n < hugeSize {
		return aligned(n, lineSize)
	}
	b := aligned(n, hugeSize)
	AdviseHuge(b)
	return b
}

func aligned(n, alignment int) []byte {
	b := make([]byte, n+alignment-1)
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(b))) % uintptr(alignment))
	return b[skip : skip+n : skip+n]
}
