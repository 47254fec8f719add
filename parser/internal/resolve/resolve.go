// Package resolve turns a program into a graph: it binds sizes to the inputs' shapes, gives each
// tensor a shape and a type, and writes each step in primitives.
//
// At any sizes of 1 or more, the conditions of an open graph hold exactly when resolving at those
// sizes succeeds, and then both graphs mean the same. Given the conditions, every step but a pull
// and a take reads in range.
package resolve

import (
	"maps"
	"slices"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/internal/sizes"
)

var zero, one, minusOne = ir.Int(0), ir.Int(1), ir.Int(-1)

type resolver struct {
	sizes.Algebra
	program *ir.Program
	setup   Setup
	graph   *ir.Graph

	params     map[string]bool
	numbers    map[string]*ir.Expr // the params, and the program's size names
	opened     map[string]*ir.Expr // the open sizes, and those that the setup gives a value
	axisSizes  map[string]*ir.Expr // by the names that a first step gives to an input's axes
	tensors    map[string]*ir.Node
	statements map[string]*ir.Statement // by the name that they define; see definition
	zipSources map[*ir.Node]int64       // see typeSources

	call    *ir.Call  // being resolved
	assumed ir.Prefix // the number of conditions that are not Required
}

// Graph resolves a program that the parser has checked.
func Graph(p *ir.Program, setup Setup) (*ir.Graph, error) {
	r := &resolver{
		Algebra: sizes.Algebra{NewNormalizer: setup.NewNormalizer},
		program: p,
		setup:   setup,
		graph:   &ir.Graph{Source: p.Source, Nodes: make([]*ir.Node, 0, 16)},
		params:  map[string]bool{},
		numbers: map[string]*ir.Expr{},
		tensors: map[string]*ir.Node{},
	}
	if len(setup.Params) > 0 {
		for _, name := range slices.Sorted(maps.Keys(setup.Params)) {
			if err := CheckSetting(p, name, setup.Params[name]); err != nil {
				return nil, err
			}
			r.numbers[name] = ir.Int(setup.Params[name])
		}
	}

	// What is imposed may name any size, and comes before all that the program itself asks of them.
	if err := r.stage(ir.Declared, p.Source, r.declarations); err != nil {
		return nil, err
	}
	for _, assumption := range setup.Imposed {
		if err := r.stage(ir.Imposed, assumption.Source, func() { r.impose(assumption.Holds) }); err != nil {
			return nil, err
		}
	}
	if err := r.stage(ir.Assumed, p.Source, r.assumptions); err != nil {
		return nil, err
	}
	if err := r.stage(ir.Required, p.Source, r.body); err != nil {
		return nil, err
	}
	r.graph.Conditions = r.Conditions
	return r.graph, nil
}

// stage runs a part of the work, whose conditions have one ground and whose faults lie in one source.
func (r *resolver) stage(ground ir.Ground, source *ir.Source, work func()) (err error) {
	defer func() {
		if err != nil && r.Refused && ground != ir.Imposed {
			err = Refusal{err}
		}
	}()
	defer diagnose.Catch(source, &err)
	r.Ground = ground
	work()
	return nil
}

func (r *resolver) fail(format string, args ...any) { diagnose.Fail(r.Pos, format, args...) }

// refuse fails because of the sizes. A failure that follows a failed Require needs no such mark.
func (r *resolver) refuse(format string, args ...any) {
	r.Refused = true
	r.fail(format, args...)
}

// declarations gives every param and size name its value, and adds the inputs. Any input may settle
// a size of any other, so they are bound together, and last.
func (r *resolver) declarations() {
	var inputs []*ir.Statement
	for i := range r.program.Statements {
		s := &r.program.Statements[i]
		r.Pos = s.Pos
		switch s.Keyword {
		case ir.ParamStatement:
			r.param(s)
		case ir.SizeStatement:
			r.openSizes(s)
		case ir.InputStatement:
			inputs = append(inputs, s)
		}
	}
	r.inputs(inputs)
}

func (r *resolver) param(s *ir.Statement) {
	r.params[s.Name] = true
	switch {
	case r.numbers[s.Name] != nil:
	case s.Default == nil:
		r.fail("the param %s has no value; give one with --set %[1]s=N", s.Name)
	default:
		r.numbers[s.Name] = r.size(s.Default)
	}
}

// body resolves the tensors and the claims, or only the focus.
func (r *resolver) body() {
	r.assumed = ir.Prefix(len(r.Conditions))
	switch focus := r.setup.Focus; {
	case focus == nil:
		for i := range r.program.Statements {
			r.statement(&r.program.Statements[i])
		}
	case focus.Assert != nil:
		r.statement(focus.Assert)
	case focus.Step != nil:
		for chain := range chains(r.program) {
			if k := slices.Index(chain, focus.Step); k >= 0 {
				r.chain(chain[:k+1])
			}
		}
	}
}

