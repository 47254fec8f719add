package kernel

import (
	"math"
	"unsafe"
)

// MinRun is the least element that the kernels for runs take.
const MinRun = Line / 2

// Gather returns the mover that copies one element at a time. It accepts any block.
func (s Set) Gather(size, pitch int) *Mover {
	m := &Mover{Name: "gather", Size: size, Pitch: pitch, MinWidth: 1, MinHeight: 1}
	m.cached, m.exact = gatherFor(size), gatherFor(size)
	v := tables[s].memory
	perElement := 1.2
	if v != nil {
		perElement = 1.6 // Unlike its rivals, it does not prefetch short elements.
	}
	m.Cycles = max(2, perElement*Line/float64(size))
	if v == nil || size < MinRun {
		return m
	}
	m.cached = elementsAsRuns(v.copy)
	m.Prefetches = true
	if size == pitch {
		m.longest = math.MaxInt
		m.Overrun = Line - 1
		m.streaming = elementsAsRuns(v.stream)
	}
	return m
}

func elementsAsRuns(kernel blockLoop) blockLoop {
	return func(m *Mover, b *Block) {
		b.run, b.count = m.Size, b.Width
		kernel(m, b)
	}
}

func gatherFor(size int) blockLoop {
	switch {
	case size == 1:
		return gather[[1]byte]
	case size < 4:
		return gather[[2]byte]
	case size < 8:
		return gather[[4]byte]
	case size < 16:
		return gather[[8]byte]
	case size <= 32:
		return gather[[16]byte]
	}
	return gatherLong
}

// A unit is what one load and one store move. Arrays of bytes may have any alignment.
type unit interface {
	[1]byte | [2]byte | [4]byte | [8]byte | [16]byte
}

// gather copies elements of one to two units.
func gather[U unit](m *Mover, b *Block) {
	var u U
	second := m.Size - len(u)
	pitch := m.Pitch
	for j, row := range b.DstRows {
		for i, offset := 0, b.SrcRows[j]; i < b.Width; i, offset = i+len(m.cols), offset+m.step {
			dst, src := unsafe.Add(b.Dst, row+i*pitch), unsafe.Add(b.Src, offset)
			cols := m.cols[:min(len(m.cols), b.Width-i)]
			switch {
			case second > 0:
				gatherPairs[U](dst, src, cols, pitch, second)
			case pitch == len(u):
				gatherPacked[U](dst, src, cols)
			default:
				gatherSpaced[U](dst, src, cols, pitch)
			}
		}
	}
}

func gatherPacked[U unit](dst, src unsafe.Pointer, cols []int) {
	row := unsafe.Slice((*U)(dst), len(cols))
	for ; len(cols) >= 4 && len(row) >= 4; cols, row = cols[4:], row[4:] {
		row[0] = *(*U)(unsafe.Add(src, cols[0]))
		row[1] = *(*U)(unsafe.Add(src, cols[1]))
		row[2] = *(*U)(unsafe.Add(src, cols[2]))
		row[3] = *(*U)(unsafe.Add(src, cols[3]))
	}
	for i, col := range cols {
		row[i] = *(*U)(unsafe.Add(src, col))
	}
}

func gatherSpaced[U unit](dst, src unsafe.Pointer, cols []int, pitch int) {
	offset := 0
	for ; len(cols) >= 2; cols, offset = cols[2:], offset+2*pitch {
		*(*U)(unsafe.Add(dst, offset)) = *(*U)(unsafe.Add(src, cols[0]))
		*(*U)(unsafe.Add(dst, offset+pitch)) = *(*U)(unsafe.Add(src, cols[1]))
	}
	if len(cols) > 0 {
		*(*U)(unsafe.Add(dst, offset)) = *(*U)(unsafe.Add(src, cols[0]))
	}
}

// gatherPairs copies each element as a unit at its start and a unit at its end.
func gatherPairs[U unit](dst, src unsafe.Pointer, cols []int, pitch, second int) {
	for i, col := range cols {
		to, from := unsafe.Add(dst, i*pitch), unsafe.Add(src, col)
		*(*U)(to) = *(*U)(from)
		*(*U)(unsafe.Add(to, second)) = *(*U)(unsafe.Add(from, second))
	}
}

// gatherLong copies elements too long to be shuffled, so its columns do not repeat.
func gatherLong(m *Mover, b *Block) {
	for j, row := range b.DstRows {
		for i, col := range m.cols[:b.Width] {
			copy(bytesAt(b.Dst, row+i*m.Pitch, m.Size), bytesAt(b.Src, b.SrcRows[j]+col, m.Size))
		}
	}
}

func bytesAt(p unsafe.Pointer, offset, n int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(p, offset)), n)
}
