package hunt

import (
	"math/rand/v2"
	"slices"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/search/solve"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/internal/trusted/refute"
	"github.com/tlc/tlc/ir"
)

// How many indices are evaluated in the hope of a quick, small counterexample. They prove nothing.
const (
	firstIndices  = 24
	randomIndices = 24
	earlyIndices  = 512 // when the index is made small
)

// glance looks where mistakes usually show.
func (h *Hunt) glance(in *refute.Instance) *refute.Fault {
	switch h.claim.Kind {
	case goals.Domain:
		return in.Mismatch()
	case goals.Bijection, goals.Inversion:
		return h.glanceAtMapping(in.Survey())
	case goals.Data:
		return in.NoData(h.proveBriefly)
	}
	shape := in.Shape()
	indices := assorted(shape)
	if h.found != nil && len(h.found.Index()) == len(shape) && len(indices) > 0 {
		indices = append(indices, clamped(h.found.Index(), shape))
	}
	return h.among(in, indices, nil)
}

func (h *Hunt) proveBriefly(goal check.Goal) *check.Proof {
	proof, _ := simplify.Prove(goal, budget(h.ctx, sideSteps), nil)
	return proof
}

// atPoint tests the index, and the data, that the prover has found.
func (h *Hunt) atPoint(in *refute.Instance, point simplify.Point) *refute.Fault {
	switch h.claim.Kind {
	case goals.Domain:
		return in.Mismatch()
	case goals.Bijection, goals.Inversion:
		survey := in.Survey()
		if fault, _ := survey.Among(slices.Values(placesAt(survey.Mapping, []int{0, 0}, point))); fault != nil {
			return fault
		}
		return h.glanceAtMapping(survey)
	}

	shape := in.Shape()
	if grid.Volume(shape) == 0 {
		return in.Mismatch()
	}
	if pull, _ := h.claim.Node.Step.(ir.Pull); pull.Flat && h.claim.Kind == goals.Range {
		return in.OutOfRange(grid.Unravel(min(max(point.Index[0], 0), grid.Volume(shape)-1), shape))
	}
	index := make([]int64, len(shape))
	for k := range index {
		index[k] = point.Index[int64(k)]
	}

	// Sides with a bitcast are compared in narrower pieces, so the last coordinate may be a multiple.
	indices := [][]int64{clamped(index, shape)}
	for last := len(index) - 1; last >= 0 && index[last] > 0 && len(indices) < 8; {
		index[last] /= 2
		indices = append(indices, clamped(index, shape))
	}
	return h.among(in, indices, point.Elements)
}

// among tests a range or an equality at some indices. elements, if any, is data to try first.
func (h *Hunt) among(in *refute.Instance, indices [][]int64, elements []solve.Element) *refute.Fault {
	if fault := in.Mismatch(); fault != nil {
		return fault
	}
	for _, index := range indices {
		fault := in.OutOfRange(index)
		if h.claim.Kind == goals.Equality {
			fault = h.differ(in, index, elements)
		}
		if fault != nil || h.ctx.Err() != nil {
			return fault
		}
	}
	return nil
}

// differ tries assorted data at one index of an equality.
func (h *Hunt) differ(in *refute.Instance, index []int64, elements []solve.Element) *refute.Fault {
	tables := goals.IndexInputs(h.claim.Node, h.claim.Other)
	if len(elements) > 0 {
		if fault, _ := in.Differ(index, dataWith(elements, tables, refute.SampleData(0))); fault != nil {
			return fault
		}
	}

	computes := reference.Computes(h.claim.Node) || reference.Computes(h.claim.Other)
	for seed := range refute.SampleSeeds {
		fault, sameReads := in.Differ(index, refute.SampleData(seed))
		if fault == nil && len(tables) > 0 {
			fault, _ = in.Differ(index, plainTables(tables, seed))
		}
		if fault != nil || sameReads && !computes {
			return fault
		}
	}
	return nil
}

func isAmong(tables []*ir.Buffer, b *ir.Buffer) bool {
	return slices.ContainsFunc(tables, func(table *ir.Buffer) bool { return table.Input == b.Input })
}

// plainTables is sample data in which the tables have only 0 and 1, and so are in range more often:
// all 0, all 1, or 1 at one early position.
func plainTables(tables []*ir.Buffer, seed int) refute.Data {
	sample := refute.SampleData(0)
	return func(b *ir.Buffer, at int64) []byte {
		switch {
		case !isAmong(tables, b):
			return sample(b, at)
		case seed == 1 || at == int64(seed-2):
			return reference.ElementBytes(b.Type, 1)
		}
		return reference.ElementBytes(b.Type, 0)
	}
}

// dataWith returns data that has some elements. The rest of each table is 0, and the rest of each
// other input is as in others.
func dataWith(elements []solve.Element, tables []*ir.Buffer, others refute.Data) refute.Data {
	return func(b *ir.Buffer, at int64) []byte {
		for _, element := range elements {
			if element.Buffer.Input == b.Input && element.At == at {
				return reference.ElementBytes(b.Type, element.Value)
			}
		}
		if isAmong(tables, b) {
			return reference.ElementBytes(b.Type, 0)
		}
		return others(b, at)
	}
}

// shrinkIndex lowers each coordinate of a range's or an equality's fault, and then tries the first indices.
func (h *Hunt) shrinkIndex() {
	if h.claim.Kind != goals.Range && h.claim.Kind != goals.Equality {
		return
	}
	try := func(indices [][]int64) bool {
		return h.try(h.found.Sizes(), func(in *refute.Instance) *refute.Fault { return h.among(in, indices, nil) })
	}

	// Lower one coordinate at a time, for as long as a fault remains.
	for k := range h.found.Index() {
		for lowered := true; lowered; {
			var indices [][]int64
			for _, i := range lowerValues(0, h.found.Index()[k]) {
				indices = append(indices, slices.Replace(h.found.Index(), k, k+1, i))
			}
			lowered = try(indices)
		}
	}

	// An earlier fault may differ in several coordinates at once.
	in := h.instance(h.found.Sizes())
	if in == nil || h.found.Index() == nil {
		return
	}
	var earlier [][]int64
	for flat := range min(grid.Volume(in.Shape()), earlyIndices) {
		if index := grid.Unravel(flat, in.Shape()); slices.Compare(index, h.found.Index()) < 0 {
			earlier = append(earlier, index)
		}
	}
	try(earlier)
}

// assorted returns the first indices of a shape, some at random, and the last.
func assorted(shape []int64) (indices [][]int64) {
	total := grid.Volume(shape)
	if total <= firstIndices+randomIndices {
		for flat := range total {
			indices = append(indices, grid.Unravel(flat, shape))
		}
		return indices
	}
	random := rand.New(rand.NewPCG(5, 6))
	for flat := range int64(firstIndices) {
		indices = append(indices, grid.Unravel(flat, shape))
	}
	for range randomIndices {
		indices = append(indices, grid.Unravel(random.Int64N(total), shape))
	}
	return append(indices, grid.Unravel(total-1, shape))
}

// clamped returns the index in a shape, which is not empty, that is nearest to another.
func clamped(index, shape []int64) []int64 {
	nearest := make([]int64, len(shape))
	for k, size := range shape {
		nearest[k] = min(max(index[k], 0), size-1)
	}
	return nearest
}
