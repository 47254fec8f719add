package hunt

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/internal/trusted/refute"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/lower"
)

// This file looks for a reason why a mapping is no bijection.

// How many places of each output are evaluated at first, and when all reasoning has failed; and how
// many steps the reference evaluator may take for them.
const (
	firstScan, firstScanSteps = 1 << 8, 1 << 18
	lastScan, lastScanSteps   = 1 << 20, 1 << 24
)

const (
	maxSuspects    = 1 << 12   // places that are singled out in one output
	collisionSteps = 8_000_000 // the budget for reasoning about all pairs of outputs
	unreadSteps    = 1_000_000 // the budget for showing that some element is never read
)

// affordable returns how many places of each output, up to most, can be surveyed in some steps.
func affordable(m refute.Mapping, most, steps int64) int64 {
	var cost int64
	for _, output := range m.Outputs {
		traces := 1
		if reference.Computes(output.Node) {
			traces += refute.SampleSeeds
		}
		cost += reference.TraceSteps(output.Node) * int64(traces)
	}
	return min(most, max(steps/cost, 2))
}

// NeedsData reports whether an input of the program decides what a Bijection or an Inversion reads.
func (h *Hunt) NeedsData() bool {
	m := refute.MappingOf(h.claim)
	for k, output := range m.Outputs {
		if m.Source(k, ir.Indices(len(output.Node.Shape))).ReadsInput() {
			return true
		}
	}
	return false
}

// Pursue looks at samples of a Bijection or an Inversion, then reasons, and then evaluates as much as
// it can afford. A reindex needs no reasoning here, since its goal of being injective is that.
func (h *Hunt) Pursue() {
	if h.Sample() && !h.found.IsVague() || h.NeedsData() {
		return
	}
	if (h.claim.Kind == goals.Inversion || h.found != nil) && h.reason() {
		return
	}

	sizes := h.Samples()
	if h.found != nil { // Only the counts are known to differ.
		sizes = []map[string]int64{h.found.Sizes()}
	}
	if len(sizes) > 0 {
		h.try(sizes[0], func(in *refute.Instance) *refute.Fault {
			survey := in.Survey()
			fault, _ := survey.Scan(affordable(survey.Mapping, lastScan, lastScanSteps))
			return fault
		})
	}
}

// reason asks the prover for a place that copies nothing, and for two places with one source.
func (h *Hunt) reason() bool {
	m := refute.MappingOf(h.claim)
	shared := budget(h.ctx, collisionSteps)

	// solve looks for an Index, in the box of some outputs side by side, at which the conditions hold.
	solve := func(outputs []int, conditions ...*ir.Expr) (confirmed bool) {
		var box []*ir.Expr
		for _, output := range outputs {
			box = append(box, m.Outputs[output].Node.Shape...)
		}
		goal := check.Goal{Given: slices.Concat(h.Given, chain.Box(box), conditions), Claim: ir.Int(0)}
		_, _ = simplify.Prove(goal, shared, func(point simplify.Point) bool {
			confirmed = h.try(h.at(point), func(in *refute.Instance) *refute.Fault {
				survey := in.Survey()
				fault, _ := survey.Among(slices.Values(placesAt(survey.Mapping, outputs, point)))
				return fault
			})
			return confirmed
		})
		return confirmed
	}

	for a, first := range m.Outputs {
		i := ir.Indices(len(first.Node.Shape))
		source := m.Source(a, i)
		if source.Contains(func(e *ir.Expr) bool { return e.Is(-1) }) && solve([]int{a}, ir.New(ir.Lt, source, ir.Int(0))) {
			return true
		}
		for b := a; b < len(m.Outputs) && shared.Steps > 0; b++ {
			j := ir.Indices(len(i) + len(m.Outputs[b].Node.Shape))[len(i):]
			same := ir.New(ir.Eq, source, m.Source(b, j))
			if a != b {
				if solve([]int{a, b}, same) {
					return true
				}
				continue
			}

			// Two indices of one output differ first on some axis.
			var earlier []*ir.Expr
			for k := range i {
				if solve([]int{a, a}, append(slices.Clip(earlier), ir.New(ir.Lt, i[k], j[k]), same)...) {
					return true
				}
				earlier = append(earlier, ir.New(ir.Eq, i[k], j[k]))
			}
		}
	}
	return false
}

