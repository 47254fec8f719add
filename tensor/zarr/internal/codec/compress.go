package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Zstd is Zstandard.
type Zstd struct {
	Level    int  `json:"level"` // 0 stands for 3
	Checksum bool `json:"checksum"`
}

// Spec implements Codec. Version 2 has had no "checksum" for most of its life, so it gets one only if it is set.
func (z *Zstd) Spec(version int) Spec {
	if version == 2 && !z.Checksum {
		return Spec{"zstd", map[string]any{"level": z.Level}}
	}
	return Spec{"zstd", map[string]any{"level": z.Level, "checksum": z.Checksum}}
}

// effort maps the level to one of the encoder's four. On numeric data its fastest takes about the
// time of libzstd's level 3, and gives a few percent more bytes.
func (z *Zstd) effort() zstd.EncoderLevel {
	if z.Level <= 3 {
		return zstd.SpeedFastest
	}
	return zstd.EncoderLevelFromZstd(z.Level)
}

// window returns how far back the encoder of n bytes looks, which is about as far as libzstd does.
func (z *Zstd) window(n int) int {
	farthest := 4 << 20
	if z.effort() == zstd.SpeedFastest {
		farthest = 1 << 20
	}
	return min(max(1<<bits.Len(uint(n)), bloscBlock), farthest)
}

// hashTables gives the bytes of each encoder's, from its source.
var hashTables = map[zstd.EncoderLevel]int{zstd.SpeedDefault: 2 << 20, zstd.SpeedBetterCompression: 5 << 20, zstd.SpeedBestCompression: 35 << 20}

// tables counts the hash tables and a history of two windows, and as much again for the garbage that
// the collector allows beside them.
func (z *Zstd) tables(n int) int64 {
	if z.effort() == zstd.SpeedFastest {
		return 0
	}
	return 2 * int64(hashTables[z.effort()]+2*z.window(n))
}

type zstdSettings struct {
	effort   zstd.EncoderLevel
	window   int
	checksum bool
}

var (
	zstdEncoders recycler[zstdSettings, zstd.Encoder]
	zstdDecoders recycler[unset, zstd.Decoder]
)

// Encode implements Codec.
func (z *Zstd) Encode(to, from []byte) (encoded []byte, err error) {
	settings := zstdSettings{z.effort(), z.window(len(from)), z.Checksum}
	encoder := zstdEncoders.get(settings)
	if encoder == nil {
		encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(settings.effort), zstd.WithWindowSize(settings.window),
			zstd.WithEncoderCRC(settings.checksum), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true),
			zstd.WithAllLitEntropyCompression(true))
		if err != nil {
			return nil, err
		}
	}
	defer zstdEncoders.put(settings, encoder)
	return encoder.EncodeAll(from, slices.Grow(to, encoder.MaxEncodedSize(len(from)))), nil
}

// Decode implements Codec.
func (*Zstd) Decode(to, from []byte, limit int) ([]byte, error) {
	decoder := zstdDecoders.get(unset{})
	if decoder == nil {
		var err error
		decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return nil, err
		}
	}
	defer zstdDecoders.put(unset{}, decoder)
	whole, room := extend(to, limit)
	decoded, err := decoder.DecodeAll(from, room[:0:limit])
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || len(decoded) > limit {
		return nil, errTooLong
	}
	if err != nil {
		return nil, err
	}
	if len(decoded) > 0 && &decoded[0] != &room[0] {
		copy(room, decoded)
	}
	return whole[:len(to)+len(decoded)], nil
}

// Deflate is gzip or zlib.
type Deflate struct {
	Level int  `json:"level"`
	Gzip  bool `json:"-"`
}

// Spec implements Codec.
func (d *Deflate) Spec(version int) Spec {
	name := borrowedName("zlib", version)
	if d.Gzip {
		name = "gzip"
	}
	return Spec{name, map[string]any{"level": d.level()}}
}

