package parser

import (
	"errors"
	"io"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// A tokenizer collects tokens. It pairs brackets and applies the limits, so that no later stage
// recurses or allocates without bound.
type tokenizer struct {
	tokens []token
	open   []bracket
	steps  int
}

type bracket struct {
	at     int // in tokens
	commas int
}

// tokenize returns prefix and the tokens of text, the last of which is the end.
func tokenize(prefix []token, text string) []token {
	t := tokenizer{tokens: append(make([]token, 0, len(prefix)+min(len(text)/2+1, 4096)), prefix...)}
	s := newScanner(text, ir.Pos{Line: 1, Column: 1})
	for {
		next := s.next()
		t.add(next)
		if next.kind == end {
			break
		}
	}
	if len(t.open) > 0 {
		t.failUnclosed()
	}
	return t.tokens
}

// before returns the token that lies n places before the next, or one that matches nothing.
func (t *tokenizer) before(n int) *token {
	if n > len(t.tokens) {
		return &token{}
	}
	return &t.tokens[len(t.tokens)-n]
}

// add appends a token, which may tell what the name before it is.
func (t *tokenizer) add(next token) {
	last := t.before(1)
	retype := func(kind lexer.TokenType) {
		if last.kind == name {
			last.kind = kind
		}
	}
	switch next.text {
	case "(":
		retype(function)
		t.push(next)
	case "[":
		retype(indexed)
		t.push(next)
	case ")", "]":
		t.pop(next)
	case "->":
		t.dropComma()
	case ",":
		t.countComma(next.pos)
	case "=":
		if len(t.open) > 0 {
			retype(key)
		}
	case "|>", "param", "const", "input", "let", "output", "assert":
		t.steps++
		if t.steps > ir.MaxSteps {
			diagnose.Fail(next.pos, "%w", ir.ErrSteps)
		}
	}

	if len(t.tokens) == ir.MaxTokens {
		diagnose.Fail(next.pos, "%w", ir.ErrTokens)
	}
	t.tokens = append(t.tokens, next)
}

func (t *tokenizer) push(opener token) {
	if len(t.open) == ir.MaxNesting {
		diagnose.Fail(opener.pos, "%w", ir.ErrNesting)
	}
	t.open = append(t.open, bracket{at: len(t.tokens)})
}

func (t *tokenizer) pop(closer token) {
	if len(t.open) == 0 {
		diagnose.Fail(closer.pos, "this %q closes nothing", closer.text)
	}
	b := t.open[len(t.open)-1]
	opener := &t.tokens[b.at]
	if (opener.text == "(") != (closer.text == ")") {
		diagnose.Fail(closer.pos, "this %q does not match the %q at %d:%d", closer.text, opener.text, opener.pos.Line, opener.pos.Column)
	}
	t.open = t.open[:len(t.open)-1]

	// As in Python, round brackets make a list if they hold a comma, or nothing.
	isEmpty := b.at == len(t.tokens)-1
	if opener.text == "(" && (b.commas > 0 || isEmpty) {
		opener.kind = tuple
	}
	t.dropComma()
}

func (t *tokenizer) failUnclosed() {
	opener := t.tokens[t.open[len(t.open)-1].at]
	diagnose.Fail(opener.pos, "this %q is never closed", opener.text)
}

// dropComma lets every list end in a comma.
func (t *tokenizer) dropComma() {
	switch t.before(2).text {
	case "(", "[", ",", "->":
	default:
		if t.before(1).text == "," {
			t.tokens = t.tokens[:len(t.tokens)-1]
		}
	}
}

func (t *tokenizer) countComma(pos ir.Pos) {
	if len(t.open) == 0 {
		return
	}
	b := &t.open[len(t.open)-1]
	b.commas++
	if t.tokens[b.at].text == "(" && b.commas > ir.MaxArguments {
		diagnose.Fail(pos, "%w", ir.ErrArguments)
	}
	if b.commas > ir.MaxTableLength {
		diagnose.Fail(pos, "%w", ir.ErrTableLength)
	}
}

// A replay hands tokens to participle. Each token's offset is its position among them.
type replay struct {
	tokens []token
	next   int
}

func newStream(tokens []token) *lexer.PeekingLexer {
	stream, _ := lexer.Upgrade(&replay{tokens: tokens}) // A replay never fails.
	return stream
}

func (r *replay) Next() (lexer.Token, error) {
	t := r.tokens[r.next]
	pos := lexer.Position{Offset: r.next, Line: int(t.pos.Line), Column: int(t.pos.Column)}
	r.next++
	return lexer.Token{Type: t.kind, Value: t.text, Pos: pos}, nil
}

func (*replay) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{"EOF": end, "Name": name, "Function": function, "Indexed": indexed, "Key": key, "String": quoted}
}

func (*replay) Lex(string, io.Reader) (lexer.Lexer, error) { return nil, errors.ErrUnsupported }

func at(pos lexer.Position) ir.Pos { return ir.Pos{Line: int32(pos.Line), Column: int32(pos.Column)} }
