package vector

import (
	"unsafe"

	"github.com/tlc/tlc/exec/internal/kernel"
)

// A Gather fills dst with one run of consecutive elements for each offset, the run that starts at
// element base+offset of src. Any offset is safe: where an element lies outside src, dst keeps its bytes.
type Gather func(dst, src []byte, base int64, offsets []int64)

// A runsLoop is generated code that copies count runs of so many bytes. It skips each run that
// starts at the element limit or later, and reports whether there was one.
type runsLoop func(dst, src *byte, offsets *int64, count int, base int64, limit uint64, size, bytes int) (skipped bool)

// Runs returns the gather of runs of length elements of size bytes. Both are 1 or more. If inRange,
// the caller vouches that every run lies inside src.
func Runs(set kernel.Set, size, length int, inRange bool) Gather {
	if unchecked := pickers[size]; unchecked != nil && length == 1 && inRange {
		return unchecked
	}
	bytes := size * length
	whole := generatedRuns(set, bytes)
	if whole == nil {
		whole = runsTwin(bytes)
	}
	return func(dst, src []byte, base int64, offsets []int64) {
		dst = dst[:len(offsets)*bytes]
		elements := len(src) / size
		limit := uint64(max(elements-length+1, 0))
		if !whole(&dst[0], unsafe.SliceData(src), &offsets[0], len(offsets), base, limit, size, bytes) || length == 1 {
			return
		}
		for i, offset := range offsets {
			if at := base + offset; uint64(at) >= limit && -int64(length) < at && at < int64(elements) {
				first, end := max(int(at), 0), min(int(at)+length, elements)
				copy(dst[i*bytes+(first-int(at))*size:], src[first*size:end*size])
			}
		}
	}
}

var pickers = map[int]Gather{1: pickInRange[uint8], 2: pickInRange[uint16], 4: pickInRange[uint32], 8: pickInRange[uint64]}

func pickInRange[T integer](dst, src []byte, base int64, offsets []int64) {
	first := unsafe.Pointer(&src[0])
	at := func(offset int64) T { return *(*T)(unsafe.Add(first, uintptr(base+offset)*unsafe.Sizeof(T(0)))) }
	d := Elements[T](dst)[:len(offsets)]
	for ; len(offsets) >= 4 && len(d) >= 4; d, offsets = d[4:], offsets[4:] {
		d[0], d[1], d[2], d[3] = at(offsets[0]), at(offsets[1]), at(offsets[2]), at(offsets[3])
	}
	for i, offset := range offsets {
		d[i] = at(offset)
	}
}

// runsTwin moves short runs as single values. That is as fast as the processors' gather instructions.
func runsTwin(bytes int) runsLoop {
	switch bytes {
	case 1:
		return pick[uint8]
	case 2:
		return pick[uint16]
	case 3:
		return pick[[3]byte]
	case 4:
		return pick[uint32]
	case 6:
		return pick[[6]byte]
	case 8:
		return pick[uint64]
	case 12:
		return pick[[12]byte]
	case 16:
		return pick[[16]byte]
	}
	return copyRuns
}

func pick[T any](dst, src *byte, offsets *int64, count int, base int64, limit uint64, size, _ int) (skipped bool) {
	d := unsafe.Slice((*T)(unsafe.Pointer(dst)), count)
	for i, offset := range unsafe.Slice(offsets, count) {
		if at := uint64(base + offset); at < limit {
			d[i] = *(*T)(unsafe.Add(unsafe.Pointer(src), int(at)*size))
		} else {
			skipped = true
		}
	}
	return skipped
}

func copyRuns(dst, src *byte, offsets *int64, count int, base int64, limit uint64, size, bytes int) (skipped bool) {
	d := unsafe.Slice(dst, count*bytes)
	for i, offset := range unsafe.Slice(offsets, count) {
		if at := uint64(base + offset); at < limit {
			copy(d[i*bytes:], unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(src), int(at)*size)), bytes))
		} else {
			skipped = true
		}
	}
	return skipped
}
