package ir

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// A Source is a program's text, kept for messages.
type Source struct {
	Name, Text string
}

// A Pos is a place in a Source. Lines and columns count from 1, columns in characters. The zero
// Pos is no place.
type Pos struct {
	Line, Column int32
}

// An Error is a fault at a place in a program. A program without text has no Source.
type Error struct {
	Source  *Source
	Pos     Pos
	Message string
	cause   error
}

// Errorf returns an [*Error] at pos. The source may be nil, and the format may wrap one error.
func (s *Source) Errorf(pos Pos, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return &Error{Source: s, Pos: pos, Message: abridged(err.Error()), cause: errors.Unwrap(err)}
}

// messageReach is the number of bytes kept at each end of a message that quotes something huge.
const messageReach = 1000

func abridged(message string) string {
	if len(message) <= 2*messageReach {
		return message
	}
	return strings.ToValidUTF8(message[:messageReach]+" … "+message[len(message)-messageReach:], "")
}

// Unwrap returns the error that the message wraps, if any.
func (e *Error) Unwrap() error { return e.cause }

// Error returns "file:line:column: message", then the line and a caret under the column.
func (e *Error) Error() string {
	if e.Source == nil || e.Pos.Line < 1 {
		return e.Message
	}
	head := fmt.Sprintf("%s:%d:%d: %s", e.Source.Name, e.Pos.Line, e.Pos.Column, e.Message)
	number := int32(0)
	for line := range strings.SplitSeq(e.Source.Text, "\n") {
		number++
		if number == e.Pos.Line {
			return head + "\n" + excerpt(strings.TrimSuffix(line, "\r"), int(e.Pos.Column))
		}
	}
	return head
}

// excerptReach is the number of characters shown on each side of the caret.
const excerptReach = 80

// excerpt returns the part of line around a column, and a second line with a caret.
func excerpt(line string, column int) string {
	var shown, indent strings.Builder
	show := func(r rune, at int) {
		if r != '\t' && !unicode.IsGraphic(r) {
			r = unicode.ReplacementChar // A program must not send control codes to a terminal.
		}
		shown.WriteRune(r)
		if at < column {
			indent.WriteString(blank(r))
		}
	}
	at := 0
	for _, r := range line {
		at++
		switch distance := max(at-column, column-at); {
		case distance <= excerptReach:
			show(r, at)
		case distance == excerptReach+1:
			show('…', at)
		}
	}
	return "  " + shown.String() + "\n  " + indent.String() + "^"
}

// blank returns white space that a terminal shows as wide as r.
func blank(r rune) string {
	switch {
	case r == '\t':
		return "\t"
	case unicode.In(r, unicode.Mn, unicode.Me):
		return ""
	case 0x2e80 <= r && r <= 0xa4cf, // Chinese and Japanese
		0xac00 <= r && r <= 0xd7a3,   // Korean
		0xff01 <= r && r <= 0xff60,   // full-width forms
		0x1f300 <= r && r <= 0x1faff, // emoji
		0x20000 <= r && r <= 0x3fffd:
		return "  "
	}
	return " "
}
