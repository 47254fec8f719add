package rechunk

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/files/budget"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/ir"
)

// A Budget is all that a plan depends on, besides its job.
type Budget struct {
	Memory int64 // for data, in bytes
	// Task is the size in bytes of output up to which tasks grow, if memory allows.
	Task int64
}

const (
	// Tasks are small enough for a job to have wantedTasks, which can then be shared out and resumed,
	// but no larger than goodTaskBytes unless there would be more than manyTasks.
	wantedTasks   = 64
	manyTasks     = 1 << 16
	goodTaskBytes = 32 << 20

	// The workers get at least 1/workersShare of the memory. Inputs that all tasks share get at most
	// 1/sharedShare of the rest, and are no larger than that part of the output.
	workersShare = 4
	sharedShare  = 4
	// maxMargin is the most memory that a task gets for each byte that the sampled ones need.
	maxMargin = 1.25
)

// NewBudget returns the budget for making arrays that have some bytes in all.
func NewBudget(memory, total int64) Budget {
	return Budget{Memory: memory, Task: max(min(total/wantedTasks, goodTaskBytes), total/manyTasks)}
}

// A Plan is the passes of a job.
type Plan struct {
	// Detours has, for each input, the pass that copies it to an intermediate array, or nil. The
	// final pass has the shapes of those arrays as its inputs, and is run once they are all made.
	Detours []*Pass
	Final   *Pass
}

// A planner searches for the tasks of a job, by asking what some boxes need of the inputs.
type planner struct {
	*Job
	budget Budget
	// The memory, in bytes:
	memory  int64 // that the inputs which all tasks share leave
	room    int64 // for the chunks that one task holds
	chunks  int64 // that one chunk of each input takes
	reading int64 // that a worker takes to read those
	writing int64 // that it takes to make one file

	feeds []Feed
	whole []grid.Footprint // what the whole array needs of each input
	// open lists the inputs that are read task by task, and so have a say in the shape of the tasks.
	open []int

	known map[string][]grid.Footprint // by box
	err   error                       // the first failure to find a footprint
}

// NewPlan plans a job. It takes no time for each task or chunk, other than to check the cover.
func NewPlan(job Job, b Budget) (*Plan, error) {
	p := &planner{Job: &job, budget: b, feeds: make([]Feed, len(job.Inputs)), known: map[string][]grid.Footprint{}}
	all := grid.Whole(job.Files.Shape)
	if all.Len() == 0 {
		return &Plan{Final: &Pass{Job: job, Region: all, Task: job.Files.Cell, Feeds: p.feeds}}, nil
	}
	p.whole = p.footprints(all)
	if err := cmp.Or(p.err, p.shareMemory()); err != nil {
		return nil, err
	}

	plan := p.inOnePass()
	if plan == nil {
		plan = p.withDetours()
	}
	if plan == nil {
		plan = p.onDemand()
	}
	if p.err != nil {
		return nil, p.err
	}
	for _, detour := range plan.Detours {
		if detour != nil {
			if err := detour.checkCover(detour.Region); err != nil {
				return nil, err
			}
		}
	}
	return plan, plan.Final.checkCover(all)
}

// footprints is [Job.Footprints], remembered. After a failure it gives empty ones.
func (p *planner) footprints(box grid.Box) []grid.Footprint {
	key := fmt.Sprint(box)
	if p.known[key] == nil && p.err == nil {
		p.known[key], p.err = p.Footprints(box)
	}
	if p.err != nil {
		return make([]grid.Footprint, len(p.Inputs))
	}
	return p.known[key]
}

// shareMemory sets aside memory for the workers, and for the small inputs that all tasks share.
func (p *planner) shareMemory() error {
	for n, input := range p.Inputs {
		if input != nil && len(p.whole[n].Lattices) > 0 {
			p.open = append(p.open, n)
			p.chunks += input.ChunkBytes()
			p.reading += input.Scratch
		}
	}
	p.memory = p.budget.Memory
	p.writing = p.writingBytes(p.fileBytes()) + p.Tables
	worker := p.reading + p.writing
	if err := budget.Check("reading one chunk and writing one chunk or shard", p.chunks+worker, p.memory); err != nil {
		return err
	}
	p.room = max(p.memory-max(worker, p.memory/workersShare), p.chunks)

	// An input that is small beside both the memory and the output, such as a mask, is decoded once and kept.
	forShared := min(p.room/sharedShare, p.room-p.chunks)
	p.open = slices.DeleteFunc(p.open, func(n int) bool {
		reads := p.Inputs[n].Touched(p.whole[n])
		bytes := reads * p.Inputs[n].ChunkBytes()
		if bytes > min(forShared, p.Bytes()/sharedShare) {
			return false
		}
		p.feeds[n] = Feed{Shared: true, Memory: bytes, Reads: reads}
		forShared -= bytes
		p.room -= bytes
		p.memory -= bytes
		return true
	})
	return nil
}

// samples returns the footprints of some of the tasks that have a shape: those at 0, 1/3 and 2/3
// of each axis. One that needs more than these only has to move some chunks to a temporary file.
func (p *planner) samples(shape []int64) (samples [][]grid.Footprint) {
	for _, third := range []int64{0, 1, 2} {
		box := grid.Whole(slices.Clone(shape))
		for k, size := range p.Files.Shape {
			box.Start[k] = size / shape[k] * third / 3 * shape[k]
		}
		samples = append(samples, p.footprints(box.Meet(grid.Whole(p.Files.Shape))))
	}
	return samples
}

