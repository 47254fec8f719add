package tiled

import (
	"fmt"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/internal/interval"
)

// minRunBytes is the shortest run worth gathering whole if the tile must then be transposed.
const minRunBytes = 16

// run returns those of the affine axes along which r reads consecutive elements, and their order from
// the innermost.
func (c *compiler) run(r read, affine axisSet) (axes axisSet, order []axisSet) {
	strides := c.laneStrides(r.index)
	for {
		k := slices.Index(strides, int64(c.count(axes)))
		if k < 0 || !affine.has(k) {
			return axes, order
		}
		axes |= axis(k)
		order = append(order, axis(k))
	}
}

// A gather reads a tile as rows of columns of runs. A run is consecutive in the buffer. Rows and
// columns have a table of offsets each, which is less to compute than one for the whole tile.
type gather struct {
	read
	base            drift
	rows, columns   value
	count, runBytes int
}

func (c *compiler) gather(r read, affine axisSet) value {
	// A short run is not worth keeping if the tile must then be transposed.
	all := r.index.axes()
	run, order := c.run(r, affine)
	if run.last() != all.last() && c.count(run)*r.size < minRunBytes {
		run, order = 0, nil
	}

	// The columns are inner axes: enough for a call, and all that share a term with them.
	rows, columns := all&^run, axisSet(0)
	straddles := func(t term) bool { return t.axes&rows != 0 && t.axes&columns != 0 }
	for rows != 0 && (c.count(columns) < callLanes || slices.ContainsFunc(r.index.terms, straddles)) {
		columns |= axis(rows.last())
		rows &^= columns
	}
	g := &gather{read: r, count: c.count(rows | columns), runBytes: c.count(run) * r.size}
	var within sum
	within, g.base, g.rows = c.starts(r, rows, columns|run)
	within, _ = within.split(func(t term) bool { return t.axes&columns != 0 })

	// The step writes rows of columns of runs.
	order = append(order, columns, rows)
	slices.Reverse(order)
	result := value{size: r.size, axes: all, strides: c.layout(order...)}

	n := c.lookUp(g, within)
	if n == nil {
		g.columns = c.dense(c.total(within), columns)
		n = c.byOffsets(g)
		n.demand = c.gatherDemand(g, within.bounds())
	}
	result.node = c.add(n)
	return result
}

// gatherDemand returns what to prefetch for a gather whose columns have offsets in a span. Columns that
// lie close together are one piece. Others go one by one, but only from beyond the caches.
func (c *compiler) gatherDemand(g *gather, span interval.Range) *demand {
	reach, touched := uint64(span.High-span.Low), c.count(g.columns.axes)*(g.runBytes+machine.Line)
	switch {
	case reach < uint64(touched/g.size):
		return c.demand(g.read, g.base, g.rows, pieces{[]int{int(span.Low) * g.size}, int(reach)*g.size + g.runBytes})
	case g.rows.node == c.integer(0).node && g.elements*g.size >= machine.Tuning.Stream:
		return c.demand(g.read, g.base, g.columns, pieces{[]int{0}, g.runBytes})
	}
	return nil
}

// byOffsets returns the step that gathers by g's tables of offsets.
func (c *compiler) byOffsets(g *gather) *node {
	r, n := g.read, g.node(g.count*g.runBytes)
	copyRuns := vector.Runs(c.Kernels, r.size, g.runBytes/r.size, r.inRange)
	repeats := c.Kernels.Generates() && r.inRange && g.columns.loops == 0 && product(c.counts)*c.count(g.rows.axes) >= machine.Tuning.ShuffleRows
	n.gather = g
	n.fill = func(f *frame, dst []byte) {
		src, first, offsets := r.data(f), g.base.at(f), f.integers(g.columns)
		if repeats && !f.warm {
			f.shuffles[n.id] = c.shuffle(offsets, r.size, g.runBytes)
		}
		for i, row := range f.integers(g.rows) {
			to := dst[i*len(offsets)*g.runBytes:]
			if shuffle := f.shuffles[n.id]; shuffle != nil {
				f.streams = append(f.streams[:0], unsafe.Pointer(&src[int(first+row+offsets[0])*r.size]))
				shuffle.Run(unsafe.Pointer(&to[0]), f.streams, 1)
			} else {
				copyRuns(to, src, first+row, offsets)
			}
		}
	}
	return n
}

func (g *gather) node(bytes int) *node {
	return &node{
		name: fmt.Sprintf("gather %d bytes at a time", g.runBytes), args: []*node{g.rows.node, g.columns.node},
		loops: g.base.loops, bytes: bytes,
	}
}

// positions returns the step that moves nothing, but lists the byte at which each run starts.
func (g *gather) positions() *node {
	n := g.node(g.count * bits.UintSize / 8)
	n.fill = func(f *frame, dst []byte) {
		list, first := vector.Elements[int](dst)[:0], g.base.at(f)
		for _, row := range f.integers(g.rows) {
			for _, column := range f.integers(g.columns) {
				list = append(list, int(first+row+column)*g.size)
			}
		}
	}
	return n
}

// shuffle returns a kernel that permutes a row in registers, if that is faster than moving each of its
// runs. The offsets are those of the runs, in elements, and the kernel's stream starts at the first.
func (c *compiler) shuffle(offsets []int64, size, runBytes int) *vector.Kernel {
	if len(offsets)*runBytes > machine.Tuning.Period {
		return nil
	}
	pattern := make([]int, len(offsets))
	for i, offset := range offsets {
		pattern[i] = int(offset-offsets[0]) * size
	}
	k := vector.Permutation(c.Kernels, runBytes, pattern, 0)
	if k == nil || k.Cycles() > float64(machine.Line/runBytes) {
		return nil
	}
	return k
}
