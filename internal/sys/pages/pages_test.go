package pages

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

func TestAllocIsAlignedAndExact(t *testing.T) {
	require.Empty(t, Alloc(0))
	for _, n := range []int{1, 63, 100, 5000, 2*hugeSize + 1} {
		b := Alloc(n)
		require.Equal(t, []int{n, n}, []int{len(b), cap(b)})
		require.Zero(t, uintptr(unsafe.Pointer(&b[0]))%lineSize)
	}
}
