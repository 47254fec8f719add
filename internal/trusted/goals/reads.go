package goals

import (
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A region equals the chain for all contents of the inputs, so the element that it copies or computes
// with is the one that the chain reads, and is in range. That says nothing of a read whose value
// cancels, as in x[i + t[-1] - t[-1]], or is one that its table must hold. So each read of a table, and
// each within an index or a test, is kept in range by its bounds or by a proof of its own.

// runsSafely checks that strided reads stay in their buffers, and that other index arithmetic fits
// 64 bits. It returns what must still be proved for every read to be in range.
func runsSafely(region ir.Region) (*ir.Expr, error) {
	// Look through the elementwise operations, for the operands that are not strided.
	var general []*ir.Expr
	seen := map[*ir.Expr]bool{}
	for pending := []*ir.Expr{region.Value, region.Valid}; len(pending) > 0; pending = pending[1:] {
		e := pending[0]
		if seen[e] {
			continue
		}
		seen[e] = true
		if e.Op == ir.Apply {
			pending = append(pending, e.Args...)
			continue
		}
		strided, err := check.Strided(e, region.Extents)
		if err != nil {
			return nil, err
		}
		if !strided {
			general = append(general, e)
		}
	}
	if general == nil {
		return always, nil
	}

	loose, err := check.Bound(region.Extents, general...)
	if err != nil || loose == nil {
		return always, err
	}
	r := reads{loose: map[*ir.Expr]bool{}, done: map[use]*ir.Expr{}}
	for _, read := range loose {
		r.loose[read] = true
	}
	return ir.New(ir.And, r.inRange(region.Value, true), r.inRange(region.Valid, false)), nil
}

var always = ir.Int(1)

// reads builds the condition that the loose reads are in range wherever they are evaluated.
type reads struct {
	loose map[*ir.Expr]bool
	done  map[use]*ir.Expr
}

type use struct {
	e         *ir.Expr
	asElement bool // not within an index or a test
}

func (r reads) inRange(e *ir.Expr, asElement bool) *ir.Expr {
	if len(e.Args) == 0 {
		return always
	}
	if holds, ok := r.done[use{e, asElement}]; ok {
		return holds
	}

	// The arguments' reads count where those are evaluated.
	holds := always
	if e.Op.IsLazy() {
		test, yes, no := check.Branches(e)
		holds = r.inRange(test, false)
		ifYes := r.inRange(yes, asElement && e.Op == ir.Where)
		ifNo := r.inRange(no, asElement && e.Op == ir.Where)
		if !ifYes.Is(1) || !ifNo.Is(1) {
			holds = ir.New(ir.And, holds, ir.New(ir.Where, test, ifYes, ifNo))
		}
	} else {
		for _, arg := range e.Args {
			holds = ir.New(ir.And, holds, r.inRange(arg, asElement && e.Op == ir.Apply))
		}
	}

	if r.loose[e] && (!asElement || e.Buffer.IsLiteral()) {
		holds = ir.New(ir.And, holds, ir.Within(e.Args[0], e.Buffer.Len))
	}
	r.done[use{e, asElement}] = holds
	return holds
}
