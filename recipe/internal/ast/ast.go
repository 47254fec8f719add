// Package ast reads the text of a recipe as clauses. The statements within them are checked by package parser.
package ast

import (
	"strings"

	"github.com/tlc/tlc/ir"
)

// A Recipe is a program whose statements work on the named tensors of a checkpoint.
type Recipe struct {
	Source  *ir.Source
	Clauses []*Clause
	// Queries holds the questions that its expressions ask, by their text. In an expression a
	// question is a Name with that text: a param whose value the checkpoint gives.
	Queries map[string]*Query
}

// An Action says what a Clause does.
type Action uint8

// The actions.
const (
	DefineAction Action = iota // a param, const, def or assume, for all later clauses
	RenameAction
	DropAction
	KeepAction
	RuleAction
	SetConfigAction
	DropConfigAction
)

// A Clause is one of a recipe's top-level statements, with the fields that its Action needs.
type Clause struct {
	Action   Action
	Pos      ir.Pos
	Optional bool

	// Statements is a definition, or a rule's program.
	Statements []ir.Statement
	// From and To are patterns. A rule has one for each of its inputs and outputs, in order.
	From, To []*NamePattern
	Unless   []*NamePattern
	If       *ir.Expr // nil if there is no condition

	Key   string   // of the config
	Value *ir.Expr // that the key is set to; nil for Text
	Text  string
}

// A NamePattern matches the names of tensors, or makes one.
type NamePattern struct {
	Text   string
	Pos    ir.Pos
	Parts  []Part
	OrSkip bool // a rule's input that a match may lack
}

// A PartKind says what a Part of a pattern matches.
type PartKind uint8

// The kinds of part. Where a pattern only names a field, the part has the kind that its clause gave the field.
const (
	LiteralPart PartKind = iota
	SizePart             // {2*i + 1}, in a new name
	TextField            // {p}
	ChoiceField          // {p:q|k}
	NumberField          // {i:int}
	AxisField            // {#e}
	CopyField            // {=r}
)

// A Part is a piece of a NamePattern.
type Part struct {
	Kind    PartKind
	Text    string // a literal's text, or a field's name
	Choices []string
	Size    *ir.Expr // a SizePart's value, or the count of an AxisField or CopyField, if it gives one
}

// IsField reports whether p has a name.
func (p Part) IsField() bool { return p.Kind >= TextField }

// IsCounted reports whether p runs over the numbers of several tensors that a rule takes as one.
func (p Part) IsCounted() bool { return p.Kind >= AxisField }

var doubledBraces = strings.NewReplacer("{", "{{", "}", "}}")

// String returns the part as a pattern writes it.
func (p Part) String() string {
	count := ""
	if p.Size != nil {
		count = ":" + p.Size.String()
	}
	switch p.Kind {
	case LiteralPart:
		return doubledBraces.Replace(p.Text)
	case SizePart:
		return "{" + p.Size.String() + "}"
	case ChoiceField:
		return "{" + p.Text + ":" + strings.Join(p.Choices, "|") + "}"
	case NumberField:
		return "{" + p.Text + ":int}"
	case AxisField:
		return "{#" + p.Text + count + "}"
	case CopyField:
		return "{=" + p.Text + count + "}"
	}
	return "{" + p.Text + "}"
}

// A QueryKind says what a Query asks.
type QueryKind uint8

// The kinds of query.
const (
	ConfigQuery QueryKind = iota // config("Subject", Default)
	RankQuery                    // rank(Subject)
	FloatQuery                   // Subject is float
	TypeQuery                    // Subject is ir.Scalar
)

// A Query is a question about the config, or about an input of a rule.
type Query struct {
	Kind    QueryKind
	Subject string // a key, or an input's name
	Default *ir.Expr
	Scalar  ir.Scalar
}

// Quoted returns text as a string of the language, which has no escapes.
func Quoted(text string) string {
	if strings.ContainsAny(text, `"“”„«»`) {
		return "'" + text + "'"
	}
	return `"` + text + `"`
}

// String returns the query as a recipe writes it.
func (q *Query) String() string {
	switch q.Kind {
	case RankQuery:
		return "rank(" + q.Subject + ")"
	case FloatQuery:
		return q.Subject + " is float"
	case TypeQuery:
		return q.Subject + " is " + q.Scalar.String()
	}
	if q.Default == nil {
		return "config(" + Quoted(q.Subject) + ")"
	}
	return "config(" + Quoted(q.Subject) + ", " + q.Default.String() + ")"
}
