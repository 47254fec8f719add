package certify

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/refute"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// An inverse is a witness too: the prover writes a text, which is parsed and resolved like any other
// program. If it undoes the subject, that loses nothing; and the subject makes as much as it takes, so it
// is a bijection. Where both only move elements, it is also enough that the subject undoes the inverse.

var errNoProgram = errors.New("no inverse could be proved, and no element was found that is read twice or never")

// Invert decides whether a subject's one graph copies each element of its inputs to exactly one place
// in its outputs, perhaps by way of bitcasts, and of casts that lose nothing. If every claim of the result
// is proved, it returns the program that moves them back. The graph's asserts play no part.
func Invert(ctx context.Context, prover Prover, subject *goals.Subject) (*ir.Program, *Result, error) {
	statement, err := goals.State(subject)
	if err != nil {
		return nil, nil, err
	}
	s, err := newSession(ctx, prover, statement)
	if err != nil {
		return nil, nil, err
	}
	if s.Statement.IsComparison() || len(s.Statement.Graph().Outputs) == 0 {
		return nil, nil, errors.New("the program has no output, so there is nothing to invert")
	}
	ofSteps := slices.DeleteFunc(slices.Clone(s.Statement.Claims), func(c *goals.Claim) bool { return c.Kind == goals.Equality || c.Node == nil })
	err = s.decideAll(ofSteps)
	s.Record = nil

	var program *ir.Program
	if err == nil && s.Verdict() == Proved {
		program = s.decideInverse()
	}
	result, err := s.finish(err)
	if err != nil {
		return nil, nil, err
	}
	return program, result, nil
}

// decideInverse looks briefly for a counterexample, then for an inverse, and then hard for a counterexample.
func (s *session) decideInverse() *ir.Program {
	stated := s.Statement.Inversion()
	claim := claimOf(stated)
	defer func() { s.Claims = append(s.Claims, claim) }()

	claim.Counterexample = s.refuteInversion(stated, Brief)
	if claim.Counterexample == nil {
		if program := s.findInverse(stated); program != nil {
			claim.What += ", and the inverse undoes it"
			return program
		}
		claim.Counterexample = s.refuteInversion(stated, Utmost)
	}

	claim.Verdict = Refuted
	if claim.Counterexample == nil {
		claim.Verdict = Undecided
		claim.Reason = errNoProgram.Error()
	}
	return nil
}

func (s *session) refuteInversion(claim *goals.Claim, effort Effort) *refute.Counterexample {
	if !claim.IsAboutBits() {
		return s.prover.Refute(s.ctx, claim, effort).Against(claim)
	}

	// The reference evaluator follows whole elements, so through a bitcast only the totals can be compared.
	// A step that computes may make more bits without repeating any.
	example := ir.Env{Sizes: s.Example}
	made, madeErr := goals.TotalBits(claim.Outputs).Eval(example)
	taken, takenErr := goals.TotalBits(claim.Inputs).Eval(example)
	if madeErr != nil || takenErr != nil {
		return nil
	}
	order := made.Cmp(taken)
	if order == 0 || order > 0 && slices.ContainsFunc(s.Statement.Graph().Nodes, computes) {
		return nil
	}
	return &refute.Counterexample{
		Kind:   "bijection",
		Line:   int(claim.Pos.Line),
		Sizes:  s.Example,
		Index:  make([]int64, len(claim.Outputs[0].Node.Shape)),
		Detail: fmt.Sprintf("it makes %v bits from %v", made, taken),
	}
}

func (s *session) findInverse(claim *goals.Claim) *ir.Program {
	counts, _ := claim.Goals(nil)
	if !s.provesAll(counts[0].Part, slices.Values([]check.Goal{counts[0].Goal}), Utmost) {
		return nil
	}
	for text := range s.prover.Inverses(s.ctx, s.Statement.Graph(), s.Scope) {
		if program, err := parser.Parse("inverse", text); err == nil && s.provesInverse(program) {
			return program
		}
	}
	return nil
}

// provesInverse reports whether a program is valid on the subject's outputs, and gives its inputs back.
func (s *session) provesInverse(program *ir.Program) bool {
	g := s.Statement.Graph()
	back, err := s.resolveInverse(program)
	if err != nil || !s.provesValid(back) {
		return false
	}

	// Where either order is enough, one is often much the easier.
	// Each input makes a goal that may hold the whole of both programs, so the fewer come first.
	orders := [][2]*ir.Graph{{g, back}}
	if !slices.ContainsFunc(slices.Concat(g.Nodes, back.Nodes), retypes) {
		orders = append(orders, [2]*ir.Graph{back, g})
	}
	if len(back.Inputs) < len(g.Inputs) {
		slices.Reverse(orders)
	}
	for _, effort := range []Effort{Brief, Utmost} {
		for _, order := range orders {
			if s.provesAll("the round trip changes nothing", s.roundTrip(order[0], order[1]), effort) {
				return true
			}
		}
	}
	return false
}

