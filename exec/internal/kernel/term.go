package kernel

import (
	"math"
	"math/bits"
	"slices"
)

// A term moves some bytes of the source to their places in a line of the target. AVX-512 permutes
// one 64-byte window for the whole line; AVX2 permutes a 16-byte window for each quarter, or half.
type term struct {
	control [Line]byte // the position in its window of each byte; on AVX2, 0x80 if not chosen
	windows [4]int     // where each window starts in the source
	chosen  uint64     // the bytes that this term supplies

	// These count only in the first term of a line. AVX-512 takes all of control from there too.
	written uint64 // the bytes that all the terms supply
	dstStep int    // to the next line
	_       [8]byte
}

// A permutation fills part bytes of a line from window bytes of the source.
type permutation struct{ window, part int }

// findTerms covers each line of a period with windows, or returns nil if one needs too many. They
// stay within the period's span of the source, unless that span is shorter than a window.
func (m *Mover) findTerms(how permutation, maxTerms int) (lines [][]term) {
	window := how.window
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
		terms := []term{how.nextTerm(&sources, written, lastStart)}
		for left := written &^ terms[0].chosen; left != 0; {
			if len(terms) == maxTerms {
				return nil
			}
			t := how.nextTerm(&sources, left, lastStart)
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
func (p permutation) nextTerm(sources *[Line]int, lacking uint64, lastStart int) term {
	var t term
	for k := range t.control {
		t.control[k] = 0x80
	}
	for part := range Line / p.part {
		wanted := lacking & (math.MaxUint64 >> (Line - p.part) << (part * p.part))
		start := lastStart
		for k := range ones(wanted) {
			start = min(start, sources[k])
		}
		t.windows[part] = start
		for k := range ones(wanted) {
			if sources[k] < start+p.window {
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
