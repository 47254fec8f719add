// Package parallel shares numbered tasks among goroutines, and turns memory faults into errors.
package parallel

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// A FaultError reports memory that could not be read or written, as when a mapped file shrinks
// or its disk is full.
type FaultError struct{ Addr uintptr }

func (e *FaultError) Error() string { return fmt.Sprintf("memory fault at address %#x", e.Addr) }

// Do calls work once for each task in [0, tasks), on at most workers goroutines, of which the
// caller's is one. Each has its own worker number in [0, workers), and takes the next task when it
// is free. Do stops at the first error, memory fault or cancellation, and returns it once every
// goroutine has ended. Any other panic in work is raised again in the caller.
//
// With one worker Do allocates nothing, but a closure passed to it is on the heap: a caller that
// must not allocate keeps its closure, or calls Serial.
func Do(ctx context.Context, workers, tasks int, work func(worker, task int) error) error {
	workers = min(workers, tasks)
	if workers <= 1 {
		return Serial(ctx, tasks, work)
	}
	c := &crew{tasks: int64(tasks), work: work}
	for worker := 1; worker < workers; worker++ {
		c.running.Go(func() { c.serve(ctx, worker) })
	}
	c.serve(ctx, 0)
	c.running.Wait()
	if c.panicked != nil {
		panic(c.panicked)
	}
	return c.err
}

// Serial is Do with one worker. It lets work stay on the caller's stack.
func Serial(ctx context.Context, tasks int, work func(worker, task int) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			fault, ok := r.(interface{ Addr() uintptr })
			if !ok {
				panic(r)
			}
			err = &FaultError{fault.Addr()}
		}
	}()
	for task := range tasks {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := work(0, task); err != nil {
			return err
		}
	}
	return nil
}

// A crew is the state that the goroutines of one Do share.
type crew struct {
	tasks   int64
	work    func(worker, task int) error
	next    atomic.Int64
	running sync.WaitGroup

	stopped  sync.Once
	err      error
	panicked any
}

func (c *crew) serve(ctx context.Context, worker int) {
	defer func() {
		if r := recover(); r != nil {
			c.stop(nil, r)
		}
	}()
	err := Serial(ctx, 1, func(_, _ int) error {
		for task := c.next.Add(1) - 1; task < c.tasks; task = c.next.Add(1) - 1 {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := c.work(worker, int(task)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		c.stop(err, nil)
	}
}

// stop withdraws the tasks that nobody has taken, and keeps the first reason.
func (c *crew) stop(err error, panicked any) {
	c.next.Store(c.tasks)
	c.stopped.Do(func() { c.err, c.panicked = err, panicked })
}
