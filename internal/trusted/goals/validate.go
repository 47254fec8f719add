package goals

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/tlc/tlc/ir"
)

// The goals take it for granted that every step but a pull and a take reads in range, and that a graph
// is well formed. The resolver sees to that, but anyone can build a graph. So each graph of known sizes
// is checked here, step by step; and one with open sizes is taken only from the resolver.

func validate(g *ir.Graph, resolved bool) error {
	if len(g.Sizes) > 0 && resolved {
		return nil
	}
	if len(g.Sizes) > 0 || len(g.Conditions) > 0 {
		return errors.New("a graph with open sizes can be certified only with its program")
	}

	v := validator{graph: g, seen: make(map[*ir.Node]bool, len(g.Nodes))}
	for k, n := range g.Nodes {
		if err := v.node(n); err != nil {
			return fmt.Errorf("the graph is malformed: node %d %w", k, err)
		}
		v.seen[n] = true
	}
	if !v.hasRoots() {
		return errors.New("the graph is malformed: an input, an output or a claim is not made of its nodes")
	}
	return nil
}

type validator struct {
	graph *ir.Graph
	seen  map[*ir.Node]bool
}

func (v validator) has(nodes ...*ir.Node) bool {
	return !slices.ContainsFunc(nodes, func(n *ir.Node) bool { return !v.seen[n] })
}

func (v validator) hasRoots() bool {
	g := v.graph
	missing := func(t ir.Named) bool { return !v.has(t.Node) }
	badAssert := func(a ir.Assertion) bool { return a.Origin == nil || !v.has(a.Left, a.Right) }
	return !slices.ContainsFunc(g.Inputs, missing) && !slices.ContainsFunc(g.Outputs, missing) &&
		!slices.ContainsFunc(g.Asserts, badAssert) && !slices.ContainsFunc(g.Laws, v.isMalformed)
}

func (v validator) isMalformed(law ir.Law) bool {
	if law.Origin == nil || law.Origin.Condition == nil || !v.has(law.Tables...) {
		return true
	}
	for k, variable := range law.Variables {
		for _, bound := range []*ir.Expr{variable.Low, variable.High} {
			if bound != nil && !isIndex(bound, k, law.Tables) {
				return true
			}
		}
	}
	return !isIndex(law.Holds, len(law.Variables), law.Tables)
}

var (
	errArguments = errors.New("has the wrong arguments for its step")
	errShape     = errors.New("has a shape that its step does not give")
	errType      = errors.New("has a type that its step does not give")
)

func (v validator) node(n *ir.Node) error {
	if n == nil || !v.has(n.Args...) {
		return errors.New("is missing, or comes before an argument")
	}
	if !isShape(n.Shape) {
		return errors.New("has a size that is open, negative or too large")
	}

	// Steps that make elements, or join tensors.
	switch step := n.Step.(type) {
	case ir.Stored:
		return v.stored(n, step.Buffer)
	case ir.Full:
		return require(len(n.Args) == 0 && isValue(step.Value, 0), errArguments)
	case ir.Zip:
		differs := func(arg *ir.Node) bool { return !sameShape(arg.Shape, n.Shape) }
		return require(len(n.Args) > 0 && isValue(step.Value, len(n.Args)) && !slices.ContainsFunc(n.Args, differs), errArguments)
	case ir.Concat:
		return joins(n, step.Axis)
	case ir.Arange:
		_, most := n.Type.Scalar.IntegerRange()
		count := ir.Product(n.Shape).Int
		return require(len(n.Args) == 0 && (!n.Type.Scalar.IsInteger() || count == 0 || uint64(count-1) <= most), errShape)
	case ir.Bitcast:
		return require(len(n.Args) == 1 && hasSameBits(n, n.Args[0]), errShape)
	}

	// Any other step moves the elements of its first argument.
	if len(n.Args) == 0 {
		return errArguments
	}
	if n.Type != n.Args[0].Type {
		return errType
	}
	return require(moves(n, n.Args[0].Shape), errShape)
}

// isShape reports whether each size is a constant of 0 or more, and their product fits 64 bits.
func isShape(shape []*ir.Expr) bool {
	count := int64(1)
	for _, size := range shape {
		if !isConstant(size) || size.Int < 0 {
			return false
		}
		product, fits := ir.Fold(ir.Mul, count, max(size.Int, 1))
		if !fits {
			return false
		}
		count = product
	}
	return true
}

