package ast

import (
	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/internal/diagnose/advice"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
	"github.com/tlc/tlc/parser/syntax"
)

// A recipe's grammar adds clauses around the statements of a program. None of its words is reserved.
var parseFile = syntax.Grammar[file]()

var clauseWords = []string{"rename", "drop", "keep", "rule", "optional", "set"}

type file struct {
	Clauses []*clause `parser:"@@*"`
}

type clause struct {
	Pos        lexer.Position
	Optional   *action           `parser:"  'optional' @@"`
	Action     *action           `parser:"| @@"`
	Definition *syntax.Statement `parser:"| @@"`
	Unknown    *stranger         `parser:"| @@"`
}

type action struct {
	Rename *renaming   `parser:"  'rename' @@"`
	Drop   *dropping   `parser:"| 'drop' @@"`
	Keep   *selection  `parser:"| 'keep' @@"`
	Rule   *rule       `parser:"| 'rule' @@"`
	Set    *configEdit `parser:"| 'set' 'config' @@"`
}

type renaming struct {
	From   *quotation `parser:"@@ '->'"`
	To     *quotation `parser:"@@"`
	Guards []*guard   `parser:"@@*"`
}

type dropping struct {
	Key     *quotation `parser:"  'config' '(' @@ ')'"`
	Tensors *selection `parser:"| @@"`
}

type selection struct {
	Pattern *quotation `parser:"@@"`
	Guards  []*guard   `parser:"@@*"`
}

type guard struct {
	Unless *quotation         `parser:"  'unless' @@"`
	If     *syntax.Expression `parser:"| 'if' @@"`
}

type configEdit struct {
	Key   *quotation    `parser:"'(' @@ ')' '='"`
	Value *syntax.Value `parser:"@@"`
}

type rule struct {
	Guards []*guard         `parser:"@@* '{'"`
	Body   []*ruleStatement `parser:"@@* '}'"`
}

type ruleStatement struct {
	Pos    lexer.Position
	Input  *ruleInput        `parser:"  'input' @@"`
	Output *ruleOutput       `parser:"| 'output' @@"`
	Other  *syntax.Statement `parser:"| @@"`
}

type ruleInput struct {
	Name      lexer.Token   `parser:"@Name '='"`
	Pattern   *quotation    `parser:"@@"`
	SkipFirst bool          `parser:"@('or' 'skip')?"`
	Colon     bool          `parser:"( @':'"`
	Type      lexer.Token   `parser:"  @(Indexed | Name | Function)?"`
	Shape     *syntax.Shape `parser:"  @@? )?"`
	SkipLast  bool          `parser:"@('or' 'skip')?"`
}

type ruleOutput struct {
	Pattern *quotation     `parser:"@@ '='"`
	Tensor  *syntax.Tensor `parser:"@@"`
}

// A quotation is a string, where nothing else may stand.
type quotation struct {
	text string
	pos  ir.Pos
}

func (q *quotation) Parse(stream *lexer.PeekingLexer) error {
	if stream.Peek().Type != lex.Quoted {
		syntax.FailExpected(`a name in quotes, such as "{layer}.weight"`, stream.Peek())
	}
	found := stream.Next()
	q.text = found.Value[1:]
	q.pos = lex.At(found.Pos)
	return nil
}

// A stranger is a word that starts no clause. Parsing one fails, with a better message than the grammar's.
type stranger struct{}

func (*stranger) Parse(stream *lexer.PeekingLexer) error {
	found := stream.Peek()
	if found.EOF() {
		return participle.NextMatch
	}
	hint := diagnose.Suggest(found.Value, append([]string{"param", "unless"}, clauseWords...))
	diagnose.Fail(lex.At(found.Pos), "%s", advice.Unexpected("rename, drop, keep, rule, set or a definition", lex.TokenOf(found), hint))
	return nil
}
