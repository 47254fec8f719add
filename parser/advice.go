package parser

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// usage shows how each source and step is written.
var usage = [...]string{
	ir.CallConcat:    "concat(axis, a, b)",
	ir.CallStack:     "stack(axis, a, b)",
	ir.CallFull:      "full(f32[n, m], 0.5)",
	ir.CallZip:       "zip(u: a, v: b -> u + v)",
	ir.CallPermute:   "permute(2, 0, 1)",
	ir.CallReshape:   "reshape(n, -1)",
	ir.CallFlatten:   "flatten(), or reshape(n, -1) to keep an axis",
	ir.CallBroadcast: "broadcast(b, n, m)",
	ir.CallFlip:      "flip(0, -1)",
	ir.CallPull:      "pull(i: n, j: m -> j, i)",
	ir.CallReindex:   "reindex(i: n, j: m -> j, i)",
	ir.CallPullFlat:  "pull_flat(k: [n, m] -> 2*k)",
	ir.CallRearrange: `rearrange("b (h d) -> h b d", h=8)`,
	ir.CallRepeat:    `repeat("h w -> h (w r)", r=2)`,
	ir.CallSlice:     "slice(1:-1, ::2, 0, ...)",
	ir.CallRoll:      "roll(axis, shift)",
	ir.CallPad:       `pad(axis, before, after, mode="constant", value=0)`,
	ir.CallWindow:    "window(axis, size, step=1)",
	ir.CallTake:      "take(axis, indices)",
	ir.CallMap:       "map(v -> 2*v)",
	ir.CallCast:      "cast(f32)",
}

// A habits table says what to write for words from NumPy, PyTorch and other languages. Each key lists
// such words.
type habits [][2]string

var (
	stepHabits = habits{
		{"transpose T swapaxes moveaxis movedim permute_dims", "permute(…), with every axis in its new order"},
		{"view unflatten resize", "reshape(…)"},
		{"ravel", "flatten()"},
		{"squeeze unsqueeze expand_dims", `reshape(…), or a pattern such as rearrange("h w -> 1 h w")`},
		{"broadcast_to expand", "broadcast(…)"},
		{"astype to", "cast(f32)"},
		{"tile repeat_interleave", `repeat("n -> (2 n)") to tile, or repeat("n -> (n 2)") to repeat each element`},
		{"reverse flipud fliplr", "flip(axis)"},
		{"gather index_select", "take(axis, indices), or pull(i: n -> table[i])"},
		{"unfold sliding_window_view", "window(axis, size, step=1)"},
		{"narrow select split chunk crop", "slice(start:stop, …)"},
		{"concatenate cat hstack vstack", "concat(axis, a, b) at the start of a chain"},
		{"reduce sum mean", "the reduction in another tool: tlc has none"},
		{"zeros ones", "full(f32[n, m], 0) at the start of a chain"},
	}
	typeHabits = habits{
		{"float16 half", "f16"}, {"bfloat16", "bf16"}, {"float32 single f4", "f32"}, {"float64 double", "f64"}, {"float", "f32 or f64"},
		{"int8", "i8"}, {"int16", "i16"}, {"int32 i4", "i32"}, {"int64 long", "i64"}, {"int", "i32 or i64"},
		{"uint8 byte u1", "u8"}, {"uint16", "u16"}, {"uint32", "u32"}, {"uint64", "u64"},
		{"complex64", "c64"}, {"complex128", "c128"},
	}
	functionHabits = habits{
		{"minimum", "min"}, {"maximum", "max"}, {"clip clamp", "min(max(v, low), high)"}, {"relu", "max(v, 0)"},
		{"pow square", "v*v"}, {"len shape size", "the name that the input's shape gives the size"},
	}
	nameHabits = habits{
		{"None newaxis", "reshape(…) to add an axis, and nothing for an open end of a slice"},
		{"True true", "1"}, {"False false", "0"}, {"Inf infinity", "inf"}, {"NaN", "nan"},
	}
	modeHabits = habits{{"replicate nearest", `"edge"`}, {"circular", `"wrap"`}, {"zeros", `"constant"`}, {"mirror", `"reflect"`}}
	signHabits = habits{
		{".", "x |> step(…) to apply a step, and names without a prefix such as np."},
		{"**", "n*n for a square, or 1 << n for a power of two"},
		{"&&", "and"}, {"||", "or"}, {"!", "not"}, {"~", "-1 - n"}, {"=>", "->"},
		{"? if", "where(condition, a, b)"},
		{"; \\", "nothing: a line break is white space"},
		{"{ }", "round brackets for arguments, and square ones for shapes"},
	}
)

// advise returns what to write for an unknown word: a habit's counterpart, a near candidate, or "".
func advise(word string, table habits, candidates []string) string {
	for _, habit := range table {
		if slices.Contains(strings.Fields(habit[0]), word) {
			return "; write " + habit[1]
		}
	}
	return diagnose.Suggest(word, candidates)
}

