package goals

import (
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// addAsserts adds the claims of a program's asserts: first the equalities, and then the laws.
func (s *Statement) addAsserts() error {
	for _, assertion := range s.Graph().Asserts {
		claim, err := s.equalityClaim(assertion)
		if err != nil {
			return err
		}
		s.addEquality(claim)
	}
	for _, law := range s.Graph().Laws {
		if err := s.addLaw(law); err != nil {
			return err
		}
	}
	return nil
}

func (s *Statement) equalityClaim(assertion ir.Assertion) (*Claim, error) {
	// The claim has the conditions of both sides.
	own := max(assertion.Left.Own, assertion.Right.Own)
	if assertion.Left.Own == ir.Mixed || assertion.Right.Own == ir.Mixed {
		own = ir.Mixed
	}
	focus := parser.Focus{Assert: assertion.Origin}
	scope, alone, err := s.own(0, own, focus)
	if err != nil {
		return nil, err
	}
	if alone != nil {
		assertion = alone.Asserts[0]
	}

	// A counterexample is confirmed on the assert alone, resolved at its sizes.
	at := func(at Instance) (*Claim, error) {
		graphs, err := s.subject.resolveAlone(at, 0, focus)
		if err != nil {
			return nil, err
		}
		fixed := graphs[0].Asserts[0]
		return &Claim{Node: fixed.Left, Other: fixed.Right, Inputs: graphs[0].Inputs}, nil
	}
	return &Claim{
		Kind: Equality, What: "the two sides are equal", Source: s.Graph().Source, Pos: assertion.Origin.Pos, Scope: scope,
		Inputs: s.Graph().Inputs, Node: assertion.Left, Other: assertion.Right, at: at,
	}, nil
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

// addLaw adds the claim of an assert all and, under an index type, the claim that it does not overflow.
func (s *Statement) addLaw(law ir.Law) error {
	scope, alone, err := s.own(0, law.Own, parser.Focus{Assert: law.Origin})
	if err != nil {
		return err
	}
	if alone != nil {
		law = alone.Laws[0]
	}
	g := s.Graph()
	holds := &Claim{Kind: Law, What: describeLaw(law), Source: g.Source, Pos: law.Origin.Pos, Scope: scope, Law: &law, Inputs: g.Inputs}
	s.Claims = append(s.Claims, holds)

	if s.IndexType() != ir.Opaque {
		fits := *holds
		fits.Kind = Overflow
		fits.What = "every part of the claim fits " + s.IndexType().String()
		fits.IndexType = s.IndexType()
		s.Claims = append(s.Claims, &fits)
	}
	return nil
}
