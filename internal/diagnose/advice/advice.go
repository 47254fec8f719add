// Package advice words the parser's errors for those who are new to the language, and guesses what they
// meant. It returns only text, and only for a program that is already refused.
package advice

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
)

// usage shows how each source and step is written.
var usage = [...]string{
	ir.CallConcat:    "concat(axis, a, b)",
	ir.CallStack:     "stack(axis, a, b)",
	ir.CallFull:      "full(f32[n, m], 0.5)",
	ir.CallArange:    "arange(i32[n])",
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
	ir.CallBitcast:   "bitcast(u8)",
	ir.CallCast:      "cast(f32)",
}

// Usage shows how a source or a step is written.
func Usage(verb ir.Verb) string { return usage[verb] }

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

// UnknownType words a name that is no element type.
func UnknownType(name string) string {
	advice := advise(name, typeHabits, nil)
	if advice == "" {
		advice = "; the types are " + strings.Join(spellings(ir.Bool, ir.ScalarCount-1), " ")
	}
	return diagnose.Quote(name) + " is not an element type" + advice
}

// UnknownStep words a name after "|>" that is no step. argument is its only one, if it has one.
func UnknownStep(name, argument string) string {
	switch verb, ok := ir.VerbNamed(name); {
	case ok && verb.IsSource():
		return name + " starts a chain, and cannot follow |>; write " + usage[verb]
	case ok:
		return name + " needs round brackets; write " + usage[verb]
	}

	steps := spellings(ir.CallPermute, ir.CallCast)
	advice := advise(name, stepHabits, steps)
	_, isFunction := lex.Functions[name]
	switch {
	case isFunction:
		advice = "; write map(v -> " + name + "(v…))"
	case name == "view" && isTypeName(argument):
		advice = "; write bitcast(" + argument + ") for the same bits in another type"
	case advice == "":
		advice = "; the steps are " + strings.Join(steps, ", ")
	}
	return "there is no step " + name + advice
}

func isTypeName(name string) bool {
	_, ok := ir.ScalarNamed(name)
	return ok
}

// UnknownArgument words a key that a step does not take. NumPy's order= gets a recipe, since merely
// dropping it would give other elements.
func UnknownArgument(verb ir.Verb, key string) string {
	const rowMajor = `%v has no order= and is always row-major; for order="F" write %s`
	switch {
	case key == "order" && verb == ir.CallFlatten:
		return fmt.Sprintf(rowMajor, verb, "permute() |> flatten()")
	case key == "order" && verb == ir.CallReshape:
		return fmt.Sprintf(rowMajor, verb, "permute() |> reshape(…) |> permute(), with the sizes in reverse order")
	}
	return fmt.Sprintf("%v has no argument %s; write %s", verb, key, usage[verb])
}

// UnknownFunction words the use of a name that is neither a function nor one of defs.
func UnknownFunction(name string, defs []string) string {
	builtIn := slices.Sorted(maps.Keys(lex.Functions))
	advice := advise(name, functionHabits, slices.Concat(builtIn, defs))
	if isTypeName(name) || name == "cast" {
		advice = "; change the type with the step cast(f32)"
	} else if advice == "" {
		advice = "; the functions are " + strings.Join(builtIn, ", ")
	}
	return "there is no function " + name + advice
}

// UnknownName words a name that is not defined. mayBeSize says that a size could stand in its place.
func UnknownName(name string, defined []string, mayBeSize bool) string {
	advice := advise(name, nameHabits, defined)
	if advice == "" && mayBeSize {
		advice = "; a size is named in an input's shape, by size or by param"
	}
	return name + " is not defined" + advice
}

// UnknownMode words a name that is no pad mode.
func UnknownMode(name string) string {
	modes := spellings(ir.PadConstant, ir.PadWrap)
	return fmt.Sprintf("the pad modes are %s, not %s%s", strings.Join(modes, ", "), diagnose.Quote(name), advise(name, modeHabits, modes))
}

// WrongArity words the call of a function or a def with too few or too many arguments.
func WrongArity(name string, wanted, given int) string {
	return fmt.Sprintf("%s takes %s, not %d", name, english.Plural(wanted, "argument", "arguments"), given)
}

// NoNumber words a token that starts as a number does, and is none.
func NoNumber(text string) string {
	const longestProduct = 20
	advice := ""
	factor := strings.TrimLeft(text, "0123456789")
	if text[0] != '0' && lex.IsName(factor) && len(text) < longestProduct {
		advice = "; write " + strings.TrimSuffix(text, factor) + "*" + factor + " for a product"
	}
	return diagnose.Quote(text) + " is not a number" + advice
}
