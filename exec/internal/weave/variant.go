package weave

import (
	"slices"

	"github.com/tlc/tlc/exec/internal/frame"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/ir"
)

// A strand is a loop nest in which the target and every read are affine. It has a value for each
// operand of its variant: the byte of the buffer that the operand reads or, without a buffer, the
// element itself.
type strand = frame.Nest[*variant]

// A variant is what remains of the region's value when each test has gone one way.
type variant struct {
	*shape
	leaves []*node      // for each operand: a Read, or else what gives its constant
	axes   []frame.Axis // the region's, with the strides of the leaves
}

// buffer returns what an operand reads, or nil if it is a constant.
func (v *variant) buffer(operand int) *ir.Buffer { return v.leaves[operand].Buffer }

// A shape is what a variant computes. Its operands have the numbers from first on.
type shape struct {
	formula *loop.Formula
	first   int
	types   []ir.Type // of the operands
}

// moveShape returns a new shape that computes nothing.
func (b *builder) moveShape() *shape {
	s := &shape{formula: loop.Read(b.operands, b.target.Size), first: b.operands, types: []ir.Type{b.target}}
	b.operands++
	return s
}

// isDecided reports whether n has one value along the whole of a piece that is short enough.
func (c *cutter) isDecided(n *node) bool { return !n.varies && n.axes&^c.tangled == 0 }

// branch returns the branch that n takes in the current piece, or nil if n is no decided choice.
func (c *cutter) branch(n *node) *node {
	switch {
	case n.Op == ir.Where && c.holds(n.args[0]):
		return n.args[1]
	case n.Op == ir.Where:
		return n.args[2]
	case n.Op != ir.Apply || n.Func != ir.Where || !c.isDecided(n.args[0]):
		return nil
	case ir.Bool.Wrap(c.constant(n.args[0])) != 0:
		return n.args[1]
	}
	return n.args[2]
}

// variant returns the variant of the current piece.
func (c *cutter) variant() *variant {
	c.choices = c.choices[:0]
	c.choose(c.root)
	v := c.variants[string(c.choices)]
	if v == nil {
		v = c.newVariant()
		if c.variants == nil {
			c.variants = map[string]*variant{}
		}
		c.variants[string(c.choices)] = v
	}
	return v
}

// choose lists the branches that an element takes.
func (c *cutter) choose(n *node) {
	if n.visited == c.visit || n.Op != ir.Where && (n.Op != ir.Apply || c.isDecided(n)) {
		return
	}
	n.visited = c.visit
	if taken := c.branch(n); taken != nil {
		c.choices = append(c.choices, byte(slices.Index(n.args[1:], taken)))
		c.choose(taken)
		return
	}
	for _, arg := range n.args {
		c.choose(arg)
	}
}

func (c *cutter) newVariant() *variant {
	f := formulator{cutter: c, shape: &shape{first: c.operands}}
	f.formula = f.element(c.root, c.target)
	v := &variant{shape: f.shape, leaves: f.leaves}

	// Strands that compute alike share a shape, so that one period computes them together.
	switch {
	case f.formula.IsOperand():
		v.shape = c.move
		v.leaves = f.leaves[f.formula.Number-f.first:][:1]
	case f.formula.IsConstant() && !c.target.BigEndian:
		v.shape = c.move
		v.leaves = []*node{c.nodeOf(ir.Int(f.formula.Bits))}
	default:
		v.shape = c.share(f.shape)
	}

	for k, extent := range c.region.Extents {
		a := frame.Axis{Extent: extent, Stride: c.region.Target.Strides[k], Slopes: make([]int64, len(v.leaves))}
		if c.tangled.has(k) {
			a.Extent = 1
		}
		for j, leaf := range v.leaves {
			if leaf.Op == ir.Read {
				a.Slopes[j] = leaf.strides[k] * int64(leaf.Buffer.Type.Size)
			}
		}
		v.axes = append(v.axes, a)
	}
	return v
}

// share returns the first shape that computes as s does.
func (b *builder) share(s *shape) *shape {
	key := s.formula.AppendKey(nil, s.first)
	for _, t := range s.types {
		key = append(key, byte(t.Scalar), byte(t.Size), byte(truth(t.BigEndian).value))
	}
	if b.shapes[string(key)] == nil {
		if b.shapes == nil {
			b.shapes = map[string]*shape{}
		}
		b.shapes[string(key)] = s
		b.operands += len(s.types)
	}
	return b.shapes[string(key)]
}

// A formulator writes the formula of the current piece.
type formulator struct {
	*cutter
	*shape
	leaves []*node
	done   map[typedNode]*loop.Formula
}

type typedNode struct {
	*node
	ir.Type
}

// element returns n as elements of t, in t's byte order.
func (f *formulator) element(n *node, t ir.Type) *loop.Formula {
	result := f.done[typedNode{n, t}]
	if result == nil {
		result = f.newElement(n, t)
		if f.done == nil {
			f.done = map[typedNode]*loop.Formula{}
		}
		f.done[typedNode{n, t}] = result
	}
	return result
}

func (f *formulator) newElement(n *node, t ir.Type) *loop.Formula {
	switch {
	case n.Op == ir.Const && !t.BigEndian:
		return loop.Const(n.Int, t.Size)
	case n.Op == ir.Read:
		f.failed = f.failed || n.Buffer.Type.Size != t.Size
		return loop.Reorder(f.operand(n, ir.Type{Size: t.Size}), n.Buffer.Type, t)
	case n.Op != ir.Where && f.isDecided(n):
		return f.operand(n, t)
	}
	if taken := f.branch(n); taken != nil {
		if n.Op == ir.Apply && n.To.Size() != t.Size {
			f.failed = true
		}
		return f.element(taken, t)
	}
	f.failed = f.failed || n.To.Size() != t.Size
	if f.failed {
		return loop.Const(0, t.Size)
	}
	args := make([]*loop.Formula, len(n.args))
	for k, arg := range n.args {
		args[k] = f.element(arg, loop.ArgumentType(n.Expr, k))
	}
	return loop.Reorder(loop.Of(n.Expr, args), n.To.Type(), t)
}

func (f *formulator) operand(n *node, t ir.Type) *loop.Formula {
	f.leaves = append(f.leaves, n)
	f.types = append(f.types, t)
	return loop.Read(f.first+len(f.leaves)-1, t.Size)
}
