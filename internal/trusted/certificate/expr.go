package certificate

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tlc/tlc/ir"
)

// Limits on a stored expression. Each is well past what a program gives.
const (
	maxExprDepth = 100_000
	maxTables    = 2_000 // in all the expressions, beside the program's own
)

// An Expr is stored as a list of nodes, each after its arguments; the last is the root.
type Expr struct {
	Expr  *ir.Expr
	nodes []node
}

type node struct {
	Op   ir.Op  `json:"op"`
	Args []int  `json:"args,omitempty"`
	Int  int64  `json:"n,omitempty"`
	Name string `json:"name,omitempty"` // of a size, a number, or one of the program's buffers
	Func ir.Op  `json:"func,omitempty"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Table has the elements of a read that is not from the program, such as an inverse permutation.
	Table []int64 `json:"table,omitempty"`
}

// MarshalJSON writes the nodes that flatten made.
func (e Expr) MarshalJSON() ([]byte, error) { return json.Marshal(e.nodes) }

// UnmarshalJSON reads the nodes, for build.
func (e *Expr) UnmarshalJSON(text []byte) error { return decodeStrictly(text, &e.nodes) }

// flatten makes the nodes from the expression.
func (e *Expr) flatten(buffers []*ir.Buffer) {
	e.nodes = nil
	position := map[*ir.Expr]int{}
	scalar := func(s ir.Scalar) string {
		if s == ir.Opaque {
			return ""
		}
		return s.String()
	}
	ir.Walk(func(from *ir.Expr) {
		n := node{Op: from.Op, Int: from.Int, Name: from.Name, Func: from.Func, From: scalar(from.From), To: scalar(from.To)}
		for _, arg := range from.Args {
			n.Args = append(n.Args, position[arg])
		}
		if from.Op == ir.Read {
			n.Name = from.Buffer.Name
			if !slices.Contains(buffers, from.Buffer) {
				n.Table = from.Buffer.Values
			}
		}
		position[from] = len(e.nodes)
		e.nodes = append(e.nodes, n)
	}, e.Expr)
}

var errMalformed = errors.New("it is damaged: an expression is malformed")

// build makes the expression from the nodes.
func (e *Expr) build(buffers library) error {
	built := make([]*ir.Expr, len(e.nodes))
	depths := make([]int, len(e.nodes))
	for i, n := range e.nodes {
		made := &ir.Expr{Op: n.Op, Int: n.Int, Name: n.Name, Func: n.Func}
		made.From, _ = ir.ScalarNamed(n.From)
		made.To, _ = ir.ScalarNamed(n.To)
		for _, arg := range n.Args {
			if arg < 0 || arg >= i || depths[arg] >= maxExprDepth {
				return errMalformed
			}
			made.Args = append(made.Args, built[arg])
			depths[i] = max(depths[i], depths[arg]+1)
		}
		if len(n.Args) != arity(n) || n.From != "" && made.From == ir.Opaque || n.To != "" && made.To == ir.Opaque {
			return errMalformed
		}
		if n.Op == ir.Read {
			made.Name = ""
			made.Buffer = buffers.buffer(n)
			if made.Buffer == nil {
				return fmt.Errorf("it was made for a program with a tensor called %q", n.Name)
			}
		}
		built[i] = made
		e.Expr = made
	}
	if e.Expr == nil {
		return errMalformed
	}
	return nil
}

// A library gives one Buffer to all of a file's reads of one tensor, since the checker tells buffers
// apart by identity.
type library map[tensorKey]*ir.Buffer

type tensorKey struct{ name, table string }

func newLibrary(buffers []*ir.Buffer) library {
	l := library{}
	for _, b := range slices.Backward(buffers) { // The first of a name is the whole program's.
		l[tensorKey{name: b.Name}] = b
	}
	return l
}

// buffer returns what n reads, or nil.
func (l library) buffer(n node) *ir.Buffer {
	if len(n.Table) == 0 {
		return l[tensorKey{name: n.Name}]
	}
	key := tensorKey{n.Name, fmt.Sprint(n.Table)}
	if l[key] == nil {
		l[key] = &ir.Buffer{Name: n.Name, Input: -1, Type: ir.I64.Type(), Len: ir.Int(int64(len(n.Table))), Values: n.Table}
	}
	return l[key]
}

// arity returns the number of arguments that a node needs, or -1 if none would do.
func arity(n node) int {
	switch {
	case n.Op == ir.Apply && n.Func.IsElementwise():
		return n.Func.Arity()
	case n.Op.IsArithmetic() || slices.Contains([]ir.Op{ir.Const, ir.Name, ir.Index, ir.Number, ir.Read}, n.Op):
		return n.Op.Arity()
	}
	return -1
}
