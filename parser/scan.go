package parser

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// The kinds of token. tokenize tells the last four from a name or a sign by what follows, so that
// the grammar never looks ahead.
const (
	end     = lexer.EOF
	keyword = lexer.EOF - iota
	name
	number
	quoted // its text keeps one opening quote, and so equals no sign or name
	sign
	function // a name before "("
	indexed  // a name before "["
	key      // a name before "=", inside brackets
	tuple    // a "(" that opens a list
)

type token struct {
	kind lexer.TokenType
	text string
	pos  ir.Pos
}

// A scanner cuts text into tokens.
type scanner struct {
	rest string
	pos  ir.Pos
}

// signs lists longer signs before their prefixes. The grammar has no use for some: they are here
// to be named in messages.
var signs = [...]string{
	"(", ")", ",", "|>", "->", "[", "]", ":", "**", "*", "+", "-", "//", "/", "%", "==", "=>", "=", "...",
	"<<", "<=", "<", ">>", ">=", ">", "!=", "&&", "&", "||", "|", "^", "!", "~", ".", ";", "?", "{", "}", "\\", "@",
}

// typographic lists what word processors and web pages make of signs.
var typographic = [...][2]string{
	{"→", "->"}, {"⟶", "->"}, {"➔", "->"}, {"\uf0e0", "->"}, {"–>", "->"}, {"—>", "->"}, {"−>", "->"},
	{"−", "-"}, {"–", "-"}, {"‑", "-"}, {"×", "*"}, {"…", "..."}, {"≤", "<="}, {"≥", ">="}, {"≠", "!="}, {"▷", "|>"},
}

const (
	doubleQuotes = `"“”„«»`
	singleQuotes = `'‘’‚`
)

// advance consumes and returns the next n bytes.
func (s *scanner) advance(n int) string {
	text := s.rest[:n]
	for _, r := range text {
		if s.pos.Column++; r == '\n' {
			s.pos = ir.Pos{Line: s.pos.Line + 1, Column: 1}
		}
	}
	s.rest = s.rest[n:]
	return text
}

// span returns the length of the prefix of text whose characters all match.
func span(text string, match func(rune) bool) int {
	for i, r := range text {
		if !match(r) {
			return i
		}
	}
	return len(text)
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func startsName(r rune) bool { return unicode.IsLetter(r) || r == '_' }

func continuesName(r rune) bool {
	return startsName(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

func (s *scanner) next() token {
	after := s.pos
	s.advance(span(s.rest, isBlank))
	for strings.HasPrefix(s.rest, "#") {
		s.advance(span(s.rest, func(r rune) bool { return r != '\n' }))
		s.advance(span(s.rest, isBlank))
	}
	pos := s.pos
	r, width := utf8.DecodeRuneInString(s.rest)
	switch {
	case s.rest == "":
		return token{end, "", after}
	case startsName(r):
		text := s.advance(span(s.rest, continuesName))
		switch text {
		case "param", "const", "input", "let", "output", "assert", "and", "or", "not":
			return token{keyword, text, pos}
		}
		return token{name, text, pos}
	case isDigit(r), r == '.' && len(s.rest) > 1 && isDigit(rune(s.rest[1])):
		return token{number, s.advance(numberLength(s.rest)), pos}
	}
	for _, text := range signs {
		if s.rest[0] == text[0] && strings.HasPrefix(s.rest, text) {
			return token{sign, s.advance(len(text)), pos}
		}
	}
	for _, quotes := range [...]string{doubleQuotes, singleQuotes} {
		if strings.ContainsRune(quotes, r) {
			s.advance(width)
			return token{quoted, `"` + s.quotation(quotes, pos), pos}
		}
	}
	for _, pair := range typographic {
		if strings.HasPrefix(s.rest, pair[0]) {
			s.advance(len(pair[0]))
			return token{sign, pair[1], pos}
		}
	}
	failCharacter(pos, r)
	return token{}
}

// numberLength also takes in the letters that follow a number, so that "2n" is one faulty token.
func numberLength(text string) int {
	for i, r := range text {
		point := r == '.' && !strings.HasPrefix(text[i:], "..")
		exponentSign := (r == '-' || r == '+') && text[i-1]|0x20 == 'e' && text[1]|0x20 != 'x'
		if !continuesName(r) && !point && !exponentSign {
			return i
		}
	}
	return len(text)
}

// quotation consumes the rest of a string that opened at pos.
func (s *scanner) quotation(quotes string, pos ir.Pos) string {
	length := strings.IndexAny(s.rest, quotes)
	// A pattern may go on over lines, but one that swallows other steps has lost its quote.
	if length < 0 || strings.Contains(s.rest[:length], "\n") && strings.ContainsAny(s.rest[:length], "|=,") {
		diagnose.Fail(pos, "this string has no closing quote")
	}
	text := s.advance(length)
	_, width := utf8.DecodeRuneInString(s.rest)
	s.advance(width)
	return text
}

// IsName reports whether a program can use text as a name.
func IsName(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return startsName(first) && span(text, continuesName) == len(text) && (&scanner{rest: text}).next().kind == name
}
