package blocks

import (
	"cmp"
	"context"
	"io"

	"github.com/tlc/tlc/exec/internal/engine"
	"github.com/tlc/tlc/exec/internal/frame"
	"github.com/tlc/tlc/internal/files/spool"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/sys/offheap"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/ir"
)

const (
	// maxWrite keeps each call short, so that progress is seen and cancellation is prompt.
	maxWrite = 8 << 20
	// detourGain is how many times as fast a detour through a temporary file must be.
	detourGain = 3
)

// Write computes an output, whose indices Check has accepted.
func (j *Job) Write(ctx context.Context, output int, w io.WriterAt) error {
	j.overflowed.Store(false)
	plan := j.plan.Outputs[output]
	if plan.Type.Size == 0 {
		return nil
	}
	for _, f := range frame.Of(nestsOf(plan.Regions)) {
		if err := j.writeFrame(ctx, plan.Type, f, w); err != nil {
			return err
		}
	}
	return nil
}

// Overflowed reports whether the last Write saw a cast make a finite value infinite or NaN.
func (j *Job) Overflowed() bool { return j.overflowed.Load() }

// A frameWriter makes one frame of an output.
type frameWriter struct {
	*Job
	frame   regionFrame
	parts   []*part
	element ir.Type
	width   int64
}

// bytes returns the length of the frame's stretch.
func (w *frameWriter) bytes() int64 { return (w.frame.End - w.frame.First) * w.width }

func (j *Job) writeFrame(ctx context.Context, element ir.Type, f regionFrame, output io.WriterAt) error {
	defer j.releaseTemporary()
	w := &frameWriter{Job: j, frame: f, element: element, width: int64(element.Size)}
	for _, nest := range f.Nests {
		r := regionOfNest(nest)
		p := j.partOf(r.Extents, r.Value)
		p.placement = place(r, f)
		if err := j.pregather(ctx, p); err != nil {
			return err
		}
		w.parts = append(w.parts, p)
	}
	return w.run(ctx, output)
}

// run chooses the blocks, and writes them.
func (w *frameWriter) run(ctx context.Context, output io.WriterAt) error {
	output = io.NewOffsetWriter(output, w.frame.First*w.width)
	shape, cost := w.blockShape(false)
	if w.options.InOrder {
		ordered, orderedCost := w.blockShape(true)
		if orderedCost > detourGain*cost {
			return w.detour(ctx, shape, output)
		}
		shape = ordered
	}
	return w.pipeline(ctx, shape, output)
}

// detour writes the frame to a temporary file, out of order, and copies that to the output.
func (w *frameWriter) detour(ctx context.Context, shape []int64, output io.WriterAt) error {
	file, err := spool.Create()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := w.pipeline(ctx, shape, file); err != nil {
		return err
	}
	_, err = spool.Copy(ctx, io.NewOffsetWriter(output, 0), file, w.bytes())
	return err
}

// pipeline fills one buffer while it writes the other.
func (w *frameWriter) pipeline(ctx context.Context, shape []int64, output io.WriterAt) error {
	all := grid.Whole(w.frame.Extents())
	written := make(chan error, 1)
	written <- nil
	for n := range all.Tiles(shape) {
		block := all.Tile(shape, n)
		data, err := w.blocks[n%int64(len(w.blocks))].Resize(grid.Volume(shape) * w.width)
		if err == nil {
			err = w.fill(ctx, data, block)
		}
		err = cmp.Or(<-written, err)
		if err != nil {
			return err
		}
		go func() { written <- w.store(ctx, output, data, block) }()
	}
	return <-written
}

// store writes a block's runs, less what of them lies outside the frame's stretch.
func (w *frameWriter) store(ctx context.Context, output io.WriterAt, data []byte, block grid.Box) error {
	f := w.frame
	r := runsOf(f.Pitches, block.Size, 1, 0)
	runBytes := r.length * w.width
	for n, start := range r.starts(f.Origin - f.First + grid.Dot(f.Pitches, block.Start)) {
		run := data[n*runBytes:][:runBytes]
		offset := start * w.width
		end := min(runBytes, w.bytes()-offset)
		for from := max(-offset, 0); from < end; from += maxWrite {
			piece := run[from:min(from+maxWrite, end)]
			_, err := output.WriteAt(piece, offset+from)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			w.advance(len(piece))
		}
	}
	return nil
}

// advance reports that some more bytes are written.
func (j *Job) advance(bytes int) {
	j.done += int64(bytes)
	if j.options.Progress != nil {
		j.options.Progress(j.done, j.total)
	}
}

// A task is a tile of a part, and where the part lies in the block.
type task struct {
	part   *part
	tile   grid.Box
	target ir.Affine
}

// fill computes a block.
func (w *frameWriter) fill(ctx context.Context, data []byte, block grid.Box) error {
	var direct, staged []task
	for _, p := range w.parts {
		target := p.within(block)
		for _, b := range p.clip(nil, grid.Whole(p.extents), block) {
			if !p.isStaged() {
				direct = append(direct, task{p, b, target})
				continue
			}
			shape := w.tileShape(p, b.Size, target.Strides, float64(w.width))
			for n := range b.Tiles(shape) {
				staged = append(staged, task{p, b.Tile(shape, n), target})
			}
		}
	}
	// The engine shares out the parts that need no reading, and keeps interleaved ones together.
	if err := w.compute(ctx, data, direct, &w.scratch[0], w.options.Threads); err != nil {
		return err
	}
	return parallel.Do(ctx, len(w.scratch), len(staged), func(worker, n int) error {
		return w.compute(ctx, data, staged[n:n+1], &w.scratch[worker], 1)
	})
}

// compute runs tasks that all have the same buffers: one that is staged, or any that are not.
func (w *frameWriter) compute(ctx context.Context, data []byte, tasks []task, scratch *offheap.Buffer, threads int) error {
	regions := make([]ir.Region, len(tasks))
	var buffers [][]byte
	for n, t := range tasks {
		exprs, staged, err := w.stage(ctx, scratch, t.part, t.tile)
		if err != nil {
			return err
		}
		regions[n] = regionOf(t.tile, t.target, exprs[0], ir.Int(1))
		buffers = staged
	}
	compiled, err := engine.Compile(w.element, regions, w.engineOptions(threads, int64(len(data))))
	if err != nil {
		return err
	}
	if err := compiled.Run(ctx, data, buffers); err != nil {
		return err
	}

	// Look for a cast that overflowed, until one is found.
	if !w.options.WatchCasts || w.Overflowed() {
		return nil
	}
	if len(tasks) == 1 && tasks[0].part.isStaged() {
		data = nil // most of the block is others', and they are still writing it
	}
	overflowed, err := compiled.Overflows(ctx, data, buffers)
	if overflowed {
		w.overflowed.Store(true)
	}
	return err
}
