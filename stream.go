package tlc

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/tlc/tlc/exec"
)

// StreamOptions give [Plan.RunAt] a memory limit and a progress function, and can make it write in
// order. The zero value allows 1 GiB.
type StreamOptions = exec.StreamOptions

// RunAt computes the outputs block by block, so that no tensor has to fit in memory. Each reader and
// writer holds one tensor's bytes from offset 0; io.NewSectionReader and io.NewOffsetWriter skip a
// file's header. An output whose writer is nil is skipped. An output must not share storage with an input.
//
// Every index from an input is checked before the first write. Readers are called from several
// goroutines at once, and writers from one at a time. An *os.File, or a section of one, is mapped
// if it fits the limit. An input that turns out too short is an error; one that changes in any
// other way during the run is not noticed.
func (p *Plan) RunAt(ctx context.Context, outputs []io.WriterAt, inputs []io.ReaderAt, options StreamOptions) error {
	if len(outputs) > 0 && !slices.ContainsFunc(outputs, func(w io.WriterAt) bool { return w != nil }) {
		return fmt.Errorf("the plan needs a writer for at least one of its %d outputs", len(outputs))
	}
	return p.runAt(ctx, outputs, inputs, options)
}

func (p *Plan) runAt(ctx context.Context, outputs []io.WriterAt, inputs []io.ReaderAt, options StreamOptions) error {
	if err := cmp.Or(p.check(), checkContext(ctx)); err != nil {
		return err
	}
	if err := p.runner.AcceptAt(outputs, inputs, options); err != nil {
		return err
	}
	if err := p.settle(ctx, inputs); err != nil {
		return err
	}
	if err := p.runner.RunAt(ctx, outputs, inputs, options); err != nil {
		return p.explain(err, inputs)
	}
	return nil
}

// CheckAt finds every error in the data of the inputs that [Plan.RunAt] would, and computes no output.
func (p *Plan) CheckAt(ctx context.Context, inputs []io.ReaderAt, options StreamOptions) error {
	if err := p.check(); err != nil {
		return err
	}
	return p.runAt(ctx, make([]io.WriterAt, len(p.outputs)), inputs, options)
}

// A ByteRange is the Length bytes of an input that start at Offset.
type ByteRange = exec.ByteRange

// ReadGap is the widest hole, in bytes, that [Plan.RunAt] reads across rather than make another
// call. So it reads nothing outside Reads(ReadGap), and uses nothing outside Reads(0).
const ReadGap = exec.ReadGap

// Reads lists the bytes of each input that the plan needs, in order, with holes of up to gap bytes
// filled. With [Plan.Box] it tells what to send to a worker that computes one box of an output.
//
// The list is exact for strided reads. For a gather it covers the whole range that the index can
// take, which for an index from an input may be everything.
func (p *Plan) Reads(gap int64) [][]ByteRange {
	if p.check() != nil {
		return nil
	}
	return p.runner.Reads(gap)
}
