package parser

import (
	"slices"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
	"github.com/tlc/tlc/parser/syntax"
)

// program checks a whole program, which ends at endPos.
func (v *Validator) program(written []*syntax.Statement, endPos ir.Pos) []ir.Statement {
	statements := make([]ir.Statement, len(written))
	for i, s := range written {
		statements[i] = v.Statement(s, written[i+1:])
	}
	if v.results == 0 {
		diagnose.Fail(endPos, "the program has no output and no assert; write output y = …")
	}
	return statements
}

// Statement checks s, and defines its names for the later statements.
func (v *Validator) Statement(s *syntax.Statement, later []*syntax.Statement) ir.Statement {
	result := ir.Statement{Pos: lex.At(s.Pos), Name: s.DefinedName().Value}
	v.later = later
	v.steps = 0
	switch {
	case s.Param != nil:
		v.param(&result, s.Param)
	case s.Const != nil:
		v.constant(&result, s.Const)
	case s.Input != nil:
		v.input(&result, s.Input)
	case s.Definition != nil:
		v.definition(&result, s.Definition)
	case s.Size != nil:
		v.openSizes(&result, s.Size)
	case s.Assume != nil:
		v.assume(&result, s.Assume.Expr)
	case s.Def != nil:
		v.def(&result, s.Def)
	case s.Assert.All != nil:
		v.assertAll(&result, s.Assert.All)
	default:
		result.Keyword = ir.AssertStatement
		result.Tensor = v.chain(s.Assert.Left)
		result.Other = v.chain(s.Assert.Right)
		v.countResult(result.Pos)
	}
	return result
}

func (v *Validator) param(result *ir.Statement, p *syntax.Param) {
	result.Keyword = ir.ParamStatement
	if p.Default != nil {
		result.Default = v.Constant(p.Default.Expr)
	}
	v.DefineParam(result.Name, lex.At(p.Name.Pos))
}

// definition checks a let or an output.
func (v *Validator) definition(result *ir.Statement, d *syntax.Definition) {
	result.Keyword = ir.LetStatement
	result.Tensor = v.chain(d.Tensor)
	v.define(result.Name, symbol{role: tensorRole, pos: lex.At(d.Name.Pos), steps: v.steps})
	if d.Output {
		result.Keyword = ir.OutputStatement
		v.countResult(result.Pos)
	}
}

func (v *Validator) input(result *ir.Statement, in *syntax.Input) {
	result.Keyword = ir.InputStatement
	v.define(result.Name, symbol{role: tensorRole, pos: lex.At(in.Name.Pos), steps: 1})
	if in.Type.Value != "" {
		result.Scalar = syntax.ScalarNamed(in.Type.Value, lex.At(in.Type.Pos))
	} else if in.Colon && in.Shape == nil {
		diagnose.Fail(lex.At(in.Name.Pos), `expected a type or a shape after ":", as in f32[n, 3]`)
	}

	// No shape is the shape [...].
	if in.Shape == nil {
		result.Shape = []*ir.Expr{nil}
		return
	}
	checkRank(len(in.Shape.Items), in.Shape.Pos)
	for _, entry := range in.Shape.Items {
		if entry.Text != "..." {
			result.Shape = append(result.Shape, v.expr(entry.Size(), scope{kind: sizeExpr, newSizes: &result.Sizes}))
			continue
		}
		if slices.Contains(result.Shape, nil) {
			diagnose.Fail(entry.Pos, `a shape can have only one "..."`)
		}
		result.Shape = append(result.Shape, nil)
	}
}

func (v *Validator) constant(result *ir.Statement, literal *syntax.Constant) {
	result.Keyword = ir.ConstStatement
	result.Scalar = ir.I64
	if literal.Type.Value != "" {
		result.Scalar = syntax.ScalarNamed(literal.Type.Value, lex.At(literal.Type.Pos))
	}

	// The first row of each level gives the shape, which all the others must then have.
	for row := literal.Value; row.IsList(); row = &row.Items[0] {
		result.Shape = append(result.Shape, ir.Int(int64(len(row.Items))))
		if len(row.Items) == 0 {
			break
		}
	}
	checkRank(len(result.Shape), literal.Value.Pos)
	v.elements(result, literal.Value, result.Shape)
	v.define(result.Name, symbol{role: tensorRole, pos: lex.At(literal.Name.Pos), steps: 1})
}

// elements appends the numbers of written, which must have the given shape.
func (v *Validator) elements(result *ir.Statement, written *syntax.Value, shape []*ir.Expr) {
	switch {
	case len(shape) == 0 && written.Expr == nil:
		diagnose.Fail(written.Pos, "expected a number, as in a const of shape %s", ir.ShapeString(result.Shape))
	case len(shape) == 0 && len(result.Values) == ir.MaxTableLength:
		diagnose.Fail(written.Pos, "%w", ir.ErrTableLength)
	case len(shape) == 0:
		result.Values = append(result.Values, v.expr(written.Expr, scope{kind: valueExpr, paramsOnly: true}))
	case !written.IsList() || !shape[0].Is(int64(len(written.Items))):
		diagnose.Fail(written.Pos, "the const is ragged: expected a list of %v, as in its first row", shape[0])
	}
	for i := range written.Items {
		v.elements(result, &written.Items[i], shape[1:])
	}
}

func (v *Validator) openSizes(result *ir.Statement, list *syntax.SizeList) {
	result.Keyword = ir.SizeStatement
	for _, size := range list.Names {
		v.defineSize(size.Name.Value, lex.At(size.Name.Pos))
		result.Sizes = append(result.Sizes, size.Name.Value)
	}
}

func (v *Validator) assume(result *ir.Statement, condition *ir.Expr) {
	result.Keyword = ir.AssumeStatement
	result.Condition = v.expr(condition, scope{kind: indexExpr, unbounded: true, noTables: true})
}

func (v *Validator) assertAll(result *ir.Statement, claim *syntax.ForAll) {
	result.Keyword = ir.AssertAllStatement
	checkRank(len(claim.Variables), result.Pos)

	// Each bound sees the variables before it, and the condition sees them all.
	in := scope{kind: indexExpr, unbounded: true}
	for _, written := range claim.Variables {
		result.Variables = append(result.Variables, v.variable(written, in))
		in.bound = bind(in.bound, written.Name, "all")
	}
	result.Condition = v.expr(claim.Condition.Expr, in)
	v.spend(1, result.Pos)
	v.countResult(result.Pos)
}

// variable reads "i: n", "i: low..high" with either bound optional, or "i: int".
func (v *Validator) variable(written *syntax.Variable, in scope) ir.Variable {
	result := ir.Variable{Name: written.Name.Value, Pos: lex.At(written.Name.Pos)}
	switch {
	case written.Dots:
		result.Low = v.optionalExpr(written.First, in)
		result.High = v.optionalExpr(written.Second, in)
	case written.First == nil:
		diagnose.Fail(result.Pos, "%s needs a range, as in %[1]s: n, %[1]s: -3..m or %[1]s: int", result.Name)
	case written.First.Expr.Op != ir.Name || written.First.Expr.Name != "int":
		result.Low = &ir.Expr{Op: ir.Const, Pos: result.Pos}
		result.High = v.expr(written.First.Expr, in)
	}
	return result
}
