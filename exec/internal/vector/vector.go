// Package vector holds the innermost loops that compute: arithmetic, casts and gathers on tiles of
// little-endian elements. The common ones are generated for AVX2 and AVX-512. Each has a portable
// twin, and all give the bits that [ir.ApplyScalar] defines.
package vector

//go:generate go -C ../kernel/gen run ./vector -out ../../vector/kernels_amd64.s -stubs ../../vector/kernels_amd64.go -table ../../vector/table_amd64.go -pkg vector

import (
	"unsafe"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/ir"
)

// A Kernel computes each element of dst from the elements at the same place in its operands. An
// operand with fewer elements than dst is a splat, and one that the operation lacks is nil. dst may
// be an operand whose elements are as wide, but must not overlap one otherwise.
type Kernel func(dst, a, b, c []byte)

// SplatLanes returns how often a splat repeats its one element: enough to fill any register.
func SplatLanes(size int) int {
	if size > 16 {
		return 1
	}
	return 64
}

// Apply returns the kernel of an elementwise operation other than Where. Every operation has one,
// but only these are fast: Add to Le, Ratio and Sqrt on integers, f32 and f64; casts among those
// types; and casts between f32 and the 16-bit floats.
func Apply(set kernel.Set, fn ir.Op, from, to ir.Scalar) Kernel {
	return accelerate(set, operation{fn, from, to}, twin(fn, from, to))
}

// Select returns the kernel that gives b where a is not 0, and c elsewhere. The elements of a have
// the type ConditionType(size).
func Select(set kernel.Set, size int) Kernel {
	s := Unsigned(size)
	return accelerate(set, operation{ir.Where, s, s}, selectTwin(size))
}

// ConditionType returns the type in which Select tests a choice between elements of a size.
func ConditionType(size int) ir.Scalar { return max(Unsigned(size), ir.U8) }

// Swap returns the kernel that reverses each group of width bytes, which is 2, 4 or 8.
func Swap(set kernel.Set, width int) Kernel {
	s := Unsigned(width)
	return accelerate(set, operation{swap, s, s}, swapTwin(width))
}

// Unsigned returns the unsigned integer type of a size, or Opaque if there is none.
func Unsigned(size int) ir.Scalar {
	for s := ir.U8; s <= ir.U64; s++ {
		if s.Size() == size {
			return s
		}
	}
	return ir.Opaque
}

// Elements views b as a slice of T.
func Elements[T any](b []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(element)))
}

// An operation names a generated loop.
type operation struct {
	fn       ir.Op
	from, to ir.Scalar
}

// The operations that the language has no name for.
const (
	swap = ^ir.Op(iota)
	load
	store
	stream
	prefetch
)

// A loop is generated code that computes count vectors of 1<<logLanes elements. After each, it
// advances every operand by its step, in bytes.
type loop struct {
	run      func(dst, a, b, c *byte, count, aStep, bStep, cStep int)
	logLanes int
}

// accelerate returns a kernel that gives whole vectors to op's loop, if there is one, and the rest to twin.
func accelerate(set kernel.Set, op operation, twin Kernel) Kernel {
	l := generated(set, op)
	if l.run == nil {
		return twin
	}
	in, out := op.from.Size(), op.to.Size()
	inStep, outStep := in<<l.logLanes, out<<l.logLanes
	return func(dst, a, b, c []byte) {
		// Element sizes are powers of two, so that out>>1 - out>>3 is their logarithm.
		n := len(dst) >> (out>>1 - out>>3)
		count := n >> l.logLanes
		step := func(operand []byte) int {
			if len(operand) < n*in {
				return 0
			}
			return inStep
		}
		if count > 0 {
			l.run(&dst[0], &a[0], unsafe.SliceData(b), unsafe.SliceData(c), count, step(a), step(b), step(c))
		}
		if count*outStep < len(dst) {
			twin(dst[count*outStep:], a[count*step(a):], b[count*step(b):], c[count*step(c):])
		}
	}
}
