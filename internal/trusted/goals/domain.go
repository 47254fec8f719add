package goals

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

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

// domainClaim claims that the second program of s accepts all the shapes that the first does. If s is
// reversed, a counterexample uses the size names of its second program where it can.
func (s *Subject) domainClaim(what string, reversed bool) *Claim {
	first, second := s.programs[0], s.programs[1]
	c := &Claim{Kind: Domain, What: what, Reversed: reversed, Source: second.Syntax.Source, Pos: second.Syntax.Statements[0].Pos}

	// What is imposed is given, whichever program knows its names. The second's other conditions are claimed.
	given := slices.Clone(s.Graph().Conditions)
	if s.refusal != nil {
		c.Needs = []ir.Condition{{Holds: ir.Int(0)}}
		if g, err := second.resolve(Instance{}, s.Graph(), onlyDeclarations); err == nil {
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
	bound, err := p.resolve(at, g, onlyDeclarations)
	if err != nil || len(bound.Bound) == 0 {
		return nil
	}
	sizes := map[string]int64{}
	for _, size := range bound.Bound {
		sizes[size.Name] = size.Value.Int
	}
	return sizes
}
