package tlc

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/exec"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// A ClaimError says that a program cannot run, because an assert, the range of a pull or the
// bijection of a reindex is refuted.
type ClaimError = certify.ClaimError

// A Plan is a program at known types and shapes, certified and ready to run. It never changes, so
// goroutines may share it.
type Plan struct {
	graph           *ir.Graph
	runner          *exec.Runner
	threads         int
	inputs, outputs []tensor.Spec
	// unmoved has, for each output that is an input byte for byte, that input.
	unmoved map[int]*ir.Buffer
	// undecided is set if some claim must be evaluated before each run.
	undecided *certify.Result
}

// Bind fixes the inputs' types and shapes, then fuses and certifies the program.
func (p *Program) Bind(inputs ...tensor.Spec) (*Plan, error) {
	return p.BindContext(context.Background(), inputs...)
}

// BindContext is Bind, but gives up with the context's error once that has one.
func (p *Program) BindContext(ctx context.Context, inputs ...tensor.Spec) (*Plan, error) {
	if err := cmp.Or(p.check(), checkContext(ctx)); err != nil {
		return nil, err
	}
	if names := p.Inputs(); len(inputs) != len(names) {
		return nil, fmt.Errorf("the program has the inputs %v, but %d are given", names, len(inputs))
	}

	reserveStack(false)

	// The plan keeps the specs, so it gets copies.
	kept := make([]tensor.Spec, len(inputs))
	specs := make([]*tensor.Spec, len(inputs))
	for i, input := range inputs {
		kept[i] = input.Clone()
		specs[i] = &kept[i]
	}
	subject, err := p.boundSubject(specs)
	if err != nil {
		return nil, err
	}

	// A spec without a type takes the declared one.
	for i, input := range subject.Graph().Inputs {
		kept[i].Type = cmp.Or(kept[i].Type, input.Node.Type)
		if !kept[i].Type.Known() {
			return nil, fmt.Errorf("input %s needs an element type", input.Name)
		}
	}
	return newPlan(ctx, subject, kept, 0)
}

// bindingStack is the stack that binding a short program takes.
const bindingStack = 24 << 10

// reserveStack grows the goroutine's stack while it has few frames. The runtime decodes each frame to
// move it, so growing in the depths of the compiler takes a tenth of the time of binding. The frame
// is reserved on entry, and need not be touched.
//
//go:noinline
func reserveStack(touch bool) {
	if touch {
		var room [bindingStack]byte
		runtime.KeepAlive(&room)
	}
}

func newPlan(ctx context.Context, subject *goals.Subject, inputs []tensor.Spec, threads int) (*Plan, error) {
	result, err := certify.Certify(ctx, search, subject)
	if err != nil {
		return nil, err
	}
	plan := &Plan{graph: subject.Graph(), threads: threads, inputs: inputs, unmoved: map[int]*ir.Buffer{}}
	for _, claim := range result.Claims {
		switch claim.Verdict {
		case certify.Refuted:
			return nil, &ClaimError{Claim: claim}
		case certify.Undecided:
			plan.undecided = result
		}
	}

	plan.runner, err = exec.New(result.Plan, exec.Options{Threads: threads})
	if err != nil {
		return nil, err
	}

	// The specs come from the graph, since the loops may write the same bytes as words of another type.
	for i, output := range plan.graph.Outputs {
		spec := tensor.Spec{Type: output.Node.Type, Shape: make([]int, len(output.Node.Shape))}
		for axis, size := range output.Node.Shape {
			spec.Shape[axis] = int(size.Int)
		}
		plan.outputs = append(plan.outputs, spec)
		if source, unmoved := plan.runner.Unmoved(i); unmoved {
			plan.unmoved[i] = source
		}
	}
	return plan, nil
}

// WithThreads returns the plan scheduled for at most n goroutines; 0 means GOMAXPROCS.
func (p *Plan) WithThreads(n int) *Plan {
	if p.check() != nil || n == p.threads {
		return p
	}
	changed := *p
	changed.runner = p.runner.WithThreads(n)
	changed.threads = n
	return &changed
}

// Outputs describes the outputs, in order of declaration.
func (p *Plan) Outputs() []tensor.Spec {
	if p.check() != nil {
		return nil
	}
	specs := make([]tensor.Spec, len(p.outputs))
	for i, spec := range p.outputs {
		specs[i] = spec.Clone()
	}
	return specs
}

// Notes says which claims were neither proved nor refuted. Each run evaluates those at every index
// before it writes, which is slow.
func (p *Plan) Notes() []string {
	if p.check() != nil || p.undecided == nil {
		return nil
	}
	var notes []string
	for _, claim := range p.undecided.Claims {
		if claim.Verdict == certify.Undecided {
			notes = append(notes, fmt.Sprintf("line %d: %v; it is settled by evaluating it at every index", claim.Pos.Line, claim))
		}
	}
	return notes
}

func (p *Plan) output(i int) (ir.Named, error) {
	if err := p.check(); err != nil {
		return ir.Named{}, err
	}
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
	if !boxFits(start, size, p.outputs[output].Shape) {
		return nil, fmt.Errorf("a box of size %v at %v does not lie in output %s, which is %v", size, start, whole.Name, p.outputs[output])
	}

	// The box is a slice of the output, and the only output of a copy of the graph.
	var slice ir.Slice
	for _, first := range start {
		slice.Ranges = append(slice.Ranges, ir.Range{Start: ir.Int(int64(first)), Stride: ir.Int(1)})
	}
	box := &ir.Node{Step: slice, Args: []*ir.Node{whole.Node}, Shape: ir.Ints(size), Type: whole.Node.Type, Pos: whole.Node.Pos}
	graph := *p.graph
	graph.Nodes = append(slices.Clip(graph.Nodes), box)
	graph.Outputs = []ir.Named{{Name: whole.Name, Node: box}}
	return newPlan(context.Background(), goals.Of(&graph), p.inputs, p.threads)
}

func boxFits(start, size, shape []int) bool {
	if len(start) != len(shape) || len(size) != len(shape) {
		return false
	}
	for axis, length := range shape {
		if start[axis] < 0 || size[axis] < 0 || size[axis] > length-start[axis] {
			return false
		}
	}
	return true
}
