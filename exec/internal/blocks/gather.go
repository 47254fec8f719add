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

// gather copies the runs of f into data. It computes where each starts, and then reads them in the
// order of the input.
func (j *Job) gather(ctx context.Context, data []byte, free *arena, a access, f footprint, index *ir.Expr, buffers [][]byte) error {
	starts := project(ir.Region{
		Extents: f.size,
		Target:  ir.Affine{Strides: f.packed(1).Strides},
		Value:   index,
		Valid:   ir.Int(1),
	}, f.outer)
	// Written out, so that a bare read of a narrow table is widened rather than moved.
	starts.Value = &ir.Expr{Op: ir.Sub, Args: []*ir.Expr{starts.Value, ir.Int(f.lead)}}
	compiled, err := engine.Compile(ir.I64.Type(), []ir.Region{starts}, j.engineOptions(1, 0))
	if err != nil {
		return err
	}
	sorting := free.take(f.count * itemBytes)
	g := gathering{
		source: j.source(a), data: data, width: a.width(), run: f.run,
		starts: sorting[:8*f.count], order: counts(sorting[8*f.count : 12*f.count]), ends: counts(sorting[12*f.count:]),
		window: free.take(j.window),
	}
	if err := compiled.Run(ctx, g.starts, buffers); err != nil {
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

// A gathering is the runs of one tile, on their way from a source into data.
type gathering struct {
	source     *source
	data       []byte
	width, run int64
	starts     []byte // for each run, the element where it starts, as an int64
	order      counts // the runs, by bucket
	ends       counts // where each bucket ends in order
	window     []byte
}

// offset returns the byte where run n starts. A run that a where does not choose may lie anywhere,
// and is left out if it misses the source.
func (g *gathering) offset(n int, elements int64) (offset int64, inside bool) {
	start := int64(binary.LittleEndian.Uint64(g.starts[8*n:]))
	return start * g.width, -g.run < start && start < elements
}

// sort puts the runs into buckets of neighbours, by counting, and returns the number of buckets.
func (g *gathering) sort() int {
	runs, elements := len(g.starts)/8, g.source.size/g.width
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for n := range runs {
		if offset, inside := g.offset(n, elements); inside {
			low, high = min(low, offset), max(high, offset)
		}
	}
	if low > high {
		return 0
	}
	// A bucket is half a window wide, or wider if there would be more buckets than runs.
	shift := 0
	for 4<<shift <= len(g.window) || (high-low)>>shift >= int64(runs) {
		shift++
	}
	buckets := int((high-low)>>shift) + 1
	clear(g.ends[:4*buckets])
	for n := range runs {
		if offset, inside := g.offset(n, elements); inside {
			g.ends.next(int((offset - low) >> shift))
		}
	}
	total := 0
	for bucket := range buckets {
		size := g.ends.at(bucket)
		g.ends.set(bucket, total)
		total += size
	}
	for n := range runs {
		if offset, inside := g.offset(n, elements); inside {
			g.order.set(g.ends.next(int((offset-low)>>shift)), n)
		}
	}
	return buckets
}

// fetch reads the runs order[first:end]: with one call if they are close, else with one each.
func (g *gathering) fetch(ctx context.Context, first, end int) error {
	length := g.run * g.width
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for rank := first; rank < end; rank++ {
		offset, _ := g.offset(g.order.at(rank), 0)
		low, high = min(low, offset), max(high, offset+length)
	}
	together := end-first > 1 && high-low <= min(int64(len(g.window)), int64(end-first)*readCall)
	if together {
		if err := g.source.read(g.window[:high-low], low); err != nil {
			return err
		}
	}
	for rank := first; rank < end; rank++ {
		n := g.order.at(rank)
		offset, _ := g.offset(n, 0)
		run := g.data[int64(n)*length:][:length]
		if together {
			copy(run, g.window[offset-low:])
		} else if err := g.source.read(run, offset); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return ctx.Err()
}
