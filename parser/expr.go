package parser

import (
	"errors"
	"math/big"
	"strconv"
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// The productions here and in lists.go are written by hand, because a table may hold a great many numbers,
// and a struct for each of Python's eleven levels of precedence would be slow to read them.

type expression struct{ expr *ir.Expr }

func (e *expression) Parse(stream *lexer.PeekingLexer) error {
	if !startsExpr(stream.Peek()) {
		return participle.NextMatch
	}
	e.expr = parseExpr(stream)
	return nil
}

func accept(stream *lexer.PeekingLexer, text string) bool {
	found := stream.Peek().Value == text
	if found {
		stream.Next()
	}
	return found
}

func expect(stream *lexer.PeekingLexer, text string) {
	if !accept(stream, text) {
		failExpected(strconv.Quote(text), stream.Peek())
	}
}

func startsExpr(t *lexer.Token) bool {
	switch t.Type {
	case name, function, indexed, number:
		return true
	}
	return t.Value == "(" || t.Value == "-" || t.Value == "+" || t.Value == "not"
}

var (
	binaryOperators = operatorsBySymbol(func(op ir.Op) bool { return op.Precedence() > 0 && op.Arity() == 2 })
	functions       = operatorsBySymbol(func(op ir.Op) bool { return op.Precedence() == 0 })
)

func operatorsBySymbol(wanted func(ir.Op) bool) map[string]ir.Op {
	found := map[string]ir.Op{}
	for _, op := range ir.Operators() {
		if wanted(op) {
			found[op.String()] = op
		}
	}
	return found
}

// A subtree is an expression with the measures that the limits apply to.
type subtree struct {
	*ir.Expr
	height int // operators on the longest path
	nodes  int // with shared parts counted once for each use
}

// withArgs returns root with the given arguments.
func withArgs(root ir.Expr, args ...subtree) subtree {
	tree := subtree{Expr: &root, nodes: 1}
	root.Args = make([]*ir.Expr, len(args))
	for i, arg := range args {
		root.Args[i] = arg.Expr
		tree.height = max(tree.height, arg.height+1)
		tree.nodes += arg.nodes
	}
	if tree.height > ir.MaxExprDepth {
		diagnose.Fail(root.Pos, "%w", ir.ErrExprDepth)
	}
	return tree
}

func combine(op ir.Op, pos ir.Pos, args ...subtree) subtree {
	return withArgs(ir.Expr{Op: op, Pos: pos}, args...)
}

// parseExprs reads expressions with commas between them, up to the end of the text.
func parseExprs(stream *lexer.PeekingLexer) (exprs []*ir.Expr) {
	for !stream.Peek().EOF() {
		exprs = append(exprs, parseExpr(stream))
		if !stream.Peek().EOF() {
			expect(stream, ",")
		}
	}
	return exprs
}

func parseExpr(stream *lexer.PeekingLexer) *ir.Expr { return climb(stream, 1, 0).Expr }

// climb reads an expression whose operators bind at least as tightly as level. It lies under depth
// prefix operators.
func climb(stream *lexer.PeekingLexer, level, depth int) subtree {
	left := parseOperand(stream, level, depth)
	for compared := false; ; {
		op, ok := binaryOperators[stream.Peek().Value]
		if !ok || op.Precedence() < level {
			return left
		}
		pos := at(stream.Next().Pos)
		if compared && op.IsComparison() {
			diagnose.Fail(pos, "comparisons do not chain; write a < b and b < c")
		}
		compared = op.IsComparison()
		left = combine(op, pos, left, climb(stream, op.Precedence()+1, depth))
	}
}

// parseOperand reads what stands between binary operators.
func parseOperand(stream *lexer.PeekingLexer, level, depth int) subtree {
	first := stream.Peek()
	pos := at(first.Pos)
	switch {
	case !startsExpr(first):
		failExpected("an expression", first)
	case depth > ir.MaxExprDepth:
		diagnose.Fail(pos, "%w", ir.ErrExprDepth)
	}
	stream.Next()

	// A number, or a name and its arguments.
	switch first.Type {
	case number:
		return withArgs(parseNumber(first.Value, pos))
	case name:
		return withArgs(ir.Expr{Op: ir.Name, Name: first.Value, Pos: pos})
	case indexed:
		return withArgs(ir.Expr{Op: ir.Subscript, Name: first.Value, Pos: pos}, parseArguments(stream, depth)...)
	case function:
		return applyFunction(first.Value, pos, parseArguments(stream, depth))
	}

	// A prefix operator, or round brackets.
	switch first.Value {
	case "+":
		return parseOperand(stream, ir.Neg.Precedence(), depth+1)
	case "-":
		return combine(ir.Neg, pos, parseOperand(stream, ir.Neg.Precedence(), depth+1))
	case "not":
		if level > ir.Not.Precedence() {
			diagnose.Fail(pos, `"not" binds loosely; write (not …)`)
		}
		return combine(ir.Not, pos, climb(stream, ir.Not.Precedence(), depth+1))
	}
	inner := climb(stream, 1, depth)
	expect(stream, ")")
	return inner
}

func parseArguments(stream *lexer.PeekingLexer, depth int) (args []subtree) {
	parseItems(stream, func() { args = append(args, climb(stream, 1, depth)) })
	return args
}

// applyFunction takes a name that is none of the language's functions for that of a def.
func applyFunction(name string, pos ir.Pos, args []subtree) subtree {
	op, builtIn := functions[name]
	switch {
	case !builtIn:
		return withArgs(ir.Expr{Op: ir.Use, Name: name, Pos: pos}, args...)
	case len(args) > 2 && (op == ir.Min || op == ir.Max):
		result := args[0]
		for _, arg := range args[1:] {
			result = combine(op, pos, result, arg)
		}
		return result
	case len(args) != op.Arity():
		failArity(name, pos, op.Arity(), len(args))
	}
	return combine(op, pos, args...)
}

// parseNumber reads one of Python's literals, as a Const if it can.
func parseNumber(text string, pos ir.Pos) ir.Expr {
	if len(text) > ir.MaxIntegerBits/4 {
		diagnose.Fail(pos, "this number has more digits than the limit of %d", ir.MaxIntegerBits/4)
	}
	digits := strings.TrimLeft(text, "0_")
	isDecimal := strings.Trim(text, "0123456789_") == ""
	if isDecimal && text[0] == '0' && digits != "" {
		diagnose.Fail(pos, "a number cannot start with 0; write %s, or 0o%s for octal", digits, digits)
	}

	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return ir.Expr{Op: ir.Const, Int: n, Pos: pos}
	}
	if _, err := strconv.ParseFloat(text, 64); errors.Is(err, strconv.ErrSyntax) {
		if _, ok := new(big.Int).SetString(text, 0); !ok {
			failNumber(text, pos)
		}
	}
	return ir.Expr{Op: ir.Number, Name: text, Pos: pos}
}
