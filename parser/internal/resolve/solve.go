package resolve

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/ir"
)

// An equation says that an entry of a declared shape is the size of an axis of the data.
type equation struct {
	input *ir.Statement
	shape []*ir.Expr // of the data
	axis  int
	entry *ir.Expr
}

// match appends an equation for each entry of a declared shape.
func (r *resolver) match(equations []equation, s *ir.Statement, shape []*ir.Expr) []equation {
	ellipsis := slices.Index(s.Shape, nil)
	spare := len(shape) - len(s.Shape)
	if ellipsis < 0 && spare != 0 || spare < -1 {
		r.refuse("input %s is declared %s, but the data has %s: %s",
			s.Name, ir.ShapeString(s.Shape), english.Plural(len(shape), "axis", "axes"), ir.ShapeString(shape))
	}
	for k, entry := range s.Shape {
		if k > ellipsis {
			k += spare
		}
		if entry != nil {
			equations = append(equations, equation{s, shape, k, entry})
		}
	}
	return equations
}

// solve gives every size name a value. A name that no equation settles stays open, if it is in one
// of the unshaped entries.
func (r *resolver) solve(equations []equation, unshaped []*ir.Expr) {
	// sweep drops the equations that it can settle, and reports whether there were any.
	sweep := func(insist bool) bool {
		count := len(equations)
		equations = slices.DeleteFunc(equations, func(q equation) bool { return r.settle(q, insist) })
		return len(equations) < count
	}

	// Settle all that can be, and only then open the next name, which may settle more.
	candidates := r.unbound(nil, unshaped...)
	for len(equations) > 0 || len(candidates) > 0 {
		switch {
		case sweep(false) || sweep(true):
		case len(candidates) == 0:
			r.bindNamesake(equations[0])
		default:
			if name := candidates[0]; r.numbers[name] == nil {
				r.numbers[name] = r.open(r.unusedName(name))
			}
			candidates = candidates[1:]
		}
	}
}

// unbound appends the names in exprs that have no value yet.
func (r *resolver) unbound(names []string, exprs ...*ir.Expr) []string {
	for _, e := range exprs {
		if e.Op == ir.Name && r.numbers[e.Name] == nil && !slices.Contains(names, e.Name) {
			names = append(names, e.Name)
		}
		names = r.unbound(names, e.Args...)
	}
	return names
}

// settle checks q, after solving it for its one unbound name. It reports false if it cannot yet.
// If insist is set, it may require the name's coefficient not to be 0.
func (r *resolver) settle(q equation, insist bool) bool {
	r.Pos = q.entry.Pos
	size := q.shape[q.axis]
	if q.entry.Op == ir.Name && r.numbers[q.entry.Name] == nil {
		r.numbers[q.entry.Name] = size
		return true
	}
	names := r.unbound(nil, q.entry)
	if len(names) > 1 {
		return false
	}
	if len(names) == 1 {
		form, ok := r.linear(q.entry)
		if !ok {
			return false
		}
		// (slope*name + offset) / scale = size
		slope := form.slope
		rest := r.Sub(r.Mul(size, form.scale), form.offset)
		if r.AtLeast(zero, slope).Holds() {
			slope = r.Sub(zero, slope)
			rest = r.Sub(zero, rest)
		}
		positive := r.AtLeast(slope, one)
		if !positive.Holds() && (!insist || !r.Require(positive)) {
			return false
		}
		value, whole := r.DivideExactly(rest, slope)
		if !whole || !r.Require(r.AtLeast(value, zero)) {
			r.failAxis(q, "and no whole "+names[0]+" of 0 or more makes "+q.entry.String()+" that")
		}
		r.numbers[names[0]] = value
	}

	value := r.size(q.entry)
	if !r.Require(r.Equal(value, size)) {
		if q.entry.Op == ir.Const {
			r.failAxis(q, "not "+value.String())
		}
		r.failAxis(q, "but "+valued(q.entry, value))
	}
	return true
}

func (r *resolver) failAxis(q equation, why string) {
	var known []string
	ir.Walk(func(e *ir.Expr) {
		if value := r.numbers[e.Name]; value != nil && e != q.entry {
			known = append(known, e.Name+" = "+value.String())
		}
	}, q.entry)
	if len(known) > 0 {
		why += ", with " + strings.Join(slices.Compact(known), ", ")
	}
	r.fail("input %s is declared %s, but the data is %s: axis %d has size %v, %s",
		q.input.Name, ir.ShapeString(q.input.Shape), ir.ShapeString(q.shape), q.axis, q.shape[q.axis], why)
}

// bindNamesake is the last resort for an equation that no shape solves, such as h*w = n. Only a
// setting can give h then, and a setting would give another program's open h the same value.
func (r *resolver) bindNamesake(q equation) {
	r.Pos = q.entry.Pos
	names := r.unbound(nil, q.entry)
	for _, name := range names {
		_, fixed := r.setup.Sizes[name]
		if (fixed || r.opened[name] != nil) && !r.isForeign(name) {
			r.numbers[name] = r.open(name)
			return
		}
	}
	r.Refused = false // A setting may yet make these sizes do.
	r.failAxis(q, "which does not determine "+strings.Join(names, " and ")+" in "+q.entry.String()+
		" (make "+names[0]+" a param, or give it with --set "+names[0]+"=N)")
}

// A linearForm is (slope*name + offset) / scale, where scale is positive.
type linearForm struct {
	slope, offset, scale *ir.Expr
}

// linear writes e, which has one unbound name, as a linear form in it.
func (r *resolver) linear(e *ir.Expr) (linearForm, bool) {
	switch {
	case len(r.unbound(nil, e)) == 0:
		return linearForm{zero, r.size(e), one}, true
	case e.Op == ir.Name:
		return linearForm{one, zero, one}, true
	}
	scaled := func(f linearForm, factor *ir.Expr) linearForm {
		return linearForm{r.Mul(f.slope, factor), r.Mul(f.offset, factor), f.scale}
	}

	a, ok := r.linear(e.Args[0])
	if !ok {
		return a, false
	}
	if e.Op == ir.Neg {
		return scaled(a, minusOne), true
	}
	b, ok := r.linear(e.Args[1])
	if !ok {
		return b, false
	}

	// Only a sum may have the name on its right.
	if e.Op == ir.Mul && a.slope.Is(0) {
		a, b = b, a
	}
	scale := r.Mul(a.scale, b.scale)
	isConstant := b.slope.Is(0)
	switch {
	case e.Op == ir.Add || e.Op == ir.Sub:
		left := scaled(a, b.scale)
		right := scaled(b, a.scale)
		return linearForm{r.Apply(e.Op, left.slope, right.slope), r.Apply(e.Op, left.offset, right.offset), scale}, true
	case e.Op == ir.Mul && isConstant:
		a.scale = scale
		return scaled(a, b.offset), true
	case e.Op == ir.Shl && isConstant && b.scale.Is(1):
		return scaled(a, r.arithmetic(e, ir.Shl, one, b.offset)), true
	case e.Op == ir.Ratio && isConstant && r.Require(r.AtLeast(b.offset, one)):
		a.scale = r.Mul(a.scale, b.offset)
		return scaled(a, b.scale), true
	}
	return a, false
}
