package certify

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/lower"
)

// How many places of each output are evaluated at first, and when all reasoning has failed; and how
// many steps the reference evaluator may take for them.
const (
	firstScan, firstScanSteps = 1 << 8, 1 << 18
	lastScan, lastScanSteps   = 1 << 20, 1 << 24
)

// affordable returns how many places of each output, up to most, can be surveyed in some steps.
func (m mapping) affordable(most, steps int64) int64 {
	var cost int64
	for _, output := range m.outputs {
		if cost += traceSteps(output.Node); computes(output.Node) {
			cost += traceSteps(output.Node) * int64(sampleSeeds)
		}
	}
	return min(most, max(steps/cost, 2))
}

// traceSteps estimates the work of following one element of n back to the inputs.
func traceSteps(n *ir.Node) (steps int64) {
	_, chooses := n.Step.(ir.Concat)
	for _, arg := range n.Args {
		if chooses {
			steps = max(steps, traceSteps(arg))
		} else {
			steps += traceSteps(arg)
		}
	}
	return steps + 1 + int64(len(n.Args)+len(n.Shape))/8
}

// maxSuspects is the most places that are singled out in one output, and the most elements that
// are tested for being unread.
const maxSuspects = 1 << 12

// A collisionHunt looks for a reason why a mapping is no bijection. Only the search for it is in this
// file; the reference evaluator confirms what it finds.
type collisionHunt struct {
	*hunt
	mappingOf func(at *statement) mapping
}

func (s *session) newCollisionHunt(mappingOf func(at *statement) mapping) collisionHunt {
	return collisionHunt{s.newHunt(func(at *statement) probe { return probe{fault: mappingOf(at).obviousFault()} }), mappingOf}
}

// glance reports whether a quick look at sample sizes finds a counterexample.
func (h collisionHunt) glance() bool {
	if h.found == nil && h.sample() {
		h.shrink()
	}
	return h.found != nil
}

// pursue looks at samples, then reasons, and then evaluates as much as it can afford.
func (h collisionHunt) pursue() {
	if h.glance() && h.found.Index != nil {
		return
	}
	sizes := h.sampleSizes()[0]
	if h.found != nil { // only the counts are known to differ
		sizes = h.found.Sizes
	}
	if h.reason() || h.confirm(sizes, func(s *survey) (*Counterexample, error) { return s.scan(s.affordable(lastScan, lastScanSteps)) }) {
		h.shrink()
	}
}

// confirm keeps the counterexample that look finds at some sizes, if any.
func (h collisionHunt) confirm(sizes map[string]int64, look func(*survey) (*Counterexample, error)) bool {
	at := h.instance(sizes)
	if at == nil {
		return false
	}
	found, _ := look(h.mappingOf(at).survey(nil))
	if found == nil || !h.keepsAssumedInRange(sizes) {
		return false
	}
	found.Sizes, h.found = sizes, found
	h.probes = map[string]probe{} // their faults may say less
	h.probeOf = withoutCounts(h.probeOf)
	return true
}

// withoutCounts keeps a counterexample with an index from giving way to one without.
func withoutCounts(probeOf func(*statement) probe) func(*statement) probe {
	return func(at *statement) probe {
		if p := probeOf(at); p.fault != nil && p.fault.Index != nil {
			return p
		}
		return probe{}
	}
}

// sourceOf returns a number that tells apart the elements that n may copy, or -1 if it copies none.
func (m mapping) sourceOf(n *ir.Node, index []*ir.Expr) *ir.Expr {
	done := map[*ir.Expr]*ir.Expr{}
	var source func(e *ir.Expr) *ir.Expr
	source = func(e *ir.Expr) *ir.Expr {
		switch {
		case done[e] != nil:
		case e.Op == ir.Where:
			done[e] = ir.New(ir.Where, e.Args[0], source(e.Args[1]), source(e.Args[2]))
		case e.Op == ir.Read && m.owns(e.Buffer):
			done[e] = ir.New(ir.Add, ir.New(ir.Mul, e.Args[0], ir.Int(int64(len(m.buffers)))), ir.Int(int64(m.numbers[e.Buffer.Input])))
		default:
			done[e] = ir.Int(-1)
		}
		return done[e]
	}
	return source(chain.At(n, index).Value)
}

// needsData reports whether an input of the program decides what the mapping reads.
func (m mapping) needsData() bool {
	return slices.ContainsFunc(m.outputs, func(t ir.Named) bool { return m.sourceOf(t.Node, ir.Indices(len(t.Node.Shape))).ReadsInput() })
}

