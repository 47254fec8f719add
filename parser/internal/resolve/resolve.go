// Package resolve turns a program into a graph: it binds sizes to the inputs' shapes, gives each
// tensor a shape and a type, and writes each step in primitives.
//
// At any sizes of 1 or more, the requirements of an open graph hold exactly when resolving at those
// sizes succeeds, and then both graphs mean the same. Given the requirements, every step but a pull
// and a take reads in range.
package resolve

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/internal/sizes"
)

// An Input is what is known of the data for one input.
type Input struct {
	Type        ir.Type    // if zero, the type is as declared, or unknown
	Shape       []*ir.Expr // constants, or expressions in open sizes from outside the program
	Shaped      bool       // if false, the sizes stay open as declared
	ColumnMajor bool
	// View, if set, gives each element's position in the buffer, which ends with the last one read.
	// The sizes must be constants of 1 or more.
	View *ir.Affine
}

var (
	// ErrRankUnknown is wrapped by the error for an input whose rank nothing gives.
	ErrRankUnknown = errors.New("give its shape with --shape")
	// ErrSizeNeeded is wrapped by the error for an axis that depends on an open size.
	ErrSizeNeeded = errors.New("give the sizes with --shape")
)

var zero, one, minusOne = ir.Int(0), ir.Int(1), ir.Int(-1)

type resolver struct {
	zipSources map[*ir.Node]int64 // see typeSources
	sizes.Algebra
	graph   *ir.Graph
	params  map[string]bool
	numbers map[string]*ir.Expr // the params, and the sizes that are bound or open
	tensors map[string]*ir.Node
	call    *ir.Call // being resolved
}

// Graph resolves a program that the parser has checked. params overrides params and fixes sizes.
// inputs describes the first inputs; the others stay open.
func Graph(p *ir.Program, params map[string]int64, inputs []Input) (g *ir.Graph, err error) {
	defer diagnose.Catch(p.Source, &err)
	r := &resolver{
		graph:   &ir.Graph{Source: p.Source, Nodes: make([]*ir.Node, 0, 16)},
		params:  map[string]bool{},
		numbers: map[string]*ir.Expr{},
		tensors: map[string]*ir.Node{},
	}
	if len(params) > 0 {
		for _, name := range slices.Sorted(maps.Keys(params)) {
			if err := CheckSetting(p, name, params[name]); err != nil {
				return nil, err
			}
			r.numbers[name] = ir.Int(params[name])
		}
	}
	// Any input may settle a size of any other, so they are bound together, after the params.
	var declared []*ir.Statement
	for i := range p.Statements {
		switch s := &p.Statements[i]; s.Keyword {
		case ir.ParamStatement:
			r.param(s)
		case ir.InputStatement:
			declared = append(declared, s)
		}
	}
	r.inputs(declared, inputs)
	for i := range p.Statements {
		r.statement(&p.Statements[i])
	}
	r.graph.Requires = r.Requires
	return r.graph, nil
}

// CheckSetting reports whether name is a param or a size of p that can take the value.
func CheckSetting(p *ir.Program, name string, value int64) error {
	names := p.Names(ir.ParamStatement)
	if slices.Contains(names, name) {
		return nil
	}
	for i := range p.Statements {
		names = append(names, p.Statements[i].Sizes...)
	}
	switch {
	case !slices.Contains(names, name):
		return fmt.Errorf("the program has no param or size %s%s", diagnose.Quote(name), diagnose.Suggest(name, names))
	case value < 0:
		return fmt.Errorf("the size %s cannot be %d", name, value)
	}
	return nil
}

func (r *resolver) fail(format string, args ...any) { diagnose.Fail(r.Pos, format, args...) }

func (r *resolver) param(s *ir.Statement) {
	r.Pos, r.params[s.Name] = s.Pos, true
	switch {
	case r.numbers[s.Name] != nil:
	case s.Default == nil:
		r.fail("the param %s has no value; give one with --set %[1]s=N", s.Name)
	default:
		r.numbers[s.Name] = r.size(s.Default)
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
		left, right := r.chain(s.Tensor), r.chain(s.Other)
		if _, ok := commonType(left.Type, right.Type); !ok {
			diagnose.Fail(s.Pos, "the assert compares %s with %s; cast one side", describe(left), describe(right))
		}
		r.graph.Asserts = append(r.graph.Asserts, ir.Assertion{Left: left, Right: right, Pos: s.Pos})
	}
}

// name records the node of an input or a const.
func (r *resolver) name(s *ir.Statement, n *ir.Node) {
	n.Origin = &ir.Call{Verb: ir.CallName, Pos: s.Pos, Names: []string{s.Name}}
	r.tensors[s.Name] = n
}

func (r *resolver) chain(chain ir.Chain) (x *ir.Node) {
	for _, call := range chain {
		if call.Verb == ir.CallName {
			x = r.tensors[call.Names[0]]
			continue
		}
		tensors := make([]*ir.Node, len(call.Tensors))
		for i, t := range call.Tensors {
			tensors[i] = r.chain(t)
		}
		r.Pos, r.call = call.Pos, call
		made := len(r.graph.Nodes)
		if x = r.apply(call, x, tensors); len(r.graph.Nodes) == made {
			x = r.move(ir.Reshape{}, x, x.Shape) // Even a step that does nothing has a node.
		}
		x.Origin = call
	}
	return x
}

// add appends a node to the graph.
func (r *resolver) add(step ir.Step, shape []*ir.Expr, t ir.Type, args ...*ir.Node) *ir.Node {
	if len(shape) > ir.MaxRank {
		r.fail("%w", ir.ErrRank)
	}
	n := &ir.Node{Step: step, Args: args, Shape: shape, Type: t, Pos: r.Pos}
	// As in NumPy, an axis of 0 does not excuse the others: strides must fit too.
	bytes, fits := int64(max(t.Size, 1)), true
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
