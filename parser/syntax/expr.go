package syntax

import (
	"errors"
	"math/big"
	"strconv"
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/internal/diagnose/advice"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
)

// The productions here and in lists.go are written by hand, because a table may hold a great many numbers,
// and a struct for each of Python's eleven levels of precedence would be slow to read them.

// An Expression is any of the language's three kinds.
type Expression struct{ Expr *ir.Expr }

// Parse implements [participle.Parseable].
func (e *Expression) Parse(stream *lexer.PeekingLexer) error {
	if !startsExpr(stream.Peek()) {
		return participle.NextMatch
	}
	e.Expr = ParseExpr(stream)
	return nil
}

func startsExpr(t *lexer.Token) bool {
	switch t.Type {
	case lex.Name, lex.Function, lex.Indexed, lex.Number:
		return true
	}
	return t.Value == "(" || t.Value == "-" || t.Value == "+" || t.Value == "not"
}

// A Subtree is an expression with the measures that the limits apply to.
type Subtree struct {
	*ir.Expr
	height int // operators on the longest path
	Nodes  int // with shared parts counted once for each use
}

// WithArgs returns root with the given arguments.
func WithArgs(root ir.Expr, args ...Subtree) Subtree {
	tree := Subtree{Expr: &root, Nodes: 1}
	root.Args = make([]*ir.Expr, len(args))
	for i, arg := range args {
		root.Args[i] = arg.Expr
		tree.height = max(tree.height, arg.height+1)
		tree.Nodes += arg.Nodes
	}
	if tree.height > ir.MaxExprDepth {
		diagnose.Fail(root.Pos, "%w", ir.ErrExprDepth)
	}
	return tree
}

func combine(op ir.Op, pos ir.Pos, args ...Subtree) Subtree {
	return WithArgs(ir.Expr{Op: op, Pos: pos}, args...)
}

// ParseExprs reads expressions with commas between them, up to the end of the text.
func ParseExprs(stream *lexer.PeekingLexer) (exprs []*ir.Expr) {
	for !stream.Peek().EOF() {
		exprs = append(exprs, ParseExpr(stream))
		if !stream.Peek().EOF() {
			Expect(stream, ",")
		}
	}
	return exprs
}

// ParseExpr reads one expression.
func ParseExpr(stream *lexer.PeekingLexer) *ir.Expr { return climb(stream, 1, 0).Expr }

// climb reads an expression whose operators bind at least as tightly as level. It lies under depth
// prefix operators.
func climb(stream *lexer.PeekingLexer, level, depth int) Subtree {
	left := parseOperand(stream, level, depth)
	for compared := false; ; {
		op, ok := lex.BinaryOperators[stream.Peek().Value]
		if !ok || op.Precedence() < level {
			return left
		}
		pos := lex.At(stream.Next().Pos)
		if compared && op.IsComparison() {
			diagnose.Fail(pos, "comparisons do not chain; write a < b and b < c")
		}
		compared = op.IsComparison()
		left = combine(op, pos, left, climb(stream, op.Precedence()+1, depth))
	}
}

// parseOperand reads what stands between binary operators.
func parseOperand(stream *lexer.PeekingLexer, level, depth int) Subtree {
	first := stream.Peek()
	pos := lex.At(first.Pos)
	switch {
	case !startsExpr(first):
		FailExpected("an expression", first)
	case depth > ir.MaxExprDepth:
		diagnose.Fail(pos, "%w", ir.ErrExprDepth)
	}
	stream.Next()

	// A number, or a name and its arguments.
	switch first.Type {
	case lex.Number:
		return WithArgs(parseNumber(first.Value, pos))
	case lex.Name:
		return WithArgs(ir.Expr{Op: ir.Name, Name: first.Value, Pos: pos})
	case lex.Indexed:
		return WithArgs(ir.Expr{Op: ir.Subscript, Name: first.Value, Pos: pos}, parseArguments(stream, depth)...)
	case lex.Function:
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
	Expect(stream, ")")
	return inner
}

func parseArguments(stream *lexer.PeekingLexer, depth int) (args []Subtree) {
	ParseItems(stream, func() { args = append(args, climb(stream, 1, depth)) })
	return args
}

// applyFunction takes a name that is none of the language's functions for that of a def.
func applyFunction(name string, pos ir.Pos, args []Subtree) Subtree {
	op, builtIn := lex.Functions[name]
	switch {
	case !builtIn:
		return WithArgs(ir.Expr{Op: ir.Use, Name: name, Pos: pos}, args...)
	case len(args) > 2 && (op == ir.Min || op == ir.Max):
		result := args[0]
		for _, arg := range args[1:] {
			result = combine(op, pos, result, arg)
		}
		return result
	case len(args) != op.Arity():
		diagnose.Fail(pos, "%s", advice.WrongArity(name, op.Arity(), len(args)))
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
			diagnose.Fail(pos, "%s", advice.NoNumber(text))
		}
	}
	return ir.Expr{Op: ir.Number, Name: text, Pos: pos}
}
