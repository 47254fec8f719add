package recipe

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/filejob"
	"github.com/tlc/tlc/ir"
)

// A composer makes the passes for values.
type composer struct {
	source *ir.Source
	plans  map[string]*sharedPlan // by the key of an outline
	ids    map[any]int            // a number for each bound rule, and for the text of each spec
	specs  map[*value]int
}

type sharedPlan struct {
	plan *tlc.Plan
	// These are nil if the plan may read anything.
	reads  [][]tlc.ByteRange // of each input
	unread []bool
}

func newComposer(r *Recipe) *composer {
	return &composer{source: r.syntax.Source, plans: map[string]*sharedPlan{}, ids: map[any]int{}, specs: map[*value]int{}}
}

func (c *composer) id(of any) int {
	if _, seen := c.ids[of]; !seen {
		c.ids[of] = len(c.ids)
	}
	return c.ids[of]
}

// specID numbers the specs of inputs. One may be met again for each piece of an output.
func (c *composer) specID(v *value) int {
	if _, seen := c.specs[v]; !seen {
		var text strings.Builder
		writeSpec(&text, v.spec)
		c.specs[v] = c.id(text.String())
	}
	return c.specs[v]
}

// key returns a text that two outlines share only if they give the same program on the same specs.
func (c *composer) key(o *outline) string {
	var key []byte
	write := func(numbers ...int) {
		for _, n := range numbers {
			key = append(strconv.AppendInt(key, int64(n), 36), ' ')
		}
		key = append(key, ';')
	}
	for _, v := range o.parts {
		write(int(v.kind))
		switch {
		case v.kind == copiesValue:
			continue
		case o.isInput(v):
			write(c.specID(v))
		case v.kind == applicationValue:
			write(c.id(v.rule))
		}
		write(o.window(v).start)
		write(v.index...)
		write(each(o.args(v), o.place)...)
	}
	return string(key)
}

// product returns what makes a final tensor, which is a plain copy or a pass with a certified plan;
// and the outline whose inputs are the pass's.
func (c *composer) product(ctx context.Context, t item) (filejob.Product, *outline, error) {
	if v := t.value.firstCopy(); v.kind == storedValue {
		return filejob.Copy(t.name, v.stored.Pass.Inputs[0]), outlineOf(allMembers, t.value), nil
	}
	o, err := c.narrowOutline(ctx, t.value)
	var pass *filejob.Pass
	if err == nil {
		pass, err = c.pass(ctx, o)
	}
	if err != nil {
		return filejob.Product{}, nil, fmt.Errorf("%w\nfor the tensor %v", err, t)
	}
	return filejob.Product{Name: t.name, Spec: pass.Plan.Outputs()[0], Pass: pass}, o, nil
}

// narrowOutline returns the outline of a value, with only those members of each tall stack that it needs.
// Otherwise k pieces of a stack of k would have k inputs each. A plan that takes the stacks as inputs
// says which of their bytes are read.
func (c *composer) narrowOutline(ctx context.Context, v *value) (*outline, error) {
	open := outlineOf(leftOpen, v)
	if !slices.ContainsFunc(open.inputs, func(input *value) bool { return input.kind == stackValue }) {
		return open, nil
	}
	probe, err := c.plan(ctx, open)
	if err != nil {
		return nil, err
	}

	windows := map[*value]window{}
	for n, stack := range open.inputs {
		if stack.kind == stackValue {
			windows[stack] = probe.windowOf(n, stack)
		}
	}
	return outlineOf(func(stack *value) window {
		if w, found := windows[stack]; found {
			return w
		}
		return allMembers(stack) // it lies inside a member of another
	}, v), nil
}

// windowOf returns the members of a stack, which is input n, that the plan reads; or if none, the first.
func (p *sharedPlan) windowOf(n int, stack *value) window {
	memberBytes := int64(stack.spec.Len() / len(stack.args) * stack.spec.Type.Size)
	switch {
	case p.reads == nil || memberBytes == 0:
		return allMembers(stack)
	case len(p.reads[n]) == 0:
		return window{0, 1}
	}
	first, last := p.reads[n][0], p.reads[n][len(p.reads[n])-1]
	return window{int(first.Offset / memberBytes), int((last.Offset+last.Length-1)/memberBytes) + 1}
}

// pass returns the pass that runs an outline's program on its stored tensors.
func (c *composer) pass(ctx context.Context, o *outline) (*filejob.Pass, error) {
	shared, err := c.plan(ctx, o)
	if err != nil {
		return nil, err
	}
	inputs := each(o.inputs, func(v *value) *catalog.Tensor { return v.stored.Pass.Inputs[0] })
	return &filejob.Pass{Plan: shared.plan, Inputs: inputs, Unread: shared.unread}, nil
}

// plan binds an outline's program. Its output is the outline's root, unless that is an application.
func (c *composer) plan(ctx context.Context, o *outline) (*sharedPlan, error) {
	key := c.key(o)
	if known := c.plans[key]; known != nil {
		return known, nil
	}
	var outputs []ir.Statement
	if root := o.parts[len(o.parts)-1]; root.kind != applicationValue {
		outputs = append(outputs, ir.Statement{Keyword: ir.OutputStatement, Name: "result tensor", Tensor: named(o.name(root))})
	}
	program, err := o.program(c.source, outputs...)
	if err != nil {
		return nil, err
	}
	plan, err := program.BindContext(ctx, o.specs()...)
	if err != nil {
		return nil, err
	}

	shared := &sharedPlan{plan: plan}
	if len(plan.Notes()) == 0 && len(outputs) > 0 { // settling a claim may read anything
		shared.reads = plan.Reads(anyGap)
		for n, input := range o.inputs {
			shared.unread = append(shared.unread, len(shared.reads[n]) == 0 && input.spec.Len() > 0)
		}
	}
	c.plans[key] = shared
	return shared, nil
}

// anyGap joins all that is read of an input into one range.
const anyGap = math.MaxInt64 / 4
