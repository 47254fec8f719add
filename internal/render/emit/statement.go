package emit

import (
	"fmt"
	"strings"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// maxNesting is the number of nested blocks that every C99 compiler takes.
const maxNesting = 127

// A statement is a line of the target language, and the block that it opens, if any.
type statement struct {
	format    string // with a %s for each of terms
	terms     []*term
	body      []statement
	otherwise []statement // the else of an if
	isLoop    bool
	// byName makes each term a variable first, for a line that repeats it or evaluates it repeatedly.
	byName bool
}

// escaped returns the format that gives text.
func escaped(text string) string { return strings.ReplaceAll(text, "%", "%%") }

// verbatim returns a statement that has no terms.
func verbatim(format string, args ...any) statement {
	return statement{format: escaped(fmt.Sprintf(format, args...))}
}

func when(condition *term, body ...statement) statement {
	return statement{format: "if (%s) {", terms: []*term{condition}, body: body}
}

// A function collects the text of one function's body.
type function struct {
	*generator
	text      strings.Builder
	indent    int
	serials   map[string]int // by the stem of a variable's name
	returns   string         // what stands before an error in a return statement
	overflows bool           // whether it has checked arithmetic
}

func (g *generator) newFunction(returns string) *function {
	return &function{generator: g, indent: 1, serials: map[string]int{}, returns: returns}
}

// finish returns the body's text.
func (f *function) finish() string {
	if !f.overflows {
		return f.text.String()
	}
	return "\t" + fmt.Sprintf(f.local, f.boolean, "overflow", f.truth(false).format) + "\n" + f.text.String()
}

// line writes a simple statement, or a line that opens or closes a block.
func (f *function) line(format string, args ...any) {
	text := strings.Replace(fmt.Sprintf(format, args...), "void * ", "void *", 1)
	if strings.HasPrefix(text, "}") {
		f.indent--
	}
	f.text.WriteString(strings.Repeat("\t", f.indent) + text + "\n")
	if strings.HasSuffix(text, "{") {
		f.indent++
	}
	if f.indent > maxNesting {
		diagnose.Fail(ir.Pos{}, "the generated code would nest more blocks than the limit of %d", maxNesting)
	}
}

// fresh returns a name for a variable, which is unique in the function.
func (f *function) fresh(stem string) string {
	for {
		name := fmt.Sprint(stem, f.serials[stem])
		f.serials[stem]++
		if !f.names.has(name) {
			return name
		}
	}
}

// fail returns the statement that ends the function with an error. Only Go adds the details, which
// have a %d for each of numbers.
func (f *function) fail(message, details string, numbers ...*term) statement {
	message = f.Name + ": " + shortened(message)
	switch {
	case !f.isGo():
		return verbatim("return %s;", cString(message))
	case len(numbers) == 0:
		f.Imports["errors"] = true
		return verbatim("return %serrors.New(%q)", f.returns, message)
	}
	f.Imports["fmt"] = true
	s := verbatim("return %sfmt.Errorf(%q", f.returns, escaped(message)+details)
	s.format += strings.Repeat(", %s", len(numbers)) + ")"
	s.terms = numbers
	return s
}

// require returns the statement that fails unless a condition holds.
func (f *function) require(holds *term, failure statement) statement {
	return when(f.not(f.settled(holds)), failure)
}

// evaluate returns the statement that computes a term only to see whether it overflows.
func (f *function) evaluate(t *term) statement {
	return statement{format: f.discard, terms: []*term{t}}
}

func (f *function) failOnOverflow() {
	f.write(when(f.word(f.boolean, "overflow"), f.fail("an element count or an index does not fit 64 bits", "")))
}
