package codec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/grid"
)

// A Pipeline is how a chunk of some shape becomes bytes: its axes are put in another order, its
// elements are laid out or it is cut into smaller chunks, and the result is compressed.
type Pipeline struct {
	Shape []int64
	Width int64
	// Order makes the chunk's axis Order[k] the stored axis k. It is nil if nothing moves.
	Order     []int
	BigEndian bool
	Sharding  *Sharding // if it is set, it has the say on the byte order
	Chain     Chain
}

const (
	// maxCodecs bounds a list of codecs, each of which may make a chunk a little larger.
	maxCodecs = 8
	// maxNesting bounds shards within shards.
	maxNesting = 4
)

// NewPipeline reads version 3's list of codecs, for chunks of a shape and elements of a width.
func NewPipeline(specs []Spec, shape []int64, width int64) (*Pipeline, error) {
	return newPipeline(specs, shape, width, 0)
}

func newPipeline(specs []Spec, shape []int64, width int64, depth int) (*Pipeline, error) {
	if len(specs) > maxCodecs || depth > maxNesting {
		return nil, fmt.Errorf("the codecs pass the limits of %d in a list and %d levels of shards", maxCodecs, maxNesting)
	}
	p := &Pipeline{Shape: shape, Width: width}
	laidOut := false
	for _, spec := range specs {
		var err error
		switch {
		case !laidOut && spec.Name == "transpose":
			err = p.transpose(spec)
		case !laidOut && spec.Name == "bytes":
			laidOut = true
			err = p.setByteOrder(spec)
		case !laidOut && spec.Name == "sharding_indexed":
			laidOut = true
			p.Sharding, err = newSharding(spec, p.stored(p.Shape), width, depth)
		default:
			err = p.Append(spec)
			if err == nil && !laidOut {
				err = fmt.Errorf("the codec %q comes before the codec \"bytes\"", spec.Name)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if !laidOut {
		return nil, errors.New(`the codecs lack "bytes"`)
	}
	return p, nil
}

// Append adds a codec from bytes to bytes.
func (p *Pipeline) Append(spec Spec) error {
	c, err := newCodec(spec, int(p.Width))
	if err != nil {
		return err
	}
	if len(p.Chain) == maxCodecs {
		return fmt.Errorf("there are more codecs than the limit of %d", maxCodecs)
	}
	p.Chain = append(p.Chain, c)
	return nil
}

func (p *Pipeline) setByteOrder(spec Spec) error {
	endian := spec.Configuration["endian"]
	if endian != nil && endian != "big" && endian != "little" {
		return fmt.Errorf("the byte order %v is unknown", endian)
	}
	p.BigEndian = endian == "big"
	return nil
}

// transpose adds a permutation to the order. Early writers gave it as "C" or "F".
func (p *Pipeline) transpose(spec Spec) error {
	settings := struct{ Order []int }{identity(len(p.Shape))}
	switch spec.Configuration["order"] {
	case "C":
	case "F":
		slices.Reverse(settings.Order)
	default:
		settings.Order = nil
		if err := spec.Into(&settings); err != nil {
			return err
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(settings.Order)), identity(len(p.Shape))) {
		return fmt.Errorf("the order %v is not a permutation of %d axes", settings.Order, len(p.Shape))
	}
	if p.Order != nil {
		for k, axis := range settings.Order {
			settings.Order[k] = p.Order[axis]
		}
	}
	p.Order = settings.Order
	if slices.IsSorted(p.Order) {
		p.Order = nil
	}
	return nil
}

// ColumnMajor makes the first axis of a stored chunk vary fastest.
func (p *Pipeline) ColumnMajor() {
	if len(p.Shape) > 1 {
		p.Order = identity(len(p.Shape))
		slices.Reverse(p.Order)
	}
}

func identity(rank int) []int {
	order := make([]int, rank)
	for k := range order {
		order[k] = k
	}
	return order
}

// stored returns a list with an entry for each axis in the order of storage.
func (p *Pipeline) stored(list []int64) []int64 {
	permuted := slices.Clone(list)
	for k, axis := range p.Order {
		permuted[k] = list[axis]
	}
	return permuted
}

// Innermost returns the pipeline of the smallest chunks.
func (p *Pipeline) Innermost() *Pipeline {
	for p.Sharding != nil {
		p = p.Sharding.Inner
	}
	return p
}

// Bytes returns the size of a decoded chunk.
func (p *Pipeline) Bytes() int64 { return grid.Volume(p.Shape) * p.Width }

// Bound is more than a sound encoder makes of a chunk.
func (p *Pipeline) Bound() int64 { return int64(p.Chain.bound(int(p.laidOutBound()))) }

// laidOutBound bounds a chunk before the chain is applied.
func (p *Pipeline) laidOutBound() int64 {
	if p.Sharding == nil {
		return p.Bytes()
	}
	return p.Sharding.Bound()
}

// Scratch returns the bytes of scratch that it takes to encode or decode a chunk.
func (p *Pipeline) Scratch() int64 {
	bytes := int64(p.Chain.scratch(int(p.laidOutBound())))
	if p.Order != nil {
		bytes += p.Bytes()
	}
	if p.Sharding != nil {
		bytes += p.laidOutBound() + p.Sharding.Inner.Bytes() + p.Sharding.Inner.Scratch()
	}
	return bytes
}

// Decode fills data with a chunk, in row-major order. Parts that a shard lacks get the element fill.
func (p *Pipeline) Decode(data, encoded, fill, scratch []byte) error {
	if p.Order == nil {
		return p.decodeStored(data, encoded, fill, scratch)
	}
	stored, scratch := Take(scratch, len(data))
	stored = stored[:len(data)]
	if err := p.decodeStored(stored, encoded, fill, scratch); err != nil {
		return err
	}
	chunk := grid.Whole(p.Shape)
	source := grid.Whole(p.stored(p.Shape)).Dense(stored, p.Width)
	for k, stride := range slices.Clone(source.Strides) {
		source.Strides[p.Order[k]] = stride
	}
	grid.Copy(chunk.Dense(data, p.Width), source, chunk, p.Width)
	return nil
}

// decodeStored is Decode, but leaves the axes in the order of storage.
func (p *Pipeline) decodeStored(data, encoded, fill, scratch []byte) error {
	if p.Sharding == nil {
		return p.Chain.fill(data, encoded, scratch)
	}
	limit := int(p.laidOutBound())
	shard, scratch := Take(scratch, limit)
	shard, err := p.Chain.decode(shard, encoded, limit, scratch)
	if err != nil {
		return err
	}
	return p.Sharding.decode(data, shard, fill, scratch)
}

// Specs returns version 3's list of codecs for a pipeline that moves no axes.
func (p *Pipeline) Specs() []Spec {
	endian := "little"
	if p.BigEndian {
		endian = "big"
	}
	specs := []Spec{{"bytes", map[string]any{"endian": endian}}}
	if p.Sharding != nil {
		specs[0] = p.Sharding.spec()
	}
	for _, c := range p.Chain {
		specs = append(specs, c.Spec(3))
	}
	return specs
}
