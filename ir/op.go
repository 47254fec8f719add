package ir

import (
	"fmt"
	"slices"
)

// opNames are stored in certificates, so they never change.
var opNames = [...]string{
	Const: "const", Name: "size", Index: "index", Add: "add", Sub: "sub", Mul: "mul", Div: "div", Mod: "mod",
	BitAnd: "bitand", BitOr: "bitor", BitXor: "bitxor", Shl: "shl", Shr: "shr", Min: "min", Max: "max",
	Eq: "eq", Ne: "ne", Lt: "lt", Le: "le", Gt: "gt", Ge: "ge", And: "and", Or: "or", Not: "not", Neg: "neg", Abs: "abs",
	Where: "where", Read: "read", Apply: "apply", Ratio: "ratio", Sqrt: "sqrt", Cast: "cast",
	Number: "number", Subscript: "subscript", Operand: "operand",
}

// MarshalText returns the operator's name.
func (op Op) MarshalText() ([]byte, error) { return []byte(opNames[op]), nil }

// UnmarshalText reads what MarshalText writes.
func (op *Op) UnmarshalText(name []byte) error {
	i := slices.Index(opNames[:], string(name))
	if i < 0 {
		return fmt.Errorf("unknown operator %q", name)
	}
	*op = Op(i)
	return nil
}