func require(holds bool, otherwise error) error {
	if holds {
		return nil
	}
	return otherwise
}

func (v validator) stored(n *ir.Node, b *ir.Buffer) error {
	count := ir.Product(n.Shape).Int
	switch {
	case len(n.Args) > 0 || b == nil || b.Input >= len(v.graph.Inputs):
		return errArguments
	case b.Len == nil || !b.Len.Is(count) || b.IsLiteral() && int64(len(b.Values)) != count:
		return errShape
	}
	return require(n.Type == b.Type, errType)
}

func joins(n *ir.Node, axis int) error {
	if len(n.Args) == 0 || !isAxis(axis, n.Shape) {
		return errArguments
	}
	left := n.Shape[axis].Int
	for _, part := range n.Args {
		if !sameBut(axis, part.Shape, n.Shape) || part.Shape[axis].Int > left {
			return errShape
		}
		if part.Type.Known() && (part.Type.Scalar != n.Type.Scalar || part.Type.Size != n.Type.Size) {
			return errType
		}
		left -= part.Shape[axis].Int
	}
	return require(left == 0, errShape)
}

// hasSameBits reports whether two tensors differ only in how their last axis is cut into elements.
func hasSameBits(a, b *ir.Node) bool {
	last := len(a.Shape) - 1
	switch {
	case !a.Type.Known() || !b.Type.Known():
		return false
	case last < 0:
		return len(b.Shape) == 0 && a.Type.Bits() == b.Type.Bits()
	case !sameBut(last, b.Shape, a.Shape):
		return false
	}
	bits := func(n *ir.Node) *big.Int {
		return new(big.Int).Mul(big.NewInt(n.Shape[last].Int), big.NewInt(int64(n.Type.Bits())))
	}
	return bits(a).Cmp(bits(b)) == 0
}

// moves reports whether a movement step from a shape gives the shape of n, and reads within its source.
func moves(n *ir.Node, from []*ir.Expr) bool {
	to := n.Shape

	// A take and a pull also have tables. That they read in range is a claim.
	switch step := n.Step.(type) {
	case ir.Take:
		return len(n.Args) == 2 && isAxis(step.Axis, from) &&
			sameShape(to, slices.Concat(from[:step.Axis], n.Args[1].Shape, from[step.Axis+1:]))
	case ir.Pull:
		coords := len(from)
		rank := len(to)
		if step.Flat {
			coords = 1
			rank = 1
		}
		malformed := func(e *ir.Expr) bool { return !isIndex(e, rank, n.Args) }
		return len(step.Coords) == coords && !slices.ContainsFunc(step.Coords, malformed) && (!step.Flat || !step.Bijective)
	}

	// The others have their source alone.
	if len(n.Args) != 1 {
		return false
	}
	switch step := n.Step.(type) {
	case ir.Reshape:
		return ir.Product(to).Int == ir.Product(from).Int
	case ir.Permute:
		return len(step.Axes) == len(from) && areAxes(step.Axes, from) &&
			slices.EqualFunc(to, step.Axes, func(size *ir.Expr, axis int) bool { return size.Is(from[axis].Int) })
	case ir.Broadcast:
		return len(to) >= len(from) &&
			slices.EqualFunc(to[len(to)-len(from):], from, func(target, size *ir.Expr) bool { return size.Is(target.Int) || size.Is(1) })
	case ir.Flip:
		return sameShape(to, from) && areAxes(step.Axes, from)
	case ir.Roll:
		return sameShape(to, from) && isAxis(step.Axis, from) && isConstant(step.Shift)
	case ir.Slice:
		return slicesWithin(step.Ranges, from, to)
	case ir.Pad:
		return padsWithin(step, from, to)
	case ir.Window:
		return windowsWithin(step, from, to)
	}
	return false
}

