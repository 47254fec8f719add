package codec

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Blosc is version 1 of the Blosc container. It cuts the data into blocks, shuffles each, and
// compresses it as one stream or as one for each byte of an element:
//
//	version, the compressor's version, flags, element width    a byte each
//	decoded length, block length, encoded length                4 bytes each, little-endian
//	for each block: where it starts                             4 bytes
//	for each stream: its length, in 4 bytes, and its data       stored as it is if that is no longer
type Blosc struct {
	Compressor string       `json:"cname"`
	Level      int          `json:"clevel"`
	Shuffle    bloscShuffle `json:"shuffle"`
	Width      int          `json:"-"` // of an element, for encoding; a frame states its own
}

// NewBlosc returns numcodecs' default, for elements of a width.
func NewBlosc(width int) *Blosc {
	return &Blosc{Compressor: "lz4", Level: 5, Shuffle: byBytes, Width: width}
}

const (
	bloscHeader  = 16
	bloscVersion = 2
	bloscBlock   = 256 << 10
	maxBlosc     = math.MaxInt32 - bloscHeader

	flagBytesShuffled = 1 << 0
	flagStored        = 1 << 1 // the data follows the header as it is
	flagBitsShuffled  = 1 << 2
	flagOneStream     = 1 << 4
	compressorShift   = 5

	// A block has a stream for each byte only if its elements are this narrow, and this many.
	maxSplitWidth = 16
	minSplitCount = 128
)

// bloscCompressors are in the order of their numbers in the flags.
var bloscCompressors = []string{"blosclz", "lz4", "snappy", "zlib", "zstd"}

// A bloscShuffle is a number in version 2, and a name in version 3.
type bloscShuffle int

const (
	automatic bloscShuffle = iota - 1
	unshuffled
	byBytes
	byBits
)

var bloscShuffles = []string{"noshuffle", "shuffle", "bitshuffle"}

func (s *bloscShuffle) UnmarshalJSON(text []byte) error {
	var name string
	if json.Unmarshal(text, &name) != nil {
		return json.Unmarshal(text, (*int)(s))
	}
	if !slices.Contains(bloscShuffles, name) {
		return fmt.Errorf("the shuffle %q is unknown", name)
	}
	*s = bloscShuffle(slices.Index(bloscShuffles, name))
	return nil
}

func (b *Blosc) check() error {
	switch {
	case b.Compressor != "lz4hc" && !slices.Contains(bloscCompressors, b.Compressor), b.Compressor == "snappy":
		return fmt.Errorf("the codec blosc with the compressor %q is not supported", b.Compressor)
	case b.Shuffle < automatic || b.Shuffle > byBits:
		return fmt.Errorf("the codec blosc has the unknown shuffle %d", b.Shuffle)
	}
	return nil
}

// written returns the settings that Encode follows. It has no encoder for blosclz, and uses lz4,
// which is of the same kind.
func (b *Blosc) written() Blosc {
	w := *b
	if w.Compressor == "blosclz" || w.Compressor == "lz4hc" {
		w.Compressor = "lz4"
	}
	if w.Width < 1 || w.Width > math.MaxUint8 {
		w.Width = 1
	}
	switch {
	case w.Shuffle == automatic && w.Width == 1:
		w.Shuffle = byBits
	case w.Shuffle == automatic:
		w.Shuffle = byBytes
	}
	return w
}

// Spec implements Codec.
func (b *Blosc) Spec(version int) Spec {
	w := b.written()
	settings := map[string]any{"cname": w.Compressor, "clevel": w.Level, "shuffle": int(w.Shuffle), "blocksize": 0}
	if version == 3 {
		settings["shuffle"] = bloscShuffles[w.Shuffle]
		settings["typesize"] = w.Width
	}
	return Spec{"blosc", settings}
}

func (b *Blosc) tables(n int) int64 {
	if b.Compressor != "zstd" {
		return 0
	}
	return (&Zstd{Level: b.Level}).tables(min(n, bloscBlock))
}

// blockBuffers hold a block while it is shuffled.
var blockBuffers recycler[unset, []byte]

// A streamDecoder is the decoding half of a Codec.
type streamDecoder interface {
	Decode(to, from []byte, limit int) ([]byte, error)
}

// A bloscFrame is what a header says.
type bloscFrame struct {
	flags               byte
	width, block, total int
}

// streams returns how many streams a block of some length has.
func (f bloscFrame) streams(length int) int {
	if f.flags&flagOneStream != 0 || length != f.block || f.width > maxSplitWidth || length/f.width < minSplitCount {
		return 1
	}
	return f.width
}

// Encode implements Codec.
func (b *Blosc) Encode(to, from []byte) ([]byte, error) {
	if len(from) > maxBlosc {
		return nil, fmt.Errorf("blosc takes chunks of at most %d bytes", maxBlosc)
	}
	w := b.written()
	f := bloscFrame{width: w.Width, total: len(from), block: max(min(bloscBlock, len(from)), 1)}
	if group := 8 * f.width; f.block > group {
		f.block -= f.block % group
	}
	f.flags = byte(slices.Index(bloscCompressors, w.Compressor)) << compressorShift
	f.flags |= [...]byte{unshuffled: 0, byBytes: flagBytesShuffled, byBits: flagBitsShuffled}[w.Shuffle]
	if w.Compressor != "lz4" || f.block%f.width != 0 {
		f.flags |= flagOneStream
	}

	// If compression gains nothing, the data is stored, so that a frame never grows by more than its header.
	start := len(to)
	to, _ = extend(to, bloscHeader)
	var err error
	if w.Level > 0 {
		to, err = w.appendBlocks(to, start, f, from)
		if err != nil {
			return nil, err
		}
	}
	if w.Level <= 0 || len(to)-start-bloscHeader >= len(from) {
		f.flags |= flagStored
		to = append(to[:start+bloscHeader], from...)
	}

	header := to[start:]
	copy(header, []byte{bloscVersion, 1, f.flags, byte(f.width)})
	binary.LittleEndian.PutUint32(header[4:], uint32(f.total))
	binary.LittleEndian.PutUint32(header[8:], uint32(f.block))
	binary.LittleEndian.PutUint32(header[12:], uint32(len(header)))
	return to, nil
}

