package parser

import (
	"slices"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// A query, such as config("dim"), rank(x) or x is float, is a number that the checkpoint gives.
// Each is folded into one name before the grammar sees it, so that expressions need no new forms.

// A queryFolder copies tokens, and folds the queries among them.
type queryFolder struct {
	stream  *lexer.PeekingLexer
	folded  []token
	queries map[string]*ir.Query
	within  string // the word that opened the current statement or condition
}

// openers end one statement or condition, and start another.
var openers = append([]string{"param", "const", "input", "let", "output", "assert", "assume", "def", "{", "}"}, clauseWords...)

func foldQueries(tokens []token) ([]token, map[string]*ir.Query) {
	f := &queryFolder{stream: newStream(tokens), queries: map[string]*ir.Query{}}
	for !f.stream.Peek().EOF() {
		f.next()
	}
	return append(f.folded, tokens[len(tokens)-1]), f.queries
}

// next copies one token, or folds one query.
func (f *queryFolder) next() {
	first := f.stream.Next()
	pos := at(first.Pos)
	previous := ""
	if len(f.folded) > 0 {
		previous = f.folded[len(f.folded)-1].text
	}

	switch {
	case first.Type == function && first.Value == "config" && previous != "set" && previous != "drop":
		f.foldConfig(pos)
	case f.within == "if" && first.Type == function && first.Value == "rank":
		expect(f.stream, "(")
		subject := f.word("an input's name")
		expect(f.stream, ")")
		f.add(&ir.Query{Kind: ir.RankQuery, Subject: subject.Value}, pos)
	case f.within == "if" && first.Type == name && f.stream.Peek().Value == "is":
		f.foldType(first.Value, pos)
	default:
		f.folded = append(f.folded, token{first.Type, first.Value, pos})
		if first.Value == "if" || f.opens(first) {
			f.within = first.Value
		}
	}
}

// opens reports whether a token starts a statement. A word that is not reserved may be a param's name instead.
func (f *queryFolder) opens(first *lexer.Token) bool {
	if first.Type == name && len(f.folded) > 1 {
		before := f.folded[len(f.folded)-2]
		if before.kind == keyword || before.kind == sign && before.text != ")" && before.text != "]" && before.text != "}" {
			return false
		}
	}
	return slices.Contains(openers, first.Value)
}

func (f *queryFolder) word(expected string) *lexer.Token {
	if f.stream.Peek().Type != name {
		failExpected(expected, f.stream.Peek())
	}
	return f.stream.Next()
}

func (f *queryFolder) add(query *ir.Query, pos ir.Pos) {
	text := query.String()
	f.queries[text] = query
	f.folded = append(f.folded, token{name, text, pos})
}

// foldType reads what follows x in "x is float", "x is bf16" or "x is not …".
func (f *queryFolder) foldType(subject string, pos ir.Pos) {
	expect(f.stream, "is")
	if accept(f.stream, "not") {
		f.folded = append(f.folded, token{keyword, "not", pos})
	}
	query := &ir.Query{Kind: ir.FloatQuery, Subject: subject}
	if written := f.word("float, or an element type"); written.Value != "float" {
		query.Kind = ir.TypeQuery
		query.Scalar = scalarNamed(written.Value, at(written.Pos))
	}
	f.add(query, pos)
}

// foldConfig reads what follows the word config.
func (f *queryFolder) foldConfig(pos ir.Pos) {
	if f.within != "param" && f.within != "if" && f.within != "set" {
		diagnose.Fail(pos, `config(…) cannot stand here; name it first, as in param dim = config("hidden_size")`)
	}
	expect(f.stream, "(")
	if f.stream.Peek().Type != quoted {
		failExpected(`a key in quotes, such as "hidden_size"`, f.stream.Peek())
	}
	query := &ir.Query{Kind: ir.ConfigQuery, Subject: f.stream.Next().Value[1:]}
	if accept(f.stream, ",") {
		query.Default = f.foldDefault()
	}
	expect(f.stream, ")")
	f.add(query, pos)
}

// foldDefault reads an expression up to the bracket that closes the query. It may hold queries itself.
func (f *queryFolder) foldDefault() *ir.Expr {
	start := len(f.folded)
	for depth := 0; depth > 0 || f.stream.Peek().Value != ")"; {
		switch f.stream.Peek().Value {
		case "(":
			depth++
		case ")":
			depth--
		}
		f.next()
	}
	closer := token{sign, ")", at(f.stream.Peek().Pos)}
	inner := newStream(slices.Concat(f.folded[start:], []token{closer, {kind: end}}))
	f.folded = f.folded[:start]

	expr := parseExpr(inner)
	expect(inner, ")")
	return expr
}
