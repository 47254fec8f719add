package loops

import (
	"cmp"
	"math"
	"slices"

	"github.com/tlc/tlc/ir"
)

// Where the cuts of a row move from one row to the next, as those of a window on a padded tensor do, to
// work them out takes longer than a short row. But most rows lie wholly in one of their parts. Those are
// the interior: they get a branch without cuts, and then a loop of their own.

// withInterior returns statements for a stretch that has parts, given ones that are right for every row.
func (a arranger) withInterior(s stretch, parts []stretch, anyRow []Statement) []Statement {
	main := slices.MinFunc(parts, func(x, y stretch) int { return cmp.Compare(x.unlikelihood(), y.unlikelihood()) })
	conditions := a.fillsAll(main, s)
	if conditions == nil {
		return anyRow
	}
	test := ir.All(conditions...)
	s.splits = main.splits
	interior := a.assuming(s, test, main.value)
	return []Statement{Branch{Test: regrouped(test), Then: a.arrange(interior), Else: anyRow, interior: conditions}}
}

// unlikelihood ranks the parts of a stretch. The main one reads with the plainest index; a fill comes last.
func (s stretch) unlikelihood() int {
	if !s.value.ReadsInput() {
		return math.MaxInt
	}
	return nodes(s.value)
}

// fillsAll returns conditions under which a part is the whole of a stretch, or nil if they are of no use:
// a part that is the same in all rows has its ends worked out only once anyway.
func (a arranger) fillsAll(part, whole stretch) (conditions []*ir.Expr) {
	// A lower limit need only hold of the first index, and an upper one of the last.
	limits := part.limits[len(whole.limits):]
	for _, limit := range limits {
		end := whole.from
		if limit.Op == ir.Lt {
			end = ir.New(ir.Sub, whole.to, one)
		}
		conditions = append(conditions, a.guess(whole.known, replaced(limit, whole.axis, end)))
	}
	conditions = a.withoutImplied(whole.known, conditions)

	test := ir.All(conditions...)
	isUseful := 0 < depthOf(test) && depthOf(test) <= whole.axis && a.isTotal(whole.known, test)
	if !isUseful || !a.proves(append(whole.body().known, test), ir.All(limits...)) {
		return nil
	}
	return conditions
}

// loop returns a stretch's loop around a body, and takes out of it the branch to an interior, if it can.
func (a arranger) loop(s stretch, body []Statement) []Statement {
	plain := func(from, to *ir.Expr, body []Statement) []Statement {
		if from == to {
			return nil
		}
		return []Statement{Loop{s.axis, regrouped(from), regrouped(to), body}}
	}
	var b Branch
	if len(body) == 1 {
		b, _ = body[0].(Branch)
	}
	if b.interior == nil {
		return plain(s.from, s.to, body)
	}

	// A test that the loop does not change goes round it, and on to the loop that does.
	if depthOf(b.Test) <= s.axis && a.isTotal(s.known, b.Test) {
		b.Then = a.loop(s, b.Then)
		b.Else = plain(s.from, s.to, b.Else)
		return []Statement{b}
	}

	// Any other holds for a part of the loop.
	interior, ok := a.meeting(s, b.interior)
	if !ok {
		return plain(s.from, s.to, body)
	}
	return slices.Concat(plain(s.from, interior.from, b.Else), a.loop(interior, b.Then), plain(interior.to, s.to, b.Else))
}

// meeting narrows a stretch to indices that meet some conditions, if each holds on one side of an edge.
func (a arranger) meeting(s stretch, conditions []*ir.Expr) (stretch, bool) {
	for _, condition := range conditions {
		edges := a.edges(condition, s.axis)
		if len(edges) != 1 {
			return s, false
		}
		sides := a.sides(s, edges[0])
		k := slices.IndexFunc(sides, func(side stretch) bool { return a.proves(side.body().known, condition) })
		if k < 0 {
			return s, false
		}
		s = sides[k]
	}
	return s, true
}
