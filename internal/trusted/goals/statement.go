package goals

import (
	"cmp"
	"errors"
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

	if !s.IsComparison() {
		return s, cmp.Or(s.addSteps(), s.addAsserts(), s.addTypes())
	}

	// Asserts play no part in a comparison. If one program accepts nothing, there is no more to claim.
	s.Claims = subject.domainClaims()
	if subject.refusal != nil {
		s.Scope = s.Claims[0].Scope
		return s, nil
	}
	return s, cmp.Or(s.addSteps(), s.addComparison(), s.addTypes())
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
