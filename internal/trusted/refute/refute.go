// Package refute evaluates claims at known sizes. The search says where to look, and this package
// confirms what is there: only it can make a [Fault]. It also settles, before a run, the claims that
// were neither proved nor refuted.
package refute

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
)

// A Fault is a confirmed counterexample to one claim.
type Fault struct {
	claim *goals.Claim
	sizes map[string]int64 // in the claim's scope
	found Counterexample
	pos   ir.Pos
	vague bool
}

// Against returns the counterexample if f refutes the claim, and otherwise nil. f may be nil.
func (f *Fault) Against(claim *goals.Claim) *Counterexample {
	if f == nil || f.claim != claim {
		return nil
	}
	found := f.found
	found.Line = int(f.pos.Line)
	return &found
}

// Pos returns the place in the program that is at fault: the claim's, or that of what refuses some sizes.
func (f *Fault) Pos() ir.Pos { return f.pos }

// Sizes returns the values of the claim's open sizes.
func (f *Fault) Sizes() map[string]int64 { return maps.Clone(f.sizes) }

// Index returns the counterexample's index, if it has one of int64s.
func (f *Fault) Index() []int64 { return slices.Clone(f.found.Index) }

// IsVague reports whether f only counts elements, and does not show one that is read twice or never.
func (f *Fault) IsVague() bool { return f.vague }

// Data gives the stored bytes at a position of an input.
type Data = func(input *ir.Buffer, at int64) []byte

func zeros(input *ir.Buffer, _ int64) []byte { return make([]byte, input.Type.Size) }

// A Prove function offers a proof of a goal, or nil.
type Prove = func(check.Goal) *check.Proof

// An Instance is a claim at known sizes and types. Each of its tests returns nil if the claim holds
// at the place that is tested, or if the test is for another kind of claim.
type Instance struct {
	claim *goals.Claim
	fixed *goals.Claim
	sizes map[string]int64
}

// At returns a claim at sizes in its scope. It fails if the program does not accept the types.
func At(claim *goals.Claim, at goals.Instance) (*Instance, error) {
	at.Sizes = maps.Clone(at.Sizes)
	if at.Sizes == nil {
		at.Sizes = map[string]int64{}
	}
	fixed, err := claim.At(at)
	if err != nil {
		return nil, err
	}
	return &Instance{claim: claim, fixed: fixed, sizes: at.Sizes}, nil
}

func (in *Instance) fault(found Counterexample) *Fault {
	if found.Sizes == nil {
		found.Sizes = maps.Clone(in.sizes)
	}
	return &Fault{claim: in.claim, sizes: in.sizes, found: found, pos: in.claim.Pos}
}

// Shape returns the shape of the step's output, or of the left side.
func (in *Instance) Shape() []int64 { return shapeOf(in.fixed.Node) }

func shapeOf(n *ir.Node) []int64 {
	shape, _ := ir.Fixed(n.Shape)
	return shape
}

func flatten(index, shape []int64) (flat int64) {
	for k, i := range index {
		flat = flat*shape[k] + i
	}
	return flat
}

// Mismatch tests what needs no index: whether the other program accepts the sizes, or whether the
// two sides have one shape.
func (in *Instance) Mismatch() *Fault {
	switch c := in.fixed; {
	case c.Kind == goals.Domain && c.Refusal != nil:
		refusal, _ := errors.AsType[*ir.Error](c.Refusal)
		fault := in.fault(Counterexample{Kind: "domain", Sizes: c.Renamed, Detail: "it refuses " + describeInputs(c.Inputs) + ": " + refusal.Message})
		fault.pos = refusal.Pos
		return fault
	case c.Kind == goals.Equality && !slices.Equal(shapeOf(c.Node), shapeOf(c.Other)):
		detail := fmt.Sprintf("the left side has shape %s, and the right side %s", ir.ShapeString(c.Node.Shape), ir.ShapeString(c.Other.Shape))
		return in.fault(Counterexample{Kind: "shape", Detail: detail})
	}
	return nil
}

