package blocks

import (
	"cmp"
	"slices"

	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/ir"
)

// A Range is a stretch of bytes.
type Range struct{ Offset, Length int64 }

func (r Range) end() int64 { return r.Offset + r.Length }

// Ranges lists what a plan reads of each input, in order, with holes of up to gap bytes filled.
// A strided read is listed exactly; a gather, as all that lies between the bounds of its index.
func Ranges(plan *ir.Plan, gap int64) [][]Range {
	ranges := make([][]Range, len(plan.Inputs))
	for _, output := range plan.Outputs {
		for _, r := range output.Regions {
			_, accesses := accessesOf(len(r.Extents), r.Valid, r.Value)
			for _, a := range accesses {
				ranges[a.buffer.Input] = a.appendRanges(ranges[a.buffer.Input], r.Extents, gap)
			}
		}
	}
	for n := range ranges {
		ranges[n] = merged(ranges[n], gap)
	}
	return ranges
}

func (a access) appendRanges(ranges []Range, extents []int64, gap int64) []Range {
	add := func(first, last int64) {
		first = max(first, 0)
		last = min(last, a.buffer.Len.Int-1)
		if first <= last && a.width() > 0 {
			ranges = append(ranges, Range{first * a.width(), (last + 1 - first) * a.width()})
		}
	}
	if !a.strided {
		reach := interval.Over(extents).Of(a.index)
		add(reach.Low, reach.High)
		return ranges
	}
	r := a.runs(extents, gap)
	for _, start := range r.starts(a.origin) {
		add(start, start+r.length-1)
	}
	return ranges
}

// merged sorts ranges, and joins those that are at most gap apart.
func merged(ranges []Range, gap int64) []Range {
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Offset, b.Offset) })
	result := ranges[:0]
	for _, r := range ranges {
		if len(result) == 0 || r.Offset-result[len(result)-1].end() > gap {
			result = append(result, r)
			continue
		}
		last := &result[len(result)-1]
		last.Length = max(last.end(), r.end()) - last.Offset
	}
	return result
}
