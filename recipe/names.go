package recipe

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// A renamer copies statements, with another expression for each use of a name that no step, def or
// "all" binds. A tensor's or def's name must become a name.
type renamer struct {
	free func(name string) *ir.Expr
	// bound, if it is set, renames the names that are bound, so that they can capture no new name.
	bound func(name string) string
}

// renameAll returns the renamer that applies one function to every name.
func renameAll(rename func(string) string) renamer {
	return renamer{free: func(name string) *ir.Expr { return ir.Size(rename(name)) }, bound: rename}
}

// freeNames returns the names that some statements define or use, but for those that are only bound inside one.
func freeNames(statements ...ir.Statement) map[string]bool {
	names := map[string]bool{}
	collector := renamer{free: func(name string) *ir.Expr {
		names[name] = true
		return ir.Size(name)
	}}
	collector.statements(statements)
	return names
}

func (r renamer) statements(statements []ir.Statement) []ir.Statement {
	return each(statements, r.statement)
}

func (r renamer) statement(s ir.Statement) ir.Statement {
	if s.Name != "" {
		s.Name = r.name(s.Name)
	}
	s.Sizes = each(s.Sizes, r.name)
	s.Default = r.expr(s.Default, nil)
	s.Shape = r.exprs(s.Shape, nil)
	s.Values = r.exprs(s.Values, nil)
	s.Tensor = r.chain(s.Tensor)
	s.Other = r.chain(s.Other)
	s.Body = r.expr(s.Body, s.Params)
	s.Params = each(s.Params, r.boundName)

	var variables []string
	s.Variables = each(s.Variables, func(v ir.Variable) ir.Variable {
		v.Low = r.expr(v.Low, variables)
		v.High = r.expr(v.High, variables)
		variables = append(variables, v.Name)
		v.Name = r.boundName(v.Name)
		return v
	})
	s.Condition = r.expr(s.Condition, variables)
	return s
}

func (r renamer) name(name string) string { return r.free(name).Name }

func (r renamer) boundName(name string) string {
	if r.bound == nil {
		return name
	}
	return r.bound(name)
}

func (r renamer) chain(chain ir.Chain) ir.Chain { return each(chain, r.call) }

func (r renamer) call(written *ir.Call) *ir.Call {
	c := *written
	c.Args = r.exprs(c.Args, nil)
	c.Tensors = each(c.Tensors, r.chain)
	c.Body = r.exprs(c.Body, c.Names)
	c.Selectors = each(c.Selectors, func(s ir.Selector) ir.Selector {
		s.Start = r.expr(s.Start, nil)
		s.Stop = r.expr(s.Stop, nil)
		s.Stride = r.expr(s.Stride, nil)
		return s
	})

	switch {
	case c.Verb == ir.CallName:
		c.Names = each(c.Names, r.name)
	case c.Pattern == nil:
		c.Names = each(c.Names, r.boundName)
	default:
		// The names are the pattern's own, but the sizes of its axes are the call's arguments.
		pattern := *c.Pattern
		pattern.Axes = each(pattern.Axes, func(axis ir.PatternAxis) ir.PatternAxis {
			if n := slices.Index(written.Args, axis.Size); n >= 0 {
				axis.Size = c.Args[n]
			}
			return axis
		})
		c.Pattern = &pattern
	}
	return &c
}

func (r renamer) exprs(exprs []*ir.Expr, bound []string) []*ir.Expr {
	return each(exprs, func(e *ir.Expr) *ir.Expr { return r.expr(e, bound) })
}

// expr folds nothing, unlike ir.Rewriter: e may be a value, whose operators mean something else.
func (r renamer) expr(e *ir.Expr, bound []string) *ir.Expr {
	if e == nil {
		return nil
	}
	copied := *e
	copied.Args = r.exprs(e.Args, bound)
	switch {
	case e.Op == ir.Name && slices.Contains(bound, e.Name):
		copied.Name = r.boundName(e.Name)
	case e.Op == ir.Name:
		copied = *r.free(e.Name)
		copied.Pos = e.Pos
	case e.Op == ir.Subscript || e.Op == ir.Use:
		copied.Name = r.name(e.Name)
	}
	return &copied
}

// each applies a function to each item. It returns nil for none.
func each[S ~[]T, T, U any](items S, f func(T) U) []U {
	if len(items) == 0 {
		return nil
	}
	results := make([]U, len(items))
	for n, item := range items {
		results[n] = f(item)
	}
	return results
}

// param returns the statement that gives a name a value.
func param(name string, value int64) ir.Statement {
	return ir.Statement{Keyword: ir.ParamStatement, Name: name, Default: ir.Int(value)}
}

// named returns the chain that is one tensor's name, and then some steps.
func named(name string, steps ...*ir.Call) ir.Chain {
	return append(ir.Chain{{Verb: ir.CallName, Names: []string{name}}}, steps...)
}

// withKeyword returns the statements of one kind.
func withKeyword(statements []ir.Statement, keyword ir.Keyword) []ir.Statement {
	return slices.DeleteFunc(slices.Clone(statements), func(s ir.Statement) bool { return s.Keyword != keyword })
}