// placesAt cuts a point's Index into one place for each of some outputs.
func placesAt(m refute.Mapping, outputs []int, point simplify.Point) (places []refute.Place) {
	var axis int64
	for _, output := range outputs {
		p := refute.Place{Tensor: output}
		shape, _ := ir.Fixed(m.Outputs[output].Node.Shape)
		for _, size := range shape {
			p.Flat = p.Flat*size + min(max(point.Index[axis], 0), size-1)
			axis++
		}
		if grid.Volume(shape) > 0 {
			places = append(places, p)
		}
	}
	return places
}

// glanceAtMapping looks at the first places, and at those where mistakes usually show.
func (h *Hunt) glanceAtMapping(survey *refute.Survey) *refute.Fault {
	scanned := affordable(survey.Mapping, firstScan, firstScanSteps)
	fault, err := survey.Scan(scanned)
	written, stored := goals.TotalCount(survey.Outputs).Int, goals.TotalCount(survey.Inputs).Int
	if fault == nil && err == nil && written > scanned {
		places := h.suspects(survey.Mapping)
		fault, _ = survey.Among(slices.Values(places))
		if fault == nil && written < stored {
			fault = h.findUnread(survey, places)
		}
	}
	if fault == nil {
		return survey.Miscount()
	}
	return fault
}

// suspects returns places that are likely to collide if any do: the ends of strided regions, and
// those that lie one period of a remainder, or one bit, from the first place.
func (h *Hunt) suspects(m refute.Mapping) (places []refute.Place) {
	most := int(affordable(m, maxSuspects, 4*firstScanSteps))
	for i, output := range m.Outputs {
		shape, _ := ir.Fixed(output.Node.Shape)
		total := grid.Volume(shape)
		flats := map[int64]bool{0: true}

		// The ends of each region.
		loops, _ := lower.Output(h.ctx, output.Node, lower.Regions)
		for _, region := range loops.Regions {
			first, last, _ := region.Target.Span(region.Extents)
			flats[first] = true
			flats[last] = true
		}

		// Along each axis, every period and the end.
		offsets := periods(m.Source(i, ir.Indices(len(shape))))
		stride := int64(1)
		for _, size := range slices.Backward(shape) {
			for _, offset := range offsets {
				if flat, fits := ir.Fold(ir.Mul, offset, stride); fits && len(flats) < most {
					flats[flat] = true
				}
			}
			flats[(size-1)*stride] = true
			stride *= size
		}

		// Each single bit, and each run of low bits.
		for bit := range bits.Len64(uint64(total)) {
			flats[1<<bit] = true
			flats[1<<bit-1] = true
		}

		for _, flat := range slices.Sorted(maps.Keys(flats)) {
			if 0 <= flat && flat < total {
				places = append(places, refute.Place{Tensor: i, Flat: flat})
			}
		}
	}
	return places
}

// periods returns steps after which a multiple of a constant in e may repeat, modulo another.
func periods(e *ir.Expr) []int64 {
	const most = 32
	constants := map[int64]bool{1: true}
	ir.Walk(func(node *ir.Expr) {
		if node.Op == ir.Const && len(constants) < most && node.Int != 0 {
			constants[max(node.Int, -node.Int)] = true
		}
	}, e)
	steps := map[int64]bool{}
	for modulus := range constants {
		for factor := range constants {
			steps[modulus/ir.GCD(modulus, factor)] = true
		}
	}
	return slices.Sorted(maps.Keys(steps))
}

// findUnread tests the ends of each input, and the elements next to those that some places read.
func (h *Hunt) findUnread(survey *refute.Survey, places []refute.Place) *refute.Fault {
	var candidates []refute.Place
	for i, input := range survey.Inputs {
		candidates = append(candidates, refute.Place{Tensor: i}, refute.Place{Tensor: i, Flat: ir.Product(input.Node.Shape).Int - 1})
	}
	for _, p := range places {
		if read, fault, err := survey.Origin(p); fault == nil && err == nil {
			candidates = append(candidates, refute.Place{Tensor: read.Tensor, Flat: read.Flat + 1})
			candidates = append(candidates, refute.Place{Tensor: read.Tensor, Flat: read.Flat - 1})
		}
	}

	// That nothing reads an element takes a proof, and all of those share one budget.
	left := unreadSteps
	prove := func(goal check.Goal) *check.Proof {
		share := budget(h.ctx, sideSteps)
		proof, _ := simplify.Prove(goal, share, nil)
		left -= sideSteps - share.Steps
		return proof
	}
	for _, p := range candidates {
		if left > 0 && p.Flat >= 0 && !survey.WasRead(p) {
			if fault := survey.Unread(p, prove); fault != nil {
				return fault
			}
		}
	}
	return nil
}
