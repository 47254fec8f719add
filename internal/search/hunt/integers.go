package hunt

import (
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"

	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/refute"
	"github.com/tlc/tlc/ir"
)

// A claim about integers has no box: each variable has a range that may depend on those before it, or
// none. So a place is given by its sizes and, for each variable, an offset from the start of its range.

// Limits on the number of places that are evaluated.
const (
	smallPlaces    = 300  // the smallest, in order
	maxHuge        = 6    // sizes that are each made huge alone
	randomPlaces   = 12   // for each sample of the sizes
	shrinkAttempts = 3000 // to make a counterexample small
)

// hugeSizes are the powers of two at which index types end, and one far past them all.
var hugeSizes = []uint{16, 31, 32, 63, 64, 128}

// A place is where a claim about integers is tested.
type place struct {
	trial  *refute.Trial
	sizes  map[string]*big.Int
	values []*big.Int
}

// weight orders places: it is the sum of the sizes and of the variables' magnitudes.
func (p place) weight() *big.Int {
	total := new(big.Int)
	for _, size := range p.sizes {
		total.Add(total, size)
	}
	for _, value := range p.values {
		total.Add(total, new(big.Int).Abs(value))
	}
	return total
}

// placeAt gives each variable the value in its range that is nearest to what wish returns for it.
// wish sees the range, which may lack either end.
func (h *Hunt) placeAt(sizes map[string]*big.Int, wish func(k int, low, last *big.Int) *big.Int) (place, bool) {
	p := place{trial: refute.NewTrial(h.claim, sizes), sizes: sizes}
	if p.trial == nil || h.ctx.Err() != nil {
		return place{}, false
	}
	for k := range h.claim.Law.Variables {
		low, last, _ := p.trial.Bounds(p.values) // A bound that is not valid is a fault for any value.
		if last != nil {
			last = new(big.Int).Sub(last, big.NewInt(1))
		}
		value := wish(k, low, last)
		if last != nil && value.Cmp(last) > 0 {
			value = last
		}
		if low != nil && value.Cmp(low) < 0 {
			value = low
		}
		p.values = append(p.values, value)
	}
	return p, true
}

// tryPlace tests one place, on the data that the hunt has.
func (h *Hunt) tryPlace(p place) bool {
	fault := p.trial.Breaks(p.values, h.elements)
	if fault != nil {
		h.found = fault
		h.place = p
	}
	return fault != nil
}

// tryIntegers tests the point that the prover has found.
func (h *Hunt) tryIntegers(point simplify.Point) bool {
	h.elements = func(input *ir.Buffer, at int64) int64 {
		for _, element := range point.Elements {
			if element.Buffer.Input == input.Input && element.At == at {
				return element.Value
			}
		}
		return 0
	}
	p, ok := h.placeAt(refute.Widened(h.at(point)), func(k int, _, _ *big.Int) *big.Int {
		if wide := point.Wide[int64(k)]; wide != nil {
			return wide
		}
		return big.NewInt(point.Index[int64(k)])
	})
	return ok && h.tryPlace(p)
}

// sampleIntegers tries the smallest places, and then the ends of the ranges and values at random.
func (h *Hunt) sampleIntegers() bool {
	if h.trySmallest(nil) {
		return true
	}
	random := rand.New(rand.NewPCG(7, 8))
	anywhere := func(_ int, low, last *big.Int) *big.Int { return nearAnEnd(random, low, last) }
	for _, sizes := range h.assortedSizes() {
		for range randomPlaces {
			if p, ok := h.placeAt(sizes, anywhere); ok && h.tryPlace(p) {
				return true
			}
		}
	}
	return false
}

// nearAnEnd returns a value from low to last, either of which may be nil. Its distance from an end, or
// from 0 if there is none, has a random number of bits.
func nearAnEnd(random *rand.Rand, low, last *big.Int) *big.Int {
	offset := big.NewInt(random.Int64N(1 << random.IntN(40)))
	if low != nil && last != nil && last.Cmp(low) >= 0 {
		span := new(big.Int).Sub(last, low)
		offset.Mod(offset, span.Add(span, big.NewInt(1)))
	}
	switch downwards := random.IntN(2) == 0; {
	case last != nil && (downwards || low == nil):
		return offset.Sub(last, offset)
	case low != nil:
		return offset.Add(low, offset)
	case downwards:
		return offset.Neg(offset)
	}
	return offset
}

