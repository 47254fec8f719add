// Package pyjson reads JSON as Python writes it and as editors save it.
//
// Python writes NaN and Infinity as bare words, which no strict parser takes. In memory they are
// numbers that nobody would write, so that they pass through a parser and come out again.
package pyjson

import (
	"bytes"
	"regexp"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The numbers that stand for the words.
const (
	NaN      = "0e99999"
	Infinity = "1e99999"
)

var (
	toNumbers = map[string]string{"NaN": NaN, "Infinity": Infinity}
	toWords   = map[string]string{NaN: "NaN", Infinity: "Infinity"}

	stringOrWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[\w.+]+`) })
)

// Strict returns a file's text as a parser takes it: as UTF-8 without a byte-order mark, and with numbers for the words.
func Strict(text []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return replace(text, toNumbers), err
}

// Loose puts the words back.
func Loose(text []byte) []byte { return replace(text, toWords) }

// replace exchanges the tokens that stand outside strings.
func replace(text []byte, tokens map[string]string) []byte {
	present := false
	for token := range tokens {
		present = present || bytes.Contains(text, []byte(token))
	}
	if !present {
		return text
	}
	return stringOrWord().ReplaceAllFunc(text, func(token []byte) []byte {
		if other, found := tokens[string(token)]; found {
			return []byte(other)
		}
		return token
	})
}
