package goals

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// Inversion returns the claim that a program copies each element of its inputs to exactly one place
// in its outputs, perhaps in a wider type. If it has a bitcast, the claim is about bits instead.
func (s *Statement) Inversion() *Claim {
	g := s.Graph()
	what := "the program is a bijection"
	outputs := withoutWidening(g)
	if !slices.EqualFunc(outputs, g.Outputs, func(a, b ir.Named) bool { return a.Node == b.Node }) {
		what += ", but for casts that lose nothing"
	}
	return &Claim{
		Kind: Inversion, What: what, Source: g.Source, Pos: g.Outputs[0].Node.Pos,
		Scope: s.Scope, Inputs: g.Inputs, Outputs: outputs,
		at: func(at Instance) (*Claim, error) {
			fixed, err := s.subject.At(at)
			if err != nil {
				return nil, err
			}
			if err := chain.SplitInputs(fixed); err != nil {
				return nil, err
			}
			return &Claim{Inputs: fixed.Inputs, Outputs: withoutWidening(fixed)}, nil
		},
	}
}

// IsAboutBits reports whether an Inversion's outputs have a bitcast, so that its elements do not
// correspond to those of its inputs.
func (c *Claim) IsAboutBits() bool {
	seen := map[*ir.Node]bool{}
	return slices.ContainsFunc(c.Outputs, func(output ir.Named) bool { return hasBitcast(output.Node, seen) })
}

// hasBitcast reports whether a bitcast is at or under n, outside the nodes that were seen before.
func hasBitcast(n *ir.Node, seen map[*ir.Node]bool) bool {
	if seen[n] {
		return false
	}
	seen[n] = true
	_, isBitcast := n.Step.(ir.Bitcast)
	return isBitcast || slices.ContainsFunc(n.Args, func(arg *ir.Node) bool { return hasBitcast(arg, seen) })
}

// countGoal says that an Inversion's outputs hold as much as its inputs.
func (c *Claim) countGoal() Goal {
	if c.IsAboutBits() {
		return Goal{c.Scope.Everywhere(nil, equal(TotalBits(c.Outputs), TotalBits(c.Inputs))), "its outputs have as many bits as its inputs"}
	}
	return Goal{c.Scope.Everywhere(nil, equal(TotalCount(c.Outputs), TotalCount(c.Inputs))), "its outputs have as many elements as its inputs"}
}

// TotalBits returns the number of bits in all of some tensors.
func TotalBits(tensors []ir.Named) *ir.Expr {
	total := ir.Int(0)
	for _, t := range tensors {
		width := ir.Int(int64(t.Node.Type.Bits()))
		if !t.Node.Type.Known() {
			width = ir.Size("element width") // No program can name it.
		}
		total = ir.New(ir.Add, total, ir.New(ir.Mul, width, ir.Product(t.Node.Shape)))
	}
	return total
}

// Restores returns the goal that result, which is made from an input and has its type, equals it.
func (s *Scope) Restores(input, result *ir.Node) check.Goal {
	narrow := newUnwidener([]*ir.Node{input}).of(result).node
	if narrow.Type.Scalar != result.Type.Scalar && hasBitcast(narrow, map[*ir.Node]bool{}) {
		narrow = result // It would be compared in pieces, which need one width for all its elements.
	}
	return s.SameElements(input, narrow)
}

func withoutWidening(g *ir.Graph) []ir.Named {
	var inputs []*ir.Node
	for _, input := range g.Inputs {
		inputs = append(inputs, input.Node)
	}
	u := newUnwidener(inputs)
	outputs := slices.Clone(g.Outputs)
	for k, output := range outputs {
		outputs[k].Node = u.of(output.Node).node
	}
	return outputs
}

// An unwidener leaves out the casts that keep the values of some inputs' elements.
//
// Say that an element starts in the type T, and is then only moved, and cast to types that hold every
// value of T. Its value never changes, so once it is in T again it is the element that it was. Leaving
// out those casts therefore gives the same results, wherever a result is such an element in its own
// type. An element that owes nothing to those inputs, such as a pad value, may come out wrong, but it is
// no copy of theirs either way. A step that looks at an element's bits, or computes with it, gets the
// real one, and its results start anew.
type unwidener map[*ir.Node]unwidened

