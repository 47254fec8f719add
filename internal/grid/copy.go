package grid

import "unsafe"

// A View is memory that holds the elements of a box. The element at index i starts at the byte
// Σ (i[k]-Origin[k])*Strides[k] of Data.
type View struct {
	Data    []byte
	Origin  []int64
	Strides []int64 // in bytes
}

// Dense returns the view of data as the elements of b, of width bytes each, in row-major order.
func (b Box) Dense(data []byte, width int64) View {
	strides := Strides(b.Size)
	for k := range strides {
		strides[k] *= width
	}
	return View{data, b.Start, strides}
}

// Offset returns the byte where the element at an index starts.
func (v View) Offset(index []int64) int64 { return Dot(index, v.Strides) - Dot(v.Origin, v.Strides) }

// A loop is one level of a copy, with its steps in bytes.
type loop struct{ count, to, from int64 }

// Copy copies the elements of a box, which both views must hold.
func Copy(to, from View, b Box, width int64) {
	if b.Len() == 0 {
		return
	}
	// The last axes become one run for as long as both sides are contiguous.
	run := width
	loops := []loop{{count: 1}} // the innermost last
	inner := len(b.Size)
	for inner > 0 && (b.Size[inner-1] == 1 || to.Strides[inner-1] == run && from.Strides[inner-1] == run) {
		inner--
		run *= b.Size[inner]
	}
	for k, size := range b.Size[:inner] {
		loops = append(loops, loop{size, to.Strides[k], from.Strides[k]})
	}
	copyLoops(to.Data[to.Offset(b.Start):], from.Data[from.Offset(b.Start):], loops, run)
}

func copyLoops(to, from []byte, loops []loop, run int64) {
	l := loops[0]
	switch {
	case len(loops) > 1:
		for i := range l.count {
			copyLoops(to[i*l.to:], from[i*l.from:], loops[1:], run)
		}
	case run == 1:
		copyFixed[[1]byte](to, from, l)
	case run == 2:
		copyFixed[[2]byte](to, from, l)
	case run == 4:
		copyFixed[[4]byte](to, from, l)
	case run == 8:
		copyFixed[[8]byte](to, from, l)
	default:
		for i := range l.count {
			copy(to[i*l.to:][:run], from[i*l.from:][:run])
		}
	}
}

// copyFixed copies runs so short that a call for each would cost more than the move.
func copyFixed[Run [1]byte | [2]byte | [4]byte | [8]byte](to, from []byte, l loop) {
	var run Run
	size := int64(unsafe.Sizeof(run))
	for i := range l.count {
		target, source := to[i*l.to:][:size], from[i*l.from:][:size]
		*(*Run)(unsafe.Pointer(&target[0])) = *(*Run)(unsafe.Pointer(&source[0]))
	}
}

// Fill repeats an element all through data. A nil element stands for zeros.
func Fill(data, element []byte) {
	if len(element) == 0 {
		clear(data)
		return
	}
	for filled := copy(data, element); filled < len(data); {
		filled += copy(data[filled:], data[:filled])
	}
}
