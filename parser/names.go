package parser

import (
	"slices"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/internal/diagnose/advice"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
	"github.com/tlc/tlc/parser/syntax"
)

// A symbol is what a statement has defined a name to be.
type symbol struct {
	role role
	pos  ir.Pos

	steps int // that a tensor's name stands for

	params []string // of a def
	body   *ir.Expr
}

// A role is what a name stands for. Roles combine as a set.
type role uint8

const (
	paramRole role = 1 << iota
	sizeRole
	tensorRole
	defRole
)

var roleNames = map[role]string{paramRole: "a param", sizeRole: "a size", tensorRole: "a tensor", defRole: "a def"}

func (r role) String() string { return roleNames[r] }

func (v *Validator) define(name string, s symbol) {
	if first, ok := v.symbols[name]; ok {
		diagnose.Fail(s.pos, "%s is already defined, as %v on line %d; choose another name", name, first.role, max(first.pos.Line, 1))
	}
	v.symbols[name] = s
}

func (v *Validator) defineSize(name string, pos ir.Pos) {
	v.define(name, symbol{role: sizeRole, pos: pos})
	v.sizeNames++
	if v.sizeNames > ir.MaxSizeNames {
		diagnose.Fail(pos, "%w", ir.ErrSizeNames)
	}
}

// bind adds a name to those that the body of a step, a def or an all may use.
func bind(bound []string, name lexer.Token, binder any) []string {
	if slices.Contains(bound, name.Value) {
		diagnose.Fail(lex.At(name.Pos), "%v binds %s twice", binder, name.Value)
	}
	return append(bound, name.Value)
}

// use checks that name has one of the wanted roles. bound lists the names of the enclosing step.
func (v *Validator) use(name string, pos ir.Pos, wanted role, bound []string) {
	s, ok := v.symbols[name]
	switch {
	case !ok:
		v.failUndefined(name, pos, wanted, bound)
	case s.role&wanted != 0:
		v.spend(s.steps, pos)
	case wanted == tensorRole:
		diagnose.Fail(pos, "%s is %v, but a tensor is needed here", name, s.role)
	case wanted == paramRole:
		diagnose.Fail(pos, "%s is %v, but only numbers and params can stand here", name, s.role)
	default:
		diagnose.Fail(pos, "%s is a tensor, but a number is needed here; pull reads it as %s[i], and zip names its elements", name, name)
	}
}

func (v *Validator) failUndefined(name string, pos ir.Pos, wanted role, bound []string) {
	v.failIfDefinedLater(name, pos)
	mayBeSize := wanted&sizeRole != 0 && len(bound) == 0
	diagnose.Fail(pos, "%s", advice.UnknownName(name, append(v.namesIn(wanted), bound...), mayBeSize))
}

func (v *Validator) failIfDefinedLater(name string, pos ir.Pos) {
	isNamed := func(size *syntax.ListedName) bool { return size.Name.Value == name }
	for _, s := range v.later {
		if s.DefinedName().Value == name || s.Size != nil && slices.ContainsFunc(s.Size.Names, isNamed) {
			diagnose.Fail(pos, "%s is used before its definition on line %d", name, s.Pos.Line)
		}
	}
}

// namesIn returns the names that have one of some roles, in no order.
func (v *Validator) namesIn(roles role) []string {
	var names []string
	for name, s := range v.symbols {
		if s.role&roles != 0 {
			names = append(names, name)
		}
	}
	return names
}
