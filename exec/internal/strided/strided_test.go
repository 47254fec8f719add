package strided

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/internal/testkit/guard"
)

// reference copies a nest one element at a time.
func reference(n Nest, dst, src []byte) {
	if len(n.Axes) == 0 {
		copy(dst[n.DstOffset*n.ElemSize:][:n.ElemSize], src[n.SrcOffset*n.ElemSize:])
		return
	}
	a := n.Axes[0]
	n.Axes = n.Axes[1:]
	for range a.Extent {
		reference(n, dst, src)
		n.DstOffset, n.SrcOffset = n.DstOffset+a.Dst, n.SrcOffset+a.Src
	}
}

func pick[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

const arenaSize = 1 << 20

// randomNest returns a permutation, with some axes flipped, broadcast, stepped, cropped or padded.
func randomNest(r *rand.Rand) Nest {
	n := Nest{ElemSize: pick(r, 1, 1, 2, 2, 3, 4, 4, 4, 5+r.IntN(3), 8, 8, 12, 16, 1+r.IntN(80))}
	rank, room := pick(r, 0, 1, 2, 2, 2, 3, 3, 3, 4, 5, 12), 40000/n.ElemSize
	for range rank {
		extent := pick(r, 1+r.IntN(4), 1+r.IntN(9), 16<<r.IntN(4), 1+r.IntN(70), 1+r.IntN(600))
		if rank > 5 {
			extent = 2
		}
		extent = min(extent, room)
		n.Axes, room = append(n.Axes, Axis{Extent: extent}), room/extent
	}
	dst, src, slack := 1, 1, 3
	sometimes := func() bool {
		if slack == 0 || r.IntN(8) > 0 {
			return false
		}
		slack--
		return true
	}
	for _, k := range r.Perm(rank) {
		if sometimes() {
			dst += 1 + r.IntN(min(dst, 20))
		}
		n.Axes[k].Dst, dst = dst, dst*n.Axes[k].Extent
	}
	for _, k := range r.Perm(rank) {
		a := &n.Axes[k]
		switch {
		case sometimes():
			src += 1 + r.IntN(src)
		case r.IntN(10) == 0:
			continue
		}
		a.Src, src = src, src*a.Extent
		if r.IntN(6) == 0 {
			n.SrcOffset += (a.Extent - 1) * a.Src
			a.Src = -a.Src
		}
	}
	return n
}

// shrinkSizes makes small nests take the paths of large ones.
func shrinkSizes(r *rand.Rand, s *machine.Sizes) {
	if r.IntN(3) > 0 {
		s.Cached, s.Stream, s.Thread, s.Task = 1, pick(r, 1, 1, s.Stream), 64, 4<<10
	}
	if r.IntN(2) > 0 {
		s.Band, s.SmallBlock, s.Piece = 256<<r.IntN(6), 64<<r.IntN(6), 64<<r.IntN(6)
		s.Pack, s.Sweep, s.Bank = 64<<r.IntN(7), 64<<r.IntN(7), pick(r, 0, 4, 64, 1024)
		s.Strip, s.Crowd, s.Blocks = 32<<r.IntN(5), 8<<r.IntN(3), 1
		s.DstRun, s.SrcRun, s.Row = 32<<r.IntN(4), 32<<r.IntN(4), 64<<r.IntN(4)
	}
}

// A testbed holds the buffers of a property test.
type testbed struct {
	*rand.Rand
	dst, src guard.Arena
	seen     map[string]int // the words of the schedules that ran
}

func newTestbed(t *testing.T) *testbed {
	b := &testbed{rand.New(rand.NewPCG(1, 2)), guard.New(t, arenaSize), guard.New(t, arenaSize), map[string]int{}}
	for k := range b.src {
		b.src[k] = byte(b.Uint32())
	}
	return b
}

// check runs a nest on every kernel set, against guard pages, and compares every byte of the target.
func (b *testbed) check(t *testing.T, n Nest) {
	t.Helper()
	usual := machine.Tuning
	defer func() { machine.Tuning = usual }()
	for _, set := range kernel.Available() {
		machine.Tuning = usual
		shrinkSizes(b.Rand, &machine.Tuning)
		c := Schedule(n, kernel.Options{Kernels: set, Threads: pick(b.Rand, 1, 1, 2, 5)})
		for word := range strings.FieldsSeq(strings.ReplaceAll(c.String(), ";", "")) {
			b.seen[word]++
		}
		src := pick(b.Rand, b.src.Head, b.src.Tail)(c.src.high + pick(b.Rand, 0, 0, 200))
		before := pick(b.Rand, 0, 0, machine.Line, b.IntN(machine.Line))
		around := pick(b.Rand, b.dst.Head, b.dst.Head, b.dst.Tail)(before + c.dst.high + pick(b.Rand, 0, 2*machine.Line))
		copy(around, b.src[1:])
		want := bytes.Clone(around)
		reference(n, want[before:], src)
		require.NoError(t, c.Run(t.Context(), around[before:][:c.dst.high], src), "%+v\n%v\n%+v", n, c, machine.Tuning)
		require.True(t, bytes.Equal(want, around), "%+v\n%v\n%+v", n, c, machine.Tuning)
	}
}

func TestSchedulesWriteExactlyTheNest(t *testing.T) {
	b := newTestbed(t)
	for range 3000 {
		b.check(t, randomNest(b.Rand))
	}
	for _, word := range []string{"runs", "gather", "transpose", "bands", "shuffle", "cached", "threads"} {
		require.Positive(t, b.seen[word], word)
	}
}

func TestTransposesWithAliasingStrides(t *testing.T) {
	b := newTestbed(t)
	for range 600 {
		size := pick(b.Rand, 1, 2, 3, 4, 8)
		rows, cols := 1+b.IntN(1024/size), 17+b.IntN(130)
		b.check(t, Nest{ElemSize: size, Axes: []Axis{{rows, cols + pick(b.Rand, 0, 0, 3), 1}, {cols, 1, 4096 / size}}})
	}
	require.Greater(t, b.seen["packed"], 30)
}

func TestBitReversalOfHighRank(t *testing.T) {
	reversal := func(rank int) Nest {
		n := Nest{ElemSize: 2}
		for k := range rank {
			n.Axes = append(n.Axes, Axis{2, 1 << k, 1 << (rank - 1 - k)})
		}
		return n
	}
	newTestbed(t).check(t, reversal(17))
	for _, set := range kernel.Available() {
		p := Schedule(reversal(30), kernel.Options{Kernels: set}).part
		require.LessOrEqual(t, len(p.dstRows)+len(p.runs), 2*maxRows, "tables must not grow with the tensor")
	}
}

func TestRunRefusesShortBuffers(t *testing.T) {
	n := Nest{ElemSize: 2, SrcOffset: 3, Axes: []Axis{{4, 1, -1}}}
	c, buffer := Schedule(n, kernel.Options{}), func(n int) []byte { return make([]byte, n) }
	require.NoError(t, c.Run(t.Context(), buffer(8), buffer(8)))
	require.ErrorIs(t, c.Run(t.Context(), buffer(7), buffer(8)), errDoesNotFit)
	require.ErrorIs(t, c.Run(t.Context(), buffer(8), buffer(7)), errDoesNotFit)
	require.Panics(t, func() { c.Move(buffer(7), buffer(8)) })
	n.SrcOffset--
	require.ErrorIs(t, Schedule(n, kernel.Options{}).Run(t.Context(), buffer(8), buffer(8)), errDoesNotFit)
}

func TestSmallCopiesDoNotAllocate(t *testing.T) {
	dst, src := make([]byte, 4*64*64), make([]byte, 4*64*64)
	for _, set := range kernel.Available() {
		c := Schedule(Nest{ElemSize: 4, Axes: []Axis{{64, 64, 1}, {64, 1, 64}}}, kernel.Options{Kernels: set, Threads: 8})
		require.Equal(t, 1, c.threads)
		var err error
		require.Zero(t, testing.AllocsPerRun(100, func() { err = c.Run(t.Context(), dst, src) }))
		require.NoError(t, err)
	}
}

func TestTasksCoverEveryUnitOnce(t *testing.T) {
	for _, units := range []int{1, 2, 17, 1000, 1 << 30} {
		for tasks := 1; tasks <= min(units, 100); tasks++ {
			require.Zero(t, kernel.TaskStart(0, tasks, units))
			require.Equal(t, units, kernel.TaskStart(tasks, tasks, units))
			for task := range tasks {
				require.Less(t, kernel.TaskStart(task, tasks, units), kernel.TaskStart(task+1, tasks, units))
			}
		}
	}
}
