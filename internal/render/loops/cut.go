package loops

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// An edge is where the map changes its form. On each side of it a test is settled, or a division has
// one quotient. Any cut of a loop is right, so edges need no proof: only what is simplified beside them does.
type edge struct {
	margin *ir.Expr // it moves with a loop, and passes from negative to 0 or more at the edge
	kind   edgeKind
}

type edgeKind uint8

const (
	testChanges  edgeKind = iota
	periodStarts          // a dividend reaches 0
	periodEnds            // it reaches the divisor
)

// cut writes a stretch as a loop for each of its parts or, if it is short, as single stores.
func (a arranger) cut(s stretch) []Statement {
	indices := a.iterations(s)
	if indices == nil && !a.isWorthCutting(s) {
		return nil
	}
	statements := a.unrolled(s, indices)
	parts := a.parts(s)
	if len(parts) == 1 {
		return statements
	}
	if statements == nil {
		for _, part := range parts {
			statements = append(statements, a.arrange(part)...)
		}
	}
	return a.withInterior(s, parts, statements)
}

// parts cuts a stretch at its edges, from the first on.
func (a arranger) parts(s stretch) (parts []stretch) {
	for _, edge := range a.edges(s.value, s.axis) {
		if s.splits == 0 || s.hasPeriod && edge.kind != testChanges {
			continue
		}
		for _, side := range a.sides(s, edge) {
			side.splits--
			side.hasPeriod = s.hasPeriod || edge.kind == periodEnds
			side.value = a.simplified(side.body().known, s.value)
			parts = append(parts, a.parts(side)...)
		}
		if parts != nil {
			return parts
		}
	}
	return []stretch{s}
}

// sides returns the indices of a stretch before an edge and those from it on, or nil if it cannot tell
// them apart, or if all are on one side.
func (a arranger) sides(s stretch, e edge) []stretch {
	point := a.crossing(s, e.margin)
	if point == nil {
		return nil
	}
	before := ir.New(ir.Lt, counter(s.axis), point)
	after := ir.New(ir.Ge, counter(s.axis), point)
	if known := s.body().known; a.proves(known, before) || a.proves(known, after) {
		return nil
	}
	middle := a.shortest(s.known, ir.New(ir.Min, ir.New(ir.Max, point, s.from), s.to))
	return []stretch{s.part(s.from, middle, before), s.part(middle, s.to, after)}
}

// isWorthCutting reports whether a stretch is the innermost loop, or could be once it is cut: the one
// inside it, if any, is short or has no edge.
func (a arranger) isWorthCutting(s stretch) bool {
	inner := s.axis + 1
	switch {
	case inner == len(a.box), isShort(ir.Product(a.box[inner:]), s.value):
		return true
	case inner == len(a.box)-1:
		return a.edges(s.value, inner) == nil
	}
	return false
}

// part returns the indices of a stretch that meet one more limit.
func (s stretch) part(from, to, limit *ir.Expr) stretch {
	s.from = from
	s.to = to
	s.limits = append(slices.Clip(s.limits), limit)
	return s
}

// edges returns those in value that move with an axis, and with no later one.
func (a arranger) edges(value *ir.Expr, axis int) (edges []edge) {
	d := depths{}
	ir.Walk(func(e *ir.Expr) {
		if len(e.Args) != 2 || d.of(e) != axis+1 {
			return
		}
		left := e.Args[0]
		right := e.Args[1]
		reaches := ir.New(ir.Sub, left, right)
		passes := ir.New(ir.Sub, reaches, one)
		switch e.Op {
		case ir.Lt, ir.Ge, ir.Max:
			edges = append(edges, edge{reaches, testChanges})
		case ir.Le, ir.Gt, ir.Min:
			edges = append(edges, edge{passes, testChanges})
		case ir.Eq, ir.Ne:
			edges = append(edges, edge{reaches, testChanges}, edge{passes, testChanges})
		case ir.Div, ir.Mod:
			if !repeatsOften(right, a.box[axis]) {
				edges = append(edges, edge{left, periodStarts}, edge{reaches, periodEnds})
			}
		}
	}, value)
	return edges
}

// repeatsOften reports whether a loop is likely to pass many multiples of a divisor.
func repeatsOften(divisor, extent *ir.Expr) bool {
	return divisor.Op == ir.Const && (extent.Op != ir.Const || extent.Int/3 > divisor.Int)
}

// crossing returns the first index on the far side of an edge, if the margin is linear in the index.
//
// Let the margin be slope*i + start. With a positive slope, it is 0 or more from ⌈-start / slope⌉ on,
// which is (slope - 1 - start) // slope. With a negative one, it is negative from start // -slope + 1 on.
func (a arranger) crossing(s stretch, margin *ir.Expr) *ir.Expr {
	next := replaced(margin, s.axis, ir.New(ir.Add, counter(s.axis), one))
	slope := a.guess(a.given, ir.New(ir.Sub, next, margin))
	if slope.Op != ir.Const || slope.Is(0) {
		return nil
	}
	start := replaced(margin, s.axis, zero)
	point := ir.New(ir.Div, ir.New(ir.Sub, ir.New(ir.Sub, slope, one), start), slope)
	if slope.Int < 0 {
		point = ir.New(ir.Add, ir.New(ir.Div, start, ir.New(ir.Neg, slope)), one)
	}
	point = a.guess(s.known, point)
	if depthOf(point) > s.axis || !a.isTotal(s.known, point) {
		return nil
	}
	return point
}
