package npy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A pyString is a Python string. Unlike a Go string, it may hold a lone surrogate.
type pyString []rune

var hexDigits = map[byte]int{'x': 2, 'u': 4, 'U': 8}

// text returns the value of one string literal, or of several side by side.
func (l *literal) text() (pyString, error) {
	if l.Text == nil {
		return nil, errors.New("expected a string")
	}
	var text pyString
	for _, token := range l.Text {
		token = strings.TrimLeft(token, "uU")
		for rest := token[1 : len(token)-1]; rest != ""; {
			plain, escaped, found := strings.Cut(rest, `\`)
			text = append(text, []rune(plain)...)
			if !found {
				break
			}
			char, length, ok := unescape(escaped)
			if !ok {
				return nil, fmt.Errorf("bad escape in the string %.40s", token)
			}
			text = append(text, char)
			rest = escaped[length:]
		}
	}
	return text, nil
}

// unescape reads what follows a backslash. As in Python, one that starts no escape stands for itself.
func unescape(s string) (char rune, length int, ok bool) {
	if i := strings.IndexByte(`\'"abfnrtv`, s[0]); i >= 0 {
		return rune("\\'\"\a\b\f\n\r\t\v"[i]), 1, true
	}
	if n := hexDigits[s[0]]; n > 0 {
		code, err := strconv.ParseUint(s[1:min(1+n, len(s))], 16, 32)
		return rune(code), 1 + n, err == nil && len(s) > n && code <= unicode.MaxRune
	}
	for length < min(3, len(s)) && '0' <= s[length] && s[length] <= '7' {
		char = char*8 + rune(s[length]-'0')
		length++
	}
	if length > 0 {
		return char, length, true
	}
	return '\\', 0, s[0] != 'N' // \N{...} names a character, which no writer of headers does
}

// repr returns the literal that Python prints for s.
func (s pyString) repr() string {
	mark := '\''
	if slices.Contains(s, '\'') && !slices.Contains(s, '"') {
		mark = '"'
	}
	var out strings.Builder
	out.WriteRune(mark)
	for _, char := range s {
		control := strings.IndexRune("\n\r\t", char)
		switch {
		case char == mark || char == '\\':
			out.WriteString(`\` + string(char))
		case control >= 0:
			out.WriteString(`\` + "nrt"[control:control+1])
		case unicode.IsPrint(char):
			out.WriteRune(char)
		case char <= 0xff:
			fmt.Fprintf(&out, `\x%02x`, char)
		case char <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, char)
		default:
			fmt.Fprintf(&out, `\U%08x`, char)
		}
	}
	out.WriteRune(mark)
	return out.String()
}

// quote shows text from a file in a message: escaped, and cut short if it is long.
func quote(text string) string { return pyString(fmt.Sprintf("%.60s", text)).repr() }
