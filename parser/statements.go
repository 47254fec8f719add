package parser

import (
	"maps"
	"slices"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// A validator turns the syntax tree into statements, and checks each use of a name on the way.
type validator struct {
	symbols map[string]symbol
	later   []*statement // those after the current one, for messages

	// What the program has spent of its limits.
	steps     int // in the current statement, with its lets written out
	results   int // steps in all outputs and asserts so far
	defNodes  int
	sizeNames int
}

func newValidator() *validator { return &validator{symbols: map[string]symbol{}} }

// clone returns a validator that knows the same names, and whose new names stay its own.
func (v *validator) clone() *validator {
	copied := *v
	copied.symbols = maps.Clone(v.symbols)
	return &copied
}

// program checks a whole program, which ends at endPos.
func (v *validator) program(written []*statement, endPos ir.Pos) []ir.Statement {
	statements := make([]ir.Statement, len(written))
	for i, s := range written {
		v.later = written[i+1:]
		statements[i] = v.statement(s)
	}
	if v.results == 0 {
		diagnose.Fail(endPos, "the program has no output and no assert; write output y = …")
	}
	return statements
}

// statement checks s, and defines its names for the statements that follow.
func (v *validator) statement(s *statement) ir.Statement {
	result := ir.Statement{Pos: at(s.Pos), Name: s.name().Value}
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
		v.assume(&result, s.Assume.expr)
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

// name returns the one name that s defines, if it has one.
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
	case s.Def != nil:
		return s.Def.Name
	}
	return lexer.Token{}
}

func (v *validator) param(result *ir.Statement, p *param) {
	result.Keyword = ir.ParamStatement
	if p.Default != nil {
		result.Default = v.expr(p.Default.expr, scope{kind: sizeExpr, paramsOnly: true})
	}
	v.define(result.Name, symbol{role: paramRole, pos: at(p.Name.Pos)})
}

// definition checks a let or an output.
func (v *validator) definition(result *ir.Statement, d *definition) {
	result.Keyword = ir.LetStatement
	result.Tensor = v.chain(d.Tensor)
	v.define(result.Name, symbol{role: tensorRole, pos: at(d.Name.Pos), steps: v.steps})
	if d.Output {
		result.Keyword = ir.OutputStatement
		v.countResult(result.Pos)
	}
}

func (v *validator) input(result *ir.Statement, in *input) {
	result.Keyword = ir.InputStatement
	v.define(result.Name, symbol{role: tensorRole, pos: at(in.Name.Pos), steps: 1})
	if in.Type.Value != "" {
		result.Scalar = scalarNamed(in.Type.Value, at(in.Type.Pos))
	} else if in.Colon && in.Shape == nil {
		diagnose.Fail(at(in.Name.Pos), `expected a type or a shape after ":", as in f32[n, 3]`)
	}

	// No shape is the shape [...].
	if in.Shape == nil {
		result.Shape = []*ir.Expr{nil}
		return
	}
	checkRank(len(in.Shape.items), in.Shape.pos)
	for _, entry := range in.Shape.items {
		if entry.text != "..." {
			result.Shape = append(result.Shape, v.expr(entry.size(), scope{kind: sizeExpr, newSizes: &result.Sizes}))
			continue
		}
		if slices.Contains(result.Shape, nil) {
			diagnose.Fail(entry.pos, `a shape can have only one "..."`)
		}
		result.Shape = append(result.Shape, nil)
	}
}

func (v *validator) constant(result *ir.Statement, literal *constant) {
	result.Keyword = ir.ConstStatement
	result.Scalar = ir.I64
	if literal.Type.Value != "" {
		result.Scalar = scalarNamed(literal.Type.Value, at(literal.Type.Pos))
	}

	// The first row of each level gives the shape, which all the others must then have.
	for row := literal.Value; row.isList(); row = &row.items[0] {
		result.Shape = append(result.Shape, ir.Int(int64(len(row.items))))
		if len(row.items) == 0 {
			break
		}
	}
	checkRank(len(result.Shape), literal.Value.pos)
	v.elements(result, literal.Value, result.Shape)
	v.define(result.Name, symbol{role: tensorRole, pos: at(literal.Name.Pos), steps: 1})
}

