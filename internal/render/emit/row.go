package emit

import (
	"fmt"
	"slices"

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

// startOf returns the first value of a position that moves on by one in each iteration, or else nil.
func (r row) startOf(position *ir.Expr) *ir.Expr {
	isCounter := func(e *ir.Expr) bool { return e.Op == ir.Index && e.Int == int64(r.Axis) }
	switch {
	case isCounter(position):
		return r.From
	case position.Op == ir.Add && isCounter(position.Args[1]) && !position.Args[0].Contains(isCounter):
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

// passes returns the loop, or the two loops, over the row.
//
// Processors and compilers agree on when float arithmetic gives a NaN, but not on its bits, and to set
// those after each operation takes longer than the operation. So a row first runs with the language's
// own operators, and only where that has stored a NaN does it run again, with the precise ones.
func (r row) passes(t *translator) []statement {
	scalar := r.output.element.scalar
	hasNoNaN := scalar == ir.Bool || scalar.IsInteger()
	switch {
	case !slices.ContainsFunc(r.values, makesNaN), !hasNoNaN && !isNativeFloat(scalar):
		return []statement{r.pass(r.inside(t))}
	case hasNoNaN:
		return []statement{r.pass(r.inside(t).quickened())}
	case r.isGo():
		return r.quickUntilNaN(t)
	}
	return r.quickThenRedo(t)
}

// widestVector is the most floats in one vector of any processor.
const widestVector = 16

// quickThenRedo runs the whole row again if it had a NaN. Its quick loops have no branch, so that a C
// compiler can vectorise them. The first takes whole vectors, without which gcc -O2 does not.
func (r row) quickThenRedo(t *translator) []statement {
	redo := r.fresh("redo")
	quick := func(from, to *term) statement {
		loop := r.passOver(r.inside(t).quickened(), from, to)
		total := r.total(loop.body)
		isNaN := r.intern(infix(r.boolean, ir.Ne, total, total))
		loop.body = append(loop.body, statement{format: redo + " |= -(%s);", terms: []*term{isNaN}}) // -1 is a vector's truth
		return loop
	}
	wholeVectors := r.intern(infix(r.integer, ir.BitAnd, r.count, r.number(-widestVector)))
	return []statement{
		verbatim(r.local, r.boolean, redo, "0"),
		quick(r.number(0), wholeVectors),
		quick(wholeVectors, r.count),
		when(r.word(r.boolean, redo), r.pass(r.inside(t))),
	}
}

// quickStores is how many elements share one test for NaN in Go, where the test costs as much as a store.
const quickStores = 4

// quickUntilNaN takes several iterations at a time, and leaves to a precise loop what remains at the
// end of the row or after a NaN.
func (r row) quickUntilNaN(t *translator) []statement {
	step := max(quickStores/len(r.values), 1)
	done := r.fresh("done")
	counter := r.counter(done, t.loops+1)
	quick := statement{
		format: fmt.Sprintf("for ; %[1]s < %%s-%[2]d; %[1]s += %[3]d {", done, step-1, step),
		terms:  []*term{r.count}, isLoop: true, byName: true,
	}
	for k := range step {
		quick.body = append(quick.body, r.stores(r.at(t, r.plus(counter, r.number(int64(k)))).quickened())...)
	}

	// Only a NaN is not at least itself, which takes one jump to test, where != takes two.
	total := r.total(quick.body)
	isNaN := r.not(r.intern(infix(r.boolean, ir.Ge, total, total)))
	quick.body = append(quick.body, when(isNaN, verbatim("break")))

	rest := r.passOver(r.inside(t), r.word(r.integer, done), r.count)
	return []statement{verbatim(r.local, r.integer, done, "0"), quick, rest}
}

// total returns a sum of the elements that some stores compute, which is NaN if any of them is.
func (r row) total(stores []statement) (total *term) {
	for _, store := range stores {
		element := store.terms[1]
		switch {
		case total == nil, total.constant:
			total = element
		case !element.constant:
			total = r.intern(infix(element.typ, ir.Add, total, element))
		}
	}
	return total
}

// inside returns the translator for the body of a new loop over the row.
func (r row) inside(t *translator) *translator {
	return r.at(t, r.counter(r.counterName(r.Axis), t.loops+1))
}

// at returns the translator for the iteration that comes after some others.
func (r row) at(t *translator, counted *term) *translator {
	inside := t.inLoop(r.Axis, r.plus(t.value(r.From), counted))
	inside.counted = counted
	inside.sources = r.sources
	return inside
}

// pass returns one loop over the row.
func (r row) pass(inside *translator) statement { return r.passOver(inside, r.number(0), r.count) }

// passOver returns a loop over some of the row's iterations.
func (r row) passOver(inside *translator, from, to *term) statement {
	header := fmt.Sprintf(r.loopHeader, r.counterName(r.Axis), "%s", "%s")
	return statement{format: header, terms: []*term{from, to}, body: r.stores(inside), isLoop: true, byName: true}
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
