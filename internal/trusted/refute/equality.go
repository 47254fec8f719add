package refute

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
)

// Limits on a counterexample that needs data for its indices.
const (
	// MaxData is the most elements that it lists of one input. The input's others are 0.
	MaxData = 1 << 16
	// fullData is the most for which the list keeps the zeros at its end.
	fullData = 1 << 10
	// maxSweep is the most elements of a side that are tested for being in range with that data.
	maxSweep = 1 << 24
)

// Differ tests the two sides at one index. sameReads says that they read the same elements, and no
// index from an input, so that other data could only change what they compute.
func (in *Instance) Differ(index []int64, data Data) (fault *Fault, sameReads bool) {
	if in.claim.Kind != goals.Equality {
		return nil, false
	}
	left, right := in.fixed.Node, in.fixed.Other
	tables := goals.IndexInputs(left, right)
	listed := func(input *ir.Buffer, at int64) []byte {
		if at >= MaxData && slices.ContainsFunc(tables, func(table *ir.Buffer) bool { return table.Input == input.Input }) {
			return zeros(input, at)
		}
		return data(input, at)
	}
	found, sameReads := differ(left, right, index, listed)
	if found == nil {
		return nil, sameReads
	}

	// The claim covers only data that keeps every index of both sides in range, so this data must.
	if len(tables) > 0 {
		if !staysInRange(left, listed) || !staysInRange(right, listed) {
			return nil, false
		}
		found.Data = map[string][]int64{}
		for _, table := range tables {
			input := in.fixed.Inputs[table.Input]
			found.Data[input.Name] = elementsOf(input.Node, listed)
		}
	}
	return in.fault(*found), sameReads
}

func differ(leftNode, rightNode *ir.Node, index []int64, data Data) (found *Counterexample, sameReads bool) {
	left, leftErr := reference.Trace(leftNode, index, data)
	right, rightErr := reference.Trace(rightNode, index, data)
	if leftErr != nil || rightErr != nil {
		return nil, false
	}
	sameReads = slices.EqualFunc(left.Reads, right.Reads, func(a, b reference.Access) bool {
		return a.Input == b.Input && a.Flat == b.Flat && (!a.Table || a.Input < 0)
	})
	scalar := leftNode.Type.Scalar
	if rightNode.Type.Scalar != scalar || alike(scalar, left.Bytes, right.Bytes) {
		return nil, sameReads
	}

	showValues := reference.Computes(leftNode) || reference.Computes(rightNode)
	detail := fmt.Sprintf("at index %s the left side %s, and the right side %s",
		indexString(index), describe(left, scalar, showValues), describe(right, scalar, showValues))
	return &Counterexample{Kind: "element", Index: slices.Clone(index), Detail: detail}, sameReads
}

// staysInRange reports whether every element of n is shown to take its indices in range from data.
func staysInRange(n *ir.Node, data Data) bool {
	valid := chain.AtFlat(n, ir.Indices(1)[0]).Valid
	count := grid.Volume(shapeOf(n))
	if valid.Is(1) || count > maxSweep {
		return valid.Is(1)
	}
	m := newMachine(data, valid)
	for flat := range count {
		if values, ok := m.run([]int64{flat}); !ok || values[0] == 0 {
			return false
		}
	}
	return true
}

// elementsOf lists an input's elements in row-major order.
func elementsOf(input *ir.Node, data Data) []int64 {
	shape := shapeOf(input)
	elements := make([]int64, min(grid.Volume(shape), MaxData))
	for flat := range elements {
		element, _ := reference.Trace(input, grid.Unravel(int64(flat), shape), data)
		elements[flat] = reference.ElementValue(input.Type.Scalar.Type(), element.Bytes)
	}
	for grid.Volume(shape) > fullData && len(elements) > 1 && elements[len(elements)-1] == 0 {
		elements = elements[:len(elements)-1]
	}
	return elements
}

// alike compares the bits of little-endian elements, but takes all NaNs for one.
func alike(scalar ir.Scalar, a, b []byte) bool {
	if scalar.IsComplex() {
		half := len(a) / 2
		return alike(scalar.Part(), a[:half], b[:half]) && alike(scalar.Part(), a[half:], b[half:])
	}
	return bytes.Equal(a, b) || scalar.Kind() == ir.KindFloat && math.IsNaN(number(scalar, a)) && math.IsNaN(number(scalar, b))
}

func number(scalar ir.Scalar, element []byte) float64 {
	bits := ir.ApplyScalar(ir.Cast, scalar, ir.F64, reference.ElementValue(scalar.Type(), element))
	return math.Float64frombits(uint64(bits))
}

// describe says which source elements one side reads.
func describe(side reference.Traced, scalar ir.Scalar, showValue bool) string {
	const most = 4
	var reads []string
	for _, read := range side.Reads[:min(len(side.Reads), most)] {
		reads = append(reads, read.Name+indexString(read.Index))
	}
	if len(side.Reads) > most {
		reads = append(reads, "…")
	}

	var value any
	switch {
	case scalar == ir.Opaque || scalar.IsComplex():
		value = fmt.Sprintf("the bytes %x", side.Bytes)
	case scalar == ir.U64:
		value = uint64(reference.ElementValue(scalar.Type(), side.Bytes))
	case scalar.IsInteger():
		value = reference.ElementValue(scalar.Type(), side.Bytes)
	default:
		value = number(scalar, side.Bytes)
	}

	switch {
	case len(reads) == 0:
		return fmt.Sprint("is ", value)
	case showValue:
		return fmt.Sprintf("reads %s and gives %v for sample values", strings.Join(reads, ", "), value)
	}
	return "reads " + strings.Join(reads, ", ")
}
