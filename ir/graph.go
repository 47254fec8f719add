package ir

import "slices"

// A Graph is a program whose ranks are known. Its sizes are constants, or expressions in Sizes.
type Graph struct {
	Source     *Source
	Sizes      []string    // the open sizes, each 1 or more, in order of appearance
	Bound      []BoundSize // the size names that have a value or an expression instead
	Conditions []Condition // on the open sizes: what the user assumed, then what the steps require
	Inputs     []Named     // with their declared axis order, however they are stored
	Outputs    []Named
	Asserts    []Assertion
	Laws       []Law
	Nodes      []*Node // every node, used or not, after its arguments
}

// A BoundSize is a size name that a shape or a setting determined.
type BoundSize struct {
	Name  string
	Value *Expr
}

// A Condition is on sizes alone. The program binds at just the sizes that meet all of its conditions.
// Each may rely on those before it, for instance to have a positive divisor.
type Condition struct {
	Holds  *Expr
	Ground Ground
	Pos    Pos
}

// A Ground says where a Condition comes from.
type Ground uint8

// The grounds.
const (
	Declared Ground = iota // the shape of an input
	Imposed                // an assumption from outside the program
	Assumed                // an assume statement
	Required               // a step, which would have no shape without it
)

// WithGround returns the conditions that have one of some grounds.
func WithGround(conditions []Condition, grounds ...Ground) []Condition {
	return slices.DeleteFunc(slices.Clone(conditions), func(c Condition) bool { return !slices.Contains(grounds, c.Ground) })
}

// A Prefix says which of a graph's Conditions a tensor or a law has for its own: those that are not
// Required, and those of the steps that it reads. It is their number, if they are the first ones.
type Prefix int

// Mixed is the Prefix of something that was resolved under the requirement of a step that it does not
// read. It has to be resolved again, alone, to learn its own conditions.
const Mixed Prefix = -1

// A Named tensor is an input or an output.
type Named struct {
	Name string
	Node *Node
}

// An Assertion claims that two tensors are equal. Their shapes, and even their ranks, may differ.
type Assertion struct {
	Left, Right *Node
	Origin      *Statement
}

// A Law is an "assert all". It claims that Holds is valid and not 0 for all values of the Variables,
// of which number k is Index k.
type Law struct {
	Variables []Variable
	Holds     *Expr
	Tables    []*Node   // what each Operand reads
	Parts     []Subterm // of Holds
	Own       Prefix
	Origin    *Statement
}

// A Subterm is a part of an INDEX as the program writes it, with each def written out where it is used.
// A list of them is in the order of evaluation, so the whole comes last.
type Subterm struct {
	Written *Expr // in the Program
	Value   *Expr
	When    *Expr // 0 where a lazy operator skips the part
}

// A Node is a tensor: one primitive step applied to Args. Every axis in it counts from 0.
type Node struct {
	Step  Step
	Args  []*Node
	Shape []*Expr
	Type  Type
	Pos   Pos
	// Origin and Own are set on the last node that a source or step of the program became.
	Origin *Call
	Own    Prefix
}

// A Step is one of the primitives below. Where i is the index into the node and x its first
// argument, each comment gives the node's element.
type Step interface{ isStep() }

type (
	// Stored is Buffer's element at the row-major position of i.
	Stored struct{ Buffer *Buffer }
	// Full is Value everywhere.
	Full struct{ Value *Expr }
	// Arange is the row-major position of i, cast to the node's type.
	Arange struct{}
	// Bitcast reads the bits of x's last axis, lowest first, as elements of the node's type.
	Bitcast struct{}
	// Permute has x's axis Axes[k] as its axis k.
	Permute struct{ Axes []int }
	// Reshape is x's element at the same row-major position.
	Reshape struct{}
	// Broadcast aligns x with the last axes, and repeats x's axes of size 1.
	Broadcast struct{}
	// Slice has one Range for each axis of x.
	Slice struct{ Ranges []Range }
	// Flip reverses Axes.
	Flip struct{ Axes []int }
	// Roll is x[(i - Shift) % n] along Axis.
	Roll struct {
		Axis  int
		Shift *Expr
	}
	// Pad is x[i - Before] along Axis, continued past both ends as Mode says.
	Pad struct {
		Axis   int
		Before *Expr
		Mode   PadMode
		Value  *Expr // for PadConstant
	}
	// Window is x[i*Stride + j] along Axis, where j is a new last axis.
	Window struct {
		Axis   int
		Stride *Expr
	}
	// Take replaces Axis by the axes of Args[1], whose elements index it.
	Take struct{ Axis int }
	// Pull is x[Coords...], written in Index and in Operands for the tables Args[1:]. If Flat,
	// Index 0 is the row-major position of i, and the one coordinate is a position in x.
	Pull struct {
		Coords    []*Expr
		Flat      bool
		Bijective bool      // claimed, by reindex
		Parts     []Subterm // of Coords
	}
	// Concat joins Args along Axis.
	Concat struct{ Axis int }
	// Zip is Value, written in Operands. All Args have the node's shape.
	Zip struct{ Value *Expr }
)

// A Range reads Start + i*Stride along one axis. If Drop, it reads Start and the axis is gone.
type Range struct {
	Start, Stride *Expr
	Drop          bool
}

// A PadMode is one of the modes of np.pad.
type PadMode uint8

// The pad modes.
const (
	PadConstant PadMode = iota
	PadEdge
	PadReflect
	PadSymmetric
	PadWrap
)

func (Stored) isStep()    {}
func (Full) isStep()      {}
func (Arange) isStep()    {}
func (Bitcast) isStep()   {}
func (Permute) isStep()   {}
func (Reshape) isStep()   {}
func (Broadcast) isStep() {}
func (Slice) isStep()     {}
func (Flip) isStep()      {}
func (Roll) isStep()      {}
func (Pad) isStep()       {}
func (Window) isStep()    {}
func (Take) isStep()      {}
func (Pull) isStep()      {}
func (Concat) isStep()    {}
func (Zip) isStep()       {}
