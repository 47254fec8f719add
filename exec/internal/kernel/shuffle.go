package kernel

import (
	"math/bits"
	"slices"
)

const (
	// MaxShuffled is the largest element, and pitch, of a shuffle.
	MaxShuffled = 32
	// maxPeriod bounds the lines in a period, and with it the time to build the terms.
	maxPeriod = 16
	// lane is the bytes that an AVX2 permutation stays within.
	lane = 16
)

// A shuffle is the kernels for lines of some number of terms.
type shuffle struct {
	terms           int
	cached, aligned loop
}

// Shuffle returns a mover for rows that repeat a pattern: with n = len(pattern), column i is at
// pattern[i%n] + i/n*stride, and pattern[0] is 0. Interleaving and de-interleaving channels,
// picking every other element, reversing, replicating and filling are all such patterns.
//
// A block's width must be a multiple of n, and MinWidth is at most the given repeats of the
// pattern. The result is nil if the set has no such kernel, or the pattern is too scattered.
func (s Set) Shuffle(size, pitch int, pattern []int, stride, repeats int) *Mover {
	v := vectors[s]
	if stride == 0 && size == pitch && (v == nil || v.window < Line && len(pattern)*size < v.window) {
		return newRepeat(size, pattern)
	}
	if v == nil || pitch > MaxShuffled || pitch != size && v.window < Line {
		return nil
	}
	// A period is the repeats that end on a line, if that is not too long.
	bytes := len(pattern) * pitch
	period := Line >> min(bits.TrailingZeros(uint(bytes)), bits.TrailingZeros(Line))
	if period*bytes > maxPeriod*Line {
		period = max(1, maxPeriod/2*Line/bytes)
	}
	period = min(period, repeats)

	m := &Mover{
		Name: "shuffle", Size: size, Pitch: pitch, MinWidth: period * len(pattern), MinHeight: 1, Prefetches: true,
		exact: gatherFor(size), step: period * stride, pattern: len(pattern), stride: stride,
	}
	m.cols = make([]int, 0, m.MinWidth)
	for k := range period {
		for _, offset := range pattern {
			m.cols = append(m.cols, offset+k*stride)
		}
	}
	if pitch == size && lane%bytes == 0 && period*bytes == Line && m.byLanes(v.laneShuffles) {
		return m
	}
	// Interleaving and replicating read few bytes for many, so that half as many windows may do.
	family, how, perTerm := v.shuffles, permutation{v.window, v.window}, 2.5
	lines := m.findTerms(how, family[len(family)-1].terms)
	if lines == nil {
		return nil
	} else if v.window < Line {
		perTerm = 4
		wide := permutation{lane, 2 * lane}
		if fewer := m.findTerms(wide, min(mostTerms(lines), v.wideShuffles[len(v.wideShuffles)-1].terms)); fewer != nil {
			family, how, perTerm, lines = v.wideShuffles, wide, 2.5, fewer
		}
	}
	most := mostTerms(lines)
	kernels := family[slices.IndexFunc(family, func(s shuffle) bool { return s.terms >= most })]
	m.cached, m.terms = kernels.cached, make([]term, 0, len(lines)*kernels.terms)
	for _, terms := range lines {
		m.terms = append(m.terms, terms...)
		for range kernels.terms - len(terms) {
			m.terms = append(m.terms, how.nextTerm(nil, 0, terms[0].windows[0]))
		}
	}

	wholeLines := period*bytes%Line == 0
	if wholeLines && pitch == size {
		m.aligned = kernels.aligned
	}
	m.Spills = v.window < Line && !wholeLines
	m.Cycles = (2*float64(len(lines)) + perTerm*float64(len(m.terms))) * Line / float64(m.MinWidth*size)
	return m
}

func mostTerms(lines [][]term) int {
	return len(slices.MaxFunc(lines, func(a, b []term) int { return len(a) - len(b) }))
}

// byLanes gives m, whose pattern repeats in every lane of a line, one of the kernels that need the terms
// of only the first lane. It reports false if none has enough terms.
func (m *Mover) byLanes(kernels []shuffle) bool {
	if kernels == nil {
		return false
	}
	first := Mover{Size: m.Size, Pitch: m.Pitch, cols: m.cols[:len(m.cols)*lane/Line]}
	lines := first.findTerms(permutation{lane, lane}, len(kernels))
	if lines == nil {
		return false
	}
	m.terms, m.laneStep, m.Overrun = lines[0], m.step*lane/Line, first.Overrun
	m.cached, m.aligned = kernels[len(m.terms)-1].cached, kernels[len(m.terms)-1].aligned
	m.Cycles = 2 + 2.5*float64(len(m.terms))
	return true
}

// newRepeat returns a mover that fills each row with copies of a pattern, by doubling.
func newRepeat(size int, pattern []int) *Mover {
	gather := gatherFor(size)
	repeat := func(m *Mover, b *Block) {
		width := b.Width
		b.Width = m.pattern
		gather(m, b)
		b.Width = width
		for _, offset := range b.DstRows {
			row := bytesAt(b.Dst, offset, width*size)
			for done := m.pattern * size; done < len(row); done *= 2 {
				copy(row[done:], row[:done])
			}
		}
	}
	return &Mover{
		Name: "repeat", Size: size, Pitch: size, MinWidth: len(pattern), MinHeight: 1, Cycles: 4,
		cached: repeat, exact: repeat, cols: pattern, pattern: len(pattern),
	}
}
