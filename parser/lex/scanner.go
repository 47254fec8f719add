package lex

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

var reservedWords = []string{"param", "const", "input", "let", "output", "assert", "and", "or", "not"}

// typographic restores the signs that word processors and web pages replace.
var typographic = map[string]string{
	"→": "->", "⟶": "->", "➔": "->", "\uf0e0": "->", "–>": "->", "—>": "->", "−>": "->",
	"−": "-", "–": "-", "‑": "-", "×": "*", "…": "...", "≤": "<=", "≥": ">=", "≠": "!=", "▷": "|>",
}

const (
	doubleQuotes = `"“”„«»`
	singleQuotes = `'‘’‚`
)

// NameRest is the regular expression for each character of a name but the first.
const NameRest = `[\pL\p{Nd}\pM_]`

// The rules are tried in order. A number takes in the letters that follow it, so that "2n" is one
// faulty token. Some signs have no use in the grammar, and are here to be named in messages.
var rules = []lexer.SimpleRule{
	{Name: "Blank", Pattern: `[\s\v\x{85}\pZ\x{200b}\x{feff}]+`},
	{Name: "Sign", Pattern: `\|>|->|\*\*|//|==|=>|\.\.\.?|<<|<=|>>|>=|!=|&&|\|\||[-(),\[\]:*+/%=<>&|^!~;?{}\\@]`},
	{Name: "Word", Pattern: `[\pL_]` + NameRest + `*`},
	{Name: "RangeStart", Pattern: `\d\w*\.\.\.?`},
	{Name: "Number", Pattern: `0[xX]` + NameRest + `*|\.?\d(?:[eE][-+]|\.|` + NameRest + `)*`},
	{Name: "Comment", Pattern: `#[^\n]*`},
	{Name: "String", Pattern: quotedBy(doubleQuotes) + `|` + quotedBy(singleQuotes)},
	{Name: "Other", Pattern: `[–—−]>|.`},
}

func quotedBy(quotes string) string { return `[` + quotes + `][^` + quotes + `]*[` + quotes + `]` }

var lexicon = sync.OnceValues(func() (*lexer.StatefulDefinition, map[lexer.TokenType]string) {
	definition := lexer.MustSimple(rules)
	return definition, lexer.SymbolsByRune(definition)
})

// A Scanner turns the matches of the rules into tokens.
type Scanner struct {
	matches   lexer.Lexer
	ruleNames map[lexer.TokenType]string
	origin    ir.Pos // of the text
	pending   *Token // the dots of a RangeStart
}

// NewScanner returns a scanner for a text whose first character stands at origin.
func NewScanner(text string, origin ir.Pos) *Scanner {
	definition, ruleNames := lexicon()
	matches, err := definition.LexString("", text)
	if err != nil {
		diagnose.Fail(origin, "%w", err)
	}
	return &Scanner{matches: matches, ruleNames: ruleNames, origin: origin}
}

// Next returns the next token. The end stands where the last token stops.
func (s *Scanner) Next() Token {
	if dots := s.pending; dots != nil {
		s.pending = nil
		return *dots
	}
	rule, text, pos := s.match()
	afterLast := pos
	for rule == "Blank" || rule == "Comment" {
		rule, text, pos = s.match()
	}

	switch rule {
	case "EOF":
		return Token{End, "", afterLast}
	case "Sign":
		return Token{Sign, text, pos}
	case "Word":
		if slices.Contains(reservedWords, text) {
			return Token{Keyword, text, pos}
		}
		return Token{Name, text, pos}
	case "RangeStart":
		digits := strings.TrimRight(text, ".")
		s.pending = &Token{Sign, text[len(digits):], ir.Pos{Line: pos.Line, Column: pos.Column + int32(len(digits))}}
		return Token{Number, digits, pos}
	case "Number":
		return Token{Number, text, pos}
	case "String":
		return Token{Quoted, `"` + unquote(text, pos), pos}
	}
	return Token{Sign, otherSign(text, pos), pos}
}

func (s *Scanner) match() (rule, text string, pos ir.Pos) {
	found, err := s.matches.Next()
	if err != nil {
		diagnose.Fail(s.origin, "%w", err)
	}
	pos = At(found.Pos)
	if pos.Line == 1 {
		pos.Column += s.origin.Column - 1
	}
	pos.Line += s.origin.Line - 1
	return s.ruleNames[found.Type], found.Value, pos
}

// unquote returns what stands between a string's quotes.
func unquote(text string, pos ir.Pos) string {
	_, opening := utf8.DecodeRuneInString(text)
	_, closing := utf8.DecodeLastRuneInString(text)
	inner := text[opening : len(text)-closing]

	// A pattern may go on over lines, but one that swallows other steps has lost its quote.
	if strings.Contains(inner, "\n") && strings.ContainsAny(inner, "|=,") {
		failUnclosedString(pos)
	}
	return inner
}

// otherSign returns the sign that text stands for, although no rule knows it.
func otherSign(text string, pos ir.Pos) string {
	switch {
	case text == ".":
		return text
	case strings.ContainsAny(text, doubleQuotes+singleQuotes):
		failUnclosedString(pos)
	case typographic[text] == "":
		failCharacter(pos, []rune(text)[0])
	}
	return typographic[text]
}

// IsName reports whether a program can use text as a name.
func IsName(text string) bool {
	rule, matched, _ := NewScanner(text, ir.Pos{}).match()
	return rule == "Word" && matched == text && !slices.Contains(reservedWords, text)
}

func failUnclosedString(pos ir.Pos) { diagnose.Fail(pos, "this string has no closing quote") }

func failCharacter(pos ir.Pos, r rune) {
	if r == utf8.RuneError || r == 0 {
		diagnose.Fail(pos, "this is not UTF-8 text; a program is a text file, saved as UTF-8")
	}
	if r == '\x1b' {
		diagnose.Fail(pos, "the text has a terminal's colour codes in it; save it without them")
	}
	diagnose.Fail(pos, "unexpected character %q (%U)", r, r)
}
