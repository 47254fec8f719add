package ir

import "slices"

// An Expr is a size, an index or an element. Expressions are immutable and share subterms, so
// every walk over one must remember the nodes it has seen.
//
// An element is an integer too, whatever its byte order in storage: a type with integer arithmetic
// gives its value (u64 wraps to an int64), and any other type, the narrow ones included, its bits.
// So a literal is a Const, and an index expression that stands where an element is wanted gives its
// low bytes. A c128 or opaque element is not arithmetic's business; its only literal is 0.
//
// The Func of an Apply is an operator that [Op.IsElementwise], with the meaning that [ApplyScalar]
// gives it. The first argument of such a Where is a bool. Where an Apply or a Number has a type that
// is not yet known, its Int has a bit for each input that decides the type.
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

// Is reports whether e is the constant n.
func (e *Expr) Is(n int64) bool { return e.Op == Const && e.Int == n }

// IsBoolean reports whether e's operator gives only 0 and 1.
func (e *Expr) IsBoolean() bool {
	return e.Op.IsComparison() || e.Op == And || e.Op == Or || e.Op == Not || e.Is(0) || e.Is(1)
}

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
		args := make([]*Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = rewrite(arg)
		}
		result := e
		if !slices.Equal(args, e.Args) {
			result = e.WithArgs(args...)
		}

		// A node that folded to one of its arguments has been replaced already.
		if !slices.Contains(args, result) {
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
	if e.Op.IsArithmetic() {
		return New(e.Op, args...)
	}
	changed := *e
	changed.Args = args
	return &changed
}
