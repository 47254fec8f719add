package recipe

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tlc/tlc"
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
	inputs []*value // of the program: the stored values, and the stacks that are left open

	// windows gives the members of a tall stack that the program has. With none, the stack is left open.
	windows func(stack *value) window
}

// A window is the members of a stack from start up to end.
type window struct{ start, end int }

func allMembers(v *value) window { return window{0, len(v.args)} }
func leftOpen(*value) window     { return window{} }

// tallStack is the number of members above which it pays to find out which of them a tensor needs.
const tallStack = 8

func outlineOf(windows func(*value) window, roots ...*value) *outline {
	o := &outline{places: map[*value]int{}, windows: windows}
	for _, root := range roots {
		o.add(root)
	}
	return o
}

func (o *outline) add(v *value) {
	if _, seen := o.places[v]; seen {
		return
	}
	for _, arg := range o.args(v) {
		o.add(arg)
	}
	o.places[v] = len(o.parts)
	o.parts = append(o.parts, v)
	if o.isInput(v) {
		o.inputs = append(o.inputs, v)
	}
}

// args returns the values that the program makes v from.
func (o *outline) args(v *value) []*value {
	if v.kind == copiesValue {
		return v.args[:1]
	}
	w := o.window(v)
	return v.args[w.start:w.end]
}

func (o *outline) window(v *value) window {
	isTall := v.kind == stackValue && len(v.args) > tallStack && v.spec.Type.Scalar != ir.Opaque
	if isTall {
		return o.windows(v)
	}
	return allMembers(v)
}

func (o *outline) isInput(v *value) bool {
	return v.kind == storedValue || v.kind == stackValue && o.window(v) == leftOpen(v)
}

func (o *outline) specs() []tensor.Spec {
	return each(o.inputs, func(v *value) tensor.Spec { return v.spec })
}

// place returns the number of the part that computes v.
func (o *outline) place(v *value) int { return o.places[v.firstCopy()] }

// program writes an outline out. If its root is an application, that keeps its outputs and asserts.
func (o *outline) program(source *ir.Source, last ...ir.Statement) (*tlc.Program, error) {
	declared := o.declaredTypes()
	var statements []ir.Statement
	for place, v := range o.parts {
		let := ir.Statement{Keyword: ir.LetStatement, Name: o.name(v)}
		switch {
		case o.isInput(v):
			statements = append(statements, ir.Statement{Keyword: ir.InputStatement, Name: let.Name, Scalar: declared[v], Shape: []*ir.Expr{nil}})
		case v.kind == stackValue:
			let.Tensor = o.stackChain(v)
			statements = append(statements, let)
		case v.kind == pieceValue:
			selectors := each(ir.Ints(v.index), func(n *ir.Expr) ir.Selector { return ir.Selector{Single: true, Start: n} })
			let.Tensor = named(o.name(v.args[0]), &ir.Call{Verb: ir.CallSlice, Selectors: selectors})
			statements = append(statements, let)
		case v.kind == applicationValue:
			statements = append(statements, o.writeOut(v, place == len(o.parts)-1)...)
		}
	}
	statements = append(statements, last...)
	if stepsIn(statements) > ir.MaxSteps {
		return nil, fmt.Errorf("the rules that make one tensor are fused, and %w", ir.ErrSteps)
	}
	return tlc.FromSyntax(&ir.Program{Source: source, Statements: statements}), nil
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

// stackChain returns a stack. Zeros stand in for the members outside its window, which are never read.
func (o *outline) stackChain(v *value) ir.Chain {
	members := each(o.args(v), func(member *value) ir.Chain { return named(o.name(member)) })
	chain := ir.Chain{{Verb: ir.CallStack, Args: []*ir.Expr{ir.Int(0)}, Tensors: members}}
	if w := o.window(v); len(members) < len(v.args) {
		chain = append(chain, &ir.Call{Verb: ir.CallPad, Args: ir.Ints([]int{0, w.start, len(v.args) - w.end})})
	}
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
			for _, stored := range outlineOf(allMembers, arg).inputs {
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
