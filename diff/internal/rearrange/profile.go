// Package rearrange finds the reshape, permute and reshape that lead from one tensor to another.
//
// Following single values does not work: in bf16 each occurs thousands of times. So it uses sums
// over whole tensors, which take one pass in order and no memory to speak of.
//
// Any such steps read the flat index i as digits, and reorder the digits. A digit has a stride s
// and a size n, and its value is
//
//	digit(i) = ⌊i/s⌋ mod n = ⌊i/s⌋ − n·⌊i/(s·n)⌋.
//
// Let h(i) be a hash of element i, and call Σ h(i)·digit(i) the moment of the digit. An element
// keeps its hash and its digits when it moves, so a digit has the same moment before and after,
// whatever became of the others. Two unrelated digits have the same one only by chance, or if the
// data is symmetric. Matching moments thus tells which digit went where.
//
// All moments follow from one number for each divisor s of the length N:
//
//	moment(s, n) = G(s) − n·G(s·n),  where G(s) = Σ h(i)·⌊i/s⌋.
//
// With the running sum P(k) = h(0) + … + h(k−1), element i is missing from P(m·s) for exactly ⌊i/s⌋
// of the m from 1 to N/s, so
//
//	G(s) = (N/s)·P(N) − Σ P(m·s).
//
// That is N/s additions, and the sum of 1/s over the divisors of a real tensor's length is 2 to 5.
// All arithmetic is modulo 2^64.
//
// Moments only propose steps. The caller checks them on every element.
package rearrange

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
)

// A Profile holds the sums of one tensor. Add gives it the elements in row-major order.
type Profile struct {
	width    int      // of an element, in bytes
	length   int      // N
	divisors []int    // of N, ascending
	sums     []uint64 // Σ P(m·s) for each divisor s
	seen     int      // k
	total    uint64   // P(k)
	running  []uint64 // P at each element of one batch
}

// batch is how many running sums are kept at once: few enough to stay in the cache.
const batch = 4096

// NewProfile starts the profile of length elements of width bytes. Both are at least 1.
func NewProfile(length, width int) *Profile {
	divisors := divisorsOf(length)
	return &Profile{width: width, length: length, divisors: divisors, sums: make([]uint64, len(divisors))}
}

func divisorsOf(n int) []int {
	var low, high []int
	for d := 1; d <= n/d; d++ {
		if n%d == 0 {
			low = append(low, d)
			high = append(high, n/d)
		}
	}
	slices.Reverse(high)
	return slices.Compact(append(low, high...))
}

// Add takes the next elements.
func (p *Profile) Add(data []byte) {
	if p.running == nil {
		p.running = make([]uint64, min(p.length, batch))
	}
	for piece := range slices.Chunk(data, batch*p.width) {
		running := p.running[:len(piece)/p.width]
		p.total = accumulate(running, piece, p.width, p.total)
		for n, stride := range p.divisors {
			// running[k] is P(seen + k + 1).
			var sum uint64
			for k := stride - 1 - p.seen%stride; k < len(running); k += stride {
				sum += running[k]
			}
			p.sums[n] += sum
		}
		p.seen += len(running)
	}
	if p.seen == p.length {
		p.running = nil
	}
}

// Contents is a hash of the elements that does not depend on their order.
func (p *Profile) Contents() uint64 { return p.total }

// Sequence is a hash of the elements in their order.
func (p *Profile) Sequence() uint64 { return p.sums[0] }

// IsUniform reports whether the sums are those of one value repeated.
func (p *Profile) IsUniform() bool {
	return 2*p.moment(1, p.length) == uint64(p.length-1)*p.total
}

func (p *Profile) moment(stride, size int) uint64 {
	return p.weighted(stride) - uint64(size)*p.weighted(stride*size)
}

// weighted is G.
func (p *Profile) weighted(stride int) uint64 {
	n, _ := slices.BinarySearch(p.divisors, stride)
	return uint64(p.length/stride)*p.total - p.sums[n]
}

var seed = maphash.MakeSeed()

// accumulate adds the hash of each element to total, and records each step in running.
func accumulate(running []uint64, data []byte, width int, total uint64) uint64 {
	readWords(running, data, width)
	for k, word := range running {
		total += mix(word)
		running[k] = total
	}
	return total
}

// readWords gives each element a word: its bits, or a hash of them.
func readWords(words []uint64, data []byte, width int) {
	switch width {
	case 1:
		for k := range words {
			words[k] = uint64(data[k])
		}
	case 2:
		for k := range words {
			words[k] = uint64(binary.LittleEndian.Uint16(data[2*k : 2*k+2]))
		}
	case 4:
		for k := range words {
			words[k] = uint64(binary.LittleEndian.Uint32(data[4*k : 4*k+4]))
		}
	default:
		for k := range words {
			words[k] = maphash.Bytes(seed, data[width*k:][:width])
		}
	}
}

// mix is one step of the generator SplitMix64: a bijection in which each bit affects all.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
