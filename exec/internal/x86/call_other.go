//go:build !amd64 || purego

package x86

import "unsafe"

func call(_, _ unsafe.Pointer, _ *unsafe.Pointer, _ int) {
	panic("x86: this build cannot run AVX2 code")
}
