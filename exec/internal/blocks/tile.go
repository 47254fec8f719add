package blocks

import (
	"context"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/sys/offheap"
	"github.com/tlc/tlc/ir"
)

// A part is some expressions over a region's extents, made ready for tiles.
type part struct {
	extents  []int64
	exprs    []*ir.Expr // in which access n reads the buffer numbered len(sources)+n
	accesses []access
	staged   bool // some access has an input that is not held
	placement
}

// maxSteadied bounds the accesses of a part that are tried as strided ones. Each try walks a whole
// index, which holds the indices of all the tables under it.
const maxSteadied = 128

func (j *Job) partOf(extents []int64, exprs ...*ir.Expr) *part {
	p := &part{extents: extents}
	p.exprs, p.accesses = accessesOf(len(extents), len(j.sources), exprs...)
	for n, a := range p.accesses {
		a.source = &j.sources[a.buffer.Input]
		p.staged = p.staged || !a.source.held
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
	free := arena(memory)

	// Parts that are not staged all read the job's buffers, so they can be run together. A staged one
	// has a buffer for each access, since the job may have thousands of inputs.
	var buffers [][]byte
	if !p.staged {
		buffers = j.held
	}
	bufferFor := func(a access, data []byte, elements int64) *ir.Buffer {
		buffers = append(buffers, data)
		return &ir.Buffer{Name: a.buffer.Name, Input: len(buffers) - 1, Type: a.buffer.Type, Len: ir.Int(elements)}
	}

	// reads[n] is what access n becomes. The index of an access uses only earlier ones.
	index := shifted(tile)
	reads := make([]*ir.Expr, len(p.accesses))
	localize := ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		switch {
		case e.Op == ir.Index:
			return index[e.Int]
		case e.Op == ir.Read && !e.Buffer.IsLiteral():
			return reads[e.Buffer.Input-len(j.sources)]
		}
		return e
	})

	for n, a := range p.accesses {
		if a.source.held {
			buffer := a.buffer
			if p.staged {
				buffer = bufferFor(a, a.source.data, a.buffer.Len.Int)
			}
			reads[n] = buffer.At(localize(a.index))
			continue
		}
		// Copy the access's runs into scratch memory, and have it read the copy.
		r := a.runs(tile.Size, a.source.gap)
		pitch := a.pitch(r)
		data := free.take(r.count * pitch * a.width())
		if a.strided {
			err = a.source.readRuns(data, r, a.origin+grid.Dot(a.slopes, tile.Start), pitch, a.width())
		} else {
			err = j.gather(ctx, data, &free, a, r, localize(a.index), buffers)
		}
		if err != nil {
			return nil, nil, err
		}
		reads[n] = bufferFor(a, data, r.count*pitch).At(ir.New(ir.Add, r.packed(pitch).Expr(), localize(a.jitter)))
	}

	local := make([]*ir.Expr, len(p.exprs))
	for n, e := range p.exprs {
		local[n] = localize(e)
	}
	return local, buffers, nil
}

// readRuns copies the runs of a strided access into data.
func (s *source) readRuns(data []byte, r runs, origin, pitch, width int64) error {
	// A chunked array finds a series of short runs much faster together than one by one.
	series, stride := int64(1), int64(0)
	if last := len(r.outer) - 1; s.chunks != nil && last >= 0 && pitch == r.length {
		series, stride = r.size[r.outer[last]], r.strides[r.outer[last]]
		r.outer = r.outer[:last]
		r.count /= series
	}

	runBytes := r.length * width
	for n, start := range r.starts(origin) {
		target := data[n*series*pitch*width:][:series*runBytes]
		if series > 1 {
			if box, ok := s.chunks.BoxOf(start*width, runBytes, stride*width, series); ok {
				if err := s.chunks.ReadBox(box, target); err != nil {
					return s.named(err)
				}
				continue
			}
		}
		for k := range series {
			if err := s.read(target[k*runBytes:][:runBytes], (start+k*stride)*width); err != nil {
				return err
			}
		}
	}
	return nil
}
