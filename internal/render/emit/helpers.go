package emit

import (
	"embed"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/tlc/tlc/ir"
)

//go:embed go.tmpl c.tmpl
var templateFiles embed.FS

func (g *generator) templateFunctions() template.FuncMap {
	return template.FuncMap{
		"use": func(kind, scalar string) string {
			s, _ := ir.ScalarNamed(scalar)
			return g.helper(kind, s)
		},
		"import": func(name string) string {
			g.Imports[name] = true
			return ""
		},
		"join": strings.Join,
		"list": func(items ...string) []string { return items },
	}
}

func (g *generator) expand(name string, data any) string {
	var text strings.Builder
	if err := g.templates.ExecuteTemplate(&text, name, data); err != nil {
		panic(err) // The templates are ours.
	}
	return strings.TrimSpace(text.String()) + "\n"
}

// helper returns the name of a function on s, and adds it to the file once. For indices, s is Opaque.
func (g *generator) helper(kind string, s ir.Scalar) string { return g.define(kind, kind, "", s) }

// operator is helper for a template that serves several operators.
func (g *generator) operator(kind string, op ir.Op, s ir.Scalar) string {
	return g.define(kind, opName(op), symbol(op), s)
}

func opName(op ir.Op) string {
	name, _ := op.MarshalText()
	return string(name)
}

// define expands the template kind, unless the file has a helper for the key and the scalar already.
func (g *generator) define(kind, key, symbol string, s ir.Scalar) string {
	if s != ir.Opaque {
		key += camelCase(strings.Split(s.String(), "_")...)
	}
	if g.helpers[key] == "" {
		g.helpers[key] = g.names.take(g.private(g.Name, key))
		text := g.expand(kind, instance{s, g.helpers[key], symbol, g})
		g.Helpers = append(g.Helpers, text) // after any that the text has added
	}
	return g.helpers[key]
}

// An instance is what a helper's template is given. Whatever a cast gives for a special value is asked
// of package ir, so that the templates need not know each type's conventions.
type instance struct {
	ir.Scalar
	Name, Symbol string
	g            *generator
}

// T is the type of an element.
func (i instance) T() string { return i.g.scalarType(i.Scalar) }

// Word is the unsigned type of its size.
func (i instance) Word() string { return i.g.scalarType(unsigned(i.Scalar)) }

// PartType is the type of a complex number's parts.
func (i instance) PartType() string { return i.g.scalarType(i.Part()) }

// HeldAsBits reports whether T is only the bits of a float.
func (i instance) HeldAsBits() bool { return isFloatBits(i.Scalar) }

// Mask has all the bits of an element.
func (i instance) Mask() string { return fmt.Sprintf("%#x", uint64(1)<<i.Bits()-1) }

// Sign is a float's sign bit.
func (i instance) Sign() string { return fmt.Sprintf("%#x", uint64(1)<<(i.Bits()-1)) }

// Quiet is the bit that makes a NaN quiet.
func (i instance) Quiet() string { return fmt.Sprintf("%#x", uint64(1)<<(i.Float().FractionBits-1)) }

// Cast is the element that a cast makes of a number, such as "-inf". A float is given as its bits.
func (i instance) Cast(number string) (string, error) {
	digits, negative := strings.CutPrefix(number, "-")
	x, err := strconv.ParseFloat(digits, 64)
	if math.IsNaN(x) {
		x = math.Float64frombits(quietNaN)
	}
	if negative {
		x = math.Copysign(x, -1)
	}
	element := ir.ApplyScalar(ir.Cast, ir.F64, i.Scalar, int64(math.Float64bits(x)))
	if i.Kind() == ir.KindFloat {
		return fmt.Sprintf("%#x", uint64(element)), err
	}
	return i.g.integerText(i.Scalar, element), err
}

// Below and Beyond are the floats from which a cast to an integer type saturates.
func (i instance) Below() string {
	least, _ := i.IntegerRange()
	return fmt.Sprintf("%.1f", float64(least))
}

func (i instance) Beyond() string {
	_, most := i.IntegerRange()
	return fmt.Sprintf("%.1f", float64(most))
}

// Value returns x in a form that compares as a number.
func (i instance) Value(x string) string {
	if i.HeldAsBits() {
		return i.g.helper("widen", i.Scalar) + "(" + x + ")"
	}
	return x
}

// A table is a literal tensor. One of floats that no literal can spell holds their bits.
type table struct {
	Name, Type string
	Rows       []string
	scalar     ir.Scalar
}

const tableColumns = 12

func (g *generator) table(b *ir.Buffer) table {
	if t, ok := g.tables[b]; ok {
		return t
	}
	s := b.Type.Scalar
	if s.IsComplex() || slices.ContainsFunc(b.Values, func(v int64) bool { return !hasLiteral(s, v) }) {
		s = unsigned(s)
	}
	name := g.private(g.Name, "table"+camelCase(cIdentifier("", b.Name)))
	t := table{Name: g.names.take(name), Type: g.scalarType(s), scalar: s}
	for values := range slices.Chunk(b.Values, tableColumns) {
		var row strings.Builder
		for _, v := range values {
			row.WriteString(g.literal(s, v).format + ", ")
		}
		t.Rows = append(t.Rows, strings.TrimSpace(row.String()))
	}
	g.tables[b] = t
	g.Helpers = append(g.Helpers, g.expand("table", t))
	return t
}

var cToken = regexp.MustCompile(`"[^"]*"|\w+`)

// usingAll returns a C function's body, after a statement that uses each parameter that it does not.
func usingAll(parameters []string, body string) string {
	used := map[string]bool{}
	for _, token := range cToken.FindAllString(body, -1) {
		used[token] = true
	}
	var uses strings.Builder
	for _, name := range parameters {
		if !used[name] {
			uses.WriteString("\t(void)" + name + ";\n")
		}
	}
	return uses.String() + body
}
