// Package codec encodes and decodes the chunks of a Zarr array.
//
// A chunk's size is known from the metadata, so every decoder is told the most that it may produce,
// and no stored bytes can make it take more memory than that.
package codec

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// A Codec turns bytes into bytes. Its methods append to a buffer, and may be called from several goroutines.
type Codec interface {
	Encode(to, from []byte) ([]byte, error)
	// Decode fails if the result would be longer than limit.
	Decode(to, from []byte, limit int) ([]byte, error)
	// Spec describes the codec for a version of Zarr.
	Spec(version int) Spec
}

// A Spec is a codec as the metadata gives it, in the form of version 3.
type Spec struct {
	Name          string         `json:"name"`
	Configuration map[string]any `json:"configuration,omitempty"`
}

// UnmarshalJSON also takes a bare name, and the form of version 2: a configuration with an "id".
func (s *Spec) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &s.Name) == nil {
		return nil
	}
	var fields map[string]any
	if err := json.Unmarshal(text, &fields); err != nil {
		return err
	}
	if id, ok := fields["id"].(string); ok {
		*s = Spec{id, fields}
		return nil
	}
	s.Name, _ = fields["name"].(string)
	s.Configuration, _ = fields["configuration"].(map[string]any)
	return nil
}

// Flat returns the spec in the form of version 2.
func (s Spec) Flat() map[string]any {
	fields := map[string]any{"id": s.Name}
	for key, value := range s.Configuration {
		fields[key] = value
	}
	return fields
}

// Into sets the fields of a struct from the configuration, and leaves the others as they are.
func (s Spec) Into(settings any) error {
	text, err := json.Marshal(s.Configuration)
	if err == nil {
		err = json.Unmarshal(text, settings)
	}
	if err != nil {
		return fmt.Errorf("the configuration of %q: %w", s.Name, err)
	}
	return nil
}

// borrowed starts the names under which version 3 knows the codecs of version 2.
const borrowed = "numcodecs."

// borrowedName returns what a version calls a codec that version 3 does not define itself.
func borrowedName(name string, version int) string {
	if version == 3 {
		return borrowed + name
	}
	return name
}

// newCodec returns the codec that a spec describes, for elements of a width.
func newCodec(s Spec, width int) (Codec, error) {
	var c Codec
	switch strings.TrimPrefix(s.Name, borrowed) {
	case "zstd":
		c = &Zstd{}
	case "gzip":
		c = &Deflate{Level: 1, Gzip: true}
	case "zlib":
		c = &Deflate{Level: 1}
	case "lz4":
		c = &LZ4{}
	case "blosc":
		c = NewBlosc(width)
	case "shuffle":
		c = &Shuffle{Width: 4}
	case "crc32c":
		c = &CRC32C{}
	default:
		return nil, fmt.Errorf("the codec %q is not supported", s.Name)
	}
	if err := s.Into(c); err != nil {
		return nil, err
	}
	if checked, ok := c.(interface{ check() error }); ok {
		return c, checked.check()
	}
	return c, nil
}

var (
	errTooLong   = errors.New("it expands past the size of a chunk")
	errTruncated = errors.New("it is cut short")
)

// bound is more than any sound encoder makes of n bytes.
func bound(n int) int { return n + n/4 + 4096 }

// A Chain is codecs that are applied one after another.
type Chain []Codec

// bound is more than the chain makes of n bytes.
func (c Chain) bound(n int) int {
	for range c {
		n = bound(n)
	}
	return n
}

// scratch returns the bytes that hold what lies between the codecs, when the first is given n.
func (c Chain) scratch(n int) (bytes int) {
	for k := 1; k < len(c); k++ {
		bytes += c[:k].bound(n)
	}
	return bytes
}

// Tables returns the memory that a thread takes to encode n bytes, beyond the few MiB of a quick encoder.
func (c Chain) Tables(n int) (bytes int64) {
	for _, found := range c {
		if heavy, ok := found.(interface{ tables(n int) int64 }); ok {
			bytes += heavy.tables(n)
		}
	}
	return bytes
}

// Encode appends the encoded bytes to a buffer.
func (c Chain) Encode(to, from, scratch []byte) ([]byte, error) {
	switch len(c) {
	case 0:
		return append(to, from...), nil
	case 1:
		return c[0].Encode(to, from)
	}
	between, scratch := Take(scratch, bound(len(from)))
	between, err := c[0].Encode(between, from)
	if err != nil {
		return nil, err
	}
	return c[1:].Encode(to, between, scratch)
}

// decode appends at most limit decoded bytes to a buffer.
func (c Chain) decode(to, from []byte, limit int, scratch []byte) ([]byte, error) {
	switch {
	case len(c) == 0 && len(from) > limit:
		return nil, errTooLong
	case len(c) == 0:
		return append(to, from...), nil
	case len(c) == 1:
		return c[0].Decode(to, from, limit)
	}
	between, scratch := Take(scratch, bound(limit))
	between, err := c[1:].decode(between, from, bound(limit), scratch)
	if err != nil {
		return nil, err
	}
	return c[0].Decode(to, between, limit)
}

// fill decodes bytes that must fill data exactly.
func (c Chain) fill(data, from, scratch []byte) error {
	decoded, err := c.decode(data[:0:len(data)], from, len(data), scratch)
	switch {
	case err != nil:
		return err
	case len(decoded) != len(data):
		return fmt.Errorf("it holds %d bytes, not %d", len(decoded), len(data))
	case len(data) > 0 && &decoded[0] != &data[0]: // the decoder wanted more room
		copy(data, decoded)
	}
	return nil
}

// Portable returns the one codec nearest to the chain that all readers of both versions know, or
// none. Only Blosc can stand for a shuffle or for lz4.
func (c Chain) Portable(width int) Chain {
	blosc := NewBlosc(width)
	blosc.Shuffle = unshuffled
	for _, found := range c {
		switch found := found.(type) {
		case *Shuffle:
			blosc.Shuffle = byBytes
		case *Blosc:
			return Chain{found}
		case *LZ4:
			return Chain{blosc}
		case *Zstd:
			if blosc.Shuffle == unshuffled {
				return Chain{&Zstd{Level: found.Level}}
			}
			blosc.Compressor = "zstd"
			return Chain{blosc}
		case *Deflate:
			if blosc.Shuffle == unshuffled {
				return Chain{&Deflate{Level: found.Level, Gzip: true}}
			}
			blosc.Compressor = "zlib"
			return Chain{blosc}
		}
	}
	return nil
}
