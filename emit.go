package tlc

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/internal/render/emit"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/ir"
)

// WriteGo writes the maps of a report from [Program.Compile] as a Go file that imports only the
// standard library. The report's status must be Proved. If pkg is empty it is main, and if function
// is empty the program's file gives the name.
func (r *Report) WriteGo(w io.Writer, pkg, function string) error {
	return r.writeCode(w, func(p emit.Program) ([]byte, error) { return emit.Go(p, pkg, function) })
}

// WriteC is [Report.WriteGo] for a C99 header, which also has each output's index function alone.
func (r *Report) WriteC(w io.Writer, function string) error {
	return r.writeCode(w, func(p emit.Program) ([]byte, error) { return emit.C(p, function) })
}

func (r *Report) writeCode(w io.Writer, generate func(emit.Program) ([]byte, error)) error {
	if err := r.checkWrite(w); err != nil {
		return err
	}
	if r.Status != Proved {
		return fmt.Errorf("there is no code, since a claim is %v", r.Status)
	}
	if len(r.maps) != len(r.Outputs) {
		return errors.New("there is no code for a comparison of two programs")
	}
	program, err := r.emitted()
	if err != nil {
		return err
	}
	code, err := generate(program)
	if err != nil {
		return err
	}
	_, err = w.Write(code)
	return err
}

// emitted returns the program in the types that it declares. The report's own maps may be in others,
// since a run takes the tensors around a bitcast as words, which generated code cannot do.
func (r *Report) emitted() (emit.Program, error) {
	g, err := r.subject.At(goals.Instance{})
	if err != nil {
		return emit.Program{}, err
	}
	scope := r.result.Scope
	program := emit.Program{Graph: g}
	program.Map = func(n *ir.Node) *ir.Expr { return certify.MapWithin(context.Background(), search, scope, n) }
	for _, condition := range scope.Conditions {
		program.Conditions = append(program.Conditions, emit.Condition{Holds: condition.Holds, Text: condition.Holds.String()})
	}
	return program, nil
}
