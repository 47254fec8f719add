// Package hunt looks for counterexamples, and makes them small. It only says where to look: package
// refute evaluates the claim there, so a mistake here can lose a counterexample and never invent one.
package hunt

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/refute"
	"github.com/tlc/tlc/ir"
)

// Limits on making a counterexample small.
const (
	smallSizes   = 64   // assignments of the sizes that are tried in order, from the least
	shrinkTrials = 1500 // instances in all
)

// A Hunt looks for a counterexample to one claim, by sampling and at the points that the prover
// reasons its way to.
type Hunt struct {
	sizer
	claim *goals.Claim

	samples   []map[string]int64
	types     []ir.Type // for the inputs that have none; nil until some are found to do
	instances map[string]*refute.Instance
	sampled   bool
	found     *refute.Fault

	// For a claim about integers: where found is, and the data that it needs.
	place    place
	elements refute.Elements
}

// New starts a hunt.
func New(ctx context.Context, claim *goals.Claim) *Hunt {
	return &Hunt{sizer: sizer{ctx, claim.Scope}, claim: claim}
}

// Samples is [Samples] for the claim's scope.
func (h *Hunt) Samples() []map[string]int64 {
	if h.samples == nil {
		h.samples = Samples(h.ctx, h.Scope)
	}
	return h.samples
}

func (h *Hunt) isAboutIntegers() bool { return h.claim.Law != nil }

// Refutes tries a point at which a goal of the claim may fail. It is for [simplify.Prove].
func (h *Hunt) Refutes(point simplify.Point) bool {
	if h.isAboutIntegers() {
		return h.tryIntegers(point) || h.Sample()
	}
	return h.Sample() || h.try(h.at(point), func(in *refute.Instance) *refute.Fault { return h.atPoint(in, point) })
}

// Sample looks once at assorted sizes and indices, and reports whether the hunt has found anything.
func (h *Hunt) Sample() bool {
	if h.sampled || h.found != nil {
		return h.found != nil
	}
	h.sampled = true
	if h.isAboutIntegers() {
		return h.sampleIntegers()
	}
	ones := h.each(func(int) int64 { return 1 })
	return slices.ContainsFunc(append(slices.Clip(h.Samples()), ones), func(sizes map[string]int64) bool { return h.try(sizes, h.glance) })
}

// Fault returns the smallest counterexample that can be made of what was found, or nil.
func (h *Hunt) Fault() *refute.Fault {
	switch {
	case h.found == nil:
	case h.isAboutIntegers():
		h.shrinkIntegers()
	default:
		h.shrinkSizes()
		h.shrinkIndex()
	}
	return h.found
}

// try tests the claim at some sizes, and keeps a fault unless it says less than the one before.
func (h *Hunt) try(sizes map[string]int64, test func(*refute.Instance) *refute.Fault) bool {
	in := h.instance(sizes)
	if in == nil {
		return false
	}
	fault := test(in)
	if fault == nil || fault.IsVague() && h.found != nil && !h.found.IsVague() {
		return false
	}
	h.found = fault
	return true
}

// instance returns the claim at some sizes, with every type known, or nil.
func (h *Hunt) instance(sizes map[string]int64) *refute.Instance {
	if h.ctx.Err() != nil || !h.Meets(sizes) {
		return nil
	}
	key := fmt.Sprint(sizes)
	in, tried := h.instances[key]
	if !tried {
		in = h.withTypes(sizes)
		if h.instances == nil {
			h.instances = map[string]*refute.Instance{}
		}
		h.instances[key] = in
	}
	return in
}

// standIns are tried in turn for inputs without a type: a program may take indices from one, or
// square roots.
var standIns = append([]ir.Scalar{ir.I64, ir.F64, ir.F32, ir.I32, ir.U8}, ir.Scalars()...)

// maxMixedInputs is the most inputs without a type that are each given one of their own.
const maxMixedInputs = 8

func (h *Hunt) withTypes(sizes map[string]int64) *refute.Instance {
	at := func(types []ir.Type) *refute.Instance {
		in, _ := refute.At(h.claim, goals.Instance{Sizes: sizes, Types: types})
		return in
	}
	var untyped []int
	for i, input := range h.claim.Inputs {
		if !input.Node.Type.Known() {
			untyped = append(untyped, i)
		}
	}
	if in := at(h.types); in == nil && h.types == nil || in != nil && (h.types != nil || len(untyped) == 0) {
		return in
	}

	// choose gives some inputs the first type that the program accepts for them.
	types := make([]ir.Type, len(h.claim.Inputs))
	choose := func(inputs ...int) (in *refute.Instance) {
		for k := 0; k < len(standIns) && in == nil; k++ {
			for _, i := range inputs {
				types[i] = standIns[k].Type()
			}
			in = at(types)
		}
		return in
	}
	in := choose(untyped...)
	if in == nil && len(untyped) <= maxMixedInputs {
		clear(types)
		for _, i := range untyped {
			in = choose(i)
		}
	}
	if in != nil {
		h.types = types
	}
	return in
}

// shrinkSizes tries the very smallest sizes, and then lowers each size while the claim still fails.
func (h *Hunt) shrinkSizes() {
	tried := 0
	for above := range ascending(len(h.Sizes)) {
		sizes := h.each(func(k int) int64 { return 1 + above[k] })
		if tried == smallSizes || sum(sizes) >= sum(h.found.Sizes()) {
			break
		}
		if h.try(sizes, h.glance) {
			return
		}
		tried++
	}

	shared := budget(h.ctx, 10*sideSteps)
	lower := func(name string) bool {
		current := h.found.Sizes()
		return slices.ContainsFunc(lowerValues(1, current[name]), func(size int64) bool {
			sizes := maps.Clone(current)
			sizes[name] = size
			sizes = h.from(sizes, shared)
			return sizes != nil && sum(sizes) < sum(current) && len(h.instances) < shrinkTrials && h.try(sizes, h.glance)
		})
	}
	for slices.ContainsFunc(h.Sizes, lower) {
	}
}
