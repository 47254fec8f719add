package rechunk

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/budget"
	"github.com/tlc/tlc/internal/files/chunked"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/sys/offheap"
	"github.com/tlc/tlc/internal/sys/parallel"
)

// A Crew is how one machine runs a pass. Unlike the plan, it depends on that machine.
type Crew struct {
	Lanes   int     // tasks that are under way at once
	Workers int     // in each lane
	Piece   []int64 // the box of files that a worker computes at once
	Memory  int64   // that all of that takes
}

const (
	// goodPieceBytes makes certifying a piece cheap beside encoding it.
	goodPieceBytes = 8 << 20
	// leastStreamBytes is the least memory that a program is run in.
	leastStreamBytes = 256 << 10
)

// Staff returns the crew for some of the tasks that fits a memory limit, in which one thread is paid for
// already. It has a worker for each thread, and some more who wait for storage.
func (p *Pass) Staff(tasks int64, threads, waiters int, memory int64) Crew {
	workers := int64(threads + waiters)
	c := Crew{Lanes: 1, Workers: 1, Piece: slices.Clone(p.Files.Cell)}
	fits := func(lanes, workers int) bool {
		return p.memoryOf(Crew{Lanes: lanes, Workers: workers, Piece: c.Piece}, threads) <= memory
	}

	// A piece is one file if nothing is certified for it. Otherwise it grows from its last axis.
	if p.Program != nil {
		spare := memory - p.memoryOf(c, threads)
		allTasks := tasks * grid.Volume(p.Task) * p.Width
		limit := min(goodPieceBytes, spare/4/workers, allTasks/workers)
		for k := range slices.Backward(c.Piece) {
			factor := min(limit/(grid.Volume(c.Piece)*p.Width), p.Task[k]/c.Piece[k])
			c.Piece[k] *= max(factor, 1)
		}
	}

	// Lanes are opened while they leave memory for two workers each. Two lanes let one compute while
	// the other waits for storage, and more are needed if a task has few pieces.
	pieces := grid.Whole(p.Task).Tiles(c.Piece)
	wantedLanes := min(max(grid.CeilDiv(workers, pieces), 2), tasks)
	for int64(c.Lanes) < wantedLanes && fits(c.Lanes+1, int(min(pieces, 2))) {
		c.Lanes++
	}
	for int64(c.Lanes*c.Workers) < workers && fits(c.Lanes, c.Workers+1) {
		c.Workers++
	}
	c.Memory = p.memoryOf(c, threads)
	return c
}

// memoryOf returns the memory that a crew takes, beyond what its first thread does.
func (p *Pass) memoryOf(c Crew, threads int) int64 {
	var shared, perLane int64
	perWorker := p.writingBytes(grid.Volume(c.Piece) * p.Width)
	for n, feed := range p.Feeds {
		if feed.Shared {
			shared += feed.Memory
		} else {
			perLane += feed.Memory
		}
		if feed.Reads > 0 {
			perWorker += p.Inputs[n].Scratch
		}
	}
	busy := int64(min(c.Lanes*c.Workers, threads))
	forThreads := busy*p.Tables + (busy-1)*budget.Thread
	return shared + forThreads + int64(c.Lanes)*(perLane+int64(c.Workers)*perWorker)
}

// An Errand is some tasks of a pass, and what it takes to run them. Its functions are called from several goroutines.
type Errand struct {
	Tasks []int64
	Crew
	// Readers has the bytes of each input that is not chunked.
	Readers []io.ReaderAt
	// Threads holds a token for each run of the program that is under way.
	Threads chan struct{}
	// Spill is the folder for chunks that memory cannot hold; empty means TMPDIR.
	Spill string

	// Write stores file n, from a view that holds its elements.
	Write func(ctx context.Context, n int64, from grid.View, scratch []byte) error
	// Has, if it is set, reports whether an earlier try has stored file n.
	Has func(ctx context.Context, n int64) (bool, error)
	// Overflow, if it is set, is told of each piece in which a cast made a finite value infinite or NaN.
	Overflow func(output int)
	// Advance is told of each number of bytes that has been stored, and Done of each task that is complete.
	Advance func(bytes int64)
	Done    func(ctx context.Context, task int64) error
}

