package emit

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/tlc/tlc/ir"
)

// A language is the syntax in which Go and C differ. Statements that they share are written as in
// C, since gofmt removes the spare brackets and semicolons.
type language struct {
	templateFile string
	ownWords     []string // the identifiers that the template and the formats below spell out

	integer, boolean string

	// Formats.
	local, variable string // of a type, a name and a value
	loopHeader      string // of a counter, its first value and its end
	discard         string // of a value

	identifier    func(prefix, name string) string
	join          func(name, word string) string   // the name of a function for users
	private       func(name, helper string) string // the name of a helper
	parameterName func(k int) string
	lengthOf      func(taken names, buffer string) string
}

var golang = language{
	templateFile: "go.tmpl",
	ownWords:     []string{"errors", "fmt", "math", "err", "lens", "overflow"},
	integer:      "int",
	boolean:      "bool",

	local:      "%[2]s := %[3]s",
	variable:   "var %[2]s %[1]s",
	loopHeader: "for %[1]s := %[2]s; %[1]s < %[3]s; %[1]s++ {",
	discard:    "_ = %s",

	identifier:    goIdentifier,
	join:          func(name, word string) string { return name + camelCase(word) },
	private:       func(name, helper string) string { return withFirst(unicode.ToLower, name) + camelCase(helper) },
	parameterName: func(k int) string { return numbered("T", k) },
	lengthOf:      func(_ names, buffer string) string { return "len(" + buffer + ")" },
}

var c99 = language{
	templateFile: "c.tmpl",
	ownWords:     []string{"err", "lens", "overflow", "position", "input"},
	integer:      "int64_t",
	boolean:      "int",

	local:      "%[1]s %[2]s = %[3]s;",
	variable:   "%[1]s %[2]s = %[3]s;",
	loopHeader: "for (int64_t %[1]s = %[2]s; %[1]s < %[3]s; %[1]s++) {",
	discard:    "(void)(%s);",

	identifier:    cIdentifier,
	join:          func(name, word string) string { return name + "_" + word },
	private:       func(name, helper string) string { return name + "_" + snakeCase(helper) },
	parameterName: func(k int) string { return numbered("element_size", k) },
	lengthOf: func(taken names, buffer string) string {
		_, name, _ := strings.Cut(buffer, "_")
		return taken.take("len_" + name)
	},
}

func numbered(name string, k int) string {
	if k == 0 {
		return name
	}
	return name + strconv.Itoa(k+1)
}

func (l *language) isGo() bool { return l.templateFile == "go.tmpl" }

// pick returns the text for the language.
func (l *language) pick(inGo, inC string) string {
	if l.isGo() {
		return inGo
	}
	return inC
}

// scalarType returns the type that holds an element. Where a language has none for a scalar, it is an
// unsigned integer with the element's bits.
func (g *generator) scalarType(s ir.Scalar) string {
	bits := strconv.Itoa(8 * s.Size())
	switch {
	case s == ir.Opaque:
		return g.integer // Helpers for indices are defined on Opaque.
	case s == ir.Bool && g.isGo():
		return "bool"
	case s.IsComplex() && g.isGo():
		return "complex" + bits
	case s.IsComplex():
		return g.helper("complex", s)
	case s == ir.F32:
		return g.pick("float32", "float")
	case s == ir.F64:
		return g.pick("float64", "double")
	case s.IsSigned():
		return "int" + bits + g.pick("", "_t")
	}
	return "uint" + bits + g.pick("", "_t")
}

// typeOf returns the type of an element. In C, one of an open type is its address, or null for zero.
func (g *generator) typeOf(t *elementType) string {
	if t.scalar == ir.Opaque {
		return g.pick(t.parameter, "const void *")
	}
	return g.scalarType(t.scalar)
}

// blank returns the initializer for a zero of a C type.
func (g *generator) blank(typ string) string {
	if typ == g.helpers["complexC64"] || typ == g.helpers["complexC128"] {
		return "{0, 0}"
	}
	return "0"
}
