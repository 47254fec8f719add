package npy

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/tensor"
)

// maxNesting bounds the brackets of a header, and so the depth of recursion. A record within a record takes two.
const maxNesting = 64

// maxNumbers ends an absurd shape early. One that is just too long is read, so that its error can give its rank.
const maxNumbers = 4 * tensor.MaxRank

// A literal is the part of Python's literal syntax that headers use.
type literal struct {
	Text   []string  `parser:"  @String+"`
	Number *string   `parser:"| @Number"`
	Name   *string   `parser:"| @Name"`
	Tuple  *sequence `parser:"| '(' @@"`
	List   *sequence `parser:"| '[' @@"`
	Dict   *sequence `parser:"| '{' @@"`
}

// A sequence runs to a closing bracket. A bracketChecker has seen to it that it is the right one.
type sequence struct {
	Items []*item `parser:"(@@ (',' @@)*"`
	Comma bool    `parser:" @','?)? (')' | ']' | '}')"`
}

// An item is a value or, in a dictionary, a key and what it maps to.
type item struct {
	Value  *literal `parser:"@@"`
	Mapped *literal `parser:"(':' @@)?"`
}

// The usual header needs no grammar, so most processes never pay for building this one.
var literalGrammar = sync.OnceValues(func() (*lexer.StatefulDefinition, *participle.Parser[literal]) {
	tokens := lexer.MustSimple([]lexer.SimpleRule{
		{Name: "Punctuation", Pattern: `[][(){}:,]`},
		{Name: "space", Pattern: `[\s\x00]+|#[^\n]*`},
		{Name: "String", Pattern: `[uU]?(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")`},
		{Name: "Number", Pattern: `[-+]?[0-9][\w.]*`},
		{Name: "Name", Pattern: `[A-Za-z_]\w*`},
	})
	return tokens, participle.MustBuild[literal](participle.Lexer(tokens))
})

func parseLiteral(text string) (*literal, error) {
	literalLexer, literalParser := literalGrammar()
	tokens, err := literalLexer.LexString("", text)
	if err != nil {
		return nil, err
	}
	stream, err := lexer.Upgrade(&bracketChecker{Lexer: tokens, number: literalLexer.Symbols()["Number"]})
	if err != nil {
		return nil, err
	}
	value, err := literalParser.ParseFromLexer(stream)
	if err != nil {
		return nil, err
	}
	if next := stream.Peek(); !next.EOF() {
		return nil, fmt.Errorf("unexpected %s", quote(next.Value))
	}
	return value.bare(), nil
}

// A bracketChecker passes tokens on, and stops at a bracket that is unmatched or too deep, or at a
// shape that is far too long.
type bracketChecker struct {
	lexer.Lexer
	number  lexer.TokenType
	closers []string
	numbers int // since the last bracket
}

var closerOf = map[string]string{"(": ")", "[": "]", "{": "}"}

func (c *bracketChecker) Next() (lexer.Token, error) {
	token, err := c.Lexer.Next()
	depth := len(c.closers)
	switch token.Value {
	case "(", "[", "{":
		if depth == maxNesting {
			return token, fmt.Errorf("brackets nest deeper than the limit of %d", maxNesting)
		}
		c.closers = append(c.closers, closerOf[token.Value])
		c.numbers = 0
	case ")", "]", "}":
		if depth == 0 || c.closers[depth-1] != token.Value {
			return token, fmt.Errorf("unmatched %q", token.Value)
		}
		c.closers = c.closers[:depth-1]
		c.numbers = 0
	}
	if token.Type == c.number {
		c.numbers++
	}
	if c.numbers > maxNumbers {
		return token, fmt.Errorf("the rank is over the limit of %d", tensor.MaxRank)
	}
	return token, err
}

// bare removes parentheses that only group: (6) is a number, and (6,) a tuple.
func (l *literal) bare() *literal {
	for l.Tuple != nil && len(l.Tuple.Items) == 1 && !l.Tuple.Comma && l.Tuple.Items[0].Mapped == nil {
		l = l.Tuple.Items[0].Value
	}
	return l
}

// values returns the items of a tuple or a list. It fails for a nil sequence, which is neither.
func (s *sequence) values() (values []*literal, ok bool) {
	if s == nil {
		return nil, false
	}
	for _, item := range s.Items {
		if item.Mapped != nil {
			return nil, false
		}
		values = append(values, item.Value.bare())
	}
	return values, true
}

// size returns a whole number, which Python 2 may have ended with L.
func (l *literal) size() (int, error) {
	if l.Number == nil {
		return 0, errors.New("a size is not an integer")
	}
	digits := strings.TrimRight(*l.Number, "Ll")
	size, err := strconv.Atoi(digits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("size %.40s is too large: it overflows", digits)
	case err != nil:
		return 0, fmt.Errorf("size %.40s is not an integer", digits)
	case size < 0:
		return 0, fmt.Errorf("size %d is negative", size)
	}
	return size, nil
}

// sizes returns a tuple or a list of whole numbers.
func sizes(values []*literal) (shape []int, err error) {
	shape = make([]int, len(values))
	for axis, value := range values {
		shape[axis], err = value.size()
		if err != nil {
			return nil, err
		}
	}
	return shape, nil
}

// formatTuple writes sizes as Python does.
func formatTuple(sizes []int) string {
	if len(sizes) == 1 {
		return fmt.Sprintf("(%d,)", sizes[0])
	}
	items := make([]string, len(sizes))
	for i, size := range sizes {
		items[i] = strconv.Itoa(size)
	}
	return "(" + strings.Join(items, ", ") + ")"
}
