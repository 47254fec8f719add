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
	divides  bool   // it is worth taking out of a loop
	constant bool
	value    int64 // of a constant

	id        int  // greater than those of args
	loop      int  // how many loops must be open for it to have a value
	partial   bool // it has a guard or checked arithmetic in it
	checked   bool // it has checked arithmetic in it
	unsettled bool // and no test for overflow has followed
}

func (g *generator) intern(t term) *term {
	key := fmt.Appendf(nil, "%s\x00%s\x00%s\x00%d %d", t.typ, t.format, t.guard, t.choice, t.loop)
	t.args, t.partial = slices.Clone(t.args), t.guard != "" || t.checked
	for i, arg := range t.args {
		// A wrong value may flow through arithmetic, but it must not choose a branch or an address.
		if t.guard != "" || t.choice != 0 {
			arg = g.settled(arg)
		}
		t.args[i], key = arg, fmt.Appendf(key, " %d", arg.id)
		t.loop, t.partial, t.checked = max(t.loop, arg.loop), t.partial || arg.partial, t.checked || arg.checked
		t.unsettled = t.unsettled || arg.unsettled && !t.settles
	}
	if g.terms[string(key)] == nil {
		t.id = len(g.terms)
		g.terms[string(key)] = &t
	}
	return g.terms[string(key)]
}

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

func symbol(op ir.Op) string {
	if op == ir.Div {
		return "/"
	}
	return op.String()
}

func infix(typ string, op ir.Op, a, b *term) term {
	t := term{typ: typ, format: "%s " + strings.ReplaceAll(symbol(op), "%", "%%") + " %s", args: []*term{a, b}}
	switch {
	case op == ir.Add || op == ir.Sub:
		t.level, t.needs = sum, [2]level{sum, product}
	case op == ir.Mul || op == ir.Div || op == ir.Mod:
		t.level, t.needs = product, [2]level{product, unary}
	case op.IsComparison():
		t.level, t.needs = comparison, [2]level{sum, sum}
	default:
		t.needs = [2]level{unary, unary}
	}
	return t
}

func (g *generator) prefix(operator string, a *term) *term {
	return g.intern(term{typ: a.typ, format: operator + "%s", args: []*term{a}, level: unary, needs: [2]level{atom}})
}

func (g *generator) convert(typ string, a *term) *term {
	if a.typ == typ && !a.constant {
		return a
	}
	t := term{typ: typ, format: fmt.Sprintf(g.conversion, typ, "%s"), args: []*term{a}, level: atom}
	if !g.isGo() {
		t.level, t.needs = unary, [2]level{unary}
	}
	return g.intern(t)
}

func (g *generator) not(a *term) *term {
	if a.constant {
		return g.truth(a.value == 0)
	} else if a.format == "!%s" {
		return a.args[0]
	}
	return g.prefix("!", a)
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
	// go vet reports a condition that a chain tests twice.
	tested, next := operands(op, g.settled(a)), operands(op, g.settled(b))
	if fresh := slices.DeleteFunc(slices.Clone(next), func(t *term) bool { return slices.Contains(tested, t) }); len(fresh) < len(next) {
		for _, condition := range fresh {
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

// operands returns the conditions that a chain of op tests, in order.
func operands(op ir.Op, t *term) []*term {
	if t.choice != op {
		return []*term{t}
	}
	return append(operands(op, t.args[0]), operands(op, t.args[1])...)
}

// choose builds only the branches that can be chosen.
func (g *generator) choose(condition *term, branch func(k int) *term) *term {
	if condition.constant {
		return branch(2 - int(condition.value))
	}
	yes, no := branch(1), branch(2)
	return g.intern(term{typ: yes.typ, args: []*term{condition, yes, no}, choice: ir.Where})
}
