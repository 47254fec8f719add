package tiled

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/strided"
	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/ir"
)

// A compiler turns expressions into the nodes that compute one tile of a grid.
type compiler struct {
	*Job
	grid
	lanes, loops axisSet // the axes along which a tile has several elements, and the grid several tiles

	staging *staging // of one Read, or nil

	nodes    []*node
	shared   map[recipe]*node
	elements map[typed]value
	indices  map[*ir.Expr]sum
	entries  map[*node]entry // the indices that are entries of tables
}

type typed struct {
	expr *ir.Expr
	ir.Type
}

// A recipe identifies a node, so that equal ones are computed once.
type recipe struct {
	name     string
	fn       ir.Op
	from, to ir.Scalar
	args     [3]*node
}

// A value is an element for each lane of a tile. It is stored only along the axes where it varies.
type value struct {
	*node
	size int
	axes axisSet
	// strides and offset say where each lane is in the node's bytes, in elements. Without strides the
	// value is dense: in row-major order, and one element if it has no axes.
	strides []int64
	offset  int64
}

func (j *Job) newCompiler(g grid) *compiler {
	c := &compiler{Job: j, grid: g, shared: map[recipe]*node{}, elements: map[typed]value{}, indices: map[*ir.Expr]sum{}, entries: map[*node]entry{}}
	for k := range g.tile {
		if g.tile[k] > 1 {
			c.lanes |= axis(k)
		}
		if g.counts[k] > 1 {
			c.loops |= axis(k)
		}
	}
	return c
}

// add makes n the next node. It varies with the loops that its arguments vary with.
func (c *compiler) add(n *node) *node {
	for _, arg := range n.args {
		n.loops |= arg.loops
	}
	n.id = len(c.nodes)
	c.nodes = append(c.nodes, n)
	return n
}

// once returns the node of a recipe, and builds it if it is new. Such a node reads nothing but its arguments.
func (c *compiler) once(r recipe, build func() *node) *node {
	if c.shared[r] == nil {
		n := c.add(build())
		n.isFixed = n.loops == 0 && !slices.ContainsFunc(n.args, func(arg *node) bool { return !arg.isFixed })
		c.shared[r] = n
	}
	return c.shared[r]
}

// count returns the number of lanes along axes.
func (c *compiler) count(axes axisSet) int {
	n := 1
	for k, extent := range c.tile {
		if axes.has(k) {
			n *= int(extent)
		}
	}
	return n
}

// layout returns the strides of row-major order within each group of axes, the outermost group first.
func (c *compiler) layout(groups ...axisSet) []int64 {
	strides := make([]int64, len(c.tile))
	stride := int64(1)
	for _, axes := range slices.Backward(groups) {
		for k, extent := range slices.Backward(c.tile) {
			if axes.has(k) {
				strides[k] = stride
				stride *= extent
			}
		}
	}
	return strides
}

func (c *compiler) stridesOf(v value) []int64 {
	if v.strides == nil {
		return c.layout(v.axes)
	}
	return v.strides
}

// nest returns the copy of the lanes along axes from v to a target with the given strides.
func (c *compiler) nest(v value, axes axisSet, target []int64) strided.Nest {
	nest := strided.Nest{ElemSize: v.size, SrcOffset: int(v.offset)}
	for k, stride := range c.stridesOf(v) {
		if axes.has(k) {
			nest.Axes = append(nest.Axes, strided.Axis{Extent: int(c.tile[k]), Dst: int(target[k]), Src: int(stride)})
		}
	}
	return nest
}

// intoTile schedules a copy into a tile. If it is from memory, it prefetches.
func (c *compiler) intoTile(nest strided.Nest, fromMemory bool) *strided.Copy {
	o := kernel.Options{Kernels: c.Kernels, Cached: true}
	if fromMemory {
		o.Footprint = c.Footprint
	}
	return strided.Schedule(nest, o)
}

// isDense reports whether v is stored in row-major order along its own axes.
func (c *compiler) isDense(v value) bool {
	return v.strides == nil || v.offset == 0 && slices.Equal(v.strides, c.layout(v.axes))
}

// dense returns v stored in row-major order along axes, which include v's own.
func (c *compiler) dense(v value, axes axisSet) value {
	if v.axes == axes && c.isDense(v) {
		return value{node: v.node, size: v.size, axes: axes}
	}
	return c.arrange(v, axes)
}

// arrange copies v into a dense value.
func (c *compiler) arrange(v value, axes axisSet) value {
	return value{size: v.size, axes: axes, node: c.once(recipe{name: fmt.Sprint(axes), args: [3]*node{v.node}}, func() *node {
		arrange := c.intoTile(c.nest(v, axes, c.layout(axes)), v.demand != nil && c.Streams())
		return &node{name: "arrange", arranged: &v, args: []*node{v.node}, bytes: c.count(axes) * v.size, fill: func(f *frame, dst []byte) {
			arrange.Move(dst, f.data[v.id])
		}}
	})}
}

// splat returns the value that is one element everywhere.
func (c *compiler) splat(t ir.Type, n int64) value {
	element := loop.Encode(t, n)
	return value{size: t.Size, node: c.once(recipe{name: "splat " + string(element)}, func() *node {
		var bits [8]byte
		copy(bits[:], element)
		return &node{constant: element, formula: loop.Const(int64(binary.LittleEndian.Uint64(bits[:])), t.Size)}
	})}
}

// element returns e as elements of t, in t's byte order.
func (c *compiler) element(e *ir.Expr, t ir.Type) value {
	v, ok := c.elements[typed{e, t}]
	if !ok {
		v = c.newElement(e, t)
		c.elements[typed{e, t}] = v
	}
	return v
}

func (c *compiler) newElement(e *ir.Expr, t ir.Type) value {
	switch {
	case e.Op == ir.Const:
		return c.splat(t, e.Int)
	case e.Op == ir.Where:
		return c.where(e, t)
	case e.Op == ir.Read && e.Buffer.Type == t:
		return c.read(e)
	case e.Op == ir.Read && e.Buffer.Type.Size == t.Size:
		return c.reorder(c.element(e, e.Buffer.Type), e.Buffer.Type, t)
	case e.Op == ir.Apply && e.To.Size() == t.Size:
		return c.reorder(c.elementwise(e), e.To.Type(), t)
	case t.Size > 8:
		return c.splat(t, 0)
	}
	return c.reorder(c.lowBytes(c.total(c.index(e)), t.Size), ir.Type{}, t)
}

// where chooses between two branches. Both are computed, which is harmless.
func (c *compiler) where(e *ir.Expr, t ir.Type) value {
	holds := c.truth(e.Args[0])
	switch holds.bounds() {
	case interval.Exactly(1):
		return c.element(e.Args[1], t)
	case interval.Exactly(0):
		return c.element(e.Args[2], t)
	}
	return c.choose(c.total(holds), c.element(e.Args[1], t), c.element(e.Args[2], t))
}
