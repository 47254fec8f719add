package parser

import (
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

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
	v.pos = at(stream.Peek().Pos)
	v.text = stream.Peek().Value
	parseItems(stream, func() {
		var item value
		if err := item.Parse(stream); err != nil {
			failExpected("an expression", stream.Peek())
		}
		v.items = append(v.items, item)
	})
}

// size returns the expression that v must be.
func (v *value) size() *ir.Expr {
	if v.expr == nil {
		diagnose.Fail(v.pos, "expected a number or a size, found %s", v.describe())
	}
	return v.expr
}

func (v *value) describe() string {
	switch {
	case v.isList():
		return "a list"
	case v.isString():
		return "a string"
	}
	return `"..."`
}

// word returns a name, whether or not it is in quotes.
func (v *value) word() string {
	if v.expr != nil {
		return v.expr.String()
	}
	return strings.TrimPrefix(v.text, `"`)
}

// flag returns the truth of the argument called key, which is 0 or 1, or one of Python's words for those.
func (v *value) flag(key string) bool {
	switch v.word() {
	case "1", "True", "true":
		return true
	case "0", "False", "false":
		return false
	}
	diagnose.Fail(v.pos, "%s is 0 or 1", key)
	return false
}

// parseItems reads a list in brackets, calling item for each entry.
func parseItems(stream *lexer.PeekingLexer, item func()) {
	closer := ")"
	if opener := stream.Next(); opener.Value == "[" {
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
	first := stream.Peek()
	hasKey := first.Type == key || first.Type == keyword && peekSecond(stream).Value == "="
	if !hasKey {
		return a.value.Parse(stream)
	}

	a.keyPos = at(first.Pos)
	a.key = stream.Next().Value
	expect(stream, "=")
	if err := a.value.Parse(stream); err != nil {
		failExpected("a value for "+a.key, stream.Peek())
	}
	return nil
}

func peekSecond(stream *lexer.PeekingLexer) *lexer.Token {
	defer stream.LoadCheckpoint(stream.MakeCheckpoint())
	stream.Next()
	return stream.Peek()
}
