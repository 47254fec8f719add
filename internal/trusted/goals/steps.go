package goals

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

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

	// A counterexample is confirmed on the step alone, resolved at its sizes.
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
