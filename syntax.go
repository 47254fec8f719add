package tlc

import (
	"maps"
	"slices"

	"github.com/tlc/tlc/ir"
)

// FromSyntax returns the program with the given statements, which must be such as the parser gives.
// It is for the packages of this module that write programs; like package ir, it may change.
func FromSyntax(syntax *ir.Program) *Program { return &Program{syntax: syntax} }

// Syntax returns the program's statements, which the caller must not change, and the values given to Set.
// What was given to Assume is among the statements, with its names unchecked.
func (p *Program) Syntax() (*ir.Program, map[string]int64) {
	if p.check() != nil {
		return &ir.Program{}, nil
	}
	syntax := &ir.Program{Source: p.syntax.Source, Statements: slices.Clip(p.syntax.Statements)}
	for _, assumption := range p.assumed {
		syntax.Statements = append(syntax.Statements, ir.Statement{Keyword: ir.AssumeStatement, Condition: assumption.Holds})
	}
	return syntax, maps.Clone(p.params)
}
