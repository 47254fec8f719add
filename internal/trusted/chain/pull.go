package chain

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// conditions say when an index that the program wrote is valid and in range.
type conditions struct {
	static  *ir.Expr // on sizes, indices and literals: a claim, to be proved
	dynamic *ir.Expr // on input data: checked when the program runs
}

var unconditional = conditions{one, one}

func (c conditions) and(d conditions) conditions {
	return conditions{ir.New(ir.And, c.static, d.static), ir.New(ir.And, c.dynamic, d.dynamic)}
}

func (c conditions) guard(e Element) Element {
	return Element{e.Value, ir.New(ir.And, c.dynamic, e.Valid)}
}

// A term is part of a written index, at one index of its step.
type term struct {
	value    *ir.Expr
	fromData bool // data decides its value, or whether it is evaluated at all
	conditions
}

// require adds a condition. If data decides it, the term becomes safe, which is the same where the
// condition holds and harmless elsewhere.
func (t term) require(holds, safe *ir.Expr) term {
	if t.fromData {
		t.value = safe
		t.dynamic = ir.New(ir.And, t.dynamic, holds)
	} else {
		t.static = ir.New(ir.And, t.static, holds)
	}
	return t
}

// coordinates requires each term to lie within its axis.
func coordinates(terms []term, shape []*ir.Expr) (index []*ir.Expr, all conditions) {
	all = unconditional
	for k, t := range terms {
		t = t.require(ir.Within(t.value, shape[k]), clamp(t.value, shape[k]))
		index = append(index, t.value)
		all = all.and(t.conditions)
	}
	return index, all
}

// lookup returns a table's element as an index.
func lookup(table *ir.Node, index []*ir.Expr, fromData bool) term {
	element := At(table, index)
	t := term{element.Value, fromData || ReadsInput(table), conditions{one, element.Valid}}
	if table.Type.Scalar == ir.U64 { // the upper half does not fit an index
		return t.require(ir.New(ir.Ge, t.value, zero), t.value)
	}
	return t
}

// ReadsInput reports whether n is made from an input.
func ReadsInput(n *ir.Node) bool {
	if stored, ok := n.Step.(ir.Stored); ok {
		return !stored.Buffer.IsLiteral()
	}
	return slices.ContainsFunc(n.Args, ReadsInput)
}

func take(n *ir.Node, step ir.Take, index []*ir.Expr) ([]*ir.Expr, conditions) {
	end := step.Axis + len(n.Args[1].Shape)
	taken, all := coordinates([]term{lookup(n.Args[1], index[step.Axis:end], false)}, n.Args[0].Shape[step.Axis:])
	return slices.Concat(index[:step.Axis], taken, index[end:]), all
}

func (p piece) pull(n *ir.Node, step ir.Pull, index []*ir.Expr) Element {
	source, all := pulled(n, step, index)
	if step.Flat {
		return all.guard(p.atFlat(n.Args[0], source[0]))
	}
	return all.guard(p.at(n.Args[0], source))
}

func pulled(n *ir.Node, step ir.Pull, index []*ir.Expr) ([]*ir.Expr, conditions) {
	t := translator{n.Args, index, map[subterm]term{}}
	shape := n.Args[0].Shape
	if step.Flat {
		shape = []*ir.Expr{ir.Product(shape)}
	}
	return coordinates(t.all(step.Coords, false), shape)
}

// Written describes a pull or a take, whose index the program wrote. For each Index within box, the
// step reads source, and claims that inRange holds. A flat pull has one axis on each side.
func Written(n *ir.Node) (box, source []*ir.Expr, inRange *ir.Expr, ok bool) {
	var all conditions
	switch step := n.Step.(type) {
	case ir.Take:
		box = n.Shape
		source, all = take(n, step, ir.Indices(len(box)))
	case ir.Pull:
		box = n.Shape
		if step.Flat {
			box = []*ir.Expr{ir.Product(box)}
		}
		source, all = pulled(n, step, ir.Indices(len(box)))
	}
	return box, source, all.static, all.static != nil
}

// Translate returns the value of a written index e, in rank indices and the Operands of tables. It is
// valid where both static, a claim, and dynamic, a condition on the inputs' data, hold.
func Translate(e *ir.Expr, tables []*ir.Node, rank int) (value, static, dynamic *ir.Expr) {
	t := translator{tables, ir.Indices(rank), map[subterm]term{}}.term(e, false)
	return t.value, t.static, t.dynamic
}

// A translator puts an index and table elements into a pull's expressions.
type translator struct {
	tables []*ir.Node // by Operand
	index  []*ir.Expr
	done   map[subterm]term
}

type subterm struct {
	e       *ir.Expr
	guarded bool // by a condition on data
}

func (t translator) all(exprs []*ir.Expr, guarded bool) []term {
	terms := make([]term, len(exprs))
	for i, e := range exprs {
		terms[i] = t.term(e, guarded)
	}
	return terms
}

func (t translator) term(e *ir.Expr, guarded bool) term {
	switch e.Op {
	case ir.Index:
		return term{t.index[e.Int], guarded, unconditional}
	case ir.Const, ir.Name:
		return term{e, guarded, unconditional}
	}
	result, ok := t.done[subterm{e, guarded}]
	if !ok {
		result = t.translate(e, guarded)
		t.done[subterm{e, guarded}] = result
	}
	return result
}

func (t translator) translate(e *ir.Expr, guarded bool) term {
	if e.Op.IsLazy() {
		return t.lazy(e, guarded)
	}
	args := t.all(e.Args, guarded)
	fromData := guarded || slices.ContainsFunc(args, func(arg term) bool { return arg.fromData })
	if e.Op == ir.Operand {
		table := t.tables[e.Int]
		index, all := coordinates(args, table.Shape)
		element := lookup(table, index, fromData)
		element.conditions = all.and(element.conditions)
		return element
	}

	// A divisor must be positive, and a shift count not negative.
	switch right := &args[len(args)-1]; e.Op {
	case ir.Div, ir.Mod:
		*right = right.require(ir.New(ir.Ge, right.value, one), ir.New(ir.Max, right.value, one))
	case ir.Shl, ir.Shr:
		*right = right.require(ir.New(ir.Ge, right.value, zero), ir.New(ir.Max, right.value, zero))
	}
	values := make([]*ir.Expr, len(args))
	all := unconditional
	for i, arg := range args {
		values[i] = arg.value
		all = all.and(arg.conditions)
	}
	return term{e.WithArgs(values...), fromData, all}
}

// lazy asks only the chosen branch to be valid.
func (t translator) lazy(e *ir.Expr, guarded bool) term {
	test := t.term(e.Args[0], guarded)
	branches := t.all(e.Args[1:], test.fromData)
	yes, no := branches[0], branches[len(branches)-1]
	result := term{fromData: yes.fromData || no.fromData}
	switch e.Op {
	case ir.Where:
		result.value = ir.New(ir.Where, test.value, yes.value, no.value)
	case ir.And:
		result.value = ir.New(ir.And, test.value, yes.value)
		no.conditions = unconditional
	default:
		result.value = ir.New(ir.Or, test.value, no.value)
		yes.conditions = unconditional
	}
	result.conditions = test.and(conditions{
		chooseCondition(test.value, yes.static, no.static), chooseCondition(test.value, yes.dynamic, no.dynamic),
	})
	return result
}

// Box returns the conditions that each Index lies within its axis of shape.
func Box(shape []*ir.Expr) []*ir.Expr {
	box := make([]*ir.Expr, len(shape))
	for k, i := range ir.Indices(len(shape)) {
		box[k] = ir.Within(i, shape[k])
	}
	return box
}
