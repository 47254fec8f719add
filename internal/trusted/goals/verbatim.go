package goals

import (
	"math"
	"slices"

	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
)

// Verbatim returns the chain itself as one loop, which needs no proof of equality. Each step maps its
// box into its source's, so its arithmetic need only fit over its own box.
func (s *Statement) Verbatim(n *ir.Node) ([]ir.Region, error) {
	if err := s.stepsFit(n); err != nil {
		return nil, err
	}
	region := ir.Region{Extents: []int64{ir.Product(n.Shape).Int}, Target: ir.Affine{Strides: []int64{1}}}
	if region.Extents[0] == 0 {
		return nil, nil
	}
	element := chain.AtFlat(n, region.Target.Expr())
	region.Value = element.Value
	region.Valid = element.Valid
	return []ir.Region{region}, nil
}

func (s *Statement) stepsFit(n *ir.Node) error {
	if err := stepFits(n); err != nil && stepFits(withTableRanges(n)) != nil {
		return s.Graph().Source.Errorf(n.Pos, "%w for the shape %s", err, ir.ShapeString(n.Shape))
	}
	for _, arg := range n.Args {
		if err := s.stepsFit(arg); err != nil {
			return err
		}
	}
	return nil
}

func stepFits(n *ir.Node) error {
	box, exprs, inRange, written := chain.Written(n)
	switch n.Step.(type) {
	case ir.Slice, ir.Roll, ir.Window, ir.Pad:
		box = n.Shape
		exprs = chain.Source(n, ir.Indices(len(n.Shape)))
	}
	if written {
		exprs = append(exprs, inRange)
	}
	if extents, _ := ir.Fixed(box); !slices.Contains(extents, 0) {
		return check.Fits(extents, exprs...)
	}
	return nil
}

// maxTableSteps limits the evaluation of a computed table.
const maxTableSteps = 1 << 24

// withTableRanges returns a step in which each table that is computed from literals has only its
// least and greatest element. Intervals alone say little of a table that floats or wrapping made.
func withTableRanges(n *ir.Node) *ir.Node {
	step := *n
	step.Args = slices.Clone(n.Args)
	for i := 1; i < len(n.Args); i++ {
		table := n.Args[i]
		if ends := elementRange(table); ends != nil {
			buffer := &ir.Buffer{Input: -1, Type: table.Type, Len: ir.Product(table.Shape), Values: ends}
			step.Args[i] = &ir.Node{Step: ir.Stored{Buffer: buffer}, Shape: table.Shape, Type: table.Type}
		}
	}
	return &step
}

// elementRange returns two values that all of a table's elements lie between, or nil.
func elementRange(table *ir.Node) []int64 {
	switch table.Step.(type) {
	case ir.Permute, ir.Reshape, ir.Broadcast, ir.Flip, ir.Roll, ir.Window: // these keep the values, and may repeat them
		return elementRange(table.Args[0])
	}
	if chain.ReadsInput(table) || ir.Product(table.Shape).Int > maxTableSteps/reference.TraceSteps(table) {
		return nil
	}
	data, err := reference.Evaluate(table, nil)
	if err != nil || len(data) == 0 {
		return nil
	}
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for element := range slices.Chunk(data, table.Type.Size) {
		value := reference.ElementValue(table.Type, element)
		low = min(low, value)
		high = max(high, value)
	}
	return []int64{low, high}
}
