package parser

import (
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// A recipe's grammar adds clauses around the statements of a program. None of its words is reserved.
var recipeGrammar = sync.OnceValue(func() *participle.Parser[recipeFile] {
	return participle.MustBuild[recipeFile](participle.Lexer(&replay{}), participle.UseLookahead(0))
})

var clauseWords = []string{"rename", "drop", "keep", "rule", "optional", "set"}

type recipeFile struct {
	Clauses []*clause `parser:"@@*"`
}

type clause struct {
	Pos        lexer.Position
	Optional   *action    `parser:"  'optional' @@"`
	Action     *action    `parser:"| @@"`
	Definition *statement `parser:"| @@"`
	Unknown    *stranger  `parser:"| @@"`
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
	Unless *quotation  `parser:"  'unless' @@"`
	If     *expression `parser:"| 'if' @@"`
}

type configEdit struct {
	Key   *quotation `parser:"'(' @@ ')' '='"`
	Value *value     `parser:"@@"`
}

type rule struct {
	Guards []*guard         `parser:"@@* '{'"`
	Body   []*ruleStatement `parser:"@@* '}'"`
}

type ruleStatement struct {
	Pos    lexer.Position
	Input  *ruleInput  `parser:"  'input' @@"`
	Output *ruleOutput `parser:"| 'output' @@"`
	Other  *statement  `parser:"| @@"`
}

type ruleInput struct {
	Name      lexer.Token `parser:"@Name '='"`
	Pattern   *quotation  `parser:"@@"`
	SkipFirst bool        `parser:"@('or' 'skip')?"`
	Colon     bool        `parser:"( @':'"`
	Type      lexer.Token `parser:"  @(Indexed | Name | Function)?"`
	Shape     *shape      `parser:"  @@? )?"`
	SkipLast  bool        `parser:"@('or' 'skip')?"`
}

type ruleOutput struct {
	Pattern *quotation `parser:"@@ '='"`
	Tensor  *tensor    `parser:"@@"`
}

// A quotation is a string, where nothing else may stand.
type quotation struct {
	text string
	pos  ir.Pos
}

func (q *quotation) Parse(stream *lexer.PeekingLexer) error {
	if stream.Peek().Type != quoted {
		failExpected(`a name in quotes, such as "{layer}.weight"`, stream.Peek())
	}
	found := stream.Next()
	q.text = found.Value[1:]
	q.pos = at(found.Pos)
	return nil
}

// A stranger is a word that starts no clause. Parsing one fails, with a better message than the grammar's.
type stranger struct{}

func (*stranger) Parse(stream *lexer.PeekingLexer) error {
	found := stream.Peek()
	if found.EOF() {
		return participle.NextMatch
	}
	advice := diagnose.Suggest(found.Value, append([]string{"param", "unless"}, clauseWords...))
	failUnexpected("rename, drop, keep, rule, set or a definition", token{found.Type, found.Value, at(found.Pos)}, advice)
	return nil
}
