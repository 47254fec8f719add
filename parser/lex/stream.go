package lex

import (
	"errors"
	"io"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/ir"
)

// A replay hands tokens to participle. Each token's offset is its position among them.
type replay struct {
	tokens []Token
	next   int
}

// Definition tells participle the kinds of token.
var Definition lexer.Definition = &replay{}

// NewStream returns tokens as participle reads them.
func NewStream(tokens []Token) *lexer.PeekingLexer {
	stream, _ := lexer.Upgrade(&replay{tokens: tokens}) // A replay never fails.
	return stream
}

func (r *replay) Next() (lexer.Token, error) {
	t := r.tokens[r.next]
	pos := lexer.Position{Offset: r.next, Line: int(t.Pos.Line), Column: int(t.Pos.Column)}
	r.next++
	return lexer.Token{Type: t.Kind, Value: t.Text, Pos: pos}, nil
}

func (*replay) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{"EOF": End, "Name": Name, "Function": Function, "Indexed": Indexed, "Key": Key, "String": Quoted}
}

func (*replay) Lex(string, io.Reader) (lexer.Lexer, error) { return nil, errors.ErrUnsupported }

// At returns the place of a token from a stream.
func At(pos lexer.Position) ir.Pos { return ir.Pos{Line: int32(pos.Line), Column: int32(pos.Column)} }

// TokenOf returns a token from a stream as it was before.
func TokenOf(t *lexer.Token) Token { return Token{Kind: t.Type, Text: t.Value, Pos: At(t.Pos)} }
