//go:build !purego

package x86

import "unsafe"

//go:noescape
func call(code, target unsafe.Pointer, sources *unsafe.Pointer, repeats int)
