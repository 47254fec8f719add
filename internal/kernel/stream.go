package kernel

import (
	"sync"
	"unsafe"
)

var (
	origin = []int{0}
	runs   = [...]*Mover{newRuns(Portable), newRuns(AVX2), newRuns(AVX512)}
	blocks = sync.Pool{New: func() any { return &Block{DstRows: origin, SrcRows: origin} }}
)

// Runs returns the mover for rows of bytes that are contiguous in the source too.
func (s Set) Runs() *Mover { return runs[s] }

func newRuns(s Set) *Mover {
	m := &Mover{Name: "runs", Size: 1, Pitch: 1, MinWidth: 1, MinHeight: 1, Cycles: 2, cols: origin, step: 1}
	m.cached, m.exact = copyRuns, copyRuns
	if v := vectors[s]; v != nil {
		m.anyAlignment, m.Overrun = true, Line-1
		m.streaming = func(m *Mover, b *Block) {
			b.run, b.count = b.Width, 1
			v.stream(m, b)
		}
	}
	return m
}

func (s Set) Drain(b *Block) {
	if b.Width < Line {
		s.Runs().Stream(b)
		return
	}
	vectors[s].drain(s.Runs(), b)
}

func copyRuns(_ *Mover, b *Block) {
	for j, row := range b.DstRows {
		copy(bytesAt(b.Dst, row, b.Width), bytesAt(b.Src, b.SrcRows[j], b.Width))
	}
}

// longestCall bounds the bytes of one assembly call, which cannot be preempted.
const longestCall = 1 << 20

// Stream copies src to dst, which is as long. Whole cache lines of dst bypass the cache; the
// partial lines at its ends do not. Call Fence before another goroutine reads dst.
func (s Set) Stream(dst, src []byte) {
	dst = dst[:len(src)]
	head := int(-uintptr(unsafe.Pointer(unsafe.SliceData(dst))) % Line)
	if !s.Streams() || len(dst) < head+Line {
		copy(dst, src)
		return
	}
	end := len(dst) - (len(dst)-head)%Line
	copy(dst[:head], src)
	b := blocks.Get().(*Block)
	for at := head; at < end; at += longestCall {
		b.Dst, b.Src, b.Width = unsafe.Pointer(&dst[at]), unsafe.Pointer(&src[at]), min(longestCall, end-at)
		s.Runs().Stream(b)
	}
	b.Dst, b.Src = nil, nil
	blocks.Put(b)
	copy(dst[end:], src[end:])
}

// Fence orders the streaming stores of this goroutine before its later stores.
func (s Set) Fence() {
	if v := vectors[s]; v != nil {
		v.fence()
	}
}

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
func (b *Block) Use(t Tails, shared bool) {
	b.tails, b.tailStride = &t[0], int(unsafe.Sizeof(tail{}))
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
