package kernel

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/testkit/guard"
)

// A testbed runs movers on buffers that touch guard pages.
type testbed struct {
	*testing.T
	*rand.Rand
	dst, src guard.Arena
	stage    []byte
	streamed int
}

func eachSet(t *testing.T, test func(b *testbed, set Set)) {
	for _, set := range Available() {
		t.Run(set.String(), func(t *testing.T) {
			const size = 256 << 10
			b := &testbed{T: t, Rand: rand.New(rand.NewPCG(3, 4)), dst: guard.New(t, size), src: guard.New(t, size)}
			b.stage = guard.Bytes(t, StageSize+2*Line)[Line:]
			for k := range b.src {
				b.src[k] = byte(b.Uint32())
			}
			test(b, set)
			require.Equal(t, set.Streams(), b.streamed > 0)
		})
	}
}

func multiples(n, step int) []int {
	list := make([]int, n)
	for k := range list {
		list[k] = k * step
	}
	return list
}

// check moves a block in each way that m allows, and compares them with the definition of a Block.
// The buffers have no more room than m asks for.
func (b *testbed) check(m *Mover, cols, srcRows []int) {
	b.Helper()
	row := (len(cols)-1)*m.Pitch + m.Size
	gap := []int{0, 1 + b.IntN(Line), -row & (Line - 1)}[b.IntN(3)]
	spill := 0
	if m.Spills {
		spill, gap = Line, gap+Line
	}
	dstRows := multiples(len(srcRows), row+gap)
	low, high := slices.Min(cols)+slices.Min(srcRows), slices.Max(cols)+slices.Max(srcRows)+m.Size
	srcSize, dstSize := high-low+2*m.Overrun, slices.Max(dstRows)+row+spill

	for way, move := range []func(*Block){m.MoveExactly, m.Move, m.Stream} {
		skip := b.IntN(2) * b.IntN(Line)
		src, dst := b.src.Tail(srcSize), b.dst.Tail(skip+dstSize)
		if b.IntN(2) == 0 {
			src, dst = b.src.Head(srcSize), b.dst.Head(skip+dstSize+Line)
		}
		clear(dst)
		block := &Block{
			Dst: unsafe.Pointer(&dst[skip]), Src: unsafe.Pointer(&src[m.Overrun-low]), Stage: unsafe.Pointer(&b.stage[0]),
			DstRows: dstRows, SrcRows: srcRows, Width: len(cols),
		}
		block.WholeLines = m.Size == m.Pitch && (uintptr(block.Dst)|uintptr(row|gap))%Line == 0
		block.Ahead.Start(uintptr(block.Src), srcRows, 1+b.IntN(1000), dstSize)
		if way == 2 {
			if !m.CanStream(block) {
				continue
			}
			b.streamed++
		}
		move(block)

		want := make([]byte, len(dst))
		for j, start := range dstRows {
			for i, col := range cols {
				copy(want[skip+start+i*m.Pitch:][:m.Size], src[m.Overrun-low+srcRows[j]+col:])
			}
			if way == 1 {
				clear(dst[skip+start+row:][:spill])
			}
		}
		require.True(b, bytes.Equal(want, dst), "%s, way %d, size %d, %d rows of %v", m.Name, way, m.Size, len(srcRows), cols)
	}
}

func TestTransposes(t *testing.T) {
	eachSet(t, func(b *testbed, set Set) {
		for size := 1; size <= 16; size++ {
			m, byRows := set.Transpose(size), set.Transpose(size)
			if m == nil {
				continue
			}
			byRows.StreamByRows()
			for width := m.MinWidth; width <= 2*max(m.MinWidth, Line/size)+1; width++ {
				for height := m.MinHeight; height <= 2*m.MinHeight+1; height++ {
					cols := multiples(width, height*size+b.IntN(3))
					b.Shuffle(width-1, func(i, j int) { cols[i+1], cols[j+1] = cols[j+1], cols[i+1] })
					for _, m := range []*Mover{m, byRows} {
						m.SetColumns(cols)
						b.check(m, cols, multiples(height, size))
					}
				}
			}
		}
	})
}

func TestGathers(t *testing.T) {
	eachSet(t, func(b *testbed, set Set) {
		for size := 1; size <= 3*Line; size++ {
			for width := 1; width <= 9; width++ {
				m, cols := set.Gather(size, size+b.IntN(2)*b.IntN(5)), multiples(width, b.IntN(600)-300)
				m.SetColumns(cols)
				b.check(m, cols, multiples(1+b.IntN(4), b.IntN(100)))
			}
		}
	})
}

func TestRuns(t *testing.T) {
	eachSet(t, func(b *testbed, set Set) {
		for width := 1; width <= 4*Line; width++ {
			for height := 1; height <= 6; height++ {
				b.check(set.Runs(), multiples(width, 1), multiples(height, b.IntN(300)))
			}
		}
	})
}

func TestStreamAtEveryAlignment(t *testing.T) {
	src, dst := guard.New(t, 2*longestCall), guard.New(t, 2*longestCall)
	for k := range src {
		src[k] = byte(k%251 + 1)
	}
	for _, set := range Available() {
		for _, n := range append(multiples(3*Line, 1), longestCall+3*Line) {
			for after := 0; after < Line; after += 1 + n/1000 {
				around := dst.Tail(Line + n + after)
				clear(around)
				set.Stream(around[Line:][:n], src.Tail(n))
				set.Fence()
				require.True(t, bytes.Equal(slices.Concat(make([]byte, Line), src.Tail(n), make([]byte, after)), around), "%v, %d bytes", set, n)
			}
		}
	}
}

func TestBestObeysTheEnvironment(t *testing.T) {
	for _, set := range []Set{Portable, NEON, AVX2, AVX512} {
		t.Setenv("TLC_KERNELS", set.String())
		best, err := Best()
		require.NoError(t, err)
		allowed := slices.DeleteFunc(Available(), func(s Set) bool { return s > set })
		require.Equal(t, slices.Max(allowed), best)
	}
	t.Setenv("TLC_KERNELS", "sse")
	_, err := Best()
	require.EqualError(t, err, `TLC_KERNELS is "sse"; want avx512, avx2, neon or portable`)
}
