// Package lex cuts the text of a program or a recipe into tokens. It reports faults with [diagnose.Fail].
package lex

import (
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// The kinds of token. Tokenize tells the last four from a name or a sign by what follows, so that
// the grammar never looks ahead.
const (
	End     = lexer.EOF
	Keyword = lexer.EOF - iota
	Name
	Number
	Quoted // its text keeps one opening quote, and so equals no sign or name
	Sign
	Function // a name before "("
	Indexed  // a name before "["
	Key      // a name before "=", inside brackets
	Tuple    // a "(" that opens a list
)

// A Token is a name, a number, a string or a sign.
type Token struct {
	Kind lexer.TokenType
	Text string
	Pos  ir.Pos
}

// The operators, by how they are spelled.
var (
	BinaryOperators = operatorsBySymbol(func(op ir.Op) bool { return op.Precedence() > 0 && op.Arity() == 2 })
	Functions       = operatorsBySymbol(func(op ir.Op) bool { return op.Precedence() == 0 })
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

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode returns text as UTF-8 whose lines end in "\n".
func Decode(name, text string) string {
	if len(text) > ir.MaxProgramBytes {
		diagnose.Fail(ir.Pos{}, "%s: %w", name, ir.ErrProgramBytes)
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	if err != nil {
		diagnose.Fail(ir.Pos{}, "%s: %w", name, err)
	}
	return lineEnds.Replace(text)
}
