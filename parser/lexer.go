package parser

import (
	"slices"
	"strings"
	"sync"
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

var reservedWords = []string{"param", "const", "input", "let", "output", "assert", "and", "or", "not"}

// typographic restores the signs that word processors and web pages replace.
var typographic = map[string]string{
	"→": "->", "⟶": "->", "➔": "->", "\uf0e0": "->", "–>": "->", "—>": "->", "−>": "->",
	"−": "-", "–": "-", "‑": "-", "×": "*", "…": "...", "≤": "<=", "≥": ">=", "≠": "!=", "▷": "|>",
}

const (
	doubleQuotes = `"“”„«»`
	singleQuotes = `'‘’‚`
	nameRest     = `[\pL\p{Nd}\pM_]`
)

// The rules are tried in order. A number takes in the letters that follow it, so that "2n" is one
// faulty token. Some signs have no use in the grammar, and are here to be named in messages.
var rules = []lexer.SimpleRule{
	{Name: "Blank", Pattern: `[\s\v\x{85}\pZ\x{200b}\x{feff}]+`},
	{Name: "Sign", Pattern: `\|>|->|\*\*|//|==|=>|\.\.\.?|<<|<=|>>|>=|!=|&&|\|\||[-(),\[\]:*+/%=<>&|^!~;?{}\\@]`},
	{Name: "Word", Pattern: `[\pL_]` + nameRest + `*`},
	{Name: "RangeStart", Pattern: `\d\w*\.\.\.?`},
	{Name: "Number", Pattern: `0[xX]` + nameRest + `*|\.?\d(?:[eE][-+]|\.|` + nameRest + `)*`},
	{Name: "Comment", Pattern: `#[^\n]*`},
	{Name: "String", Pattern: quotedBy(doubleQuotes) + `|` + quotedBy(singleQuotes)},
	{Name: "Other", Pattern: `[–—−]>|.`},
}

func quotedBy(quotes string) string { return `[` + quotes + `][^` + quotes + `]*[` + quotes + `]` }

var lexicon = sync.OnceValues(func() (*lexer.StatefulDefinition, map[lexer.TokenType]string) {
	definition := lexer.MustSimple(rules)
	return definition, lexer.SymbolsByRune(definition)
})

// A scanner turns the matches of the rules into tokens.
type scanner struct {
	matches   lexer.Lexer
	ruleNames map[lexer.TokenType]string
	origin    ir.Pos // of the text
	pending   *token // the dots of a RangeStart
}

func newScanner(text string, origin ir.Pos) *scanner {
	definition, ruleNames := lexicon()
	matches, err := definition.LexString("", text)
	if err != nil {
		diagnose.Fail(origin, "%w", err)
	}
	return &scanner{matches: matches, ruleNames: ruleNames, origin: origin}
}

// next returns the next token. The end stands where the last token stops.
func (s *scanner) next() token {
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
		return token{end, "", afterLast}
	case "Sign":
		return token{sign, text, pos}
	case "Word":
		if slices.Contains(reservedWords, text) {
			return token{keyword, text, pos}
		}
		return token{name, text, pos}
	case "RangeStart":
		digits := strings.TrimRight(text, ".")
		s.pending = &token{sign, text[len(digits):], ir.Pos{Line: pos.Line, Column: pos.Column + int32(len(digits))}}
		return token{number, digits, pos}
	case "Number":
		return token{number, text, pos}
	case "String":
		return token{quoted, `"` + unquote(text, pos), pos}
	}
	return token{sign, otherSign(text, pos), pos}
}

func (s *scanner) match() (rule, text string, pos ir.Pos) {
	found, err := s.matches.Next()
	if err != nil {
		diagnose.Fail(s.origin, "%w", err)
	}
	pos = at(found.Pos)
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
	rule, matched, _ := newScanner(text, ir.Pos{}).match()
	return rule == "Word" && matched == text && !slices.Contains(reservedWords, text)
}
