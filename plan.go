package tlc

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/exec"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// A ClaimError says that a program cannot run, because an assert, the range of a pull or the
// bijection of a reindex is refuted.
type ClaimError = certify.ClaimError

// A Plan is a program at known types and shapes, certified and scheduled. It never changes, so
// goroutines may share it.
type Plan struct {
	graph           *ir.Graph
	certified       *certify.Plan
	runner          *exec.Runner
	threads         int
	inputs, outputs []tensor.Spec
	// undecided is set if some claim must be evaluated before each run.
	undecided *certify.Result
}

// Bind fixes the inputs' types and shapes, then fuses, certifies and schedules the program.
func (p *Program) Bind(inputs ...tensor.Spec) (*Plan, error) {
	inputs = slices.Clone(inputs)
	specs := make([]*tensor.Spec, len(inputs))
	for i := range inputs {
		inputs[i].Shape, specs[i] = slices.Clone(inputs[i].Shape), &inputs[i]
	}
	if names := p.Inputs(); len(inputs) != len(names) {
		return nil, fmt.Errorf("the program has the inputs %v, but %d are given", names, len(inputs))
	}
	subject, err := p.subject(specs)
	if err != nil {
		return nil, err
	}
	for i, input := range subject.Graphs[0].Inputs {
		if inputs[i].Type = cmp.Or(inputs[i].Type, input.Node.Type); !inputs[i].Type.Known() {
			return nil, fmt.Errorf("input %s needs an element type", input.Name)
		}
	}
	return newPlan(subject, inputs, 0)
}

func newPlan(subject certify.Subject, inputs []tensor.Spec, threads int) (*Plan, error) {
	result, err := certify.Certify(subject)
	if err != nil {
		return nil, err
	}
	plan := &Plan{graph: subject.Graphs[0], certified: result.Plan, threads: threads, inputs: inputs}
	for _, claim := range result.Claims {
		switch claim.Verdict {
		case certify.Refuted:
			return nil, &ClaimError{Claim: claim}
		case certify.Undecided:
			plan.undecided = result
		}
	}
	for _, output := range plan.graph.Outputs {
		spec := tensor.Spec{Type: output.Node.Type, Shape: make([]int, len(output.Node.Shape))}
		for k, size := range output.Node.Shape {
			spec.Shape[k] = int(size.Int)
		}
		plan.outputs = append(plan.outputs, spec)
	}
	plan.runner, err = exec.New(result.Plan, exec.Options{Threads: threads})
	return plan, err
}

// WithThreads returns the plan scheduled for at most n goroutines; 0 means GOMAXPROCS.
func (p *Plan) WithThreads(n int) *Plan {
	changed := *p
	// Scheduling fails only for what does not depend on the threads, and that has passed once.
	if runner, err := exec.New(p.certified, exec.Options{Threads: n}); err == nil {
		changed.runner, changed.threads = runner, n
	}
	return &changed
}

// Outputs describes the outputs, in order of declaration.
func (p *Plan) Outputs() []tensor.Spec {
	specs := slices.Clone(p.outputs)
	for i := range specs {
		specs[i].Shape = slices.Clone(specs[i].Shape)
	}
	return specs
}

// Notes says which claims were neither proved nor refuted. Each run evaluates those at every index
// before it writes, which is slow.
func (p *Plan) Notes() (notes []string) {
	if p.undecided != nil {
		for _, claim := range p.undecided.Claims {
			if claim.Verdict == certify.Undecided {
				notes = append(notes, fmt.Sprintf("line %d: %v; it is settled by evaluating it at every index", claim.Pos.Line, claim))
			}
		}
	}
	return notes
}

