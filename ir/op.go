package ir

import (
	"fmt"
	"strconv"
)

// An Op is the operator at the root of an [Expr].
type Op uint8

// The operators. Each has one row in the table below. Integers are mathematical: nothing wraps, and
// Div and Mod round down.
const (
	Const Op = iota // Int
	Name            // the open size Name; in a Program, any name
	Index           // coordinate Int of the enclosing pull, region or claim

	Add
	Sub
	Mul
	Div // valid for a positive divisor, like Mod
	Mod
	BitAnd // two's complement without end, like BitOr and BitXor
	BitOr
	BitXor
	Shl // valid for a count of 0 or more, like Shr
	Shr
	Min
	Max
	Eq // 0 or 1, like the other comparisons
	Ne
	Lt
	Le
	Gt
	Ge
	And // lazy, and 0 or 1, like Or
	Or
	Not
	Neg
	Abs
	Where // Args[1] if Args[0] is not 0, else Args[2]; lazy

	Read  // the element of Buffer at the flat index Args[0]
	Apply // the elementwise operation Func on Args, which have the type From; gives the type To

	Ratio // "/": in a Program, and as the Func of an Apply on floats
	Sqrt  // in a Program and as a Func, like Floor, Ceil and Round
	Floor
	Ceil
	Round       // ties to even
	Cast        // only as a Func, like Reinterpret
	Reinterpret // the same bytes as another type of their size, which is at most 8

	// Number is a number that is not an int64, spelled Name. In a Graph it remains only where the
	// type or a size is open, and stands for the text Name converted to the type To.
	Number
	// Subscript is Name[Args...]. Only in a Program.
	Subscript
	// Use is the body of the def called Name, with Args for its parameters. Only in a Program.
	Use
	// Operand is an element of Node.Args[Int]: in a pull at the coordinates Args, and in a zip at
	// the zip's own index. Only in a Node.
	Operand

	// OpCount is the length of an array that an Op indexes.
	OpCount = iota
)

// A Domain is a set of the things that an operator can work on.
type Domain uint8

// The members of a Domain.
const (
	OnSizes Domain = 1 << iota
	OnIndices
	OnIntegers // the elements of a type that [Scalar.IsInteger]
	OnFloats   // the elements of a type that [Scalar.IsFloat]

	onElements = OnIntegers | OnFloats
	onAll      = OnSizes | OnIndices | onElements
)

// Python's levels of precedence, loosest first. A function has none.
const (
	levelFunction = iota
	levelOr
	levelAnd
	levelNot
	levelCompare
	levelBitOr
	levelBitXor
	levelBitAnd
	levelShift
	levelSum
	levelProduct
	levelUnary
)

// AnyArity is the arity of an operator that takes any number of arguments.
const AnyArity = -1

