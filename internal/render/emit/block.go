package emit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// Each term is written once, so code grows only with the number of distinct terms. One that is used
// twice becomes a variable in the innermost scope around its uses. That scope may run when no use
// does; a partial operation is then wrapped in its own guard.

const (
	// maxWidth is the length past which an expression is split into variables.
	maxWidth = 90
	// maxNesting is the number of nested blocks that every C99 compiler takes.
	maxNesting = 127
)

// A body is the statements of one function.
type body struct {
	*generator
	text     strings.Builder
	indent   int
	serials  map[string]int
	returns  string // what stands before an error in a return statement
	overflow bool   // whether it has checked arithmetic
}

func (g *generator) newBody(returns string) *body {
	return &body{generator: g, indent: 1, serials: map[string]int{}, returns: returns}
}

// line writes a statement, or a line that opens or closes a block.
func (b *body) line(format string, args ...any) {
	text := strings.Replace(fmt.Sprintf(format, args...), "void * ", "void *", 1)
	if strings.HasPrefix(text, "}") {
		b.indent--
	}
	b.text.WriteString(strings.Repeat("\t", b.indent) + text + "\n")
	if strings.HasSuffix(text, "{") {
		if b.indent++; b.indent > maxNesting {
			diagnose.Fail(ir.Pos{}, "the generated code would nest more blocks than the limit of %d", maxNesting)
		}
	}
}

func (b *body) failIf(condition, failure string) {
	b.line("if (%s) {", condition)
	b.line("return %s%s;", b.returns, failure)
	b.line("}")
}

func (b *body) failOnOverflow() {
	b.failIf("overflow", b.failure("an element count or an index does not fit 64 bits"))
}

// fresh returns a name for a variable, which is unique in the function.
func (b *body) fresh(letter string) string {
	for {
		name := fmt.Sprint(letter, b.serials[letter])
		if b.serials[letter]++; b.names[name] == 0 {
			return name
		}
	}
}

// A step is a statement that uses a term. It runs only if the steps before it let it.
type step struct {
	term  *term
	write func(text string)
}

// A scope is what runs for one step, or for one branch of a choice.
type scope struct {
	parent    *scope
	depth     int
	other     *scope // the opposite branch of a Where
	variables []*term
	busy      bool // it has variables
}

func (s *scope) child() *scope { return &scope{parent: s, depth: s.depth + 1} }

func (s *scope) around(t *scope) *scope {
	for s != t {
		if s.depth < t.depth {
			s, t = t, s
		}
		s = s.parent
	}
	return s
}

// A place says where and how a term is written.
type place struct {
	scope    *scope
	uses     int
	needed   map[*scope]bool // the scopes that evaluate it for certain
	branches [3]*scope
	ahead    bool // it is evaluated where it may not be needed
	named    bool
	name     string
	width    int
}

type layout struct {
	*body
	places map[*term]*place
}

// steps writes a sequence of statements. The first ones open the loops, if there are any.
func (b *body) steps(steps ...step) {
	l := layout{b, map[*term]*place{}}
	scopes := make([]*scope, len(steps))
	for k, s := range steps {
		if scopes[k] = (&scope{}); k > 0 {
			scopes[k] = scopes[k-1].child()
		}
		l.gather(s.term)
		l.use(s.term, scopes[k], true)
	}
	terms := slices.SortedFunc(maps.Keys(l.places), func(a, b *term) int { return a.id - b.id })
	for _, t := range slices.Backward(terms) {
		l.place(t, scopes)
	}
	for _, t := range terms {
		l.split(t)
	}
	for _, t := range terms {
		if p := l.places[t]; p.named {
			p.scope.variables = append(p.scope.variables, t)
		}
	}
	for k, s := range steps {
		b.overflow = b.overflow || s.term.checked
		s.write(l.result(scopes[k], s.term))
	}
}

func (l layout) gather(t *term) {
	if l.places[t] == nil {
		l.places[t] = &place{needed: map[*scope]bool{}}
		for _, arg := range t.args {
			l.gather(arg)
		}
	}
}

