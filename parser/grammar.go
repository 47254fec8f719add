package parser

import (
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// One token decides every choice, so parsing takes linear time and stops at the faulty token.
// Expressions and lists are read in expr.go and lists.go. The words size, assume, def and all are not
// reserved: no other production can go on with a name, so there one starts a statement.
var grammar = sync.OnceValue(func() *participle.Parser[file] {
	return participle.MustBuild[file](participle.Lexer(&replay{}), participle.UseLookahead(0))
})

type file struct {
	Statements []*statement `parser:"@@*"`
}

type statement struct {
	Pos        lexer.Position
	Definition *definition `parser:"  @@"`
	Input      *input      `parser:"| 'input' @@"`
	Param      *param      `parser:"| 'param' @@"`
	Const      *constant   `parser:"| 'const' @@"`
	Assert     *assertion  `parser:"| 'assert' @@"`
	Size       *sizeList   `parser:"| 'size' @@"`
	Assume     *expression `parser:"| 'assume' @@"`
	Def        *def        `parser:"| 'def' @@"`
}

type definition struct {
	Output bool        `parser:"('let' | @'output')"`
	Name   lexer.Token `parser:"@Name '='"`
	Tensor *tensor     `parser:"@@"`
}

type input struct {
	Name  lexer.Token `parser:"@Name"`
	Colon bool        `parser:"( @':'"`
	Type  lexer.Token `parser:"  @(Indexed | Name | Function)?"`
	Shape *shape      `parser:"  @@? )?"`
}

type param struct {
	Name    lexer.Token `parser:"@Name"`
	Default *expression `parser:"('=' @@)?"`
}

type constant struct {
	Name  lexer.Token `parser:"@Name '='"`
	Type  lexer.Token `parser:"@Indexed?"`
	Value *value      `parser:"@@"`
}

type assertion struct {
	All   *forAll `parser:"  'all':Function '(' @@ ')'"`
	Left  *tensor `parser:"| @@ '=='"`
	Right *tensor `parser:"  @@"`
}

type forAll struct {
	Variables []*variable `parser:"(@@ (',' @@)*)? '->'"`
	Condition *expression `parser:"@@"`
}

type variable struct {
	Name   lexer.Token `parser:"@Name ':'"`
	First  *expression `parser:"@@?"`
	Dots   bool        `parser:"( @'..'"`
	Second *expression `parser:"  @@? )?"`
}

type sizeList struct {
	Names []*listedName `parser:"@@ (',' @@)*"`
}

type listedName struct {
	Name lexer.Token `parser:"@Name"`
}

type def struct {
	Name   lexer.Token   `parser:"@(Function | Name)"`
	Params []*listedName `parser:"('(' (@@ (',' @@)*)? ')')? '='"`
	Body   *expression   `parser:"@@"`
}

type tensor struct {
	Source *source `parser:"@@"`
	Steps  []*step `parser:"('|>' @@)*"`
}

type source struct {
	Pos    lexer.Position
	Name   string  `parser:"  @Name"`
	Inner  *tensor `parser:"| '(' @@ ')'"`
	Join   *join   `parser:"| @@"`
	Full   *full   `parser:"| 'full':Function '(' @@ ')'"`
	Arange *arange `parser:"| 'arange':Function '(' @@ ')'"`
	Zip    *zip    `parser:"| 'zip':Function '(' @@ ')'"`
}

type join struct {
	Verb    string    `parser:"@('concat':Function | 'stack':Function) '('"`
	Axis    *argument `parser:"@@"`
	Tensors []*tensor `parser:"(',' @@)* ')'"`
}

type full struct {
	Type  lexer.Token `parser:"@Indexed"`
	Shape *shape      `parser:"@@ ','"`
	Value *expression `parser:"@@"`
}

type arange struct {
	Type  lexer.Token `parser:"@Indexed"`
	Shape *shape      `parser:"@@"`
}

type zip struct {
	Operands []*operand  `parser:"@@ (',' @@)*"`
	Value    *expression `parser:"'->' @@"`
}

type operand struct {
	Name   lexer.Token `parser:"@Name ':'"`
	Tensor *tensor     `parser:"@@"`
}

type step struct {
	Pos   lexer.Position
	Pull  *pull    `parser:"  @@"`
	Slice *slice   `parser:"| 'slice':Function @@"`
	Take  *take    `parser:"| 'take':Function '(' @@ ')'"`
	Map   *mapping `parser:"| 'map':Function '(' @@ ')'"`
	Plain *plain   `parser:"| @@"`
}

type pull struct {
	Verb   string        `parser:"@('pull':Function | 'pull_flat':Function | 'reindex':Function) '('"`
	Axes   []*axis       `parser:"(@@ (',' @@)*)? '->'"`
	Coords []*expression `parser:"(@@ (',' @@)*)? ')'"`
}

type axis struct {
	Name lexer.Token `parser:"@Name ':'"`
	Size *value      `parser:"@@"`
}

type slice struct {
	Selectors []*selector `parser:"'(' (@@ (',' @@)*)? ')'"`
}

type selector struct {
	Pos      lexer.Position
	Ellipsis bool        `parser:"  @'...'"`
	Start    *expression `parser:"| @@"`
	Bounds   *bounds     `parser:"  @@? | @@"`
}

type bounds struct {
	Stop   *expression `parser:"':' @@?"`
	Stride *expression `parser:"(':' @@?)?"`
}

type take struct {
	Axis    *argument `parser:"@@ ','"`
	Indices *tensor   `parser:"@@"`
}

type mapping struct {
	Name  lexer.Token `parser:"@Name '->'"`
	Value *expression `parser:"@@"`
}

// A plain step has only sizes, strings and types for arguments.
type plain struct {
	Verb string      `parser:"@Function '('"`
	Args []*argument `parser:"(@@ (',' @@)*)? ')'"`
}
