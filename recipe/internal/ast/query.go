package ast

import (
	"slices"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
	"github.com/tlc/tlc/parser/syntax"
)

// A query, such as config("dim"), rank(x) or x is float, is a number that the checkpoint gives.
// Each is folded into one name before the grammar sees it, so that expressions need no new forms.

// A queryFolder copies tokens, and folds the queries among them.
type queryFolder struct {
	stream  *lexer.PeekingLexer
	folded  []lex.Token
	queries map[string]*Query
	within  string // the word that opened the current statement or condition
}

// openers end one statement or condition, and start another.
var openers = append([]string{"param", "const", "input", "let", "output", "assert", "assume", "def", "{", "}"}, clauseWords...)

func foldQueries(tokens []lex.Token) ([]lex.Token, map[string]*Query) {
	f := &queryFolder{stream: lex.NewStream(tokens), queries: map[string]*Query{}}
	for !f.stream.Peek().EOF() {
		f.next()
	}
	return append(f.folded, tokens[len(tokens)-1]), f.queries
}

// next copies one token, or folds one query.
func (f *queryFolder) next() {
	first := f.stream.Next()
	pos := lex.At(first.Pos)
	previous := ""
	if len(f.folded) > 0 {
		previous = f.folded[len(f.folded)-1].Text
	}

	switch {
	case first.Type == lex.Function && first.Value == "config" && previous != "set" && previous != "drop":
		f.foldConfig(pos)
	case f.within == "if" && first.Type == lex.Function && first.Value == "rank":
		syntax.Expect(f.stream, "(")
		subject := f.word("an input's name")
		syntax.Expect(f.stream, ")")
		f.add(&Query{Kind: RankQuery, Subject: subject.Value}, pos)
	case f.within == "if" && first.Type == lex.Name && f.stream.Peek().Value == "is":
		f.foldType(first.Value, pos)
	default:
		f.folded = append(f.folded, lex.TokenOf(first))
		if first.Value == "if" || f.opens(first) {
			f.within = first.Value
		}
	}
}

// opens reports whether a token starts a statement. A word that is not reserved may be a param's name instead.
func (f *queryFolder) opens(first *lexer.Token) bool {
	if first.Type == lex.Name && len(f.folded) > 1 {
		before := f.folded[len(f.folded)-2]
		if before.Kind == lex.Keyword || before.Kind == lex.Sign && before.Text != ")" && before.Text != "]" && before.Text != "}" {
			return false
		}
	}
	return slices.Contains(openers, first.Value)
}

func (f *queryFolder) word(expected string) *lexer.Token {
	if f.stream.Peek().Type != lex.Name {
		syntax.FailExpected(expected, f.stream.Peek())
	}
	return f.stream.Next()
}

func (f *queryFolder) add(query *Query, pos ir.Pos) {
	text := query.String()
	f.queries[text] = query
	f.folded = append(f.folded, lex.Token{Kind: lex.Name, Text: text, Pos: pos})
}

// foldType reads what follows x in "x is float", "x is bf16" or "x is not …".
func (f *queryFolder) foldType(subject string, pos ir.Pos) {
	syntax.Expect(f.stream, "is")
	if syntax.Accept(f.stream, "not") {
		f.folded = append(f.folded, lex.Token{Kind: lex.Keyword, Text: "not", Pos: pos})
	}
	query := &Query{Kind: FloatQuery, Subject: subject}
	if written := f.word("float, or an element type"); written.Value != "float" {
		query.Kind = TypeQuery
		query.Scalar = syntax.ScalarNamed(written.Value, lex.At(written.Pos))
	}
	f.add(query, pos)
}

// foldConfig reads what follows the word config.
func (f *queryFolder) foldConfig(pos ir.Pos) {
	if f.within != "param" && f.within != "if" && f.within != "set" {
		diagnose.Fail(pos, `config(…) cannot stand here; name it first, as in param dim = config("hidden_size")`)
	}
	syntax.Expect(f.stream, "(")
	if f.stream.Peek().Type != lex.Quoted {
		syntax.FailExpected(`a key in quotes, such as "hidden_size"`, f.stream.Peek())
	}
	query := &Query{Kind: ConfigQuery, Subject: f.stream.Next().Value[1:]}
	if syntax.Accept(f.stream, ",") {
		query.Default = f.foldDefault()
	}
	syntax.Expect(f.stream, ")")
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
	closer := lex.Token{Kind: lex.Sign, Text: ")", Pos: lex.At(f.stream.Peek().Pos)}
	inner := lex.NewStream(slices.Concat(f.folded[start:], []lex.Token{closer, {Kind: lex.End}}))
	f.folded = f.folded[:start]

	expr := syntax.ParseExpr(inner)
	syntax.Expect(inner, ")")
	return expr
}
