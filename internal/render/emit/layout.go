package emit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tlc/tlc/ir"
)

// Each term is written once, so code grows only with the number of distinct terms. One that is used
// twice becomes a variable in the innermost scope around its uses, and one that a loop does not change
// moves in front of the loop. Either scope may run when no use of the term does; a partial operation
// is then wrapped in its own guard.

// maxWidth is the length past which an expression is split into variables.
const maxWidth = 90

// A scope is the point just before a statement, or one branch of a choice. Its parent has always run
// before it, so it may use the variables of all its ancestors.
type scope struct {
	parent    *scope
	depth     int    // how many ancestors it has
	loops     int    // how many loops it is in
	header    *scope // that of the innermost of those loops
	other     *scope // the opposite branch of a Where
	variables []*term
}

func (s *scope) child() *scope {
	return &scope{parent: s, depth: s.depth + 1, loops: s.loops, header: s.header}
}

// commonAncestor returns the last scope that runs before both s and t.
func commonAncestor(s, t *scope) *scope {
	for s != t {
		if s.depth > t.depth {
			s = s.parent
		} else {
			t = t.parent
		}
	}
	return s
}

// A place says where and how a term is written.
type place struct {
	scope    *scope
	uses     int
	needed   map[*scope]bool // the scopes that evaluate it for certain
	branches [3]*scope       // of a choice, by argument
	early    bool            // it is evaluated where it may not be needed
	named    bool            // it becomes a variable
	name     string
	width    int // of its text
}

// A layout places the terms of some statements.
type layout struct {
	*function
	places map[*term]*place
	scopes map[*statement]*scope
}

// write adds statements to the function.
func (f *function) write(statements ...statement) {
	l := layout{f, map[*term]*place{}, map[*statement]*scope{}}
	l.enter(statements, &scope{})

	// A term is placed after all that use it, and is measured after its arguments.
	terms := slices.SortedFunc(maps.Keys(l.places), func(a, b *term) int { return a.id - b.id })
	for _, t := range slices.Backward(terms) {
		l.place(t)
	}
	for _, t := range terms {
		l.measure(t)
	}
	for _, t := range terms {
		if p := l.places[t]; p.named {
			p.scope.variables = append(p.scope.variables, t)
		}
	}
	l.print(statements)
}

// enter gives each statement of a block its scope, and notes the terms that it uses.
func (l layout) enter(statements []statement, before *scope) {
	for k := range statements {
		s := &statements[k]
		before = before.child()
		l.scopes[s] = before
		for _, t := range s.terms {
			l.gather(t)
			l.use(t, before, true)
			l.overflows = l.overflows || t.checked
			if s.byName {
				l.name(t)
			}
		}
		inside := before
		if s.isLoop {
			inside = before.child()
			inside.loops++
			inside.header = before
		}
		l.enter(s.body, inside)
		l.enter(s.otherwise, inside)
	}
}

func (l layout) gather(t *term) {
	if l.places[t] != nil {
		return
	}
	l.places[t] = &place{needed: map[*scope]bool{}}
	for _, arg := range t.args {
		l.gather(arg)
	}
}

// use notes that a scope uses a term, for certain or perhaps.
func (l layout) use(t *term, in *scope, certain bool) {
	if t.isLeaf() {
		return
	}
	p := l.places[t]
	p.uses++
	p.scope = commonAncestor(cmp.Or(p.scope, in), in)

	// What both branches of a choice need, the scope around them needs too.
	for ; certain; in = in.parent {
		p.needed[in] = true
		certain = p.needed[in.other]
	}
}

// place settles t's scope, once all its uses are known.
func (l layout) place(t *term) {
	if t.isLeaf() {
		return
	}
	p := l.places[t]
	for p.scope.loops > t.loops && !t.checked { // An overflow counts only where the term is needed.
		p.scope = p.scope.header
		l.name(t)
	}
	p.early = !p.needed[p.scope]

	scopes := slices.Repeat([]*scope{p.scope}, len(t.args))
	if t.choice != 0 {
		p.branches[1] = p.scope.child()
		p.branches[2] = p.scope.child()
		p.branches[1].other = p.branches[2]
		p.branches[2].other = p.branches[1]
		copy(scopes[1:], p.branches[1:])
	}
	for k, arg := range t.args {
		l.use(arg, scopes[k], !p.early)
	}
}

