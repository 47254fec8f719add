// Package vector runs a [loop.Loop]. Where the kernel set generates machine code, and the system lets
// it run, the whole loop is one piece of that. Otherwise the loop goes through its formula an operation
// at a time, on a few thousand bytes. Either way it gives the bits that [ir.ApplyScalar] defines.
package vector

import (
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/machine"
)

// A Kernel runs one loop. Several goroutines may use it at once. It is prepared when it first runs,
// so a plan that is only printed or proved generates nothing.
type Kernel struct {
	loop.Loop
	set kernel.Set

	codes [loop.ModeCount]atomic.Pointer[code]
}

type code struct {
	run       kernel.Code // nil only for streaming
	generated bool
	factor    int // streaming takes multiples of this many periods
}

// Compile returns the kernel of a loop.
func Compile(set kernel.Set, l loop.Loop) *Kernel { return &Kernel{Loop: l, set: set} }

// Permutation returns the kernel that takes each period from some offsets of one stream, which then
// advances by a step. All are in bytes. It returns nil if they are too large.
func Permutation(set kernel.Set, size int, offsets []int, step int) *Kernel {
	if max(step, -step, slices.Max(offsets), -slices.Min(offsets)) > loop.MaxOffset {
		return nil
	}
	lanes := make([]loop.Source, len(offsets))
	for lane, offset := range offsets {
		lanes[lane].Offset = int32(offset)
	}
	operands := map[int]loop.Operand{0: {Lanes: lanes}}
	return Compile(set, loop.Loop{Formula: loop.Read(0, size), Period: len(lanes), Operands: operands, Steps: []int{step}})
}

// Cycles estimates what a permutation spends on a line of its result.
func (k *Kernel) Cycles() float64 {
	const perLine, perWindow, perRun = 2, 0.6, 0.8
	if !k.set.Generates() && k.set.ByteShuffle() == nil || max(k.Steps[0], -k.Steps[0]) > loop.MaxOffset/machine.Line {
		return perLine + perRun*float64(len(runsOf(&k.Loop, k.Formula))*machine.Line)/float64(k.Bytes())
	}
	windows, reaches := 0, k.Reaches(machine.Line/k.Bytes()+1)
	var piece loop.Piece
	var list [loop.WindowSize]loop.Window
	for at := 0; at < machine.Line; at += loop.WindowSize {
		k.Piece(&piece, k.Operands[0], k.Formula.Size, at, loop.WindowSize)
		windows += len(piece.Cover(list[:0], piece.Read, reaches))
	}
	return perLine + perWindow*float64(windows)
}

// Code returns the code for a mode, and the periods in its turns. Only streaming code may be nil.
func (k *Kernel) Code(mode loop.Mode) (run kernel.Code, factor int) {
	c := k.code(mode)
	return c.run, c.factor
}

func (k *Kernel) code(mode loop.Mode) *code {
	if c := k.codes[mode].Load(); c != nil {
		return c
	}
	return k.prepare(mode)
}

// prepare may run on several goroutines at once, which then make the same code.
func (k *Kernel) prepare(mode loop.Mode) *code {
	c := new(code)
	c.run, c.factor = k.set.Generate(&k.Loop, mode)
	c.generated = c.run != nil
	if !c.generated && !mode.Has(loop.Streaming) {
		c.run = inPasses(k.set, &k.Loop)
	}
	k.codes[mode].Store(c)
	return c
}

// Run writes one or more periods to dst, which must not overlap what the streams read. It touches
// nothing beyond the first and the last byte that each stream supplies, and checks nothing.
func (k *Kernel) Run(dst unsafe.Pointer, streams []unsafe.Pointer, periods int) {
	k.code(loop.InCache).run(dst, streams, periods)
}

// Fetch is Run for streams that are not in the cache.
func (k *Kernel) Fetch(dst unsafe.Pointer, streams []unsafe.Pointer, periods int) {
	k.code(loop.Prefetching).run(dst, streams, periods)
}

// Stream is Fetch with stores that bypass the cache, but for a few at each end. It may change streams.
// It does nothing and reports false if it has no such code, or no period starts on a cache line.
func (k *Kernel) Stream(dst unsafe.Pointer, streams []unsafe.Pointer, periods int) bool {
	streaming := k.code(loop.Prefetching | loop.Streaming)
	if streaming.run == nil {
		return false
	}
	head := 0
	for (uintptr(dst)+uintptr(head*k.Bytes()))%machine.Line != 0 {
		head++
		if head == machine.Line {
			return false
		}
	}
	body := (periods - head) / streaming.factor * streaming.factor
	if body <= 0 {
		return false
	}

	if head > 0 {
		k.Fetch(dst, streams, head)
		k.Skip(streams, head)
	}
	streaming.run(unsafe.Add(dst, head*k.Bytes()), streams, body)
	if tail := periods - head - body; tail > 0 {
		k.Skip(streams, body)
		k.Fetch(unsafe.Add(dst, (head+body)*k.Bytes()), streams, tail)
	}
	return true
}

// Skip advances the streams by some periods. At least one more period must follow, or the
// pointers could leave their buffers.
func (k *Kernel) Skip(streams []unsafe.Pointer, periods int) {
	for s, step := range k.Steps {
		streams[s] = unsafe.Add(streams[s], periods*step)
	}
}

// Method says how the kernel runs: it is "generated" or "interpreted".
func (k *Kernel) Method() string {
	if k.code(loop.InCache).generated {
		return "generated"
	}
	return "interpreted"
}

// Describe names the operations of a formula, in the order in which they are done.
func Describe(f *loop.Formula) string {
	const mostNames = 8
	var names []string
	f.Walk(func(f *loop.Formula) {
		if name := f.String(); name != "" {
			names = append(names, name)
		}
	})
	if len(names) > mostNames {
		names = append(names[:mostNames], "…")
	}
	return strings.Join(names, " + ")
}

// Elements views b as a slice of T.
func Elements[T any](b []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(element)))
}

// array views n elements of T at p.
func array[T any](p unsafe.Pointer, n int) []T { return unsafe.Slice((*T)(p), n) }
