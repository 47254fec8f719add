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
	if err := shareSetups(&a, &b); err != nil {
		return nil, err
	}
	lent := shareTypes(&a, &b)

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

// shareSetups gives both programs what either is told of an input, and a rank that only one declares.
// Each assumption goes to the first program that knows all its names.
func shareSetups(a, b *Program) error {
	imposed := slices.Concat(a.Imposed, b.Imposed)
	a.Imposed, b.Imposed = nil, nil
	a.Inputs, b.Inputs = a.inputs(), b.inputs()
	for i := range a.Inputs {
		if !a.Inputs[i].Shaped {
			a.Inputs[i] = b.Inputs[i]
		}
		b.Inputs[i] = a.Inputs[i]
	}

	declarations := &parser.Focus{}
	for _, pair := range [][2]*Program{{a, b}, {b, a}} {
		lender, borrower := pair[0], pair[1]
		if g, err := lender.resolve(Instance{}, nil, declarations); err == nil {
			for i, input := range g.Inputs {
				borrower.Inputs[i].Axes = parser.AxisNames(input.Node.Shape)
			}
		}
	}

	for _, assumption := range imposed {
		unknownTo := func(p Program) error {
			p.Imposed = []parser.Assumption{assumption}
			if _, err := p.resolve(Instance{}, nil, declarations); errors.Is(err, parser.ErrUnknownName) {
				return err
			}
			return nil
		}
		switch err := unknownTo(*a); {
		case err == nil:
			a.Imposed = append(a.Imposed, assumption)
		case unknownTo(*b) == nil:
			b.Imposed = append(b.Imposed, assumption)
		default:
			return err
		}
	}
	return nil
}

