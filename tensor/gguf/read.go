package gguf

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/tlc/tlc/internal/files/sniff"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
)

// A file is the magic, a version, the counts of tensors and of fields, the fields, a description of
// each tensor, and then the data. That and each tensor in it start at a multiple of the alignment.
const (
	magic            = "GGUF"
	alignmentKey     = "general.alignment"
	partsKey         = "split.count"
	defaultAlignment = 32
)

// A preamble is what a new file takes over from its source. It is a listing's Native.
type preamble struct {
	version   uint32
	bigEndian bool
	fields    []field
}

// A description is a tensor as the header has it. It is a tensor's Native.
type description struct {
	name       string
	dimensions []uint64 // the fastest first, in weights
	number     uint32   // of the type
	offset     uint64   // from the start of the data
}

// String gives the type and the shape of a tensor that has no Spec.
func (d *description) String() string {
	shape := slices.Clone(d.dimensions)
	slices.Reverse(shape)
	return fmt.Sprintf("type %d %v", d.number, shape)
}

// List implements [format.Format].
func (Format) List(ctx context.Context, storage format.Storage, path string) (*format.Listing, error) {
	file, err := format.Open(ctx, storage, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	d := &decoder{file: file.SectionReader, order: binary.LittleEndian}
	source, descriptions, err := d.header()
	if err != nil {
		return nil, err
	}
	listing := &format.Listing{Native: source, Metadata: map[string]string{}}
	for _, f := range source.fields {
		if _, repeated := listing.Metadata[f.key]; repeated || !utf8.ValidString(f.key) {
			return nil, fmt.Errorf("the key of metadata %.200q is repeated, or is not UTF-8", f.key)
		}
		listing.Metadata[f.key] = f.text
	}
	if parts, _ := strconv.Atoi(listing.Metadata[partsKey]); parts > 1 {
		listing.Warnings = []string{fmt.Sprintf("this is one of the %d files of a split model; llama-gguf-split --merge joins them", parts)}
	}

	alignment, err := alignmentOf(source.fields)
	if err != nil {
		return nil, err
	}
	start := min(roundUp(int64(d.offset), alignment), file.Size())
	data := section{storage, path, start, file.Size() - start, alignment}
	if err := data.list(listing, descriptions, source.bigEndian); err != nil {
		return nil, err
	}
	return listing, nil
}

func (d *decoder) header() (*preamble, []*description, error) {
	if string(d.take(uint64(len(magic)))) != magic {
		head, _ := tensorio.ReadUpTo(io.NewSectionReader(d.file, 0, sniff.Length), sniff.Length) // only to word the error
		return nil, nil, sniff.Mismatch(head, "a GGUF file", "the magic string is wrong")
	}

	// Only the version shows the byte order.
	source := &preamble{version: d.uint32()}
	if source.version > math.MaxUint16 {
		d.order = binary.BigEndian
		source.bigEndian = true
		source.version = bits.ReverseBytes32(source.version)
	}
	if source.version != 2 && source.version != 3 {
		d.fail(fmt.Errorf("GGUF version %d cannot be read, only 2 and 3", source.version))
	}

	tensors := d.uint64()
	fields := d.uint64()
	if max(tensors, fields) > format.MaxTensors {
		d.fail(format.ErrTooMany)
	}
	for n := uint64(0); n < fields && d.err == nil; n++ {
		source.fields = append(source.fields, d.field())
	}
	var descriptions []*description
	for n := uint64(0); n < tensors && d.err == nil; n++ {
		descriptions = append(descriptions, d.description())
	}
	return source, descriptions, d.err
}

func (d *decoder) description() *description {
	t := &description{name: d.string()}
	rank := d.uint32()
	if rank > tensor.MaxRank {
		d.fail(fmt.Errorf("tensor %.200q: rank %d is over the limit of %d", t.name, rank, tensor.MaxRank))
		return t
	}
	for range rank {
		t.dimensions = append(t.dimensions, d.uint64())
	}
	t.number = d.uint32()
	t.offset = d.uint64()
	return t
}

func alignmentOf(fields []field) (int64, error) {
	n := slices.IndexFunc(fields, func(f field) bool { return f.key == alignmentKey })
	if n < 0 {
		return defaultAlignment, nil
	}
	alignment, _ := strconv.ParseInt(fields[n].text, 10, 64)
	if fields[n].kind != uint32Type || bits.OnesCount64(uint64(alignment)) != 1 {
		return 0, errors.New(alignmentKey + " is not a power of two of type uint32")
	}
	return alignment, nil
}

func roundUp(n, alignment int64) int64 { return (n + alignment - 1) / alignment * alignment }

// A section is the part of a file that holds the data.
type section struct {
	storage     format.Storage
	path        string
	start, size int64
	alignment   int64
}

// list adds the tensors to a listing, in the order of their data, and checks that each has bytes of its own.
func (s section) list(listing *format.Listing, descriptions []*description, bigEndian bool) error {
	// An empty tensor goes before another at the same offset.
	turn := func(d *description) int {
		if slices.Contains(d.dimensions, 0) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(descriptions, func(a, b *description) int {
		return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(turn(a), turn(b)))
	})

	var end int64
	names := map[string]bool{}
	for n, d := range descriptions {
		limit := uint64(s.size)
		if n+1 < len(descriptions) {
			limit = min(limit, descriptions[n+1].offset)
		}
		t, err := s.tensor(d, limit, bigEndian)
		if err == nil && names[d.name] {
			err = errors.New("the header names it twice")
		}
		if err != nil {
			return fmt.Errorf("tensor %.200q: %w", d.name, err)
		}
		names[d.name] = true
		listing.Tensors = append(listing.Tensors, t)
		end = int64(d.offset) + t.Size
	}
	if trailing := s.size - roundUp(end, s.alignment); trailing > 0 {
		listing.Ignore(fmt.Sprintf("%d trailing bytes", trailing))
	}
	return nil
}

// tensor describes a tensor whose data must end by limit.
func (s section) tensor(d *description, limit uint64, bigEndian bool) (*format.Tensor, error) {
	if d.offset > limit {
		return nil, errors.New("truncated data: it starts past the end of the file")
	}
	if d.offset%uint64(s.alignment) != 0 {
		return nil, fmt.Errorf("its offset %d is not a multiple of the alignment, %d", d.offset, s.alignment)
	}
	room := int64(limit - d.offset)
	t := &format.Tensor{Name: d.name, Native: d}
	kind, known := ggmlTypes[d.number]
	if known {
		spec, err := d.spec(kind)
		if err != nil {
			return nil, err
		}
		size, err := spec.ByteSize()
		if err != nil {
			return nil, err
		}
		t.Spec = spec
		t.Size = int64(size)
	} else {
		// Its length is unknown too, so it is given all that lies before the next.
		t.Size = room
		t.Err = fmt.Errorf("tensor %.200q: the type %d is unknown, so it can be copied but not reindexed", d.name, d.number)
	}
	switch {
	case t.Size > room && limit == uint64(s.size):
		return nil, tensorio.Truncated(room, t.Size)
	case t.Size > room:
		return nil, errors.New("its data overlaps the next tensor's")
	case bigEndian && kind.weights != 1:
		return &format.Tensor{Name: d.name, Size: t.Size, Err: fmt.Errorf("tensor %.200q: its blocks are big-endian", d.name)}, nil
	}
	t.Spec.Type.BigEndian = bigEndian && t.Spec.Type.Size > 1
	t.Open = format.Section(s.storage, s.path, s.start+int64(d.offset), t.Size)
	return t, nil
}

func (d *description) spec(kind ggmlType) (tensor.Spec, error) {
	shape := make([]int, len(d.dimensions))
	for n, size := range d.dimensions {
		if size > math.MaxInt {
			return tensor.Spec{}, fmt.Errorf("the size %d is too large", size)
		}
		shape[len(shape)-1-n] = int(size)
	}
	if kind.weights > 1 {
		last := len(shape) - 1
		if last < 0 || shape[last]%kind.weights != 0 {
			return tensor.Spec{}, fmt.Errorf("its rows are not whole blocks of %s, which has %d weights in each", kind.name, kind.weights)
		}
		shape[last] /= kind.weights
	}
	return tensor.Spec{Type: kind.element(), Shape: shape}, nil
}