// An unwidened tensor has, in the place of each element that is followed, the one that it started as.
type unwidened struct {
	node    *ir.Node
	origins []origin // of those elements; none if it has no such elements
}

// An origin is the type in which elements started.
type origin struct {
	ir.Type
	// isBits says that they came from a step, so that it matters which NaN, or which true, each is.
	isBits bool
}

// survives reports whether a cast keeps every element of the origin.
func (o origin) survives(cast *ir.Call) bool {
	hasSynonyms := o.Scalar.Kind() != ir.KindSigned && o.Scalar.Kind() != ir.KindUnsigned
	hasInfinity := o.Scalar.Part().Kind() == ir.KindFloat && o.Scalar.Part().Float().Specials == ir.IEEE
	switch {
	case o.isBits && hasSynonyms, cast.Saturate && hasInfinity:
		return false
	}
	return cast.Scalar.Holds(o.Scalar)
}

func newUnwidener(inputs []*ir.Node) unwidener {
	u := unwidener{}
	for _, input := range inputs {
		u[input] = unwidened{input, []origin{{Type: input.Type}}}
	}
	return u
}

func (u unwidener) of(n *ir.Node) unwidened {
	result, done := u[n]
	if !done {
		result = u.derive(n)
		u[n] = result
	}
	return result
}

func (u unwidener) derive(n *ir.Node) unwidened {
	switch step := n.Step.(type) {
	case ir.Zip:
		return u.zip(n, step.Value)
	case ir.Bitcast:
		return u.bitcast(n)
	case ir.Take, ir.Pull:
		return u.move(n, 1)
	}
	return u.move(n, len(n.Args))
}

// move follows the elements of n's first arguments through n.
func (u unwidener) move(n *ir.Node, moved int) unwidened {
	copied := *n
	copied.Args = slices.Clone(n.Args)
	var origins []origin
	for k, arg := range n.Args[:moved] {
		copied.Args[k] = u.of(arg).node
		for _, o := range u.of(arg).origins {
			if !slices.Contains(origins, o) {
				origins = append(origins, o)
			}
		}
	}
	if slices.Equal(copied.Args, n.Args) {
		return unwidened{n, origins}
	}
	if len(origins) == 1 {
		copied.Type = origins[0].Type
	}
	return unwidened{&copied, origins}
}

func (u unwidener) zip(n *ir.Node, value *ir.Expr) unwidened {
	if !slices.ContainsFunc(n.Args, func(arg *ir.Node) bool { return u.of(arg).origins != nil }) {
		return unwidened{node: n}
	}
	isCast := n.Origin != nil && n.Origin.Verb == ir.CallCast
	loses := func(o origin) bool { return !o.survives(n.Origin) }
	switch {
	case value.Op == ir.Operand:
		return u.of(n.Args[value.Int])
	case isCast && !slices.ContainsFunc(u.of(n.Args[0]).origins, loses):
		return u.of(n.Args[0])
	case isCast && !n.Origin.Saturate && changesOnlySign(n.Args[0].Type.Scalar, n.Type.Scalar):
		asBitcast := *n
		asBitcast.Step = ir.Bitcast{}
		return u.bitcast(&asBitcast)
	}
	return unwidened{n, []origin{{n.Type, true}}}
}

func changesOnlySign(from, to ir.Scalar) bool {
	return from.IsInteger() && to.IsInteger() && from.Bits() == to.Bits()
}

// bitcast starts new elements. It needs the real bits of its argument, which the unwidened one has only
// if its elements are in their own type.
func (u unwidener) bitcast(n *ir.Node) unwidened {
	arg := u.of(n.Args[0])
	if arg.origins == nil {
		return unwidened{node: n}
	}
	isWidened := func(o origin) bool { return o.Scalar != n.Args[0].Type.Scalar }
	if arg.node != n.Args[0] && !slices.ContainsFunc(arg.origins, isWidened) {
		copied := *n
		copied.Args = []*ir.Node{arg.node}
		n = &copied
	}
	return unwidened{n, []origin{{n.Type, true}}}
}
