package tlc

import (
	"maps"

	"github.com/tlc/tlc/ir"
)

// FromSyntax returns the program with the given statements, which must be such as the parser gives.
// It is for the packages of this module that write programs; like package ir, it may change.
func FromSyntax(syntax *ir.Program) *Program { return &Program{syntax: syntax} }

// Syntax returns the program's statements, which the caller must not change, and the values given to Set.
func (p *Program) Syntax() (*ir.Program, map[string]int64) {
	if p == nil || p.syntax == nil {
		return &ir.Program{}, nil
	}
	return p.syntax, maps.Clone(p.params)
}