// chunksFor returns the most cells of a grid over input n that a task of some shape needs, among the samples.
func (p *planner) chunksFor(shape []int64, n int, chunks grid.Grid) (most int64) {
	most = 1 // an input that no sample reads still keeps a chunk for the tasks that do
	for _, footprints := range p.samples(shape) {
		most = max(most, chunks.Touched(footprints[n]))
	}
	return most
}

// held returns the bytes of the chunks that a task of some shape holds.
func (p *planner) held(shape []int64) (bytes int64) {
	for _, n := range p.open {
		bytes += p.chunksFor(shape, n, p.Inputs[n].Grid) * p.Inputs[n].ChunkBytes()
	}
	return bytes
}

// doubled returns a shape that takes half as many tasks to span axis k, or nil if it takes one. Its
// size there is the least multiple of a unit that does so, which makes the tasks about equal.
func (p *planner) doubled(shape, unit []int64, k int) []int64 {
	tasks := grid.CeilDiv(p.Files.Shape[k], shape[k])
	if tasks == 1 {
		return nil
	}
	longer := slices.Clone(shape)
	longer[k] = grid.CeilDiv(p.Files.Shape[k], grid.CeilDiv(tasks, 2)*unit[k]) * unit[k]
	return longer
}

// grown returns a multiple of a shape. It doubles that, from its last axis, until tasks have the
// wanted size or hold half the room. The other half lets a second task read while the first computes.
func (p *planner) grown(unit []int64, held func([]int64) int64) []int64 {
	shape := unit
	for k := range slices.Backward(shape) {
		for {
			longer := p.doubled(shape, unit, k)
			if longer == nil || grid.Volume(longer)*p.Width > p.budget.Task || held(longer) > p.room/2 {
				break
			}
			shape = longer
		}
	}
	return shape
}

// inOnePass returns a plan whose tasks share no chunk, if they fit the memory.
func (p *planner) inOnePass() *Plan {
	if p.held(p.Files.Cell) > p.room || slices.ContainsFunc(p.open, func(n int) bool { return p.whole[n].Sparse }) {
		return nil
	}
	shape := make([]int64, len(p.Files.Shape))
	for k := range shape {
		shape[k] = p.cleanSize(k)
	}
	if p.held(shape) > p.room {
		return nil
	}

	shape = p.grown(shape, p.held)
	held := p.held(shape)
	for _, n := range p.open {
		input := p.Inputs[n]
		own := p.chunksFor(shape, n, input.Grid) * input.ChunkBytes()
		p.feeds[n] = Feed{Memory: p.withMargin(own, held), Reads: input.Touched(p.whole[n])}
	}
	return &Plan{Final: p.pass(shape)}
}

// withMargin returns the memory for the cache of an input that takes own of the bytes that a sampled
// task holds. A task that was not sampled may need more.
func (p *planner) withMargin(own, held int64) int64 {
	margin := min(float64(p.room)/float64(max(held, 1)), maxMargin)
	return max(int64(float64(own)*margin), own)
}

func (p *planner) pass(shape []int64) *Pass {
	return &Pass{Job: *p.Job, Region: grid.Whole(p.Files.Shape), Task: shape, Feeds: p.feeds}
}

// cleanSize returns the least size along axis k at which tasks share no chunk.
//
// Where the axis runs along one of an input, that is a common multiple of the two sizes of chunk. A
// step that interleaves or strides can ask for a small multiple of that. A flip, a roll or a slice that is
// out of step with the chunks leaves only the whole axis.
func (p *planner) cleanSize(k int) int64 {
	file := p.Files.Cell[k]
	span := p.Files.Counts()[k] * file
	sizes := []int64{file}
	for _, n := range p.open {
		for _, chunk := range p.Inputs[n].Cell {
			for _, known := range sizes[:min(len(sizes), maxCommonMultiples)] {
				if multiple := chunk / ir.GCD(chunk, known); multiple < span/known {
					sizes = append(sizes, multiple*known)
				}
			}
		}
	}
	for _, known := range slices.Clone(sizes) {
		sizes = append(sizes, 2*known, 3*known, 4*known)
	}
	slices.Sort(sizes)
	for _, size := range slices.Compact(sizes) {
		if size < span && p.cutsCleanly(k, size) {
			return size
		}
	}
	return span
}

// maxCommonMultiples bounds the sizes that are combined with each size of chunk.
const maxCommonMultiples = 8

// cutsCleanly tries some of the cuts at multiples of a size along axis k, and reports whether the two
// sides of each need no chunk in common. If a cut that is not tried does, that chunk is only read twice.
func (p *planner) cutsCleanly(k int, size int64) bool {
	if len(p.open) == 0 {
		return true
	}
	all := grid.Whole(p.Files.Shape)
	last := grid.CeilDiv(all.Size[k], size) - 1
	for _, cut := range []int64{1, last, max(last-1, 1), min(2, last), max(last/2, 1)} {
		at := cut * size
		before := p.footprints(all.With(k, 0, at))
		after := p.footprints(all.With(k, at, all.Size[k]-at))
		for _, n := range p.open {
			if !p.Inputs[n].Apart(before[n], after[n]) {
				return false
			}
		}
	}
	return true
}

// onDemand is the plan for a gather, whose tasks cannot tell what they will need, and for a job in
// which even one file needs more of the inputs than memory holds. The tasks share a cache,
// which moves to a temporary file the chunks that memory cannot hold.
func (p *planner) onDemand() *Plan {
	for _, n := range p.open {
		extra := max(p.room-p.chunks, 0) / int64(len(p.open))
		p.feeds[n] = Feed{Shared: true, Memory: p.Inputs[n].ChunkBytes() + extra, Reads: p.Inputs[n].Touched(p.whole[n])}
	}
	return &Plan{Final: p.pass(p.grown(p.Files.Cell, func([]int64) int64 { return 0 }))}
}
