package resolve

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// An equation says that an entry of a declared shape is the size of an axis of the data.
type equation struct {
	input *ir.Statement
	shape []*ir.Expr // of the data
	axis  int
	entry *ir.Expr
}

// inputs binds the size names and adds a node for each input.
func (r *resolver) inputs(declared []*ir.Statement, given []Input) {
	if len(given) > len(declared) {
		diagnose.Fail(ir.Pos{}, "the program has %s, but got %d", diagnose.Count(len(declared), "input", "inputs"), len(given))
	}
	inputs := make([]Input, len(declared))
	copy(inputs, given)
	var equations []equation
	var unshaped []*ir.Expr
	for k, s := range declared {
		in := &inputs[k]
		r.Pos = s.Pos
		switch {
		case in.Shaped:
			in.Shape = r.adopt(s, in.Shape)
			equations = r.match(equations, s, in.Shape)
		case slices.Contains(s.Shape, nil):
			r.fail("the rank of input %s is not known; declare it, as in %[1]s: [n, m], or %w", s.Name, ErrRankUnknown)
		default:
			unshaped = append(unshaped, s.Shape...)
		}
	}
	r.solve(equations, unshaped, declared)
	for k, s := range declared {
		if r.Pos = s.Pos; !inputs[k].Shaped {
			inputs[k].Shape = r.shape(s.Shape)
		}
		r.name(s, r.stored(k, s, inputs[k]))
		r.graph.Inputs = append(r.graph.Inputs, ir.Named{Name: s.Name, Node: r.tensors[s.Name]})
		for _, name := range s.Sizes {
			if value := r.numbers[name]; value.Op != ir.Name || value.Name != name {
				r.graph.Bound = append(r.graph.Bound, ir.BoundSize{Name: name, Value: value})
			}
		}
	}
}

func (r *resolver) stored(position int, s *ir.Statement, in Input) *ir.Node {
	t := in.Type
	switch declared := s.Scalar.Type(); {
	case !t.Known(), s.Scalar == ir.BF16 && t.Label == "|V2": // as NumPy saves bf16
		t = declared
	case declared.Known() && t.Scalar != s.Scalar:
		r.fail("input %s is declared %v, but the data is %v%s", s.Name, s.Scalar, t, ir.ShapeString(in.Shape))
	}
	buffer := &ir.Buffer{Name: s.Name, Input: position, Type: t}
	if in.View != nil {
		return r.viewed(buffer, in.Shape, *in.View)
	}
	columnMajor := in.ColumnMajor && len(in.Shape) > 1
	shape := in.Shape
	if columnMajor {
		shape = slices.Clone(shape)
		slices.Reverse(shape)
	}
	x := r.add(ir.Stored{Buffer: buffer}, shape, t)
	buffer.Len = r.Product(shape)
	if columnMajor {
		return r.reversed(x)
	}
	return x
}

// viewed adds a flat buffer, and the pull that reads a strided view of it.
func (r *resolver) viewed(buffer *ir.Buffer, shape []*ir.Expr, view ir.Affine) *ir.Node {
	extents, fixed := ir.Fixed(shape)
	if !fixed || len(extents) != len(view.Strides) || slices.Contains(extents, 0) {
		r.fail("input %s has the strides %v, which do not suit the shape %s", buffer.Name, view.Strides, ir.ShapeString(shape))
	}
	_, last, fits := view.Span(extents)
	if !fits {
		r.fail("the strides %v of input %s do not fit 64 bits", view.Strides, buffer.Name)
	}
	buffer.Len = r.atLeast(one, r.Add(ir.Int(last), one), "a view's length")
	flat := r.add(ir.Stored{Buffer: buffer}, []*ir.Expr{buffer.Len}, buffer.Type)
	return r.move(ir.Pull{Coords: []*ir.Expr{view.Expr()}}, flat, shape)
}

// adopt restates a shape from outside the program, whose names are all open sizes.
func (r *resolver) adopt(s *ir.Statement, foreign []*ir.Expr) []*ir.Expr {
	shape := slices.Clone(foreign)
	for k, size := range shape {
		if size.Op != ir.Const {
			shape[k] = r.adoptSize(size)
		}
		if !r.Require(r.AtLeast(shape[k], zero)) {
			r.fail("the shape %s of input %s has a negative size", ir.ShapeString(foreign), s.Name)
		}
	}
	return shape
}

