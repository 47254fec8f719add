package certify

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// How many indices are evaluated in the hope of a quick, small counterexample. They prove nothing.
const (
	firstIndices  = 24
	randomIndices = 24
	shrinkIndices = 512
)

// A probe tests one claim with the reference evaluator, at known sizes.
type probe struct {
	shape []*ir.Expr
	flat  bool // the goal's one Index is a row-major position in shape
	test  func(index []int64) *Counterexample
	// fault, if set, is a counterexample that needs no index.
	fault *Counterexample
}

// A hunt looks for a counterexample to one claim, by sampling and at the points that the prover
// reasons its way to.
type hunt struct {
	*session
	probeOf func(at *statement) probe
	probes  map[string]probe // by sizes
	sampled bool
	found   *Counterexample
}

func (s *session) newHunt(probeOf func(at *statement) probe) *hunt {
	return &hunt{session: s, probeOf: probeOf}
}

// prove states an obligation and searches. It makes any counterexample small.
func (h *hunt) prove(name string, goal check.Goal) (*check.Proof, error) {
	h.oblige(name, goal)
	proof, err := h.search(goal, claimSteps)
	if h.found != nil {
		h.shrink()
	}
	return proof, err
}

// search looks for a proof, and for a counterexample as soon as rewriting alone falls short.
func (h *hunt) search(goal check.Goal, steps int) (*check.Proof, error) {
	proof, err := search(goal, steps, func(point simplify.Point) bool { return h.sample() || h.tryPoint(point) })
	if err != nil && h.found == nil {
		h.sample()
	}
	return proof, err
}

// probeAt returns the probe for some sizes. Its test is nil if the subject is not valid there.
func (h *hunt) probeAt(sizes map[string]int64) probe {
	key := fmt.Sprint(sizes)
	p, ok := h.probes[key]
	if !ok {
		if at := h.instance(sizes); at != nil {
			p = h.probeOf(at)
		}
		if h.probes == nil {
			h.probes = map[string]probe{}
		}
		h.probes[key] = p
	}
	return p
}

// standIns are tried in turn for inputs without a type: a program may take indices from one, or
// square roots.
var standIns = []ir.Type{ir.I64.Type(), ir.F64.Type(), ir.F32.Type(), ir.I32.Type(), ir.U8.Type(), ir.F16.Type(), ir.BF16.Type(),
	ir.I16.Type(), ir.U16.Type(), ir.U32.Type(), ir.U64.Type(), ir.I8.Type(), ir.Bool.Type(), ir.C64.Type(), ir.C128.Type()}

// instance returns the statement at some sizes, with every type known, or nil.
func (s *statement) instance(sizes map[string]int64) *statement {
	if !s.isOpen() && !slices.ContainsFunc(s.buffers, func(b *ir.Buffer) bool { return !b.Type.Known() }) {
		return s
	}
	if !s.meets(sizes) || s.At == nil {
		return nil
	}
	for _, standIn := range standIns {
		if graphs, err := s.At(sizes, standIn); err == nil {
			at, err := state(Subject{Graphs: graphs})
			if err == nil && !at.isOpen() && len(at.written) == len(s.written) {
				return at
			}
		}
	}
	return nil
}

// try tests the given indices at some sizes, and keeps the first counterexample.
func (h *hunt) try(sizes map[string]int64, indices func(p probe, shape []int64) [][]int64) bool {
	p := h.probeAt(sizes)
	found := p.fault
	if shape, _ := ir.Fixed(p.shape); found == nil && p.test != nil && !slices.Contains(shape, 0) {
		for _, index := range indices(p, shape) {
			if found = p.test(index); found != nil {
				break
			}
		}
	}
	if found == nil || !h.keepsAssumedInRange(sizes) {
		return false
	}
	found.Sizes, h.found = sizes, found
	return true
}

func (h *hunt) sample() bool {
	if h.sampled {
		return false
	}
	h.sampled = true
	return slices.ContainsFunc(h.sampleSizes(), func(sizes map[string]int64) bool { return h.try(sizes, assorted) })
}

func (h *hunt) tryPoint(point simplify.Point) bool {
	sizes := h.eachSize(func(k int) int64 { return max(point.Sizes[h.sizes[k]], 1) })
	return h.try(sizes, func(p probe, shape []int64) [][]int64 {
		if p.flat {
			return [][]int64{unflatten(point.Index[0], shape)}
		}
		index := make([]int64, len(shape))
		for k := range index {
			index[k] = min(max(point.Index[int64(k)], 0), shape[k]-1)
		}
		return [][]int64{index}
	})
}

