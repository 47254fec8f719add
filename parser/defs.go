package parser

import (
	"slices"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/internal/diagnose/advice"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
	"github.com/tlc/tlc/parser/syntax"
)

// def checks a def. Its name is defined after its body is checked, which rules out recursion.
func (v *Validator) def(result *ir.Statement, d *syntax.Def) {
	result.Keyword = ir.DefStatement
	if _, builtIn := lex.Functions[result.Name]; builtIn {
		diagnose.Fail(lex.At(d.Name.Pos), "%s is one of the language's functions; choose another name", result.Name)
	}
	checkRank(len(d.Params), result.Pos)
	for _, p := range d.Params {
		result.Params = bind(result.Params, p.Name, result.Name)
	}

	callsItself := func(e *ir.Expr) bool { return e.Op == ir.Use && e.Name == result.Name }
	if _, taken := v.symbols[result.Name]; !taken && d.Body.Expr.Contains(callsItself) {
		diagnose.Fail(lex.At(d.Name.Pos), "%s uses itself, and a def cannot be recursive", result.Name)
	}
	result.Body = v.expr(d.Body.Expr, scope{kind: indexExpr, bound: result.Params, unbounded: true, lazy: true})
	v.define(result.Name, symbol{role: defRole, pos: lex.At(d.Name.Pos), params: result.Params, body: result.Body})
}

// useDef checks the use of a def. In an index the use stays, so that a counterexample can show its
// value. In a size it is written out, since the rules for sizes look at how they are written.
func (v *Validator) useDef(use *ir.Expr, in scope) *ir.Expr {
	s, defined := v.symbols[use.Name]
	switch {
	case !defined || s.role != defRole:
		v.failIfDefinedLater(use.Name, use.Pos)
		diagnose.Fail(use.Pos, "%s", advice.UnknownFunction(use.Name, v.namesIn(defRole)))
	case in.kind == valueExpr:
		diagnose.Fail(use.Pos, "%s is a def, which names an index, and cannot stand in a value", use.Name)
	case len(use.Args) != len(s.params):
		diagnose.Fail(use.Pos, "%s", advice.WrongArity(use.Name, len(s.params), len(use.Args)))
	}
	for _, arg := range use.Args {
		v.expr(arg, in)
	}

	// Writing the use out holds it to the limits, wherever it stands.
	written := v.expand(use, nil, nil, in)
	if in.kind != sizeExpr {
		return use
	}

	// Under the "/" of an index, a size of the def's would be taken for a bound name that hides it.
	ir.Walk(func(e *ir.Expr) {
		if in.binds(e) {
			diagnose.Fail(use.Pos, "%s uses %s, which has another meaning here; rename one, or write //", use.Name, e.Name)
		}
	}, written.Expr)
	*use = *written.Expr
	return v.expr(use, in)
}

// expand writes out the defs in e, with args in the place of the names params.
func (v *Validator) expand(e *ir.Expr, params []string, args []syntax.Subtree, in scope) syntax.Subtree {
	if k := slices.Index(params, e.Name); e.Op == ir.Name && k >= 0 {
		v.spendDefNodes(args[k].Nodes, e.Pos)
		return args[k]
	}
	v.spendDefNodes(1, e.Pos)
	if e.Op == ir.Subscript {
		v.useTable(e, in)
	}

	expanded := make([]syntax.Subtree, len(e.Args))
	for i, arg := range e.Args {
		expanded[i] = v.expand(arg, params, args, in)
	}
	if e.Op == ir.Use {
		used := v.symbols[e.Name]
		return v.expand(used.body, used.params, expanded, in)
	}
	return syntax.WithArgs(*e, expanded...)
}

func (v *Validator) spendDefNodes(nodes int, pos ir.Pos) {
	v.defNodes += nodes
	if v.defNodes > ir.MaxDefNodes {
		diagnose.Fail(pos, "%w", ir.ErrDefNodes)
	}
}