// Run runs an errand. Every chunked input of the pass must have its Read function.
func (p *Pass) Run(ctx context.Context, e Errand) error {
	pass := *p
	if p.Program != nil {
		pass.Program = p.Program.WithThreads(1)
	}
	whole, err := pass.Footprints(p.Region)
	if err != nil {
		return err
	}
	// A failure in one lane ends the reads and writes of the others.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	lanes := make([]lane, e.Lanes)
	for k := range lanes {
		lanes[k] = lane{Pass: &pass, Errand: e, caches: make([]*chunked.Cache, len(p.Inputs)), desks: make([]offheap.Buffer, e.Workers)}
		lanes[k].Readers = slices.Clone(e.Readers)
		defer lanes[k].free()
	}

	// Each lane has a cache of its own for each chunked input, unless they all share one.
	for n, input := range p.Inputs {
		if input == nil {
			continue
		}
		var cache *chunked.Cache
		for k := range lanes {
			if k == 0 || !p.Feeds[n].Shared {
				cache = chunked.New(ctx, *input, chunked.Limits{Memory: p.Feeds[n].Memory, Loads: e.Workers, Folder: e.Spill})
				cache.Expect(whole[n])
				defer cache.Close()
			}
			lanes[k].caches[n] = cache
			lanes[k].Readers[n] = cache
		}
	}

	err = parallel.Do(ctx, len(lanes), len(e.Tasks), func(k, n int) error {
		err := lanes[k].runTask(ctx, e.Tasks[n])
		if err != nil {
			cancel(err)
		}
		return err
	})
	if err != nil {
		cancel(err)
	}
	return context.Cause(ctx)
}

// A lane runs one task at a time.
type lane struct {
	*Pass
	Errand
	caches []*chunked.Cache
	desks  []offheap.Buffer // for each worker, its piece and then its scratch
}

func (l *lane) free() {
	for k := range l.desks {
		_ = l.desks[k].Close() // a failure to unmap loses nothing
	}
}

func (l *lane) runTask(ctx context.Context, task int64) error {
	box := l.TaskBox(task)
	pieces := box.Tiles(l.Piece)
	first, err := l.firstMissing(ctx, box)
	if err != nil {
		return err
	}
	if first < pieces {
		if err := l.load(box); err != nil {
			return err
		}
	}
	err = parallel.Do(ctx, l.Workers, int(pieces-first), func(worker, n int) error {
		return l.makePiece(ctx, &l.desks[worker], box.Tile(l.Piece, first+int64(n)))
	})
	if err != nil {
		return err
	}
	return l.Done(ctx, task)
}

// firstMissing returns the first piece of a task that an earlier try has not stored in full.
func (l *lane) firstMissing(ctx context.Context, box grid.Box) (first int64, err error) {
	for ; l.Has != nil && first < box.Tiles(l.Piece); first++ {
		piece := box.Tile(l.Piece, first)
		for n := range l.Files.Touching(piece.Solid()) {
			if has, err := l.Has(ctx, n); !has || err != nil {
				return first, err
			}
		}
		l.Advance(piece.Len() * l.Width)
	}
	return first, nil
}

// load reads the chunks that a task needs, side by side.
func (l *lane) load(box grid.Box) error {
	footprints, err := l.Footprints(box)
	if err != nil {
		return err
	}
	for n, cache := range l.caches {
		if cache != nil && !l.Feeds[n].Shared {
			if err := cache.Restart(footprints[n]); err != nil {
				return err
			}
		}
	}
	return nil
}

// makePiece computes a box of whole files, and stores them.
func (l *lane) makePiece(ctx context.Context, desk *offheap.Buffer, piece grid.Box) error {
	largest := grid.Volume(l.Piece) * l.Width
	room, err := desk.Resize(largest + l.Scratch)
	if err != nil {
		return err
	}
	data := room[:piece.Len()*l.Width]
	scratch := room[largest:]
	if err := l.compute(ctx, data, piece); err != nil {
		return err
	}
	for n := range l.Files.Touching(piece.Solid()) {
		file := l.Files.Box(n)
		if file.Meet(piece).Len() != file.Len() {
			return fmt.Errorf("internal error: the chunk %v has more than one writer", file)
		}
		if err := l.Write(ctx, n, piece.Dense(data, l.Width), scratch); err != nil {
			return err
		}
		l.Advance(file.Len() * l.Width)
	}
	return nil
}

func (l *lane) compute(ctx context.Context, data []byte, piece grid.Box) error {
	if l.Program == nil {
		return l.caches[0].ReadBox(piece, data)
	}
	l.Threads <- struct{}{}
	defer func() { <-l.Threads }()
	program, err := l.programFor(piece)
	if err != nil {
		return err
	}
	options := tlc.StreamOptions{Memory: max(l.streamBytes(grid.Volume(l.Piece)*l.Width), leastStreamBytes), Overflow: l.Overflow}
	return program.RunAt(ctx, []io.WriterAt{memory(data)}, l.Readers, options)
}

// memory is an output that has room for all that is written to it.
type memory []byte

func (m memory) WriteAt(p []byte, offset int64) (int, error) { return copy(m[offset:], p), nil }
