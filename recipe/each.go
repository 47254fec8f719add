package recipe

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/filejob"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/recipe/internal/ast"
)

// Each returns the recipe that applies a program of one input and one output to each tensor whose name
// matches a glob, in which * stands for any text and nothing else is special. For the glob *.weight it is
//
//	keep "{a}.weight"
//	optional rule { input x = "{a}.weight"  …  output "{a}.weight" = y }
//
// If the program casts an untyped input to a float type, the rule has the condition "x is float":
// integers, masks and packed weights would mean nothing afterwards. A warning names them.
func Each(program *tlc.Program, globs ...string) (*Recipe, error) {
	if program == nil || len(globs) == 0 {
		return nil, errors.New("--each needs a program and a pattern")
	}
	input, _, err := filejob.OnlyInputAndOutput(program, "--each")
	if err != nil {
		return nil, err
	}
	syntax, settings := program.Syntax()
	r := &Recipe{syntax: &ast.Recipe{Source: syntax.Source}, settings: settings, origin: fmt.Sprint(syntax, globs)}

	for _, assumption := range withKeyword(syntax.Statements, ir.AssumeStatement) {
		if name := firstUndefined(assumption, syntax.Statements); name != "" && assumption.Pos == (ir.Pos{}) {
			return nil, fmt.Errorf("--assume %v: the program has no param or size %s", assumption.Condition, name)
		}
	}

	var condition *ir.Expr
	if castsInputToFloat(syntax.Statements) {
		query := &ast.Query{Kind: ast.FloatQuery, Subject: input}
		r.syntax.Queries = map[string]*ast.Query{query.String(): query}
		r.leftAlone = "the cast leaves alone what is not a float of 16 bits or more (declare the input's type to cast that too): "
		condition = ir.Size(query.String())
	}

	// Each glob must match something. A name that an earlier glob matches has had its turn.
	patterns := each(globs, globPattern)
	for n := range patterns {
		own := patterns[n : n+1]
		r.syntax.Clauses = append(r.syntax.Clauses,
			&ast.Clause{Action: ast.KeepAction, From: own},
			&ast.Clause{Action: ast.RuleAction, Optional: true, Statements: syntax.Statements, From: own, To: own, Unless: patterns[:n], If: condition})
	}
	return r, nil
}

func globPattern(glob string) *ast.NamePattern {
	pattern := &ast.NamePattern{Text: glob}
	for n, literal := range strings.Split(glob, "*") {
		if n > 0 {
			pattern.Parts = append(pattern.Parts, ast.Part{Kind: ast.TextField, Text: fmt.Sprint("star ", n)})
		}
		pattern.Parts = append(pattern.Parts, ast.Part{Kind: ast.LiteralPart, Text: literal})
	}
	return pattern
}

// castsInputToFloat reports whether the elements of an untyped input reach a cast to a float type.
// A bitcast on the way says what they are, as a declared type does.
func castsInputToFloat(statements []ir.Statement) (found bool) {
	untyped := map[string]bool{}
	var isUntyped func(chain ir.Chain) bool
	isUntyped = func(chain ir.Chain) (result bool) {
		for _, call := range chain {
			arguments := each(call.Tensors, isUntyped)
			switch {
			case call.Verb == ir.CallName:
				result = untyped[call.Names[0]]
			case call.Verb.IsSource():
				result = slices.Contains(arguments, true)
			case call.Verb == ir.CallBitcast:
				result = false
			case call.Verb == ir.CallCast && call.Scalar.Kind() == ir.KindFloat:
				found = found || result
			}
		}
		return result
	}
	for _, s := range statements {
		switch s.Keyword {
		case ir.InputStatement:
			untyped[s.Name] = s.Scalar == ir.Opaque
		case ir.LetStatement, ir.OutputStatement:
			untyped[s.Name] = isUntyped(s.Tensor)
		}
	}
	return found
}
