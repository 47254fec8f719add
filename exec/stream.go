package exec

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/tlc/tlc/exec/internal/blocks"
	"github.com/tlc/tlc/internal/grid"
)

// StreamOptions say how [Runner.RunAt] may work.
type StreamOptions struct {
	// Memory limits, in bytes, the buffers and the mapped input together. 0 means 1 GiB.
	Memory int64
	// InOrder makes each output's writes follow one another from offset 0, as a pipe needs. Where
	// that would make the reads very short, the output passes through a temporary file.
	InOrder bool
	// Progress, if it is set, is told how many bytes of the outputs are done. Calls do not overlap.
	Progress func(done, total int64)
	// Overflow, if it is set, is told once of each output in which a cast made a finite value
	// infinite or NaN. Calls do not overlap.
	Overflow func(output int)
}

const defaultMemory = 1 << 30

// RunAt computes the outputs block by block. Each reader and writer holds its tensor's bytes from
// offset 0, and an output whose writer is nil is skipped. Every index from an input is checked
// before the first write.
func (r *Runner) RunAt(ctx context.Context, outputs []io.WriterAt, inputs []io.ReaderAt, o StreamOptions) (err error) {
	if err := r.AcceptAt(outputs, inputs, o); err != nil {
		return err
	}
	wanted := make([]bool, len(outputs))
	for i, w := range outputs {
		wanted[i] = w != nil
	}
	job := blocks.Start(r.plan, inputs, wanted, blocks.Options{
		Kernels: r.options.Kernels, Threads: r.options.Threads,
		Memory: cmp.Or(o.Memory, defaultMemory), InOrder: o.InOrder, Progress: o.Progress, WatchCasts: o.Overflow != nil,
	})
	defer func() { err = job.Finish(err) }()

	for i := range outputs {
		if err := job.Check(ctx, i); err != nil {
			return indexError(i, err)
		}
	}
	for i, w := range outputs {
		if !wanted[i] {
			continue
		}
		if err := job.Write(ctx, i, w); err != nil {
			return err
		}
		if job.Overflowed() {
			o.Overflow(i)
		}
	}
	return nil
}

// AcceptAt fails if [Runner.RunAt] would refuse its arguments.
func (r *Runner) AcceptAt(outputs []io.WriterAt, inputs []io.ReaderAt, o StreamOptions) error {
	lacksReader := func(input io.ReaderAt) bool { return input == nil || isNilPointer(input) }
	switch {
	case r == nil || r.plan == nil:
		return errNoPlan
	case len(inputs) != len(r.plan.Inputs) || slices.ContainsFunc(inputs, lacksReader):
		return fmt.Errorf("the plan needs a reader for each of its %d inputs", len(r.plan.Inputs))
	case len(outputs) != len(r.plan.Outputs) || slices.ContainsFunc(outputs, isNilPointer):
		return fmt.Errorf("the plan needs a writer for each of its %d outputs", len(r.plan.Outputs))
	case o.Memory < 0:
		return fmt.Errorf("the memory limit %d is negative", o.Memory)
	}
	return nil
}

// isNilPointer reports whether an interface holds a nil pointer, such as the file of a failed os.Open.
func isNilPointer[T any](value T) bool {
	held := reflect.ValueOf(value)
	return held.Kind() == reflect.Pointer && held.IsNil()
}

// Footprint bounds the elements that the plan reads of an input, which is a row-major array of a
// shape with elements of width bytes.
func (r *Runner) Footprint(input int, shape []int64, width int64) grid.Footprint {
	return blocks.Footprint(r.plan, input, shape, width)
}

// A ByteRange is a stretch of an input.
type ByteRange = blocks.Range

// ReadGap is the widest hole, in bytes, between two stretches that [Runner.RunAt] reads as one.
const ReadGap = blocks.Gap

// Reads lists what the plan reads of each input, in order, with holes of up to gap bytes filled.
func (r *Runner) Reads(gap int64) [][]ByteRange {
	if r == nil || r.plan == nil {
		return nil
	}
	return blocks.Ranges(r.plan, max(gap, 0))
}