func describeInputs(inputs []ir.Named) string {
	text := "these sizes"
	for i, input := range inputs {
		if i == 0 {
			text = "the shapes "
		} else {
			text += ", "
		}
		text += input.Name + ": " + ir.ShapeString(input.Node.Shape)
	}
	return text
}

// inBox returns an index into a step's output as an index into its box, which is flat for a flat pull.
func inBox(n *ir.Node, index []int64) []int64 {
	if pull, _ := n.Step.(ir.Pull); pull.Flat {
		return []int64{flatten(index, shapeOf(n))}
	}
	return index
}

// OutOfRange tests a pull or a take at one index. Indices that come from an input are not this
// claim's business, so a fault counts only if the claim itself fails there.
func (in *Instance) OutOfRange(index []int64) *Fault {
	if in.claim.Kind != goals.Range {
		return nil
	}
	n := in.fixed.Node
	fault, isFault := errors.AsType[*reference.RangeError](reference.CheckIndex(n, index, zeros))
	if !isFault {
		return nil
	}
	_, _, inRange, _ := chain.Written(n)
	if holds, err := inRange.Eval(ir.Env{Index: inBox(n, index)}); err == nil && holds.Sign() != 0 {
		return nil
	}
	return in.fault(Counterexample{Kind: "range", Index: slices.Clone(index), Detail: fault.Error(), Values: defsAt(n, index)})
}

// defsAt returns the value of each def that a pull uses at an index.
func defsAt(n *ir.Node, index []int64) []Value {
	pull, _ := n.Step.(ir.Pull)
	if !slices.ContainsFunc(pull.Parts, func(part ir.Subterm) bool { return part.Written.Op == ir.Use }) {
		return nil
	}
	var variables []*big.Int
	for _, i := range inBox(n, index) {
		variables = append(variables, big.NewInt(i))
	}
	step := Trial{claim: &goals.Claim{Law: goals.LawOf(n)}}
	uses, _ := step.pointAt(variables, nil).parts()
	return uses
}

// maxAllIndices is the most elements of a tensor at which NoData tests every index, and not just the ends.
const maxAllIndices = 32

// NoData tests whether every choice of data puts an index out of range, in a step or in one of two
// sides. No evaluation can show that, so it needs a proof.
func (in *Instance) NoData(prove Prove) *Fault {
	if in.claim.Kind != goals.Data {
		return nil
	}
	var found *reference.RangeError
	var valid []func() *ir.Expr
	for _, n := range []*ir.Node{in.fixed.Node, in.fixed.Other} {
		for _, index := range tellingIndices(n) {
			_, err := reference.Trace(n, index, zeros)
			fault, _ := errors.AsType[*reference.RangeError](err)
			found = cmp.Or(found, fault)
			valid = append(valid, func() *ir.Expr { return chain.At(n, ir.Ints(index)).Valid })
		}
	}
	if found == nil { // Zeros are in range.
		return nil
	}

	allValid := ir.Int(1)
	for _, condition := range valid {
		allValid = ir.New(ir.And, allValid, condition())
	}
	goal := check.Goal{Claim: ir.New(ir.Not, allValid)}
	if check.Check(goal, prove(goal)) != nil {
		return nil
	}
	return in.fault(Counterexample{Kind: "range", Index: found.Index, Detail: "no data keeps every index in range; for zeros, " + found.Error()})
}

// tellingIndices returns all the indices of a small tensor, the first and last of a large one, and none of nil.
func tellingIndices(n *ir.Node) (indices [][]int64) {
	if n == nil {
		return nil
	}
	shape := shapeOf(n)
	count := grid.Volume(shape)
	if count > maxAllIndices {
		return [][]int64{grid.Unravel(0, shape), grid.Unravel(count-1, shape)}
	}
	for flat := range count {
		indices = append(indices, grid.Unravel(flat, shape))
	}
	return indices
}
