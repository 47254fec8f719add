// Package blocks runs a plan from readers to writers under a memory limit.
//
// An output is made one block at a time, and each block is written while the next is computed. A
// block is a box of a frame, the array that the regions that interleave there have in common. Its
// shape balances the length of the runs that it reads against the length of those that it writes.
//
// Files that fit the limit are mapped. For any other input, a block is cut into tiles; a worker
// reads what a tile needs into its scratch memory, and runs the engine on that copy.
package blocks

import (
	"cmp"
	"io"
	"slices"
	"sync/atomic"

	"github.com/tlc/tlc/exec/internal/engine"
	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/internal/files/spool"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/sys/offheap"
	"github.com/tlc/tlc/ir"
)

// minScratch is the least memory that is worth a worker of its own.
const minScratch = 64 << 10

// Options say what a job may use.
type Options struct {
	Kernels    kernel.Set
	Threads    int                     // 1 or more
	Memory     int64                   // bytes of buffers and mapped input together
	InOrder    bool                    // write each output from its start to its end
	Progress   func(done, total int64) // in bytes of output; may be nil
	WatchCasts bool                    // look for casts that overflow
}

// A Job is one run of a plan.
type Job struct {
	plan        *ir.Plan
	options     Options
	sources     []source
	held        [][]byte // the data of each source, or nil
	done, total int64
	overflowed  atomic.Bool // in the output that is being written

	blockLimit, tileLimit int64
	window, maxSpread     int64 // the most that a gather reads at once, if it is sorted and if it is steadied
	blocks                [2]offheap.Buffer
	scratch               []offheap.Buffer // one for each worker
	temporary             []*spool.File    // gathers that were done beforehand
}

// Start shares out the memory for a job that writes the outputs for which wanted is set. The caller must call Finish.
func Start(plan *ir.Plan, inputs []io.ReaderAt, wanted []bool, options Options) *Job {
	j := &Job{plan: plan, options: options, sources: make([]source, len(inputs))}
	var exprs []*ir.Expr
	for n, output := range plan.Outputs {
		if wanted[n] {
			j.total += grid.Volume(output.Shape) * int64(output.Type.Size)
		}
		for _, r := range output.Regions {
			if wanted[n] {
				exprs = append(exprs, r.Value, r.Valid)
			} else {
				exprs = append(exprs, checkedIn(r.Value, r.Valid)...)
			}
		}
	}
	free := j.holdInputs(inputs, inputsUnder(exprs))
	for _, s := range j.sources {
		j.held = append(j.held, s.data)
	}
	j.shareOut(free)
	return j
}

// shareOut divides some memory between the workers' scratch and the blocks.
func (j *Job) shareOut(free int64) {
	// A strided tile gains little from being large. A gather's tile may have to scan its input.
	threads := int64(j.options.Threads)
	scratch := min(free/4, threads*4*goodTile)
	j.maxSpread = scratch / threads / 4
	if j.gathersFromReader() {
		scratch = free / 2
	}
	j.scratch = make([]offheap.Buffer, max(1, min(threads, scratch/minScratch)))
	j.tileLimit = min(scratch/int64(len(j.scratch)), maxTile)
	j.window = min(j.tileLimit/8, maxWindow)
	j.blockLimit = (free - scratch) / int64(len(j.blocks))
}

// inputsUnder returns the set of the inputs that some expressions read.
func inputsUnder(exprs []*ir.Expr) map[int]bool {
	read := map[int]bool{}
	ir.Walk(func(e *ir.Expr) {
		if readsInput(e) {
			read[e.Buffer.Input] = true
		}
	}, exprs...)
	return read
}

// holdInputs holds what it can of the inputs that are read, and returns the memory that is left,
// which is never less than a quarter.
func (j *Job) holdInputs(inputs []io.ReaderAt, read map[int]bool) (free int64) {
	free = j.options.Memory
	least := free / 4
	var elsewhere []*source
	for n, input := range j.plan.Inputs {
		s := &j.sources[n]
		*s = source{name: input.Name, reader: inputs[n], size: input.Len.Int * int64(input.Type.Size), gap: Gap}
		if !read[n] {
			continue
		}
		s.adopt()
		if s.held {
			free = max(free-s.size, least)
			continue
		}
		s.chunks = s.cache()
		if s.chunks != nil {
			s.chunks.Expect(Footprint(j.plan, n, s.chunks.Shape, s.chunks.Width))
			s.gap = min(s.chunks.SafeGap(), Gap)
		}
		elsewhere = append(elsewhere, s)
	}

	// Files are mapped from the smallest, for as long as they fit.
	slices.SortFunc(elsewhere, func(a, b *source) int { return cmp.Compare(a.size, b.size) })
	for _, s := range elsewhere {
		if free-s.size < least {
			break
		}
		s.mapFile()
		if s.held {
			free -= s.size
		}
	}
	return free
}

// gathersFromReader reports whether some region gathers from an input that is not held.
func (j *Job) gathersFromReader() bool {
	if !slices.ContainsFunc(j.sources, func(s source) bool { return !s.held }) {
		return false
	}
	for _, output := range j.plan.Outputs {
		for _, r := range output.Regions {
			for _, a := range j.partOf(r.Extents, r.Value).accesses {
				if !a.strided && !a.source.held {
					return true
				}
			}
		}
	}
	return false
}

// Finish frees the job's memory, and returns its outcome: err, unless an input has shrunk, which
// is then the cause of err or spoils a result that seemed good.
func (j *Job) Finish(err error) error {
	for n := range j.sources {
		err = cmp.Or(j.sources[n].release(), err)
	}
	for _, buffers := range [][]offheap.Buffer{j.blocks[:], j.scratch} {
		for n := range buffers {
			err = cmp.Or(err, buffers[n].Close())
		}
	}
	return err
}

// releaseTemporary removes the files of the gathers that were done beforehand.
func (j *Job) releaseTemporary() {
	for _, file := range j.temporary {
		_ = file.Close() // all that it held has been read
	}
	j.temporary = nil
}

func (j *Job) engineOptions(threads int, footprint int64) engine.Options {
	return engine.Options{Kernels: j.options.Kernels, Threads: threads, Footprint: int(footprint), Frugal: true}
}
