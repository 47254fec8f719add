package emit

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// spelled returns the element of s that a Number stands for, such as the n of map(v -> v / n).
// What Python would refuse becomes a condition on the sizes.
func (g *generator) spelled(number *ir.Expr, s ir.Scalar) *ir.Expr {
	x := g.names.take("x") // no size has this name
	text := fmt.Sprintf("input %s: [%s] output %[1]s_ = full(f64[], %[3]s)", x, strings.Join(g.Graph.Sizes, ", "), number.Name)
	n := pythonNumber{g, number}
	program, err := parser.Parse("", text)
	if err != nil {
		n.refuse()
	}
	e := program.Statements[1].Tensor[0].Body[0]
	switch limits := valuesOf(s); {
	case isInteger(e):
		n.requireValid(e)
		switch s {
		case ir.Bool:
			limits.high = 1
		case ir.U64:
			limits.low = 0
		}
		if s == ir.Bool || s.IsInteger() {
			n.require(ir.All(ir.New(ir.Le, ir.Int(limits.low), e), ir.New(ir.Le, e, ir.Int(limits.high))))
		}
		return converted(e, ir.I64, s)
	case s == ir.Bool || s.IsInteger():
		n.refuse()
	}
	return converted(n.float(e), ir.F64, s)
}

func converted(e *ir.Expr, from, to ir.Scalar) *ir.Expr {
	return &ir.Expr{Op: ir.Apply, Func: ir.Cast, From: from, To: to, Args: []*ir.Expr{e}}
}

func isInteger(e *ir.Expr) bool {
	return !e.Contains(func(e *ir.Expr) bool { return e.Op == ir.Number || e.Op == ir.Ratio || e.Op == ir.Sqrt })
}

type pythonNumber struct {
	*generator
	whole *ir.Expr
}

func (n pythonNumber) refuse() {
	diagnose.Fail(n.whole.Pos, "generated code cannot work out %s while the sizes or the type are open; give them with --shape", shortened(n.whole.Name))
}

func (n pythonNumber) require(condition *ir.Expr) {
	n.Requires = append(n.Requires, certify.Requirement{Holds: condition, Text: condition.String()})
}

func (n pythonNumber) requireValid(e *ir.Expr) {
	ir.Walk(func(e *ir.Expr) {
		if least, limited := leastOperand(e.Op); limited {
			if right := e.Args[1]; right.Op == ir.Neg || right.Op == ir.Const && right.Int < least {
				n.refuse()
			}
			n.require(ir.New(ir.Ge, e.Args[1], ir.Int(least)))
		}
	}, e)
}

// exactInFloat is the largest integer up to which an f64 holds them all.
const exactInFloat = 1 << 53

func (n pythonNumber) float(e *ir.Expr) *ir.Expr {
	operation := func(op ir.Op, args ...*ir.Expr) *ir.Expr {
		return &ir.Expr{Op: ir.Apply, Func: op, From: ir.F64, To: ir.F64, Args: args}
	}
	switch {
	case isInteger(e):
		n.requireValid(e)
		return converted(e, ir.I64, ir.F64)
	case e.Op == ir.Number:
		x, err := strconv.ParseFloat(e.Name, 64)
		if err != nil || !strings.ContainsAny(e.Name, ".en") {
			n.refuse() // an integer past 64 bits
		} else if math.IsNaN(x) {
			return ir.Int(0x7ff8 << 48)
		}
		return ir.Int(int64(math.Float64bits(x)))
	case e.Op != ir.Ratio && e.Op != ir.Sqrt && e.Op != ir.Neg && e.Op != ir.Abs && (e.Op < ir.Add || e.Op > ir.Mul):
		n.refuse()
	}
	args := make([]*ir.Expr, len(e.Args))
	for i, arg := range e.Args {
		if args[i] = n.float(arg); e.Op == ir.Ratio && isInteger(e.Args[0]) && isInteger(e.Args[1]) {
			n.require(ir.New(ir.Le, ir.New(ir.Abs, arg), ir.Int(exactInFloat))) // Python divides integers exactly.
		}
	}
	last, float := e.Args[len(args)-1], args[len(args)-1]
	test := map[ir.Op]ir.Op{ir.Ratio: ir.Ne, ir.Sqrt: ir.Ge}[e.Op]
	if test != 0 && isInteger(last) {
		n.require(ir.New(test, last, zero))
	} else if test != 0 {
		n.require(converted(operation(test, float, zero), ir.F64, ir.Bool))
	}
	return operation(e.Op, args...)
}
