package emit

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// A part of a value that has only numbers and sizes, such as the n of map(v -> v / n), is evaluated as
// Python would and converted once. While a size is open the graph keeps it as text, in a Number. This
// file turns one into operations, and what would have been an error into conditions on the sizes.

const (
	exactInFloat = 1 << 53      // the largest integer up to which an f64 holds them all
	quietNaN     = 0x7ff8 << 48 // Python's nan
)

// A spelling is one Number.
type spelling struct {
	*generator
	number *ir.Expr
}

// spelled returns the element of s that a Number stands for.
func (g *generator) spelled(number *ir.Expr, s ir.Scalar) *ir.Expr {
	n := spelling{g, number}
	e := n.parse()
	isFloat := s.Kind() == ir.KindFloat || s.IsComplex()
	switch {
	case isFloat && isInteger(e):
		n.requireValid(e)
		return n.finite(e, ir.I64, s)
	case isFloat:
		return n.finite(n.float(e), ir.F64, s)
	case !isInteger(e):
		n.refuse()
	}
	n.requireValid(e)
	least, most := s.IntegerRange()
	n.require(ir.All(ir.New(ir.Le, ir.Int(least), e), ir.New(ir.Le, e, ir.Int(int64(min(most, math.MaxInt64))))))
	return converted(e, ir.I64, s)
}

func (n spelling) parse() *ir.Expr {
	x := n.names.take("x") // No size has this name.
	text := fmt.Sprintf("input %s: [%s] output %[1]s_ = full(f64[], %[3]s)", x, strings.Join(n.Graph.Sizes, ", "), n.number.Name)
	program, err := parser.Parse("", text)
	if err != nil {
		n.refuse()
	}
	return program.Statements[1].Tensor[0].Body[0]
}

func (n spelling) refuse() {
	diagnose.Fail(n.number.Pos, "generated code cannot work out %s while the sizes or the type are open; give them with --shape",
		shortened(n.number.Name))
}

func (n spelling) require(holds *ir.Expr) {
	n.Conditions = append(n.Conditions, Condition{holds, holds.String()})
}

// isInteger reports whether e has only operations on integers.
func isInteger(e *ir.Expr) bool {
	return !e.Contains(func(part *ir.Expr) bool {
		return part.Op != ir.Const && part.Op != ir.Name && !part.Op.IsArithmetic()
	})
}

// requireValid requires positive divisors, and shift counts that are not negative.
func (n spelling) requireValid(integer *ir.Expr) {
	ir.Walk(func(e *ir.Expr) {
		least, limited := interval.LeastOperand(e.Op)
		if !limited {
			return
		}
		right := e.Args[1]
		if right.Op == ir.Neg || right.Op == ir.Const && right.Int < least {
			n.refuse() // Python takes a negative divisor, and no size would meet the condition.
		}
		n.require(ir.New(ir.Ge, right, ir.Int(least)))
	}, integer)
}

// finite converts e to a float type, and requires it to stay finite if it was.
func (n spelling) finite(e *ir.Expr, from, to ir.Scalar) *ir.Expr {
	result := converted(e, from, to)
	largest := ir.FloatValue(to.Part(), to.Part().Float().Largest())
	if to.Part() == ir.F64 || from == ir.I64 && largest > math.MaxInt64 {
		return result
	}
	// x - x is 0 unless x is infinite or NaN.
	isFinite := func(x *ir.Expr) *ir.Expr { return holds(ir.Eq, operation(ir.Sub, x, x), zero) }
	stays := ir.New(ir.Or, isFinite(converted(result, to, ir.F64)), ir.New(ir.Not, isFinite(converted(e, from, ir.F64))))
	n.Conditions = append(n.Conditions, Condition{stays, fmt.Sprintf("the condition that %s fits %v", n.number.Name, to)})
	return result
}

// float returns e as an f64.
func (n spelling) float(e *ir.Expr) *ir.Expr {
	if isInteger(e) {
		n.requireValid(e)
		return converted(e, ir.I64, ir.F64)
	}
	args := make([]*ir.Expr, len(e.Args))
	for k, arg := range e.Args {
		args[k] = n.float(arg)
	}
	switch e.Op {
	case ir.Number:
		return n.floatLiteral(e.Name)
	case ir.Ratio:
		n.requireExactOperands(e)
		n.compareWithZero(ir.Ne, e.Args[1], args[1])
	case ir.Sqrt:
		n.compareWithZero(ir.Ge, e.Args[0], args[0])
	case ir.Add, ir.Sub, ir.Mul, ir.Neg, ir.Abs:
	default:
		n.refuse()
	}
	return operation(e.Op, args...)
}

func (n spelling) floatLiteral(text string) *ir.Expr {
	x, err := strconv.ParseFloat(text, 64)
	isLongInteger := !strings.ContainsAny(text, ".en")
	switch {
	case err != nil || isLongInteger:
		n.refuse()
	case math.IsNaN(x):
		return ir.Int(quietNaN)
	}
	return ir.Int(int64(math.Float64bits(x)))
}

// requireExactOperands keeps a ratio of integers, which Python rounds only once, from being rounded before.
func (n spelling) requireExactOperands(ratio *ir.Expr) {
	if !isInteger(ratio.Args[0]) || !isInteger(ratio.Args[1]) {
		return
	}
	for _, arg := range ratio.Args {
		n.require(ir.New(ir.Le, ir.New(ir.Abs, arg), ir.Int(exactInFloat)))
	}
}

// compareWithZero requires a comparison of an operand, which is given as written and as a float.
func (n spelling) compareWithZero(op ir.Op, written, float *ir.Expr) {
	test := holds(op, float, zero)
	if isInteger(written) {
		test = ir.New(op, written, zero)
	}
	n.Conditions = append(n.Conditions, Condition{test, fmt.Sprintf("%v %v 0", written, op)})
}

func converted(e *ir.Expr, from, to ir.Scalar) *ir.Expr {
	return &ir.Expr{Op: ir.Apply, Func: ir.Cast, From: from, To: to, Args: []*ir.Expr{e}}
}

func operation(op ir.Op, floats ...*ir.Expr) *ir.Expr {
	return &ir.Expr{Op: ir.Apply, Func: op, From: ir.F64, To: ir.F64, Args: floats}
}

func holds(comparison ir.Op, a, b *ir.Expr) *ir.Expr {
	return converted(operation(comparison, a, b), ir.F64, ir.Bool)
}
