package filejob

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/budget"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/sys/parallel"
)

// A task is a pass, and the place of each of its outputs.
type task struct {
	*Pass
	outputs []io.WriterAt
	names   []string // of the outputs that are kept, for warnings
	size    int64    // of the outputs
	inOrder bool     // some output can only be written from start to end
}

func newTask(pass *Pass) *task {
	count := 1
	if pass.Plan != nil {
		count = len(pass.Plan.Outputs())
	}
	return &task{Pass: pass, outputs: make([]io.WriterAt, count), names: make([]string, count)}
}

// tasksFor returns one task for each pass that the files need, in the order of their products.
func tasksFor(files []*output) (tasks []*task) {
	byPass := map[*Pass]*task{}
	for _, file := range files {
		for n, p := range file.products {
			t := byPass[p.Pass]
			if t == nil {
				t = newTask(p.Pass)
				byPass[p.Pass] = t
				tasks = append(tasks, t)
			}
			t.outputs[p.Output] = file.data(n)
			t.names[p.Output] = catalog.Printable(p.Name)
			t.size += p.size()
			t.inOrder = t.inOrder || file.inOrder()
		}
	}
	return tasks
}

// leastBlocks is the memory for its blocks that a pass has beside the chunks that it reads.
const leastBlocks = 4 << 20

// need returns the least room that a pass runs in, or 0 if any will do.
func (p *Pass) need() int64 {
	if reading := catalog.LeastRoom(p.read()...); reading > 0 {
		return reading + leastBlocks
	}
	return 0
}

// checkRoom fails if the memory limit cannot hold one chunk of each input of a pass.
func (s *Session) checkRoom(p *Pass) error {
	need := p.need()
	if need == 0 {
		return nil
	}
	return budget.Check("reading one chunk of "+describe(p.read()), need, s.limit.Room()-s.files.Piped())
}

// smallTask is the size of output under which a task is not worth sharing among threads.
const smallTask = 4 << 20

// runAll runs the large tasks one by one, and then the small ones side by side.
func (s *Session) runAll(ctx context.Context, tasks []*task) error {
	threads, room := s.share(0)
	var small []*task
	for _, t := range tasks {
		if len(tasks) > 1 && t.size < smallTask && !t.inOrder && t.need() <= room/int64(threads) {
			small = append(small, t)
			continue
		}
		if err := s.runAlone(ctx, t); err != nil {
			return err
		}
	}
	workers := min(threads, len(small))
	return parallel.Do(ctx, workers, len(small), func(_, n int) error {
		return s.run(ctx, small[n], 1, room/int64(workers))
	})
}

// runAlone gives a task all the threads and the room.
func (s *Session) runAlone(ctx context.Context, t *task) error {
	if err := s.checkRoom(t.Pass); err != nil {
		return err
	}
	threads, room := s.share(t.need())
	return s.run(ctx, t, threads, room)
}

// run makes a task's outputs with some of the session's threads and room.
func (s *Session) run(ctx context.Context, t *task, threads int, room int64) error {
	if t.Plan == nil {
		return t.Inputs[0].CopyTo(ctx, metered{io.NewOffsetWriter(t.outputs[0], 0), &s.meter}, room)
	}

	// The inputs take what they must. Half of the rest goes to those that are buffered, and half to the plan's blocks.
	read := t.read()
	forBlocks := max(room-catalog.LeastRoom(read...), budget.LeastRoom)
	forInputs := int64(0)
	if slices.ContainsFunc(read, (*catalog.Tensor).IsBuffered) {
		forInputs = forBlocks / 2
		forBlocks -= forInputs
	}

	var reported int64
	options := tlc.StreamOptions{
		Memory:  forBlocks,
		InOrder: t.inOrder,
		Progress: func(done, _ int64) {
			s.meter.advance(done - reported)
			reported = done
		},
		Overflow: func(output int) {
			if name := t.names[output]; name != "" {
				s.Warn(fmt.Sprintf("a cast makes a finite value infinite or NaN in %s, from %s; with saturate=1 it gives the largest finite value",
					name, describe(read)))
			}
		},
	}
	return catalog.With(ctx, t.Inputs, t.Unread, forInputs, func(readers []io.ReaderAt) error {
		return t.Plan.WithThreads(threads).RunAt(ctx, t.outputs, readers, options)
	})
}

// A metered writer reports what passes through it as progress.
type metered struct {
	io.Writer
	meter *meter
}

func (m metered) Write(p []byte) (int, error) {
	n, err := m.Writer.Write(p)
	m.meter.advance(int64(n))
	return n, err
}
