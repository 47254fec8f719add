package emit

import (
	"maps"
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

// indexFunctions returns one for each output whose elements come from single elements of the inputs.
func (g *generator) indexFunctions() (functions []indexFunction) {
	for k, value := range g.maps {
		l := locator{found: map[*ir.Expr]location{}, inputs: map[int]bool{}}
		from := l.locate(value)
		if !isEmpty(g.Buffers[k].shape()) && !l.mixed && len(l.inputs) > 0 {
			functions = append(functions, g.indexFunction(g.Buffers[k], from, slices.Collect(maps.Keys(l.inputs))))
		}
	}
	return functions
}

func (g *generator) indexFunction(output *buffer, from location, inputs []int) indexFunction {
	name := g.join(g.Name, "index")
	if len(g.maps) > 1 {
		name = cIdentifier(name+"_", output.source.Name)
	}
	result := indexFunction{Name: g.names.take(name), Input: g.inputs[inputs[0]].Name, Output: output.Name}
	result.Tables = g.inputsRead(from.position)

	// The function has one index, the flat position.
	atPosition := ir.AtIndex(ir.Unlinearize(ir.Indices(1)[0], output.shape()))
	t := g.translator(newAnalysis([]*ir.Expr{ir.Product(output.shape())}), checkNothing)
	t.index[0] = g.word(g.integer, "position")

	var statements []statement
	if len(inputs) > 1 {
		result.Input = "an input"
		result.Sources = g.inputs
		statements = append(statements, statement{format: "*input = (int)(%s);", terms: []*term{t.value(atPosition(from.input))}})
	}
	statements = append(statements, statement{format: "return %s;", terms: []*term{t.value(atPosition(from.position))}})
	f := g.newFunction("")
	f.write(statements...)

	parameters := append([]string{"position"}, g.Sizes...)
	for _, table := range result.Tables {
		parameters = append(parameters, table.Name, table.Len)
	}
	result.Body = usingAll(parameters, f.finish())
	return result
}

// inputsRead returns the inputs that e reads, in order of declaration.
func (g *generator) inputsRead(e *ir.Expr) (read []*buffer) {
	for k, input := range g.inputs {
		if e.Contains(func(part *ir.Expr) bool { return part.Op == ir.Read && part.Buffer.Input == k }) {
			read = append(read, input)
		}
	}
	return read
}

// A location is an input's number and a position in it.
type location struct{ input, position *ir.Expr }

var nowhere = location{ir.Int(-1), ir.Int(-1)}

// A locator finds the one input element that an element is moved or computed from.
type locator struct {
	found  map[*ir.Expr]location
	inputs map[int]bool // those that it has met
	mixed  bool         // some element is computed from several
}

func (l *locator) locate(e *ir.Expr) location {
	from, ok := l.found[e]
	if !ok {
		from = l.derive(e)
		l.found[e] = from
	}
	return from
}

func (l *locator) derive(e *ir.Expr) location {
	switch {
	case e.Op == ir.Read && !e.Buffer.IsLiteral():
		l.inputs[e.Buffer.Input] = true
		return location{ir.Int(int64(e.Buffer.Input)), e.Args[0]}
	case e.Op == ir.Where:
		yes := l.locate(e.Args[1])
		no := l.locate(e.Args[2])
		if yes == no {
			return yes
		}
		return location{ir.New(ir.Where, e.Args[0], yes.input, no.input), ir.New(ir.Where, e.Args[0], yes.position, no.position)}
	case e.Op == ir.Apply:
		return l.common(e.Args)
	}
	return nowhere
}

// common returns where the operands of a computation come from.
func (l *locator) common(operands []*ir.Expr) location {
	from := nowhere
	for _, operand := range operands {
		next := l.locate(operand)
		switch {
		case from == nowhere:
			from = next
		case next != nowhere && next != from:
			l.mixed = true
		}
	}
	return from
}
