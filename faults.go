package tlc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/tlc/tlc/exec"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
)

var (
	errNoProgram = errors.New("the program is nil, or was not made by Parse or a Builder")
	errNoPlan    = errors.New("the plan is nil, or was not made by Bind")
	errNoContext = errors.New("the context is nil")
)

// check returns an error for a nil or zero program.
func (p *Program) check() error {
	if p == nil || p.syntax == nil {
		return errNoProgram
	}
	return nil
}

// check returns an error for a nil or zero plan.
func (p *Plan) check() error {
	if p == nil || p.runner == nil {
		return errNoPlan
	}
	return nil
}

// checkContext returns an error for a context that is nil or has ended.
func checkContext(ctx context.Context) error {
	if ctx == nil {
		return errNoContext
	}
	return ctx.Err()
}

// An elementReader gives the reference evaluator elements of the inputs, and keeps the first failure.
type elementReader struct {
	inputs []io.ReaderAt
	err    error
}

func (r *elementReader) element(b *ir.Buffer, at int64) []byte {
	element := make([]byte, b.Type.Size)
	n, err := r.inputs[b.Input].ReadAt(element, at*int64(len(element)))
	if n < len(element) {
		r.err = cmp.Or(r.err, err)
	}
	return element
}

func readersOf(inputs [][]byte) []io.ReaderAt {
	readers := make([]io.ReaderAt, len(inputs))
	for i, input := range inputs {
		readers[i] = bytes.NewReader(input)
	}
	return readers
}

// settle evaluates the undecided claims. Nothing may be written before it has passed.
func (p *Plan) settle(ctx context.Context, inputs []io.ReaderAt) error {
	if p.undecided == nil {
		return nil
	}
	return p.undecided.Settle(ctx, inputs)
}

// explain has the reference evaluator say which index from an input is at fault, and where it is.
func (p *Plan) explain(err error, inputs []io.ReaderAt) error {
	bad, ok := errors.AsType[*exec.IndexError](err)
	if !ok {
		return err
	}
	output := p.graph.Outputs[bad.Output]
	reader := elementReader{inputs: inputs}
	index, _ := ir.Fixed(ir.Unlinearize(ir.Int(bad.Flat), output.Node.Shape))
	_, traced := reference.Trace(output.Node, slices.Clone(index), reader.element)
	if fault, ok := errors.AsType[*reference.RangeError](traced); ok && reader.err == nil {
		return p.graph.Source.Errorf(fault.Node.Pos, "%w", fault)
	}
	return p.graph.Source.Errorf(output.Node.Pos, "at index %s of %s, an index computed from an input does not fit 64 bits",
		ir.ShapeString(ir.Ints(index)), output.Name)
}