// provesValid reports whether an inverse binds wherever the subject does, reads in range whatever the
// data, and gives tensors of the types and shapes of the subject's inputs.
func (s *session) provesValid(back *ir.Graph) bool {
	g := s.Statement.Graph()
	if len(back.Inputs) != len(g.Outputs) || len(back.Outputs) != len(g.Inputs) {
		return false
	}

	// It binds, and its pulls and takes are in range.
	var valid []check.Goal
	for _, condition := range back.Conditions {
		valid = append(valid, s.Scope.Everywhere(nil, condition.Holds))
	}
	for _, n := range back.Nodes {
		box, _, inRange, isWritten := chain.Written(n)
		if !isWritten {
			continue
		}
		if slices.ContainsFunc(n.Args[1:], chain.ReadsInput) {
			return false
		}
		valid = append(valid, s.Scope.Everywhere(box, inRange))
	}

	// Its outputs look like the inputs.
	for i, input := range g.Inputs {
		output := back.Outputs[i].Node
		if a, b := input.Node.Type, output.Type; a.Known() && b.Known() && a.Scalar != b.Scalar {
			return false
		}
		valid = append(valid, s.Scope.SameShape(input.Node, output))
	}
	return s.provesAll("the inverse is valid", slices.Values(valid), Utmost)
}

func computes(n *ir.Node) bool {
	_, isZip := n.Step.(ir.Zip)
	return isZip
}

// retypes reports whether n's elements are not those of its arguments.
func retypes(n *ir.Node) bool {
	_, isBitcast := n.Step.(ir.Bitcast)
	return isBitcast || computes(n)
}

// resolveInverse resolves a program on the subject's outputs, with the subject's open sizes for its
// params and sizes of the same names. The graph requires its declared shapes to fit. Where they do,
// data binds those very sizes, since a shape binds a size only if it leaves no choice.
func (s *session) resolveInverse(program *ir.Program) (*ir.Graph, error) {
	if err := s.bindsExample(program); err != nil {
		return nil, err
	}

	// A param cannot be open, so a size statement takes the place of each.
	opened := &ir.Program{Source: program.Source, Statements: []ir.Statement{{Keyword: ir.SizeStatement, Sizes: s.Scope.Sizes}}}
	for _, statement := range program.Statements {
		if statement.Keyword != ir.ParamStatement {
			opened.Statements = append(opened.Statements, statement)
		}
	}
	return parser.Resolve(opened, parser.Setup{Inputs: s.outputsAsInputs(), NewNormalizer: s.prover.NewNormalizer})
}

// bindsExample checks that the shapes of the outputs and a program's params give all its sizes.
func (s *session) bindsExample(program *ir.Program) error {
	params := map[string]int64{}
	for _, name := range program.Names(ir.ParamStatement) {
		if !slices.Contains(s.Scope.Sizes, name) {
			return errNoProgram
		}
		params[name] = s.Example[name]
	}
	inputs := s.outputsAsInputs()
	for i := range inputs {
		inputs[i].Shape = shapeAt(inputs[i].Shape, s.Example)
	}
	_, err := parser.Graph(program, params, inputs)
	return err
}

// shapeAt gives a shape's open sizes their values.
func shapeAt(shape []*ir.Expr, sizes map[string]int64) (fixed []*ir.Expr) {
	substitute := ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if value, known := sizes[e.Name]; known && e.Op == ir.Name {
			return ir.Int(value)
		}
		return e
	})
	for _, size := range shape {
		fixed = append(fixed, substitute(size))
	}
	return fixed
}

// outputsAsInputs describes the outputs as another program's inputs.
func (s *session) outputsAsInputs() (inputs []parser.Input) {
	for _, output := range s.Statement.Graph().Outputs {
		inputs = append(inputs, parser.Input{Type: output.Node.Type, Shape: slices.Clone(output.Node.Shape), Shaped: true})
	}
	return inputs
}

// roundTrip yields the goals that second, given the outputs of first, gives the inputs of first.
func (s *session) roundTrip(first, second *ir.Graph) iter.Seq[check.Goal] {
	fed := map[*ir.Node]*ir.Node{}
	for i, input := range second.Inputs {
		fed[input.Node] = first.Outputs[i].Node
	}
	return func(yield func(check.Goal) bool) {
		for i, input := range first.Inputs {
			if !yield(s.Scope.Restores(input.Node, grafted(second.Outputs[i].Node, fed))) {
				return
			}
		}
	}
}

// grafted returns n with some of the nodes under it replaced. It adds each copy to replaced.
func grafted(n *ir.Node, replaced map[*ir.Node]*ir.Node) *ir.Node {
	if replaced[n] == nil {
		copied := *n
		copied.Args = make([]*ir.Node, len(n.Args))
		for k, arg := range n.Args {
			copied.Args[k] = grafted(arg, replaced)
		}
		replaced[n] = &copied
	}
	return replaced[n]
}

func (s *session) provesAll(name string, all iter.Seq[check.Goal], effort Effort) bool {
	var proved []check.Goal
	for goal := range all {
		if _, err := s.prove(goal, effort); err != nil {
			return false
		}
		proved = append(proved, goal)
	}
	for _, goal := range proved {
		s.oblige(name, goal)
	}
	return true
}