func (r *resolver) statement(s *ir.Statement) {
	r.Pos = s.Pos
	switch s.Keyword {
	case ir.ConstStatement:
		r.name(s, r.constant(s))
	case ir.LetStatement:
		r.tensors[s.Name] = r.chain(s.Tensor)
	case ir.OutputStatement:
		r.tensors[s.Name] = r.chain(s.Tensor)
		r.graph.Outputs = append(r.graph.Outputs, ir.Named{Name: s.Name, Node: r.tensors[s.Name]})
	case ir.AssertStatement:
		left := r.chain(s.Tensor)
		right := r.chain(s.Other)
		if _, ok := commonType(left.Type, right.Type); !ok {
			diagnose.Fail(s.Pos, "the assert compares %s with %s; cast one side", describe(left), describe(right))
		}
		r.graph.Asserts = append(r.graph.Asserts, ir.Assertion{Left: left, Right: right, Origin: s})
	case ir.AssertAllStatement:
		r.law(s)
	}
}

// name records the node of an input or a const.
func (r *resolver) name(s *ir.Statement, n *ir.Node) {
	n.Origin = &ir.Call{Verb: ir.CallName, Pos: s.Pos, Names: []string{s.Name}}
	n.Own = r.assumed
	r.tensors[s.Name] = n
}

// tensor returns the tensor that a name stands for. Under a focus, it is resolved when it is first read.
func (r *resolver) tensor(name string) *ir.Node {
	if r.tensors[name] == nil {
		defer func(pos ir.Pos, call *ir.Call) {
			r.Pos = pos
			r.call = call
		}(r.Pos, r.call)
		r.statement(r.definition(name))
	}
	return r.tensors[name]
}

// definition returns the statement that defines a name, or nil.
func (r *resolver) definition(name string) *ir.Statement {
	if r.statements == nil {
		r.statements = map[string]*ir.Statement{}
		for i := range r.program.Statements {
			r.statements[r.program.Statements[i].Name] = &r.program.Statements[i]
		}
	}
	return r.statements[name]
}

func (r *resolver) chain(chain ir.Chain) (x *ir.Node) {
	for _, call := range chain {
		if call.Verb == ir.CallName {
			x = r.tensor(call.Names[0])
		} else {
			x = r.step(call, x)
		}
	}
	return x
}

// step resolves a step on x, or a source.
func (r *resolver) step(call *ir.Call, x *ir.Node) *ir.Node {
	tensors := make([]*ir.Node, len(call.Tensors))
	for i, t := range call.Tensors {
		tensors[i] = r.chain(t)
	}
	own := r.ownOf(append(tensors, x))

	r.Pos = call.Pos
	r.call = call
	nodes := len(r.graph.Nodes)
	conditions := len(r.Conditions)
	result := r.apply(call, x, tensors)
	if len(r.graph.Nodes) == nodes { // Even a step that does nothing has a node.
		result = r.move(ir.Reshape{}, result, result.Shape)
	}
	result.Origin = call
	result.Own = r.extended(own, conditions)
	return result
}

// ownOf returns the longest prefix of the conditions that one of some tensors has for its own.
func (r *resolver) ownOf(tensors []*ir.Node) ir.Prefix {
	own := r.assumed
	for _, t := range tensors {
		if t != nil {
			own = max(own, t.Own)
		}
	}
	return own
}

// extended returns the Prefix of what was just resolved, when there were so many conditions. It may
// have relied on any of them, so they must all be in the prefix that it inherits.
func (r *resolver) extended(inherited ir.Prefix, conditions int) ir.Prefix {
	if int(inherited) != conditions {
		return ir.Mixed
	}
	return ir.Prefix(len(r.Conditions))
}

// add appends a node to the graph.
func (r *resolver) add(step ir.Step, shape []*ir.Expr, t ir.Type, args ...*ir.Node) *ir.Node {
	if len(shape) > ir.MaxRank {
		r.fail("%w", ir.ErrRank)
	}
	n := &ir.Node{Step: step, Args: args, Shape: shape, Type: t, Pos: r.Pos}

	// As in NumPy, an axis of 0 does not excuse the others: strides must fit too.
	bytes := int64(max(t.Size, 1))
	fits := true
	for _, size := range shape {
		if size.Op == ir.Const && fits {
			bytes, fits = ir.Fold(ir.Mul, bytes, max(size.Int, 1))
		}
	}
	if !fits {
		r.fail("%s is too large: its size in bytes does not fit 64 bits", describe(n))
	}
	r.graph.Nodes = append(r.graph.Nodes, n)
	return n
}

// move adds a step that keeps x's element type.
func (r *resolver) move(step ir.Step, x *ir.Node, shape []*ir.Expr) *ir.Node {
	return r.add(step, shape, x.Type, x)
}

// reshaped adds a Reshape or a Broadcast, unless x has the shape already.
func (r *resolver) reshaped(step ir.Step, x *ir.Node, shape []*ir.Expr) *ir.Node {
	if slices.EqualFunc(x.Shape, shape, sizes.Identical) {
		return x
	}
	return r.move(step, x, shape)
}

// describe returns a tensor's type and shape, for a message.
func describe(n *ir.Node) string { return n.Type.String() + ir.ShapeString(n.Shape) }

// commonType returns the type that holds the elements of both a and b, if they differ at most in
// byte order or in being known.
func commonType(a, b ir.Type) (ir.Type, bool) {
	switch {
	case a == b || !b.Known():
		return a, true
	case !a.Known():
		return b, true
	}
	return a.Scalar.Type(), a.Scalar == b.Scalar && a.Scalar != ir.Opaque
}
