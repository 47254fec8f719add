// Package codec encodes and decodes the chunks of a Zarr array.
//
// A chunk's size is known from the metadata, so every decoder is told the most that it may produce,
// and no stored bytes can make it take more memory than that.
package codec

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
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

// New returns the codec that a spec describes, for elements of a width.
func New(s Spec, width int) (Codec, error) {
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

// Bound is more than any sound encoder makes of n bytes.
func Bound(n int) int { return n + n/4 + 4096 }

// A Chain is codecs that are applied one after another.
type Chain []Codec

// Bound is more than the chain makes of n bytes.
func (c Chain) Bound(n int) int {
	for range c {
		n = Bound(n)
	}
	return n
}

// Encode appends the encoded bytes to a buffer.
func (c Chain) Encode(to, from []byte) ([]byte, error) {
	if len(c) == 0 {
		return append(to, from...), nil
	}
	last := len(c) - 1
	if last == 0 {
		return c[last].Encode(to, from)
	}
	buffer := Borrow()
	defer Return(buffer)
	var err error
	if *buffer, err = c[:last].Encode(*buffer, from); err != nil {
		return nil, err
	}
	return c[last].Encode(to, *buffer)
}

// Decode appends at most limit decoded bytes to a buffer.
func (c Chain) Decode(to, from []byte, limit int) ([]byte, error) {
	switch {
	case len(c) == 0 && len(from) > limit:
		return nil, errTooLong
	case len(c) == 0:
		return append(to, from...), nil
	case len(c) == 1:
		return c[0].Decode(to, from, limit)
	}
	buffer := Borrow()
	defer Return(buffer)
	var err error
	if *buffer, err = c[1:].Decode(*buffer, from, Bound(limit)); err != nil {
		return nil, err
	}
	return c[0].Decode(to, *buffer, limit)
}

// Fill decodes bytes that must fill data exactly.
func (c Chain) Fill(data, from []byte) error {
	decoded, err := c.Decode(data[:0:len(data)], from, len(data))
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

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Borrow lends an empty buffer, which keeps the room that it had before.
func Borrow() *[]byte { return buffers.Get().(*[]byte) }

// Return takes back a buffer.
func Return(buffer *[]byte) {
	*buffer = (*buffer)[:0]
	buffers.Put(buffer)
}

// Extend makes a buffer n bytes longer, and returns it and the new part.
func Extend(buffer []byte, n int) (whole, added []byte) {
	whole = slices.Grow(buffer, n)[:len(buffer)+n]
	return whole, whole[len(buffer):]
}
