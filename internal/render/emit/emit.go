// Package emit writes a program's certified maps as Go or C.
//
// Package loops arranges each map as a nest. Its expressions are bounded (facts.go), become
// typed terms of the target language (index.go, element.go), and get their places among the statements
// (layout.go). run.go, nan.go, lens.go and locate.go say which statements each function of a file has. The rest
// of a language is its template, and its syntax in language.go.
package emit

import (
	"cmp"
	"go/format"
	"slices"
	"strings"
	"text/template"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// A Program is a graph whose claims are all proved, for the sizes that meet its conditions.
type Program struct {
	Graph      *ir.Graph
	Map        func(*ir.Node) *ir.Expr // gives an output's element in Index, proved equal to the chain
	Conditions []Condition             // each may rely on those before it
}

// A Condition is what the sizes must meet, and how a message says so.
type Condition struct {
	Holds *ir.Expr
	Text  string
}

// Go returns a file of the package pkg. If name is empty, the program's file names the function.
func Go(p Program, pkg, name string) ([]byte, error) {
	pkg = cmp.Or(pkg, "main")
	name = cmp.Or(name, defaultGoName(p.Graph.Source))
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
	// SizedName is set if C's function should pass its work to another, with constant element sizes.
	SizedName      string
	Origin         string
	Listing        []string // the program, made safe for comments
	Sizes          []string
	Parameters     []string  // one for each element type that is left open
	Buffers        []*buffer // the outputs, then the inputs
	Body, LensBody string
	IndexFunctions []indexFunction
	Helpers        []string // each after those that it calls
	Imports        map[string]bool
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

func (b *buffer) shape() []*ir.Expr { return b.source.Node.Shape }

// length returns how many elements the buffer holds, which for a strided input is more than it shows.
func (b *buffer) length() *ir.Expr {
	if b.Output {
		return ir.Product(b.shape())
	}
	stored := b.source.Node
	for len(stored.Args) > 0 {
		stored = stored.Args[0]
	}
	return ir.Product(stored.Shape)
}

// A generator writes one file.
type generator struct {
	Program
	*language
	file
	maps      []*ir.Expr // by output
	given     []*ir.Expr // what holds once the sizes have been checked
	templates *template.Template
	names     names
	sizeNames map[string]string
	counters  []string // by axis
	inputs    []*buffer
	helpers   map[string]string // from a helper's key to its name in the file
	tables    map[*ir.Buffer]table
	decoders  map[ir.Scalar]*ir.Buffer
	terms     map[string]*term

	// The function on sizes checks what these need, and Conditions. Both grow while the others are written.
	analyses []*analysis
}

func generate(p Program, l *language, pkg, name string) (text []byte, err error) {
	defer diagnose.Catch(p.Graph.Source, &err)
	if len(p.Graph.Outputs) == 0 {
		diagnose.Fail(ir.Pos{}, "the program has no output, so there is no code to generate")
	}
	checkBitcasts(p.Graph)
	g := newGenerator(p, l)
	g.Package = pkg
	g.describeSource()
	g.declareNames(name)
	g.declareBuffers()
	g.Body = g.runBody()
	if !l.isGo() {
		g.IndexFunctions = g.indexFunctions()
	}
	g.LensBody = g.lensBody()
	return []byte(g.expand("file", g.file)), nil
}

// checkBitcasts refuses a bitcast of elements that no integer holds.
func checkBitcasts(g *ir.Graph) {
	isNoInteger := func(t ir.Type) bool { return t.Scalar == ir.Opaque || t.Bits() > 64 }
	for _, n := range g.Nodes {
		_, isBitcast := n.Step.(ir.Bitcast)
		if isBitcast && (isNoInteger(n.Type) || isNoInteger(n.Args[0].Type)) {
			diagnose.Fail(n.Pos, "generated code cannot bitcast %v to %v; both must be number types of at most 64 bits", n.Args[0].Type, n.Type)
		}
	}
}

func newGenerator(p Program, l *language) *generator {
	p.Conditions = slices.Clip(p.Conditions)
	g := &generator{
		Program:   p,
		language:  l,
		file:      file{Imports: map[string]bool{}},
		names:     names{},
		sizeNames: map[string]string{},
		helpers:   map[string]string{},
		tables:    map[*ir.Buffer]table{},
		decoders:  map[ir.Scalar]*ir.Buffer{},
		terms:     map[string]*term{},
	}
	g.templates = template.Must(template.New("").Funcs(g.templateFunctions()).ParseFS(templateFiles, l.templateFile))
	for _, output := range p.Graph.Outputs {
		g.maps = append(g.maps, p.Map(output.Node))
	}
	for _, name := range p.Graph.Sizes {
		g.given = append(g.given, ir.New(ir.Ge, ir.Size(name), one))
	}
	for _, condition := range p.Conditions {
		g.given = append(g.given, condition.Holds)
	}
	return g
}

// declareNames names the functions and the sizes.
func (g *generator) declareNames(name string) {
	for _, word := range g.ownWords {
		g.names.take(word)
	}
	g.Name = g.names.take(name)
	g.LensName = g.names.take(g.join(name, "lens"))
	for _, size := range g.Graph.Sizes {
		g.sizeNames[size] = g.names.take(g.identifier("n_", size))
		g.Sizes = append(g.Sizes, g.sizeNames[size])
	}
}

// declareBuffers names the outputs and the inputs, and then the parameters that they need.
func (g *generator) declareBuffers() {
	types := inferTypes(g.Graph)
	add := func(prefix string, tensor ir.Named) *buffer {
		b := &buffer{Name: g.names.take(g.identifier(prefix, tensor.Name)), source: tensor, element: types.of(tensor.Node)}
		g.Buffers = append(g.Buffers, b)
		return b
	}
	for _, output := range g.Graph.Outputs {
		add("out_", output).Output = true
	}
	for _, input := range g.Graph.Inputs {
		g.inputs = append(g.inputs, add("in_", input))
	}

	for _, b := range g.Buffers {
		if b.element.scalar == ir.Opaque && b.element.parameter == "" {
			b.element.parameter = g.names.take(g.parameterName(len(g.Parameters)))
			g.Parameters = append(g.Parameters, b.element.parameter)
		}
		b.Len = g.lengthOf(g.names, b.Name)
		b.Type = g.typeOf(b.element)
		b.Size = b.element.parameter
		b.Doc = commentText(b.describe())
	}
}

func (b *buffer) describe() string {
	text := ir.ShapeString(b.shape())
	if b.element.scalar != ir.Opaque {
		text = b.element.scalar.String() + text
	}
	if b.Output {
		return text
	}
	switch b.source.Node.Step.(type) {
	case ir.Permute:
		return text + ", column-major"
	case ir.Pull:
		return text + ", strided"
	}
	return text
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
