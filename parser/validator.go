package parser

import (
	"maps"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/syntax"
)

// A Validator turns the syntax tree into statements, and checks each use of a name on the way.
type Validator struct {
	symbols map[string]symbol
	later   []*syntax.Statement // those after the current one, for messages

	// What the program has spent of its limits.
	steps     int // in the current statement, with its lets written out
	results   int // steps in all outputs and asserts so far
	defNodes  int
	sizeNames int
}

// NewValidator returns a validator that knows no names. It is for languages that embed programs, as
// recipes do. Its methods report faults with [diagnose.Fail].
func NewValidator() *Validator { return &Validator{symbols: map[string]symbol{}} }

// Nested runs check in a scope of its own: the names that it defines are forgotten afterwards.
func (v *Validator) Nested(check func()) {
	outer, sizeNames := maps.Clone(v.symbols), v.sizeNames
	check()
	v.symbols = outer
	v.sizeNames = sizeNames
}

// IsDefined reports whether a name has a meaning.
func (v *Validator) IsDefined(name string) bool { return v.symbols[name].role != 0 }

// DefineParam makes a new name a param.
func (v *Validator) DefineParam(name string, pos ir.Pos) {
	v.define(name, symbol{role: paramRole, pos: pos})
}

// Constant checks a SIZE that names only params.
func (v *Validator) Constant(e *ir.Expr) *ir.Expr {
	return v.expr(e, scope{kind: sizeExpr, paramsOnly: true})
}

// Size checks a SIZE.
func (v *Validator) Size(e *ir.Expr) *ir.Expr {
	return v.expr(e, scope{kind: sizeExpr, noTables: true})
}

// Condition checks an INDEX that reads no table.
func (v *Validator) Condition(e *ir.Expr) *ir.Expr {
	return v.expr(e, scope{kind: indexExpr, noTables: true})
}

func checkRank(rank int, pos ir.Pos) {
	if rank > ir.MaxRank {
		diagnose.Fail(pos, "%w", ir.ErrRank)
	}
}

// spend counts steps of the current statement against the limit.
func (v *Validator) spend(steps int, pos ir.Pos) {
	v.steps += steps
	if v.steps > ir.MaxSteps {
		diagnose.Fail(pos, "%w", ir.ErrSteps)
	}
}

// countResult adds the current statement, an output or an assert, to the program's steps.
func (v *Validator) countResult(pos ir.Pos) {
	v.results += v.steps
	if v.results > ir.MaxSteps {
		diagnose.Fail(pos, "%w", ir.ErrSteps)
	}
}
