package emit

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// An indexFunction maps a flat position in an output to the one in an input that it comes from.
type indexFunction struct {
	Name, Input, Output string
	Tables              []*buffer // the inputs that it reads as indices
	Sources             []*buffer // all the inputs, if it must say which one it means
	Body                string
}

func (g *generator) indexFunctions() (functions []indexFunction) {
	for k, value := range g.Maps {
		output := g.Buffers[k]
		shape := output.source.Node.Shape
		l := locator{found: map[*ir.Expr]source{}, inputs: map[int]bool{}}
		from := l.locate(value)
		if isEmpty(shape) || l.mixed || len(l.inputs) == 0 {
			continue
		}
		f := indexFunction{Name: g.join(g.Name, "index"), Output: output.Name}
		if len(g.Maps) > 1 {
			f.Name = cIdentifier(f.Name+"_", output.source.Name)
		}
		f.Name = g.names.take(f.Name)

		b, flat := g.newBody(""), ir.AtIndex(ir.Unlinearize(ir.Indices(1)[0], shape))
		t := g.translator(newAnalysis([]*ir.Expr{ir.Product(shape)}), []*term{g.word(g.integer, "position")}, unchecked)
		steps := []step{{t.value(flat(from.position)), func(text string) { b.line("return %s;", text) }}}
		for input := range l.inputs {
			f.Input = g.inputs[input].Name
		}
		if len(l.inputs) > 1 {
			f.Input, f.Sources = "an input", g.inputs
			steps = slices.Insert(steps, 0, step{t.value(flat(from.input)), func(text string) { b.line("*input = (int)(%s);", text) }})
		}
		b.steps(steps...)

		parameters := append([]string{"position"}, g.Sizes...)
		ir.Walk(func(e *ir.Expr) {
			if e.Op == ir.Read && !e.Buffer.IsLiteral() && !slices.Contains(f.Tables, g.inputs[e.Buffer.Input]) {
				f.Tables = append(f.Tables, g.inputs[e.Buffer.Input])
			}
		}, from.position)
		slices.SortFunc(f.Tables, func(a, b *buffer) int { return slices.Index(g.inputs, a) - slices.Index(g.inputs, b) })
		for _, table := range f.Tables {
			parameters = append(parameters, table.Name, table.Len)
		}
		f.Body = usingAll(parameters, b.finish())
		functions = append(functions, f)
	}
	return functions
}

// A source is an input's number and a position in it.
type source struct{ input, position *ir.Expr }

var nowhere = source{ir.Int(-1), ir.Int(-1)}

// A locator finds the one input element that an element is moved or computed from.
type locator struct {
	found  map[*ir.Expr]source
	inputs map[int]bool
	mixed  bool // some element is computed from several
}

func (l *locator) locate(e *ir.Expr) source {
	from, ok := l.found[e]
	if ok {
		return from
	}
	switch from = nowhere; {
	case e.Op == ir.Read && !e.Buffer.IsLiteral():
		l.inputs[e.Buffer.Input] = true
		from = source{ir.Int(int64(e.Buffer.Input)), e.Args[0]}
	case e.Op == ir.Where:
		if yes, no := l.locate(e.Args[1]), l.locate(e.Args[2]); yes == no {
			from = yes
		} else {
			from = source{ir.New(ir.Where, e.Args[0], yes.input, no.input), ir.New(ir.Where, e.Args[0], yes.position, no.position)}
		}
	case e.Op == ir.Apply:
		for _, arg := range e.Args {
			if next := l.locate(arg); next != nowhere {
				l.mixed, from = l.mixed || from != nowhere && from != next, next
			}
		}
	}
	l.found[e] = from
	return from
}
