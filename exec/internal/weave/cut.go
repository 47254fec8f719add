package weave

import (
	"math/bits"
	"slices"

	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/ir"
)

const (
	maxRank = 64
	// maxStrands bounds the strands of a region, and with them the time to schedule it.
	maxStrands = 1 << 15
	// minRepeats is how often a period must be written to repay working out its lanes.
	minRepeats = 4
)

// A cutter cuts one region into strands. An axis is tangled if a test, a division or a table depends
// on it. The cutter visits each index of the tangled axes, but goes along the innermost in straight
// pieces. The other axes stay loops of every strand.
type cutter struct {
	*builder
	tracer
	region   ir.Region
	root     *node
	tangled  axisSet
	choices  []byte // the branches that the current piece takes
	variants map[string]*variant
	strands  []strand
	last     *variant // of the last strand
}

// A variant is what remains of the region's value when each test has gone one way.
type variant struct {
	*shape
	leaves []*node // for each operand: a Read, or else what gives its constant
	axes   []axis  // the region's, with the strides of the leaves
}

// strandsOf returns false if a region's addresses depend on data, or its pieces are too short.
func (b *builder) strandsOf(r ir.Region) ([]strand, bool) {
	if len(r.Extents) > maxRank {
		return nil, false
	}
	c := &cutter{builder: b, region: r}
	c.index = make([]int64, len(r.Extents))
	c.root = c.nodeOf(r.Value)
	c.visit++
	if c.failed || !c.tangle(c.root) {
		return nil, false
	}
	c.along = bits.Len64(uint64(c.tangled)) - 1

	allowance, bytesPerIndex := c.allowance()
	for bytes, more := 0, true; more; more = c.advance() {
		c.addPiece()
		bytes += int(c.length) * bytesPerIndex
		if c.failed || c.isScattered() || len(c.strands) > min(allowance+bytes/shortestCall, maxStrands) {
			return nil, false
		}
	}
	for k := range c.strands {
		c.strands[k].axes = slices.DeleteFunc(c.strands[k].axes, func(a axis) bool { return a.extent == 1 })
		if !c.strands[k].inRange() {
			return nil, false
		}
	}
	return c.strands, true
}

// tangle notes the axes that an element depends on other than by an affine address. It reports false
// if the data of an input decide an address or a test.
func (c *cutter) tangle(n *node) bool {
	if n.visited == c.visit {
		return true
	}
	n.visited = c.visit
	switch n.Op {
	case ir.Read:
		n.strides = make([]int64, len(c.index))
		return !n.args[0].varies && c.addStrides(n.strides, n.args[0], 1, new(maxNodes))
	case ir.Apply:
		return !slices.ContainsFunc(n.args, func(arg *node) bool { return !c.tangle(arg) })
	case ir.Where:
		c.tangled |= n.args[0].axes
		return !n.args[0].varies && c.tangle(n.args[1]) && c.tangle(n.args[2])
	}
	c.tangled |= n.axes
	return !n.varies
}

// addStrides adds the affine part of scale*n to strides, and tangles the axes of the rest. It gives
// up after some visits, since it does not remember shared parts.
func (c *cutter) addStrides(strides []int64, n *node, scale int64, visits *int) bool {
	*visits--
	switch {
	case *visits < 0:
		return false
	case n.Op == ir.Index:
		strides[n.Int] += scale
	case n.Op == ir.Add:
		return c.addStrides(strides, n.args[0], scale, visits) && c.addStrides(strides, n.args[1], scale, visits)
	case n.Op == ir.Sub:
		return c.addStrides(strides, n.args[0], scale, visits) && c.addStrides(strides, n.args[1], -scale, visits)
	case n.Op == ir.Neg:
		return c.addStrides(strides, n.args[0], -scale, visits)
	case n.Op == ir.Mul && n.args[0].Op == ir.Const:
		return c.addStrides(strides, n.args[1], scale*n.args[0].Int, visits)
	case n.Op == ir.Mul && n.args[1].Op == ir.Const:
		return c.addStrides(strides, n.args[0], scale*n.args[1].Int, visits)
	default:
		c.tangled |= n.axes
	}
	return true
}