// level spells out zlib's default, which is written as -1, since version 3 takes only 0 to 9.
func (d *Deflate) level() int {
	if d.Level < 0 {
		return 6
	}
	return min(d.Level, zlib.BestCompression)
}

// A deflater holds a gzip or a zlib writer.
type deflater struct {
	writer interface {
		io.WriteCloser
		Reset(io.Writer)
	}
}

var deflaters recycler[Deflate, deflater]

func (d *Deflate) newDeflater() (made *deflater, err error) {
	made = &deflater{}
	if d.Gzip {
		made.writer, err = gzip.NewWriterLevel(nil, d.level())
	} else {
		made.writer, err = zlib.NewWriterLevel(nil, d.level())
	}
	return made, err
}

// Encode implements Codec.
func (d *Deflate) Encode(to, from []byte) (encoded []byte, err error) {
	encoder := deflaters.get(*d)
	if encoder == nil {
		encoder, err = d.newDeflater()
		if err != nil {
			return nil, err
		}
	}
	defer deflaters.put(*d, encoder)
	buffer := bytes.NewBuffer(to)
	encoder.writer.Reset(buffer)
	_, err = encoder.writer.Write(from)
	err = errors.Join(err, encoder.writer.Close())
	return buffer.Bytes(), err
}

func (d *Deflate) newInflater(from []byte) (io.Reader, error) {
	if d.Gzip {
		return gzip.NewReader(bytes.NewReader(from))
	}
	return zlib.NewReader(bytes.NewReader(from))
}

// Decode implements Codec. It reads to the end of the stream, where the checksum is.
func (d *Deflate) Decode(to, from []byte, limit int) ([]byte, error) {
	r, err := d.newInflater(from)
	if err != nil {
		return nil, errors.New("it has no gzip or zlib header")
	}
	whole, room := extend(to, limit)
	for filled := 0; ; {
		target := room[filled:]
		if filled == limit {
			target = make([]byte, 1)
		}
		n, err := r.Read(target)
		filled += n
		switch {
		case filled > limit:
			return nil, errTooLong
		case errors.Is(err, io.EOF):
			return whole[:len(to)+filled], nil
		case err != nil:
			return nil, err
		}
	}
}

// LZ4 is numcodecs' form of it: the decoded length in four bytes, then one block.
type LZ4 struct{}

// Spec implements Codec.
func (*LZ4) Spec(version int) Spec {
	return Spec{borrowedName("lz4", version), map[string]any{"acceleration": 1}}
}

// maxLZ4 is the most bytes that one block holds.
const maxLZ4 = 0x7E000000

// Encode implements Codec.
func (*LZ4) Encode(to, from []byte) ([]byte, error) {
	if len(from) > maxLZ4 {
		return nil, fmt.Errorf("lz4 takes chunks of at most %d bytes", maxLZ4)
	}
	return lz4Block{}.Encode(binary.LittleEndian.AppendUint32(to, uint32(len(from))), from)
}

// Decode implements Codec.
func (*LZ4) Decode(to, from []byte, limit int) ([]byte, error) {
	if len(from) < 4 {
		return nil, errTruncated
	}
	length := int64(binary.LittleEndian.Uint32(from))
	if length > int64(limit) {
		return nil, errTooLong
	}
	decoded, err := lz4Block{}.Decode(to, from[4:], int(length))
	if err == nil && int64(len(decoded)-len(to)) != length {
		return nil, errTruncated
	}
	return decoded, err
}

// An lz4Block is a bare block.
type lz4Block struct{}

func (lz4Block) Encode(to, from []byte) ([]byte, error) {
	whole, room := extend(to, lz4.CompressBlockBound(len(from)))
	n, err := lz4.CompressBlock(from, room, nil)
	return whole[:len(to)+n], err
}

func (lz4Block) Decode(to, from []byte, limit int) ([]byte, error) {
	whole, room := extend(to, limit)
	n, err := lz4.UncompressBlock(from, room[:limit:limit])
	if err != nil {
		return nil, err
	}
	return whole[:len(to)+n], nil
}
