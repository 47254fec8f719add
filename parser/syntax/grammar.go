package syntax

import (
	"github.com/alecthomas/participle/v2/lexer"
)

// The productions of a program. Expressions and lists are read in expr.go and lists.go. The words size,
// assume, def and all are not reserved: no other production can go on with a name, so there one starts a statement.
type (
	File struct {
		Statements []*Statement `parser:"@@*"`
	}

	Statement struct {
		Pos        lexer.Position
		Definition *Definition `parser:"  @@"`
		Input      *Input      `parser:"| 'input' @@"`
		Param      *Param      `parser:"| 'param' @@"`
		Const      *Constant   `parser:"| 'const' @@"`
		Assert     *Assertion  `parser:"| 'assert' @@"`
		Size       *SizeList   `parser:"| 'size' @@"`
		Assume     *Expression `parser:"| 'assume' @@"`
		Def        *Def        `parser:"| 'def' @@"`
	}

	Definition struct {
		Output bool        `parser:"('let' | @'output')"`
		Name   lexer.Token `parser:"@Name '='"`
		Tensor *Tensor     `parser:"@@"`
	}

	Input struct {
		Name  lexer.Token `parser:"@Name"`
		Colon bool        `parser:"( @':'"`
		Type  lexer.Token `parser:"  @(Indexed | Name | Function)?"`
		Shape *Shape      `parser:"  @@? )?"`
	}

	Param struct {
		Name    lexer.Token `parser:"@Name"`
		Default *Expression `parser:"('=' @@)?"`
	}

	Constant struct {
		Name  lexer.Token `parser:"@Name '='"`
		Type  lexer.Token `parser:"@Indexed?"`
		Value *Value      `parser:"@@"`
	}

	Assertion struct {
		All   *ForAll `parser:"  'all':Function '(' @@ ')'"`
		Left  *Tensor `parser:"| @@ '=='"`
		Right *Tensor `parser:"  @@"`
	}

	ForAll struct {
		Variables []*Variable `parser:"(@@ (',' @@)*)? '->'"`
		Condition *Expression `parser:"@@"`
	}

	Variable struct {
		Name   lexer.Token `parser:"@Name ':'"`
		First  *Expression `parser:"@@?"`
		Dots   bool        `parser:"( @'..'"`
		Second *Expression `parser:"  @@? )?"`
	}

	SizeList struct {
		Names []*ListedName `parser:"@@ (',' @@)*"`
	}

	ListedName struct {
		Name lexer.Token `parser:"@Name"`
	}

	Def struct {
		Name   lexer.Token   `parser:"@(Function | Name)"`
		Params []*ListedName `parser:"('(' (@@ (',' @@)*)? ')')? '='"`
		Body   *Expression   `parser:"@@"`
	}

	Tensor struct {
		Source *Source `parser:"@@"`
		Steps  []*Step `parser:"('|>' @@)*"`
	}

	Source struct {
		Pos    lexer.Position
		Name   string  `parser:"  @Name"`
		Inner  *Tensor `parser:"| '(' @@ ')'"`
		Join   *Join   `parser:"| @@"`
		Full   *Full   `parser:"| 'full':Function '(' @@ ')'"`
		Arange *Arange `parser:"| 'arange':Function '(' @@ ')'"`
		Zip    *Zip    `parser:"| 'zip':Function '(' @@ ')'"`
	}

	Join struct {
		Verb    string    `parser:"@('concat':Function | 'stack':Function) '('"`
		Axis    *Argument `parser:"@@"`
		Tensors []*Tensor `parser:"(',' @@)* ')'"`
	}

	Full struct {
		Type  lexer.Token `parser:"@Indexed"`
		Shape *Shape      `parser:"@@ ','"`
		Value *Expression `parser:"@@"`
	}

	Arange struct {
		Type  lexer.Token `parser:"@Indexed"`
		Shape *Shape      `parser:"@@"`
	}

	Zip struct {
		Operands []*Operand  `parser:"@@ (',' @@)*"`
		Value    *Expression `parser:"'->' @@"`
	}

	Operand struct {
		Name   lexer.Token `parser:"@Name ':'"`
		Tensor *Tensor     `parser:"@@"`
	}

	Step struct {
		Pos   lexer.Position
		Pull  *Pull    `parser:"  @@"`
		Slice *Slice   `parser:"| 'slice':Function @@"`
		Take  *Take    `parser:"| 'take':Function '(' @@ ')'"`
		Map   *Mapping `parser:"| 'map':Function '(' @@ ')'"`
		Plain *Plain   `parser:"| @@"`
	}

	Pull struct {
		Verb   string        `parser:"@('pull':Function | 'pull_flat':Function | 'reindex':Function) '('"`
		Axes   []*Axis       `parser:"(@@ (',' @@)*)? '->'"`
		Coords []*Expression `parser:"(@@ (',' @@)*)? ')'"`
	}

	Axis struct {
		Name lexer.Token `parser:"@Name ':'"`
		Size *Value      `parser:"@@"`
	}

	Slice struct {
		Selectors []*Selector `parser:"'(' (@@ (',' @@)*)? ')'"`
	}

	Selector struct {
		Pos      lexer.Position
		Ellipsis bool        `parser:"  @'...'"`
		Start    *Expression `parser:"| @@"`
		Bounds   *Bounds     `parser:"  @@? | @@"`
	}

	Bounds struct {
		Stop   *Expression `parser:"':' @@?"`
		Stride *Expression `parser:"(':' @@?)?"`
	}

	Take struct {
		Axis    *Argument `parser:"@@ ','"`
		Indices *Tensor   `parser:"@@"`
	}

	Mapping struct {
		Name  lexer.Token `parser:"@Name '->'"`
		Value *Expression `parser:"@@"`
	}

	// A plain step has only sizes, strings and types for arguments.
	Plain struct {
		Verb string      `parser:"@Function '('"`
		Args []*Argument `parser:"(@@ (',' @@)*)? ')'"`
	}
)

// DefinedName returns the one name that s defines, if it has one.
func (s *Statement) DefinedName() lexer.Token {
	switch {
	case s.Param != nil:
		return s.Param.Name
	case s.Const != nil:
		return s.Const.Name
	case s.Input != nil:
		return s.Input.Name
	case s.Definition != nil:
		return s.Definition.Name
	case s.Def != nil:
		return s.Def.Name
	}
	return lexer.Token{}
}
