package emit

import (
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/render/loops"
	"github.com/tlc/tlc/ir"
)

// loop returns the statement for a loop. body is given the translator for its inside.
func (f *function) loop(t *translator, l loops.Loop, body func(inside *translator) []statement) statement {
	name := f.counterName(l.Axis)
	from := t.value(l.From)
	to := t.value(l.To)
	inside := t.inLoop(l.Axis, f.counter(name, t.loops+1))
	return f.forLoop(name, from, to, body(inside))
}

func (l *language) forLoop(counter string, from, to *term, body []statement) statement {
	header := fmt.Sprintf(l.loopHeader, counter, "%s", "%s")
	return statement{format: header, terms: []*term{from, to}, body: body, isLoop: true, byName: true}
}

// counterName returns the name that all loops over an axis share.
func (g *generator) counterName(axis int) string {
	for len(g.counters) <= axis {
		g.counters = append(g.counters, g.names.take(fmt.Sprint("i", len(g.counters))))
	}
	return g.counters[axis]
}

// visit returns the loops of a plain nest, around the statements that innermost makes of its value.
func (f *function) visit(t *translator, nest []loops.Statement, innermost func(*translator, *ir.Expr) []statement) []statement {
	if store, ok := nest[0].(loops.Store); ok {
		return innermost(t, store.Value)
	}
	l := nest[0].(loops.Loop)
	return []statement{f.loop(t, l, func(inside *translator) []statement { return f.visit(inside, l.Body, innermost) })}
}

// A filler makes the statements that write one output, from its start to its end.
type filler struct {
	*function
	output *buffer
	next   string // the variable with the position of the next element
}

func (f filler) statements(t *translator, nest []loops.Statement) (statements []statement) {
	for _, s := range nest {
		switch s := s.(type) {
		case loops.Loop:
			statements = append(statements, f.repeat(t, s)...)
		case loops.Branch:
			statements = append(statements, f.branch(t, s)...)
		case loops.Store:
			statements = append(statements, f.store(t, s.Value)...)
		case loops.Copy:
			if !isDead(t.value(s.Position), t.value(s.Count)) {
				statements = append(statements, f.ifAny(t, s.Count, f.copy(t, s))...)
			}
		case loops.Clear:
			if !isDead(t.value(s.Count)) {
				statements = append(statements, f.ifAny(t, s.Count, f.clear(t.value(s.Count)))...)
			}
		}
	}
	return statements
}

// isDead reports whether a statement has a negative position or count. It cannot be reached, but a
// compiler would refuse it.
func isDead(operands ...*term) bool {
	return slices.ContainsFunc(operands, func(t *term) bool { return t.constant && t.value < 0 })
}

func (f filler) branch(t *translator, b loops.Branch) []statement {
	test := t.condition(b.Test)
	switch test {
	case f.truth(true):
		return f.statements(t, b.Then)
	case f.truth(false):
		return f.statements(t, b.Else)
	}
	s := when(test, f.statements(t, b.Then)...)
	s.otherwise = f.statements(t, b.Else)
	return []statement{s}
}

func (f filler) repeat(t *translator, l loops.Loop) []statement {
	if values, ok := rowValues(l); ok && (f.isGo() || f.output.Size == "") {
		return row{filler: f, Loop: l, values: values}.statements(t)
	}
	return []statement{f.loop(t, l, func(inside *translator) []statement { return f.statements(inside, l.Body) })}
}

func (f filler) store(t *translator, value *ir.Expr) []statement {
	if f.output.Size != "" && !f.isGo() {
		return []statement{f.storeBytes(t, value)}
	}
	element := t.element(value, *f.output.element)
	return []statement{
		{format: fmt.Sprintf("%s[%s] = %%s;", f.output.Name, f.next), terms: []*term{element}},
		verbatim("%s++;", f.next),
	}
}

// storeBytes is store for an element of an open type in C.
func (f filler) storeBytes(t *translator, value *ir.Expr) statement {
	if f.SizedName == "" {
		f.SizedName = f.names.take(f.private(f.Name, "sized"))
	}
	if value.Op == ir.Read && f.isCopyable(value.Buffer, f.output) {
		return f.copy(t, loops.Copy{Count: one, Position: value.Args[0], Input: value.Buffer})
	}
	format := fmt.Sprintf("%s(%s, %s++, %s, %%s);", f.helper("put", ir.Opaque), f.output.Name, f.next, f.output.Size)
	return statement{format: format, terms: []*term{t.element(value, *f.output.element)}}
}

// ifAny runs statements unless a count is 0, when their positions may lie outside the buffers.
func (f filler) ifAny(t *translator, count *ir.Expr, statements ...statement) []statement {
	some := f.compare(ir.Gt, t.value(count), f.number(0))
	if t.of(count).Low > 0 || some == f.truth(true) {
		return statements
	}
	return []statement{when(some, statements...)}
}

// maxArrayCopy is the most elements that Go moves as an array, which needs no call.
const maxArrayCopy = 16

func (f filler) copy(t *translator, c loops.Copy) statement {
	input := f.inputs[c.Input.Input]
	position := t.value(c.Position)
	count := t.value(c.Count)
	var format string
	switch {
	case !f.isGo():
		format = fmt.Sprintf("%[1]s += %[2]s(%[3]s, %[1]s, %[4]s, %[5]s, %%s, %%s);",
			f.next, f.helper("copy", ir.Opaque), f.output.Name, f.elementSize(), input.Name)
	case count.constant && count.value <= maxArrayCopy:
		format = fmt.Sprintf("*(*[%%[2]s]%[4]s)(%[2]s[%[1]s:]) = [%%[2]s]%[4]s(%[3]s[%%[1]s:]); %[1]s += %%[2]s",
			f.next, f.output.Name, input.Name, input.Type)
	default:
		format = fmt.Sprintf("%[1]s += copy(%[2]s[%[1]s:], %[3]s[%%s:][:%%s])", f.next, f.output.Name, input.Name)
	}
	return statement{format: format, terms: []*term{position, count}}
}

func (f filler) clear(count *term) statement {
	arguments := fmt.Sprintf("%s[%s:]", f.output.Name, f.next)
	if !f.isGo() {
		arguments = fmt.Sprintf("%s, %s, %s", f.output.Name, f.next, f.elementSize())
	}
	return statement{format: fmt.Sprintf("%s += %s(%s, %%s);", f.next, f.helper("clear", ir.Opaque), arguments), terms: []*term{count}}
}

// elementSize returns the C expression for the bytes in one of the output's elements.
func (f filler) elementSize() string {
	if f.output.Size != "" {
		return f.output.Size
	}
	return "sizeof *" + f.output.Name
}
