package parser

import (
	"slices"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// A checker turns the syntax tree into statements, and checks each use of a name on the way.
type checker struct {
	symbols   map[string]symbol
	later     []*statement // those after the current one
	steps     int          // in the current statement, with its lets written out
	sizeNames int
}

type symbol struct {
	role  role
	pos   ir.Pos
	steps int // that a tensor's name stands for
}

// A role is what a name stands for. Roles combine as a set.
type role uint8

const (
	paramRole role = 1 << iota
	sizeRole
	tensorRole
)

func (r role) String() string {
	return map[role]string{paramRole: "a param", sizeRole: "a size", tensorRole: "a tensor"}[r]
}

func checkProgram(tree *file, endPos ir.Pos) []ir.Statement {
	c := checker{symbols: map[string]symbol{}}
	statements := make([]ir.Statement, len(tree.Statements))
	total := 0
	for i, s := range tree.Statements {
		c.later, c.steps = tree.Statements[i+1:], 0
		statements[i] = c.statement(s)
		if statements[i].Keyword >= ir.OutputStatement {
			total += c.steps
		}
		if total > ir.MaxSteps {
			diagnose.Fail(at(s.Pos), "%w", ir.ErrSteps)
		}
	}
	if total == 0 {
		diagnose.Fail(endPos, "the program has no output and no assert; write output y = …")
	}
	return statements
}

func (c *checker) statement(s *statement) ir.Statement {
	result := ir.Statement{Pos: at(s.Pos), Name: s.name().Value}
	defined := symbol{role: tensorRole, pos: at(s.name().Pos), steps: 1}
	switch {
	case s.Param != nil:
		result.Keyword, defined.role, defined.steps = ir.ParamStatement, paramRole, 0
		if s.Param.Default != nil {
			result.Default = c.expr(s.Param.Default.expr, scope{kind: sizeExpr, paramsOnly: true})
		}
	case s.Const != nil:
		c.constant(&result, s.Const)
	case s.Input != nil:
		c.define(result.Name, defined)
		c.input(&result, s.Input)
		return result
	case s.Definition != nil:
		if result.Keyword = ir.LetStatement; s.Definition.Output {
			result.Keyword = ir.OutputStatement
		}
		result.Tensor = c.chain(s.Definition.Tensor)
		defined.steps = c.steps
	default:
		result.Keyword = ir.AssertStatement
		result.Tensor, result.Other = c.chain(s.Assert.Left), c.chain(s.Assert.Right)
		return result
	}
	c.define(result.Name, defined)
	return result
}

// name returns the name that s defines; an assert has none.
func (s *statement) name() lexer.Token {
	switch {
	case s.Param != nil:
		return s.Param.Name
	case s.Const != nil:
		return s.Const.Name
	case s.Input != nil:
		return s.Input.Name
	case s.Definition != nil:
		return s.Definition.Name
	}
	return lexer.Token{}
}

func (c *checker) define(name string, s symbol) {
	if first, ok := c.symbols[name]; ok {
		diagnose.Fail(s.pos, "%s is already defined, as %v on line %d; choose another name", name, first.role, max(first.pos.Line, 1))
	}
	c.symbols[name] = s
}

func (c *checker) input(result *ir.Statement, in *input) {
	result.Keyword = ir.InputStatement
	if in.Type.Value != "" {
		result.Scalar = scalarNamed(in.Type.Value, at(in.Type.Pos))
	} else if in.Colon && in.Shape == nil {
		diagnose.Fail(at(in.Name.Pos), `expected a type or a shape after ":", as in f32[n, 3]`)
	}
	if in.Shape == nil {
		result.Shape = []*ir.Expr{nil}
		return
	}
	checkRank(len(in.Shape.items), in.Shape.pos)
	for _, entry := range in.Shape.items {
		if entry.text != "..." {
			result.Shape = append(result.Shape, c.expr(entry.size(), scope{kind: sizeExpr, newSizes: &result.Sizes}))
			continue
		}
		if slices.Contains(result.Shape, nil) {
			diagnose.Fail(entry.pos, `a shape can have only one "..."`)
		}
		result.Shape = append(result.Shape, nil)
	}
}

func (c *checker) constant(result *ir.Statement, literal *constant) {
	result.Keyword, result.Scalar = ir.ConstStatement, ir.I64
	if literal.Type.Value != "" {
		result.Scalar = scalarNamed(literal.Type.Value, at(literal.Type.Pos))
	}
	for v := literal.Value; v.isList(); v = &v.items[0] {
		if result.Shape = append(result.Shape, ir.Int(int64(len(v.items)))); len(v.items) == 0 {
			break
		}
	}
	checkRank(len(result.Shape), literal.Value.pos)
	c.elements(result, literal.Value, result.Shape)
}

// elements appends the numbers of v, which must have the given shape.
func (c *checker) elements(result *ir.Statement, v *value, shape []*ir.Expr) {
	switch {
	case len(shape) == 0 && v.expr == nil:
		diagnose.Fail(v.pos, "expected a number, as in a const of shape %s", ir.ShapeString(result.Shape))
	case len(shape) == 0 && len(result.Values) == ir.MaxTableLength:
		diagnose.Fail(v.pos, "%w", ir.ErrTableLength)
	case len(shape) == 0:
		result.Values = append(result.Values, c.expr(v.expr, scope{kind: valueExpr, paramsOnly: true}))
	case !v.isList() || !shape[0].Is(int64(len(v.items))):
		diagnose.Fail(v.pos, "the const is ragged: expected a list of %v, as in its first row", shape[0])
	}
	for i := range v.items {
		c.elements(result, &v.items[i], shape[1:])
	}
}

func checkRank(rank int, pos ir.Pos) {
	if rank > ir.MaxRank {
		diagnose.Fail(pos, "%w", ir.ErrRank)
	}
}

// spend counts steps against the limit.
func (c *checker) spend(steps int, pos ir.Pos) {
	if c.steps += steps; c.steps > ir.MaxSteps {
		diagnose.Fail(pos, "%w", ir.ErrSteps)
	}
}

// use checks that name has one of the wanted roles. bound lists the names of the enclosing step.
func (c *checker) use(name string, pos ir.Pos, wanted role, bound []string) {
	s, ok := c.symbols[name]
	switch {
	case !ok:
		c.failUndefined(name, pos, wanted, bound)
	case s.role&wanted != 0:
		c.spend(s.steps, pos)
	case wanted == tensorRole:
		diagnose.Fail(pos, "%s is %v, but a tensor is needed here", name, s.role)
	case wanted == paramRole:
		diagnose.Fail(pos, "%s is %v, but only numbers and params can stand here", name, s.role)
	default:
		diagnose.Fail(pos, "%s is a tensor, but a number is needed here; pull reads it as %s[i], and zip names its elements", name, name)
	}
}

func (c *checker) failUndefined(name string, pos ir.Pos, wanted role, bound []string) {
	for _, s := range c.later {
		if s.name().Value == name {
			diagnose.Fail(pos, "%s is used before its definition on line %d", name, s.Pos.Line)
		}
	}
	candidates := slices.Clone(bound)
	for other, s := range c.symbols {
		if s.role&wanted != 0 {
			candidates = append(candidates, other)
		}
	}
	advice := advise(name, nameHabits, candidates)
	if advice == "" && wanted&sizeRole != 0 && len(bound) == 0 {
		advice = "; a size is named in an input's shape, or by a param"
	}
	diagnose.Fail(pos, "%s is not defined%s", name, advice)
}

// An exprKind is one of the language's three kinds of expression.
type exprKind uint8

const (
	sizeExpr exprKind = iota
	indexExpr
	valueExpr
)

// A scope says what an expression may use.
type scope struct {
	kind       exprKind
	bound      []string // by the enclosing step
	paramsOnly bool
	lazy       bool      // it may never be evaluated
	newSizes   *[]string // in an input's shape, collects the sizes that it defines
}

func (k exprKind) String() string { return [...]string{"a size", "an index", "a value"}[k] }

func (k exprKind) allows(op ir.Op) bool {
	switch op {
	case ir.Const, ir.Number, ir.Name, ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Mod, ir.Ratio, ir.Shl, ir.Shr, ir.Min, ir.Max, ir.Neg:
		return true
	case ir.And, ir.Or, ir.Not, ir.Subscript:
		return k == indexExpr
	case ir.Sqrt:
		return k == valueExpr
	}
	return k != sizeExpr
}

// expr checks e and returns it.
func (c *checker) expr(e *ir.Expr, in scope) *ir.Expr {
	isBound := func(e *ir.Expr) bool { return slices.Contains(in.bound, e.Name) }
	switch {
	case !in.kind.allows(e.Op):
		failOperator(e, in.kind)
	case e.Op == ir.Number && in.kind != valueExpr:
		failInteger(e, in.kind)
	case e.Op == ir.Subscript && isBound(e):
		diagnose.Fail(e.Pos, "%s is an index here, not a table", e.Name)
	case e.Op == ir.Subscript:
		c.use(e.Name, e.Pos, tensorRole, nil)
	case e.Op == ir.Name && !isBound(e):
		c.number(e, in)
	case e.Op == ir.Ratio && in.kind == indexExpr:
		if e.Contains(func(e *ir.Expr) bool { return e.Op == ir.Subscript || isBound(e) }) {
			diagnose.Fail(e.Pos, `"/" is the exact division of sizes; write // to divide an index`)
		}
		in.kind = sizeExpr
	case e.Op == ir.Shl && in.kind == indexExpr && !in.lazy && e.Args[1].Op == ir.Const && e.Args[1].Int >= ir.MaxIntegerBits:
		diagnose.Fail(e.Pos, "%w", ir.ErrIntegerSize)
	}
	for _, arg := range e.Args {
		c.expr(arg, in)
		in.lazy = in.lazy || e.Op == ir.Where || e.Op == ir.And || e.Op == ir.Or
	}
	return e
}

// number checks a name that stands for a number.
func (c *checker) number(e *ir.Expr, in scope) {
	s, defined := c.symbols[e.Name]
	switch {
	case in.newSizes != nil && (!defined || s.role == tensorRole):
		c.define(e.Name, symbol{role: sizeRole, pos: e.Pos})
		*in.newSizes = append(*in.newSizes, e.Name)
		if c.sizeNames++; c.sizeNames > ir.MaxSizeNames {
			diagnose.Fail(e.Pos, "%w", ir.ErrSizeNames)
		}
	case !defined && in.kind == valueExpr && (e.Name == "inf" || e.Name == "nan"):
		e.Op = ir.Number
	case in.paramsOnly:
		c.use(e.Name, e.Pos, paramRole, nil)
	default:
		c.use(e.Name, e.Pos, paramRole|sizeRole, in.bound)
	}
}
