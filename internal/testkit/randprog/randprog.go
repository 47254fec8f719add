// Package randprog makes random valid programs, with data for their inputs, for differential tests.
//
// It works out shapes by itself, so that it also tests the resolver.
package randprog

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/parser/lex"
)

// Options narrow or scale the programs. The zero value gives small ones over the whole language.
type Options struct {
	Steps        int       // the most steps in an output's main chain; 5 if zero
	Elements     int64     // about how many elements the first input has at most; 120 if zero
	MovementOnly bool      // no map, zip or cast
	NoInputIndex bool      // every table is a const
	NoEmpty      bool      // every size is 1 or more
	OneOutput    bool      // and no more
	Open         bool      // every input has a declared rank, and sizes are mostly written with names
	Bits         bool      // also narrow types, bitcast, arange, rounding and casts that saturate
	Verbs        []ir.Verb // if not empty, the only steps and sources in the main chains
	Types        []ir.Type // if not empty, the types that the first input may have
}

// A Program is valid for its inputs. Its pulls are in range and its reindexes are bijections, at
// these sizes though not always at others.
type Program struct {
	Text    string
	Inputs  []Input
	Outputs []Output
	Sizes   map[string]int64 // the value of each size name
}

// An Input is the data for one input.
type Input struct {
	Name        string
	Type        ir.Type
	Shape       []int64
	ColumnMajor bool
	Data        []byte
}

// An Output is what one output should look like.
type Output struct {
	Type  ir.Type
	Shape []int64
}

// New returns the program for a seed.
func New(seed uint64, options Options) Program {
	options.Steps, options.Elements = cmp.Or(options.Steps, 5), cmp.Or(options.Elements, 120)
	g := &generator{Options: options, Rand: rand.New(rand.NewPCG(seed, 0)), program: Program{Sizes: map[string]int64{}}}
	first := g.input(g.firstType(), g.firstShape(), g.data)
	for outputs := 0; outputs == 0 || !g.OneOutput && outputs < 3 && g.oneIn(6); outputs++ {
		t := first
		for range 1 + g.IntN(g.Steps) {
			t = g.step(t)
		}
		g.body = append(g.body, "output "+g.fresh("y")+" = "+t.text)
		g.program.Outputs = append(g.program.Outputs, Output{t.typ, values(t.shape)})
	}
	g.program.Text = strings.Join(append(g.head, g.body...), "\n") + "\n"
	return g.program
}

// Graph parses the program and resolves it for its inputs.
func (p Program) Graph() (*ir.Graph, error) {
	parsed, err := parser.Parse("random.tl", p.Text)
	if err != nil {
		return nil, err
	}
	inputs := make([]parser.Input, len(p.Inputs))
	for i, in := range p.Inputs {
		inputs[i] = parser.Input{Type: in.Type, Shape: ir.Ints(in.Shape), Shaped: true, ColumnMajor: in.ColumnMajor}
	}
	return parser.Graph(parsed, nil, inputs)
}

// Data returns the bytes of each input.
func (p Program) Data() [][]byte {
	data := make([][]byte, len(p.Inputs))
	for i, in := range p.Inputs {
		data[i] = in.Data
	}
	return data
}

// Expected returns the bytes of each output, according to the reference evaluator.
func (p Program) Expected() ([][]byte, error) {
	graph, err := p.Graph()
	if err != nil {
		return nil, err
	}
	results := make([][]byte, len(graph.Outputs))
	for i, output := range graph.Outputs {
		results[i], err = reference.Evaluate(output.Node, p.Data())
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// String returns the text, after comments that describe the inputs.
func (p Program) String() string {
	var text strings.Builder
	for _, in := range p.Inputs {
		fmt.Fprintf(&text, "# %s: %v%s, column-major %v\n", in.Name, in.Type, ir.ShapeString(ir.Ints(in.Shape)), in.ColumnMajor)
	}
	return text.String() + p.Text
}

type generator struct {
	Options
	*rand.Rand
	program    Program
	head, body []string // the declarations, and the statements that use them
	serial     int
}

// A size is a number and an expression for it, in brackets if it needs them.
type size struct {
	n    int64
	text string
}

type tensor struct {
	text  string
	typ   ir.Type
	shape []size
}

func fixed(n int64) size { return size{n, fmt.Sprint(n)} }

func (s size) String() string { return s.text }

// derived returns the size n, written as an expression in others unless that is long.
func (g *generator) derived(n int64, format string, args ...any) size {
	if text := "(" + fmt.Sprintf(format, args...) + ")"; len(text) < 60 && (g.Open || g.oneIn(4)) {
		return size{n, text}
	}
	return fixed(n)
}

func (g *generator) product(shape []size) size {
	switch len(shape) {
	case 0:
		return fixed(1)
	case 1:
		return shape[0]
	}
	return g.derived(count(shape), "%s", join(shape, "*"))
}

func count(shape []size) int64 {
	n := int64(1)
	for _, s := range shape {
		n *= s.n
	}
	return n
}

func values(shape []size) []int64 {
	ns := make([]int64, len(shape))
	for k, s := range shape {
		ns[k] = s.n
	}
	return ns
}

func join[T any](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, separator)
}

func choose[T any](g *generator, options ...T) T { return options[g.IntN(len(options))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// between returns a number from low to high, both included.
func (g *generator) between(low, high int64) int64 { return low + g.Int64N(high-low+1) }

func (g *generator) fresh(prefix string) string {
	g.serial++
	return fmt.Sprint(prefix, g.serial)
}

// smallSize returns a size from 1 to most, or now and then 0.
func (g *generator) smallSize(most int64) int64 {
	if !g.NoEmpty && !g.Open && g.oneIn(40) {
		return 0
	}
	return g.between(1, most)
}

// number returns n, now and then as a param.
func (g *generator) number(n int64) size {
	if !g.oneIn(10) {
		return fixed(n)
	}
	name := g.fresh("p")
	g.head = append(g.head, fmt.Sprintf("param %s = %d", name, n))
	return size{n, name}
}

// named returns n as a new size name, which an input's shape must then define.
func (g *generator) named(n int64) size {
	name := g.fresh("n")
	g.program.Sizes[name] = n
	return size{n, name}
}

// let returns t under a name, so that it can be used twice.
func (g *generator) let(t tensor) tensor {
	if !lex.IsName(t.text) {
		name := g.fresh("t")
		g.body = append(g.body, "let "+name+" = "+t.text)
		t.text = name
	}
	return t
}
