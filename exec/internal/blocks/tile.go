package blocks

import (
	"context"
	"slices"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/sys/offheap"
	"github.com/tlc/tlc/ir"
)

// A part is some expressions over a region's extents, made ready for tiles.
type part struct {
	extents  []int64
	exprs    []*ir.Expr // whose inputs are the accesses
	accesses []access
	placement
}

// isStaged reports whether a tile of p must first copy what it needs of some input.
func (p *part) isStaged() bool {
	return slices.ContainsFunc(p.accesses, func(a access) bool { return !a.source.held })
}

// maxSteadied bounds the accesses of a part that are tried as strided ones. Each try walks a whole
// index, which holds the indices of all the tables under it.
const maxSteadied = 128

func (j *Job) partOf(extents []int64, exprs ...*ir.Expr) *part {
	p := &part{extents: extents}
	p.exprs, p.accesses = accessesOf(len(extents), exprs...)
	for n, a := range p.accesses {
		a.source = &j.sources[a.buffer.Input]
		if !a.strided && n < maxSteadied {
			a = a.steadied(extents, j.maxSpread)
		}
		p.accesses[n] = a
	}
	return p
}

// scratchBytes returns the memory that stage takes for a tile of p.
func (j *Job) scratchBytes(p *part, size []int64) (bytes float64) {
	for _, a := range p.accesses {
		if a.source.held {
			continue
		}
		r := a.runs(size, a.source.gap)
		bytes += float64(r.count)*float64(a.pitch(r))*float64(a.width()) + lineSize
		if !a.strided {
			bytes += float64(r.count)*itemBytes + float64(j.window) + 2*lineSize
		}
	}
	return bytes
}

// An arena hands out the pieces of one worker's scratch memory.
type arena []byte

func (a *arena) take(n int64) []byte {
	piece := (*a)[:n:n]
	*a = (*a)[grid.CeilDiv(n, lineSize)*lineSize:]
	return piece
}

// stage reads what a tile of p needs of the inputs that are not held. It returns p's expressions
// in terms of the tile's own index, and the buffers that they read.
func (j *Job) stage(ctx context.Context, scratch *offheap.Buffer, p *part, tile grid.Box) ([]*ir.Expr, [][]byte, error) {
	memory, err := scratch.Resize(int64(j.scratchBytes(p, tile.Size)))
	if err != nil {
		return nil, nil, err
	}

	// reads[n] is what access n becomes. The index of an access uses only earlier ones.
	index := shifted(tile)
	reads := make([]*ir.Expr, len(p.accesses))
	s := staging{Job: j, tile: tile, free: memory}
	s.localize = ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		switch {
		case e.Op == ir.Index:
			return index[e.Int]
		case readsInput(e):
			return reads[e.Buffer.Input]
		}
		return e
	})

	// Parts that are not staged all read the job's buffers, so they can be run together. A staged one
	// has a buffer for each access, since the job may have thousands of inputs.
	isStaged := p.isStaged()
	if !isStaged {
		s.buffers = j.held
	}
	for n, a := range p.accesses {
		switch {
		case !isStaged:
			reads[n] = a.buffer.At(s.localize(a.index))
		case a.source.held:
			reads[n] = s.bufferOf(a, a.source.data, a.buffer.Len.Int).At(s.localize(a.index))
		default:
			reads[n], err = s.copyIn(ctx, a)
			if err != nil {
				return nil, nil, err
			}
		}
	}

	local := make([]*ir.Expr, len(p.exprs))
	for n, e := range p.exprs {
		local[n] = s.localize(e)
	}
	return local, s.buffers, nil
}

// A staging is a tile whose inputs are being read.
type staging struct {
	*Job
	tile     grid.Box
	free     arena
	buffers  [][]byte
	localize func(*ir.Expr) *ir.Expr // restates an expression of the part for the tile
}

// bufferOf adds the buffer in which the tile finds an access's elements.
func (s *staging) bufferOf(a access, data []byte, elements int64) *ir.Buffer {
	s.buffers = append(s.buffers, data)
	return &ir.Buffer{Name: a.buffer.Name, Input: len(s.buffers) - 1, Type: a.buffer.Type, Len: ir.Int(elements)}
}

// copyIn copies the runs of an access into scratch memory, and returns the read of that copy.
func (s *staging) copyIn(ctx context.Context, a access) (_ *ir.Expr, err error) {
	r := a.runs(s.tile.Size, a.source.gap)
	pitch := a.pitch(r)
	data := s.free.take(r.count * pitch * a.width())
	if a.strided {
		err = a.source.readRuns(data, r, a.origin+grid.Dot(a.slopes, s.tile.Start), pitch, a.width())
	} else {
		err = s.gather(ctx, data, a, r)
	}

	position := ir.New(ir.Add, r.packed(pitch).Expr(), s.localize(a.jitter))
	if a.guarded {
		position = ir.New(ir.Where, ir.Within(s.localize(a.index), a.buffer.Len), position, ir.Int(0))
	}
	return s.bufferOf(a, data, r.count*pitch).At(position), err
}