// shareTypes gives each input the type that only one of the programs declares, and says which those are.
func shareTypes(a, b *Program) (lent []string) {
	inputsOf := func(p *Program) []ir.Statement {
		return slices.DeleteFunc(slices.Clone(p.Syntax.Statements), func(s ir.Statement) bool { return s.Keyword != ir.InputStatement })
	}
	others := inputsOf(b)
	for i, input := range inputsOf(a) {
		scalar := max(input.Scalar, others[i].Scalar)
		if !a.Inputs[i].Type.Known() && scalar != ir.Opaque && min(input.Scalar, others[i].Scalar) == ir.Opaque {
			a.Inputs[i].Type = scalar.Type()
			b.Inputs[i].Type = scalar.Type()
			lent = append(lent, input.Name+" holds "+scalar.String())
		}
	}
	return lent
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

// lentSizes lists the open sizes of p's graph that are its own, and not from a shape that it was given.
// Of those, only a setting can fix the common ones: no shape determines them.
func (p Program) lentSizes(g *ir.Graph) (own, common []string) {
	var shapes, entries []*ir.Expr
	for _, input := range p.Inputs {
		shapes = append(shapes, input.Shape...)
	}
	given := namesIn(shapes...)
	own = slices.DeleteFunc(slices.Clone(g.Sizes), func(name string) bool { return slices.Contains(given, name) })

	// An entry determines its one size that is not yet known, and that may let another do so.
	var declared []string
	for _, s := range p.Syntax.Statements {
		if s.Keyword == ir.SizeStatement {
			declared = append(declared, s.Sizes...)
		}
	}
	for _, input := range g.Inputs {
		entries = append(entries, input.Node.Shape...)
	}
	unknown := slices.DeleteFunc(slices.Clone(own), func(name string) bool { return slices.Contains(declared, name) })
	for count := -1; count != len(unknown); {
		count = len(unknown)
		for _, entry := range entries {
			left := slices.DeleteFunc(namesIn(entry), func(name string) bool { return !slices.Contains(unknown, name) })
			if len(left) == 1 {
				unknown = slices.DeleteFunc(unknown, func(name string) bool { return name == left[0] })
			}
		}
	}
	return own, append(declared, unknown...)
}

func namesIn(exprs ...*ir.Expr) (names []string) {
	ir.Walk(func(e *ir.Expr) {
		if e.Op == ir.Name && !slices.Contains(names, e.Name) {
			names = append(names, e.Name)
		}
	}, exprs...)
	return names
}

// reverseClaims returns the claims about steps and outputs on the second program's own shapes,
// unless those add nothing. They do where the first binds one of its sizes to 0, as [n + 1] does for [1].
func (s *Subject) reverseClaims() ([]*Claim, error) {
	if s.reverse == nil || s.reverse.refusal != nil {
		return nil, nil
	}
	mayBeZero := func(size ir.BoundSize) bool {
		return slices.Contains(s.Graph().Sizes, size.Name) && size.Value.Contains(func(e *ir.Expr) bool {
			return e.Op != ir.Name && e.Op != ir.Add && e.Op != ir.Mul && (e.Op != ir.Const || e.Int < 1)
		})
	}
	if !slices.ContainsFunc(s.reverse.graphs[1].Bound, mayBeZero) {
		return nil, nil
	}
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

// domainClaim claims that the second program of s accepts all the shapes that the first does. If s is
// reversed, a counterexample uses the size names of its second program where it can.
func (s *Subject) domainClaim(what string, reversed bool) *Claim {
	first, second := s.programs[0], s.programs[1]
	c := &Claim{Kind: Domain, What: what, Reversed: reversed, Source: second.Syntax.Source, Pos: second.Syntax.Statements[0].Pos}

	// What is imposed is given, whichever program knows its names. The second's other conditions are claimed.
	given := slices.Clone(s.Graph().Conditions)
	if s.refusal != nil {
		c.Needs = []ir.Condition{{Holds: ir.Int(0)}}
		if g, err := second.resolve(Instance{}, s.Graph(), &parser.Focus{}); err == nil {
			given = append(given, ir.WithGround(g.Conditions, ir.Imposed)...)
		}
	} else {
		given = append(given, ir.WithGround(s.graphs[1].Conditions, ir.Imposed)...)
		c.Needs = ir.WithGround(s.graphs[1].Conditions, ir.Declared, ir.Assumed, ir.Required)
	}
	c.Scope = NewScope(sizesOf(s.graphs), given)

	c.at = func(at Instance) (*Claim, error) {
		accepted, err := first.resolve(at, nil, nil)
		if err != nil {
			return nil, err
		}
		fixed := &Claim{Inputs: accepted.Inputs}
		if reversed {
			fixed.Renamed = second.sizesFor(accepted, at)
		}
		_, err = second.resolve(at, accepted, nil)
		if isRefusal(err) {
			fixed.Refusal = err
		}
		return fixed, nil
	}
	return c
}

// sizesFor returns the values that p's size names take for the inputs of g, or nil if they take none.
func (p Program) sizesFor(g *ir.Graph, at Instance) map[string]int64 {
	p.Imposed = nil
	p.Syntax = &ir.Program{Statements: slices.DeleteFunc(slices.Clone(p.Syntax.Statements), func(s ir.Statement) bool {
		return s.Keyword == ir.AssumeStatement
	})}
	bound, err := p.resolve(at, g, &parser.Focus{})
	if err != nil || len(bound.Bound) == 0 {
		return nil
	}
	sizes := map[string]int64{}
	for _, size := range bound.Bound {
		sizes[size.Name] = size.Value.Int
	}
	return sizes
}

// domainClaims returns the claims that each of two programs accepts all that the other does.
func (s *Subject) domainClaims() []*Claim {
	claims := []*Claim{s.domainClaim("the second program accepts all the sizes that the first does", false)}
	const converse = "the first program accepts all the sizes that the second does"
	switch {
	case s.swapped:
		claims[0].What = converse
	case s.reverse != nil:
		claims = append(claims, s.reverse.domainClaim(converse, true))
	case s.obstacle != nil:
		never := []ir.Condition{{Holds: ir.Int(0)}}
		source := s.Graph().Source
		claims = append(claims, &Claim{Kind: Domain, What: converse, Source: source, Scope: NewScope(nil, nil), Needs: never, Obstacle: s.obstacle})
	}
	return claims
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