// allowance returns how many strands may be short, and the bytes that one tangled index stands for
// in a stretch of the target. Short strands are harmless if they will all be in one period.
func (c *cutter) allowance() (strands, bytesPerIndex int) {
	r := c.region
	span, repeats := int64(0), int64(1)
	bytesPerIndex = c.target.Size
	for k, extent := range r.Extents {
		switch {
		case c.tangled.has(k):
			span = max(span, extent*r.Target.Strides[k])
		case k > c.along:
			bytesPerIndex *= int(extent)
		default:
			repeats *= extent
		}
	}
	if repeats >= minRepeats && span <= int64(machine.Tuning.Period/c.target.Size) {
		return int(span) + 1, bytesPerIndex
	}
	return fewCalls, bytesPerIndex
}

// isScattered reports whether the last piece takes each element from another cache line. A staged
// view reads such a region better.
func (c *cutter) isScattered() bool {
	last := &c.strands[len(c.strands)-1]
	isFar := func(stride int) bool { return abs(stride) >= machine.Line }
	return c.along == len(c.index)-1 && c.length >= machine.Line && slices.ContainsFunc(last.axes[c.along].src, isFar)
}

// advance moves past the current piece, and reports whether another follows.
func (c *cutter) advance() bool {
	step := c.length
	for k, extent := range slices.Backward(c.region.Extents) {
		if !c.tangled.has(k) {
			continue
		}
		c.index[k] += step
		if c.index[k] < extent {
			return true
		}
		c.index[k] = 0
		step = 1
	}
	return false
}

// addPiece makes a strand of the longest straight piece that starts at the current index.
func (c *cutter) addPiece() {
	c.visit++
	c.length = 1
	if c.along >= 0 {
		c.length = c.region.Extents[c.along] - c.index[c.along]
	}
	v := c.variant()

	s := strand{shape: v.shape, dst: int(c.region.Target.Offset), reads: make([]read, len(v.leaves))}
	for k, i := range c.index {
		s.dst += int(i * c.region.Target.Strides[k])
	}
	slopes := make([]int, len(v.leaves))
	for k, leaf := range v.leaves {
		if leaf.Op != ir.Read {
			s.reads[k].at = c.constant(leaf)
			continue
		}
		at, size := c.trace(leaf.args[0]), int64(leaf.Buffer.Type.Size)
		c.failed = c.failed || uint64(at.value) >= uint64(leaf.Buffer.Len.Int)
		s.reads[k] = read{leaf.Buffer, at.value * size}
		slopes[k] = int(at.slope * size)
	}
	if c.length == 1 && v == c.last && c.index[c.along] > 0 && c.extendLast(&s) {
		return
	}
	c.last = v

	s.axes = slices.Clone(v.axes)
	if c.along >= 0 {
		s.axes[c.along].extent, s.axes[c.along].src = int(c.length), slopes
	}
	c.strands = append(c.strands, s)
}

// extendLast adds a piece of one index to the strand before it, if it continues that. So a table or
// an exclusive or gives its runs too.
func (c *cutter) extendLast(s *strand) bool {
	last := &c.strands[len(c.strands)-1]
	along := &last.axes[c.along]
	for k, r := range s.reads {
		moved := int(r.at - last.reads[k].at)
		if r.buffer == nil && moved != 0 || along.extent > 1 && moved != along.extent*along.src[k] {
			return false
		}
		if along.extent == 1 && r.buffer != nil && abs(moved) > abs(along.src[k]) && abs(moved) > r.buffer.Type.Size {
			return false // A jump starts a new run.
		}
	}
	for k, r := range s.reads {
		along.src[k] = int(r.at-last.reads[k].at) / along.extent
	}
	along.extent++
	return true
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
		a := axis{extent: int(extent), dst: int(c.region.Target.Strides[k]), src: make([]int, len(v.leaves))}
		if c.tangled.has(k) {
			a.extent = 1
		}
		for j, leaf := range v.leaves {
			if leaf.Op == ir.Read {
				a.src[j] = int(leaf.strides[k]) * leaf.Buffer.Type.Size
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
