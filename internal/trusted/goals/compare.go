package goals

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// Two programs are the same if they accept the same shapes, and give equal outputs for them.
//
// A program's own open sizes run through all the shapes that its declarations allow. So the second
// program is resolved on the shapes of the first, and its conditions must follow from the first's;
// and then the other way round. What is imposed from outside is given in both directions.

// Compare returns the subject of proving two programs the same. Inputs and outputs pair by position.
// What either setup imposes or says of the inputs holds for both.
func Compare(a, b Program) (*Subject, error) {
	if err := pairUp(a.Syntax, b.Syntax); err != nil {
		return nil, err
	}

	// Tell each program what is known of the other's inputs.
	imposed := slices.Concat(a.Imposed, b.Imposed)
	a.Imposed = nil
	b.Imposed = nil
	shareInputs(&a, &b)
	if err := shareAssumptions(&a, &b, imposed); err != nil {
		return nil, err
	}
	lent := shareTypes(&a, &b)

	// Resolve them in both directions.
	forward, err := oneOnOther(a, b)
	if isRefusal(err) {
		// With the shapes that were given, the first program accepts nothing. Does the second?
		backward, _ := oneOnOther(b, a)
		if backward != nil && backward.refusal != nil {
			backward.swapped = true
			return backward, nil
		}
	}
	if err != nil || forward.refusal != nil {
		return forward, err
	}
	forward.lent = lent
	forward.reverse, forward.obstacle = oneOnOther(b, a)
	return forward, nil
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[parser.Refusal](err)
	return refused
}

func pairUp(a, b *ir.Program) error {
	inputs := [2][]string{a.Names(ir.InputStatement), b.Names(ir.InputStatement)}
	outputs := [2][]string{a.Names(ir.OutputStatement), b.Names(ir.OutputStatement)}
	switch {
	case len(inputs[0]) != len(inputs[1]):
		return fmt.Errorf("the programs have different numbers of inputs: %v and %v", inputs[0], inputs[1])
	case len(outputs[0]) != len(outputs[1]):
		return fmt.Errorf("the programs have different numbers of outputs: %v and %v", outputs[0], outputs[1])
	case len(outputs[0]) == 0:
		return errors.New("the programs have no outputs to compare")
	}
	return nil
}

// oneOnOther resolves first, and second on its shapes. It is no error if second refuses them all.
func oneOnOther(first, second Program) (*Subject, error) {
	s, err := Resolve(first)
	if err != nil {
		return nil, err
	}
	second.Borrowed, second.Common = first.lentSizes(s.Graph())
	s.programs = append(s.programs, second)
	g, err := second.resolve(Instance{}, s.Graph(), nil)
	switch {
	case isRefusal(err):
		s.refusal = err
	case err != nil:
		return nil, err
	default:
		s.graphs = append(s.graphs, g)
	}
	return s, nil
}

// addComparison adds the claims that two programs have equal outputs.
func (s *Statement) addComparison() error {
	forward, err := s.subject.outputClaims(s.Scope)
	if err != nil {
		return err
	}
	for _, claim := range forward {
		s.addEquality(claim)
	}
	reverse, err := s.subject.reverseClaims()
	s.Claims = append(s.Claims, reverse...)
	return err
}

// reverseClaims returns the claims about steps and outputs on the second program's own shapes,
// unless those add nothing. They do where the first binds one of its sizes to 0, as [n + 1] does for [1].
func (s *Subject) reverseClaims() ([]*Claim, error) {
	if s.reverse == nil || s.reverse.refusal != nil {
		return nil, nil
	}
	mayBeZero := func(size ir.BoundSize) bool {
		return slices.Contains(s.Graph().Sizes, size.Name) && size.Value.Contains(mayLower)
	}
	if !slices.ContainsFunc(s.reverse.graphs[1].Bound, mayBeZero) {
		return nil, nil
	}

	// State the comparison the other way round. Its domains are claimed already.
	s.reverse.IndexType = s.IndexType
	reverse, err := State(s.reverse)
	if err != nil {
		return nil, err
	}
	claims := slices.DeleteFunc(reverse.Claims, func(c *Claim) bool { return c.Kind == Domain })
	for _, c := range claims {
		if c.Kind == Equality {
			c.What = "the outputs are equal"
		}
		c.What += ", at the second program's sizes"
		c.Reversed = true
	}
	return claims, nil
}

// mayLower reports whether a part of an expression in open sizes may take it below 1.
func mayLower(e *ir.Expr) bool {
	if e.Op == ir.Const {
		return e.Int < 1
	}
	return e.Op != ir.Name && e.Op != ir.Add && e.Op != ir.Mul
}

// outputClaims returns the claims that the outputs of two programs are equal.
func (s *Subject) outputClaims(scope *Scope) ([]*Claim, error) {
	var claims []*Claim
	for i, left := range s.graphs[0].Outputs {
		right := s.graphs[1].Outputs[i]
		a, b := left.Node.Type, right.Node.Type
		if a.Known() && b.Known() && a.Scalar != b.Scalar {
			return nil, s.graphs[1].Source.Errorf(right.Node.Pos,
				"cannot compare output %s, which is %v, with output %s, which is %v", right.Name, b, left.Name, a)
		}
		claims = append(claims, &Claim{
			Kind: Equality, What: fmt.Sprintf("output %s equals the first program's output %s", right.Name, left.Name),
			Source: s.graphs[1].Source, Pos: right.Node.Pos, Scope: scope, Node: left.Node, Other: right.Node,
			Inputs: s.graphs[0].Inputs,
			at: func(at Instance) (*Claim, error) {
				graphs, err := s.resolveAll(at)
				if err != nil {
					return nil, err
				}
				fixed := &Claim{Node: graphs[0].Outputs[i].Node, Other: graphs[1].Outputs[i].Node, Inputs: graphs[0].Inputs}
				return fixed, chain.SplitInputs(graphs...)
			},
		})
	}
	return claims, nil
}
