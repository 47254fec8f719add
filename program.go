// Package tlc compiles chains of tensor reindexing steps into one pass over the data, and proves
// the result right for every index.
//
// A [Program] is parsed or built once. [Program.Bind] fixes its inputs' types and shapes and gives a
// [Plan], which runs any number of times, from any goroutines. [Program.Compile] and [Equiv] prove
// things without running, for all sizes if none are given.
package tlc

import (
	"io"
	"maps"
	"os"
	"slices"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/tensor"
)

// A Program is a parsed program. It never changes, so goroutines may share it.
type Program struct {
	syntax *ir.Program
	params map[string]int64
}

// Parse parses a program. Its name, usually a file's, starts each error message.
func Parse(name, text string) (*Program, error) { return newProgram(parser.Parse(name, text)) }

// ParseSteps parses the program "input x output y = x |> steps".
func ParseSteps(steps string) (*Program, error) { return newProgram(parser.ParseSteps(steps)) }

// ParseFile parses the program in a file.
func ParseFile(path string) (*Program, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, ir.MaxProgramBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, string(text))
}

func newProgram(syntax *ir.Program, err error) (*Program, error) {
	if err != nil {
		return nil, err
	}
	return &Program{syntax: syntax}, nil
}

// Set returns the program with a value for one of its params or sizes.
func (p *Program) Set(name string, value int64) (*Program, error) {
	if err := parser.CheckSetting(p.syntax, name, value); err != nil {
		return nil, err
	}
	params := map[string]int64{}
	maps.Copy(params, p.params)
	params[name] = value
	return &Program{p.syntax, params}, nil
}

// Inputs returns the names of the inputs, in order of declaration.
func (p *Program) Inputs() []string { return p.syntax.Names(ir.InputStatement) }

// Outputs returns the names of the outputs, in order of declaration.
func (p *Program) Outputs() []string { return p.syntax.Names(ir.OutputStatement) }

// String returns the program as text that parses to the same program. Values given to Set are not in it.
func (p *Program) String() string { return p.syntax.String() }

// graph resolves the program with what specs tell of its inputs.
func (p *Program) graph(specs []*tensor.Spec) (*ir.Graph, error) {
	inputs, err := p.known(specs)
	if err != nil {
		return nil, err
	}
	return parser.Graph(p.syntax, p.params, inputs)
}

// subject resolves the program, and each of others on the same inputs.
func (p *Program) subject(specs []*tensor.Spec, others ...*Program) (certify.Subject, error) {
	inputs, err := p.known(specs)
	if err != nil {
		return certify.Subject{}, err
	}
	graphs, err := p.resolveWith(inputs, others)
	if err != nil {
		return certify.Subject{}, err
	}
	last := graphs[len(graphs)-1] // it knows every declared type
	at := func(sizes map[string]int64, standIn ir.Type) ([]*ir.Graph, error) {
		return p.resolveWith(parser.InputsAt(last, inputs, sizes, standIn), others)
	}
	return certify.Subject{Graphs: graphs, At: at}, nil
}

func (p *Program) resolveWith(inputs []parser.Input, others []*Program) ([]*ir.Graph, error) {
	first, err := parser.Graph(p.syntax, p.params, inputs)
	if err != nil {
		return nil, err
	}
	graphs := []*ir.Graph{first}
	for _, other := range others {
		same := slices.Clone(inputs)
		for i, input := range first.Inputs {
			same[i].Type, same[i].Shape, same[i].Shaped = input.Node.Type, input.Node.Shape, true
		}
		next, err := parser.Graph(other.syntax, other.params, same)
		if err != nil {
			return nil, err
		}
		graphs = append(graphs, next)
	}
	return graphs, nil
}
