package emit

import (
	"fmt"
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
	scalars          [ir.C128 + 1]string

	// Formats. A declaration's operands are the type, the name and the value.
	local, variable, conversion string
	loop, discard               string

	identifier    func(role, name string) string
	join          func(name, word string) string   // the name of a function for users
	private       func(name, helper string) string // the name of a helper
	parameterName func(k int) string
	lengthOf      func(taken names, buffer string) string
}

var golang = language{
	templateFile: "go.tmpl",
	ownWords:     []string{"errors", "fmt", "math", "err", "lens", "overflow"},
	integer:      "int", boolean: "bool",
	scalars: [ir.C128 + 1]string{
		ir.Bool: "bool", ir.I8: "int8", ir.I16: "int16", ir.I32: "int32", ir.I64: "int64",
		ir.U8: "uint8", ir.U16: "uint16", ir.U32: "uint32", ir.U64: "uint64",
		ir.F16: "uint16", ir.BF16: "uint16", ir.F32: "float32", ir.F64: "float64", ir.C64: "complex64", ir.C128: "complex128",
	},
	local: "%[2]s := %[3]s", variable: "var %[2]s %[1]s", conversion: "%s(%s)",
	loop: "for %[1]s := 0; %[1]s < %[2]s; %[1]s++ {", discard: "_ = %s",

	identifier:    goIdentifier,
	join:          func(name, word string) string { return name + camelCase(word) },
	private:       func(name, helper string) string { return withFirst(unicode.ToLower, name) + camelCase(helper) },
	parameterName: func(k int) string { return numbered("T", k) },
	lengthOf:      func(_ names, buffer string) string { return "len(" + buffer + ")" },
}

var c99 = language{
	templateFile: "c.tmpl",
	ownWords:     []string{"err", "lens", "overflow", "position", "input"},
	integer:      "int64_t", boolean: "int",
	scalars: [ir.C128 + 1]string{
		ir.Bool: "uint8_t", ir.I8: "int8_t", ir.I16: "int16_t", ir.I32: "int32_t", ir.I64: "int64_t",
		ir.U8: "uint8_t", ir.U16: "uint16_t", ir.U32: "uint32_t", ir.U64: "uint64_t",
		ir.F16: "uint16_t", ir.BF16: "uint16_t", ir.F32: "float", ir.F64: "double",
	},
	local: "%[1]s %[2]s = %[3]s;", variable: "%[1]s %[2]s = %[3]s;", conversion: "(%s)%s",
	loop: "for (int64_t %[1]s = 0; %[1]s < %[2]s; %[1]s++) {", discard: "(void)(%s);",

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

func (g *generator) scalarType(s ir.Scalar) string {
	if s.IsComplex() && !g.isGo() {
		return g.helper("complex", s)
	}
	return g.scalars[s]
}

// typeOf returns the type of an element. In C, one of an open type is its address, or null for zero.
func (g *generator) typeOf(t *elementType) string {
	if t.scalar == ir.Opaque {
		return g.pick(t.parameter, "const void *")
	}
	return g.scalarType(t.scalar)
}

// failure returns the expression for an error. Only Go can add details: a format, and its operands.
func (g *generator) failure(message string, details ...string) string {
	message = g.Name + ": " + shortened(message)
	switch {
	case !g.isGo():
		return cString(message)
	case len(details) == 0:
		g.Imports["errors"] = true
		return fmt.Sprintf("errors.New(%q)", message)
	}
	g.Imports["fmt"] = true
	return fmt.Sprintf("fmt.Errorf(%q, %s)", strings.ReplaceAll(message, "%", "%%")+details[0], strings.Join(details[1:], ", "))
}