func (l layout) name(t *term) { l.places[t].named = !t.isLeaf() }

// width returns the length of t's text, when it is written out.
func (l layout) width(t *term) int {
	const nameWidth = len("t00")
	total := len(t.format)
	for _, arg := range t.args {
		if p := l.places[arg]; p.named {
			total += nameWidth
		} else {
			total += p.width
		}
	}
	return total
}

// measure decides which of t and its arguments become variables.
func (l layout) measure(t *term) {
	p := l.places[t]
	widestFirst := func(a, b *term) int { return l.places[b].width - l.places[a].width }
	for _, arg := range slices.SortedStableFunc(slices.Values(t.args), widestFirst) {
		shortens := t.choice != ir.Where && l.width(t) > maxWidth && l.places[arg].width > maxWidth/4
		if shortens || l.isGuarded(t) {
			l.name(arg)
		}
	}
	p.width = l.width(t)
	if p.uses > 1 || t.settles || l.isGuarded(t) || l.needsIf(t) {
		l.name(t)
	}
}

func (l layout) isGuarded(t *term) bool { return l.places[t].early && t.guard != "" }

// needsIf reports whether t is a choice that no operator can make: a Where, or an And or Or whose
// second operand has variables of its own.
func (l layout) needsIf(t *term) bool {
	if t.choice == ir.And || t.choice == ir.Or {
		return l.hasVariable(t.args[1], l.places[t].branches[1])
	}
	return t.choice == ir.Where
}

// hasVariable reports whether t, or a part of it, is a variable of a scope.
func (l layout) hasVariable(t *term, s *scope) bool {
	p := l.places[t]
	if p.scope != s {
		return false
	}
	return p.named || slices.ContainsFunc(t.args, func(arg *term) bool { return l.hasVariable(arg, s) })
}

func (l layout) print(statements []statement) {
	for k := range statements {
		s := &statements[k]
		l.declareAll(l.scopes[s])
		operands := make([]any, len(s.terms))
		for i, t := range s.terms {
			operands[i] = l.operand(t, loose)
		}
		l.line(s.format, operands...)
		if !strings.HasSuffix(s.format, "{") {
			continue
		}
		l.print(s.body)
		if s.otherwise != nil {
			l.line("} else {")
			l.print(s.otherwise)
		}
		l.line("}")
	}
}

// operand returns t's text, for a position that needs it to bind at some level.
func (l layout) operand(t *term, needs level) string {
	switch {
	case l.places[t].named:
		return l.places[t].name
	case t.level < needs:
		return "(" + l.fill(t.format, t) + ")"
	}
	return l.fill(t.format, t)
}

// fill puts t's arguments into a format.
func (l layout) fill(format string, t *term) string {
	operands := make([]any, len(t.args))
	for k, arg := range t.args {
		operands[k] = l.operand(arg, t.needs[min(k, 1)])
	}
	return fmt.Sprintf(format, operands...)
}

func (l layout) declareAll(s *scope) {
	for _, t := range s.variables {
		l.declare(t)
	}
}

// declare writes the statements that give t's variable its value.
func (l layout) declare(t *term) {
	p := l.places[t]
	p.name = l.fresh("t")
	assignBranch := func(k int) {
		l.declareAll(p.branches[k])
		l.line("%s = %s;", p.name, l.operand(t.args[k], loose))
	}
	switch {
	case t.choice == ir.Where:
		l.line(l.variable, t.typ, p.name, l.blank(t.typ))
		l.line("if (%s) {", l.operand(t.args[0], loose))
		assignBranch(1)
		l.line("} else {")
		assignBranch(2)
		l.line("}")
	case l.needsIf(t):
		undecided := p.name
		if t.choice == ir.Or {
			undecided = "!" + p.name
		}
		l.line(l.local, t.typ, p.name, l.operand(t.args[0], loose))
		l.line("if (%s) {", undecided)
		assignBranch(1)
		l.line("}")
	case l.isGuarded(t):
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
