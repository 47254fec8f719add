package blocks

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tlc/tlc/internal/files/spool"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/sys/offheap"
	"github.com/tlc/tlc/ir"
)

// A tile of a gather with short, scattered runs reads all of its input, so the job would read that
// once for each tile. Such a gather is done beforehand, into a temporary file that tiles then read in
// order. Its runs are taken in batches, and its input in sections, each of which fits the memory:
//
//  1. ask:    for each batch, find where the runs start, and file those requests by section
//  2. answer: for each section, read it, and copy out the runs that each batch has asked of it
//  3. order:  for each batch, put the runs back in the order in which they are used
//
// So the input is read once, and the indices once.

// pregatherGain is how many times as fast as tiles a gather must be if it is done beforehand.
const pregatherGain = 2

// pregather does those of p's gathers that gain by it, and makes their accesses strided.
func (j *Job) pregather(ctx context.Context, p *part) error {
	for n, a := range p.accesses {
		if a.strided || a.source.held {
			continue
		}
		g, fits := j.newPregathering(p, n)
		if !fits || g.cost()*pregatherGain > j.costInTiles(p, a) {
			continue
		}
		gathered, err := g.run(ctx)
		if err != nil {
			return err
		}
		place := g.runs.packed(g.runs.length)
		a.source = gathered
		a.strided = true
		a.origin = place.Offset
		a.slopes = place.Strides
		p.accesses[n] = a
	}
	return nil
}

// costInTiles estimates what a gather costs if each tile reads for itself.
func (j *Job) costInTiles(p *part, a access) float64 {
	shape := j.tileShape(p, p.extents, grid.Strides(p.extents), float64(a.width()))
	tiles := float64(grid.Whole(p.extents).Tiles(shape))
	return tiles * a.gatherCost(a.runs(shape, 0))
}

// A pregathering is one gather that is done beforehand.
type pregathering struct {
	*Job
	access
	indices *part // whose one expression gives the start of each run
	runs    runs

	batches  grid.Grid // cuts the index space of the runs into boxes that follow each other
	section  int64     // elements in a section
	sections int64

	// requests holds for each batch: where each section's requests end; the requests, as positions in
	// their sections; and for each, the number of its run within the batch. All have four bytes.
	requests, answers *spool.File
	memory            offheap.Buffer
}

// requestBytes is the memory that asking for a run takes: its start, its position and its number.
const requestBytes = 8 + 4 + 4

// newPregathering plans p's access n. It reports false if the memory is too small.
func (j *Job) newPregathering(p *part, n int) (g *pregathering, fits bool) {
	a := p.accesses[n]
	g = &pregathering{Job: j, access: a, runs: a.runs(p.extents, 0)}
	runBytes := g.runBytes()
	room := min(int64(len(j.blocks))*j.blockLimit, math.MaxInt32)
	if runBytes == 0 || runBytes > room/8 {
		return nil, false
	}

	// A section and the run that starts at its end take three quarters of the room. Sections are counted
	// from one run before the input, where a run under a where may start.
	g.section = room/4*3/a.width() - g.runs.length
	g.sections = grid.CeilDiv(a.buffer.Len.Int+g.runs.length, g.section)

	// A batch must fit both when its runs are asked for, and when they are put in order.
	batch := (room - 4*g.sections) / max(requestBytes, 2*runBytes+4)
	if batch < 1 {
		return nil, false
	}

	// The runs are counted by the outer axes, and a batch cuts those from the first.
	counts := slices.Repeat([]int64{1}, len(p.extents))
	for _, k := range g.runs.outer {
		counts[k] = p.extents[k]
	}
	g.batches = grid.Grid{Shape: counts, Cell: grid.Leading(counts, 0, batch).Size}
	g.indices = p.partFor(startOf(a.index, g.runs))
	return g, true
}

// partFor returns the part of another expression in p's accesses, with only those that it needs.
func (p *part) partFor(e *ir.Expr) *part {
	needed := &part{extents: p.extents}
	inputs := map[int]*ir.Buffer{} // by the number of the access in p
	var renumber func(*ir.Expr) *ir.Expr
	renumber = ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if !readsInput(e) {
			return e
		}
		n := e.Buffer.Input
		if inputs[n] == nil {
			a := p.accesses[n]
			a.index = e.Args[0]
			a.jitter = renumber(a.jitter)
			inputs[n] = asInput(e.Buffer, len(needed.accesses))
			needed.accesses = append(needed.accesses, a)
		}
		return inputs[n].At(e.Args[0])
	})
	needed.exprs = []*ir.Expr{renumber(e)}
	return needed
}

func (g *pregathering) runBytes() int64 { return g.runs.length * g.width() }

// cost estimates the three passes, and the read of their result.
func (g *pregathering) cost() float64 {
	runBytes := float64(g.runBytes())
	calls := 3 * float64(g.batches.Len()) * float64(g.sections)
	return float64(g.source.size) + float64(g.runs.count)*(itemCost+requestBytes+4*runBytes) + calls*readCall
}

// run returns the gathered runs, which the job releases when it finishes.
func (g *pregathering) run(ctx context.Context) (*source, error) {
	// The memory is that of the blocks, which are idle.
	err := errors.Join(g.blocks[0].Close(), g.blocks[1].Close())
	if err != nil {
		return nil, err
	}
	defer g.memory.Close()

	g.requests, err = spool.Create()
	if err != nil {
		return nil, err
	}
	defer g.requests.Close()
	g.answers, err = spool.Create()
	if err != nil {
		return nil, err
	}
	g.temporary = append(g.temporary, g.answers)

	for _, pass := range []func(context.Context) error{g.ask, g.answer, g.order} {
		if err := pass(ctx); err != nil {
			return nil, err
		}
	}
	size := g.runs.count * g.runBytes()
	return &source{name: g.source.name, reader: g.answers, size: size, gap: Gap}, nil
}