func (l layout) use(t *term, in *scope, certain bool) {
	if len(t.args) == 0 {
		return
	}
	p := l.places[t]
	p.scope = cmp.Or(p.scope, in).around(in)
	for p.uses++; certain; in = in.parent {
		p.needed[in], certain = true, p.needed[in.other]
	}
}

// place settles t's scope, once all its uses are known.
func (l layout) place(t *term, steps []*scope) {
	if len(t.args) == 0 {
		return
	}
	p := l.places[t]
	p.ahead = !p.needed[p.scope]
	if outer := steps[t.loop]; t.divides && !t.partial && outer.depth < p.scope.depth {
		p.scope, p.named = outer, true
	}
	if t.choice != 0 {
		p.branches[1], p.branches[2] = p.scope.child(), p.scope.child()
		p.branches[1].other, p.branches[2].other = p.branches[2], p.branches[1]
	}
	for k, arg := range t.args {
		in := p.scope
		if t.choice != 0 && k > 0 {
			in = p.branches[k]
		}
		l.use(arg, in, !p.ahead)
	}
}

func (l layout) name(t *term) {
	if p := l.places[t]; len(t.args) > 0 {
		p.named, p.scope.busy, p.width = true, true, len("t00")
	}
}

// split decides which of t and its arguments become variables.
func (l layout) split(t *term) {
	p := l.places[t]
	guarded := p.ahead && t.guard != ""
	width := func() int {
		total := len(t.format)
		for _, arg := range t.args {
			total += l.places[arg].width
		}
		return total
	}
	for _, arg := range slices.SortedStableFunc(slices.Values(t.args), func(a, b *term) int { return l.places[b].width - l.places[a].width }) {
		if guarded || t.choice != ir.Where && width() > maxWidth && l.places[arg].width > maxWidth/4 {
			l.name(arg)
		}
	}
	if p.width = width(); p.named || p.uses > 1 || guarded || t.settles || l.branches(t) {
		l.name(t)
	}
}

// branches reports whether t needs an if statement.
func (l layout) branches(t *term) bool {
	return t.choice == ir.Where || t.choice != 0 && l.places[t].branches[1].busy
}

// result writes the variables of a scope, and returns the text of t.
func (l layout) result(s *scope, t *term) string {
	for _, variable := range s.variables {
		l.declare(variable)
	}
	return l.operand(t, loose)
}

func (l layout) operand(t *term, needs level) string {
	switch {
	case l.places[t].named:
		return l.places[t].name
	case t.level < needs:
		return "(" + l.fill(t.format, t) + ")"
	}
	return l.fill(t.format, t)
}

func (l layout) fill(format string, t *term) string {
	operands := make([]any, len(t.args))
	for k, arg := range t.args {
		operands[k] = l.operand(arg, t.needs[min(k, 1)])
	}
	return fmt.Sprintf(format, operands...)
}

func (l layout) declare(t *term) {
	p := l.places[t]
	p.name = l.fresh("t")
	assign := func(k int) { l.line("%s = %s;", p.name, l.result(p.branches[k], t.args[k])) }
	switch {
	case t.choice == ir.Where:
		l.line(l.variable, t.typ, p.name, l.blank(t.typ))
		l.line("if (%s) {", l.operand(t.args[0], loose))
		assign(1)
		l.line("} else {")
		assign(2)
		l.line("}")
	case l.branches(t):
		l.line(l.local, t.typ, p.name, l.operand(t.args[0], loose))
		l.line("if (%s%s) {", map[ir.Op]string{ir.Or: "!"}[t.choice], p.name)
		assign(1)
		l.line("}")
	case p.ahead && t.guard != "":
		l.line(l.variable, t.typ, p.name, l.blank(t.typ))
		l.line("if (%s) {", l.fill(t.guard, t))
		l.line("%s = %s;", p.name, l.fill(t.format, t))
		l.line("}")
	default:
		l.line(l.local, t.typ, p.name, l.fill(t.format, t))
	}
	if t.settles {
		l.failOnOverflow()
	}
}

// blank returns the initializer for a zero of a C type.
func (g *generator) blank(typ string) string {
	if typ == g.helpers["complexC64"] || typ == g.helpers["complexC128"] {
		return "{0, 0}"
	}
	return "0"
}
