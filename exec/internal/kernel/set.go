// Package kernel holds the innermost loops that move data: generated AVX2 and AVX-512 assembly, a
// portable twin of each loop, and the choice between them.
package kernel

import (
	"fmt"
	"os"
	"slices"
)

//go:generate go run -C gen . ..

// A Set is a family of kernels for one kind of processor. A processor that runs a set also runs
// the lesser ones.
type Set int

// The sets, from least to greatest.
const (
	Portable Set = iota
	AVX2
	AVX512
)

var setNames = [...]string{Portable: "portable", AVX2: "avx2", AVX512: "avx512"}

func (s Set) String() string { return setNames[s] }

// Best returns the greatest set that the processor runs and TLC_KERNELS allows.
func Best() (Set, error) {
	name := os.Getenv("TLC_KERNELS")
	if name == "" {
		return supported, nil
	}
	limit := slices.Index(setNames[:], name)
	if limit < 0 {
		return Portable, fmt.Errorf("TLC_KERNELS is %q; want avx512, avx2 or portable", name)
	}
	return min(Set(limit), supported), nil
}

// Available returns every set that the processor runs.
func Available() []Set {
	return []Set{Portable, AVX2, AVX512}[:supported+1]
}

// Streams reports whether the set has stores that bypass the cache, and prefetches.
func (s Set) Streams() bool { return vectors[s] != nil }

// vectorKernels lists the generated functions of one set.
type vectorKernels struct {
	stream, drain, copy loop
	fence               func()
	window              int       // bytes that one permutation chooses from
	shuffles            []shuffle // by increasing number of terms
	wideShuffles        []shuffle // for AVX2, if one window will do for two lanes
	laneShuffles        []shuffle // for AVX2; see byLanes
	tiles               []tile
}
