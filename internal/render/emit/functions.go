package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/ir"
)

func isEmpty(box []*ir.Expr) bool {
	return slices.ContainsFunc(box, func(size *ir.Expr) bool { return size.Op == ir.Const && size.Int <= 0 })
}

// A nest is the loops over a box.
type nest struct {
	*body
	plain, careful *translator // the second checks what is risky
	counters       []string
}

func (b *body) nest(box []*ir.Expr) nest {
	b.serials["i"] = 0
	n, index, loops := nest{body: b}, make([]*term, len(box)), 0
	for k, extent := range box {
		if index[k] = b.number(0); !extent.Is(1) {
			loops++
			index[k] = b.intern(term{typ: b.integer, format: b.fresh("i"), level: atom, loop: loops})
		}
		n.counters = append(n.counters, index[k].format)
	}
	a := newAnalysis(box)
	n.plain = b.translator(a, index, unchecked)
	n.careful = b.translator(a, index, func(f *facts) bool { return f.risky })
	return n
}

// run writes the loops around steps.
func (n nest) run(steps ...step) {
	var loops []step
	for k, extent := range n.plain.box {
		if extent.Is(1) {
			continue
		}
		loops = append(loops, step{n.plain.value(extent), func(text string) {
			if n.plain.value(extent).level < sum {
				text = "(" + text + ")"
			}
			n.line(n.loop, n.counters[k], text)
		}})
	}
	n.steps(append(loops, steps...)...)
	for range loops {
		n.line("}")
	}
	n.mustFit = append(n.mustFit, n.plain.analysis.mustFit...)
}

// require returns the step that fails unless a condition holds.
func (b *body) require(holds *term, failure string) step {
	return step{b.not(b.settled(holds)), func(text string) { b.failIf(text, failure) }}
}

func (b *body) evaluate(t *term) step {
	return step{t, func(text string) { b.line(b.discard, text) }}
}

// check writes loops that test a condition at each index, and that a value can be computed.
func (n nest) check(condition *ir.Expr, message string, value *term) {
	var steps []step
	if holds := n.careful.condition(condition); holds != n.truth(true) {
		at := []string{", at the index [" + strings.Join(slices.Repeat([]string{"%d"}, len(n.counters)), ", ") + "]"}
		steps = append(steps, n.require(holds, n.failure(message, append(at, n.counters...)...)))
	}
	if value != nil && value.checked {
		steps = append(steps, n.evaluate(n.settled(value)))
	}
	if len(steps) > 0 {
		n.run(steps...)
	}
}

// finish returns the body's text.
func (b *body) finish() string {
	if b.overflow {
		return "\t" + fmt.Sprintf(b.local, b.boolean, "overflow", b.truth(false).format) + "\n" + b.text.String()
	}
	return b.text.String()
}

// mainBody checks the buffers and every index that comes from an input, and then fills the outputs.
func (g *generator) mainBody() string {
	b := g.newBody("")
	parameters := slices.Clone(g.Parameters)
	for k, buffer := range g.Buffers {
		parameters = append(parameters, buffer.Name)
		want := fmt.Sprintf("lens[%d]", k)
		b.failIf(buffer.Len+" != "+want, g.failure(buffer.source.Name+" has the wrong length", ": %d, not %d", buffer.Len, want))
	}
	var fills []func()
	for k, value := range g.Maps {
		output := g.Buffers[k]
		node := output.source.Node
		if isEmpty(node.Shape) {
			continue
		}
		n := b.nest(node.Shape)
		element := n.plain.element(value, *output.element)
		valid := chain.At(node, ir.Indices(len(node.Shape))).Valid
		var careful *term
		if value.Contains(func(e *ir.Expr) bool { return n.plain.of(e).risky }) {
			careful = n.careful.element(value, *output.element)
		}
		n.check(valid, "an index from an input is out of range for "+output.source.Name, careful)
		fills = append(fills, func() { n.fill(output, element) })
	}
	for _, fill := range fills {
		fill()
	}
	if g.isGo() {
		return b.finish()
	}
	return usingAll(parameters, b.finish())
}

