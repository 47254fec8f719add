// Package parser reads the text of a program, and makes a graph of it.
//
// Reading checks all that can be checked without shapes: syntax, names, arguments, patterns and the
// limits of package ir. Every error is an [*ir.Error].
//
// Package lex makes tokens of the text, package syntax a tree of the tokens, and a [Validator] an
// [ir.Program] of the tree. [Resolve] then gives every tensor its shape.
package parser

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
	"github.com/tlc/tlc/parser/syntax"
)

// Parse reads a program. The text is UTF-8, or UTF-16 with a byte-order mark; name is for messages.
func Parse(name, text string) (*ir.Program, error) { return parseProgram(name, nil, text) }

// ParseSteps reads the program "input x output y = x |> steps".
func ParseSteps(steps string) (*ir.Program, error) { return ParseStepsWith(steps, nil) }

// ParseStepsWith is [ParseSteps] for steps that may use some open sizes.
func ParseStepsWith(steps string, sizes []string) (*ir.Program, error) {
	return parseSteps(steps, lex.Token{Kind: lex.Name, Text: "size"}, sizes)
}

// ParseStepsWithParams is [ParseSteps] for steps that may use some params, which have no default.
func ParseStepsWithParams(steps string, params []string) (*ir.Program, error) {
	return parseSteps(steps, lex.Token{Kind: lex.Keyword, Text: "param"}, params)
}

// parseSteps declares each of names by the statement that starts with the token declaration.
func parseSteps(steps string, declaration lex.Token, names []string) (*ir.Program, error) {
	var prefix []lex.Token
	for _, declared := range names {
		if !lex.IsName(declared) {
			return nil, &ir.Error{Message: diagnose.Quote(declared) + " cannot be a name: it must be letters, digits and _, and no reserved word"}
		}
		prefix = append(prefix, declaration, lex.Token{Kind: lex.Name, Text: declared})
	}

	// The input and the output step aside for declared names.
	input := lex.Token{Kind: lex.Name, Text: unusedName("x", names)}
	output := lex.Token{Kind: lex.Name, Text: unusedName("y", names)}
	prefix = append(prefix, lex.Token{Kind: lex.Keyword, Text: "input"}, input, lex.Token{Kind: lex.Keyword, Text: "output"}, output, lex.Token{Kind: lex.Sign, Text: "="}, input)
	if !strings.HasPrefix(strings.TrimSpace(steps), "|>") {
		prefix = append(prefix, lex.Token{Kind: lex.Sign, Text: "|>"})
	}
	return parseProgram("-e", prefix, steps)
}

func unusedName(name string, taken []string) string {
	for slices.Contains(taken, name) {
		name += "_"
	}
	return name
}

var parseFile = syntax.Grammar[syntax.File]()

func parseProgram(name string, prefix []lex.Token, text string) (program *ir.Program, err error) {
	source := &ir.Source{Name: name}
	defer diagnose.Catch(source, &err)
	source.Text = lex.Decode(name, text)
	tokens := lex.Tokenize(prefix, source.Text, lex.Start)
	tree := parseFile(tokens)
	endPos := tokens[len(tokens)-1].Pos
	return &ir.Program{Source: source, Statements: NewValidator().program(tree.Statements, endPos)}, nil
}

// parseFragment hands the tokens of text, which is less than a program, to read, which must use them all.
func parseFragment(name, text string, read func(*lexer.PeekingLexer)) (err error) {
	source := &ir.Source{Name: name}
	defer diagnose.Catch(source, &err)
	source.Text = lex.Decode(name, text)
	stream := lex.NewStream(lex.Tokenize(nil, source.Text, lex.Start))
	read(stream)
	if !stream.Peek().EOF() {
		syntax.FailExpected("the end of the text", stream.Peek())
	}
	return nil
}

// ParseExprs reads expressions with commas between them. Their names are not checked.
func ParseExprs(name, text string) (exprs []*ir.Expr, err error) {
	err = parseFragment(name, text, func(stream *lexer.PeekingLexer) { exprs = syntax.ParseExprs(stream) })
	return exprs, err
}

// ParseCondition reads what follows the word "assume". Each name in it is taken for a size.
func ParseCondition(name, text string) (*ir.Expr, error) {
	var statement ir.Statement
	err := parseFragment(name, text, func(stream *lexer.PeekingLexer) {
		condition := syntax.ParseExpr(stream)
		validatorOfSizes(condition).assume(&statement, condition)
	})
	return statement.Condition, err
}

// ParseShape reads a shape in numbers and open sizes, with or without a type: "f32[h, 2*w]", "(2, 3)",
// "h,2*w", or "[]" for rank 0. The scalar is [ir.Opaque] if there is no type.
func ParseShape(name, text string) (scalar ir.Scalar, sizes []*ir.Expr, err error) {
	err = parseFragment(name, text, func(stream *lexer.PeekingLexer) {
		if stream.Peek().Type == lex.Indexed {
			typeName := stream.Next()
			scalar = syntax.ScalarNamed(typeName.Value, lex.At(typeName.Pos))
		}

		if opener := stream.Peek(); opener.Value == "[" || opener.Type == lex.Tuple {
			syntax.ParseItems(stream, func() { sizes = append(sizes, syntax.ParseExpr(stream)) })
		} else {
			sizes = syntax.ParseExprs(stream)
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
func validatorOfSizes(exprs ...*ir.Expr) *Validator {
	v := NewValidator()
	ir.Walk(func(e *ir.Expr) {
		if _, defined := v.symbols[e.Name]; e.Op == ir.Name && !defined {
			v.defineSize(e.Name, e.Pos)
		}
	}, exprs...)
	return v
}