var operators = [OpCount]struct {
	stored string // the name in certificates, which never changes
	symbol string // the name in programs
	arity  int
	level  int
	domain Domain
}{
	Const: {stored: "const"},
	Name:  {stored: "size"},
	Index: {stored: "index"},

	Add:    {"add", "+", 2, levelSum, onAll},
	Sub:    {"sub", "-", 2, levelSum, onAll},
	Mul:    {"mul", "*", 2, levelProduct, onAll},
	Div:    {"div", "//", 2, levelProduct, onAll &^ OnFloats},
	Mod:    {"mod", "%", 2, levelProduct, onAll &^ OnFloats},
	BitAnd: {"bitand", "&", 2, levelBitAnd, OnIndices | OnIntegers},
	BitOr:  {"bitor", "|", 2, levelBitOr, OnIndices | OnIntegers},
	BitXor: {"bitxor", "^", 2, levelBitXor, OnIndices | OnIntegers},
	Shl:    {"shl", "<<", 2, levelShift, onAll &^ OnFloats},
	Shr:    {"shr", ">>", 2, levelShift, onAll &^ OnFloats},
	Min:    {"min", "min", 2, levelFunction, onAll},
	Max:    {"max", "max", 2, levelFunction, onAll},
	Eq:     {"eq", "==", 2, levelCompare, OnIndices | onElements},
	Ne:     {"ne", "!=", 2, levelCompare, OnIndices | onElements},
	Lt:     {"lt", "<", 2, levelCompare, OnIndices | onElements},
	Le:     {"le", "<=", 2, levelCompare, OnIndices | onElements},
	Gt:     {"gt", ">", 2, levelCompare, OnIndices | onElements},
	Ge:     {"ge", ">=", 2, levelCompare, OnIndices | onElements},
	And:    {"and", "and", 2, levelAnd, OnIndices},
	Or:     {"or", "or", 2, levelOr, OnIndices},
	Not:    {"not", "not", 1, levelNot, OnIndices},
	Neg:    {"neg", "-", 1, levelUnary, onAll},
	Abs:    {"abs", "abs", 1, levelFunction, OnIndices | onElements},
	Where:  {"where", "where", 3, levelFunction, OnIndices | onElements},

	Read:  {stored: "read", arity: 1},
	Apply: {stored: "apply", arity: AnyArity},

	Ratio: {"ratio", "/", 2, levelProduct, OnSizes | OnFloats},
	Sqrt:  {"sqrt", "sqrt", 1, levelFunction, OnFloats},
	Floor: {"floor", "floor", 1, levelFunction, OnFloats},
	Ceil:  {"ceil", "ceil", 1, levelFunction, OnFloats},
	Round: {"round", "round", 1, levelFunction, OnFloats},
	Cast:  {"cast", "cast", 1, levelFunction, 0},

	Reinterpret: {"reinterpret", "reinterpret", 1, levelFunction, 0},

	Number:    {stored: "number"},
	Subscript: {stored: "subscript", arity: AnyArity},
	Use:       {stored: "use", arity: AnyArity},
	Operand:   {stored: "operand", arity: AnyArity},
}

// Operators returns every operator and function that an expression of a program can have.
func Operators() []Op {
	var all []Op
	for op := range Op(OpCount) {
		if operators[op].domain != 0 {
			all = append(all, op)
		}
	}
	return all
}

// String returns how a program spells an operator or a function.
func (op Op) String() string {
	if op >= OpCount || operators[op].symbol == "" {
		return "Op(" + strconv.Itoa(int(op)) + ")"
	}
	return operators[op].symbol
}

// Arity returns the number of arguments that op takes, or [AnyArity].
func (op Op) Arity() int { return operators[op].arity }

// Precedence returns how tightly an operator binds, from 1 for "or". It is 0 for any other Op.
func (op Op) Precedence() int { return operators[op].level }

// Works reports whether op works on some member of a domain.
func (op Op) Works(on Domain) bool { return op < OpCount && operators[op].domain&on != 0 }

// IsArithmetic reports whether op is an operation on mathematical integers: one of Add to Where.
func (op Op) IsArithmetic() bool { return op.Works(OnIndices) }

// IsElementwise reports whether op can be the Func of an Apply.
func (op Op) IsElementwise() bool { return op == Cast || op == Reinterpret || op.Works(onElements) }

// IsComparison reports whether op is one of Eq to Ge.
func (op Op) IsComparison() bool { return Eq <= op && op <= Ge }

// IsLazy reports whether op's first argument decides which of the others must be valid.
func (op Op) IsLazy() bool { return op == Where || op == And || op == Or }

// MarshalText returns the operator's name in a certificate.
func (op Op) MarshalText() ([]byte, error) { return []byte(operators[op].stored), nil }

// UnmarshalText reads what MarshalText writes.
func (op *Op) UnmarshalText(name []byte) error {
	for candidate := range Op(OpCount) {
		if operators[candidate].stored == string(name) {
			*op = candidate
			return nil
		}
	}
	return fmt.Errorf("unknown operator %q", name)
}