func slicesWithin(ranges []ir.Range, from, to []*ir.Expr) bool {
	if len(ranges) != len(from) {
		return false
	}
	for k, r := range ranges {
		count := int64(1)
		if !r.Drop {
			if len(to) == 0 {
				return false
			}
			count = to[0].Int
			to = to[1:]
		}
		if !isConstant(r.Start) || !isConstant(r.Stride) {
			return false
		}
		if count > 0 && !readsWithin(ir.Affine{Offset: r.Start.Int, Strides: []int64{r.Stride.Int}}, from[k], count) {
			return false
		}
	}
	return len(to) == 0
}

func padsWithin(step ir.Pad, from, to []*ir.Expr) bool {
	if !isAxis(step.Axis, from) || !sameBut(step.Axis, to, from) || !isConstant(step.Before) {
		return false
	}
	size := from[step.Axis].Int
	added := to[step.Axis].Int - size
	if step.Before.Int < 0 || step.Before.Int > added {
		return false
	}
	if step.Mode == ir.PadConstant {
		return isValue(step.Value, 0)
	}
	return step.Mode <= ir.PadWrap && (size > 0 || added == 0)
}

func windowsWithin(step ir.Window, from, to []*ir.Expr) bool {
	if !isAxis(step.Axis, from) || len(to) != len(from)+1 || !sameBut(step.Axis, to[:len(from)], from) || !isConstant(step.Stride) {
		return false
	}
	count, size := to[step.Axis].Int, to[len(from)].Int
	return count == 0 || size == 0 || readsWithin(ir.Affine{Strides: []int64{step.Stride.Int, 1}}, from[step.Axis], count, size)
}

// readsWithin reports whether a map takes all of a box, which is not empty, into an axis.
func readsWithin(read ir.Affine, size *ir.Expr, extents ...int64) bool {
	low, high, fits := read.Span(extents)
	return fits && low >= 0 && high < size.Int
}

func isConstant(e *ir.Expr) bool { return e != nil && e.Op == ir.Const }

func isAxis(axis int, shape []*ir.Expr) bool { return 0 <= axis && axis < len(shape) }

func areAxes(axes []int, shape []*ir.Expr) bool {
	for k, axis := range axes {
		if !isAxis(axis, shape) || slices.Contains(axes[:k], axis) {
			return false
		}
	}
	return true
}

func sameShape(a, b []*ir.Expr) bool {
	return slices.EqualFunc(a, b, func(x, y *ir.Expr) bool { return x.Int == y.Int })
}

// sameBut reports whether two shapes differ at most in one axis, which b has.
func sameBut(axis int, a, b []*ir.Expr) bool {
	return len(a) == len(b) && sameShape(a[:axis], b[:axis]) && sameShape(a[axis+1:], b[axis+1:])
}

// isIndex reports whether e is an INDEX in so many coordinates, which reads only tables.
func isIndex(e *ir.Expr, rank int, tables []*ir.Node) bool {
	return isMadeOf(e, func(part *ir.Expr) bool {
		switch part.Op {
		case ir.Const:
			return len(part.Args) == 0
		case ir.Index:
			return 0 <= part.Int && part.Int < int64(rank)
		case ir.Operand:
			return 0 <= part.Int && part.Int < int64(len(tables)) && len(part.Args) == len(tables[part.Int].Shape)
		}
		return part.Op.IsArithmetic() && len(part.Args) == part.Op.Arity()
	})
}

// isValue reports whether e is a VALUE in so many operands.
func isValue(e *ir.Expr, operands int) bool {
	return isMadeOf(e, func(part *ir.Expr) bool {
		switch part.Op {
		case ir.Const, ir.Number:
			return len(part.Args) == 0
		case ir.Operand:
			return len(part.Args) == 0 && 0 <= part.Int && part.Int < int64(operands)
		}
		return part.Op == ir.Apply && part.Func.IsElementwise() && len(part.Args) == part.Func.Arity()
	})
}

// isMadeOf reports whether no part of e is missing, and each is allowed.
func isMadeOf(e *ir.Expr, allowed func(*ir.Expr) bool) bool {
	seen := map[*ir.Expr]bool{}
	var isBad func(*ir.Expr) bool
	isBad = func(part *ir.Expr) bool {
		if part == nil || !allowed(part) {
			return true
		}
		if len(part.Args) == 0 || seen[part] {
			return false
		}
		seen[part] = true
		return slices.ContainsFunc(part.Args, isBad)
	}
	return !isBad(e)
}