// spellings returns the names of the constants from first to last.
func spellings[T interface {
	~uint8
	fmt.Stringer
}](first, last T) []string {
	var names []string
	for ; first <= last; first++ {
		names = append(names, first.String())
	}
	return names
}

func scalarNamed(name string, pos ir.Pos) ir.Scalar {
	scalar, ok := ir.ScalarNamed(name)
	if !ok {
		advice := advise(name, typeHabits, nil)
		if advice == "" {
			advice = "; the types are " + strings.Join(spellings(ir.Bool, ir.C128), " ")
		}
		diagnose.Fail(pos, "%s is not an element type%s", diagnose.Quote(name), advice)
	}
	return scalar
}

func failStep(name string, pos ir.Pos) {
	switch verb, ok := ir.VerbNamed(name); {
	case ok && verb.IsSource():
		diagnose.Fail(pos, "%s starts a chain, and cannot follow |>; write %s", name, usage[verb])
	case ok:
		diagnose.Fail(pos, "%s needs round brackets; write %s", name, usage[verb])
	}
	steps := spellings(ir.CallPermute, ir.CallCast)
	advice := advise(name, stepHabits, steps)
	if f, ok := functions[name]; ok {
		advice = "; write map(v -> " + f.op.String() + "(v…))"
	} else if advice == "" {
		advice = "; the steps are " + strings.Join(steps, ", ")
	}
	diagnose.Fail(pos, "there is no step %s%s", name, advice)
}

func failFunction(name string, pos ir.Pos) {
	known := slices.Sorted(maps.Keys(functions))
	advice := advise(name, functionHabits, known)
	if _, ok := ir.ScalarNamed(name); ok || name == "cast" {
		advice = "; change the type with the step cast(f32)"
	} else if advice == "" {
		advice = "; the functions are " + strings.Join(known, ", ")
	}
	diagnose.Fail(pos, "there is no function %s%s", name, advice)
}

func failOperator(e *ir.Expr, kind exprKind) {
	switch {
	case e.Op == ir.Subscript:
		diagnose.Fail(e.Pos, "%s[…] cannot stand in %v; only an index of pull reads a table", e.Name, kind)
	case kind == valueExpr:
		diagnose.Fail(e.Pos, "%q cannot stand in a value; comparisons give 0 or 1, so write min for and, max for or, and == 0 for not", e.Op)
	case kind == sizeExpr:
		diagnose.Fail(e.Pos, "%q cannot stand in a size, which has + - * / // %% << >> min and max", e.Op)
	}
	diagnose.Fail(e.Pos, "%q cannot stand in %v", e.Op, kind)
}

func failInteger(e *ir.Expr, kind exprKind) {
	if _, whole := new(big.Int).SetString(e.Name, 0); whole {
		diagnose.Fail(e.Pos, "%s does not fit 64 bits", diagnose.Quote(e.Name))
	}
	diagnose.Fail(e.Pos, "%v is an integer, but %s is a float", kind, e.Name)
}

func failNumber(text string, pos ir.Pos) {
	advice := ""
	if digits := span(text, isDigit); digits > 0 && text[0] != '0' && IsName(text[digits:]) && len(text) < 20 {
		advice = "; write " + text[:digits] + "*" + text[digits:] + " for a product"
	}
	diagnose.Fail(pos, "%s is not a number%s", diagnose.Quote(text), advice)
}

func failCharacter(pos ir.Pos, r rune) {
	if r == utf8.RuneError || r == 0 {
		diagnose.Fail(pos, "this is not UTF-8 text; a program is a text file, saved as UTF-8")
	}
	if r == '\x1b' {
		diagnose.Fail(pos, "the text has a terminal's colour codes in it; save it without them")
	}
	diagnose.Fail(pos, "unexpected character %q (%U)", r, r)
}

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
	"Take": "an axis", "Selector": "a subscript",
}

// failSyntax restates an error of participle in the language's own words.
func failSyntax(err error, tokens []token) {
	var unexpected *participle.UnexpectedTokenError
	if !errors.As(err, &unexpected) {
		diagnose.Fail(ir.Pos{}, "%w", err)
	}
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
		failStep(found.text, found.pos)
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
		return diagnose.Suggest(found.text, spellings(ir.ParamStatement, ir.AssertStatement))
	}
	if verb, ok := enclosingCall(before); ok {
		return "; write " + usage[verb]
	}
	return ""
}

// enclosingCall returns the innermost source or step that is still open after tokens.
func enclosingCall(tokens []token) (ir.Verb, bool) {
	closed := 0
	for k := len(tokens) - 1; k > 0; k-- {
		switch {
		case tokens[k].text == ")":
			closed++
		case tokens[k].text != "(":
		case closed > 0:
			closed--
		case tokens[k-1].kind == function:
			return ir.VerbNamed(tokens[k-1].text)
		}
	}
	return 0, false
}
