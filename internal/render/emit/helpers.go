package emit

import (
	"embed"
	"fmt"
	"math"
	"regexp"
	"slices"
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
	}
}

func (g *generator) expand(name string, data any) string {
	var text strings.Builder
	if err := g.templates.ExecuteTemplate(&text, name, data); err != nil {
		panic(err) // The templates are ours.
	}
	return strings.TrimSpace(text.String()) + "\n"
}

// An instance is what a helper's template is given.
type instance struct {
	ir.Scalar
	Name, Symbol string
	g            *generator
}

func (i instance) T() string     { return i.g.scalarType(i.Scalar) }
func (i instance) Bits() int     { return 8 * i.Size() }
func (i instance) IsHalf() bool  { return isHalf(i.Scalar) }
func (i instance) Word() string  { return i.g.scalarType(unsigned(i.Scalar)) }
func (i instance) Part() string  { return i.g.scalarType(part(i.Scalar)) }
func (i instance) Sign() string  { return fmt.Sprintf("%#x", uint64(1)<<(i.Bits()-1)) }
func (i instance) Quiet() string { return fmt.Sprintf("%#x", uint64(1)<<(i.Digits()-1)) }
func (i instance) Digits() int {
	return map[ir.Scalar]int{ir.F16: 10, ir.BF16: 7, ir.F32: 23, ir.F64: 52}[i.Scalar]
}
func (i instance) Bias() int     { return 1<<(i.Bits()-i.Digits()-2) - 1 }
func (i instance) Inf() string   { return fmt.Sprintf("%#x", uint64(2*i.Bias()+1)<<i.Digits()) }
func (i instance) Least() string { return i.g.integerText(i.Scalar, i.least()) }
func (i instance) Most() string  { return i.g.integerText(i.Scalar, i.Wrap(^i.least())) }
func (i instance) Beyond() string {
	return fmt.Sprintf("%.1f", math.Ldexp(1, i.Bits())+float64(i.least()))
}

func (i instance) least() int64 {
	if i.IsSigned() {
		return -1 << (i.Bits() - 1)
	}
	return 0
}

// Value returns x in a form that compares as a number.
func (i instance) Value(x string) string {
	if i.IsHalf() {
		return i.g.helper("widen", i.Scalar) + "(" + x + ")"
	}
	return x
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

func (g *generator) define(kind, key, symbol string, s ir.Scalar) string {
	if s != ir.Opaque {
		key += camelCase(s.String())
	}
	if g.helpers[key] == "" {
		g.helpers[key] = g.names.take(g.private(g.Name, key))
		text := g.expand(kind, instance{s, g.helpers[key], symbol, g})
		g.Helpers = append(g.Helpers, text)
	}
	return g.helpers[key]
}

// A table is a const of the program. One of floats that no literal can spell holds their bits.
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
	t := table{Name: g.names.take(g.private(g.Name, "table"+camelCase(cIdentifier("", b.Name)))), Type: g.scalarType(s), scalar: s}
	for values := range slices.Chunk(b.Values, tableColumns) {
		var row strings.Builder
		for _, v := range values {
			row.WriteString(g.literal(s, v).format + ", ")
		}
		t.Rows = append(t.Rows, strings.TrimSpace(row.String()))
	}
	g.tables[b], g.Helpers = t, append(g.Helpers, g.expand("table", t))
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
