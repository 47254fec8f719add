// Package parser reads the text of a program.
//
// It checks all that can be checked without shapes: syntax, names, arguments, patterns and the
// limits of package ir. Every error is an [*ir.Error].
package parser

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// Parse reads a program. The text is UTF-8, or UTF-16 with a byte-order mark; name is for messages.
func Parse(name, text string) (*ir.Program, error) { return parseProgram(name, nil, text) }

// ParseSteps reads the program "input x output y = x |> steps".
func ParseSteps(steps string) (*ir.Program, error) {
	prefix := []token{
		{kind: keyword, text: "input"}, {kind: name, text: "x"},
		{kind: keyword, text: "output"}, {kind: name, text: "y"}, {kind: sign, text: "="}, {kind: name, text: "x"},
	}
	if !strings.HasPrefix(strings.TrimSpace(steps), "|>") {
		prefix = append(prefix, token{kind: sign, text: "|>"})
	}
	return parseProgram("-e", prefix, steps)
}

// ParseExprs reads expressions with commas between them. Their names are not checked.
func ParseExprs(name, text string) (exprs []*ir.Expr, err error) {
	source := &ir.Source{Name: name}
	defer diagnose.Catch(source, &err)
	source.Text = decode(name, text)
	stream := newStream(tokenize(nil, source.Text))
	for !stream.Peek().EOF() {
		exprs = append(exprs, parseExpr(stream))
		if !stream.Peek().EOF() {
			expect(stream, ",")
		}
	}
	return exprs, nil
}

func parseProgram(name string, prefix []token, text string) (program *ir.Program, err error) {
	source := &ir.Source{Name: name}
	defer diagnose.Catch(source, &err)
	source.Text = decode(name, text)
	tokens := tokenize(prefix, source.Text)
	tree, err := grammar().ParseFromLexer(newStream(tokens))
	if err != nil {
		failSyntax(err, tokens)
	}
	return &ir.Program{Source: source, Statements: checkProgram(tree, tokens[len(tokens)-1].pos)}, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decode returns text as UTF-8 whose lines end in "\n".
func decode(name, text string) string {
	if len(text) > ir.MaxProgramBytes {
		diagnose.Fail(ir.Pos{}, "%s: %w", name, ir.ErrProgramBytes)
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	if err != nil {
		diagnose.Fail(ir.Pos{}, "%s: %w", name, err)
	}
	return lineEnds.Replace(text)
}
