// Package tlc compiles chains of tensor reindexing steps into one pass over the data, and proves
// the result right for every index.
//
// A [Program] is parsed or built once. [Program.Bind] fixes its inputs' types and shapes and gives a
// [Plan], which runs any number of times, from any goroutines. [Program.Compile] and [Equiv] prove
// things without running, for all sizes if none are given.
package tlc

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/tensor"
)

// A Program is a parsed program. It never changes, so goroutines may share it.
type Program struct {
	syntax *ir.Program
	settings
	plans planCache
}

// settings are what a program has been told from outside. Nothing in them is changed in place.
type settings struct {
	params    map[string]int64
	assumed   []parser.Assumption
	shapes    map[int]parser.Input // by input, in open sizes
	indexType ir.Scalar
}

// Parse parses a program. Its name, usually a file's, starts each error message.
func Parse(name, text string) (*Program, error) { return newProgram(parser.Parse(name, text)) }

// ParseSteps parses the program "input x output y = x |> steps". The steps may use some open sizes,
// such as those of a shape for [Program.WithShape].
func ParseSteps(steps string, sizes ...string) (*Program, error) {
	return newProgram(parser.ParseStepsWith(steps, sizes))
}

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
	if err := p.check(); err != nil {
		return nil, err
	}
	if err := parser.CheckSetting(p.syntax, name, value); err != nil && (value < 0 || !p.hasShapeWith(name)) {
		return nil, err
	}
	changed := p.settings
	changed.params = withEntry(p.params, name, value)
	return &Program{syntax: p.syntax, settings: changed}, nil
}

func withEntry[K comparable, V any](old map[K]V, key K, value V) map[K]V {
	changed := make(map[K]V, len(old)+1)
	maps.Copy(changed, old)
	changed[key] = value
	return changed
}

func (p *Program) hasShapeWith(name string) bool {
	found := false
	for _, input := range p.shapes {
		ir.Walk(func(e *ir.Expr) { found = found || e.Op == ir.Name && e.Name == name }, input.Shape...)
	}
	return found
}

// Assume returns the program with one more condition on its sizes, such as "n % 8 == 0". Every claim
// may rely on it, and binding checks it. In [Equiv] it narrows both programs.
func (p *Program) Assume(condition string) (*Program, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	const name = "--assume"
	holds, err := parser.ParseCondition(name, condition)
	if err != nil {
		return nil, err
	}
	changed := p.settings
	changed.assumed = append(slices.Clip(p.assumed), parser.Assumption{Source: &ir.Source{Name: name, Text: condition}, Holds: holds})
	return &Program{syntax: p.syntax, settings: changed}, nil
}

// WithShape returns the program with a shape for one input, in numbers, params and open sizes:
// "h, 2*w", or "f32[b, 3, n]". It counts wherever that input is given no spec.
func (p *Program) WithShape(input, shape string) (*Program, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	position := slices.Index(p.Inputs(), input)
	if position < 0 {
		return nil, fmt.Errorf("the program has no input %s; its inputs are %v", input, p.Inputs())
	}
	scalar, sizes, err := parser.ParseShape("--shape", shape)
	if err != nil {
		return nil, err
	}
	changed := p.settings
	changed.shapes = withEntry(p.shapes, position, parser.Input{Type: scalar.Type(), Shape: sizes, Shaped: true})
	return &Program{syntax: p.syntax, settings: changed}, nil
}

// WithIndexType returns the program with one more claim for [Program.Compile]: every part of every
// INDEX that is evaluated fits an integer type. Shapes, bounds and a pull's flat offset do not count.
func (p *Program) WithIndexType(t tensor.Type) (*Program, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	if !t.Scalar.IsInteger() {
		return nil, fmt.Errorf("an index type is an integer type, such as i32, u32, i64 or u64, not %v", t)
	}
	changed := p.settings
	changed.indexType = t.Scalar
	return &Program{syntax: p.syntax, settings: changed}, nil
}

// Inputs returns the names of the inputs, in order of declaration.
func (p *Program) Inputs() []string { return p.names(ir.InputStatement) }

// Outputs returns the names of the outputs, in order of declaration.
func (p *Program) Outputs() []string { return p.names(ir.OutputStatement) }

// Params returns the names of the params, in order of declaration.
func (p *Program) Params() []string { return p.names(ir.ParamStatement) }

func (p *Program) names(keyword ir.Keyword) []string {
	if p.check() != nil {
		return nil
	}
	return p.syntax.Names(keyword)
}

// String returns the program as text that parses to the same program. What Set, Assume and the like
// have added is not in it.
func (p *Program) String() string {
	if p.check() != nil {
		return ""
	}
	return p.syntax.String()
}

// Infer describes the outputs, and proves nothing. inputs is as for [Program.Compile].
func (p *Program) Infer(inputs ...*tensor.Spec) ([]TensorInfo, error) {
	subject, err := p.subject(inputs)
	if err != nil {
		return nil, err
	}
	return describeAll(subject.Graph().Outputs), nil
}

// setup returns the program with its settings, and with what specs tell of its inputs.
func (p *Program) setup(specs []*tensor.Spec) (goals.Program, error) {
	inputs, err := p.known(specs)
	if err != nil {
		return goals.Program{}, err
	}
	setup := parser.Setup{Params: p.params, Inputs: inputs, Imposed: p.assumed, NewNormalizer: search.NewNormalizer}
	if len(p.shapes) == 0 {
		return goals.Program{Syntax: p.syntax, Setup: setup}, nil
	}

	for position, input := range p.shapes {
		if !inputs[position].Shaped {
			input.Shape = p.withParams(input.Shape)
			inputs[position] = input
		}
	}

	// A setting for a name that only a shape has is used up.
	setup.Params = maps.Clone(p.params)
	maps.DeleteFunc(setup.Params, func(name string, value int64) bool { return parser.CheckSetting(p.syntax, name, value) != nil })
	return goals.Program{Syntax: p.syntax, Setup: setup}, nil
}

// withParams puts into a shape the values of the params, and of the sizes that are set.
func (p *Program) withParams(shape []*ir.Expr) []*ir.Expr {
	values := map[string]*ir.Expr{}
	substitute := ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.Name && values[e.Name] != nil {
			return values[e.Name]
		}
		return e
	})
	for name, value := range p.params {
		values[name] = ir.Int(value)
	}
	for _, s := range p.syntax.Statements {
		if s.Keyword == ir.ParamStatement && values[s.Name] == nil && s.Default != nil {
			values[s.Name] = substitute(s.Default)
		}
	}
	sizes := make([]*ir.Expr, len(shape))
	for k, size := range shape {
		sizes[k] = substitute(size)
	}
	return sizes
}

// subject resolves the program for proving things of it.
func (p *Program) subject(specs []*tensor.Spec) (*goals.Subject, error) {
	program, err := p.setup(specs)
	if err != nil {
		return nil, err
	}
	subject, err := goals.Resolve(program)
	if err != nil {
		return nil, err
	}
	subject.IndexType = p.indexType
	return subject, nil
}

// boundSubject resolves the program for running it.
func (p *Program) boundSubject(specs []*tensor.Spec) (*goals.Subject, error) {
	program, err := p.setup(specs)
	if err != nil {
		return nil, err
	}
	return goals.Bind(program)
}
