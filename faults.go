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
	"github.com/tlc/tlc/tensor"
)

// An elementReader gives the reference evaluator elements of the inputs, and keeps the first failure.
type elementReader struct {
	inputs []io.ReaderAt
	err    error
}

func (r *elementReader) element(b *ir.Buffer, at int64) []byte {
	element := make([]byte, b.Type.Size)
	if n, err := r.inputs[b.Input].ReadAt(element, at*int64(len(element))); n < len(element) {
		r.err = cmp.Or(r.err, err)
	}
	return element
}

func readersOf(inputs []*tensor.Tensor) []io.ReaderAt {
	readers := make([]io.ReaderAt, len(inputs))
	for i, input := range inputs {
		readers[i] = bytes.NewReader(input.Bytes())
	}
	return readers
}

// settle evaluates the undecided claims. Nothing may be written before it has passed.
func (p *Plan) settle(ctx context.Context, inputs []io.ReaderAt) error {
	if p.undecided == nil {
		return nil
	}
	reader := elementReader{inputs: inputs}
	err := p.undecided.Settle(ctx, reader.element)
	return cmp.Or(reader.err, err)
}

// explain has the reference evaluator say which index from an input is at fault, and where it is.
func (p *Plan) explain(err error, inputs []io.ReaderAt) error {
	bad, ok := errors.AsType[*exec.IndexError](err)
	if !ok {
		return err
	}
	output, reader := p.graph.Outputs[bad.Output], elementReader{inputs: inputs}
	index, _ := ir.Fixed(ir.Unlinearize(ir.Int(bad.Flat), output.Node.Shape))
	_, traced := reference.Trace(output.Node, slices.Clone(index), reader.element)
	if fault, ok := errors.AsType[*reference.RangeError](traced); ok && reader.err == nil {
		return p.graph.Source.Errorf(fault.Node.Pos, "%w", fault)
	}
	return p.graph.Source.Errorf(output.Node.Pos, "at index %s of %s, an index computed from an input does not fit 64 bits",
		ir.ShapeString(ir.Ints(index)), output.Name)
}
