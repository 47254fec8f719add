package kernel

import (
	"math"
	"sync"
	"unsafe"
)

var (
	origin = []int{0}
	runs   = [...]*Mover{newRuns(Portable), newRuns(NEON), newRuns(AVX2), newRuns(AVX512)}
	blocks = sync.Pool{New: func() any { return new(Block) }}
)

// Runs returns the mover for rows of bytes that are contiguous in the source too.
func (s Set) Runs() *Mover { return runs[s] }

func newRuns(s Set) *Mover {
	m := &Mover{Name: "runs", Size: 1, Pitch: 1, MinWidth: 1, MinHeight: 1, Cycles: 2, cols: origin, step: 1}
	m.cached, m.exact = copyRuns, copyRuns
	if tables[s] != nil && s.Streams() {
		v := tables[s].memory
		m.longest = math.MaxInt
		m.Overrun = Line - 1
		m.streaming = func(m *Mover, b *Block) {
			b.run, b.count = b.Width, 1
			v.stream(m, b)
		}
	}
	return m
}

// ShortRuns is like Runs, for rows of a line or a few. Its Move prefetches, and it cannot Stream.
func (s Set) ShortRuns() *Mover {
	if !s.Streams() {
		return s.Runs()
	}
	m := *s.Runs()
	m.cached = func(m *Mover, b *Block) {
		if b.Width < MinRun {
			copyRuns(m, b)
			return
		}
		b.run, b.count = b.Width, 1
		tables[s].memory.copy(m, b)
	}
	return &m
}

// Drain is Runs().Stream for rows that have just been written, each at the start of a line and
// with two readable lines after it and one before. The block must have tails.
func (s Set) Drain(b *Block) {
	if b.Width < Line {
		s.Runs().Stream(b)
		return
	}
	tables[s].memory.drain(s.Runs(), b)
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
		b.Aim(unsafe.Pointer(&dst[at]), unsafe.Pointer(&src[at]), origin, origin, min(longestCall, end-at))
		s.Runs().Stream(b)
	}
	b.Dst, b.Src = nil, nil
	blocks.Put(b)
	copy(dst[end:], src[end:])
}

// Fence orders the streaming stores of this goroutine before its later stores.
func (s Set) Fence() {
	if s.Streams() {
		tables[s].memory.fence()
	}
}
