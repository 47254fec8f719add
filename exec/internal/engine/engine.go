// Package engine runs the regions of a plan in memory.
//
// A region that only moves elements along strides goes to package strided. Any other is cut into
// tiles that fit the cache, and its expression becomes a list of vector kernels that compute one
// tile. The engine needs no certificate: whatever the expression and the data, it reads only inside
// the buffers, and an index that is not valid gives an arbitrary element.
package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/strided"
	"github.com/tlc/tlc/ir"
)

// Options say what a schedule may use, and what surrounds it.
type Options struct {
	Kernels   kernel.Set
	Threads   int  // the most goroutines to use; 0 means 1
	Footprint int  // bytes the whole job writes, when the regions are one part of it; 0: their own
	Cached    bool // the target is about to be read: no streaming stores
}

// An Output is a set of scheduled regions with one target. Several goroutines may use it at once.
type Output struct {
	copy   *strided.Copy // the strided regions, or nil
	from   []source      // what copy's nests read, or nil if they read only inputs
	sweeps []*sweep
	checks []*sweep
}

// A source is an input, or bytes that the program holds.
type source struct {
	input   int // or -1
	literal []byte
}

func (s source) bytes(inputs [][]byte) []byte {
	if s.input < 0 {
		return s.literal
	}
	return inputs[s.input]
}

// A job is what the regions of one output share while they are compiled.
type job struct {
	Options
	target   ir.Type
	literals map[*ir.Buffer][]byte
}

// Compile schedules regions whose targets are disjoint.
func Compile(target ir.Type, regions []ir.Region, o Options) (*Output, error) {
	j := &job{Options: o, target: target}
	if j.Footprint == 0 {
		for _, r := range regions {
			j.Footprint += product(r.Extents) * target.Size
		}
	}
	out := &Output{}
	for _, r := range regions {
		if _, _, copied := j.strided(r); copied && r.Valid.Is(1) {
			continue
		}
		if err := refuseUnbound(r); err != nil {
			return nil, err
		}
		out.checks = append(out.checks, j.checks(withinMaxRank(r))...)
	}
	if target.Size == 0 {
		return out, nil
	}
	weaves, regions := j.weaves(regions)
	for _, w := range weaves {
		out.sweeps = append(out.sweeps, j.woven(w)...)
	}
	var nests []strided.Nest
	var origins []origin
	for _, r := range regions {
		if from, nest, copied := j.strided(r); copied {
			nests, origins = append(nests, nest), append(origins, from)
		} else {
			out.sweeps = append(out.sweeps, j.sweeps(withinMaxRank(r))...)
		}
	}
	if len(nests) > 0 {
		out.from = j.number(nests, origins)
		out.copy = strided.ScheduleAll(nests, j.stridedOptions(j.Threads))
	}
	return out, nil
}

// refuseUnbound returns an error if r holds something that has no value at run time.
func refuseUnbound(r ir.Region) (err error) {
	ir.Walk(func(e *ir.Expr) {
		switch {
		case e.Op == ir.Name, e.Op > ir.Apply,
			e.Op == ir.Index && uint64(e.Int) >= uint64(len(r.Extents)),
			e.Op == ir.Read && e.Buffer.Len.Op != ir.Const,
			e.Op == ir.Apply && (e.From == ir.Opaque || e.To == ir.Opaque):
			err = fmt.Errorf("%v has no value in a region", e)
		}
	}, r.Valid, r.Value)
	return err
}

// number sets the Source of each nest, and returns the sources. If all are inputs, it numbers them
// as the caller does, so that running allocates nothing, and returns nil.
func (j *job) number(nests []strided.Nest, origins []origin) (sources []source) {
	if !slices.ContainsFunc(origins, func(o origin) bool { return o.buffer == nil || o.buffer.IsLiteral() }) {
		for i, from := range origins {
			nests[i].Source = from.buffer.Input
		}
		return nil
	}
	numbers := map[origin]int{}
	for i, from := range origins {
		if _, ok := numbers[from]; !ok {
			numbers[from] = len(sources)
			sources = append(sources, j.sourceOf(from))
		}
		nests[i].Source = numbers[from]
	}
	return sources
}

func (j *job) stridedOptions(threads int) strided.Options {
	return strided.Options{Kernels: j.Kernels, Threads: threads, Footprint: j.Footprint, Cached: j.Cached}
}

// An origin is where a strided region reads: a buffer, or else one constant.
type origin struct {
	buffer   *ir.Buffer
	constant int64
}

