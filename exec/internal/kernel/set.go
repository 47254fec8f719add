// Package kernel holds the innermost loops that move blocks of data, and the choice of a kernel set.
//
// A set is one [table]. Whatever a table leaves out is done by a portable twin in Go, against which
// the tests of this package and of package vector check every set that the processor runs.
package kernel

import (
	"fmt"
	"os"
	"slices"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/ir"
)

//go:generate go run -C gen . ..

// A Set is a family of kernels for one kind of processor.
type Set int

// The sets, from least to greatest.
const (
	Portable Set = iota
	NEON
	AVX2
	AVX512
)

var setNames = [...]string{Portable: "portable", NEON: "neon", AVX2: "avx2", AVX512: "avx512"}

func (s Set) String() string { return setNames[s] }

// A table lists what a set has. Only the tiles must be there.
type table struct {
	tiles []tile // the transposing kernels
	// tileCycles estimates what a transposition of elements of a size spends on a line.
	tileCycles  func(size int) float64
	memory      *memoryKernels
	generate    func(l *loop.Loop, mode loop.Mode) (code Code, factor int)
	translation func() Translation
	shuffle     Shuffle
	casts       map[[2]ir.Scalar]Cast
}

// memoryKernels all prefetch. Stream and drain store past the cache too.
type memoryKernels struct {
	stream, drain, copy, fetch blockLoop
	gather                     LongRuns
	fence                      func()
}

// tables has the table of each set that this build has and this processor runs, and else nil.
var tables = func() (all [len(setNames)]*table) {
	all[Portable] = &table{tiles: portableTiles, tileCycles: func(size int) float64 { return min(Line/float64(size), 48) }}
	for set, native := range nativeTables() {
		all[set] = native
	}
	return all
}()

// Available returns every set that the processor runs, from the least.
func Available() (sets []Set) {
	for set, t := range tables {
		if t != nil {
			sets = append(sets, Set(set))
		}
	}
	return sets
}

// Best returns the greatest set that the processor runs and TLC_KERNELS allows.
func Best() (Set, error) {
	best := len(setNames) - 1
	if name := os.Getenv("TLC_KERNELS"); name != "" {
		best = slices.Index(setNames[:], name)
		if best < 0 {
			return Portable, fmt.Errorf("TLC_KERNELS is %q; want avx512, avx2, neon or portable", name)
		}
	}
	for tables[best] == nil {
		best--
	}
	return Set(best), nil
}

// Streams reports whether the set has stores that bypass the cache, and prefetches.
func (s Set) Streams() bool { return tables[s].memory != nil }

// LongRuns copies count runs of at least MinRun bytes to dst. Run i starts at element base+offsets[i]
// of src, whose elements have a size. The count is 1 or more.
type LongRuns func(dst, src *byte, offsets *int64, count int, base int64, size, bytes int)

// LongRuns returns the set's gather, or nil.
func (s Set) LongRuns() LongRuns {
	if !s.Streams() {
		return nil
	}
	return tables[s].memory.gather
}

// Code runs a [loop.Loop] for one or more periods.
type Code func(dst unsafe.Pointer, streams []unsafe.Pointer, periods int)

// Generates reports whether the set turns loops into machine code.
func (s Set) Generates() bool { return tables[s].generate != nil }

// Generate returns a loop as machine code, or nil if the set or the system cannot. With
// [loop.Streaming], dst must start a line, and the periods must be a multiple of the factor.
func (s Set) Generate(l *loop.Loop, mode loop.Mode) (code Code, factor int) {
	if !s.Generates() {
		return nil, 0
	}
	return tables[s].generate(l, mode)
}

// A Translation fills dst with the table's entry for each byte of src. Both have one length, of a line or more.
type Translation func(dst, src []byte, table [256]byte)

// Translation returns the set's translation, or nil if the set or the system has none.
func (s Set) Translation() Translation {
	if tables[s].translation == nil {
		return nil
	}
	return tables[s].translation()
}

// A Shuffle writes 16 bytes at each of some repeats: fill, ORed with what each window supplies.
type Shuffle func(dst unsafe.Pointer, dstStep, repeats int, fill *[loop.WindowSize]byte, windows []Window)

// A Window supplies, for each byte, the one of the 16 at Src that Control names, or 0 for
// [loop.Unchosen]. Src advances by Step from one repeat to the next.
type Window struct {
	Control [loop.WindowSize]byte
	Src     unsafe.Pointer
	Step    int
}

// ByteShuffle returns the set's shuffle, or nil.
func (s Set) ByteShuffle() Shuffle { return tables[s].shuffle }

// A Cast converts n elements, a positive multiple of CastLanes.
type Cast func(dst, src unsafe.Pointer, n int)

// CastLanes is how many elements a Cast takes at a time.
const CastLanes = 16

// Cast returns the set's cast between two types, or nil.
func (s Set) Cast(from, to ir.Scalar) Cast { return tables[s].casts[[2]ir.Scalar{from, to}] }
