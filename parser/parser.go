// Package parser reads the text of a program, and makes a graph of it.
//
// Reading checks all that can be checked without shapes: syntax, names, arguments, patterns and the
// limits of package ir. Every error is an [*ir.Error].
//
// The text becomes tokens (lexer.go, tokens.go), the tokens a syntax tree (grammar.go, expr.go,
// lists.go), and the tree an [ir.Program] (statements.go and the other files with a validator).
package parser

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// Parse reads a program. The text is UTF-8, or UTF-16 with a byte-order mark; name is for messages.
func Parse(name, text string) (*ir.Program, error) { return parseProgram(name, nil, text) }

// ParseSteps reads the program "input x output y = x |> steps".
func ParseSteps(steps string) (*ir.Program, error) { return ParseStepsWith(steps, nil) }

// ParseStepsWith is [ParseSteps] for steps that may use some open sizes.
func ParseStepsWith(steps string, sizes []string) (*ir.Program, error) {
	return parseSteps(steps, token{kind: name, text: "size"}, sizes)
}

// ParseStepsWithParams is [ParseSteps] for steps that may use some params, which have no default.
func ParseStepsWithParams(steps string, params []string) (*ir.Program, error) {
	return parseSteps(steps, token{kind: keyword, text: "param"}, params)
}

// parseSteps declares each of names by the statement that starts with the token declaration.
func parseSteps(steps string, declaration token, names []string) (*ir.Program, error) {
	var prefix []token
	for _, declared := range names {
		if !IsName(declared) {
			return nil, &ir.Error{Message: diagnose.Quote(declared) + " cannot be a name: it must be letters, digits and _, and no reserved word"}
		}
		prefix = append(prefix, declaration, token{kind: name, text: declared})
	}

	// The input and the output step aside for declared names.
	input := token{kind: name, text: unusedName("x", names)}
	output := token{kind: name, text: unusedName("y", names)}
	prefix = append(prefix, token{kind: keyword, text: "input"}, input, token{kind: keyword, text: "output"}, output, token{kind: sign, text: "="}, input)
	if !strings.HasPrefix(strings.TrimSpace(steps), "|>") {
		prefix = append(prefix, token{kind: sign, text: "|>"})
	}
	return parseProgram("-e", prefix, steps)
}

func unusedName(name string, taken []string) string {
	for slices.Contains(taken, name) {
		name += "_"
	}
	return name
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
	endPos := tokens[len(tokens)-1].pos
	return &ir.Program{Source: source, Statements: newValidator().program(tree.Statements, endPos)}, nil
}

// parseFragment hands the tokens of text, which is less than a program, to read, which must use them all.
func parseFragment(name, text string, read func(*lexer.PeekingLexer)) (err error) {
	source := &ir.Source{Name: name}
	defer diagnose.Catch(source, &err)
	source.Text = decode(name, text)
	stream := newStream(tokenize(nil, source.Text))
	read(stream)
	if !stream.Peek().EOF() {
		failExpected("the end of the text", stream.Peek())
	}
	return nil
}

// ParseExprs reads expressions with commas between them. Their names are not checked.
func ParseExprs(name, text string) (exprs []*ir.Expr, err error) {
	err = parseFragment(name, text, func(stream *lexer.PeekingLexer) { exprs = parseExprs(stream) })
	return exprs, err
}

// ParseCondition reads what follows the word "assume". Each name in it is taken for a size.
func ParseCondition(name, text string) (*ir.Expr, error) {
	var statement ir.Statement
	err := parseFragment(name, text, func(stream *lexer.PeekingLexer) {
		condition := parseExpr(stream)
		validatorOfSizes(condition).assume(&statement, condition)
	})
	return statement.Condition, err
}

// ParseShape reads a shape in numbers and open sizes, with or without a type: "f32[h, 2*w]", "(2, 3)",
// "h,2*w", or "[]" for rank 0. The scalar is [ir.Opaque] if there is no type.
func ParseShape(name, text string) (scalar ir.Scalar, sizes []*ir.Expr, err error) {
	err = parseFragment(name, text, func(stream *lexer.PeekingLexer) {
		if stream.Peek().Type == indexed {
			typeName := stream.Next()
			scalar = scalarNamed(typeName.Value, at(typeName.Pos))
		}

		if opener := stream.Peek(); opener.Value == "[" || opener.Type == tuple {
			parseItems(stream, func() { sizes = append(sizes, parseExpr(stream)) })
		} else {
			sizes = parseExprs(stream)
		}

		v := validatorOfSizes(sizes...)
		for k, size := range sizes {
			checkRank(k+1, size.Pos)
			v.expr(size, scope{kind: sizeExpr})
		}
	})
	return scalar, sizes, err
}

// validatorOfSizes returns a validator for which every name in exprs is a size.
func validatorOfSizes(exprs ...*ir.Expr) *validator {
	v := newValidator()
	ir.Walk(func(e *ir.Expr) {
		if _, defined := v.symbols[e.Name]; e.Op == ir.Name && !defined {
			v.defineSize(e.Name, e.Pos)
		}
	}, exprs...)
	return v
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
