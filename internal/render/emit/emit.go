// Package emit writes a program's certified maps as Go or C.
//
// Each expression is bounded (facts.go, reach.go), becomes typed terms of the target language
// (index.go, element.go), and is laid out in statements (block.go). functions.go says which
// statements a file has. The rest of a language is its template, and its syntax in language.go.
package emit

import (
	"cmp"
	"go/format"
	"slices"
	"strings"
	"text/template"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// A Program is a graph whose claims are all proved.
type Program struct {
	Graph    *ir.Graph
	Maps     []*ir.Expr // each output's element, in Index
	Requires []certify.Requirement
}

// Go returns a file of the package pkg. If name is empty, the program's file names the function.
func Go(p Program, pkg, name string) ([]byte, error) {
	pkg, name = cmp.Or(pkg, "main"), cmp.Or(name, defaultGoName(p.Graph.Source))
	if err := cmp.Or(checkPackageName(pkg), checkGoName(name)); err != nil {
		return nil, err
	}
	text, err := generate(p, &golang, pkg, name)
	if err != nil {
		return nil, err
	}
	return format.Source(text)
}

// C returns a header. If name is empty, the program's file names the function.
func C(p Program, name string) ([]byte, error) {
	name = cmp.Or(name, defaultCName(p.Graph.Source))
	if err := checkCName(name); err != nil {
		return nil, err
	}
	return generate(p, &c99, "", name)
}

// A file is what a language's template is given.
type file struct {
	Package, Name, LensName string
	Origin                  string
	Listing                 []string // the program, made safe for comments
	Sizes                   []string
	Parameters              []string  // one for each element type that is left open
	Buffers                 []*buffer // the outputs, then the inputs
	Body, LensBody          string
	IndexFunctions          []indexFunction
	Helpers                 []string // each after those that it calls
	Imports                 map[string]bool
}

// A buffer is an input or an output.
type buffer struct {
	Name, Len string
	Type      string
	Size      string // the parameter for its element type, if that is open
	Doc       string
	Output    bool

	source  ir.Named
	element *elementType
}

// A generator writes one file.
type generator struct {
	Program
	*language
	file
	templates *template.Template
	names     names
	sizeNames map[string]string
	inputs    []*buffer
	helpers   map[string]string // from a helper's key to its name in the file
	tables    map[*ir.Buffer]table
	terms     map[string]*term

	// The function on sizes checks these and Requires. Both grow while the others are written.
	mustFit []*ir.Expr
}

func generate(p Program, l *language, pkg, name string) (text []byte, err error) {
	defer diagnose.Catch(p.Graph.Source, &err)
	if len(p.Graph.Outputs) == 0 {
		diagnose.Fail(ir.Pos{}, "the program has no output, so there is no code to generate")
	}
	p.Requires = slices.Clip(p.Requires)
	g := &generator{
		Program: p, language: l, file: file{Package: pkg, Imports: map[string]bool{}},
		names: names{}, sizeNames: map[string]string{}, helpers: map[string]string{},
		tables: map[*ir.Buffer]table{}, terms: map[string]*term{},
	}
	g.templates = template.Must(template.New("").Funcs(g.templateFunctions()).ParseFS(templateFiles, l.templateFile))
	g.describeSource()
	g.declare(name)
	g.Body = g.mainBody()
	if !l.isGo() {
		g.IndexFunctions = g.indexFunctions()
	}
	g.LensBody = g.lensBody()
	return []byte(g.expand("file", g.file)), nil
}

// declare names the functions and their parameters.
func (g *generator) declare(name string) {
	for _, word := range g.ownWords {
		g.names.take(word)
	}
	g.Name, g.LensName = g.names.take(name), g.names.take(g.join(name, "lens"))
	for _, size := range g.Graph.Sizes {
		g.sizeNames[size] = g.names.take(g.identifier("n_", size))
		g.Sizes = append(g.Sizes, g.sizeNames[size])
	}
	types := inferTypes(g.Graph)
	add := func(role string, t ir.Named) *buffer {
		b := &buffer{Name: g.names.take(g.identifier(role+"_", t.Name)), Output: role == "out", source: t, element: types.of(t.Node)}
		g.Buffers = append(g.Buffers, b)
		return b
	}
	for _, output := range g.Graph.Outputs {
		add("out", output)
	}
	for _, input := range g.Graph.Inputs {
		g.inputs = append(g.inputs, add("in", input))
	}
	for _, b := range g.Buffers {
		if b.element.scalar == ir.Opaque && b.element.parameter == "" {
			b.element.parameter = g.names.take(g.parameterName(len(g.Parameters)))
			g.Parameters = append(g.Parameters, b.element.parameter)
		}
		b.Len, b.Type, b.Size = g.lengthOf(g.names, b.Name), g.typeOf(b.element), b.element.parameter
		b.Doc = b.describe()
	}
}

func (b *buffer) describe() string {
	n := b.source.Node
	text := ir.ShapeString(n.Shape)
	if b.element.scalar != ir.Opaque {
		text = b.element.scalar.String() + text
	}
	if _, stored := n.Step.(ir.Stored); !b.Output && !stored {
		text += ", column-major"
	}
	return commentText(text)
}

// maxListing is the most lines of the program that the file repeats.
const maxListing = 40

func (g *generator) describeSource() {
	source := g.Graph.Source
	if source == nil {
		return
	}
	g.Origin = commentText(baseName(source))
	for line := range strings.Lines(strings.TrimSpace(source.Text)) {
		if len(g.Listing) == maxListing {
			g.Listing = append(g.Listing, "| ...")
			break
		}
		// The bar keeps a line such as "+build" from being a directive.
		g.Listing = append(g.Listing, commentText("| "+line))
	}
}
