package reference

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A RangeError is an index of a Pull or a Take that is invalid or out of range.
type RangeError struct {
	Node  *ir.Node
	Index []int64 // into Node
	Table *Access // the last table element that went into the faulty index, if any

	// Either Value lies outside an Axis of the given Size, or Cause says why there is no value.
	Axis  int // -1 for a flat index
	Size  int64
	Value *big.Int
	Of    string // the table whose axis it is, or "" for the step's source
	Cause error
}

func (e *RangeError) Error() string {
	text := "at output index " + ir.ShapeString(ir.Ints(e.Index)) + ", "
	switch {
	case e.Cause != nil:
		text += e.Cause.Error()
	case e.Axis < 0:
		text += fmt.Sprintf("the flat index %v is out of range for %d elements", e.Value, e.Size)
	case e.Of != "":
		text += fmt.Sprintf("the index %v is out of range for axis %d of %s, which has size %d", e.Value, e.Axis, e.Of, e.Size)
	default:
		text += fmt.Sprintf("the index %v is out of range for axis %d, which has size %d", e.Value, e.Axis, e.Size)
	}
	if e.Table != nil {
		text += "; it comes from " + e.Table.Name + ir.ShapeString(ir.Ints(e.Table.Index))
	}
	return text
}

// An indexer evaluates the coordinates of a Pull or a Take at one index.
type indexer struct {
	*tracer
	node      *ir.Node
	index     []int64 // into node
	variables []int64 // the values of Index
}

func (t *tracer) take(n *ir.Node, step ir.Take, index []int64) ([]int64, error) {
	shape := n.Args[0].Shape
	rank := len(n.Args[1].Shape)
	x := indexer{tracer: t, node: n, index: index, variables: index[step.Axis:]}
	i, err := x.coordinate(&ir.Expr{Op: ir.Operand, Int: 1, Args: ir.Indices(rank)}, nil, step.Axis, shape[step.Axis].Int)
	return slices.Concat(index[:step.Axis], []int64{i}, index[step.Axis+rank:]), err
}

func (t *tracer) pull(n *ir.Node, step ir.Pull, index []int64) ([]int64, error) {
	shape := n.Args[0].Shape
	x := indexer{tracer: t, node: n, index: index, variables: index}
	if !step.Flat {
		return x.coordinatesIn(nil, shape, step.Coords)
	}
	x.variables = t.newIndex(1)
	x.variables[0] = position(index, n.Shape)
	flat, err := x.coordinate(step.Coords[0], nil, -1, ir.Product(shape).Int)
	if err != nil {
		return nil, err
	}
	return t.coordinates(flat, shape), nil
}

// coordinatesIn evaluates an index into a shape, which is that of table unless table is nil.
func (x *indexer) coordinatesIn(table *ir.Node, shape, coords []*ir.Expr) (index []int64, err error) {
	index = x.newIndex(len(coords))
	for k, e := range coords {
		index[k], err = x.coordinate(e, table, k, shape[k].Int)
		if err != nil {
			return nil, err
		}
	}
	return index, nil
}

// coordinate evaluates e, which must lie in 0 <= e < size.
func (x *indexer) coordinate(e *ir.Expr, table *ir.Node, axis int, size int64) (int64, error) {
	if i, ok := x.plain(e); ok && 0 <= i && i < size {
		return i, nil
	}

	// Exact arithmetic settles the rest.
	before := len(x.reads)
	value, err := e.Eval(ir.Env{Index: x.variables, Operand: x.lookUp})
	if err == nil && value.Sign() >= 0 && value.IsInt64() && value.Int64() < size {
		return value.Int64(), nil
	}

	// A fault in a table is that table's. Past the limit on integers, the index may well be in range.
	var inner tableError
	if errors.As(err, &inner) {
		return 0, inner.error
	}
	if errors.Is(err, ir.ErrIntegerSize) {
		return 0, err
	}

	fault := &RangeError{Node: x.node, Index: slices.Clone(x.index), Axis: axis, Size: size, Value: value, Cause: err}
	if table != nil {
		fault.Of = "the table"
		if table.Origin != nil && table.Origin.Verb == ir.CallName {
			fault.Of = table.Origin.Names[0]
		}
	}
	if len(x.reads) > before {
		fault.Table = &x.reads[len(x.reads)-1]
	}
	return 0, fault
}

// plain evaluates e quickly, if it reads no table and every part of it is a valid int64.
func (x *indexer) plain(e *ir.Expr) (int64, bool) {
	switch {
	case e.Op == ir.Const:
		return e.Int, true
	case e.Op == ir.Index:
		return x.variables[e.Int], true
	case !e.Op.IsArithmetic():
		return 0, false
	}
	a, ok := x.plain(e.Args[0])
	switch {
	case !ok:
		return 0, false
	case e.Op == ir.Where && a != 0:
		return x.plain(e.Args[1])
	case e.Op == ir.Where:
		return x.plain(e.Args[2])
	case len(e.Args) == 1:
		return ir.Fold(e.Op, a, 0)
	}
	b, ok := x.plain(e.Args[1])
	result, fits := ir.Fold(e.Op, a, b)
	return result, ok && fits
}

// A tableError carries the failure to read a table through the expression that reads it.
type tableError struct{ error }

// lookUp returns the element of a table that an Operand names.
func (x *indexer) lookUp(e *ir.Expr) (*big.Int, error) {
	table := x.node.Args[e.Int]
	index, err := x.coordinatesIn(table, table.Shape, e.Args)
	if err != nil {
		return nil, tableError{err}
	}
	x.tables++
	bytes, err := x.element(table, index)
	x.tables--
	if err == nil && (len(bytes) == 0 || len(bytes) > 8) {
		err = errors.New("a table has no integer type")
	}
	if err != nil {
		return nil, tableError{err}
	}
	word, _ := elementWords(bytes)
	if scalar := table.Type.Scalar; scalar.IsInteger() && !scalar.IsSigned() {
		return new(big.Int).SetUint64(uint64(word)), nil
	}
	spare := 64 - 8*len(bytes)
	return big.NewInt(word << spare >> spare), nil
}
