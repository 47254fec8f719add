// Package goals says what must hold of a program: its claims, the conditions that each may rely on,
// and the goals that the checker must accept for it. It searches for nothing. Proving a program and
// verifying a certificate both take their goals from here.
package goals

import (
	"errors"
	"fmt"

	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// A Program is a program's syntax, with all that it is given from outside.
type Program struct {
	Syntax *ir.Program
	parser.Setup
}

// A Subject is a program to certify, or two to compare.
type Subject struct {
	// IndexType, unless it is Opaque, adds the claims that every part of every INDEX fits it.
	IndexType ir.Scalar

	graphs   []*ir.Graph // of the programs; the second takes its inputs' shapes from the first
	programs []Program   // nil for a graph that came without its program
	forRun   bool

	// The rest is for a comparison.
	refusal  error    // why the second program has no graph
	swapped  bool     // the programs have changed places, since the first accepts nothing
	reverse  *Subject // the second program on its own shapes, and the first on those
	obstacle error    // why there is no reverse
	lent     []string // the types that only one program declares, as conditions
}

// Of returns the subject of running a graph, whose sizes must be known.
func Of(g *ir.Graph) *Subject { return &Subject{graphs: []*ir.Graph{g}, forRun: true} }

// Resolve returns the subject of proving a program, for all the sizes that its setup leaves open.
func Resolve(p Program) (*Subject, error) {
	g, err := parser.Resolve(p.Syntax, p.Setup)
	if err != nil {
		return nil, err
	}
	return &Subject{graphs: []*ir.Graph{g}, programs: []Program{p}}, nil
}

// Bind returns the subject of running a program. It makes no claim about indices that come from
// data, since a run checks those itself.
func Bind(p Program) (*Subject, error) {
	s, err := Resolve(p)
	if err != nil {
		return nil, err
	}
	if open := s.Graph().Sizes; len(open) > 0 {
		return nil, fmt.Errorf("the size %s has no value; give one with --set %[1]s=N", open[0])
	}
	s.forRun = true
	return s, nil
}

// Graph returns the graph of the program, or of the first of two.
func (s *Subject) Graph() *ir.Graph { return s.graphs[0] }

// An Instance fixes some of what a subject leaves open. The zero value fixes nothing.
type Instance struct {
	Sizes map[string]int64
	Types []ir.Type // by input; one that is missing or zero stays as it is
}

// At returns the graph of the program, or of the first of two, at an instance.
func (s *Subject) At(at Instance) (*ir.Graph, error) {
	if s.programs == nil {
		return s.Graph(), nil
	}
	return s.programs[0].resolve(at, nil, nil)
}

// resolve resolves p at an instance. If first is not nil, it gives the inputs' types and shapes.
func (p Program) resolve(at Instance, first *ir.Graph, focus *parser.Focus) (*ir.Graph, error) {
	setup := p.Setup
	setup.Focus = focus
	setup.Inputs = p.inputs()
	if at.Sizes != nil {
		setup.Sizes = at.Sizes
	}
	for i, t := range at.Types {
		if t.Known() {
			setup.Inputs[i].Type = t
		}
	}
	if first != nil {
		for i, input := range first.Inputs {
			setup.Inputs[i].Type = input.Node.Type
			setup.Inputs[i].Shape = input.Node.Shape
			setup.Inputs[i].Shaped = true
		}
	}
	return parser.Resolve(p.Syntax, setup)
}

// inputs returns a copy of what is known of the inputs, with an entry for each.
func (p Program) inputs() []parser.Input {
	inputs := make([]parser.Input, len(p.Syntax.Names(ir.InputStatement)))
	copy(inputs, p.Inputs)
	return inputs
}

var errNoProgram = errors.New("a graph without its program cannot be resolved again")

// resolveAll resolves the programs at an instance, each under its focus if it has one.
func (s *Subject) resolveAll(at Instance, foci ...*parser.Focus) ([]*ir.Graph, error) {
	if s.programs == nil {
		return nil, errNoProgram
	}
	foci = append(foci, nil, nil)
	var graphs []*ir.Graph
	var first *ir.Graph
	for k := range s.graphs {
		g, err := s.programs[k].resolve(at, first, foci[k])
		if err != nil {
			return nil, err
		}
		graphs = append(graphs, g)
		first = graphs[0]
	}
	return graphs, nil
}

// resolveAlone resolves only a focus in program k, and the declarations and assumptions of all.
func (s *Subject) resolveAlone(at Instance, k int, focus parser.Focus) ([]*ir.Graph, error) {
	foci := []*parser.Focus{{}, {}}
	foci[k] = &focus
	graphs, err := s.resolveAll(at, foci...)
	if err != nil {
		return nil, err
	}
	return graphs, chain.SplitInputs(graphs[k])
}

// A library gives one Buffer to the same input of several graphs, and to literals with the same
// elements, since the checker tells buffers apart by identity.
type library struct {
	buffers []*ir.Buffer
	shared  map[bufferKey]*ir.Buffer
}

type bufferKey struct {
	input  int
	t      ir.Type
	values string
}

// share makes the nodes of graphs read the library's buffers, to which it adds those that are new.
func (l *library) share(graphs []*ir.Graph) {
	if l.shared == nil {
		l.shared = map[bufferKey]*ir.Buffer{}
	}
	for _, g := range graphs {
		for _, n := range g.Nodes {
			stored, ok := n.Step.(ir.Stored)
			if !ok {
				continue
			}
			if b := l.intern(stored.Buffer); b != stored.Buffer {
				n.Step = ir.Stored{Buffer: b}
			}
		}
	}
}

func (l *library) intern(b *ir.Buffer) *ir.Buffer {
	key := bufferKey{input: b.Input, t: b.Type}
	if b.IsLiteral() {
		key.values = fmt.Sprint(b.Values)
	}
	if l.shared[key] == nil {
		l.shared[key] = b
		l.buffers = append(l.buffers, b)
	}
	return l.shared[key]
}
