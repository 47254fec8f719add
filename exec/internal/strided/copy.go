package strided

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/internal/sys/parallel"
)

// A Copy is a scheduled nest.
type Copy struct {
	part           *part // nil if the nest is empty
	dst, src       span
	threads, tasks int
}

// Schedule chooses how to copy a nest.
func Schedule(n Nest, o kernel.Options) *Copy {
	if n.empty() {
		return &Copy{}
	}
	b := n.normalise()
	o.Footprint = max(o.Footprint, b.bytes())
	c := &Copy{part: newPart(b, o)}
	c.dst, c.src = b.spans()
	c.threads, c.tasks = o.Share(b.bytes(), c.part.blocks)
	return c
}

var errDoesNotFit = errors.New("a loop nest does not fit its buffers")

// Run copies to dst from src, which must not overlap it. Several goroutines may call it at once. It
// allocates nothing and starts no goroutine if the schedule has one thread.
func (c *Copy) Run(ctx context.Context, dst, src []byte) error {
	if !c.fits(dst, src) {
		return errDoesNotFit
	}
	if c.threads <= 1 {
		return parallel.Serial(ctx, c.tasks, func(_, task int) error { return c.runTask(task, dst, src) })
	}
	return parallel.Do(ctx, c.threads, c.tasks, func(_, task int) error { return c.runTask(task, dst, src) })
}

// Move is Run on the calling goroutine, for small copies in an inner loop. It panics on a fault,
// and if the nest does not fit.
func (c *Copy) Move(dst, src []byte) {
	if !c.fits(dst, src) {
		panic(errDoesNotFit)
	}
	if c.part != nil {
		c.moveBlocks(0, c.part.blocks, dst, src)
	}
}

// Streams reports whether the copy's stores bypass the cache.
func (c *Copy) Streams() bool { return c.part != nil && c.part.stream }

// NewTails returns a tail for each row of a copy that streams.
func (c *Copy) NewTails() kernel.Tails {
	return make(kernel.Tails, c.part.blocks/c.part.cols.chunks*len(c.part.dstRows))
}

// Continue is Move for a copy that streams, and whose rows the next call may continue. Their ends wait
// in tails, so the caller must flush those and fence.
func (c *Copy) Continue(dst, src []byte, tails kernel.Tails) {
	if !c.fits(dst, src) {
		panic(errDoesNotFit)
	}
	w := workers.Get().(*worker)
	c.part.move(w, dst, src, 0, c.part.blocks, tails, len(c.part.dstRows))
	w.release()
}

func (c *Copy) fits(dst, src []byte) bool { return c.dst.within(len(dst)) && c.src.within(len(src)) }

func (c *Copy) runTask(task int, dst, src []byte) error {
	c.moveBlocks(kernel.TaskStart(task, c.tasks, c.part.blocks), kernel.TaskStart(task+1, c.tasks, c.part.blocks), dst, src)
	return nil
}

func (c *Copy) moveBlocks(first, end int, dst, src []byte) {
	w := workers.Get().(*worker)
	tails := w.tailsFor(c.part)
	c.part.move(w, dst, src, first, end, tails, 0)
	if c.part.stream {
		tails.Flush(unsafe.Pointer(&dst[0]))
		c.part.set.Fence()
	}
	w.release()
}

// String describes the schedule.
func (c *Copy) String() string {
	if c.part == nil {
		return "nothing"
	}
	return fmt.Sprintf("%v; %s", c.part, english.Plural(c.threads, "thread", ""))
}
