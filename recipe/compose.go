package recipe

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/filejob"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// A value becomes one program by writing out all that it is made from. A stored tensor is an input,
// a stack is stack(0, …), a piece is slice(…), and an application is its rule's statements, with
// their names made unique, their params and sizes as numbers, and their inputs and outputs as lets:
//
//	input source 1
//	input source 2
//	let value 3 = stack(0, source 1, source 2)
//	param n = 24
//	let w = value 3
//	let "{p}" = w |> permute(0, 2, 1)
//	output result = "{p}" |> slice(1)
//
// The program is fused and certified like any other. Values that are made alike, from tensors of the
// same specs, have the same outline, and share a plan.

// An outline lists what a value is made from, each part after its own parts.
type outline struct {
	parts  []*value
	places map[*value]int
	stored []*value // the inputs of the program
}

func outlineOf(roots ...*value) *outline {
	o := &outline{places: map[*value]int{}}
	for _, root := range roots {
		o.add(root)
	}
	return o
}

func (o *outline) add(v *value) {
	if _, seen := o.places[v]; seen {
		return
	}
	args := v.args
	if v.kind == copiesValue {
		args = args[:1]
	}
	for _, arg := range args {
		o.add(arg)
	}
	o.places[v] = len(o.parts)
	o.parts = append(o.parts, v)
	if v.kind == storedValue {
		o.stored = append(o.stored, v)
	}
}

// place returns the number of the part that computes v.
func (o *outline) place(v *value) int { return o.places[v.firstCopy()] }

// A composer makes the passes for values.
type composer struct {
	source *ir.Source
	plans  map[string]*sharedPlan // by the key of an outline
	ids    map[any]int            // a number for each bound rule, and for the text of each spec
	specs  map[*value]int
}

type sharedPlan struct {
	plan   *tlc.Plan
	unread []bool // for each input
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

// specID numbers the specs of stored values. One of a stack may be met again for each piece of it.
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
	write := func(n int) { key = append(strconv.AppendInt(key, int64(n), 36), ' ') }
	for _, v := range o.parts {
		write(int(v.kind))
		switch v.kind {
		case copiesValue:
			continue
		case storedValue:
			write(c.specID(v))
		case applicationValue:
			write(c.id(v.rule))
		}
		write(len(v.index))
		for _, n := range v.index {
			write(n)
		}
		for _, arg := range v.args {
			write(o.place(arg))
		}
		key = append(key, ';')
	}
	return string(key)
}

// product returns what makes a final tensor: a plain copy, or a pass with a certified plan.
func (c *composer) product(ctx context.Context, t item) (filejob.Product, error) {
	v := t.value.firstCopy()
	if v.kind == storedValue {
		return filejob.Copy(t.name, v.stored.Pass.Inputs[0]), nil
	}
	o := outlineOf(v)
	pass, err := c.pass(ctx, o, ir.Statement{Keyword: ir.OutputStatement, Name: "result tensor", Tensor: named(o.name(v))})
	if err != nil {
		return filejob.Product{}, fmt.Errorf("%w\nfor the tensor %v", err, t)
	}
	return filejob.Product{Name: t.name, Spec: pass.Plan.Outputs()[0], Pass: pass}, nil
}

// pass binds an outline's program, with some last statements that its root decides, to its stored tensors.
func (c *composer) pass(ctx context.Context, o *outline, last ...ir.Statement) (*filejob.Pass, error) {
	key := c.key(o)
	if c.plans[key] == nil {
		program, err := c.program(o, last...)
		if err != nil {
			return nil, err
		}
		plan, err := program.BindContext(ctx, o.specs()...)
		if err != nil {
			return nil, err
		}
		c.plans[key] = &sharedPlan{plan: plan, unread: unreadInputs(plan, o.specs())}
	}
	shared := c.plans[key]
	inputs := each(o.stored, func(v *value) *catalog.Tensor { return v.stored.Pass.Inputs[0] })
	return &filejob.Pass{Plan: shared.plan, Inputs: inputs, Unread: shared.unread}, nil
}

func (o *outline) specs() []tensor.Spec {
	return each(o.stored, func(v *value) tensor.Spec { return v.spec })
}

// unreadInputs finds the inputs that give a plan nothing, as the other experts do for one piece of their stack.
func unreadInputs(plan *tlc.Plan, specs []tensor.Spec) []bool {
	unread := make([]bool, len(specs))
	if len(specs) > 1 && len(plan.Notes()) == 0 { // settling a claim may read anything
		for n, ranges := range plan.Reads(math.MaxInt64 / 4) {
			unread[n] = len(ranges) == 0 && specs[n].Len() > 0
		}
	}
	return unread
}

