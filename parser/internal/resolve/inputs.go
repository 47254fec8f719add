package resolve

import (
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// inputs binds the size names and adds a node for each input.
func (r *resolver) inputs(declared []*ir.Statement) {
	if given := len(r.setup.Inputs); given > len(declared) {
		diagnose.Fail(ir.Pos{}, "the program has %s, but got %d", english.Plural(len(declared), "input", "inputs"), given)
	}
	inputs := make([]Input, len(declared))
	copy(inputs, r.setup.Inputs)

	// Each entry of a declared shape is an equation if the data's shape is known, and otherwise opens its names.
	var equations []equation
	var unshaped []*ir.Expr
	for k, s := range declared {
		r.Pos = s.Pos
		if inputs[k].Shaped {
			inputs[k].Shape = r.adopt(s, inputs[k].Shape)
			equations = r.match(equations, s, inputs[k].Shape)
		} else {
			unshaped = append(unshaped, slices.DeleteFunc(slices.Clone(s.Shape), isEllipsis)...)
		}
	}
	r.solve(equations, unshaped)

	for k, s := range declared {
		r.Pos = s.Pos
		if !inputs[k].Shaped {
			inputs[k].Shape = r.openShape(s, inputs[k])
		}
		r.nameAxes(s, inputs[k])
		r.name(s, r.stored(k, s, inputs[k]))
		r.graph.Inputs = append(r.graph.Inputs, ir.Named{Name: s.Name, Node: r.tensors[s.Name]})
		r.noteBound(s)
	}
}

func isEllipsis(entry *ir.Expr) bool { return entry == nil }

// openSizes resolves a size statement.
func (r *resolver) openSizes(s *ir.Statement) {
	for _, name := range s.Sizes {
		switch {
		case r.numbers[name] != nil:
		case r.isForeign(name):
			r.numbers[name] = r.open(r.unusedName(name))
		default:
			r.numbers[name] = r.open(name)
		}
	}
	r.noteBound(s)
}

// isForeign reports whether name is that of an open size which belongs to another program alone.
func (r *resolver) isForeign(name string) bool {
	return slices.Contains(r.setup.Borrowed, name) && !slices.Contains(r.setup.Common, name)
}

// noteBound lists those of a statement's size names that are not open sizes themselves.
func (r *resolver) noteBound(s *ir.Statement) {
	for _, name := range s.Sizes {
		if value := r.numbers[name]; value.Op != ir.Name || value.Name != name {
			r.graph.Bound = append(r.graph.Bound, ir.BoundSize{Name: name, Value: value})
		}
	}
}

// open returns the open size called name, or the value that the setup gives it.
func (r *resolver) open(name string) *ir.Expr {
	if r.opened == nil {
		r.opened = map[string]*ir.Expr{}
	}
	if r.opened[name] != nil {
		return r.opened[name]
	}
	if value, fixed := r.setup.Sizes[name]; fixed {
		r.opened[name] = ir.Int(value)
	} else {
		r.opened[name] = r.Open(name)
		r.graph.Sizes = append(r.graph.Sizes, name)
	}
	return r.opened[name]
}

// unusedName returns name or, if an open size has taken it, name with a suffix that nothing has.
func (r *resolver) unusedName(name string) string {
	result := name
	isTaken := func(name string) bool { return r.opened[name] != nil || slices.Contains(r.setup.Borrowed, name) }
	for n := 2; isTaken(result) || result != name && r.declares(result); n++ {
		result = name + "_" + strconv.Itoa(n)
	}
	return result
}

// declares reports whether the program has a param or a size called name.
func (r *resolver) declares(name string) bool {
	return r.params[name] || slices.ContainsFunc(r.program.Statements, func(s ir.Statement) bool { return slices.Contains(s.Sizes, name) })
}

// stored adds the nodes that read an input from its buffer.
func (r *resolver) stored(position int, s *ir.Statement, in Input) *ir.Node {
	buffer := &ir.Buffer{Name: s.Name, Input: position, Type: r.inputType(s, in)}
	if in.View != nil {
		return r.viewed(buffer, in.Shape, *in.View)
	}
	columnMajor := in.ColumnMajor && len(in.Shape) > 1
	shape := in.Shape
	if columnMajor {
		shape = slices.Clone(shape)
		slices.Reverse(shape)
	}
	x := r.add(ir.Stored{Buffer: buffer}, shape, buffer.Type)
	buffer.Len = r.Product(shape)
	if columnMajor {
		return r.reversed(x)
	}
	return x
}

// inputType reconciles the declared type of an input with that of its data.
func (r *resolver) inputType(s *ir.Statement, in Input) ir.Type {
	declared := s.Scalar.Type()
	switch {
	case !in.Type.Known(), in.Type.StandsFor(s.Scalar):
		return declared
	case declared.Known() && in.Type.Scalar != s.Scalar:
		r.fail("input %s is declared %v, but the data is %v%s", s.Name, s.Scalar, in.Type, ir.ShapeString(in.Shape))
	}
	return in.Type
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
		case ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Mod, ir.Ratio, ir.Shl, ir.Shr, ir.Min, ir.Max:
			placeless := &ir.Expr{Op: e.Op, Args: e.Args} // Its place is in another text.
			done[e] = r.arithmetic(placeless, e.Op, done[e.Args[0]], done[e.Args[1]])
		default:
			done[e] = e
		}
	}, size)
	return done[size]
}
