// Package tiled runs any region. It cuts the region into tiles that fit the cache, and turns its
// expression into a list of steps that compute one tile: gathers, strided copies and vector kernels.
// It is the general case, for indices that come from data, computed transpositions and the like.
//
// It needs no certificate: whatever the expression and the data, it reads only inside the buffers,
// and an index that is not valid gives an arbitrary element.
package tiled

import (
	"fmt"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/source"
	"github.com/tlc/tlc/ir"
)

// A Job is what the regions of one output share while they are scheduled.
type Job struct {
	kernel.Options // with the footprint
	Target         ir.Type
	Sources        *source.Table
}

// Sweeps returns the sweeps that write r.
func (j *Job) Sweeps(r ir.Region) []*Sweep {
	r = withinMaxRank(r)
	r.Extents = merged(r)
	t := newTiler(j.Target, r.Target, r.Value, newFacts(r.Extents))
	t.tryStaging(j, r.Value, r.Extents)
	sweeps := j.sweepsOf(r, t)

	// Some sinks work better on other tiles, if they are still chosen for those.
	first := sweeps[0]
	if first.retile == nil {
		return sweeps
	}
	first.retile(t)
	if better := j.sweepsOf(r, t); better[0].name == first.name {
		return better
	}
	return sweeps
}

func (j *Job) sweepsOf(r ir.Region, t *tiler) (sweeps []*Sweep) {
	for _, g := range t.cut(r.Extents) {
		c := j.newCompiler(g)
		c.staging = t.staging
		sweeps = append(sweeps, c.store(c.element(r.Value, j.Target), r.Target))
	}
	return sweeps
}

// An InvalidIndex reports an element whose index is out of range or, if Overflow, does not fit 64 bits.
type InvalidIndex struct {
	Flat     int64 // the position in the target
	Overflow bool
}

func (e *InvalidIndex) Error() string {
	if e.Overflow {
		return fmt.Sprintf("the index of element %d does not fit 64 bits", e.Flat)
	}
	return fmt.Sprintf("the index of element %d is out of range", e.Flat)
}

// Earlier returns the report of the earlier element. Either may be nil.
func Earlier(a, b *InvalidIndex) *InvalidIndex {
	if a == nil || b != nil && b.Flat < a.Flat {
		return b
	}
	return a
}

func product(extents []int64) int {
	n := 1
	for _, extent := range extents {
		n *= int(extent)
	}
	return n
}
