package blocks

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/tlc/tlc/exec/internal/engine"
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

func (j *Job) newPregathering(p *part, n int) (g *pregathering, fits bool) {
	a := p.accesses[n]
	g = &pregathering{Job: j, access: a, runs: a.runs(p.extents, 0)}
	runBytes := g.runs.length * a.width()
	room := min(int64(len(j.blocks))*j.blockLimit, math.MaxInt32)
	g.section = room/4*3/max(a.width(), 1) - g.runs.length
	if runBytes == 0 || runBytes > room/8 {
		return nil, false
	}
	// Sections are counted from one run before the input, where a run under a where may start.
	g.sections = grid.CeilDiv(a.buffer.Len.Int+g.runs.length, g.section)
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
	g.indices = j.partFor(p, n, startOf(a.index, g.runs))
	return g, true
}

// partFor returns a part of an expression that p's first n accesses are enough for, with only those that it needs.
func (j *Job) partFor(p *part, n int, e *ir.Expr) *part {
	needed := &part{extents: p.extents, staged: true}
	renumbered := map[int]*ir.Buffer{}
	var renumber func(*ir.Expr) *ir.Expr
	renumber = ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if e.Op != ir.Read || e.Buffer.IsLiteral() {
			return e
		}
		old := e.Buffer.Input - len(j.sources)
		if renumbered[old] == nil {
			a := p.accesses[:n][old]
			a.index = e.Args[0]
			a.jitter = renumber(a.jitter)
			own := *e.Buffer
			own.Input = len(j.sources) + len(needed.accesses)
			renumbered[old] = &own
			needed.accesses = append(needed.accesses, a)
		}
		return renumbered[old].At(e.Args[0])
	})
	needed.exprs = []*ir.Expr{renumber(e)}
	return needed
}

// cost estimates the three passes, and the read of their result.
func (g *pregathering) cost() float64 {
	runBytes := float64(g.runs.length * g.width())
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
	if g.requests, err = spool.Create(); err != nil {
		return nil, err
	}
	defer g.requests.Close()
	if g.answers, err = spool.Create(); err != nil {
		return nil, err
	}
	g.temporary = append(g.temporary, g.answers)

	for _, pass := range []func(context.Context) error{g.ask, g.answer, g.order} {
		if err := pass(ctx); err != nil {
			return nil, err
		}
	}
	size := g.runs.count * g.runs.length * g.width()
	return &source{name: g.source.name, reader: g.answers, size: size, gap: Gap}, nil
}

// A batch is some runs that follow each other, and where its lists start in the file of requests.
type batch struct {
	grid.Box
	first                    int64 // the number of its first run
	ends, positions, numbers int64
}

func (g *pregathering) batch(n int64) batch {
	b := batch{Box: g.batches.Box(n)}
	b.first = grid.Dot(b.Start, grid.Strides(g.batches.Shape))
	b.ends = 4*n*g.sections + 8*b.first
	b.positions = b.ends + 4*g.sections
	b.numbers = b.positions + 4*b.Len()
	return b
}

// ask is the first pass.
func (g *pregathering) ask(ctx context.Context) error {
	for n := range g.batches.Len() {
		b := g.batch(n)
		memory, err := g.memory.Resize(4*g.sections + requestBytes*b.Len())
		if err != nil {
			return err
		}
		starts, lists := memory[:8*b.Len()], memory[8*b.Len():]
		if err := g.findStarts(ctx, starts, b.Box); err != nil {
			return err
		}

		// A run that misses the input is never used, so any request will do for it.
		locate := func(run int) (section, position int64) {
			start := int64(binary.LittleEndian.Uint64(starts[8*run:]))
			start = min(max(start, -g.runs.length), g.buffer.Len.Int-1) + g.runs.length
			return start / g.section, start % g.section
		}
		ends := counts(lists[:4*g.sections])
		positions := counts(lists[4*g.sections:][:4*b.Len()])
		numbers := counts(lists[4*g.sections+4*b.Len():])
		clear(ends)
		for run := range int(b.Len()) {
			section, _ := locate(run)
			ends.next(int(section))
		}
		ends.accumulate()
		for run := range int(b.Len()) {
			section, position := locate(run)
			rank := ends.next(int(section))
			positions.set(rank, int(position))
			numbers.set(rank, run)
		}
		if _, err := g.requests.WriteAt(lists, b.ends); err != nil {
			return err
		}
	}
	return nil
}

