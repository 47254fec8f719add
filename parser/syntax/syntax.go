// Package syntax reads tokens as a tree, whose names and arguments are still unchecked. It reports faults
// with [diagnose.Fail].
//
// One token decides every choice, so parsing takes linear time and stops at the faulty token.
package syntax

import (
	"strconv"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/internal/diagnose/advice"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
)

// Grammar returns a function that reads tokens as a T, whose fields have participle's tags. It builds
// the parser when it is first called.
func Grammar[T any]() func([]lex.Token) *T {
	parser := sync.OnceValue(func() *participle.Parser[T] {
		return participle.MustBuild[T](participle.Lexer(lex.Definition), participle.UseLookahead(0))
	})
	return func(tokens []lex.Token) *T {
		tree, err := parser().ParseFromLexer(lex.NewStream(tokens))
		if err != nil {
			pos, message := advice.Syntax(err, tokens)
			diagnose.Fail(pos, "%s", message)
		}
		return tree
	}
}

// Accept takes the next token if it has a text, and reports whether it did.
func Accept(stream *lexer.PeekingLexer, text string) bool {
	found := stream.Peek().Value == text
	if found {
		stream.Next()
	}
	return found
}

// Expect takes the next token, which must have a text.
func Expect(stream *lexer.PeekingLexer, text string) {
	if !Accept(stream, text) {
		FailExpected(strconv.Quote(text), stream.Peek())
	}
}

// FailExpected fails because a token is not what was expected.
func FailExpected(expected string, found *lexer.Token) {
	diagnose.Fail(lex.At(found.Pos), "%s", advice.Unexpected(expected, lex.TokenOf(found), ""))
}

// ScalarNamed returns the element type whose name stands at pos.
func ScalarNamed(name string, pos ir.Pos) ir.Scalar {
	scalar, ok := ir.ScalarNamed(name)
	if !ok {
		diagnose.Fail(pos, "%s", advice.UnknownType(name))
	}
	return scalar
}
