package emit

import (
	"fmt"

	"github.com/tlc/tlc/internal/render/loops"
	"github.com/tlc/tlc/ir"
)

// A row is an innermost loop that only stores, which is where the time goes unless it goes in copies.
// It counts from 0, and takes its own slice of the output, and of each input that it reads in order.
// Go then checks few bounds in it, and a C compiler can vectorise it.
type row struct {
	filler
	loops.Loop
	values []*ir.Expr // that each iteration stores

	count   *term
	target  string // the slice of the output
	sources []*source
}

// A source is a row's slice of an input.
type source struct {
	read  *ir.Expr // that it stands for
	start *term
	name  string
	used  bool
}

func rowValues(l loops.Loop) (values []*ir.Expr, ok bool) {
	for _, s := range l.Body {
		store, isStore := s.(loops.Store)
		if !isStore {
			return nil, false
		}
		values = append(values, store.Value)
	}
	return values, true
}

func (r row) statements(t *translator) []statement {
	count := ir.New(ir.Sub, r.To, r.From)
	length := t.value(ir.New(ir.Mul, ir.Int(int64(len(r.values))), count))
	if isDead(length) {
		return nil
	}
	r.count = t.value(count)
	r.target = r.fresh("row")
	for _, read := range r.certainReads() {
		start := r.startOf(read.Args[0])
		if start != nil && !isDead(t.value(start)) {
			r.sources = append(r.sources, &source{read: read, start: t.value(start), name: r.fresh("from")})
		}
	}
	passes := r.passes(t)

	statements := []statement{r.slice(r.target, r.output, r.word(r.integer, r.next), length)}
	for _, source := range r.sources {
		if source.used {
			statements = append(statements, r.slice(source.name, r.inputs[source.read.Buffer.Input], source.start, r.count))
		}
	}
	statements = append(statements, passes...)
	statements = append(statements, statement{format: r.next + " += %s;", terms: []*term{length}})
	return r.ifAny(t, count, statements...)
}

// slice declares a variable for a part of a buffer. In C, that is the address of its start.
func (r row) slice(name string, b *buffer, start, length *term) statement {
	if r.isGo() {
		return statement{format: fmt.Sprintf("%s := %s[%%s:][:%%s]", name, b.Name), terms: []*term{start, length}}
	}
	qualifier := "const "
	if b.Output {
		qualifier = ""
	}
	return statement{format: fmt.Sprintf("%s%s *%s = &%s[%%s];", qualifier, b.Type, name, b.Name), terms: []*term{start}}
}

// certainReads returns the reads of inputs that each iteration makes, whatever its tests give.
func (r row) certainReads() (reads []*ir.Expr) {
	seen := map[*ir.Expr]bool{}
	var visit func(e *ir.Expr)
	visit = func(e *ir.Expr) {
		switch {
		case seen[e]:
		case e.Op == ir.Read && !e.Buffer.IsLiteral():
			reads = append(reads, e)
		case e.Op == ir.Apply && e.Func != ir.Where:
			for _, arg := range e.Args {
				visit(arg)
			}
		}
		seen[e] = true
	}
	for _, value := range r.values {
		visit(value)
	}
	return reads
}

func (r row) isCounter(e *ir.Expr) bool { return e.Op == ir.Index && e.Int == int64(r.Axis) }

// startOf returns the first value of a position that moves on by one in each iteration, or else nil.
func (r row) startOf(position *ir.Expr) *ir.Expr {
	switch {
	case r.isCounter(position):
		return r.From
	case position.Op == ir.Add && r.isCounter(position.Args[1]) && !position.Args[0].Contains(r.isCounter):
		return ir.New(ir.Add, position.Args[0], r.From)
	}
	return nil
}

// fromSource returns a Read as an element of a row's source, or nil if it is none.
func (t *translator) fromSource(read *ir.Expr, typ string) *term {
	for _, source := range t.sources {
		if source.read == read {
			source.used = true
			return t.intern(term{typ: typ, format: source.name + "[%s]", args: []*term{t.counted}, level: atom})
		}
	}
	return nil
}

const (
	widestVector = 16 // the most floats in one vector of any processor
	groupLength  = 4  // iterations that Go writes out together
	maxGrouped   = 3  // operations in an iteration, beyond which that gains nothing
)

// passes returns the loops over the row. Quick arithmetic takes so little time that their form matters.
func (r row) passes(t *translator) []statement {
	start := r.number(0)
	divides := func(e *ir.Expr) bool { return (e.Op == ir.Div || e.Op == ir.Mod) && e.Contains(r.isCounter) }
	isLight := t.quick && !anyContains(r.values, divides)
	switch {
	case isLight && !r.isGo():
		// gcc -O2 vectorises only a loop that takes whole vectors.
		rest := r.intern(infix(r.integer, ir.BitAnd, r.count, r.number(-widestVector)))
		return []statement{r.pass(t, start, rest), r.pass(t, rest, r.count)}
	case isLight && len(r.values) == 1 && operations(r.values[0]) <= maxGrouped:
		return r.inGroups(t)
	}
	return []statement{r.pass(t, start, r.count)}
}

// operations counts the operations on elements in e.
func operations(e *ir.Expr) (count int) {
	ir.Walk(func(part *ir.Expr) {
		if part.Op == ir.Apply {
			count++
		}
	}, e)
	return count
}

// pass returns a loop over some of the row's iterations.
func (r row) pass(t *translator, from, to *term) statement {
	name := r.counterName(r.Axis)
	return r.forLoop(name, from, to, r.stores(r.after(t, r.counter(name, t.loops+1))))
}

// inGroups returns Go's loops over whole groups of iterations, and over the rest. Go neither unrolls nor
// aligns a loop, and a short one runs at half speed if it happens to cross a line of the cache.
func (r row) inGroups(t *translator) []statement {
	name := r.fresh("j")
	loop := func(step int64) statement {
		counted := r.counter(name, t.loops+1)
		var body []statement
		for k := range step {
			body = append(body, r.stores(r.after(t, r.plus(counted, r.number(k))))...)
		}
		header := fmt.Sprintf("for ; %[1]s < %%s; %[1]s++ {", name)
		if step > 1 {
			header = fmt.Sprintf("for ; %[1]s < %%s-%[2]d; %[1]s += %[3]d {", name, step-1, step)
		}
		return statement{format: header, terms: []*term{r.count}, body: body, isLoop: true, byName: true}
	}
	return []statement{verbatim(r.local, r.integer, name, "0"), loop(groupLength), loop(1)}
}

// after returns the translator for the iteration that follows so many others.
func (r row) after(t *translator, counted *term) *translator {
	inside := t.inLoop(r.Axis, r.plus(t.value(r.From), counted))
	inside.counted = counted
	inside.sources = r.sources
	return inside
}

// stores returns the statements of one iteration.
func (r row) stores(t *translator) (stores []statement) {
	first := t.counted
	if len(r.values) > 1 {
		first = r.intern(infix(r.integer, ir.Mul, r.number(int64(len(r.values))), first))
	}
	for k, value := range r.values {
		position := r.plus(first, r.number(int64(k)))
		stores = append(stores, statement{format: r.target + "[%s] = %s;", terms: []*term{position, t.element(value, *r.output.element)}})
	}
	return stores
}

func (g *generator) plus(a, b *term) *term {
	switch g.number(0) {
	case a:
		return b
	case b:
		return a
	}
	return g.intern(infix(g.integer, ir.Add, a, b))
}
