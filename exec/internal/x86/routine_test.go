package x86

import (
	"bytes"
	"runtime"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"
)

// adder returns the code that adds a number to bytes, 32 in a repeat.
func adder(t *testing.T, number byte) Code {
	b := &Body{Pool: new(Pool)}
	addend := b.Constant(Vector(bytes.Repeat([]byte{number}, VectorSize)))
	b.Store(Address{Pointer: Target}, VectorSize, b.Do(Add[1], b.Load(Address{}, VectorSize), addend))
	code, ok := (&Loop{Unrolled: b, Factor: 1, TargetStep: VectorSize, SourceSteps: []int{VectorSize}}).Assemble()
	require.True(t, ok)
	return code
}

// The bytes are those that GNU as gives with the prefixes {vex3} and {disp8}.
func TestEncodings(t *testing.T) {
	var e encoder
	e.vector(Add[4], 9, 2, direct(11), 0)                    // vpaddd ymm9, ymm2, ymm11
	e.vector(loads[16], 1, 0, memory(12, 300), 0)            // vbroadcasti128 ymm1, [r12+300]
	e.vector(stores[8], 3, 0, memory(targetRegister, -8), 0) // vmovq [rdi-8], xmm3
	e.vector(VPERMQ, 0, 0, direct(15), 0xd8)                 // vpermq ymm0, ymm15, 0xd8
	e.prefetch(memory(13, 0))                                // prefetcht0 [r13]
	require.Equal(t, []byte{
		0xc4, 0x41, 0x6d, 0xfe, 0xcb,
		0xc4, 0xc2, 0x7d, 0x5a, 0x8c, 0x24, 0x2c, 0x01, 0x00, 0x00,
		0xc4, 0xe1, 0x79, 0xd6, 0x5f, 0xf8,
		0xc4, 0xc3, 0xfd, 0x00, 0xc7, 0xd8,
		0x41, 0x0f, 0x18, 0x4d, 0x00,
	}, e.code)
}

func TestRoutinesAreSharedAndReleased(t *testing.T) {
	first := Load(adder(t, 0))
	if first == nil {
		t.Skip("the system refuses executable memory")
	}
	require.Same(t, first, Load(adder(t, 0)))

	code := adder(t, 1)
	for n := range 3 * maxRemembered {
		*(*int)(unsafe.Pointer(&code.Bytes[0])) = n
		require.NotNil(t, Load(code))
	}
	require.Eventually(t, func() bool {
		runtime.GC()
		return mapped.Load() <= maxRemembered+1
	}, time.Minute, time.Millisecond)
}
