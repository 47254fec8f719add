package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/render/loops"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/ir"
)

// runBody returns the body of the function that runs the program, after its call to check the sizes.
// It makes every check before it writes anything.
func (g *generator) runBody() string {
	f := g.newFunction("")
	parameters := slices.Clone(g.Parameters)
	for k, buffer := range g.Buffers {
		parameters = append(parameters, buffer.Name)
		have := g.word(g.integer, buffer.Len)
		want := g.wantedLength(k)
		f.write(when(g.compare(ir.Ne, have, want), f.fail(buffer.source.Name+" has the wrong length", ": %d, not %d", have, want)))
	}

	var fills [][]statement
	for k, value := range g.maps {
		output := g.Buffers[k]
		if isEmpty(output.shape()) {
			continue
		}
		nest, facts := f.nestFor(output, value)
		f.write(f.ifNotEmpty(k, f.checkIndices(output))...)
		f.write(f.ifNotEmpty(k, f.checkOverflow(output, nest, facts))...)
		fill := f.fillPrecisely(f.translator(facts, checkNothing), output, value, nest)
		fills = append(fills, f.ifNotEmpty(k, fill))
	}
	for _, fill := range fills {
		f.write(fill...)
	}

	if g.isGo() {
		return f.finish()
	}
	return usingAll(parameters, f.finish())
}

func (g *generator) wantedLength(buffer int) *term {
	return g.word(g.integer, fmt.Sprintf("lens[%d]", buffer))
}

func isEmpty(shape []*ir.Expr) bool {
	return slices.ContainsFunc(shape, func(size *ir.Expr) bool { return size.Op == ir.Const && size.Int <= 0 })
}

// ifNotEmpty skips statements at the sizes, if there are any, for which an output has no elements.
func (g *generator) ifNotEmpty(output int, statements []statement) []statement {
	sizes := newAnalysis(nil)
	mayBeZero := func(size *ir.Expr) bool { return sizes.of(size).Low < 1 }
	if statements == nil || !slices.ContainsFunc(g.Buffers[output].shape(), mayBeZero) {
		return statements
	}
	return []statement{when(g.compare(ir.Gt, g.wantedLength(output), g.number(0)), statements...)}
}

// nestFor returns an output's loops. They are the plain ones if only evaluating each index can tell
// whether it overflows.
func (g *generator) nestFor(output *buffer, value *ir.Expr) (loops.Nest, *analysis) {
	copyable := func(b *ir.Buffer) bool { return g.isCopyable(b, output) }
	nest := loops.Arranged(output.shape(), value, g.given, copyable)
	if newAnalysis(nest.Box).anyRisky(nest.Body) {
		nest = loops.Plain(output.shape(), value)
	}
	return nest, g.analyse(nest.Box)
}

// isCopyable reports whether b is an input that the code holds in the type of an output.
func (g *generator) isCopyable(b *ir.Buffer, output *buffer) bool {
	return !b.IsLiteral() && *g.inputs[b.Input].element == *output.element
}

// checkIndices returns the loops that test each index that an output takes from an input.
func (f *function) checkIndices(output *buffer) []statement {
	node := output.source.Node
	valid := chain.At(node, ir.Indices(len(node.Shape))).Valid
	if valid.Is(1) {
		return nil
	}
	nest, index := loops.Visiting(node.Shape, valid, f.given)
	facts := f.analyse(nest.Box)
	statements := f.visit(f.translator(facts, checkRisky), nest.Body, func(t *translator, valid *ir.Expr) []statement {
		coordinates := make([]*term, len(index))
		for k, i := range index {
			coordinates[k] = t.value(i)
		}
		details := ", at the index [" + strings.Join(slices.Repeat([]string{"%d"}, len(index)), ", ") + "]"
		failure := f.fail("an index from an input is out of range for "+output.source.Name, details, coordinates...)
		return []statement{f.require(t.condition(valid), failure)}
	})
	return statements
}

// checkOverflow returns the loops that compute each element with checked arithmetic, if any needs it.
func (f *function) checkOverflow(output *buffer, nest loops.Nest, facts *analysis) []statement {
	if !facts.anyRisky(nest.Body) {
		return nil
	}
	return f.visit(f.translator(facts, checkRisky), nest.Body, func(t *translator, value *ir.Expr) []statement {
		element := t.element(value, *output.element)
		if !element.checked {
			return []statement{verbatim("// What could overflow is never evaluated.")}
		}
		return []statement{f.evaluate(f.settled(element))}
	})
}

// fill returns the statements that write an output.
func (f *function) fill(t *translator, output *buffer, nest loops.Nest) []statement {
	filler := filler{function: f, output: output, next: f.fresh("k")}
	return append([]statement{verbatim(f.local, f.integer, filler.next, "0")}, filler.statements(t, nest.Body)...)
}
