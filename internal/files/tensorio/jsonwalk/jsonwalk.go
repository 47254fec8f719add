// Package jsonwalk reads a JSON object member by member, so that a limit is met before the memory is spent.
package jsonwalk

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tlc/tlc/tensor/format"
)

// Members reads the object that comes next, and leaves each member's value for read to take.
// It refuses more than format.MaxTensors.
func Members(decoder *jsontext.Decoder, read func(name string) error) error {
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for count := 0; ; count++ {
		token, err := decoder.ReadToken()
		switch {
		case err != nil:
			return err
		case token.Kind() == '}':
			return nil
		case count == format.MaxTensors:
			return format.ErrTooMany
		}
		if err := read(token.String()); err != nil {
			return err
		}
	}
}
