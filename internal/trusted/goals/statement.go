package goals

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// A Statement is all that a subject claims, but for its outputs' maps and loops.
type Statement struct {
	// Scope has the sizes at which the program binds, or both of two. Each claim's scope includes them.
	Scope  *Scope
	Claims []*Claim
	// Types says what the claims assume of the element types that are not declared.
	Types []string

	subject *Subject
	library library
	scopes  map[ir.Prefix]*Scope // of one program
}

// State checks that a subject's graphs are well formed, and states its claims.
func State(subject *Subject) (*Statement, error) {
	if subject == nil || len(subject.graphs) == 0 || subject.graphs[0] == nil {
		return nil, errors.New("there is no graph to certify")
	}
	for _, g := range subject.graphs {
		if err := validate(g, subject.programs != nil); err != nil {
			return nil, err
		}
	}
	if err := chain.SplitInputs(subject.graphs...); err != nil {
		return nil, err
	}
	s := &Statement{Scope: ScopeOf(subject.graphs...), Types: slices.Clip(subject.lent), subject: subject}
	s.library.share(subject.graphs)

	if s.IsComparison() {
		s.Claims = subject.domainClaims()
		if subject.refusal != nil {
			s.Scope = s.Claims[0].Scope
			return s, nil
		}
	}
	return s, cmp.Or(s.addSteps(), s.addEqualities(), s.addLaws(), s.addTypes())
}

// Graph returns the graph of the program, or of the first of two.
func (s *Statement) Graph() *ir.Graph { return s.subject.Graph() }

// IsComparison reports whether the statement is about two programs.
func (s *Statement) IsComparison() bool { return len(s.subject.programs) > 1 }

// IndexType returns the type that every INDEX is claimed to fit, or Opaque.
func (s *Statement) IndexType() ir.Scalar { return s.subject.IndexType }

// Buffers returns the inputs, and then the distinct literals.
func (s *Statement) Buffers() []*ir.Buffer { return s.library.buffers }

// own returns the scope of a claim about a focus in program k, and a graph that has the focus. That is
// the whole program's if own is a prefix of its conditions. Otherwise the focus is resolved alone, so
// that nothing which it does not read can leave a trace in its conditions or its shapes.
func (s *Statement) own(k int, own ir.Prefix, focus parser.Focus) (scope *Scope, alone *ir.Graph, err error) {
	graphs := s.subject.graphs
	switch {
	case !s.Scope.IsOpen():
		return s.Scope, nil, nil
	case own == ir.Mixed:
		graphs, err = s.subject.resolveAlone(Instance{}, k, focus)
		if err != nil {
			return nil, nil, err
		}
		s.library.share(graphs)
		return ScopeOf(graphs...), graphs[k], nil
	case len(graphs) > 1:
		assumed := ir.WithGround(graphs[1-k].Conditions, ir.Declared, ir.Imposed, ir.Assumed)
		return NewScope(s.Scope.Sizes, append(assumed, graphs[k].Conditions[:own]...)), nil, nil
	}
	if s.scopes[own] == nil {
		if s.scopes == nil {
			s.scopes = map[ir.Prefix]*Scope{}
		}
		s.scopes[own] = NewScope(s.Scope.Sizes, graphs[k].Conditions[:own])
	}
	return s.scopes[own], nil, nil
}

// addSteps adds the claims of each pull, take and reindex: first the ranges, and then the others.
func (s *Statement) addSteps() error {
	var others []*Claim
	for k, g := range s.subject.graphs {
		for _, n := range g.Nodes {
			switch n.Step.(type) {
			case ir.Pull, ir.Take:
				inRange, err := s.rangeClaim(k, n)
				if err != nil {
					return err
				}
				s.Claims = append(s.Claims, inRange)
				others = append(others, s.furtherClaims(inRange)...)
			}
		}
	}
	s.Claims = append(s.Claims, others...)
	return nil
}

func (s *Statement) rangeClaim(k int, n *ir.Node) (*Claim, error) {
	g := s.subject.graphs[k]
	focus := parser.Focus{Step: n.Origin}
	scope, alone, err := s.own(k, n.Own, focus)
	if err != nil {
		return nil, err
	}
	c := &Claim{Kind: Range, Source: g.Source, Pos: n.Pos, Scope: scope, Node: n, Inputs: g.Inputs, buffers: &s.library}
	if alone != nil {
		c.Node = nodeOf(alone, n.Origin)
	}
	c.What = "the " + verb(n) + " stays in range"
	if slices.ContainsFunc(n.Args[1:], chain.ReadsInput) {
		c.What += " wherever no data decides the index"
	}
	c.at = func(at Instance) (*Claim, error) {
		graphs, err := s.subject.resolveAlone(at, k, focus)
		if err != nil {
			return nil, err
		}
		if fixed := nodeOf(graphs[k], n.Origin); fixed != nil {
			return &Claim{Node: fixed}, nil
		}
		return nil, errors.New("the step is not one that the program writes")
	}
	return c, nil
}

