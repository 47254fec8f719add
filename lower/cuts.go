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
		if o, ok := obstacleAt(e, r.Extents); ok {
			obstacles = append(obstacles, o)
		}
	}, r.Value, r.Valid)
	return obstacles
}

// maxMagnitude bounds an obstacle's values, so that no arithmetic on them overflows.
const maxMagnitude = math.MaxInt64 / 8

// obstacleAt returns the obstacle that the operator at the root of e is, if any.
func obstacleAt(e *ir.Expr, extents []int64) (o obstacle, ok bool) {
	// A comparison is a test of the difference of its sides.
	switch e.Op {
	case ir.Lt, ir.Ge, ir.Max:
		o.thresholds = []int64{0}
	case ir.Le, ir.Gt, ir.Min:
		o.thresholds = []int64{1}
	case ir.Eq, ir.Ne:
		o.thresholds = []int64{0, 1}
	case ir.Div, ir.Mod:
		if e.Args[1].Op != ir.Const || e.Args[1].Int <= 0 {
			return o, false
		}
		o.divisor = e.Args[1].Int
	default:
		return o, false
	}
	form := e.Args[0]
	if o.divisor == 0 {
		form = ir.New(ir.Sub, form, e.Args[1])
	}

	o.Affine, ok = ir.AffineOf(form, len(extents))
	if !ok {
		return o, false
	}
	o.low, o.high, ok = o.Span(extents)
	return o, ok && max(-o.low, o.high, o.divisor) < maxMagnitude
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

// part returns a cut that takes a simpler part off a nest, if few such cuts will remove the obstacle.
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

		// A quotient with few values is a few tests.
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
		if max(s, -s) > stride && extents[k] > 1 {
			axis = k
			stride = max(s, -s)
		}
	}

	// Let the form rise along that loop: f >= t fails just where -f >= 1-t holds.
	if o.Strides[axis] < 0 {
		o.low, o.high = -o.high, -o.low
		threshold = 1 - threshold
	}

	// In iteration i the form lies between low + stride*i and high - stride*(extent-1-i).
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