// assortedSizes returns the samples, and then the example with each size, and with all, made huge.
func (h *Hunt) assortedSizes() (all []map[string]*big.Int) {
	for _, sizes := range h.Samples() {
		all = append(all, refute.Widened(sizes))
	}
	if len(all) == 0 || !h.IsOpen() {
		return all
	}
	example := all[len(all)-1]
	for _, power := range hugeSizes {
		huge := new(big.Int).Lsh(big.NewInt(1), power)
		allHuge := maps.Clone(example)
		for _, name := range h.Sizes[:min(len(h.Sizes), maxHuge)] {
			oneHuge := maps.Clone(example)
			oneHuge[name] = huge
			allHuge[name] = huge
			all = append(all, oneHuge)
		}
		all = append(all, allHuge)
	}
	return all
}

// trySmallest goes through the first places in order, as far as they weigh less than limit, which may
// be nil. A variable that can be negative takes the values 0, 1, -1, 2 and so on.
func (h *Hunt) trySmallest(limit *big.Int) bool {
	tried := 0
	for offsets := range ascending(len(h.Sizes) + len(h.claim.Law.Variables)) {
		tried++
		if tried > smallPlaces {
			break
		}
		sizes := h.each(func(k int) int64 { return 1 + offsets[k] })
		p, ok := h.placeAt(refute.Widened(sizes), func(k int, low, last *big.Int) *big.Int {
			offset := offsets[len(h.Sizes)+k]
			switch {
			case low != nil && low.Sign() >= 0:
				return new(big.Int).Add(low, big.NewInt(offset))
			case last != nil && last.Sign() <= 0:
				return new(big.Int).Sub(last, big.NewInt(offset))
			case offset%2 == 0:
				return big.NewInt(-offset / 2)
			}
			return big.NewInt((offset + 1) / 2)
		})
		if ok && (limit == nil || p.weight().Cmp(limit) < 0) && h.tryPlace(p) {
			return true
		}
	}
	return false
}

// shrinkIntegers moves each size towards 1 and each variable towards 0, while the claim still fails.
func (h *Hunt) shrinkIntegers() {
	if h.trySmallest(h.place.weight()) {
		return
	}
	attempts := 0
	move := func(sizes map[string]*big.Int, values []*big.Int) bool {
		attempts++
		p, ok := h.placeAt(sizes, func(k int, _, _ *big.Int) *big.Int { return values[k] })
		return ok && p.weight().Cmp(h.place.weight()) < 0 && h.tryPlace(p)
	}

	// lower takes steps towards a goal: of the whole way, and then of each power of two, largest first.
	lower := func(current func() *big.Int, goal int64, moveTo func(*big.Int) bool) (moved bool) {
		if moveTo(big.NewInt(goal)) {
			return true
		}
		for bit := current().BitLen() - 1; bit >= 0 && attempts < shrinkAttempts; bit-- {
			step := new(big.Int).Lsh(big.NewInt(int64(current().Sign())), uint(bit))
			moved = moveTo(step.Sub(current(), step)) || moved
		}
		return moved
	}

	for moved := true; moved && attempts < shrinkAttempts; {
		moved = false
		for _, name := range h.Sizes {
			moved = lower(func() *big.Int { return h.place.sizes[name] }, 1, func(size *big.Int) bool {
				sizes := maps.Clone(h.place.sizes)
				sizes[name] = size
				return move(sizes, h.place.values)
			}) || moved
		}
		for k := range h.place.values {
			moved = lower(func() *big.Int { return h.place.values[k] }, 0, func(value *big.Int) bool {
				return move(h.place.sizes, slices.Replace(slices.Clone(h.place.values), k, k+1, value))
			}) || moved
		}
	}
}
