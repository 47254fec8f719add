package syntax

import (
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
)

// A Value is an expression, a string, "..." or a list of values.
type Value struct {
	Pos   ir.Pos
	Expr  *ir.Expr
	Text  string // of the first token, unless it is an expression
	Items []Value
}

// IsList reports whether v is a list, in either kind of brackets.
func (v *Value) IsList() bool { return v.Text == "[" || v.Text == "(" }

// IsString reports whether v is a string.
func (v *Value) IsString() bool { return strings.HasPrefix(v.Text, `"`) }

// Parse implements [participle.Parseable].
func (v *Value) Parse(stream *lexer.PeekingLexer) error {
	first := stream.Peek()
	v.Pos = lex.At(first.Pos)
	switch {
	case first.Value == "[" || first.Type == lex.Tuple:
		v.parseList(stream)
	case first.Value == "..." || first.Type == lex.Quoted:
		v.Text = stream.Next().Value
	case startsExpr(first):
		v.Expr = ParseExpr(stream)
	default:
		return participle.NextMatch
	}
	return nil
}

func (v *Value) parseList(stream *lexer.PeekingLexer) {
	v.Pos = lex.At(stream.Peek().Pos)
	v.Text = stream.Peek().Value
	ParseItems(stream, func() {
		var item Value
		if err := item.Parse(stream); err != nil {
			FailExpected("an expression", stream.Peek())
		}
		v.Items = append(v.Items, item)
	})
}

// Size returns the expression that v must be.
func (v *Value) Size() *ir.Expr {
	if v.Expr == nil {
		diagnose.Fail(v.Pos, "expected a number or a size, found %s", v.describe())
	}
	return v.Expr
}

func (v *Value) describe() string {
	switch {
	case v.IsList():
		return "a list"
	case v.IsString():
		return "a string"
	}
	return `"..."`
}

// Word returns a name, whether or not it is in quotes.
func (v *Value) Word() string {
	if v.Expr != nil {
		return v.Expr.String()
	}
	return strings.TrimPrefix(v.Text, `"`)
}

// Flag returns the truth of the argument called key, which is 0 or 1, or one of Python's words for those.
func (v *Value) Flag(key string) bool {
	switch v.Word() {
	case "1", "True", "true":
		return true
	case "0", "False", "false":
		return false
	}
	diagnose.Fail(v.Pos, "%s is 0 or 1", key)
	return false
}

// ParseItems reads a list in brackets, calling item for each entry.
func ParseItems(stream *lexer.PeekingLexer, item func()) {
	closer := ")"
	if opener := stream.Next(); opener.Value == "[" {
		closer = "]"
	}
	for first := true; !Accept(stream, closer); first = false {
		if !first && !Accept(stream, ",") {
			FailExpected(`"," or "`+closer+`"`, stream.Peek())
		}
		item()
	}
}

// A Shape is a list, in either kind of brackets.
type Shape struct{ Value }

// Parse implements [participle.Parseable].
func (s *Shape) Parse(stream *lexer.PeekingLexer) error {
	if opener := stream.Peek().Value; opener != "[" && opener != "(" {
		return participle.NextMatch
	}
	s.parseList(stream)
	return nil
}

// An Argument is a value, with or without "key=".
type Argument struct {
	Key    string
	KeyPos ir.Pos
	Value
}

// Parse implements [participle.Parseable].
func (a *Argument) Parse(stream *lexer.PeekingLexer) error {
	// The axes of a pattern may have any name, even a reserved one.
	first := stream.Peek()
	hasKey := first.Type == lex.Key || first.Type == lex.Keyword && peekSecond(stream).Value == "="
	if !hasKey {
		return a.Value.Parse(stream)
	}

	a.KeyPos = lex.At(first.Pos)
	a.Key = stream.Next().Value
	Expect(stream, "=")
	if err := a.Value.Parse(stream); err != nil {
		FailExpected("a value for "+a.Key, stream.Peek())
	}
	return nil
}

func peekSecond(stream *lexer.PeekingLexer) *lexer.Token {
	defer stream.LoadCheckpoint(stream.MakeCheckpoint())
	stream.Next()
	return stream.Peek()
}
