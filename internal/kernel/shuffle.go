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
	// maxTerms is the most windows that a line may draw on; beyond it a gather is as fast.
	maxTerms = 16
)

// A term moves some bytes of the source to their places in a line of the target. AVX-512 permutes
// one 64-byte window for the whole line; AVX2 permutes a 16-byte window for each quarter.
type term struct {
	control [Line]byte // the position in its window of each byte; on AVX2, 0x80 if not chosen
	windows [4]int     // where each window starts in the source
	chosen  uint64     // the bytes that this term supplies

	// These count in the last term of a line. AVX-512 takes control from the first.
	written              uint64
	advance              int // target bytes to the next line
	endsLine, endsPeriod bool
	_                    [6]byte
}

// Shuffle returns a mover for rows that repeat a pattern: with n = len(pattern), column i is at
// pattern[i%n] + i/n*stride, and pattern[0] is 0. Interleaving and de-interleaving channels,
// picking every other element, reversing, replicating and filling are all such patterns.
//
// A block's width must be a multiple of n, and MinWidth is at most the given repeats of the
// pattern. The result is nil if the set has no such kernel, or the pattern is too scattered.
func (s Set) Shuffle(size, pitch int, pattern []int, stride, repeats int) *Mover {
	v := vectors[s]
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
		cached: v.shuffle, exact: gatherFor(size), step: period * stride, repeat: len(pattern), stride: stride,
	}
	m.cols = make([]int, 0, m.MinWidth)
	for k := range period {
		for _, offset := range pattern {
			m.cols = append(m.cols, offset+k*stride)
		}
	}
	if !m.findTerms(v.window) {
		return nil
	}
	wholeLines := period*bytes%Line == 0
	if wholeLines && pitch == size {
		m.streaming = v.streamShuffle
	}
	lines, perTerm := (period*bytes+Line-1)/Line, 1.25
	if v.window < Line {
		m.Spills, perTerm = !wholeLines, 3.5
	}
	m.Cycles = (2*float64(lines) + perTerm*float64(len(m.terms))) * Line / float64(m.MinWidth*size)
	return m
}

// findTerms covers each line of a period with windows. They stay within the period's span of the
// source, so nothing else is read unless that span is shorter than a window.
func (m *Mover) findTerms(window int) bool {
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
		first := len(m.terms)
		for left := written; left != 0 || len(m.terms) == first; {
			if len(m.terms)-first == maxTerms {
				return false
			}
			t := nextTerm(&sources, left, window, lastStart)
			m.terms = append(m.terms, t)
			if left &^= t.chosen; window == Line {
				for k := range ones(t.chosen) {
					m.terms[first].control[k] = t.control[k]
				}
			}
		}
		last := &m.terms[len(m.terms)-1]
		last.written, last.advance = written, min(Line, length-start)
		last.endsLine, last.endsPeriod = true, start+Line >= length
	}
	return true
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
