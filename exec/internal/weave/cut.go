package weave

import (
	"math/bits"
	"slices"

	"github.com/tlc/tlc/exec/internal/affine"
	"github.com/tlc/tlc/exec/internal/frame"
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
		s := &c.strands[k]
		s.Axes = slices.DeleteFunc(s.Axes, func(a frame.Axis) bool { return a.Extent == 1 })
		if !staysInside(s) {
			return nil, false
		}
	}
	return c.strands, true
}

// staysInside reports whether every read of s stays inside its buffer.
func staysInside(s *strand) bool {
	var extents, slopes [maxRank]int64
	rank := len(s.Axes)
	for operand, start := range s.Values {
		buffer := s.Work.buffer(operand)
		if buffer == nil {
			continue
		}
		for k, a := range s.Axes {
			extents[k] = a.Extent
			slopes[k] = a.Slopes[operand]
		}
		low, high, fits := ir.Affine{Offset: start, Strides: slopes[:rank]}.Span(extents[:rank])
		if !fits || low < 0 || high > (buffer.Len.Int-1)*int64(buffer.Type.Size) {
			return false
		}
	}
	return true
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
		index := affine.Of(n.Args[0], len(c.index))
		n.strides = index.Strides
		for _, term := range index.Terms {
			c.tangled |= c.nodes[term.Expr].axes
		}
		return !n.args[0].varies
	case ir.Apply:
		return !slices.ContainsFunc(n.args, func(arg *node) bool { return !c.tangle(arg) })
	case ir.Where:
		c.tangled |= n.args[0].axes
		return !n.args[0].varies && c.tangle(n.args[1]) && c.tangle(n.args[2])
	}
	c.tangled |= n.axes
	return !n.varies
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
	isFar := func(slope int64) bool { return ints.Abs(slope) >= machine.Line }
	return c.along == len(c.index)-1 && c.length >= machine.Line && slices.ContainsFunc(last.Axes[c.along].Slopes, isFar)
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
	s := strand{Work: v, Offset: c.region.Target.Offset, Values: make([]int64, len(v.leaves))}
	for k, i := range c.index {
		s.Offset += i * c.region.Target.Strides[k]
	}
	slopes := make([]int64, len(v.leaves))
	for k, leaf := range v.leaves {
		if leaf.Op != ir.Read {
			s.Values[k] = c.constant(leaf)
			continue
		}
		index := c.trace(leaf.args[0])
		c.failed = c.failed || index.value < 0 || index.value >= leaf.Buffer.Len.Int
		size := int64(leaf.Buffer.Type.Size)
		s.Values[k] = index.value * size
		slopes[k] = index.slope * size
	}

	if c.continuesLast(&s) {
		c.extendLast(&s)
		return
	}
	s.Axes = slices.Clone(v.axes)
	if c.along >= 0 {
		s.Axes[c.along].Extent = c.length
		s.Axes[c.along].Slopes = slopes
	}
	c.strands = append(c.strands, s)
}

// continuesLast reports whether the current piece, which starts as s, is one index that continues the
// last strand. So a table or an exclusive or gives its runs too.
func (c *cutter) continuesLast(s *strand) bool {
	if c.length > 1 || len(c.strands) == 0 || c.index[c.along] == 0 {
		return false
	}
	last := &c.strands[len(c.strands)-1]
	if last.Work != s.Work {
		return false
	}

	along := last.Axes[c.along]
	for k, slope := range along.Slopes {
		buffer := s.Work.buffer(k)
		moved := s.Values[k] - last.Values[k]
		isOtherConstant := buffer == nil && moved != 0
		isOffLine := along.Extent > 1 && moved != along.Extent*slope
		// A second index sets the slope, unless it jumps further than an element or the traced slope.
		jumps := along.Extent == 1 && buffer != nil && ints.Abs(moved) > max(ints.Abs(slope), int64(buffer.Type.Size))
		if isOtherConstant || isOffLine || jumps {
			return false
		}
	}
	return true
}

// extendLast adds to the last strand the one index that starts as s.
func (c *cutter) extendLast(s *strand) {
	last := &c.strands[len(c.strands)-1]
	along := &last.Axes[c.along]
	for k := range along.Slopes {
		along.Slopes[k] = (s.Values[k] - last.Values[k]) / along.Extent
	}
	along.Extent++
}
