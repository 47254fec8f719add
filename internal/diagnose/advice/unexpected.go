package advice

import (
	"errors"
	"fmt"
	"strings"

	"github.com/alecthomas/participle/v2"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
)

// Unexpected words a token that stands where another was expected. It adds advice unless the token
// itself tells of a habit.
func Unexpected(expected string, found lex.Token, advice string) string {
	what := diagnose.Quote(found.Text)
	switch found.Kind {
	case lex.End:
		what = "the end of the text"
	case lex.Quoted:
		what = "a string"
	case lex.Keyword:
		what = "the reserved word " + what
	}
	if habit := advise(found.Text, signHabits, nil); habit != "" {
		advice = habit
	}
	return fmt.Sprintf("expected %s, found %s%s", expected, what, advice)
}

// productions words what participle expected, by the first symbol of its description.
var productions = map[string]string{
	"": "a statement or |>", `")"`: `"," or ")"`, `"->"`: `"->"`, "<name>": "a name",
	"Param": "a name", "Constant": "a name", "Input": "a name", "Operand": "a name", "Zip": "a name", "Axis": "a name", "Mapping": "a name",
	"Tensor": "a tensor", "Assertion": "a tensor", "Step": "a step", "Full": "a type and a shape",
	"Arange": "a type and a shape", "SizeList": "a name", "ListedName": "a name", "Def": "a name", "Variable": "a name",
	"ForAll": `a name or "->"`, "Take": "an axis", "Selector": "a subscript",
}

// Syntax restates an error of participle in the language's own words, and gives its place.
func Syntax(err error, tokens []lex.Token) (ir.Pos, string) {
	var unexpected *participle.UnexpectedTokenError
	if !errors.As(err, &unexpected) {
		return ir.Pos{}, err.Error()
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
	if symbol == "Step" && (found.Kind == lex.Name || found.Kind == lex.Indexed) {
		return bareStep(found, tokens[k+1])
	}
	return found.Pos, Unexpected(expected, found, syntaxAdvice(symbol, tokens[:k], tokens[k:]))
}

// bareStep words a step that starts with a name, but is no call.
func bareStep(found, next lex.Token) (ir.Pos, string) {
	_, isVerb := ir.VerbNamed(found.Text)
	switch {
	case next.Text == ".":
		return next.Pos, Unexpected(`"("`, next, "")
	case found.Kind == lex.Indexed && !isVerb:
		return found.Pos, Unexpected("a step", found, "; write slice(…) for a subscript")
	case found.Text == "x":
		return found.Pos, Unexpected("a step", found, "; write only the steps that follow x |>")
	}
	return found.Pos, UnknownStep(found.Text, "")
}

// syntaxAdvice guesses what was meant where the first of the tokens after is not the symbol wanted.
func syntaxAdvice(symbol string, before, after []lex.Token) string {
	found := after[0]
	verb, isVerb := ir.VerbNamed(found.Text)
	switch wantsTensor := symbol == "Tensor" || symbol == "Assertion"; {
	case wantsTensor && found.Kind == lex.Indexed:
		return "; write x |> slice(…) for a subscript, and const t = f32[…] for a literal"
	case wantsTensor && (found.Text == "[" || found.Kind == lex.Number):
		return "; name a literal first, as in const t = [2, 0, 1]"
	case wantsTensor && found.Kind == lex.Function && isVerb:
		return "; a step follows its tensor, as in x |> " + usage[verb]
	case wantsTensor && found.Kind == lex.Function:
		return advise(found.Text, stepHabits, spellings(ir.CallConcat, ir.CallZip))
	case symbol == "" && (found.Text == "|" || found.Text == "->" || found.Kind == lex.Function):
		return "; write |> before each step"
	case symbol == "" && found.Text == "//":
		return "; a comment starts with #"
	case symbol == "" && lex.BinaryOperators[found.Text] != 0:
		return "; write map(v -> …) or zip(u: a, v: b -> …) for arithmetic on tensors"
	case symbol == "" && found.Kind == lex.Name && after[1].Text == "=":
		return "; write let or output before the name"
	case symbol == "":
		return diagnose.Suggest(found.Text, spellings(ir.ParamStatement, ir.DefStatement))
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
func enclosingCall(tokens []lex.Token) string {
	closed := 0
	for k := len(tokens) - 1; k > 0; k-- {
		switch {
		case tokens[k].Text == ")":
			closed++
		case tokens[k].Text != "(":
		case closed > 0:
			closed--
		case tokens[k-1].Kind == lex.Function:
			return tokens[k-1].Text
		}
	}
	return ""
}
