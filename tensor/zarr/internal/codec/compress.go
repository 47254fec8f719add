package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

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

// zstdEncoders holds a *sync.Pool of encoders for each Zstd.
var zstdEncoders sync.Map

// Encode implements Codec.
func (z *Zstd) Encode(to, from []byte) ([]byte, error) {
	found, _ := zstdEncoders.LoadOrStore(*z, &sync.Pool{})
	pool := found.(*sync.Pool)
	encoder, ok := pool.Get().(*zstd.Encoder)
	if !ok {
		var err error
		encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(z.effort()), zstd.WithEncoderCRC(z.Checksum),
			zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true), zstd.WithAllLitEntropyCompression(true),
			zstd.WithLowerEncoderMem(true))
		if err != nil {
			return nil, err
		}
	}
	defer pool.Put(encoder)
	return encoder.EncodeAll(from, slices.Grow(to, encoder.MaxEncodedSize(len(from)))), nil
}

var zstdDecoders sync.Pool

// Decode implements Codec.
func (*Zstd) Decode(to, from []byte, limit int) ([]byte, error) {
	decoder, ok := zstdDecoders.Get().(*zstd.Decoder)
	if !ok {
		var err error
		decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return nil, err
		}
	}
	defer zstdDecoders.Put(decoder)
	whole, room := Extend(to, limit)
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

// A deflater is a gzip or a zlib writer.
type deflater interface {
	io.WriteCloser
	Reset(io.Writer)
}

// deflaters holds a *sync.Pool of them for each Deflate.
var deflaters sync.Map

func (d *Deflate) newDeflater() (deflater, error) {
	if d.Gzip {
		return gzip.NewWriterLevel(nil, d.level())
	}
	return zlib.NewWriterLevel(nil, d.level())
}

// Encode implements Codec.
func (d *Deflate) Encode(to, from []byte) ([]byte, error) {
	found, _ := deflaters.LoadOrStore(*d, &sync.Pool{})
	pool := found.(*sync.Pool)
	w, ok := pool.Get().(deflater)
	if !ok {
		var err error
		if w, err = d.newDeflater(); err != nil {
			return nil, err
		}
	}
	defer pool.Put(w)
	buffer := bytes.NewBuffer(to)
	w.Reset(buffer)
	_, err := w.Write(from)
	err = errors.Join(err, w.Close())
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
	whole, room := Extend(to, limit)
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
	whole, room := Extend(to, lz4.CompressBlockBound(len(from)))
	n, err := lz4.CompressBlock(from, room, nil)
	return whole[:len(to)+n], err
}

func (lz4Block) Decode(to, from []byte, limit int) ([]byte, error) {
	whole, room := Extend(to, limit)
	n, err := lz4.UncompressBlock(from, room[:limit:limit])
	if err != nil {
		return nil, err
	}
	return whole[:len(to)+n], nil
}