// findStarts computes, a tile at a time, the int64 where each run of a batch starts.
func (g *pregathering) findStarts(ctx context.Context, starts []byte, b grid.Box) error {
	target := ir.Affine{Strides: grid.Strides(b.Size)}
	target.Offset = -grid.Dot(target.Strides, b.Start)
	shape := g.tileShape(g.indices, b.Size, target.Strides, 8)
	for n := range b.Tiles(shape) {
		tile := b.Tile(shape, n)
		exprs, buffers, err := g.stage(ctx, &g.scratch[0], g.indices, tile)
		if err != nil {
			return err
		}
		region := regionOf(tile, target, widened(exprs[0]), ir.Int(1))
		compiled, err := engine.Compile(ir.I64.Type(), []ir.Region{region}, g.engineOptions(1, 0))
		if err != nil {
			return err
		}
		if err := compiled.Run(ctx, starts, buffers); err != nil {
			return err
		}
	}
	return nil
}

// answer is the second pass.
func (g *pregathering) answer(ctx context.Context) error {
	width, runBytes := g.width(), g.runs.length*g.width()
	windowBytes := (g.section + g.runs.length) * width
	atOnce := max(windowBytes/3/(runBytes+4), 1) // requests that fit the rest of the memory
	memory, err := g.memory.Resize(windowBytes + atOnce*(runBytes+4))
	if err != nil {
		return err
	}
	window, positions, copies := memory[:windowBytes], counts(memory[windowBytes:][:4*atOnce]), memory[windowBytes+4*atOnce:]

	answered := make([]int64, g.batches.Len()) // how many requests of each batch
	for section := range g.sections {
		loaded := false
		for n := range answered {
			b := g.batch(int64(n))
			end := counts(make([]byte, 4))
			if _, err := g.requests.ReadAt(end, b.ends+4*section); err != nil {
				return err
			}
			for answered[n] < int64(end.at(0)) {
				if !loaded {
					err = g.source.read(window, (section*g.section-g.runs.length)*width)
					loaded = true
				}
				count := min(int64(end.at(0))-answered[n], atOnce)
				_, readErr := g.requests.ReadAt(positions[:4*count], b.positions+4*answered[n])
				if err := cmp.Or(err, readErr, ctx.Err()); err != nil {
					return err
				}
				for k := range count {
					copy(copies[k*runBytes:][:runBytes], window[int64(positions.at(int(k)))*width:])
				}
				if _, err := g.answers.WriteAt(copies[:count*runBytes], (b.first+answered[n])*runBytes); err != nil {
					return err
				}
				answered[n] += count
			}
		}
	}
	return nil
}

// order is the third pass.
func (g *pregathering) order(ctx context.Context) error {
	runBytes := g.runs.length * g.width()
	for n := range g.batches.Len() {
		b := g.batch(n)
		size := b.Len() * runBytes
		memory, err := g.memory.Resize(2*size + 4*b.Len())
		if err != nil {
			return err
		}
		bySection, inOrder, numbers := memory[:size], memory[size:2*size], counts(memory[2*size:])
		if err := cmp.Or(readAt(g.answers, bySection, b.first*runBytes), readAt(g.requests, numbers, b.numbers), ctx.Err()); err != nil {
			return err
		}
		for k := range b.Len() {
			copy(inOrder[int64(numbers.at(int(k)))*runBytes:][:runBytes], bySection[k*runBytes:])
		}
		if _, err := g.answers.WriteAt(inOrder, b.first*runBytes); err != nil {
			return err
		}
	}
	return nil
}

func readAt(r io.ReaderAt, p []byte, offset int64) error {
	_, err := r.ReadAt(p, offset)
	return err
}
