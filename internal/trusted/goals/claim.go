package goals

import (
	"errors"
	"slices"

	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A Kind says what a Claim is about, and so which of its fields are set.
type Kind uint8

// The kinds of claim.
const (
	Domain    Kind = iota // Needs hold: another program accepts these sizes too
	Range                 // the pull or take Node is in range, wherever no data decides its index
	Data                  // Node, and Other if set, are in range elsewhere too; a run checks it, so it has no goals
	Bijection             // the reindex Node reads each element of its source once
	Equality              // Node and Other have one shape, and the same elements
	Law                   // Law holds
	Overflow              // each part of Law fits IndexType; Node is set if it is a pull's index
	Inversion             // Outputs hold each element of Inputs once
)

// A Claim is one thing that must hold for all the sizes in its Scope.
type Claim struct {
	Kind   Kind
	What   string
	Source *ir.Source
	Pos    ir.Pos
	Scope  *Scope
	// Reversed is set if the scope is in the sizes of the second of two programs.
	Reversed bool

	Inputs, Outputs []ir.Named
	Node, Other     *ir.Node
	Law             *ir.Law
	IndexType       ir.Scalar
	Needs           []ir.Condition
	Obstacle        error // why Needs could not be worked out; it is then false

	// These are set on a Domain claim at an instance.
	Refusal error            // why the other program does not accept it
	Renamed map[string]int64 // its sizes as the first program names them, if they are not so already

	buffers *library
	at      func(Instance) (*Claim, error)
}

// At returns the claim at sizes in its scope. Only the fields that hold tensors, and Kind, are set.
func (c *Claim) At(at Instance) (*Claim, error) {
	untyped := slices.ContainsFunc(c.Inputs, func(input ir.Named) bool { return !input.Node.Type.Known() })
	switch {
	case !c.Scope.Meets(at.Sizes):
		return nil, errors.New("the sizes do not meet the claim's conditions")
	case c.at == nil, c.Kind != Domain && !c.Scope.IsOpen() && !untyped:
		return c, nil
	}
	fixed, err := c.at(at)
	if err != nil {
		return nil, err
	}
	fixed.Kind = c.Kind
	return fixed, nil
}

// A Goal is what the checker must accept for one part of a claim.
type Goal struct {
	check.Goal
	Part string // in words; empty if it is the whole claim
}

// Goals returns the goals that together prove a claim, but for an Inversion, which also needs a
// program. inverse is a witness that a Bijection may have: its index, in the coordinates of its source.
func (c *Claim) Goals(inverse []*ir.Expr) ([]Goal, error) {
	if len(inverse) > 0 && c.Kind != Bijection {
		return nil, errors.New("it has an inverse for a claim that takes none")
	}
	switch c.Kind {
	case Domain:
		return c.domainGoals(), nil
	case Range:
		box, _, inRange, _ := chain.Written(c.Node)
		return []Goal{{Goal: c.Scope.Everywhere(box, inRange)}}, nil
	case Bijection:
		return c.bijectionGoals(inverse)
	case Equality:
		elements := c.Scope.SameElements(c.Node, c.Other)
		elements.Given = append(elements.Given, dataInRange(c.Node, c.Other)...)
		return []Goal{{c.Scope.SameShape(c.Node, c.Other), "the shapes are equal"}, {elements, "the elements are equal"}}, nil
	case Law:
		return c.lawGoals(), nil
	case Overflow:
		return c.overflowGoals(), nil
	case Inversion:
		return []Goal{c.countGoal()}, nil
	}
	return nil, nil
}

// IsStridedInRange reports whether a Range has known sizes, and holds by evaluating it over its whole
// box at once. It then needs no proof.
func (c *Claim) IsStridedInRange() bool {
	if c.Kind != Range || c.Scope.IsOpen() {
		return false
	}
	box, _, inRange, _ := chain.Written(c.Node)
	extents, _ := ir.Fixed(box)
	return !slices.Contains(extents, 0) && (&check.Box{Extents: extents}).Shows(inRange, ir.Int(1))
}

// domainGoals lets each of the other program's conditions rely on those before it, as it may.
func (c *Claim) domainGoals() []Goal {
	var goals []Goal
	given := c.Scope.Given
	for _, need := range c.Needs {
		goal := Goal{Goal: check.Goal{Given: given, Claim: need.Holds}}
		if need.Holds.Op != ir.Const {
			goal.Part = need.Holds.String()
		}
		goals = append(goals, goal)
		given = append(slices.Clip(given), need.Holds)
	}
	return goals
}

// SameShape returns the goal that two tensors have one shape.
func (s *Scope) SameShape(left, right *ir.Node) check.Goal {
	if len(left.Shape) != len(right.Shape) {
		return s.Empty()
	}
	same := make([]*ir.Expr, len(left.Shape))
	for k, size := range left.Shape {
		same[k] = equal(size, right.Shape[k])
	}
	return s.Everywhere(nil, ir.All(same...))
}

// SameElements returns the goal that two tensors of one shape have the same elements, for all data.
func (s *Scope) SameElements(left, right *ir.Node) check.Goal {
	if len(left.Shape) != len(right.Shape) {
		return s.Empty()
	}
	left, right = chain.AsCompared(left, right)
	index := ir.Indices(len(left.Shape))
	return s.Everywhere(left.Shape, equal(chain.At(left, index).Value, chain.At(right, index).Value))
}

// dataInRange returns the conditions that both tensors' elements at Index take no bad index from data.
// An equality covers only the data for which that is so.
func dataInRange(left, right *ir.Node) []*ir.Expr {
	if len(left.Shape) != len(right.Shape) || len(IndexInputs(left, right)) == 0 {
		return nil
	}
	left, right = chain.AsCompared(left, right)
	index := ir.Indices(len(left.Shape))
	return []*ir.Expr{chain.At(left, index).Valid, chain.At(right, index).Valid}
}

// IndexInputs returns the inputs whose data decides an index somewhere under some nodes.
func IndexInputs(roots ...*ir.Node) (inputs []*ir.Buffer) {
	type use struct {
		node    *ir.Node
		asIndex bool
	}
	seen := map[use]bool{}
	var visit func(use)
	visit = func(u use) {
		if seen[u] {
			return
		}
		seen[u] = true

		// Everything under a table of a pull or a take is used as an index.
		hasTables := false
		switch step := u.node.Step.(type) {
		case ir.Stored:
			isSame := func(b *ir.Buffer) bool { return b.Input == step.Buffer.Input }
			if u.asIndex && !step.Buffer.IsLiteral() && !slices.ContainsFunc(inputs, isSame) {
				inputs = append(inputs, step.Buffer)
			}
		case ir.Pull, ir.Take:
			hasTables = true
		}
		for k, arg := range u.node.Args {
			visit(use{arg, u.asIndex || hasTables && k > 0})
		}
	}
	for _, root := range roots {
		visit(use{node: root})
	}
	return inputs
}

// TotalCount returns the number of elements in all of some tensors.
func TotalCount(tensors []ir.Named) *ir.Expr {
	total := ir.Int(0)
	for _, t := range tensors {
		total = ir.New(ir.Add, total, ir.Product(t.Node.Shape))
	}
	return total
}

// equal returns a == b, which needs no proof if they are one expression.
func equal(a, b *ir.Expr) *ir.Expr {
	if a == b {
		return ir.Int(1)
	}
	return ir.New(ir.Eq, a, b)
}