// shrink lowers each size while the claim still fails, and then the index.
func (h *hunt) shrink() {
	for shrunk := true; shrunk; {
		shrunk = false
		for _, name := range h.sizes {
			current := h.found.Sizes[name]
			for _, size := range []int64{1, 2, 3, 4, current / 2, current - 1} {
				sizes := maps.Clone(h.found.Sizes)
				if sizes[name] = size; size < 1 || size >= current {
					continue
				}
				if sizes = h.sizesFrom(sizes); sizes != nil && sum(sizes) < sum(h.found.Sizes)-sum(h.found.Sizes)>>6 && h.try(sizes, assorted) {
					shrunk = true
					break
				}
			}
		}
	}
	for k := range h.found.Index {
		h.try(h.found.Sizes, func(_ probe, shape []int64) (lower [][]int64) {
			for i := int64(0); k < len(shape) && i < h.found.Index[k]; i = max(i+1, 2*i-4) {
				lower = append(lower, slices.Replace(slices.Clone(h.found.Index), k, k+1, i))
			}
			return lower
		})
	}
	h.try(h.found.Sizes, func(_ probe, shape []int64) (earlier [][]int64) {
		for flat := range min(count(shape), shrinkIndices) {
			if index := unflatten(flat, shape); slices.Compare(index, h.found.Index) < 0 {
				earlier = append(earlier, index)
			}
		}
		return earlier
	})
}

func sum(sizes map[string]int64) (total int64) {
	for _, size := range sizes {
		total += size
	}
	return total
}

// assorted returns the first indices, some at random, and the last.
func assorted(_ probe, shape []int64) (indices [][]int64) {
	total, random := count(shape), rand.New(rand.NewPCG(5, 6))
	for flat := range min(total, firstIndices) {
		indices = append(indices, unflatten(flat, shape))
	}
	for i := int64(0); i < randomIndices && firstIndices+i < total; i++ {
		if total <= firstIndices+randomIndices {
			indices = append(indices, unflatten(firstIndices+i, shape))
		} else {
			indices = append(indices, unflatten(random.Int64N(total), shape))
		}
	}
	return append(indices, unflatten(total-1, shape))
}

func count(shape []int64) int64 { return ir.Product(ir.Ints(shape)).Int }

func unflatten(flat int64, shape []int64) []int64 {
	index := make([]int64, len(shape))
	for k, size := range slices.Backward(shape) {
		index[k], flat = flat%size, flat/size
	}
	return index
}

// sampleSeeds is the number of ways in which sampleData fills the inputs.
const sampleSeeds = 12 + len(specialValues)

// specialValues are where the laws of arithmetic fail. An integer type gets 0 or one of its ends.
var specialValues = [...]float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1)}

// sampleData makes up the elements of inputs. Early seeds give small whole numbers, which are valid
// indices and easy to read; later ones fractions, then any bits, and last the special values.
func sampleData(seed int) func(*ir.Buffer, int64) []byte {
	return func(b *ir.Buffer, at int64) []byte {
		random := rand.New(rand.NewPCG(uint64(at), uint64(seed)<<32+uint64(b.Input)))
		random.Uint64()
		bits, scalar := random.Int64(), b.Type.Scalar
		switch {
		case scalar == ir.Bool:
			bits &= 1
		case scalar == ir.Opaque || scalar.IsComplex():
		case seed < 6:
			bits = ir.ApplyScalar(ir.Cast, ir.I64, scalar, bits%[]int64{100, 10, 4, 3, 2, 2}[seed])
		case seed < 10:
			bits = ir.ApplyScalar(ir.Cast, ir.F64, scalar, int64(math.Float64bits(random.NormFloat64()*100)))
		case seed < 12:
			bits = int64(random.Uint64())
		default:
			special := specialValues[(uint64(at)+uint64(seed+b.Input))%uint64(len(specialValues))]
			bits = ir.ApplyScalar(ir.Cast, ir.F64, scalar, int64(math.Float64bits(special)))
		}
		element := append(binary.LittleEndian.AppendUint64(nil, uint64(bits)), make([]byte, b.Type.Size)...)[:b.Type.Size]
		if b.Type.BigEndian {
			slices.Reverse(element)
		}
		return element
	}
}
