package kernel

import "unsafe"

// A tail is the unfinished last line of a stretch of the target that is being streamed.
type tail struct {
	line       [Line]byte
	start, end uintptr // of the stretch
	_          [Line - 16]byte
}

// Tails let rows of any alignment be streamed in whole lines. The end of a row waits in a tail,
// and if the next row to use that tail continues it, their shared line is streamed too. Otherwise
// it is stored through the cache, which first has to read the line from memory.
type Tails []tail

// Use makes Stream keep the end of row j in t[j], or if shared, the end of every row in t[0].
// Without tails, Stream finishes its rows at once.
func (b *Block) Use(t Tails, shared bool) {
	b.tails = &t[0]
	b.tailStride = int(unsafe.Sizeof(tail{}))
	if shared {
		b.tailStride = 0
	}
}

// Flush stores what waits in the tails. Dst points anywhere into the buffer that it belongs in.
func (t Tails) Flush(dst unsafe.Pointer) {
	for k := range t {
		t := &t[k]
		if start := max(t.start, t.end&^(Line-1)); start < t.end {
			copy(bytesAt(dst, int(start-uintptr(dst)), int(t.end-start)), t.line[start%Line:])
		}
		t.start, t.end = 0, 0
	}
}
