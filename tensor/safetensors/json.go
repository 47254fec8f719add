package safetensors

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"strconv"
)

// A value is JSON that package json has found valid, with no space around it. Its parts are slices of
// it, so a long header is checked before any of it is copied. Decoding one takes ten times as long.
type value []byte

const spaces = " \t\r\n"

func validated(text []byte) (value, error) {
	if !json.Valid(text) {
		return nil, json.Unmarshal(text, new(struct{})) // only to word the error
	}
	return bytes.Trim(text, spaces), nil
}

func (v value) isObject() bool { return v[0] == '{' }
func (v value) isArray() bool  { return v[0] == '[' }
func (v value) isString() bool { return v[0] == '"' }
func (v value) isNull() bool   { return v[0] == 'n' }

// elements yields those of an array, or the names and values of an object by turns.
func (v value) elements() iter.Seq[value] {
	return func(yield func(value) bool) {
		depth, start, end := 0, 0, 0 // start is 0 between elements
		for i := 1; i < len(v); i++ {
			c := v[i]
			if depth == 0 && (c == ',' || c == ':' || i == len(v)-1) {
				if start > 0 && !yield(v[start:end]) {
					return
				}
				start = 0
				continue
			}
			if c <= ' ' {
				continue
			} else if start == 0 {
				start = i
			}
			switch c {
			case '[', '{':
				depth++
			case ']', '}':
				depth--
			case '"':
				for i++; v[i] != '"'; i++ {
					if v[i] == '\\' {
						i++
					}
				}
			}
			end = i + 1
		}
	}
}

// members yields the names and values of an object.
func (v value) members() iter.Seq2[value, value] {
	return func(yield func(name, member value) bool) {
		var name value
		for element := range v.elements() {
			if name == nil {
				name = element
				continue
			}
			if !yield(name, element) {
				return
			}
			name = nil
		}
	}
}

// unquoted returns the text of a string.
func (v value) unquoted() []byte {
	if bytes.IndexByte(v, '\\') < 0 {
		return v[1 : len(v)-1]
	}
	var text string
	_ = json.Unmarshal(v, &text) // it is a valid string
	return []byte(text)
}

// integers appends the elements of an array to list.
func integers[T int | int64](list []T, v value, field string) ([]T, error) {
	if !v.isArray() {
		return nil, v.unexpectedIn(field)
	}
	for element := range v.elements() {
		n, err := strconv.ParseInt(string(element), 10, 64)
		if err != nil || int64(T(n)) != n {
			return nil, element.unexpectedIn(field)
		}
		list = append(list, T(n))
	}
	return list, nil
}

// checkStrings checks that v is an object of strings. Null counts as empty.
func (v value) checkStrings(field string) error {
	if v.isNull() {
		return nil
	} else if !v.isObject() {
		return v.unexpectedIn(field)
	}
	for element := range v.elements() {
		if !element.isString() && !element.isNull() {
			return element.unexpectedIn(field)
		}
	}
	return nil
}

func (v value) unexpectedIn(field string) error {
	kind, ok := map[byte]string{'{': "object", '[': "array", '"': "string", 'n': "null", 't': "bool", 'f': "bool"}[v[0]]
	if !ok {
		kind = fmt.Sprintf("number %.53s", []byte(v))
	}
	return fmt.Errorf("unexpected %s in %s", kind, field)
}
