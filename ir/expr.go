package ir

import "slices"

// An Op is the operator at the root of an [Expr].
type Op uint8

// The operators. Integers are mathematical: nothing wraps, and Div and Mod round down.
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
	Sqrt  // in a Program, and as a Func
	Cast  // only as a Func

	// Number is a number that is not an int64, spelled Name. In a Graph it remains only where the
	// type or a size is open, and stands for the text Name converted to the type To.
	Number
	// Subscript is Name[Args...]. Only in a Program.
	Subscript
	// Operand is an element of Node.Args[Int]: in a pull at the coordinates Args, and in a zip at
	// the zip's own index. Only in a Node.
	Operand
)

// An Expr is a size, an index or an element. Expressions are immutable and share subterms, so
// every walk over one must remember the nodes it has seen.
//
// An element is an integer too, whatever its byte order in storage: an integer type gives its value
// (u64 wraps to an int64), and any other type its bits. So a literal is a Const, and an index
// expression that stands where an element is wanted gives its low bytes. A c128 or opaque element
// is not arithmetic's business; its only literal is 0.
//
// The Func of an Apply is Cast, Ratio, Sqrt, Neg, Abs, Where, or one of Add to Ge, each with the
// language's meaning for elements. The first argument of such a Where is a bool. Where an Apply or a
// Number has a type that is not yet known, its Int has a bit for each input that decides the type.
type Expr struct {
	Op       Op
	Func     Op
	From, To Scalar
	Pos      Pos
	Int      int64
	Name     string
	Args     []*Expr
	Buffer   *Buffer
}

// A Buffer is storage that a Read refers to: an input or a literal tensor.
type Buffer struct {
	Name   string
	Input  int // position among the inputs, or -1 for a literal
	Type   Type
	Len    *Expr   // number of elements
	Values []int64 // a literal's elements
}

// IsLiteral reports whether the program holds the elements itself.
func (b *Buffer) IsLiteral() bool { return b.Input < 0 }

// Is reports whether e is the constant n.
func (e *Expr) Is(n int64) bool { return e.Op == Const && e.Int == n }

// IsBoolean reports whether e's operator gives only 0 and 1.
func (e *Expr) IsBoolean() bool { return Eq <= e.Op && e.Op <= Not || e.Is(0) || e.Is(1) }

// Walk calls visit once for each distinct node under roots, arguments first.
func Walk(visit func(*Expr), roots ...*Expr) {
	seen := map[*Expr]bool{}
	var walk func(*Expr)
	walk = func(e *Expr) {
		if seen[e] {
			return
		}
		seen[e] = true
		for _, arg := range e.Args {
			walk(arg)
		}
		visit(e)
	}
	for _, root := range roots {
		walk(root)
	}
}

// Contains reports whether match holds for some node under e.
func (e *Expr) Contains(match func(*Expr) bool) bool {
	found := false
	Walk(func(node *Expr) { found = found || match(node) }, e)
	return found
}

// ReadsInput reports whether e depends on the data of an input.
func (e *Expr) ReadsInput() bool {
	return e.Contains(func(node *Expr) bool { return node.Op == Read && !node.Buffer.IsLiteral() })
}

// Rewriter returns a function that rebuilds expressions from the leaves up, folding constants.
// replace sees each node with its arguments rebuilt, and returns it or its replacement. Subterms
// stay shared across calls.
func Rewriter(replace func(*Expr) *Expr) func(*Expr) *Expr {
	done := map[*Expr]*Expr{}
	var rewrite func(*Expr) *Expr
	rewrite = func(e *Expr) *Expr {
		if result, ok := done[e]; ok {
			return result
		}
		result, changed := e, false
		args := make([]*Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = rewrite(arg)
			changed = changed || args[i] != arg
		}
		if changed {
			result = e.WithArgs(args...)
		}
		if !slices.Contains(args, result) { // if it folded to an argument, that is already replaced
			result = replace(result)
		}
		done[e] = result
		return result
	}
	return rewrite
}

// AtIndex returns a function that puts index[k] for each Index k.
func AtIndex(index []*Expr) func(*Expr) *Expr {
	return Rewriter(func(e *Expr) *Expr {
		if e.Op == Index {
			return index[e.Int]
		}
		return e
	})
}

// WithArgs returns e with other arguments, folding constants.
func (e *Expr) WithArgs(args ...*Expr) *Expr {
	if Add <= e.Op && e.Op <= Where {
		return New(e.Op, args...)
	}
	changed := *e
	changed.Args = args
	return &changed
}
