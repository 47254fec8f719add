package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tlc/tlc/ir"
)

// A level says how tightly a term binds. These are the levels on which Go and C agree.
type level uint8

const (
	loose level = iota // in brackets wherever it is an operand
	comparison
	sum
	product
	unary
	atom
)

// A term is an expression of the target language. Equal terms are one.
type term struct {
	typ    string
	format string // with a %s for each of args
	args   []*term
	level  level
	needs  [2]level // of the first argument and of the others, to stand without brackets

	choice   ir.Op  // Where, And or Or, which evaluate only their first argument for certain
	guard    string // for a partial operation, the format of the condition under which it is valid
	settles  bool   // it is its argument, after a test for overflow
	constant bool
	value    int64 // of a constant

	// intern works these out from the arguments.
	id        int  // greater than those of args
	loops     int  // how many must be open for it to have a value
	checked   bool // it has checked arithmetic in it
	unsettled bool // and no test for overflow has followed
}

func (t *term) isLeaf() bool { return len(t.args) == 0 }

// intern returns the one term that equals t.
func (g *generator) intern(t term) *term {
	key := fmt.Appendf(nil, "%s\x00%s\x00%s\x00%d", t.typ, t.format, t.guard, t.choice)
	t.args = slices.Clone(t.args)
	for k, arg := range t.args {
		// A wrong value may flow through arithmetic, but it must not choose a branch or an address.
		if t.guard != "" || t.choice != 0 {
			arg = g.settled(arg)
			t.args[k] = arg
		}
		key = fmt.Appendf(key, " %d", arg.id)
		t.loops = max(t.loops, arg.loops)
		t.checked = t.checked || arg.checked
		t.unsettled = t.unsettled || arg.unsettled && !t.settles
	}
	return g.register(string(key), t)
}

func (g *generator) register(key string, t term) *term {
	if g.terms[key] == nil {
		t.id = len(g.terms)
		g.terms[key] = &t
	}
	return g.terms[key]
}

// counter returns the variable of a loop. It equals no other term, even one with its name.
func (g *generator) counter(name string, loops int) *term {
	unique := fmt.Sprint(len(g.terms))
	return g.register(unique, term{typ: g.integer, format: name, level: atom, loops: loops})
}

// settled returns t, after a test for any overflow in it.
func (g *generator) settled(t *term) *term {
	if !t.unsettled {
		return t
	}
	return g.intern(term{typ: t.typ, format: "%s", args: []*term{t}, settles: true})
}

func (g *generator) word(typ, text string) *term {
	return g.intern(term{typ: typ, format: text, level: atom})
}

func (g *generator) constant(typ, text string, value int64) *term {
	t := term{typ: typ, format: text, level: atom, constant: true, value: value}
	if strings.HasPrefix(text, "-") {
		t.level = unary
	}
	return g.intern(t)
}

func (g *generator) number(n int64) *term { return g.constant(g.integer, g.integerText(ir.I64, n), n) }

func (g *generator) truth(holds bool) *term {
	if holds {
		return g.constant(g.boolean, g.pick("true", "1"), 1)
	}
	return g.constant(g.boolean, g.pick("false", "0"), 0)
}

func call(typ, function string, args ...*term) term {
	return term{typ: typ, format: function + "(%s" + strings.Repeat(", %s", len(args)-1) + ")", args: args, level: atom}
}

func (g *generator) call(typ, function string, args ...*term) *term {
	return g.intern(call(typ, function, args...))
}

// symbol returns the sign that both languages have for op. For Min and Max, it is the comparison under
// which they pick their first operand.
func symbol(op ir.Op) string {
	switch op {
	case ir.Div:
		return "/"
	case ir.Min:
		return "<"
	case ir.Max:
		return ">"
	}
	return op.String()
}

func infix(typ string, op ir.Op, a, b *term) term {
	t := term{typ: typ, format: "%s " + escaped(symbol(op)) + " %s", args: []*term{a, b}}
	switch {
	case op == ir.Add || op == ir.Sub:
		t.level = sum
		t.needs = [2]level{sum, product}
	case op == ir.Mul || op == ir.Div || op == ir.Mod || op == ir.Ratio:
		t.level = product
		t.needs = [2]level{product, unary}
	case op.IsComparison():
		t.level = comparison
		t.needs = [2]level{sum, sum}
	default:
		t.needs = [2]level{unary, unary}
	}
	return t
}

func prefix(operator string, a *term) term {
	return term{typ: a.typ, format: operator + "%s", args: []*term{a}, level: unary, needs: [2]level{atom}}
}

// convert returns a in another type of the target language.
func (g *generator) convert(typ string, a *term) *term {
	if a.typ == typ && !a.constant {
		return a
	}
	if g.isGo() {
		return g.call(typ, typ, a)
	}
	t := prefix("("+typ+")", a)
	t.typ = typ
	t.needs[0] = unary
	return g.intern(t)
}

func (g *generator) compare(op ir.Op, a, b *term) *term {
	if a == b || a.constant && b.constant {
		holds, _ := ir.Fold(op, a.value, b.value)
		return g.truth(holds != 0)
	}
	return g.intern(infix(g.boolean, op, a, b))
}

func (g *generator) not(a *term) *term {
	switch {
	case a.constant:
		return g.truth(a.value == 0)
	case a.format == "!%s":
		return a.args[0]
	}
	return g.intern(prefix("!", a))
}

// logical returns a && b, or a || b.
func (g *generator) logical(op ir.Op, a, b *term) *term {
	decides := func(t *term) bool { return (t.value != 0) == (op == ir.Or) }
	switch {
	case a.constant && decides(a), b.constant && !decides(b):
		return a
	case a.constant, b.constant:
		return b
	}

	// go vet reports a condition that is tested twice in a row of && or ||.
	tested := operands(op, g.settled(a))
	next := operands(op, g.settled(b))
	untested := slices.DeleteFunc(slices.Clone(next), func(t *term) bool { return slices.Contains(tested, t) })
	if len(untested) < len(next) {
		for _, condition := range untested {
			a = g.logical(op, a, condition)
		}
		return a
	}

	t := term{typ: g.boolean, format: "%s && %s", args: []*term{a, b}, needs: [2]level{comparison, comparison}, choice: op}
	if op == ir.Or {
		t.format = "%s || %s"
	}
	if a.choice == op {
		t.needs[0] = loose
	}
	return g.intern(t)
}

// operands returns the conditions that a row of op tests, in order.
func operands(op ir.Op, t *term) []*term {
	if t.choice != op {
		return []*term{t}
	}
	return append(operands(op, t.args[0]), operands(op, t.args[1])...)
}

// choose returns branch(1) if a condition holds, and otherwise branch(2). It builds only the branches
// that can be chosen.
func (g *generator) choose(condition *term, branch func(k int) *term) *term {
	switch {
	case condition.constant && condition.value != 0:
		return branch(1)
	case condition.constant:
		return branch(2)
	}
	yes := branch(1)
	no := branch(2)
	return g.intern(term{typ: yes.typ, args: []*term{condition, yes, no}, choice: ir.Where})
}
