package blocks

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"

	"github.com/tlc/tlc/exec/internal/engine"
	"github.com/tlc/tlc/ir"
)

const (
	// itemBytes is the memory that sorting one run takes: its start, its rank, and a bucket.
	itemBytes = 8 + 4 + 4
	// maxWindow is the most that a gather reads at once; it should stay in cache.
	maxWindow = 256 << 10
	// maxTile keeps the number of a tile's runs within 32 bits.
	maxTile = math.MaxUint32
)

// gather copies some runs into data. It computes where each starts, and then reads them in the
// order of the input.
func (s *staging) gather(ctx context.Context, data []byte, a access, r runs) error {
	starts := project(ir.Region{
		Extents: r.size,
		Target:  ir.Affine{Strides: r.packed(1).Strides},
		Value:   startOf(s.localize(a.index), r),
		Valid:   ir.Int(1),
	}, r.outer)
	sorting := s.free.take(r.count * itemBytes)
	g := gathering{
		source:   a.source,
		data:     data,
		width:    a.width(),
		length:   r.length,
		elements: a.buffer.Len.Int,
		starts:   sorting[:8*r.count],
		order:    counts(sorting[8*r.count : 12*r.count]),
		ends:     counts(sorting[12*r.count:]),
		window:   s.free.take(s.window),
	}
	if err := s.computeStarts(ctx, g.starts, starts, s.buffers); err != nil {
		return err
	}

	first := 0
	for bucket := range g.sort() {
		end := g.ends.at(bucket)
		if err := g.fetch(ctx, first, end); err != nil {
			return err
		}
		first = end
	}
	return nil
}

// startOf returns where a run starts, from the index of its element 0.
func startOf(index *ir.Expr, r runs) *ir.Expr { return ir.New(ir.Sub, index, ir.Int(r.lead)) }

// computeStarts stores the integers of a region as int64s.
func (j *Job) computeStarts(ctx context.Context, starts []byte, r ir.Region, buffers [][]byte) error {
	// A region whose value is a bare read would move the table's bytes.
	if r.Value.Op == ir.Read && r.Value.Buffer.Type != ir.I64.Type() {
		r.Value = &ir.Expr{Op: ir.Apply, Func: ir.Cast, From: r.Value.Buffer.Type.Scalar, To: ir.I64, Args: []*ir.Expr{r.Value}}
	}
	compiled, err := engine.Compile(ir.I64.Type(), []ir.Region{r}, j.engineOptions(1, 0))
	if err != nil {
		return err
	}
	return compiled.Run(ctx, starts, buffers)
}

// gatherCost returns the time that a tile takes to gather some runs: it reads each, or else scans the input.
func (a access) gatherCost(r runs) float64 {
	count := float64(r.count)
	return count*(float64(r.length*a.width())+itemCost) + min(count*readCall, float64(a.source.size))
}

// counts is an array of 32-bit numbers in scratch memory.
type counts []byte

func (c counts) at(n int) int  { return int(binary.LittleEndian.Uint32(c[4*n:])) }
func (c counts) set(n, to int) { binary.LittleEndian.PutUint32(c[4*n:], uint32(to)) }

// next adds 1 to entry n, and returns what it was.
func (c counts) next(n int) int {
	was := c.at(n)
	c.set(n, was+1)
	return was
}

// accumulate replaces each entry by the sum of those before it.
func (c counts) accumulate() {
	total := 0
	for n := range len(c) / 4 {
		count := c.at(n)
		c.set(n, total)
		total += count
	}
}

// A gathering is the runs of one tile, on their way from a source into data.
type gathering struct {
	source        *source
	data          []byte
	width, length int64  // of an element in bytes, and of a run in elements
	elements      int64  // of the source
	starts        []byte // for each run, the element where it starts, as an int64
	order         counts // the runs, by bucket
	ends          counts // where each bucket ends in order
	window        []byte
}

// offset returns the byte where run n starts. A run that a where does not choose may lie anywhere,
// and is left out if it misses the source.
func (g *gathering) offset(n int) (offset int64, inside bool) {
	start := int64(binary.LittleEndian.Uint64(g.starts[8*n:]))
	return start * g.width, -g.length < start && start < g.elements
}

// sort puts the runs into buckets of neighbours, by counting, and returns the number of buckets.
func (g *gathering) sort() int {
	count := len(g.starts) / 8
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for n := range count {
		if offset, inside := g.offset(n); inside {
			low, high = min(low, offset), max(high, offset)
		}
	}
	if low > high {
		return 0
	}
	// A bucket is half a window wide, or wider if there would be more buckets than runs.
	shift := 0
	for 4<<shift <= len(g.window) || (high-low)>>shift >= int64(count) {
		shift++
	}
	buckets := int((high-low)>>shift) + 1

	// Count each bucket's runs, turn the counts into first ranks, and hand those out.
	clear(g.ends[:4*buckets])
	for n := range count {
		if offset, inside := g.offset(n); inside {
			g.ends.next(int((offset - low) >> shift))
		}
	}
	g.ends[:4*buckets].accumulate()
	for n := range count {
		if offset, inside := g.offset(n); inside {
			g.order.set(g.ends.next(int((offset-low)>>shift)), n)
		}
	}
	return buckets
}

// fetch reads the runs order[first:end]: with one call if they are close, else with one each.
func (g *gathering) fetch(ctx context.Context, first, end int) error {
	length := g.length * g.width
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for rank := first; rank < end; rank++ {
		offset, _ := g.offset(g.order.at(rank))
		low, high = min(low, offset), max(high, offset+length)
	}
	// In a chunked array, the holes between the runs may hide whole chunks.
	areClose := high-low <= min(int64(len(g.window)), int64(end-first)*readCall)
	together := end-first > 1 && areClose && g.source.chunks == nil
	if together {
		if err := g.source.read(g.window[:high-low], low); err != nil {
			return err
		}
	}
	for rank := first; rank < end; rank++ {
		n := g.order.at(rank)
		offset, _ := g.offset(n)
		run := g.data[int64(n)*length:][:length]
		if together {
			copy(run, g.window[offset-low:])
		} else if err := cmp.Or(g.source.read(run, offset), ctx.Err()); err != nil {
			return err
		}
	}
	return ctx.Err()
}