// appendBlocks appends the table of blocks, and the blocks, to a frame that begins at start.
func (b *Blosc) appendBlocks(to []byte, start int, f bloscFrame, from []byte) ([]byte, error) {
	encode := lz4Block{}.Encode
	switch b.Compressor {
	case "zlib":
		encode = (&Deflate{Level: b.Level}).Encode
	case "zstd":
		encode = (&Zstd{Level: b.Level}).Encode
	}
	buffer := cmp.Or(blockBuffers.get(unset{}), new([]byte))
	defer blockBuffers.put(unset{}, buffer)

	table := len(to)
	to, _ = extend(to, 4*((f.total+f.block-1)/f.block))
	for block := range slices.Chunk(from, f.block) {
		binary.LittleEndian.PutUint32(to[table:], uint32(len(to)-start))
		table += 4
		if shuffle, _ := f.shuffles(); shuffle != nil {
			*buffer, _ = extend((*buffer)[:0], len(block))
			shuffle(*buffer, block, f.width)
			block = *buffer
		}
		for stream := range slices.Chunk(block, len(block)/f.streams(len(block))) {
			data := len(to) + 4
			var err error
			to, err = encode(append(to, 0, 0, 0, 0), stream)
			if err != nil {
				return nil, err
			}
			if len(to)-data >= len(stream) {
				to = append(to[:data], stream...)
			}
			binary.LittleEndian.PutUint32(to[data-4:], uint32(len(to)-data))
		}
	}
	return to, nil
}

// shuffles returns what is done to each block, and its inverse, or nil for nothing.
func (f bloscFrame) shuffles() (shuffle, unshuffle func(to, from []byte, width int)) {
	switch {
	case f.flags&flagBytesShuffled != 0 && f.width > 1:
		return shuffleBytes, unshuffleBytes
	case f.flags&flagBitsShuffled != 0:
		return shuffleBits, unshuffleBits
	}
	return nil, nil
}

// Decode implements Codec.
func (*Blosc) Decode(to, from []byte, limit int) ([]byte, error) {
	if len(from) < bloscHeader {
		return nil, errTruncated
	}
	field := func(at int) int { return int(int32(binary.LittleEndian.Uint32(from[at:]))) }
	f := bloscFrame{flags: from[2], width: int(from[3]), total: field(4), block: field(8)}
	switch {
	case from[0] != bloscVersion || f.width == 0 || f.total < 0 || f.block <= 0 && f.total > 0:
		return nil, errors.New("it has no Blosc header")
	case f.total > limit:
		return nil, errTooLong
	case field(12) != len(from), f.flags&flagStored != 0 && len(from) != bloscHeader+f.total:
		return nil, fmt.Errorf("its length of %d bytes is not what its Blosc header says", len(from))
	case f.flags&flagStored != 0 || f.total == 0:
		return append(to, from[bloscHeader:][:f.total]...), nil
	}

	whole, room := extend(to, f.total)
	buffer := cmp.Or(blockBuffers.get(unset{}), new([]byte))
	defer blockBuffers.put(unset{}, buffer)
	_, unshuffle := f.shuffles()
	table := bloscHeader
	for block := range slices.Chunk(room, f.block) {
		if table+4 > len(from) || field(table) < 0 || field(table) > len(from) {
			return nil, errTruncated
		}
		target := block
		if unshuffle != nil {
			*buffer, target = extend((*buffer)[:0], len(block))
		}
		if err := f.decodeBlock(target, from[field(table):]); err != nil {
			return nil, err
		}
		if unshuffle != nil {
			unshuffle(block, target, f.width)
		}
		table += 4
	}
	return whole, nil
}

// decodeBlock fills a block from its streams.
func (f bloscFrame) decodeBlock(block, from []byte) error {
	decoders := []streamDecoder{bloscLZ{}, lz4Block{}, nil, &Deflate{}, &Zstd{}, nil, nil, nil}
	decoder := decoders[f.flags>>compressorShift]
	streams := f.streams(len(block))
	switch {
	case decoder == nil:
		return fmt.Errorf("its Blosc compressor, number %d, is not supported", f.flags>>compressorShift)
	case len(block)%streams != 0:
		return errors.New("its Blosc blocks do not hold whole elements")
	}
	for stream := range slices.Chunk(block, len(block)/streams) {
		if len(from) < 4 || int64(binary.LittleEndian.Uint32(from)) > int64(len(from)-4) {
			return errTruncated
		}
		encoded := from[4:][:binary.LittleEndian.Uint32(from)]
		from = from[4+len(encoded):]
		if len(encoded) == len(stream) {
			copy(stream, encoded)
			continue
		}
		decoded, err := decoder.Decode(stream[:0], encoded, len(stream))
		if err != nil {
			return err
		}
		if len(decoded) != len(stream) {
			return errTruncated
		}
	}
	return nil
}
