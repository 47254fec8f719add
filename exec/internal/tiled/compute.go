package tiled

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/ir"
)

// maxFused bounds the operations of the language that one kernel does. A value that two kernels
// take in is computed by both, so this also bounds the work that is repeated.
const maxFused = 12

// compute returns the value that is a formula of args. Where an argument is itself a formula that
// runs as often, the kernel takes that in, and the argument is not stored unless something else needs it.
func (c *compiler) compute(r recipe, build func(args []*loop.Formula) *loop.Formula, args ...value) value {
	var axes, loops axisSet
	for _, arg := range args {
		axes |= arg.axes
		loops |= arg.loops
	}
	for k, arg := range args {
		if arg.axes != 0 {
			arg = c.dense(arg, axes)
		}
		args[k] = c.dense(arg, arg.axes)
		r.args[k] = args[k].node
	}

	n := c.once(r, func() *node {
		n := &node{fused: 1}
		formulas := make([]*loop.Formula, len(args))
		for k, arg := range args {
			formulas[k] = n.takeIn(arg, arg.axes == axes && arg.loops == loops)
		}
		c.setFormula(n, build(formulas), c.count(axes))
		return n
	})
	return value{node: n, size: n.formula.Size, axes: axes}
}

// takeIn makes a dense value an argument of n's formula, and returns what stands for it there.
func (n *node) takeIn(arg value, runsAsOften bool) *loop.Formula {
	if arg.constant != nil && arg.formula != nil {
		return arg.formula
	}
	formula, operands := arg.formula, arg.operands
	if formula != nil && runsAsOften && n.fused+arg.fused <= maxFused {
		n.fused += arg.fused
	} else {
		formula, operands = loop.Read(arg.id, arg.size), []value{arg}
	}
	for _, operand := range operands {
		if !slices.Contains(n.args, operand.node) {
			n.args = append(n.args, operand.node)
			n.operands = append(n.operands, operand)
		}
	}
	return formula
}

// setFormula makes n compute some lanes of a formula, whose operands are numbered by their nodes.
func (c *compiler) setFormula(n *node, formula *loop.Formula, lanes int) {
	numbers, steps := make([]int, len(n.operands)), make([]int, len(n.operands))
	for k, operand := range n.operands {
		numbers[k] = operand.id
		if operand.axes != 0 {
			steps[k] = operand.size
		}
	}
	k := vector.Compile(c.Kernels, loop.Elementwise(formula, numbers, steps))
	n.formula = formula
	n.bytes = lanes * formula.Size
	n.fill = func(f *frame, dst []byte) {
		f.streams = f.streams[:0]
		for _, arg := range n.args {
			f.streams = append(f.streams, unsafe.Pointer(&f.data[arg.id][0]))
		}
		k.Run(unsafe.Pointer(&dst[0]), f.streams, lanes)
	}
}

// describe names what n does, or returns "" for bookkeeping.
func (n *node) describe() string {
	if n.formula == nil {
		return n.name
	}
	return cmp.Or(n.name, vector.Describe(n.formula))
}

// elementwise returns the value of an Apply, little-endian.
func (c *compiler) elementwise(e *ir.Expr) value {
	args := make([]value, len(e.Args))
	for k, arg := range e.Args {
		args[k] = c.element(arg, loop.ArgumentType(e, k))
	}
	of := func(args []*loop.Formula) *loop.Formula { return loop.Of(e, args) }
	return c.compute(recipe{fn: e.Func, from: e.From, to: e.To}, of, args...)
}

// apply returns fn of elements of s.
func (c *compiler) apply(fn ir.Op, s ir.Scalar, args ...value) value {
	return c.compute(recipe{fn: fn, from: s, to: s}, func(args []*loop.Formula) *loop.Formula { return loop.Apply(fn, s, args...) }, args...)
}

func (c *compiler) cast(v value, from, to ir.Scalar) value {
	if from.IsInteger() && to.IsInteger() && from.Size() == to.Size() {
		return v
	}
	return c.compute(recipe{fn: ir.Cast, from: from, to: to}, func(args []*loop.Formula) *loop.Formula { return loop.Cast(args[0], from, to) }, v)
}

// choose returns a where the integer condition is not 0, and b elsewhere.
func (c *compiler) choose(condition, a, b value) value {
	choice := func(args []*loop.Formula) *loop.Formula { return loop.Select(args[0], args[1], args[2]) }
	return c.compute(recipe{name: "where"}, choice, condition, a, b)
}

// reorder changes v from one type's byte order to another's.
func (c *compiler) reorder(v value, from, to ir.Type) value {
	if from.BigEndian == to.BigEndian {
		return v
	}
	swap := func(args []*loop.Formula) *loop.Formula { return loop.Reorder(args[0], from, to) }
	return c.compute(recipe{name: fmt.Sprint("from ", from, " to ", to)}, swap, v)
}

// lowBytes narrows int64s to size bytes.
func (c *compiler) lowBytes(v value, size int) value {
	if to := loop.Unsigned(size); to != ir.Opaque {
		return c.cast(v, ir.I64, to)
	}
	v = c.dense(v, v.axes)
	n := &node{name: fmt.Sprintf("low %d bytes", size), args: []*node{v.node}, bytes: c.count(v.axes) * size}
	n.fill = func(f *frame, dst []byte) {
		for i := range len(dst) / size {
			copy(dst[i*size:][:size], f.data[v.id][i*8:])
		}
	}
	return value{node: c.add(n), size: size, axes: v.axes}
}
