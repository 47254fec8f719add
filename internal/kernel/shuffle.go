package kernel

import (
	"math"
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

// A term moves some bytes of the source to their places in a line of the target. AVX-512 permutes
// one 64-byte window for the whole line; AVX2 permutes a 16-byte window for each quarter.
type term struct {
	control [Line]byte // the position in its window of each byte; on AVX2, 0x80 if not chosen
	windows [4]int     // where each window starts in the source
	chosen  uint64     // the bytes that this term supplies

	// These count only in the first term of a line. AVX-512 takes all of control from there too.
	written uint64 // the bytes that all the terms supply
	dstStep int    // to the next line
	_       [8]byte
}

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
	lines := m.findTerms(v.window, v.shuffles[len(v.shuffles)-1].terms)
	if lines == nil {
		return nil
	}
	most := len(slices.MaxFunc(lines, func(a, b []term) int { return len(a) - len(b) }))
	kernels := v.shuffles[slices.IndexFunc(v.shuffles, func(s shuffle) bool { return s.terms >= most })]
	m.cached, m.terms = kernels.cached, make([]term, 0, len(lines)*kernels.terms)
	for _, terms := range lines {
		m.terms = append(m.terms, terms...)
		for range kernels.terms - len(terms) {
			m.terms = append(m.terms, nextTerm(nil, 0, v.window, terms[0].windows[0]))
		}
	}

	wholeLines, perTerm := period*bytes%Line == 0, 2.5
	if wholeLines && pitch == size {
		m.aligned = kernels.aligned
	}
	if v.window < Line {
		m.Spills, perTerm = !wholeLines, 4
	}
	m.Cycles = (2*float64(len(lines)) + perTerm*float64(len(m.terms))) * Line / float64(m.MinWidth*size)
	return m
}

// byLanes gives m, whose pattern repeats in every lane of a line, one of the kernels that need the terms
// of only the first lane. It reports false if none has enough terms.
func (m *Mover) byLanes(kernels []shuffle) bool {
	if kernels == nil {
		return false
	}
	first := Mover{Size: m.Size, Pitch: m.Pitch, cols: m.cols[:len(m.cols)*lane/Line]}
	lines := first.findTerms(lane, len(kernels))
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

// findTerms covers each line of a period with windows, or returns nil if one needs too many. They
// stay within the period's span of the source, unless that span is shorter than a window.
func (m *Mover) findTerms(window, maxTerms int) (lines [][]term) {
	low, high := slices.Min(m.cols), slices.Max(m.cols)+m.Size
	lastStart := max(low, high-window)
	m.readable = math.MaxUint64 >> max(0, Line-(high-low))
	if window < Line {
		m.Overrun = max(0, window-(high-low))
	}

	length, element, within := len(m.cols)*m.Pitch, 0, 0
	for start := 0; start < length; start += Line {
		var sources [Line]int
		var written uint64
		for k := range min(Line, length-start) {
			if within < m.Size {
				sources[k] = m.cols[element] + within
				written |= 1 << k
			}
			if within++; within == m.Pitch {
				element, within = element+1, 0
			}
		}
		terms := []term{nextTerm(&sources, written, window, lastStart)}
		for left := written &^ terms[0].chosen; left != 0; {
			if len(terms) == maxTerms {
				return nil
			}
			t := nextTerm(&sources, left, window, lastStart)
			if terms, left = append(terms, t), left&^t.chosen; window == Line {
				for k := range ones(t.chosen) {
					terms[0].control[k] = t.control[k]
				}
			}
		}
		terms[0].written, terms[0].dstStep = written, min(Line, length-start)
		lines = append(lines, terms)
	}
	return lines
}

// nextTerm starts each window at the lowest source byte that its part of the line still lacks.
func nextTerm(sources *[Line]int, lacking uint64, window, lastStart int) term {
	var t term
	for k := range t.control {
		t.control[k] = 0x80
	}
	for part := range Line / window {
		wanted := lacking & (math.MaxUint64 >> (Line - window) << (part * window))
		start := lastStart
		for k := range ones(wanted) {
			start = min(start, sources[k])
		}
		t.windows[part] = start
		for k := range ones(wanted) {
			if sources[k] < start+window {
				t.control[k] = byte(sources[k] - start)
				t.chosen |= 1 << k
			}
		}
	}
	return t
}

// ones yields the position of each set bit.
func ones(set uint64) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for ; set != 0 && yield(bits.TrailingZeros64(set)); set &= set - 1 {
		}
	}
}