// nodeOf returns the node that a step of the program became, or nil.
func nodeOf(g *ir.Graph, step *ir.Call) *ir.Node {
	for _, n := range slices.Backward(g.Nodes) {
		if n.Origin == step {
			return n
		}
	}
	return nil
}

// furtherClaims returns what else is claimed of a step, given the claim about its range.
func (s *Statement) furtherClaims(inRange *Claim) (claims []*Claim) {
	n := inRange.Node
	add := func(kind Kind, format string) *Claim {
		c := *inRange
		c.Kind = kind
		c.What = fmt.Sprintf(format, verb(n))
		claims = append(claims, &c)
		return &c
	}
	if !s.subject.forRun && slices.ContainsFunc(n.Args[1:], chain.ReadsInput) {
		add(Data, "the indices that the %s gets from an input are in range")
	}
	pull, _ := n.Step.(ir.Pull)
	if pull.Bijective {
		add(Bijection, "the %s is a bijection")
	}
	if indexType := s.IndexType(); indexType != ir.Opaque && len(pull.Parts) > 0 {
		c := add(Overflow, "every part of the %s's index fits "+indexType.String())
		c.Law = LawOf(n)
		c.IndexType = indexType
	}
	return claims
}

func verb(n *ir.Node) string {
	switch pull, isPull := n.Step.(ir.Pull); {
	case !isPull:
		return "take"
	case pull.Bijective:
		return "reindex"
	}
	return "pull"
}

// addEqualities adds the asserts of one program, or the claims that two have equal outputs.
func (s *Statement) addEqualities() error {
	if s.IsComparison() {
		claims, err := s.subject.outputClaims(s.Scope)
		if err != nil {
			return err
		}
		for _, c := range claims {
			s.addEquality(c)
		}
		claims, err = s.subject.reverseClaims()
		s.Claims = append(s.Claims, claims...)
		return err
	}
	g := s.Graph()
	for _, assertion := range g.Asserts {
		c := &Claim{Kind: Equality, What: "the two sides are equal", Source: g.Source, Pos: assertion.Origin.Pos, Inputs: g.Inputs}

		own := max(assertion.Left.Own, assertion.Right.Own)
		if assertion.Left.Own == ir.Mixed || assertion.Right.Own == ir.Mixed {
			own = ir.Mixed
		}
		focus := parser.Focus{Assert: assertion.Origin}
		scope, alone, err := s.own(0, own, focus)
		if err != nil {
			return err
		}
		if alone != nil {
			assertion = alone.Asserts[0]
		}
		c.Scope = scope
		c.Node, c.Other = assertion.Left, assertion.Right

		c.at = func(at Instance) (*Claim, error) {
			graphs, err := s.subject.resolveAlone(at, 0, focus)
			if err != nil {
				return nil, err
			}
			fixed := graphs[0].Asserts[0]
			return &Claim{Node: fixed.Left, Other: fixed.Right, Inputs: graphs[0].Inputs}, nil
		}
		s.addEquality(c)
	}
	return nil
}

// addEquality adds an equality. It covers only data that keeps both sides in range, so if each has
// indices from data it also claims that there is such data.
func (s *Statement) addEquality(c *Claim) {
	s.Claims = append(s.Claims, c)
	if !s.subject.forRun && len(IndexInputs(c.Node)) > 0 && len(IndexInputs(c.Other)) > 0 {
		both := *c
		both.Kind = Data
		both.What = "the indices that the two sides get from an input are in range together"
		s.Claims = append(s.Claims, &both)
	}
}

// addLaws adds each assert all. Like other asserts, they play no part in a comparison.
func (s *Statement) addLaws() error {
	if s.IsComparison() {
		return nil
	}
	g := s.Graph()
	for _, law := range g.Laws {
		scope, alone, err := s.own(0, law.Own, parser.Focus{Assert: law.Origin})
		if err != nil {
			return err
		}
		if alone != nil {
			law = alone.Laws[0]
		}
		c := Claim{Source: g.Source, Pos: law.Origin.Pos, Scope: scope, Law: &law, Inputs: g.Inputs}
		add := func(kind Kind, what string) {
			c.Kind = kind
			c.What = what
			s.Claims = append(s.Claims, new(c))
		}
		add(Law, describeLaw(law))
		if s.IndexType() != ir.Opaque {
			c.IndexType = s.IndexType()
			add(Overflow, "every part of the claim fits "+s.IndexType().String())
		}
	}
	return nil
}
