package certify

import (
	"errors"
	"iter"
	"slices"

	"github.com/tlc/tlc/internal/search/undo"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// An inverse is a witness too: package undo writes a text, which is parsed and resolved like any other
// program. It only moves elements, and it has as many as the subject. So if either of the two undoes
// the other, both are bijections, and each undoes the other.

var errNoProgram = errors.New("no inverse could be proved, and no element was found that is read twice or never")

// Invert decides whether a subject's one graph copies each element of its inputs to exactly one place
// in its outputs. If every claim of the result is proved, it returns the program that moves them back.
// The graph's asserts play no part.
func Invert(subject Subject) (*ir.Program, *Result, error) {
	if len(subject.Graphs) != 1 || len(subject.Graphs[0].Outputs) == 0 {
		return nil, nil, errors.New("the program has no output, so there is nothing to invert")
	}
	s, err := newSession(subject)
	if err != nil {
		return nil, nil, err
	}
	if s.decideSteps(); s.Verdict() != Proved {
		return nil, &s.Result, nil
	}
	return s.decideInverse(), &s.Result, nil
}

func (s *statement) wholeMapping() mapping {
	return newMapping(s.Graphs[0].Inputs, s.Graphs[0].Outputs)
}

func (s *session) decideInverse() *ir.Program {
	g, hunt := s.Graphs[0], s.newCollisionHunt((*statement).wholeMapping)
	claim := Claim{What: "the program is a bijection", Source: g.Source, Pos: g.Outputs[0].Node.Pos}
	claim.settle = func(run *evaluation) (*Counterexample, error) { return s.wholeMapping().survey(run).scan(everyPlace) }
	_, err := hunt.prove(claim.What+": its outputs have as many elements as its inputs", s.countGoal(s.wholeMapping()))
	if err == nil && !hunt.glance() {
		for text := range undo.Programs(g, s.knownSizes()) {
			if program, err := parser.Parse("inverse", text); err == nil && s.provesInverse(program) {
				claim.What += ", and the inverse undoes it"
				s.conclude(claim, nil, nil)
				return program
			}
		}
	}
	hunt.pursue()
	s.conclude(claim, hunt.found, errNoProgram)
	return nil
}

// provesInverse reports whether a program is valid on the subject's outputs, and gives its inputs back.
func (s *session) provesInverse(program *ir.Program) bool {
	g := s.Graphs[0]
	back, err := s.resolveInverse(program)
	if err != nil || len(back.Inputs) != len(g.Outputs) || len(back.Outputs) != len(g.Inputs) {
		return false
	}
	var valid []check.Goal
	for _, requirement := range back.Requires {
		valid = append(valid, s.everywhere(nil, requirement.Holds))
	}
	for _, n := range back.Nodes {
		if !onlyMoves(n) {
			return false
		} else if box, _, inRange, ok := chain.Written(n); ok {
			valid = append(valid, s.everywhere(box, inRange))
		}
	}
	for i, input := range g.Inputs {
		output := back.Outputs[i].Node
		if a, b := input.Node.Type, output.Type; a.Known() && b.Known() && a.Scalar != b.Scalar {
			return false
		}
		shapes, _ := s.equalityGoals(equality{Assertion: ir.Assertion{Left: input.Node, Right: output}})
		valid = append(valid, shapes)
	}
	if !s.provesAll("the inverse is valid", slices.Values(valid), claimSteps) {
		return false
	}
	// Either order is enough, and one is often much the easier.
	// Each input makes a goal that may hold the whole of both programs, so the fewer come first.
	orders := [][2]*ir.Graph{{g, back}, {back, g}}
	if len(back.Inputs) < len(g.Inputs) {
		slices.Reverse(orders)
	}
	return slices.ContainsFunc([]int{4 * sideSteps, claimSteps}, func(steps int) bool {
		return slices.ContainsFunc(orders, func(order [2]*ir.Graph) bool {
			return s.provesAll("the round trip changes nothing", s.roundTrip(order[0], order[1]), steps)
		})
	})
}

// onlyMoves reports whether n computes nothing, and takes no index from an input.
func onlyMoves(n *ir.Node) bool {
	switch n.Step.(type) {
	case ir.Zip:
		return false
	case ir.Pull, ir.Take:
		return !slices.ContainsFunc(n.Args[1:], chain.ReadsInput)
	}
	return true
}

// resolveInverse resolves a program on the subject's outputs, with the subject's open sizes for its
// params and sizes of the same names. The graph requires its declared shapes to fit. Where they do,
// data binds those very sizes, since a shape binds a size only if it leaves no choice.
func (s *session) resolveInverse(program *ir.Program) (*ir.Graph, error) {
	if err := s.bindsExample(program); err != nil {
		return nil, err
	}
	// A param cannot be open, so the sizes come from one more input each, which nothing reads.
	widened, inputs := &ir.Program{Source: program.Source}, []parser.Input(nil)
	for _, name := range s.sizes {
		shape := []*ir.Expr{ir.Size(name)}
		widened.Statements = append(widened.Statements, ir.Statement{Keyword: ir.InputStatement, Name: "size " + name, Shape: shape})
		inputs = append(inputs, parser.Input{Shape: shape, Shaped: true})
	}
	for _, statement := range program.Statements {
		if statement.Keyword != ir.ParamStatement {
			widened.Statements = append(widened.Statements, statement)
		}
	}
	back, err := parser.Graph(widened, nil, append(inputs, s.outputsAsInputs()...))
	if err == nil {
		back.Inputs = back.Inputs[len(s.sizes):]
	}
	return back, err
}

// bindsExample checks that the shapes of the outputs and a program's params give all its sizes.
func (s *session) bindsExample(program *ir.Program) error {
	params := map[string]int64{}
	for _, name := range program.Names(ir.ParamStatement) {
		if params[name] = s.Example[name]; !slices.Contains(s.sizes, name) {
			return errNoProgram
		}
	}
	inputs := s.outputsAsInputs()
	for i := range inputs {
		inputs[i].Shape = parser.ShapeAt(inputs[i].Shape, s.Example)
	}
	_, err := parser.Graph(program, params, inputs)
	return err
}

// outputsAsInputs describes the outputs as another program's inputs.
func (s *statement) outputsAsInputs() (inputs []parser.Input) {
	for _, output := range s.Graphs[0].Outputs {
		inputs = append(inputs, parser.Input{Type: output.Node.Type, Shape: slices.Clone(output.Node.Shape), Shaped: true})
	}
	return inputs
}

// roundTrip yields the goals that second, given the outputs of first, gives the inputs of first.
func (s *statement) roundTrip(first, second *ir.Graph) iter.Seq[check.Goal] {
	fed := map[*ir.Node]*ir.Node{}
	for i, input := range second.Inputs {
		fed[input.Node] = first.Outputs[i].Node
	}
	return func(yield func(check.Goal) bool) {
		for i, input := range first.Inputs {
			_, elements := s.equalityGoals(equality{Assertion: ir.Assertion{Left: input.Node, Right: undo.Grafted(second.Outputs[i].Node, fed)}})
			if !yield(elements) {
				return
			}
		}
	}
}

func (s *session) provesAll(name string, goals iter.Seq[check.Goal], steps int) bool {
	var proved []check.Goal
	for goal := range goals {
		if _, err := search(goal, steps, nil); err != nil {
			return false
		}
		proved = append(proved, goal)
	}
	for _, goal := range proved {
		s.oblige(name, goal)
	}
	return true
}