// elements appends the numbers of written, which must have the given shape.
func (v *validator) elements(result *ir.Statement, written *value, shape []*ir.Expr) {
	switch {
	case len(shape) == 0 && written.expr == nil:
		diagnose.Fail(written.pos, "expected a number, as in a const of shape %s", ir.ShapeString(result.Shape))
	case len(shape) == 0 && len(result.Values) == ir.MaxTableLength:
		diagnose.Fail(written.pos, "%w", ir.ErrTableLength)
	case len(shape) == 0:
		result.Values = append(result.Values, v.expr(written.expr, scope{kind: valueExpr, paramsOnly: true}))
	case !written.isList() || !shape[0].Is(int64(len(written.items))):
		diagnose.Fail(written.pos, "the const is ragged: expected a list of %v, as in its first row", shape[0])
	}
	for i := range written.items {
		v.elements(result, &written.items[i], shape[1:])
	}
}

func (v *validator) openSizes(result *ir.Statement, list *sizeList) {
	result.Keyword = ir.SizeStatement
	for _, size := range list.Names {
		v.defineSize(size.Name.Value, at(size.Name.Pos))
		result.Sizes = append(result.Sizes, size.Name.Value)
	}
}

func (v *validator) assume(result *ir.Statement, condition *ir.Expr) {
	result.Keyword = ir.AssumeStatement
	result.Condition = v.expr(condition, scope{kind: indexExpr, unbounded: true, noTables: true})
}

func (v *validator) assertAll(result *ir.Statement, claim *forAll) {
	result.Keyword = ir.AssertAllStatement
	checkRank(len(claim.Variables), result.Pos)

	// Each bound sees the variables before it, and the condition sees them all.
	in := scope{kind: indexExpr, unbounded: true}
	for _, written := range claim.Variables {
		result.Variables = append(result.Variables, v.variable(written, in))
		in.bound = bind(in.bound, written.Name, "all")
	}
	result.Condition = v.expr(claim.Condition.expr, in)
	v.spend(1, result.Pos)
	v.countResult(result.Pos)
}

// variable reads "i: n", "i: low..high" with either bound optional, or "i: int".
func (v *validator) variable(written *variable, in scope) ir.Variable {
	result := ir.Variable{Name: written.Name.Value, Pos: at(written.Name.Pos)}
	switch {
	case written.Dots:
		result.Low = v.optionalExpr(written.First, in)
		result.High = v.optionalExpr(written.Second, in)
	case written.First == nil:
		diagnose.Fail(result.Pos, "%s needs a range, as in %[1]s: n, %[1]s: -3..m or %[1]s: int", result.Name)
	case written.First.expr.Op != ir.Name || written.First.expr.Name != "int":
		result.Low = &ir.Expr{Op: ir.Const, Pos: result.Pos}
		result.High = v.expr(written.First.expr, in)
	}
	return result
}

func checkRank(rank int, pos ir.Pos) {
	if rank > ir.MaxRank {
		diagnose.Fail(pos, "%w", ir.ErrRank)
	}
}

// spend counts steps of the current statement against the limit.
func (v *validator) spend(steps int, pos ir.Pos) {
	v.steps += steps
	if v.steps > ir.MaxSteps {
		diagnose.Fail(pos, "%w", ir.ErrSteps)
	}
}

// countResult adds the current statement, an output or an assert, to the program's steps.
func (v *validator) countResult(pos ir.Pos) {
	v.results += v.steps
	if v.results > ir.MaxSteps {
		diagnose.Fail(pos, "%w", ir.ErrSteps)
	}
}