// Run returns new outputs. An output that moves nothing shares its input's buffer.
func (p *Plan) Run(ctx context.Context, inputs ...*tensor.Tensor) ([]*tensor.Tensor, error) {
	data, err := buffersOf(nil, "input", inputs, p.inputs)
	if err != nil {
		return nil, err
	}
	loops, err := p.certified.Loops()
	if err != nil {
		return nil, err
	}
	outputs, written := make([]*tensor.Tensor, len(p.outputs)), make([][]byte, len(p.outputs))
	for i, spec := range p.outputs {
		if source, ok := loops.Outputs[i].Unmoved(); ok {
			outputs[i], err = tensor.FromBytes(spec, data[source.Input])
		} else if outputs[i], err = tensor.New(spec); err == nil {
			written[i] = outputs[i].Bytes()
		}
		if err != nil {
			return nil, fmt.Errorf("output %s: %w", loops.Outputs[i].Name, err)
		}
	}
	if err := p.settle(ctx, readersOf(inputs)); err != nil {
		return nil, err
	}
	if err := p.runner.Run(ctx, written, data); err != nil {
		return nil, p.explain(err, readersOf(inputs))
	}
	return outputs, nil
}

// RunInto writes the outputs into the caller's tensors, which must overlap nothing else. On an
// error other than the context's, it has written nothing.
func (p *Plan) RunInto(ctx context.Context, outputs []*tensor.Tensor, inputs ...*tensor.Tensor) error {
	var room [2][4][]byte // so that a small run allocates nothing
	read, err := buffersOf(room[0][:0], "input", inputs, p.inputs)
	if err != nil {
		return err
	}
	written, err := buffersOf(room[1][:0], "output", outputs, p.outputs)
	if err != nil {
		return err
	}
	if p.undecided != nil {
		if err := p.settle(ctx, readersOf(inputs)); err != nil {
			return err
		}
	}
	if err := p.runner.Run(ctx, written, read); err != nil {
		return p.explain(err, readersOf(inputs))
	}
	return nil
}

// buffersOf appends the bytes of tensors, which must be as the plan wants them.
func buffersOf(to [][]byte, role string, tensors []*tensor.Tensor, want []tensor.Spec) ([][]byte, error) {
	if len(tensors) != len(want) {
		return nil, fmt.Errorf("the plan has %d %ss, but %d are given", len(want), role, len(tensors))
	}
	for i, t := range tensors {
		if t == nil || !t.Matches(want[i]) {
			return nil, fmt.Errorf("%s %d is %v, but the plan was bound for %v", role, i, t, want[i])
		}
		to = append(to, t.Bytes())
	}
	return to, nil
}

func (p *Plan) output(i int) (ir.Named, error) {
	if i < 0 || i >= len(p.outputs) {
		return ir.Named{}, fmt.Errorf("the plan has %d outputs, so there is no output %d", len(p.outputs), i)
	}
	return p.graph.Outputs[i], nil
}

// Box returns a certified plan for one box of one output: the elements from start, in a shape of size.
func (p *Plan) Box(output int, start, size []int) (*Plan, error) {
	whole, err := p.output(output)
	if err != nil {
		return nil, err
	}
	shape := p.outputs[output].Shape
	fits := len(start) == len(shape) && len(size) == len(shape)
	var slice ir.Slice
	for k := 0; fits && k < len(shape); k++ {
		fits = 0 <= start[k] && 0 <= size[k] && size[k] <= shape[k]-start[k]
		slice.Ranges = append(slice.Ranges, ir.Range{Start: ir.Int(int64(start[k])), Stride: ir.Int(1)})
	}
	if !fits {
		return nil, fmt.Errorf("a box of size %v at %v does not lie in output %s, which is %v", size, start, whole.Name, p.outputs[output])
	}
	box := &ir.Node{Step: slice, Args: []*ir.Node{whole.Node}, Shape: ir.Ints(size), Type: whole.Node.Type, Pos: whole.Node.Pos}
	g := *p.graph
	g.Nodes, g.Outputs = append(slices.Clip(g.Nodes), box), []ir.Named{{Name: whole.Name, Node: box}}
	return newPlan(certify.Subject{Graphs: []*ir.Graph{&g}}, p.inputs, p.threads)
}
