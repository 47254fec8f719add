package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/tlc/tlc/internal/grid"
)

// Sharding stores a shard as chunks that are encoded one by one, and an index that gives the offset
// and the length of each as 64-bit numbers.
type Sharding struct {
	Grid       grid.Grid // the chunks of one shard
	Inner      *Pipeline
	IndexFirst bool
	index      *Pipeline
}

const (
	entryBytes = 16
	// absent is both the offset and the length of a chunk that the shard lacks.
	absent = math.MaxUint64
	// maxShardChunks bounds the chunks of a shard, whose index is held in memory.
	maxShardChunks = 1 << 22
)

// NewSharding returns the usual sharding, with a checked index at the end.
func NewSharding(shard []int64, inner *Pipeline) (*Sharding, error) {
	s := &Sharding{Grid: grid.Grid{Shape: shard, Cell: inner.Shape}, Inner: inner}
	if err := s.check(); err != nil {
		return nil, err
	}
	s.index = &Pipeline{Shape: s.indexShape(), Width: 8, Chain: Chain{&CRC32C{}}}
	return s, nil
}

func newSharding(spec Spec, shard []int64, width int64, depth int) (*Sharding, error) {
	var settings struct {
		Chunk    []int64 `json:"chunk_shape"`
		Codecs   []Spec  `json:"codecs"`
		Index    []Spec  `json:"index_codecs"`
		Location string  `json:"index_location"`
	}
	if err := spec.Into(&settings); err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"", "start", "end"}, settings.Location) {
		return nil, fmt.Errorf("the index location %q is unknown", settings.Location)
	}
	s := &Sharding{Grid: grid.Grid{Shape: shard, Cell: settings.Chunk}, IndexFirst: settings.Location == "start"}
	err := s.check()
	if err != nil {
		return nil, err
	}
	s.Inner, err = newPipeline(settings.Codecs, settings.Chunk, width, depth+1)
	if err != nil {
		return nil, err
	}
	s.index, err = newPipeline(settings.Index, s.indexShape(), 8, depth+1)
	if err != nil {
		return nil, err
	}
	compresses := func(c Codec) bool {
		_, checks := c.(*CRC32C)
		return !checks
	}
	if s.index.Sharding != nil || slices.ContainsFunc(s.index.Chain, compresses) {
		return nil, errors.New("the codecs of a shard's index do not give it a fixed size")
	}
	return s, nil
}

func (s *Sharding) check() error {
	divides := len(s.Grid.Cell) == len(s.Grid.Shape)
	for k := 0; divides && k < len(s.Grid.Cell); k++ {
		divides = s.Grid.Cell[k] > 0 && s.Grid.Shape[k]%s.Grid.Cell[k] == 0
	}
	switch {
	case !divides:
		return fmt.Errorf("shards of %v are not made of whole chunks of %v", s.Grid.Shape, s.Grid.Cell)
	case s.Grid.Len() > maxShardChunks:
		return fmt.Errorf("a shard has %d chunks, which is over the limit of %d", s.Grid.Len(), maxShardChunks)
	}
	return nil
}

func (s *Sharding) indexShape() []int64 { return append(s.Grid.Counts(), 2) }

func (s *Sharding) spec() Spec {
	return Spec{"sharding_indexed", map[string]any{
		"chunk_shape":    append([]int64{}, s.Grid.Cell...),
		"codecs":         s.Inner.Specs(),
		"index_codecs":   s.index.Specs(),
		"index_location": "end",
	}}
}

// IndexBytes returns the size of the stored index.
func (s *Sharding) IndexBytes() int64 { return s.index.Bytes() + int64(len(s.index.Chain))*crc32.Size }

// Bound is more than a sound encoder makes of a shard.
func (s *Sharding) Bound() int64 {
	// Past a quarter more, what an encoder adds to a chunk is headers of a few dozen bytes.
	const header = 256
	chunks := s.Grid.Len()
	return int64(bound(int(chunks*s.Inner.Bytes()))) + chunks*header + s.IndexBytes()
}

// An Extent is where a chunk lies in its shard. The length is -1 for a chunk that is not there.
type Extent struct{ Offset, Length int64 }

// Absent is the extent of a chunk that is not there.
var Absent = Extent{Length: -1}

// DecodeIndex returns the extent of each chunk.
func (s *Sharding) DecodeIndex(encoded []byte) ([]Extent, error) {
	data := make([]byte, s.index.Bytes())
	if err := s.index.Decode(data, encoded, nil, nil); err != nil {
		return nil, fmt.Errorf("its index: %w", err)
	}
	var order binary.ByteOrder = binary.LittleEndian
	if s.index.BigEndian {
		order = binary.BigEndian
	}
	longest := uint64(s.Inner.Bound())
	extents := make([]Extent, 0, s.Grid.Len())
	for entry := range slices.Chunk(data, entryBytes) {
		offset, length := order.Uint64(entry), order.Uint64(entry[8:])
		switch {
		case offset == absent && length == absent:
			extents = append(extents, Absent)
		case offset > math.MaxInt64/2 || length > longest || length == 0:
			return nil, fmt.Errorf("its index gives a chunk %d bytes at offset %d", length, offset)
		default:
			extents = append(extents, Extent{int64(offset), int64(length)})
		}
	}
	return extents, nil
}

// AppendIndex ends a shard that NewSharding describes.
func (s *Sharding) AppendIndex(shard []byte, extents []Extent) ([]byte, error) {
	data := make([]byte, 0, s.index.Bytes())
	for _, e := range extents {
		offset, length := uint64(e.Offset), uint64(e.Length)
		if e == Absent {
			offset, length = absent, absent
		}
		data = binary.LittleEndian.AppendUint64(data, offset)
		data = binary.LittleEndian.AppendUint64(data, length)
	}
	return s.index.Chain.Encode(shard, data, nil)
}

// decode fills data with a whole shard.
func (s *Sharding) decode(data, shard, fill, scratch []byte) error {
	rest := int64(len(shard)) - s.IndexBytes()
	if rest < 0 {
		return errTruncated
	}
	index := shard[rest:]
	if s.IndexFirst {
		index = shard[:s.IndexBytes()]
	}
	extents, err := s.DecodeIndex(index)
	if err != nil {
		return err
	}

	buffer, scratch := Take(scratch, int(s.Inner.Bytes()))
	buffer = buffer[:s.Inner.Bytes()]
	width := s.Inner.Width
	target := grid.Whole(s.Grid.Shape).Dense(data, width)
	for n, e := range extents {
		switch {
		case e == Absent:
			grid.Fill(buffer, fill)
		case e.Offset+e.Length > int64(len(shard)):
			return errTruncated
		default:
			if err := s.Inner.Decode(buffer, shard[e.Offset:][:e.Length], fill, scratch); err != nil {
				return err
			}
		}
		chunk := s.Grid.Box(int64(n))
		grid.Copy(target, chunk.Dense(buffer, width), chunk, width)
	}
	return nil
}