// reason asks the prover for a place that copies nothing, and for two places with one source.
func (h collisionHunt) reason() bool {
	m := h.mappingOf(h.statement)
	if m.needsData() {
		return false
	}
	budget := &simplify.Budget{Steps: claimSteps}
	// solve looks for an Index, in the box of the outputs side by side, at which the conditions hold.
	solve := func(outputs []int, conditions ...*ir.Expr) bool {
		var box []*ir.Expr
		for _, output := range outputs {
			box = append(box, m.outputs[output].Node.Shape...)
		}
		goal := check.Goal{Given: slices.Concat(h.given, chain.Box(box), conditions), Claim: ir.Int(0)}
		confirmed := false
		_, _ = simplify.Prove(goal, budget, func(point simplify.Point) bool {
			sizes := h.eachSize(func(k int) int64 { return max(point.Sizes[h.sizes[k]], 1) })
			confirmed = h.confirm(sizes, func(s *survey) (*Counterexample, error) { return s.among(slices.Values(s.placesAt(outputs, point))) })
			return confirmed
		})
		return confirmed
	}
	for a, first := range m.outputs {
		shape := first.Node.Shape
		i := ir.Indices(len(shape))
		source := m.sourceOf(first.Node, i)
		if source.Contains(func(e *ir.Expr) bool { return e.Is(-1) }) && solve([]int{a}, ir.New(ir.Lt, source, ir.Int(0))) {
			return true
		}
		for b := a; b < len(m.outputs) && budget.Steps > 0; b++ {
			second := m.outputs[b].Node
			j := ir.Indices(len(shape) + len(second.Shape))[len(shape):]
			same := ir.New(ir.Eq, source, m.sourceOf(second, j))
			if a != b && solve([]int{a, b}, same) {
				return true
			}
			// Two indices of one output differ first on some axis.
			for k, earlier := 0, []*ir.Expr(nil); a == b && k < len(shape); k++ {
				if solve([]int{a, a}, append(slices.Clip(earlier), ir.New(ir.Lt, i[k], j[k]), same)...) {
					return true
				}
				earlier = append(earlier, ir.New(ir.Eq, i[k], j[k]))
			}
		}
	}
	return false
}

// placesAt cuts a point's Index into one place for each of the outputs.
func (m mapping) placesAt(outputs []int, point simplify.Point) (places []place) {
	var axis int64
	for _, output := range outputs {
		p, shape := place{tensor: output}, shapeOf(m.outputs[output])
		for _, size := range shape {
			p.flat, axis = p.flat*size+min(max(point.Index[axis], 0), size-1), axis+1
		}
		if count(shape) > 0 && !slices.Contains(places, p) {
			places = append(places, p)
		}
	}
	return places
}

// obviousFault looks at the first places, and at those where mistakes usually show.
func (m mapping) obviousFault() *Counterexample {
	s := m.survey(nil)
	scanned := m.affordable(firstScan, firstScanSteps)
	found, err := s.scan(scanned)
	written, stored := totalCount(m.outputs), totalCount(m.inputs)
	if found == nil && err == nil && written.Int > scanned {
		suspects := m.suspects()
		if found, _ = s.among(slices.Values(suspects)); found == nil && written.Int < stored.Int {
			found = s.findUnread()
		}
	}
	if found == nil && written.Op == ir.Const && stored.Op == ir.Const && written.Int != stored.Int {
		return notBijective(nil, "it makes %d elements from %d", written.Int, stored.Int)
	}
	return found
}

// suspects returns places that are likely to collide if any do: the ends of strided regions, and
// those that lie one period of a remainder, or one bit, from the first place.
func (m mapping) suspects() (places []place) {
	most := int(m.affordable(maxSuspects, 4*firstScanSteps))
	for i, output := range m.outputs {
		shape := shapeOf(output)
		total, flats := count(shape), map[int64]bool{0: true}
		loops, _ := lower.Output(output.Node, lower.Regions)
		for _, region := range loops.Regions {
			first, last, _ := region.Target.Span(region.Extents)
			flats[first], flats[last] = true, true
		}
		offsets, stride := periods(m.sourceOf(output.Node, ir.Indices(len(shape)))), int64(1)
		for _, size := range slices.Backward(shape) {
			for _, offset := range offsets {
				if flat, fits := ir.Fold(ir.Mul, offset, stride); fits && len(flats) < most {
					flats[flat] = true
				}
			}
			flats[(size-1)*stride], stride = true, stride*size
		}
		for bit := range bits.Len64(uint64(total)) {
			flats[1<<bit], flats[1<<bit-1] = true, true
		}
		for _, flat := range slices.Sorted(maps.Keys(flats)) {
			if 0 <= flat && flat < total {
				places = append(places, place{i, flat})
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

// findUnread tests the elements near those that the last survey read, and the last of each input.
// It cannot evaluate every place, so it needs a proof that no place reads the element.
func (s *survey) findUnread() *Counterexample {
	var candidates []place
	for i, input := range s.inputs {
		candidates = append(candidates, place{i, 0}, place{i, count(shapeOf(input)) - 1})
	}
	for _, p := range s.suspects() {
		if read, fault, err := s.origin(p); fault == nil && err == nil {
			candidates = append(candidates, place{s.inputOf(read), read.Flat + 1}, place{s.inputOf(read), read.Flat - 1})
		}
	}
	budget := &simplify.Budget{Steps: claimSteps / 8}
	for _, p := range candidates {
		if budget.Steps > 0 && 0 <= p.flat && p.flat < count(shapeOf(s.inputs[p.tensor])) && !s.read.has(p) && s.provesUnread(p, budget) {
			return s.unread(p)
		}
	}
	return nil
}

func (m mapping) provesUnread(p place, budget *simplify.Budget) bool {
	number := ir.New(ir.Add, ir.New(ir.Mul, ir.Int(p.flat), ir.Int(int64(len(m.buffers)))), ir.Int(int64(p.tensor)))
	return !slices.ContainsFunc(m.outputs, func(output ir.Named) bool {
		shape := output.Node.Shape
		source := m.sourceOf(output.Node, ir.Indices(len(shape)))
		// -1 is also what a computed value has, and that may read any element.
		never := ir.New(ir.Ne, source, number)
		if computes(output.Node) {
			never = ir.New(ir.And, never, ir.New(ir.Ge, source, ir.Int(0)))
		}
		goal, share := check.Goal{Given: chain.Box(shape), Claim: never}, &simplify.Budget{Steps: sideSteps}
		proof, err := simplify.Prove(goal, share, nil)
		budget.Steps -= sideSteps - share.Steps
		return err != nil || check.Check(goal, proof) != nil
	})
}