// strided returns r as a copy, if it is one.
func (j *job) strided(r ir.Region) (origin, strided.Nest, bool) {
	from := ir.Affine{}
	switch b := r.Value.Buffer; {
	case r.Value.Op == ir.Const:
		from.Strides = make([]int64, len(r.Extents))
	case r.Value.Op == ir.Read && b.Type.Size == j.target.Size && b.Type.BigEndian == j.target.BigEndian:
		var affine bool
		from, affine = ir.AffineOf(r.Value.Args[0], len(r.Extents))
		if !affine || !spanOf(from, r.Extents).within(b.Len.Int) {
			return origin{}, strided.Nest{}, false
		}
	default:
		return origin{}, strided.Nest{}, false
	}
	nest := strided.Nest{ElemSize: j.target.Size, DstOffset: int(r.Target.Offset), SrcOffset: int(from.Offset)}
	nest.Axes = make([]strided.Axis, len(r.Extents))
	for k, extent := range r.Extents {
		nest.Axes[k] = strided.Axis{Extent: int(extent), Dst: int(r.Target.Strides[k]), Src: int(from.Strides[k])}
	}
	return origin{r.Value.Buffer, r.Value.Int}, nest, true
}

func (j *job) sourceOf(from origin) source {
	b := from.buffer
	switch {
	case b == nil:
		return source{-1, encode(j.target, from.constant)}
	case !b.IsLiteral():
		return source{input: b.Input}
	case j.literals == nil:
		j.literals = map[*ir.Buffer][]byte{}
	}
	if j.literals[b] == nil {
		j.literals[b] = encode(b.Type, b.Values...)
	}
	return source{-1, j.literals[b]}
}

// encode stores the low bytes of each value as an element of t. A type wider than an int64 gets zeros.
func encode(t ir.Type, values ...int64) []byte {
	data := make([]byte, len(values)*t.Size)
	if t.Size > 8 {
		return data
	}
	flip := 0
	if t.BigEndian {
		flip = wordSize(t) - 1
	}
	for i, v := range values {
		for k := range t.Size {
			data[i*t.Size+(k^flip)] = byte(v >> (8 * k))
		}
	}
	return data
}

// wordSize returns the size of the parts of t that have a byte order.
func wordSize(t ir.Type) int {
	if t.Scalar.IsComplex() {
		return t.Size / 2
	}
	return t.Size
}

// Run writes the regions into dst. inputs is indexed by Buffer.Input, and holds at least each buffer's length.
func (o *Output) Run(ctx context.Context, dst []byte, inputs [][]byte) error {
	if o.copy != nil {
		sources := inputs
		if o.from != nil {
			sources = make([][]byte, len(o.from))
			for i, from := range o.from {
				sources[i] = from.bytes(inputs)
			}
		}
		if err := o.copy.Run(ctx, dst, sources...); err != nil {
			return err
		}
	}
	for _, s := range o.sweeps {
		if _, err := s.run(ctx, dst, inputs); err != nil {
			return err
		}
	}
	return nil
}

// An InvalidIndex reports an element whose index is out of range or, if Overflow, does not fit 64 bits.
type InvalidIndex struct {
	Flat     int64 // the position in the target
	Overflow bool
}

func (e *InvalidIndex) Error() string {
	if e.Overflow {
		return fmt.Sprintf("the index of element %d does not fit 64 bits", e.Flat)
	}
	return fmt.Sprintf("the index of element %d is out of range", e.Flat)
}

// Check returns an [*InvalidIndex] for the first element of the target at which the data of inputs
// makes an index invalid, if there is one.
func (o *Output) Check(ctx context.Context, inputs [][]byte) error {
	var first *InvalidIndex
	for _, s := range o.checks {
		found, err := s.run(ctx, nil, inputs)
		if err != nil {
			return err
		}
		first = earlier(first, found)
	}
	if first == nil {
		return nil
	}
	return first
}

func earlier(a, b *InvalidIndex) *InvalidIndex {
	if a == nil || b != nil && b.Flat < a.Flat {
		return b
	}
	return a
}

// String describes the schedules, one on each line.
func (o *Output) String() string {
	var lines []string
	for _, s := range o.checks {
		lines = append(lines, "check indices in "+s.String())
	}
	if o.copy != nil {
		lines = append(lines, o.copy.String())
	}
	for _, s := range o.sweeps {
		lines = append(lines, s.String())
	}
	return strings.Join(lines, "\n")
}

func product(extents []int64) int {
	n := 1
	for _, extent := range extents {
		n *= int(extent)
	}
	return n
}
