package parser

import (
	"errors"
	"fmt"
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

func failExpected(expected string, found *lexer.Token) {
	failUnexpected(expected, token{found.Type, found.Value, at(found.Pos)}, "")
}

// failUnexpected adds advice unless the token itself tells of a habit.
func failUnexpected(expected string, found token, advice string) {
	what := diagnose.Quote(found.text)
	switch found.kind {
	case end:
		what = "the end of the text"
	case quoted:
		what = "a string"
	case keyword:
		what = "the reserved word " + what
	}
	if habit := advise(found.text, signHabits, nil); habit != "" {
		advice = habit
	}
	diagnose.Fail(found.pos, "expected %s, found %s%s", expected, what, advice)
}

// productions words what participle expected, by the first symbol of its description.
var productions = map[string]string{
	"": "a statement or |>", `")"`: `"," or ")"`, `"->"`: `"->"`, "<name>": "a name",
	"Param": "a name", "Constant": "a name", "Input": "a name", "Operand": "a name", "Zip": "a name", "Axis": "a name", "Mapping": "a name",
	"Tensor": "a tensor", "Assertion": "a tensor", "Step": "a step", "Full": "a type and a shape",
	"Arange": "a type and a shape", "SizeList": "a name", "ListedName": "a name", "Def": "a name", "Variable": "a name",
	"ForAll": `a name or "->"`, "Take": "an axis", "Selector": "a subscript",
}

// failSyntax restates an error of participle in the language's own words.
func failSyntax(err error, tokens []token) {
	var unexpected *participle.UnexpectedTokenError
	if !errors.As(err, &unexpected) {
		diagnose.Fail(ir.Pos{}, "%w", err)
	}

	// participle says what it expected only in its message.
	_, rest, _ := strings.Cut(unexpected.Message(), fmt.Sprintf("%q (expected ", unexpected.Unexpected))
	symbol, _, _ := strings.Cut(strings.TrimSuffix(rest, ")"), " ")
	expected, ok := productions[symbol]
	switch {
	case ok:
	case strings.HasPrefix(symbol, `"`):
		expected = symbol
	default:
		expected = "an expression"
	}

	k := unexpected.Unexpected.Pos.Offset
	found := tokens[k]
	if symbol == "Step" {
		failBareStep(found, tokens[min(k+1, len(tokens)-1)])
	}
	failUnexpected(expected, found, syntaxAdvice(symbol, tokens[:k], tokens[k:]))
}

// failBareStep words the faults of a step that starts with a name, but is no call.
func failBareStep(found, next token) {
	_, isVerb := ir.VerbNamed(found.text)
	switch {
	case found.kind != name && found.kind != indexed:
	case next.text == ".":
		failUnexpected(`"("`, next, "")
	case found.kind == indexed && !isVerb:
		failUnexpected("a step", found, "; write slice(…) for a subscript")
	case found.text == "x":
		failUnexpected("a step", found, "; write only the steps that follow x |>")
	default:
		failStep(found.text, found.pos, nil)
	}
}

// syntaxAdvice guesses what was meant where the first of the tokens after is not the symbol wanted.
func syntaxAdvice(symbol string, before, after []token) string {
	found := after[0]
	verb, isVerb := ir.VerbNamed(found.text)
	switch wantsTensor := symbol == "Tensor" || symbol == "Assertion"; {
	case wantsTensor && found.kind == indexed:
		return "; write x |> slice(…) for a subscript, and const t = f32[…] for a literal"
	case wantsTensor && (found.text == "[" || found.kind == number):
		return "; name a literal first, as in const t = [2, 0, 1]"
	case wantsTensor && found.kind == function && isVerb:
		return "; a step follows its tensor, as in x |> " + usage[verb]
	case wantsTensor && found.kind == function:
		return advise(found.text, stepHabits, spellings(ir.CallConcat, ir.CallZip))
	case symbol == "" && (found.text == "|" || found.text == "->" || found.kind == function):
		return "; write |> before each step"
	case symbol == "" && found.text == "//":
		return "; a comment starts with #"
	case symbol == "" && binaryOperators[found.text] != 0:
		return "; write map(v -> …) or zip(u: a, v: b -> …) for arithmetic on tensors"
	case symbol == "" && found.kind == name && after[1].text == "=":
		return "; write let or output before the name"
	case symbol == "":
		return diagnose.Suggest(found.text, spellings(ir.ParamStatement, ir.DefStatement))
	}

	enclosing := enclosingCall(before)
	if enclosing == "all" {
		return "; write all(i: n, j: -3..m, k: int -> CONDITION)"
	}
	if verb, ok := ir.VerbNamed(enclosing); ok {
		return "; write " + usage[verb]
	}
	return ""
}

// enclosingCall returns the name of the innermost call that is still open after tokens.
func enclosingCall(tokens []token) string {
	closed := 0
	for k := len(tokens) - 1; k > 0; k-- {
		switch {
		case tokens[k].text == ")":
			closed++
		case tokens[k].text != "(":
		case closed > 0:
			closed--
		case tokens[k-1].kind == function:
			return tokens[k-1].text
		}
	}
	return ""
}
