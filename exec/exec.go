// Package exec runs certified plans: it schedules each region for this processor, then moves the data.
package exec

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/exec/internal/engine"
	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/ir"
)

// Options say what a run may use.
type Options struct {
	Threads int // the most goroutines; 0 means GOMAXPROCS
}

// A Runner runs one plan in memory. Several goroutines may use it at once. The zero Runner cannot run.
type Runner struct {
	plan    *ir.Plan
	options engine.Options
	// schedule is called when the plan first runs in memory. One that runs by blocks schedules those instead.
	schedule func() ([]*engine.Output, error)
}

// An IndexError reports an element for which the data of an input gives an index that is out of
// range or, if Overflow, does not fit 64 bits.
type IndexError struct {
	Output   int   // position among the outputs
	Flat     int64 // row-major position of the output's first such element
	Overflow bool
}

func (e *IndexError) Error() string {
	return fmt.Sprintf("output %d: %v", e.Output, &engine.InvalidIndex{Flat: e.Flat, Overflow: e.Overflow})
}

var errNoPlan = errors.New("exec: the runner has no plan; make one with New")

// New returns the runner of a plan, for the best kernels that the processor runs and TLC_KERNELS allows.
func New(plan *certify.Plan, o Options) (*Runner, error) {
	loops, err := plan.Loops()
	if err != nil {
		return nil, err
	}
	kernels, err := kernel.Best()
	if err != nil {
		return nil, err
	}
	unscheduled := &Runner{plan: loops, options: engine.Options{Kernels: kernels}}
	return unscheduled.WithThreads(o.Threads), nil
}

// WithThreads returns a runner of the same plan that uses at most so many goroutines; 0 means GOMAXPROCS.
func (r *Runner) WithThreads(threads int) *Runner {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	other := &Runner{plan: r.plan, options: r.options}
	other.options.Threads = threads
	other.schedule = sync.OnceValues(other.compile)
	return other
}

// Unmoved returns the input that an output is, byte for byte, if there is one.
func (r *Runner) Unmoved(output int) (*ir.Buffer, bool) { return r.plan.Outputs[output].Unmoved() }

func (r *Runner) compile() (outputs []*engine.Output, err error) {
	for _, out := range r.plan.Outputs {
		compiled, err := engine.Compile(out.Type, out.Regions, r.options)
		if err != nil {
			return nil, fmt.Errorf("output %s: %w", out.Name, err)
		}
		outputs = append(outputs, compiled)
	}
	return outputs, nil
}

// Run computes the outputs from the inputs. Each buffer holds exactly its tensor's bytes, and no
// output overlaps another buffer. An output that is just an input's bytes may be nil, and is then
// skipped. If the error is not the context's or a memory fault, nothing was written.
func (r *Runner) Run(ctx context.Context, outputs, inputs [][]byte) error {
	if err := r.accept(outputs, inputs); err != nil {
		return err
	}
	scheduled, err := r.schedule()
	if err != nil {
		return err
	}
	for i, out := range scheduled {
		if err := out.Check(ctx, inputs); err != nil {
			return indexError(i, err)
		}
	}
	for i, out := range scheduled {
		if outputs[i] == nil {
			continue
		}
		if err := out.Run(ctx, outputs[i], inputs); err != nil {
			return err
		}
	}
	return nil
}

// indexError turns the engine's report of an invalid index into an [*IndexError].
func indexError(output int, err error) error {
	if invalid, ok := errors.AsType[*engine.InvalidIndex](err); ok {
		return &IndexError{output, invalid.Flat, invalid.Overflow}
	}
	return err
}

// accept checks the number, the lengths and the places of the buffers.
func (r *Runner) accept(outputs, inputs [][]byte) error {
	switch {
	case r == nil || r.plan == nil:
		return errNoPlan
	case len(inputs) != len(r.plan.Inputs):
		return fmt.Errorf("wrong number of inputs: got %d, want %d", len(inputs), len(r.plan.Inputs))
	case len(outputs) != len(r.plan.Outputs):
		return fmt.Errorf("wrong number of outputs: got %d, want %d", len(outputs), len(r.plan.Outputs))
	}
	for i, in := range r.plan.Inputs {
		if !holds(inputs[i], in.Len.Int, in.Type) {
			return fmt.Errorf("input %s has %d bytes; want %d elements of %d", in.Name, len(inputs[i]), in.Len.Int, in.Type.Size)
		}
	}
	for i := range r.plan.Outputs {
		out, elements := &r.plan.Outputs[i], int64(1)
		if outputs[i] == nil {
			if _, unmoved := out.Unmoved(); unmoved {
				continue
			}
		}
		for _, size := range out.Shape {
			elements *= size
		}
		if !holds(outputs[i], elements, out.Type) {
			return fmt.Errorf("output %s has %d bytes; want %d elements of %d", out.Name, len(outputs[i]), elements, out.Type.Size)
		}
		for k, input := range inputs {
			if overlap(outputs[i], input) {
				return fmt.Errorf("output %s overlaps input %s", out.Name, r.plan.Inputs[k].Name)
			}
		}
		for k, other := range outputs[:i] {
			if overlap(outputs[i], other) {
				return fmt.Errorf("output %s overlaps output %s", out.Name, r.plan.Outputs[k].Name)
			}
		}
	}
	return nil
}

func holds(data []byte, elements int64, t ir.Type) bool {
	bytes, fits := ir.Fold(ir.Mul, elements, int64(t.Size))
	return fits && bytes == int64(len(data))
}

func overlap(a, b []byte) bool {
	if len(a) == 0 || len(b) == 0 {
		return false
	}
	x, y := uintptr(unsafe.Pointer(&a[0])), uintptr(unsafe.Pointer(&b[0]))
	return x < y+uintptr(len(b)) && y < x+uintptr(len(a))
}

// Schedule describes how an output is computed, a line for each part of the work.
func (r *Runner) Schedule(output int) []string {
	if r.plan == nil {
		return nil
	}
	scheduled, _ := r.schedule() // A run reports the error.
	if output < 0 || output >= len(scheduled) {
		return nil
	}
	return strings.FieldsFunc(scheduled[output].String(), func(c rune) bool { return c == '\n' })
}
