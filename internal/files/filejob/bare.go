package filejob

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/tensor"
)

// A bare input is bytes alone, so the program or --shape must give its type and shape. Its length
// is one more equation: input x: u16[frames, 4, 6] on 120 elements is resolved as
//
//	input x: u16[frames*4*6]
//	output shaped = x |> reshape(frames, 4, 6)
//
// beside the other inputs, which may give sizes too.

func isBare(t *catalog.Tensor) bool { return t.File().Format.Describe().Bare }

// shapeBareInputs replaces each bare tensor among a program's inputs by one with a type and a shape.
func shapeBareInputs(program *tlc.Program, inputs []*catalog.Tensor, shapes []string) error {
	if len(shapes) == 0 && !slices.ContainsFunc(inputs, isBare) {
		return nil
	}
	given, err := matchShapes(program.Inputs(), inputs, shapes)
	if err != nil {
		return err
	}

	// Write the program that solves for the shapes.
	syntax, settings := program.Syntax()
	solver := &ir.Program{Source: syntax.Source}
	var data []parser.Input
	var bare []int
	var reshapes []ir.Statement
	for _, s := range syntax.Statements {
		if s.Keyword == ir.ParamStatement || s.Keyword == ir.SizeStatement {
			solver.Statements = append(solver.Statements, s)
		}
		if s.Keyword != ir.InputStatement {
			continue
		}
		n := len(data)
		known := parser.Input{Type: inputs[n].Spec.Type, Shape: ir.Ints(inputs[n].Spec.Shape), Shaped: true}
		if isBare(inputs[n]) {
			if err := declare(&s, given[n], inputs[n]); err != nil {
				return err
			}
			bare = append(bare, n)
			reshapes = append(reshapes, flatten(&s))
			known = parser.Input{Shape: []*ir.Expr{ir.Int(inputs[n].Size / int64(s.Scalar.Type().Size))}, Shaped: true}
		}
		solver.Statements = append(solver.Statements, s)
		data = append(data, known)
	}
	solver.Statements = append(solver.Statements, reshapes...)

	graph, err := parser.Graph(solver, settings, data)
	if err != nil {
		first := inputs[bare[0]]
		return fmt.Errorf("%w\n%s has %d bytes, which must fill its shape exactly, and can give only one size", err, first.Label, first.Size)
	}
	for k, n := range bare {
		spec, isFixed := specOf(graph.Outputs[k].Node)
		if !isFixed {
			return fmt.Errorf("%s: give every size of the program a value, with --set", inputs[n].Label)
		}
		inputs[n], err = inputs[n].As(spec)
		if err != nil {
			return err
		}
	}
	return nil
}

// specOf returns the type and shape of a node, and reports whether every size is a number.
func specOf(node *ir.Node) (spec tensor.Spec, isFixed bool) {
	spec = tensor.Spec{Type: node.Type, Shape: make([]int, len(node.Shape))}
	for k, size := range node.Shape {
		if size.Op != ir.Const {
			return spec, false
		}
		spec.Shape[k] = int(size.Int)
	}
	return spec, true
}

// matchShapes returns the text of each input's --shape, or "". Unnamed shapes go to the bare inputs in order.
func matchShapes(names []string, inputs []*catalog.Tensor, shapes []string) ([]string, error) {
	given := make([]string, len(inputs))
	var unnamed []string
	for _, text := range shapes {
		name, shape, named := strings.Cut(text, "=")
		n := slices.Index(names, strings.TrimSpace(name))
		switch {
		case !named:
			unnamed = append(unnamed, text)
		case n < 0:
			return nil, fmt.Errorf("--shape %s: %s", text, declared("input", names))
		case !isBare(inputs[n]):
			return nil, fmt.Errorf("--shape %s: %s has a shape of its own; run takes --shape only for .raw files", text, inputs[n].Label)
		case given[n] != "":
			return nil, fmt.Errorf("--shape %s: input %s has a shape already", text, name)
		default:
			given[n] = shape
		}
	}
	for n, t := range inputs {
		if isBare(t) && given[n] == "" && len(unnamed) > 0 {
			given[n] = unnamed[0]
			unnamed = unnamed[1:]
		}
	}
	if len(unnamed) > 0 {
		return nil, fmt.Errorf("--shape %s: no input is left for it; run takes --shape only for .raw files", unnamed[0])
	}
	return given, nil
}

// declare completes the declaration of a bare input with what --shape says, if anything.
func declare(input *ir.Statement, shape string, t *catalog.Tensor) error {
	if shape != "" {
		scalar, sizes, err := parser.ParseShape("--shape", shape)
		if err != nil {
			return err
		}
		if scalar != ir.Opaque {
			input.Scalar = scalar
		}
		input.Shape = placedAt(sizes, input.Pos)
	}
	if input.Scalar == ir.Opaque || slices.Contains(input.Shape, nil) {
		return fmt.Errorf("%s holds bytes alone, so input %s needs a type and a shape: declare them, or add --shape 'f32[n,3]'", t.Label, input.Name)
	}
	if t.Size%int64(input.Scalar.Type().Size) != 0 {
		return fmt.Errorf("%s has %d bytes, which is no whole number of %v elements", t.Label, t.Size, input.Scalar)
	}
	return nil
}

// placedAt moves expressions from the command line to a place in the program, for the sake of errors.
func placedAt(sizes []*ir.Expr, pos ir.Pos) []*ir.Expr {
	ir.Walk(func(e *ir.Expr) { e.Pos = pos }, sizes...)
	return sizes
}

// flatten declares an input with one axis, and returns the output that gives it its shape back.
func flatten(input *ir.Statement) ir.Statement {
	shaped := ir.Statement{Keyword: ir.OutputStatement, Pos: input.Pos, Name: input.Name + " shaped", Tensor: ir.Chain{
		{Verb: ir.CallName, Pos: input.Pos, Names: []string{input.Name}},
		{Verb: ir.CallReshape, Pos: input.Pos, Args: input.Shape},
	}}
	length := &ir.Expr{Op: ir.Const, Int: 1, Pos: input.Pos}
	for k, size := range input.Shape {
		if k == 0 {
			length = size
			continue
		}
		length = &ir.Expr{Op: ir.Mul, Args: []*ir.Expr{length, size}, Pos: input.Pos}
	}
	input.Shape = []*ir.Expr{length}
	return shaped
}
