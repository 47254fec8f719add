package lower

import (
	"math"
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// maxPieces bounds the pieces that one division or test may cut a loop into. A triangular mask, or
// a reshape that fits no axis, would need as many as there are rows.
const maxPieces = 8

// An obstacle keeps a map from being strided: an affine form that is divided or compared.
type obstacle struct {
	ir.Affine
	low, high  int64   // its range over the nest
	divisor    int64   // or 0
	thresholds []int64 // a comparison changes where the form reaches one of these
}

// nextCuts returns tilings that remove divisions, from the last loop to the first. If there are none,
// and mayPart allows, it returns one cut that parts the nest.
func nextCuts(r *ir.Region, mayPart bool) (cuts []check.Cut) {
	obstacles := findObstacles(r)
	for axis, extent := range slices.Backward(r.Extents) {
		for _, o := range obstacles {
			if period := o.period(axis); 1 < period && period < extent && extent%period == 0 {
				cuts = append(cuts, check.Cut{Axis: axis, At: period, Tile: true})
				break
			}
		}
	}
	if len(cuts) > 0 || !mayPart {
		return cuts
	}
	for _, o := range obstacles {
		if cut, ok := o.part(r.Extents); ok {
			return []check.Cut{cut}
		}
	}
	return nil
}

// hasMoreEdges reports whether r's tests change at more places than limit. It would take a pass over
// the chain for each to find that the regions are too many.
func hasMoreEdges(r *ir.Region, limit int) bool {
	obstacles := findObstacles(r)
	if len(obstacles) <= limit {
		return false
	}
	edges := map[check.Cut]bool{}
	for _, o := range obstacles {
		if cut, ok := o.part(r.Extents); ok && o.divisor == 0 {
			edges[cut] = true
		}
	}
	return len(edges) > limit
}

func findObstacles(r *ir.Region) (obstacles []obstacle) {
	if r.Value.Op == ir.Read && r.Valid.Is(1) {
		if _, strided := ir.AffineOf(r.Value.Args[0], len(r.Extents)); strided {
			return nil
		}
	}
	ir.Walk(func(e *ir.Expr) {
		var o obstacle
		var form *ir.Expr
		switch e.Op {
		case ir.Div, ir.Mod:
			if form, o.divisor = e.Args[0], e.Args[1].Int; e.Args[1].Op != ir.Const || o.divisor <= 0 {
				return
			}
		case ir.Lt, ir.Ge, ir.Max:
			form, o.thresholds = ir.New(ir.Sub, e.Args[0], e.Args[1]), []int64{0}
		case ir.Le, ir.Gt, ir.Min:
			form, o.thresholds = ir.New(ir.Sub, e.Args[0], e.Args[1]), []int64{1}
		case ir.Eq, ir.Ne:
			form, o.thresholds = ir.New(ir.Sub, e.Args[0], e.Args[1]), []int64{0, 1}
		default:
			return
		}
		var affine, fits bool
		if o.Affine, affine = ir.AffineOf(form, len(r.Extents)); affine {
			// With a quarter of the range to spare, nothing below overflows.
			if o.low, o.high, fits = o.Span(r.Extents); fits && max(-o.low, o.high, o.divisor) < math.MaxInt64/8 {
				obstacles = append(obstacles, o)
			}
		}
	}, r.Value, r.Valid)
	return obstacles
}

// period returns after how many iterations of a loop the remainder repeats, or 0.
func (o obstacle) period(axis int) int64 {
	if o.divisor == 0 {
		return 0
	}
	return o.divisor / ir.GCD(o.Strides[axis], o.divisor)
}

func floorDiv(a, b int64) int64 {
	quotient, _ := ir.Fold(ir.Div, a, b)
	return quotient
}

func (o obstacle) part(extents []int64) (check.Cut, bool) {
	if o.divisor != 0 {
		// Cut a ragged end off, so that the rest can be tiled.
		for axis, extent := range extents {
			if period := o.period(axis); 1 < period && period <= extent/2 {
				saved := max(o.Strides[axis], -o.Strides[axis]) * (extent - period)
				if (o.high-o.low-saved)/o.divisor < maxPieces {
					return check.Cut{Axis: axis, At: extent - extent%period}, true
				}
			}
		}
		if first := floorDiv(o.low, o.divisor); floorDiv(o.high, o.divisor)-first < maxPieces {
			o.thresholds = []int64{(first + 1) * o.divisor}
		}
	}
	for _, threshold := range o.thresholds {
		if o.low < threshold && threshold <= o.high {
			return o.partAt(threshold, extents)
		}
	}
	return check.Cut{}, false
}

// partAt cuts the loop with the longest stride where the form first may, or first must, have crossed
// a threshold. The iterations in between are taken off one by one, and cut along other loops.
func (o obstacle) partAt(threshold int64, extents []int64) (check.Cut, bool) {
	axis, stride := 0, int64(0)
	for k, s := range o.Strides {
		if s = max(s, -s); s > stride && extents[k] > 1 {
			axis, stride = k, s
		}
	}
	if o.Strides[axis] < 0 {
		o.low, o.high, threshold = -o.high, -o.low, 1-threshold
	}
	extent := extents[axis]
	may := max(-floorDiv(o.high-stride*(extent-1)-threshold, stride), 0)
	must := min(-floorDiv(o.low-threshold, stride), extent)
	cut := check.Cut{Axis: axis, At: 1}
	if may > 0 {
		cut.At = may
	} else if must < extent {
		cut.At = must
	}
	return cut, must-may <= maxPieces
}
