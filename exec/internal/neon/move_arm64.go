//go:build !purego

package neon

import "unsafe"

// A Strip transposes eight rows of elements of Size bytes.
type Strip struct {
	Size, Width int
	// Run moves element k at src+cols[i] to dst+rows[k]+i*Size. It takes Width columns at a time, and
	// needs at least so many. The last tile is moved back to overlap the one before.
	Run func(dst, src unsafe.Pointer, rows *[8]int, cols []int)
}

// Strips has one for each size. A row of a tile is one register.
var Strips = []Strip{{1, 16, strip8}, {2, 8, strip16}, {4, 4, strip32}, {8, 2, strip64}}

//go:noescape
func strip8(dst, src unsafe.Pointer, rows *[8]int, cols []int)

//go:noescape
func strip16(dst, src unsafe.Pointer, rows *[8]int, cols []int)

//go:noescape
func strip32(dst, src unsafe.Pointer, rows *[8]int, cols []int)

//go:noescape
func strip64(dst, src unsafe.Pointer, rows *[8]int, cols []int)

// A Window is 16 bytes of a source, which moves on by Step at each repeat.
type Window struct {
	Control [16]byte // for each byte of the result, the byte of the window that it takes; 0x80 for none
	Src     unsafe.Pointer
	Step    int
}

// Shuffle writes 16 bytes at dst+r*dstStep for each r below repeats, in order: the OR of fill and of
// what each window gives. repeats is 1 or more.
//
//go:noescape
func Shuffle(dst unsafe.Pointer, dstStep, repeats int, fill *[16]byte, windows []Window)
