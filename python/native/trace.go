package main

import (
	"context"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// These requests answer the tracer, which has no table of types, parser or rule for shapes of its own.
func init() {
	handleQuery("scalars", listScalars)
	handleQuery("declare", declare)
	handleBrief("infer", infer)
	handleQuery("proves", proves)
}

type scalarRow struct {
	Kind string `json:"kind"`
	Bits int    `json:"bits"`
}

var kindNames = map[ir.Kind]string{
	ir.KindBool: "bool", ir.KindSigned: "signed", ir.KindUnsigned: "unsigned", ir.KindFloat: "float", ir.KindComplex: "complex",
}

func listScalars(context.Context, struct{}) (any, error) {
	rows := map[string]scalarRow{}
	for _, scalar := range ir.Scalars() {
		rows[scalar.Names().NumPy] = scalarRow{Kind: kindNames[scalar.Kind()], Bits: scalar.Bits()}
	}
	return rows, nil
}

// An openArray has sizes that may be expressions. Its type is NumPy's name, or empty if it is not known.
type openArray struct {
	Type  string   `json:"type"`
	Shape []string `json:"shape"`
}

type declareRequest struct{ Shapes, Assume []string }

type declareReply struct {
	Inputs []openArray `json:"inputs"`
	Assume []string    `json:"assume"`
}

// declare checks the user's shapes and assumptions, and restates them so that a program can quote them.
func declare(_ context.Context, r declareRequest) (any, error) {
	result := declareReply{Inputs: []openArray{}, Assume: []string{}}
	for _, shape := range r.Shapes {
		scalar, sizes, err := parser.ParseShape("shapes", shape)
		if err != nil {
			return nil, err
		}
		input := openArray{Type: scalar.Names().NumPy, Shape: []string{}}
		for _, size := range sizes {
			input.Shape = append(input.Shape, size.String())
		}
		result.Inputs = append(result.Inputs, input)
	}
	for _, text := range r.Assume {
		condition, err := parser.ParseCondition("assume", text)
		if err != nil {
			return nil, err
		}
		result.Assume = append(result.Assume, condition.String())
	}
	return result, nil
}

type textRequest struct{ Text string }

// infer describes the last output of a program, and proves nothing.
func infer(_ context.Context, r textRequest) (any, error) {
	program, err := tlc.Parse("trace", r.Text)
	if err != nil {
		return nil, err
	}
	outputs, err := program.Infer()
	if err != nil {
		return nil, err
	}
	last := outputs[len(outputs)-1]
	scalar, _ := ir.ScalarNamed(last.Type)
	return openArray{Type: scalar.Names().NumPy, Shape: last.Shape}, nil
}

// proves tells whether all claims of a program are proved.
func proves(ctx context.Context, r textRequest) (any, error) {
	program, err := tlc.Parse("trace", r.Text)
	if err != nil {
		return nil, err
	}
	report, err := program.CompileContext(ctx)
	if err != nil {
		return nil, err
	}
	return report.Status == tlc.Proved, nil
}
