package blocks

import (
	"cmp"
	"math"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A Range is a stretch of bytes.
type Range struct{ Offset, Length int64 }

// Ranges lists what a plan reads of each input, in order, with holes of up to gap bytes filled.
// A strided read is listed exactly; a gather, as all that lies between the bounds of its index.
func Ranges(plan *ir.Plan, gap int64) [][]Range {
	ranges := make([][]Range, len(plan.Inputs))
	for _, output := range plan.Outputs {
		for _, r := range output.Regions {
			_, accesses := accessesOf(pair(r.Valid, r.Value), len(r.Extents), 0)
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
		if first, last = max(first, 0), min(last, a.buffer.Len.Int-1); first <= last && a.width() > 0 {
			ranges = append(ranges, Range{first * a.width(), (last + 1 - first) * a.width()})
		}
	}
	if !a.strided {
		bounds := boundsOf(a.index, extents)
		add(bounds.low, bounds.high)
		return ranges
	}
	f := a.footprint(extents, gap)
	for _, start := range f.starts(a.origin) {
		add(start, start+f.run-1)
	}
	return ranges
}

func merged(ranges []Range, gap int64) []Range {
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Offset, b.Offset) })
	result := ranges[:0]
	for _, r := range ranges {
		if n := len(result) - 1; n >= 0 && r.Offset-result[n].Offset-result[n].Length <= gap {
			result[n].Length = max(result[n].Length, r.Offset+r.Length-result[n].Offset)
		} else {
			result = append(result, r)
		}
	}
	return result
}

// An interval holds every value that an expression takes.
type interval struct{ low, high int64 }

var anything = interval{math.MinInt64, math.MaxInt64}

func boundsOf(index *ir.Expr, extents []int64) interval {
	known := map[*ir.Expr]interval{}
	ir.Walk(func(e *ir.Expr) {
		var a, b interval
		if len(e.Args) > 0 {
			a, b = known[e.Args[max(len(e.Args)-2, 0)]], known[e.Args[len(e.Args)-1]]
		}
		known[e] = bound(e, a, b, extents)
	}, index)
	return known[index]
}

// bound returns the interval of e, given those of its last two arguments.
func bound(e *ir.Expr, a, b interval, extents []int64) interval {
	switch e.Op {
	case ir.Const:
		return interval{e.Int, e.Int}
	case ir.Index:
		return interval{0, extents[e.Int] - 1}
	case ir.Where:
		return interval{min(a.low, b.low), max(a.high, b.high)}
	case ir.Read:
		if table := e.Buffer.Values; len(table) > 0 {
			if 0 <= a.low && a.high < int64(len(table)) {
				table = table[a.low : a.high+1]
			}
			return interval{slices.Min(table), slices.Max(table)}
		}
	case ir.Mod:
		if b.low > 0 {
			return interval{0, b.high - 1}
		}
	case ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Shl, ir.Shr, ir.Min, ir.Max, ir.Neg:
		// Each is monotonic in either argument, so its extremes are at the corners.
		result := interval{math.MaxInt64, math.MinInt64}
		for _, corner := range [][2]int64{{a.low, b.low}, {a.low, b.high}, {a.high, b.low}, {a.high, b.high}} {
			value, ok := ir.Fold(e.Op, corner[0], corner[1])
			if !ok {
				return anything
			}
			result = interval{min(result.low, value), max(result.high, value)}
		}
		return result
	}
	if e.IsBoolean() {
		return interval{0, 1}
	}
	return anything
}
