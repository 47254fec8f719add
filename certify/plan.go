package certify

import (
	"errors"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A Plan is a loop plan that the checker has accepted. Only this package makes one, and it holds
// its own copy of the loops, so nothing can change them after the proof.
type Plan struct {
	loops *ir.Plan
}

// Loops returns a copy of the certified loops. It fails for a Plan that this package did not make.
func (p *Plan) Loops() (*ir.Plan, error) {
	if p == nil || p.loops == nil {
		return nil, errors.New("the plan is not certified")
	}
	return clonePlan(p.loops), nil
}

// clonePlan copies a plan, down to its expressions and buffers.
func clonePlan(plan *ir.Plan) *ir.Plan {
	c := cloner{exprs: map[*ir.Expr]*ir.Expr{}, buffers: map[*ir.Buffer]*ir.Buffer{}}
	clone := &ir.Plan{Inputs: slices.Clone(plan.Inputs), Outputs: slices.Clone(plan.Outputs)}
	for i, input := range clone.Inputs {
		clone.Inputs[i] = c.buffer(input)
	}
	for i := range clone.Outputs {
		output := &clone.Outputs[i]
		output.Shape = slices.Clone(output.Shape)
		output.Regions = slices.Clone(output.Regions)
		for j := range output.Regions {
			region := &output.Regions[j]
			region.Extents = slices.Clone(region.Extents)
			region.Target.Strides = slices.Clone(region.Target.Strides)
			region.Value = c.expr(region.Value)
			region.Valid = c.expr(region.Valid)
		}
	}
	return clone
}

type cloner struct {
	exprs   map[*ir.Expr]*ir.Expr
	buffers map[*ir.Buffer]*ir.Buffer
}

func (c cloner) expr(e *ir.Expr) *ir.Expr {
	if len(e.Args) == 0 {
		leaf := *e
		return &leaf
	}
	if c.exprs[e] == nil {
		clone := *e
		clone.Args = make([]*ir.Expr, len(e.Args))
		for i, arg := range e.Args {
			clone.Args[i] = c.expr(arg)
		}
		if e.Buffer != nil {
			clone.Buffer = c.buffer(e.Buffer)
		}
		c.exprs[e] = &clone
	}
	return c.exprs[e]
}

func (c cloner) buffer(b *ir.Buffer) *ir.Buffer {
	if c.buffers[b] == nil {
		clone := *b
		clone.Len = c.expr(b.Len)
		clone.Values = slices.Clone(b.Values)
		c.buffers[b] = &clone
	}
	return c.buffers[b]
}
