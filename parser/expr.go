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

// The productions in this file are written by hand, because a table may hold a great many numbers,
// and a struct for each of Python's eleven levels of precedence would be slow to read them.

type expression struct{ expr *ir.Expr }

func (e *expression) Parse(stream *lexer.PeekingLexer) error {
	if !startsExpr(stream.Peek()) {
		return participle.NextMatch
	}
	e.expr = parseExpr(stream)
	return nil
}

// A value is an expression, a string, "..." or a list of values.
type value struct {
	pos   ir.Pos
	expr  *ir.Expr
	text  string // of the first token, unless it is an expression
	items []value
}

func (v *value) isList() bool   { return v.text == "[" || v.text == "(" }
func (v *value) isString() bool { return strings.HasPrefix(v.text, `"`) }

func (v *value) Parse(stream *lexer.PeekingLexer) error {
	first := stream.Peek()
	v.pos = at(first.Pos)
	switch {
	case first.Value == "[" || first.Type == tuple:
		v.parseList(stream)
	case first.Value == "..." || first.Type == quoted:
		v.text = stream.Next().Value
	case startsExpr(first):
		v.expr = parseExpr(stream)
	default:
		return participle.NextMatch
	}
	return nil
}

func (v *value) parseList(stream *lexer.PeekingLexer) {
	v.pos, v.text = at(stream.Peek().Pos), stream.Peek().Value
	parseItems(stream, func() {
		v.items = append(v.items, value{})
		if v.items[len(v.items)-1].Parse(stream) != nil {
			failExpected("an expression", stream.Peek())
		}
	})
}

// parseItems reads a list in brackets, calling item for each entry.
func parseItems(stream *lexer.PeekingLexer, item func()) {
	closer := ")"
	if stream.Next().Value == "[" {
		closer = "]"
	}
	for first := true; !accept(stream, closer); first = false {
		if !first && !accept(stream, ",") {
			failExpected(`"," or "`+closer+`"`, stream.Peek())
		}
		item()
	}
}

// A shape is a list, in either kind of brackets.
type shape struct{ value }

func (s *shape) Parse(stream *lexer.PeekingLexer) error {
	if opener := stream.Peek().Value; opener != "[" && opener != "(" {
		return participle.NextMatch
	}
	s.parseList(stream)
	return nil
}

// An argument is a value, with or without "key=".
type argument struct {
	key    string
	keyPos ir.Pos
	value
}

func (a *argument) Parse(stream *lexer.PeekingLexer) error {
	// The axes of a pattern may have any name, even a reserved one.
	if first := stream.Peek(); first.Type != key && (first.Type != keyword || peekSecond(stream).Value != "=") {
		return a.value.Parse(stream)
	}
	a.keyPos, a.key = at(stream.Peek().Pos), stream.Next().Value
	stream.Next()
	if a.value.Parse(stream) != nil {
		failExpected("a value for "+a.key, stream.Peek())
	}
	return nil
}

func peekSecond(stream *lexer.PeekingLexer) *lexer.Token {
	defer stream.LoadCheckpoint(stream.MakeCheckpoint())
	stream.Next()
	return stream.Peek()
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

var binaryOperators = map[string]ir.Op{
	"+": ir.Add, "-": ir.Sub, "*": ir.Mul, "//": ir.Div, "%": ir.Mod, "/": ir.Ratio,
	"&": ir.BitAnd, "|": ir.BitOr, "^": ir.BitXor, "<<": ir.Shl, ">>": ir.Shr,
	"==": ir.Eq, "!=": ir.Ne, "<": ir.Lt, "<=": ir.Le, ">": ir.Gt, ">=": ir.Ge, "and": ir.And, "or": ir.Or,
}

// functions gives each function's operator and number of arguments; min and max take more too.
var functions = map[string]struct {
	op    ir.Op
	arity int
}{"min": {ir.Min, 2}, "max": {ir.Max, 2}, "abs": {ir.Abs, 1}, "sqrt": {ir.Sqrt, 1}, "where": {ir.Where, 3}}

// A term is an expression and the height of its tree.
type term struct {
	*ir.Expr
	height int
}

func combine(op ir.Op, pos ir.Pos, args ...term) term {
	t := term{Expr: &ir.Expr{Op: op, Pos: pos, Args: make([]*ir.Expr, len(args))}}
	for i, arg := range args {
		t.Args[i], t.height = arg.Expr, max(t.height, arg.height+1)
	}
	if t.height > ir.MaxExprDepth {
		diagnose.Fail(pos, "%w", ir.ErrExprDepth)
	}
	return t
}

func parseExpr(stream *lexer.PeekingLexer) *ir.Expr { return climb(stream, 1, 0).Expr }

// climb reads an expression whose operators bind at least as tightly as level. It lies under depth
// prefix operators.
func climb(stream *lexer.PeekingLexer, level, depth int) term {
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

func parseOperand(stream *lexer.PeekingLexer, level, depth int) term {
	first := stream.Peek()
	pos := at(first.Pos)
	switch {
	case !startsExpr(first):
		failExpected("an expression", first)
	case depth > ir.MaxExprDepth:
		diagnose.Fail(pos, "%w", ir.ErrExprDepth)
	}
	stream.Next()
	switch first.Type {
	case number:
		return term{Expr: parseNumber(first.Value, pos)}
	case name:
		return term{Expr: &ir.Expr{Op: ir.Name, Name: first.Value, Pos: pos}}
	case indexed, function:
		var args []term
		parseItems(stream, func() { args = append(args, climb(stream, 1, depth)) })
		if first.Type == function {
			return applyFunction(first.Value, pos, args)
		}
		subscript := combine(ir.Subscript, pos, args...)
		subscript.Name = first.Value
		return subscript
	}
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

func applyFunction(name string, pos ir.Pos, args []term) term {
	f, ok := functions[name]
	switch {
	case !ok:
		failFunction(name, pos)
	case len(args) > f.arity && f.arity == 2:
		result := args[0]
		for _, arg := range args[1:] {
			result = combine(f.op, pos, result, arg)
		}
		return result
	case len(args) != f.arity:
		diagnose.Fail(pos, "%s takes %s, not %d", name, diagnose.Count(f.arity, "argument", "arguments"), len(args))
	}
	return combine(f.op, pos, args...)
}

// parseNumber reads one of Python's literals, as a Const if it can.
func parseNumber(text string, pos ir.Pos) *ir.Expr {
	if len(text) > ir.MaxIntegerBits/4 {
		diagnose.Fail(pos, "this number has more digits than the limit of %d", ir.MaxIntegerBits/4)
	}
	if digits := strings.TrimLeft(text, "0_"); text[0] == '0' && digits != "" && strings.Trim(digits, "0123456789_") == "" {
		diagnose.Fail(pos, "a number cannot start with 0; write %s, or 0o%s for octal", digits, digits)
	}
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return &ir.Expr{Op: ir.Const, Int: n, Pos: pos}
	}
	if _, err := strconv.ParseFloat(text, 64); errors.Is(err, strconv.ErrSyntax) {
		if _, ok := new(big.Int).SetString(text, 0); !ok {
			failNumber(text, pos)
		}
	}
	return &ir.Expr{Op: ir.Number, Name: text, Pos: pos}
}
