package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

func init() {
	handleQuery("equiv", equiv)
	handleQuery("invert", invert)
	handleQuery("draw", draw)
}

// A shaped program is a source with what the command's --shape and --assume would say of it.
type shaped struct {
	Source source
	Shapes []string
	Assume []string
}

func (s shaped) program() (*tlc.Program, error) {
	program, err := s.Source.programIn(s.Shapes)
	if err != nil {
		return nil, err
	}
	names := program.Inputs()
	if len(s.Shapes) > len(names) {
		return nil, fmt.Errorf("the program has the inputs %v, but %d shapes are given", names, len(s.Shapes))
	}
	for i, shape := range s.Shapes {
		program, err = program.WithShape(names[i], shape)
		if err != nil {
			return nil, err
		}
	}
	for _, condition := range s.Assume {
		program, err = program.Assume(condition)
		if err != nil {
			return nil, err
		}
	}
	return program, nil
}

// programIn returns the program. If it is a chain of steps, it may use the open sizes of some shapes.
func (s source) programIn(shapes []string) (*tlc.Program, error) {
	var names []string
	for _, shape := range shapes {
		_, sizes, err := parser.ParseShape("shape", shape)
		if err != nil {
			return nil, err
		}
		ir.Walk(func(e *ir.Expr) {
			if e.Op == ir.Name && !slices.Contains(names, e.Name) {
				names = append(names, e.Name)
			}
		}, sizes...)
	}
	return s.program(names...)
}

type equivRequest struct {
	Sources [2]source
	Shapes  []string
	Assume  []string
}

type equivReply struct {
	Report *tlc.Report `json:"report"`
	Text   string      `json:"text"`
}

func equiv(ctx context.Context, r equivRequest) (any, error) {
	// What the first program is told narrows both.
	first, err := shaped{Source: r.Sources[0], Shapes: r.Shapes, Assume: r.Assume}.program()
	if err != nil {
		return nil, err
	}
	second, err := r.Sources[1].programIn(r.Shapes)
	if err != nil {
		return nil, err
	}
	report, err := tlc.EquivContext(ctx, first, second)
	if err != nil {
		return nil, err
	}
	return equivReply{Report: report, Text: report.String()}, nil
}

func invert(ctx context.Context, r shaped) (any, error) {
	program, err := r.program()
	if err != nil {
		return nil, err
	}
	inverse, report, err := program.InvertContext(ctx)
	switch {
	case err != nil:
		return nil, err
	case report.Counterexample != nil:
		return nil, &refutation{report}
	case inverse == nil:
		return nil, errors.New(report.String())
	}
	return textOf(inverse), nil
}

type drawReply struct {
	Text string `json:"text"`
	SVG  string `json:"svg"`
}

func draw(_ context.Context, r shaped) (any, error) {
	program, err := r.program()
	if err != nil {
		return nil, err
	}
	var text, svg strings.Builder
	if err := program.Draw(&text, tlc.DrawOptions{}); err != nil {
		return nil, err
	}
	if err := program.Draw(&svg, tlc.DrawOptions{SVG: true}); err != nil {
		return nil, err
	}
	return drawReply{Text: text.String(), SVG: svg.String()}, nil
}
