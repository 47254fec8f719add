package blocks

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/ir"
)

// These are the three passes of a pregathering.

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
		g.fileBySection(lists, starts)
		if _, err := g.requests.WriteAt(lists, b.ends); err != nil {
			return err
		}
	}
	return nil
}

// fileBySection sorts the runs of a batch by counting, and makes its three lists of requests.
func (g *pregathering) fileBySection(lists, starts []byte) {
	count := len(starts) / 8
	ends := counts(lists[:4*g.sections])
	positions := counts(lists[len(ends):][:4*count])
	numbers := counts(lists[len(ends)+len(positions):])

	// A run that misses the input is never used, so any request will do for it.
	locate := func(run int) (section, position int) {
		start := int64(binary.LittleEndian.Uint64(starts[8*run:]))
		start = min(max(start, -g.runs.length), g.buffer.Len.Int-1) + g.runs.length
		return int(start / g.section), int(start % g.section)
	}

	clear(ends)
	for run := range count {
		section, _ := locate(run)
		ends.next(section)
	}
	ends.accumulate()
	for run := range count {
		section, position := locate(run)
		rank := ends.next(section)
		positions.set(rank, position)
		numbers.set(rank, run)
	}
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
		if err := g.computeStarts(ctx, starts, regionOf(tile, target, exprs[0], ir.Int(1)), buffers); err != nil {
			return err
		}
	}
	return nil
}

// answer is the second pass.
func (g *pregathering) answer(ctx context.Context) error {
	windowBytes := (g.section + g.runs.length) * g.width()
	atOnce := max(windowBytes/3/(4+g.runBytes()), 1) // requests that fit the rest of the memory
	memory, err := g.memory.Resize(windowBytes + atOnce*(4+g.runBytes()))
	if err != nil {
		return err
	}
	a := answering{
		pregathering: g,
		window:       memory[:windowBytes],
		positions:    memory[windowBytes:][:4*atOnce],
		copies:       memory[windowBytes+4*atOnce:],
		answered:     make([]int64, g.batches.Len()),
	}
	for section := range g.sections {
		a.isLoaded = false
		for n := range g.batches.Len() {
			if err := a.answerBatch(ctx, section, n); err != nil {
				return err
			}
		}
	}
	return nil
}

// An answering is the second pass on its way through the sections.
type answering struct {
	*pregathering
	window    []byte  // the current section
	isLoaded  bool    // a section is read only once something is asked of it
	positions counts  // of some requests
	copies    []byte  // their answers
	answered  []int64 // how many requests of each batch
}

// answerBatch copies out the runs that batch n asks of the current section.
func (a *answering) answerBatch(ctx context.Context, section, n int64) error {
	b := a.batch(n)
	ends := make(counts, 4)
	if err := readAt(a.requests, ends, b.ends+4*section); err != nil {
		return err
	}
	end := int64(ends.at(0))
	width, runBytes := a.width(), a.runBytes()
	if a.answered[n] < end && !a.isLoaded {
		if err := a.source.read(a.window, (section*a.section-a.runs.length)*width); err != nil {
			return err
		}
		a.isLoaded = true
	}

	for a.answered[n] < end {
		first := a.answered[n]
		count := min(end-first, int64(len(a.positions)/4))
		err := readAt(a.requests, a.positions[:4*count], b.positions+4*first)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for k := range count {
			copy(a.copies[k*runBytes:][:runBytes], a.window[int64(a.positions.at(int(k)))*width:])
		}
		if _, err := a.answers.WriteAt(a.copies[:count*runBytes], (b.first+first)*runBytes); err != nil {
			return err
		}
		a.answered[n] += count
	}
	return nil
}

// order is the third pass.
func (g *pregathering) order(ctx context.Context) error {
	runBytes := g.runBytes()
	for n := range g.batches.Len() {
		b := g.batch(n)
		size := b.Len() * runBytes
		memory, err := g.memory.Resize(2*size + 4*b.Len())
		if err != nil {
			return err
		}
		bySection, inOrder := memory[:size], memory[size:2*size]
		numbers := counts(memory[2*size:])
		answersErr := readAt(g.answers, bySection, b.first*runBytes)
		numbersErr := readAt(g.requests, numbers, b.numbers)
		if err := cmp.Or(answersErr, numbersErr, ctx.Err()); err != nil {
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
