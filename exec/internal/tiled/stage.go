package tiled

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/exec/internal/strided"
	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/ir"
)

// A staging reads a reshaped index with two strided copies instead of a gather. Each tile covers an
// interval of the flat index. That interval is copied into a stage, where the tile is a strided view.
type staging struct {
	*reshaped
	read     *ir.Expr
	tops     interval.Range // the values of the top digit
	channels axisSet        // inner axes that flat ignores; each element of the stage holds all of theirs
	tile     []int64
}

// minStagedRun is the shortest piece of memory, in bytes, with which staging beats a gather.
const minStagedRun = 16

// stageBytes returns the size of a stage for a pitch: it makes runs of its size over the pitch.
func (j *Job) stageBytes(pitch float64) float64 {
	most := machine.Tuning.Stage
	if pitch*2*machine.Line > float64(most) && !j.Frugal {
		most = machine.Tuning.MaxStage
	}
	wanted := max(pitch*float64(machine.Tuning.DstRun), float64(machine.Tuning.Tile))
	return min(wanted, float64(most))
}

// newStaging returns the staging of a Read, or nil if there is none or it would not pay.
func (j *Job) newStaging(e *ir.Expr, extents []int64, widest int) *staging {
	if int(e.Buffer.Len.Int)*e.Buffer.Type.Size < machine.Tuning.MinStaged {
		return nil
	}
	r := findDigits(e.Args[0], extents)
	if r == nil || len(r.chain) == 0 {
		return nil
	}
	s := &staging{reshaped: r, read: e, tile: slices.Repeat([]int64{1}, len(extents))}
	innermost := len(extents) - 1
	for ; !slices.Contains(r.chain, innermost); innermost-- {
		if r.flat.Strides[innermost] != 0 {
			return nil
		}
		s.channels |= axis(innermost)
		s.tile[innermost] = extents[innermost]
	}
	flats := spanOf(r.flat, extents)
	s.tops, _ = bound(ir.Div, flats, interval.Exactly(r.digits[len(r.digits)-1].place))
	if flats == interval.Anything || !s.reach(extents).Within(e.Buffer.Len.Int) {
		return nil
	}

	// An interval of pitch*n positions makes runs of n elements in both the source and the target.
	closest := slices.MinFunc(r.digits, func(a, b digit) int { return cmp.Compare(ints.Abs(a.stride), ints.Abs(b.stride)) })
	pitch := float64(max(closest.place, ints.Abs(r.flat.Strides[innermost])))
	bytes := float64(product(s.tile) * widest)
	length := j.stageBytes(pitch)
	if length < pitch*max(minStagedRun, bytes) {
		return nil
	}
	for _, k := range r.chain {
		fitting := int64(length/bytes) / ints.Abs(r.flat.Strides[k])
		s.tile[k] = extents[k]
		if fitting < extents[k] {
			s.tile[k] = 1 << bits.Len64(uint64(fitting/2))
			break
		}
	}
	return s
}

// values returns the values that digit j takes.
func (s *staging) values(j int) interval.Range {
	if j == len(s.digits)-1 {
		return s.tops
	}
	return interval.Range{Low: 0, High: s.digits[j+1].place/s.digits[j].place - 1}
}

// reach bounds the source positions of all the digits' values, of which the stage may hold any.
func (s *staging) reach(extents []int64) interval.Range {
	reach := spanOf(s.rest, extents)
	for j, d := range s.digits {
		part, _ := bound(ir.Mul, s.values(j), interval.Exactly(d.stride))
		reach, _ = bound(ir.Add, reach, part)
	}
	return reach
}

// source returns what the digits of a flat index add to the source position.
func (s *staging) source(flat int64) (at int64) {
	for _, d := range slices.Backward(s.digits) {
		value, _ := ir.Fold(ir.Div, flat, d.place)
		at += value * d.stride
		flat -= value * d.place
	}
	return at
}

// stage returns the view of a tile in its stage. The stage is filled in bands: a band is some
// consecutive values of one digit, with all values of the lower ones.
func (c *compiler) stage(r read, s *staging) value {
	// Choose the digit for the bands: the highest that cuts the interval into several.
	flat, rest := c.affine(s.flat), c.affine(s.rest)
	lanes, _ := flat.split(term.isLane)
	span := lanes.bounds()
	level := len(s.digits) - 1
	for level > 0 && s.digits[level].place > (span.High-span.Low)/8 {
		level--
	}
	place, values := s.digits[level].place, s.values(level)
	height := min((span.High-span.Low)/place+2, values.High-values.Low+1)

	// A band is one strided copy, with an axis for each digit up to that one.
	channels := int64(c.count(s.channels))
	band := c.nest(value{size: r.size, strides: c.laneStrides(rest)}, s.channels&c.lanes, c.layout(s.channels))
	for j, d := range s.digits[:level+1] {
		extent := height
		if j < level {
			extent = s.values(j).High + 1
		}
		band.Axes = append(band.Axes, strided.Axis{Extent: int(extent), Dst: int(d.place * channels), Src: int(d.stride)})
	}
	for _, a := range band.Axes {
		band.SrcOffset -= min(a.Src, 0) * (a.Extent - 1)
	}
	load := c.intoTile(band, true)

	// Bands all have one height, so they can stick out of the interval at both ends.
	margin := height * place
	origin, base := flat.drift(), rest.drift()
	n := &node{name: "stage a reshaped view", loops: origin.loops | base.loops, bytes: int((span.High-span.Low+2*margin)*channels) * r.size}
	n.fill = func(f *frame, dst []byte) {
		low, high := origin.at(f)+span.Low, origin.at(f)+span.High
		for next, _ := ir.Fold(ir.Div, low, place); next*place <= high; {
			// A band must not pass the digit's last value.
			value, _ := ir.Fold(ir.Mod, next-values.Low, values.High-values.Low+1)
			first := min(next, next-value+values.High-values.Low+1-height)
			from := int(base.at(f)+s.source(first*place)) - band.SrcOffset
			load.Move(dst[int((margin+first*place-low)*channels)*r.size:], r.data(f)[from*r.size:])
			next = first + height
		}
	}

	// In the stage, the flat index is the position.
	strides := c.layout(s.channels & c.lanes)
	for k, stride := range c.laneStrides(lanes) {
		strides[k] += stride * channels
	}
	return value{node: c.add(n), size: r.size, axes: lanes.axes() | s.channels&c.lanes, strides: strides, offset: (margin - span.Low) * channels}
}
