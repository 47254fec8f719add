package tlc

import "github.com/tlc/tlc/internal/grid"

// A Footprint is boxes, in the coordinates of an input, that hold every element that a plan reads of it.
type Footprint = grid.Footprint

// Footprint is [Plan.Reads] for an input that is stored in chunks. It takes no time for each element
// or chunk. It is empty if the plan has no such input, or one that is not in row-major order.
func (p *Plan) Footprint(input int) Footprint {
	if p.check() != nil || input < 0 || input >= len(p.inputs) || !p.inputs[input].IsRowMajor() {
		return Footprint{}
	}
	spec := p.inputs[input]
	return p.runner.Footprint(input, grid.Convert[int64](spec.Shape), int64(spec.Type.Size))
}
