package ir

type (
	// Arange is the row-major position of i, cast to the node's type.
	Arange struct{}
	// Bitcast reads the bits of x's last axis, lowest first, as elements of the node's type.
	Bitcast struct{}
)

func (Arange) isStep()  {}
func (Bitcast) isStep() {}
