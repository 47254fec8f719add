package blocks

import (
	"context"

	"github.com/tlc/tlc/internal/sys/offheap"
	"github.com/tlc/tlc/ir"
)

// A part is a region with one of its expressions made ready for tiles.
type part struct {
	extents  []int64
	expr     *ir.Expr // access n reads the buffer numbered len(sources)+n
	accesses []access
	staged   bool // some access has an input that is not held
	placement
}

// maxSteadied bounds the accesses of a part that are tried as strided ones. Each try walks a whole
// index, which holds the indices of all the tables under it.
const maxSteadied = 128

func (j *Job) partOf(extents []int64, e *ir.Expr) *part {
	p := &part{extents: extents}
	p.expr, p.accesses = accessesOf(e, len(extents), len(j.sources))
	for n, a := range p.accesses {
		p.staged = p.staged || !j.source(a).held
		if !a.strided && n < maxSteadied {
			p.accesses[n] = a.steadied(extents, j.maxSpread)
		}
	}
	return p
}

func (j *Job) source(a access) *source { return &j.sources[a.buffer.Input] }

// scratchBytes returns the memory that stage takes for a tile of p.
func (j *Job) scratchBytes(p *part, size []int64) (bytes float64) {
	for _, a := range p.accesses {
		if j.source(a).held {
			continue
		}
		f := a.footprint(size, Gap)
		bytes += float64(f.count)*float64(a.pitch(f))*float64(a.width()) + lineSize
		if !a.strided {
			bytes += float64(f.count)*itemBytes + float64(j.window) + 2*lineSize
		}
	}
	return bytes
}

// An arena hands out the pieces of one worker's scratch memory.
type arena []byte

func (a *arena) take(n int64) []byte {
	piece := (*a)[:n:n]
	*a = (*a)[ceilDiv(n, lineSize)*lineSize:]
	return piece
}

// stage reads what a tile of p needs of the inputs that are not held. It returns p's expression
// in terms of the tile's own index, and the buffers that this reads.
func (j *Job) stage(ctx context.Context, scratch *offheap.Buffer, p *part, tile box) (*ir.Expr, [][]byte, error) {
	memory, err := scratch.Resize(int64(j.scratchBytes(p, tile.size)))
	if err != nil {
		return nil, nil, err
	}
	free := arena(memory)
	buffers := j.heldBuffers()
	index := tile.shifted()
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
		source := j.source(a)
		if source.held {
			reads[n] = a.buffer.At(localize(a.index))
			continue
		}
		f := a.footprint(tile.size, Gap)
		pitch := a.pitch(f)
		data := free.take(f.count * pitch * a.width())
		if a.strided {
			err = source.readRuns(data, f, a.origin+dot(a.slopes, tile.start), pitch, a.width())
		} else {
			err = j.gather(ctx, data, &free, a, f, localize(a.index), buffers)
		}
		if err != nil {
			return nil, nil, err
		}
		copied := &ir.Buffer{Name: a.buffer.Name, Input: len(buffers), Type: a.buffer.Type, Len: ir.Int(f.count * pitch)}
		reads[n], buffers = copied.At(ir.New(ir.Add, f.packed(pitch).Expr(), localize(a.jitter))), append(buffers, data)
	}
	return localize(p.expr), buffers, nil
}

func (j *Job) heldBuffers() [][]byte {
	buffers := make([][]byte, len(j.sources))
	for n, source := range j.sources {
		buffers[n] = source.data
	}
	return buffers
}

// readRuns copies a strided footprint into data.
func (s *source) readRuns(data []byte, f footprint, origin, pitch, width int64) error {
	for n, start := range f.starts(origin) {
		if err := s.read(data[n*pitch*width:][:f.run*width], start*width); err != nil {
			return err
		}
	}
	return nil
}

// regionOf returns the loop nest that stores a tile's value where target says.
func regionOf(tile box, target ir.Affine, value, valid *ir.Expr) ir.Region {
	target.Offset += dot(target.Strides, tile.start)
	return project(ir.Region{Extents: tile.size, Target: target, Value: value, Valid: valid}, longAxes(tile.size))
}
