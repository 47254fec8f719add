package engine

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tlc/tlc/exec/internal/strided"
	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/ir"
)

// A compiler turns expressions into the nodes that compute one tile of a grid.
type compiler struct {
	*job
	grid
	lanes, loops axisSet // the axes along which a tile has several elements, and the grid several tiles

	staging *staging // of one Read, or nil

	nodes    []*node
	shared   map[recipe]*node
	elements map[typed]value
	indices  map[*ir.Expr]sum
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
	// value is dense: in row-major order, or a splat if it has no axes.
	strides []int64
	offset  int64
}

func (j *job) newCompiler(g grid) *compiler {
	c := &compiler{job: j, grid: g, shared: map[recipe]*node{}, elements: map[typed]value{}, indices: map[*ir.Expr]sum{}}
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

// sweeps returns the sweeps that write r.
func (j *job) sweeps(r ir.Region) []*sweep {
	r.Extents = merged(r)
	t := newTiler(j.target, r.Target, r.Value, newFacts(r.Extents))
	t.tryStaging(r.Value, r.Extents)
	sweeps := j.tiled(r, t)
	if growth := sweeps[0].growth; growth > 0 && t.lanes < t.most {
		t.lanes = min(growth*t.lanes, t.most)
		if larger := j.tiled(r, t); larger[0].growth == growth {
			return larger
		}
	}
	return sweeps
}

func (j *job) tiled(r ir.Region, t *tiler) (sweeps []*sweep) {
	for _, g := range t.cut(r.Extents) {
		c := j.newCompiler(g)
		c.staging = t.staging
		sweeps = append(sweeps, c.store(c.element(r.Value, j.target), r.Target))
	}
	return sweeps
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

// once returns the node of a recipe, and builds it if it is new.
func (c *compiler) once(r recipe, build func() *node) *node {
	if c.shared[r] == nil {
		c.shared[r] = c.add(build())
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

// denseBytes returns the length of a dense value.
func (c *compiler) denseBytes(size int, axes axisSet) int {
	if axes == 0 {
		return size * vector.SplatLanes(size)
	}
	return size * c.count(axes)
}

// layout returns the strides of row-major order within each group of axes, the outermost group first.
func (c *compiler) layout(groups ...axisSet) []int64 {
	strides, stride := make([]int64, len(c.tile)), int64(1)
	for _, axes := range slices.Backward(groups) {
		for k, extent := range slices.Backward(c.tile) {
			if axes.has(k) {
				strides[k], stride = stride, stride*extent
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

// inCache schedules a copy into a tile.
func (c *compiler) inCache(nests ...strided.Nest) *strided.Copy {
	return strided.ScheduleAll(nests, strided.Options{Kernels: c.Kernels, Cached: true})
}

// dense returns v stored in row-major order along axes, which include v's own.
func (c *compiler) dense(v value, axes axisSet) value {
	if v.axes == axes && (v.strides == nil || axes != 0 && v.offset == 0 && slices.Equal(v.strides, c.layout(axes))) {
		return value{node: v.node, size: v.size, axes: axes}
	}
	return c.arrange(v, axes)
}

// arrange copies v into a dense value.
func (c *compiler) arrange(v value, axes axisSet) value {
	return value{size: v.size, axes: axes, node: c.once(recipe{name: fmt.Sprint(axes), args: [3]*node{v.node}}, func() *node {
		nest := c.nest(v, axes, c.layout(axes))
		if axes == 0 {
			nest.Axes = []strided.Axis{{Extent: vector.SplatLanes(v.size), Dst: 1}}
		}
		arrange := c.inCache(nest)
		return &node{name: "arrange", args: []*node{v.node}, bytes: c.denseBytes(v.size, axes), fill: func(f *frame, dst []byte) {
			arrange.Move(dst, f.data[v.id])
		}}
	})}
}

// splat returns the value that is one element everywhere.
func (c *compiler) splat(t ir.Type, n int64) value {
	element := encode(t, n)
	return value{size: t.Size, node: c.once(recipe{name: "splat " + string(element)}, func() *node {
		return &node{constant: bytes.Repeat(element, vector.SplatLanes(t.Size))}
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
	case exactly(1):
		return c.element(e.Args[1], t)
	case exactly(0):
		return c.element(e.Args[2], t)
	}
	return c.choose(c.total(holds), ir.I64, c.element(e.Args[1], t), c.element(e.Args[2], t))
}

// reorder changes v from one type's byte order to another's.
func (c *compiler) reorder(v value, from, to ir.Type) value {
	if from.BigEndian == to.BigEndian {
		return v
	}
	if from.BigEndian {
		to = from
	}
	width := wordSize(to)
	return c.kernel(recipe{name: "swap bytes", to: vector.Unsigned(width)}, vector.Swap(c.Kernels, width), v.size, v)
}

// lowBytes narrows int64s to size bytes.
func (c *compiler) lowBytes(v value, size int) value {
	if to := vector.Unsigned(size); to != ir.Opaque {
		return c.cast(v, ir.I64, to)
	}
	return c.kernel(recipe{name: fmt.Sprintf("low %d bytes", size)}, func(dst, a, _, _ []byte) {
		for i := range len(dst) / size {
			copy(dst[i*size:][:size], a[i*8:])
		}
	}, size, v)
}

// kernel applies k to args, giving elements of size bytes.
func (c *compiler) kernel(r recipe, k vector.Kernel, size int, args ...value) value {
	var axes axisSet
	for _, arg := range args {
		axes |= arg.axes
	}
	n := &node{name: r.String(), bytes: c.denseBytes(size, axes)}
	for i, arg := range args {
		if arg.axes != 0 {
			arg = c.dense(arg, axes)
		}
		r.args[i] = c.dense(arg, arg.axes).node
		n.args = append(n.args, r.args[i])
		if arg.size == size && arg.axes == axes {
			n.inPlace = append(n.inPlace, r.args[i])
		}
	}
	n.fill = func(f *frame, dst []byte) {
		var data [3][]byte
		for i, arg := range n.args {
			data[i] = f.data[arg.id]
		}
		k(dst, data[0], data[1], data[2])
	}
	return value{size: size, axes: axes, node: c.once(r, func() *node { return c.fuse(n, r, axes) })}
}

func (r recipe) String() string {
	switch {
	case r.name != "":
		return r.name
	case r.fn == ir.Cast:
		return r.from.String() + " to " + r.to.String()
	}
	return r.from.String() + " " + r.fn.String()
}
