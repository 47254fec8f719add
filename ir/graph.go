package ir

// A Graph is a program whose ranks are known. Its sizes are constants, or expressions in Sizes.
type Graph struct {
	Source   *Source
	Sizes    []string      // the open sizes, each 1 or more, in order of appearance
	Bound    []BoundSize   // the size names that have a value or an expression instead
	Requires []Requirement // what the steps need of the open sizes, in program order
	Inputs   []Named       // with their declared axis order, however they are stored
	Outputs  []Named
	Asserts  []Assertion
	Nodes    []*Node // every node, used or not, after its arguments
}

// A BoundSize is a size name that an input's shape determined.
type BoundSize struct {
	Name  string
	Value *Expr
}

// A Requirement is a condition on sizes alone, without which a step means nothing. It may rely on
// the requirements before it, for instance to have a positive divisor.
type Requirement struct {
	Holds *Expr
	Pos   Pos
}

// A Named tensor is an input or an output.
type Named struct {
	Name string
	Node *Node
}

// An Assertion claims that two tensors are equal. Their shapes, and even their ranks, may differ.
type Assertion struct {
	Left, Right *Node
	Pos         Pos
}

// A Node is a tensor: one primitive step applied to Args. Every axis in it counts from 0.
type Node struct {
	Step  Step
	Args  []*Node
	Shape []*Expr
	Type  Type
	Pos   Pos
	// Origin is set on the last node that a source or step of the program became.
	Origin *Call
}

// A Step is one of the primitives below. Where i is the index into the node and x its first
// argument, each comment gives the node's element.
type Step interface{ isStep() }

type (
	// Stored is Buffer's element at the row-major position of i.
	Stored struct{ Buffer *Buffer }
	// Full is Value everywhere.
	Full struct{ Value *Expr }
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
		Bijective bool // claimed, by reindex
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
