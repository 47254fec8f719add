package lex

import (
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// A tokenizer collects tokens. It pairs brackets and applies the limits, so that no later stage
// recurses or allocates without bound.
type tokenizer struct {
	tokens []Token
	open   []bracket
	steps  int
}

type bracket struct {
	at     int // in tokens
	commas int
}

// Start is the place of the first character of a source.
var Start = ir.Pos{Line: 1, Column: 1}

// Tokenize returns prefix and the tokens of a text that stands at origin. The last is the End.
func Tokenize(prefix []Token, text string, origin ir.Pos) []Token {
	t := tokenizer{tokens: append(make([]Token, 0, len(prefix)+min(len(text)/2+1, 4096)), prefix...)}
	s := NewScanner(text, origin)
	for {
		next := s.Next()
		t.add(next)
		if next.Kind == End {
			break
		}
	}
	if len(t.open) > 0 {
		t.failUnclosed()
	}
	return t.tokens
}

// before returns the token that lies n places before the next, or one that matches nothing.
func (t *tokenizer) before(n int) *Token {
	if n > len(t.tokens) {
		return &Token{}
	}
	return &t.tokens[len(t.tokens)-n]
}

// add appends a token, which may tell what the name before it is.
func (t *tokenizer) add(next Token) {
	last := t.before(1)
	retype := func(kind lexer.TokenType) {
		if last.Kind == Name {
			last.Kind = kind
		}
	}
	switch next.Text {
	case "(":
		retype(Function)
		t.push(next)
	case "[":
		retype(Indexed)
		t.push(next)
	case ")", "]":
		t.pop(next)
	case "->":
		t.dropComma()
	case ",":
		t.countComma(next.Pos)
	case "=":
		if len(t.open) > 0 {
			retype(Key)
		}
	case "|>", "param", "const", "input", "let", "output", "assert":
		t.steps++
		if t.steps > ir.MaxSteps {
			diagnose.Fail(next.Pos, "%w", ir.ErrSteps)
		}
	}

	if len(t.tokens) == ir.MaxTokens {
		diagnose.Fail(next.Pos, "%w", ir.ErrTokens)
	}
	t.tokens = append(t.tokens, next)
}

func (t *tokenizer) push(opener Token) {
	if len(t.open) == ir.MaxNesting {
		diagnose.Fail(opener.Pos, "%w", ir.ErrNesting)
	}
	t.open = append(t.open, bracket{at: len(t.tokens)})
}

func (t *tokenizer) pop(closer Token) {
	if len(t.open) == 0 {
		diagnose.Fail(closer.Pos, "this %q closes nothing", closer.Text)
	}
	b := t.open[len(t.open)-1]
	opener := &t.tokens[b.at]
	if (opener.Text == "(") != (closer.Text == ")") {
		diagnose.Fail(closer.Pos, "this %q does not match the %q at %d:%d", closer.Text, opener.Text, opener.Pos.Line, opener.Pos.Column)
	}
	t.open = t.open[:len(t.open)-1]

	// As in Python, round brackets make a list if they hold a comma, or nothing.
	isEmpty := b.at == len(t.tokens)-1
	if opener.Text == "(" && (b.commas > 0 || isEmpty) {
		opener.Kind = Tuple
	}
	t.dropComma()
}

func (t *tokenizer) failUnclosed() {
	opener := t.tokens[t.open[len(t.open)-1].at]
	diagnose.Fail(opener.Pos, "this %q is never closed", opener.Text)
}

// dropComma lets every list end in a comma.
func (t *tokenizer) dropComma() {
	switch t.before(2).Text {
	case "(", "[", ",", "->":
	default:
		if t.before(1).Text == "," {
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
	if t.tokens[b.at].Text == "(" && b.commas > ir.MaxArguments {
		diagnose.Fail(pos, "%w", ir.ErrArguments)
	}
	if b.commas > ir.MaxTableLength {
		diagnose.Fail(pos, "%w", ir.ErrTableLength)
	}
}