func (n nest) fill(output *buffer, element *term) {
	next := n.fresh("k")
	n.line(n.local, n.integer, next, "0")
	n.run(step{element, func(text string) {
		if output.Size != "" && !n.isGo() {
			n.line("%s(%s, %s, %s, %s);", n.helper("put", ir.Opaque), output.Name, next, output.Size, text)
		} else {
			n.line("%s[%s] = %s;", output.Name, next, text)
		}
		n.line("%s++;", next)
	}})
}

// lensBody checks the sizes and counts the elements. Once it passes, arithmetic on sizes and indices
// cannot overflow unless it is risky.
func (g *generator) lensBody() string {
	returns := g.pick("lens, ", "")
	ranges := g.rangeChecks(returns) // first, since it adds to mustFit
	b := g.newBody(returns)
	b.serials, b.overflow = ranges.serials, ranges.overflow
	for _, size := range g.Graph.Sizes {
		b.failIf(g.sizeNames[size]+" < 1", g.failure(size+" must be 1 or more"))
	}
	t := g.translator(newAnalysis(nil), nil, func(f *facts) bool { return !f.fits })
	var steps []step
	listed := map[*term]bool{g.truth(true): true}
	for _, requirement := range g.Requires {
		if isAssumedRange(requirement) {
			continue
		}
		if holds := t.condition(requirement.Holds); !listed[holds] {
			listed[holds] = true
			steps = append(steps, b.require(holds, g.failure("the sizes must meet "+requirement.Text)))
		}
	}
	for k, buffer := range g.Buffers {
		count := t.value(ir.Product(buffer.source.Node.Shape))
		steps = append(steps, step{count, func(text string) { b.line("lens[%d] = %s;", k, text) }})
	}
	steps = append(steps, b.bounds(t, steps[len(steps)-len(g.Buffers):])...)
	b.steps(steps...)
	if slices.ContainsFunc(steps, func(s step) bool { return s.term.unsettled }) {
		b.failOnOverflow()
	}
	return b.finish() + ranges.text.String()
}

// bounds returns steps that evaluate each of mustFit that neither another nor a count contains.
func (b *body) bounds(t *translator, counts []step) (steps []step) {
	covered := map[*term]bool{}
	var cover func(*term)
	cover = func(t *term) {
		if !covered[t] {
			if covered[t] = true; t.choice == 0 {
				for _, arg := range t.args {
					cover(arg)
				}
			}
		}
	}
	for _, count := range counts {
		cover(count.term)
	}
	var bounds []*term
	for _, e := range b.mustFit {
		bounds = append(bounds, t.value(e))
	}
	slices.SortFunc(bounds, func(a, b *term) int { return b.id - a.id })
	for _, bound := range bounds {
		if bound.checked && !covered[bound] {
			cover(bound)
			steps = append(steps, b.evaluate(bound))
		}
	}
	if slices.Reverse(steps); len(steps) > 0 {
		comment := step{b.truth(true), func(string) { b.line("// The extremes of the index arithmetic must fit too.") }}
		steps = append([]step{comment}, steps...)
	}
	return steps
}

func isAssumedRange(r certify.Requirement) bool { return r.Holds == nil }

// rangeChecks tries each written index, where no condition on the sizes says that it is in range.
func (g *generator) rangeChecks(returns string) *body {
	b := g.newBody(returns)
	if !slices.ContainsFunc(g.Requires, isAssumedRange) {
		return b
	}
	for _, node := range g.Graph.Nodes {
		if box, _, inRange, ok := chain.Written(node); ok && !isEmpty(box) {
			b.nest(box).check(inRange, fmt.Sprintf("at these sizes, the step on line %d reads out of range", node.Pos.Line), nil)
		}
	}
	return b
}