func (r *resolver) adoptSize(size *ir.Expr) *ir.Expr {
	done := map[*ir.Expr]*ir.Expr{}
	ir.Walk(func(e *ir.Expr) {
		switch e.Op {
		case ir.Const:
			done[e] = e
		case ir.Name:
			done[e] = r.open(e.Name)
		case ir.Neg:
			done[e] = r.Sub(zero, done[e.Args[0]])
		case ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Mod, ir.Shl, ir.Shr, ir.Min, ir.Max:
			done[e] = r.arithmetic(ir.New(e.Op, e.Args...), e.Op, done[e.Args[0]], done[e.Args[1]])
		default:
			done[e] = r.Opaque(e)
		}
	}, size)
	return done[size]
}

func (r *resolver) open(name string) *ir.Expr {
	if !slices.Contains(r.graph.Sizes, name) {
		r.graph.Sizes = append(r.graph.Sizes, name)
	}
	return r.Open(name)
}

// match appends an equation for each entry of a declared shape.
func (r *resolver) match(equations []equation, s *ir.Statement, shape []*ir.Expr) []equation {
	ellipsis, spare := slices.Index(s.Shape, nil), len(shape)-len(s.Shape)
	if ellipsis < 0 && spare != 0 || spare < -1 {
		r.fail("input %s is declared %s, but the data has %s: %s",
			s.Name, ir.ShapeString(s.Shape), diagnose.Count(len(shape), "axis", "axes"), ir.ShapeString(shape))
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
func (r *resolver) solve(equations []equation, unshaped []*ir.Expr, declared []*ir.Statement) {
	// sweep drops the equations that it can settle, and reports whether there were any.
	sweep := func(insist bool) bool {
		count := len(equations)
		equations = slices.DeleteFunc(equations, func(q equation) bool { return r.settle(q, insist) })
		return len(equations) < count
	}
	candidates := r.unbound(nil, unshaped...)
	for len(equations) > 0 || len(candidates) > 0 {
		switch {
		case sweep(false) || sweep(true):
		case len(candidates) == 0:
			r.bindNamesake(equations[0])
		default:
			if name := candidates[0]; r.numbers[name] == nil {
				r.numbers[name] = r.open(r.unusedName(name, declared))
			}
			candidates = candidates[1:]
		}
	}
}

// unusedName returns name, with a suffix if a size from outside the program has taken it.
func (r *resolver) unusedName(name string, declared []*ir.Statement) string {
	result := name
	declares := func(s *ir.Statement) bool { return slices.Contains(s.Sizes, result) }
	for n := 2; slices.Contains(r.graph.Sizes, result) || result != name && slices.ContainsFunc(declared, declares); n++ {
		result = name + "_" + strconv.Itoa(n)
	}
	return result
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
		slope, rest := form.slope, r.Sub(r.Mul(size, form.scale), form.offset)
		if r.AtLeast(zero, slope).Holds() {
			slope, rest = r.Sub(zero, slope), r.Sub(zero, rest)
		}
		if positive := r.AtLeast(slope, one); !positive.Holds() && (!insist || !r.Require(positive)) {
			return false
		}
		value, whole := r.DivideExactly(rest, slope)
		if !whole || !r.Require(r.AtLeast(value, zero)) {
			r.failAxis(q, "and no whole "+names[0]+" of 0 or more makes "+q.entry.String()+" that")
		}
		r.numbers[names[0]] = value
	}
	if value := r.size(q.entry); !r.Require(r.Equal(value, size)) {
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
		if slices.Contains(r.graph.Sizes, name) {
			r.numbers[name] = r.open(name)
			return
		}
	}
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
	a, ok := r.linear(e.Args[0])
	scaled := func(f linearForm, factor *ir.Expr) linearForm {
		return linearForm{r.Mul(f.slope, factor), r.Mul(f.offset, factor), f.scale}
	}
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
	if e.Op == ir.Mul && a.slope.Is(0) {
		a, b = b, a
	}
	scale, isConstant := r.Mul(a.scale, b.scale), b.slope.Is(0)
	switch {
	case e.Op == ir.Add || e.Op == ir.Sub:
		a, b = scaled(a, b.scale), scaled(b, a.scale)
		return linearForm{r.Apply(e.Op, a.slope, b.slope), r.Apply(e.Op, a.offset, b.offset), scale}, true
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