// program writes an outline out. If its root is an application, that keeps its outputs and asserts.
func (c *composer) program(o *outline, last ...ir.Statement) (*tlc.Program, error) {
	declared := o.declaredTypes()
	var statements []ir.Statement
	for place, v := range o.parts {
		let := ir.Statement{Keyword: ir.LetStatement, Name: o.name(v)}
		switch v.kind {
		case storedValue:
			statements = append(statements, ir.Statement{Keyword: ir.InputStatement, Name: let.Name, Scalar: declared[v], Shape: []*ir.Expr{nil}})
		case stackValue:
			let.Tensor = o.stackChain(v)
			statements = append(statements, let)
		case pieceValue:
			selectors := each(ir.Ints(v.index), func(n *ir.Expr) ir.Selector { return ir.Selector{Single: true, Start: n} })
			let.Tensor = named(o.name(v.args[0]), &ir.Call{Verb: ir.CallSlice, Selectors: selectors})
			statements = append(statements, let)
		case applicationValue:
			statements = append(statements, o.writeOut(v, place == len(o.parts)-1)...)
		}
	}
	statements = append(statements, last...)
	if stepsIn(statements) > ir.MaxSteps {
		return nil, fmt.Errorf("the rules that make one tensor are fused, and %w", ir.ErrSteps)
	}
	return tlc.FromSyntax(&ir.Program{Source: c.source, Statements: statements}), nil
}

// name returns what the program calls a value. No name that a user can write has a space.
func (o *outline) name(v *value) string {
	v = v.firstCopy()
	switch v.kind {
	case storedValue:
		return "source " + strconv.Itoa(o.place(v)+1)
	case resultValue:
		application := v.args[0]
		return o.local(application, application.rule.outputs[v.index[0]].Name)
	}
	return "value " + strconv.Itoa(o.place(v)+1)
}

// local returns what the program calls one of the names in an application's rule.
func (o *outline) local(application *value, name string) string {
	return fmt.Sprintf("%s (%d)", name, o.place(application)+1)
}

func (o *outline) stackChain(v *value) ir.Chain {
	members := each(v.args, func(member *value) ir.Chain { return named(o.name(member)) })
	chain := ir.Chain{{Verb: ir.CallStack, Args: []*ir.Expr{ir.Int(0)}, Tensors: members}}
	if len(v.index) > 1 {
		chain = append(chain, &ir.Call{Verb: ir.CallReshape, Args: ir.Ints(v.spec.Shape)})
	}
	return chain
}

// writeOut returns an application's statements. Binding the rule has checked its assumptions and
// decided what it could of its claims, so those are left out, unless the application is the root.
func (o *outline) writeOut(application *value, isRoot bool) (statements []ir.Statement) {
	bound := application.rule
	local := func(name string) string { return o.local(application, name) }
	for _, name := range slices.Sorted(maps.Keys(bound.numbers)) {
		statements = append(statements, param(local(name), bound.numbers[name]))
	}

	inputs := application.args
	for _, s := range renameAll(local).statements(bound.statements) {
		switch s.Keyword {
		case ir.InputStatement:
			s = ir.Statement{Keyword: ir.LetStatement, Pos: s.Pos, Name: s.Name, Tensor: named(o.name(inputs[0]))}
			inputs = inputs[1:]
		case ir.OutputStatement:
			if !isRoot {
				s.Keyword = ir.LetStatement
			}
		case ir.AssertStatement, ir.AssertAllStatement:
			if !isRoot {
				continue
			}
		case ir.SizeStatement, ir.AssumeStatement:
			continue
		}
		statements = append(statements, s)
	}
	return statements
}

// declaredTypes returns the types that rules declare for stored tensors that have none, as NumPy's V2 for bf16.
func (o *outline) declaredTypes() map[*value]ir.Scalar {
	declared := map[*value]ir.Scalar{}
	for _, v := range o.parts {
		if v.kind != applicationValue {
			continue
		}
		for n, arg := range v.args {
			scalar := v.rule.given[n].Type.Scalar
			if scalar == arg.spec.Type.Scalar {
				continue
			}
			for _, stored := range outlineOf(arg).stored {
				if stored.spec.Type == arg.spec.Type {
					declared[stored] = scalar
				}
			}
		}
	}
	return declared
}

// stepsIn counts the steps of the largest tensor in a program, with each let written out, as the
// parser does. It stops counting soon after the limit.
func stepsIn(statements []ir.Statement) (most int) {
	steps := map[string]int{}
	var count func(chain ir.Chain) int
	count = func(chain ir.Chain) (total int) {
		for _, call := range chain {
			if call.Verb == ir.CallName {
				total += steps[call.Names[0]]
				continue
			}
			total++
			for _, argument := range call.Tensors {
				total += count(argument)
			}
		}
		return min(total, ir.MaxSteps+1)
	}
	for _, s := range statements {
		steps[s.Name] = count(s.Tensor)
		most = max(most, steps[s.Name])
	}
	return most
}
