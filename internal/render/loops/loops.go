// Package loops arranges an output's map as the loops that a person would write, for all sizes.
//
// First the axes are tiled and merged until few divisions are left (axes.go). Then each loop, from the
// outside in, becomes a branch, a copy, a few stores, some shorter loops, or stays as it is (arrange.go,
// cut.go, interior.go).
// None of this changes the order of the elements, so an output is written from its start to its end.
//
// The simplifier only proposes: an expression is replaced by another only if the checker accepts a
// proof that they are equal there (rewrite.go).
package loops

import "github.com/tlc/tlc/ir"

// A Nest writes an output that is not empty.
type Nest struct {
	Box  []*ir.Expr // the extent of each Index
	Body []Statement
}

// A Statement writes the next elements of the output.
type Statement interface{ isStatement() }

type (
	// A Loop runs Body for each value of Index Axis from From up to To. From is at most To.
	Loop struct {
		Axis     int
		From, To *ir.Expr
		Body     []Statement
	}
	// A Branch runs Then if Test is not 0, and otherwise Else.
	Branch struct {
		Test       *ir.Expr
		Then, Else []Statement
		// interior is set to the conjuncts of Test if Else is right even where they hold, only slower.
		interior []*ir.Expr
	}
	// A Store writes one element.
	Store struct{ Value *ir.Expr }
	// A Copy writes Count elements of Input, from Position on. Position is valid only if Count is not 0.
	Copy struct {
		Count, Position *ir.Expr
		Input           *ir.Buffer
	}
	// A Clear writes Count elements whose bits are all 0.
	Clear struct{ Count *ir.Expr }
)

func (Loop) isStatement()   {}
func (Branch) isStatement() {}
func (Store) isStatement()  {}
func (Copy) isStatement()   {}
func (Clear) isStatement()  {}

// Plain returns one loop for each axis of shape that needs one, around a store of value.
func Plain(shape []*ir.Expr, value *ir.Expr) Nest {
	return space{shape, value}.withoutSingleAxes().plain()
}

// Arranged returns a nest that writes what [Plain] would, at all sizes that meet given. It copies only
// from buffers that are copyable.
func Arranged(shape []*ir.Expr, value *ir.Expr, given []*ir.Expr, copyable func(*ir.Buffer) bool) Nest {
	if nodes(value) > maxNodes {
		return Plain(shape, value)
	}
	r := newRewriter(given)
	s := r.merged(r.tiled(space{shape, value}.withoutSingleAxes()))
	a := arranger{rewriter: r, box: s.box, copyable: copyable}
	return Nest{s.box, a.inside(0, place{value: s.value, known: r.within(s.box), splits: maxSplits})}
}

// Visiting returns a nest that stores each value that e takes over shape, with few repeats: it has no
// loop that e does not depend on. first is the index into shape at which a store's value is first taken.
func Visiting(shape []*ir.Expr, e *ir.Expr, given []*ir.Expr) (nest Nest, first []*ir.Expr) {
	r := newRewriter(given)
	s := space{shape, e}
	if nodes(e) <= maxNodes {
		s = r.tiled(s)
	}
	used := space{value: s.value}
	var index []*ir.Expr
	for axis, i := range ir.Indices(len(s.box)) {
		extent := s.box[axis]
		if !dependsOn(s.value, axis) {
			i = zero
			extent = one
		}
		index = append(index, i)
		used.box = append(used.box, extent)
	}
	for _, coordinate := range ir.Unlinearize(ir.Linearize(index, s.box), shape) {
		first = append(first, r.simplified(r.within(s.box), coordinate))
	}
	return used.plain(), first
}

// Expressions returns all that statements evaluate.
func Expressions(statements []Statement) (exprs []*ir.Expr) {
	for _, statement := range statements {
		switch s := statement.(type) {
		case Loop:
			exprs = append(exprs, s.From, s.To)
			exprs = append(exprs, Expressions(s.Body)...)
		case Branch:
			exprs = append(exprs, s.Test)
			exprs = append(exprs, Expressions(s.Then)...)
			exprs = append(exprs, Expressions(s.Else)...)
		case Store:
			exprs = append(exprs, s.Value)
		case Copy:
			exprs = append(exprs, s.Count, s.Position)
		case Clear:
			exprs = append(exprs, s.Count)
		}
	}
	return exprs
}
