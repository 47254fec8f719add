package weave

import (
	"math/bits"
	"slices"

	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/ir"
)

const (
	// maxRank is the bits of an axisSet.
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

// strandsOf returns false if a region's addresses depend on data, or its pieces are too short.
func (b *builder) strandsOf(r ir.Region) ([]strand, bool) {
	if len(r.Extents) > maxRank {
		return nil, false
	}
	c := &cutter{builder: b, region: r}
	c.index = make([]int64, len(r.Extents))
	c.root = c.nodeOf(r.Value)
	c.visit++ // a new walk, in which no node has been visited
	if c.failed || !c.tangle(c.root) {
		return nil, false
	}
	c.along = bits.Len64(uint64(c.tangled)) - 1 // the innermost tangled axis, or -1

	// Give up as soon as the pieces turn out too short.
	allowance, perIndex := c.allowance()
	for covered, more := 0, true; more; more = c.advance() {
		c.addPiece()
		covered += int(c.length) * perIndex
		if c.failed || c.isScattered() || len(c.strands) > min(allowance+covered/shortestCall, maxStrands) {
			return nil, false
		}
	}

	// Kernels check no address, so that is done here.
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
		visits := maxNodes
		return !n.args[0].varies && c.addStrides(n.strides, n.args[0], 1, &visits)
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

// allowance returns how many strands may be short, and the elements that one tangled index stands for
// in a stretch of the target. Short strands are harmless if they will all be in one period.
func (c *cutter) allowance() (strands, perIndex int) {
	r := c.region
	span, repeats := int64(0), int64(1)
	perIndex = 1
	for k, extent := range r.Extents {
		switch {
		case c.tangled.has(k):
			span = max(span, extent*r.Target.Strides[k])
		case k > c.along:
			perIndex *= int(extent)
		default:
			repeats *= extent
		}
	}
	if repeats >= minRepeats && span <= int64(machine.Tuning.Period/c.target.Size) {
		return int(span) + 1, perIndex
	}
	return fewCalls, perIndex
}

// isScattered reports whether the last piece takes each element from another cache line. A staged
// view reads such a region better.
func (c *cutter) isScattered() bool {
	last := &c.strands[len(c.strands)-1]
	isFar := func(stride int) bool { return ints.Abs(stride) >= machine.Line }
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

	// Find where the piece starts. Tracing its addresses may shorten it further.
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
		c.failed = c.failed || at.value < 0 || at.value >= leaf.Buffer.Len.Int
		s.reads[k] = read{leaf.Buffer, at.value * size}
		slopes[k] = int(at.slope * size)
	}

	// A piece of one index may continue the last strand, if that is in the same row.
	if c.length == 1 && v == c.last && c.index[c.along] > 0 && c.extendLast(&s) {
		return
	}
	c.last = v

	s.axes = slices.Clone(v.axes)
	if c.along >= 0 {
		s.axes[c.along].extent = int(c.length)
		s.axes[c.along].src = slopes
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
		isOtherConstant := r.buffer == nil && moved != 0
		isOffLine := along.extent > 1 && moved != along.extent*along.src[k]
		// A second index sets the stride, unless it jumps further than an element or the traced slope.
		jumps := along.extent == 1 && r.buffer != nil && ints.Abs(moved) > max(ints.Abs(along.src[k]), r.buffer.Type.Size)
		if isOtherConstant || isOffLine || jumps {
			return false
		}
	}
	for k, r := range s.reads {
		along.src[k] = int(r.at-last.reads[k].at) / along.extent
	}
	along.extent++
	return true
}
