package zarr

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/zarr/internal/codec"
)

// A Compression is the codecs that an array's bytes go through. The zero value stores them as they are.
type Compression struct{ chain codec.Chain }

// DefaultCompression is zstd at its default level.
func DefaultCompression() Compression { return Compression{codec.Chain{&codec.Zstd{Level: 3}}} }

// Checksummed stores bytes as they are, with a checksum.
func Checksummed() Compression { return Compression{codec.Chain{&codec.CRC32C{}}} }

var errCompressor = errors.New("write zstd, blosc or gzip, with a level if you like (zstd:3), or none")

// ParseCompression reads NAME[:LEVEL], where the name is zstd, blosc, gzip or none.
func ParseCompression(text string) (Compression, error) {
	name, digits, leveled := strings.Cut(text, ":")
	level, err := strconv.Atoi(digits)
	switch {
	case text == "none":
		return Compression{}, nil
	case text == "zstd":
		return DefaultCompression(), nil
	case !leveled:
		level = 5
	case err != nil:
		return Compression{}, errCompressor
	}

	switch {
	case name == "zstd" && -7 <= level && level <= 22:
		return Compression{codec.Chain{&codec.Zstd{Level: level}}}, nil
	case name == "gzip" && 0 <= level && level <= 9:
		return Compression{codec.Chain{&codec.Deflate{Level: level, Gzip: true}}}, nil
	case name == "blosc" && 0 <= level && level <= 9:
		blosc := codec.NewBlosc(1)
		blosc.Level = level
		return Compression{codec.Chain{blosc}}, nil
	case slices.Contains([]string{"zstd", "gzip", "blosc"}, name):
		return Compression{}, errors.New("the level of zstd is from -7 to 22, and that of gzip and blosc from 0 to 9")
	}
	return Compression{}, errCompressor
}

// For returns the compression with its shuffles set for elements of a type.
func (c Compression) For(t tensor.Type) Compression {
	chain := slices.Clone(c.chain)
	for k := range chain {
		switch found := chain[k].(type) {
		case *codec.Blosc:
			changed := *found
			changed.Width = t.Size
			chain[k] = &changed
		case *codec.Shuffle:
			if k == 0 && found.Width > 1 && t.Size%found.Width != 0 {
				chain[k] = &codec.Shuffle{Width: t.Size}
			}
		}
	}
	return Compression{chain}
}

// String names the codecs, as in "shuffle, zlib".
func (c Compression) String() string {
	if len(c.chain) == 0 {
		return "none"
	}
	names := make([]string, len(c.chain))
	for k, found := range c.chain {
		names[k] = found.Spec(2).Name
	}
	return strings.Join(names, ", ")
}
