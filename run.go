package tlc

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tlc/tlc/tensor"
)

// fewTensors is how many inputs or outputs a run can list without allocating.
const fewTensors = 4

// Run binds the program to its inputs and runs it. The program keeps up to 256 plans, so that inputs
// of types, shapes and strides that it has seen are not bound again.
func (p *Program) Run(ctx context.Context, inputs ...*tensor.Tensor) ([]*tensor.Tensor, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	plan := p.plans.find(inputs)
	if plan == nil {
		var err error
		plan, err = p.bindAndKeep(ctx, inputs)
		if err != nil {
			return nil, err
		}
	}
	return plan.Run(ctx, inputs...)
}

func (p *Program) bindAndKeep(ctx context.Context, inputs []*tensor.Tensor) (*Plan, error) {
	specs := make([]tensor.Spec, len(inputs))
	for i, input := range inputs {
		if !input.Type().Known() {
			return nil, fmt.Errorf("input %d is nil or has not been made", i)
		}
		specs[i] = input.Spec()
	}
	plan, err := p.BindContext(ctx, specs...)
	if err != nil {
		return nil, err
	}
	p.plans.add(inputs, plan)
	return plan, nil
}

// Run returns new outputs. An output that moves nothing shares its input's buffer.
//
// A plan that was bound for a row-major input takes one that is stored otherwise too, but copies it first.
func (p *Plan) Run(ctx context.Context, inputs ...*tensor.Tensor) ([]*tensor.Tensor, error) {
	if err := cmp.Or(p.check(), checkContext(ctx)); err != nil {
		return nil, err
	}
	var room [2][fewTensors][]byte
	read, err := p.appendInputs(room[0][:0], inputs)
	if err != nil {
		return nil, err
	}

	outputs := make([]*tensor.Tensor, len(p.outputs))
	written := room[1][:0]
	for i, spec := range p.outputs {
		if source, unmoved := p.unmoved[i]; unmoved {
			outputs[i], err = tensor.FromBytes(spec, read[source.Input])
			written = append(written, nil)
		} else {
			outputs[i], err = tensor.New(spec)
			written = append(written, outputs[i].Bytes())
		}
		if err != nil {
			return nil, fmt.Errorf("output %s: %w", p.graph.Outputs[i].Name, err)
		}
	}
	if err := p.run(ctx, written, read); err != nil {
		return nil, err
	}
	return outputs, nil
}

// RunInto writes the outputs into the caller's tensors, which must be row-major and overlap nothing
// else. On an error other than the context's, it has written nothing.
func (p *Plan) RunInto(ctx context.Context, outputs []*tensor.Tensor, inputs ...*tensor.Tensor) error {
	if err := cmp.Or(p.check(), checkContext(ctx)); err != nil {
		return err
	}
	var room [2][fewTensors][]byte
	read, err := p.appendInputs(room[0][:0], inputs)
	if err != nil {
		return err
	}
	written, err := p.appendOutputs(room[1][:0], outputs)
	if err != nil {
		return err
	}
	return p.run(ctx, written, read)
}

// RunBytes is RunInto for memory that no Tensor holds: each buffer is the Bytes of a tensor with the
// spec that the plan has for it.
func (p *Plan) RunBytes(ctx context.Context, outputs, inputs [][]byte) error {
	if err := cmp.Or(p.check(), checkContext(ctx)); err != nil {
		return err
	}
	if len(inputs) != len(p.inputs) {
		return fmt.Errorf("the plan has %d inputs, but %d are given", len(p.inputs), len(inputs))
	}
	return p.run(ctx, outputs, inputs)
}

func (p *Plan) run(ctx context.Context, outputs, inputs [][]byte) error {
	if p.undecided != nil {
		if err := p.settle(ctx, readersOf(inputs)); err != nil {
			return err
		}
	}
	if err := p.runner.Run(ctx, outputs, inputs); err != nil {
		return p.explain(err, readersOf(inputs))
	}
	return nil
}

// appendInputs appends the buffer of each input, stored as the plan reads it.
func (p *Plan) appendInputs(buffers [][]byte, inputs []*tensor.Tensor) ([][]byte, error) {
	if len(inputs) != len(p.inputs) {
		return nil, fmt.Errorf("the plan has %d inputs, but %d are given", len(p.inputs), len(inputs))
	}
	for i, input := range inputs {
		want := p.inputs[i]
		switch {
		case input.Matches(want):
		case want.IsRowMajor() && input.Type() == want.Type && slices.Equal(input.Shape(), want.Shape):
			input = input.RowMajor()
		default:
			return nil, fmt.Errorf("input %d is %v, but the plan was bound for %v", i, input, want)
		}
		buffers = append(buffers, input.Bytes())
	}
	return buffers, nil
}

// appendOutputs appends the buffer of each output, which must be as the plan writes it.
func (p *Plan) appendOutputs(buffers [][]byte, outputs []*tensor.Tensor) ([][]byte, error) {
	if len(outputs) != len(p.outputs) {
		return nil, fmt.Errorf("the plan has %d outputs, but %d are given", len(p.outputs), len(outputs))
	}
	for i, output := range outputs {
		if !output.Matches(p.outputs[i]) {
			return nil, fmt.Errorf("output %d is %v, but the plan was bound for %v", i, output, p.outputs[i])
		}
		buffers = append(buffers, output.Bytes())
	}
	return buffers, nil
}
