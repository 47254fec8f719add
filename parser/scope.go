package parser

import (
	"math/big"
	"slices"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/syntax"
)

// An exprKind is one of the language's three kinds of expression.
type exprKind uint8

const (
	sizeExpr exprKind = iota
	indexExpr
	valueExpr
)

func (k exprKind) String() string { return [...]string{"a size", "an index", "a value"}[k] }

func (k exprKind) allows(op ir.Op) bool {
	switch {
	case op == ir.Const, op == ir.Number, op == ir.Name, op == ir.Use:
		return true
	case k == sizeExpr:
		return op.Works(ir.OnSizes)
	case k == indexExpr:
		return op.Works(ir.OnSizes|ir.OnIndices) || op == ir.Subscript
	}
	return op.Works(ir.OnIntegers | ir.OnFloats)
}

// A scope says what an expression may use.
type scope struct {
	kind       exprKind
	bound      []string // by the enclosing step, def or all
	paramsOnly bool
	noTables   bool
	unbounded  bool      // its integers may pass 64 bits
	lazy       bool      // it may never be evaluated
	newSizes   *[]string // in an input's shape, collects the sizes that it defines
}

func (in scope) binds(e *ir.Expr) bool { return e.Op != ir.Use && slices.Contains(in.bound, e.Name) }

// expr checks e and returns it.
func (v *Validator) expr(e *ir.Expr, in scope) *ir.Expr {
	// A def without parameters needs no brackets.
	if e.Op == ir.Name && !in.binds(e) && v.symbols[e.Name].role == defRole {
		e.Op = ir.Use
	}

	switch {
	case !in.kind.allows(e.Op):
		failOperator(e, in.kind)
	case e.Op == ir.Use:
		return v.useDef(e, in)
	case e.Op == ir.Number && in.kind != valueExpr:
		checkInteger(e, in)
	case e.Op == ir.Subscript && in.binds(e):
		diagnose.Fail(e.Pos, "%s is an index here, not a table", e.Name)
	case e.Op == ir.Subscript:
		v.useTable(e, in)
	case e.Op == ir.Name && !in.binds(e):
		v.number(e, in)
	case e.Op == ir.Ratio && in.kind == indexExpr:
		if e.Contains(func(part *ir.Expr) bool { return part.Op == ir.Subscript || in.binds(part) }) {
			diagnose.Fail(e.Pos, `"/" is the exact division of sizes; write // to divide an index`)
		}
		in.kind = sizeExpr
		in.unbounded = false
	case e.Op == ir.Shl && in.kind == indexExpr && !in.lazy:
		if count := e.Args[1]; count.Op == ir.Const && count.Int >= ir.MaxIntegerBits {
			diagnose.Fail(e.Pos, "%w", ir.ErrIntegerSize)
		}
	}

	for _, arg := range e.Args {
		v.expr(arg, in)
		in.lazy = in.lazy || e.Op.IsLazy()
	}
	return e
}

// optionalExpr checks a part that may be left out.
func (v *Validator) optionalExpr(written *syntax.Expression, in scope) *ir.Expr {
	if written == nil {
		return nil
	}
	return v.expr(written.Expr, in)
}

func (v *Validator) useTable(e *ir.Expr, in scope) {
	if in.noTables {
		diagnose.Fail(e.Pos, "%s[…] reads a table, but a condition is about sizes and params alone", e.Name)
	}
	v.use(e.Name, e.Pos, tensorRole, nil)
}

// number checks a name that stands for a number.
func (v *Validator) number(e *ir.Expr, in scope) {
	s, defined := v.symbols[e.Name]
	switch {
	case in.newSizes != nil && (!defined || s.role == tensorRole):
		v.defineSize(e.Name, e.Pos)
		*in.newSizes = append(*in.newSizes, e.Name)
	case !defined && in.kind == valueExpr && (e.Name == "inf" || e.Name == "nan"):
		e.Op = ir.Number
	case in.paramsOnly:
		v.use(e.Name, e.Pos, paramRole, nil)
	default:
		v.use(e.Name, e.Pos, paramRole|sizeRole, in.bound)
	}
}

func failOperator(e *ir.Expr, kind exprKind) {
	switch {
	case e.Op == ir.Subscript:
		diagnose.Fail(e.Pos, "%s[…] cannot stand in %v; only an index of pull reads a table", e.Name, kind)
	case kind == valueExpr:
		diagnose.Fail(e.Pos, "%q cannot stand in a value; comparisons give 0 or 1, so write min for and, max for or, and == 0 for not", e.Op)
	case kind == sizeExpr:
		diagnose.Fail(e.Pos, "%q cannot stand in a size, which has + - * / // %% << >> min and max", e.Op)
	}
	diagnose.Fail(e.Pos, "%q cannot stand in %v", e.Op, kind)
}

// checkInteger checks a number that is no int64, in a size or an index.
func checkInteger(e *ir.Expr, in scope) {
	_, whole := new(big.Int).SetString(e.Name, 0)
	switch {
	case !whole:
		diagnose.Fail(e.Pos, "%v is an integer, but %s is a float", in.kind, e.Name)
	case !in.unbounded:
		diagnose.Fail(e.Pos, "%s does not fit 64 bits", diagnose.Quote(e.Name))
	}
}
