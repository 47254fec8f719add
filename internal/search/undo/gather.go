package undo

import (
	"slices"

	"github.com/tlc/tlc/internal/search/inverse"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/ir"
)

const (
	maxPieces = 256     // branches of one fused map
	maxLength = 20_000  // nodes of one index, as it is written
	tidySteps = 500_000 // for simplifying one map
)

// gather recovers n with one pull from the sinks, which together hold its elements.
func (w *writer) gather(n *ir.Node, sinks []*ir.Node) *trail {
	if ir.Product(n.Shape).Is(0) {
		return then(w.recover(sinks[0]), &ir.Call{Verb: ir.CallPullFlat, Names: w.indexNames(1), Args: n.Shape, Body: ir.Ints([]int{0})})
	}
	var pieces []inverse.Piece
	var parts []*trail
	offset, flat := ir.Int(0), false
	for _, sink := range sinks {
		own := w.pieces(n, sink)
		if len(own) == 0 {
			continue
		}
		for i := range own {
			own[i].Target = []*ir.Expr{ir.New(ir.Add, offset, ir.Linearize(ir.Indices(len(own[i].Box)), own[i].Box))}
		}
		pieces, parts, offset = append(pieces, own...), append(parts, w.recover(sink)), ir.New(ir.Add, offset, ir.Product(sink.Shape))
		flat = isFlatPullOf(sink, n)
	}
	if len(parts) == 0 || slices.ContainsFunc(parts, func(part *trail) bool { return part == nil }) {
		return nil
	}
	source, shape := parts[0], n.Shape
	if len(parts) > 1 {
		flat, source = false, &trail{last: &ir.Call{Verb: ir.CallConcat, Args: ir.Ints([]int{0})}}
		for _, part := range parts {
			source.last.Tensors = append(source.last.Tensors, then(part, &ir.Call{Verb: ir.CallFlatten}).calls())
		}
	}
	pull := &ir.Call{Verb: ir.CallPull, Args: n.Shape}
	if flat {
		pull.Verb, shape = ir.CallPullFlat, []*ir.Expr{ir.Product(shape)}
	}
	for i, piece := range pieces {
		if len(parts) == 1 {
			pieces[i].Target = ir.Indices(len(piece.Box))
		}
		if len(piece.Coords) != len(shape) {
			pieces[i].Coords = w.cancelled(piece, ir.Unlinearize(piece.Coords[0], shape))
		}
	}
	guess := w.guess(pieces, shape)
	if guess == nil || slices.ContainsFunc(guess, func(e *ir.Expr) bool { return inverse.Length(e) > maxLength }) {
		return nil
	}
	pull.Names = w.indexNames(len(shape))
	for _, e := range guess {
		pull.Body = append(pull.Body, w.written(e, pull.Names))
	}
	return then(source, pull)
}

func isFlatPullOf(sink, n *ir.Node) bool {
	pull, ok := sink.Step.(ir.Pull)
	return ok && pull.Flat && sink.Args[0] == n
}

// pieces says where sink reads n. The coordinates are n's own if sink is a pull of n, and otherwise
// one flat position.
func (w *writer) pieces(n, sink *ir.Node) (pieces []inverse.Piece) {
	if box, reads, _, ok := chain.Written(sink); ok && sink.Args[0] == n {
		return []inverse.Piece{{Box: box, Coords: reads}}
	}
	buffer := &ir.Buffer{Input: ir.MaxTokens, Type: n.Type, Len: ir.Product(n.Shape)}
	standIn := &ir.Node{Step: ir.Stored{Buffer: buffer}, Shape: n.Shape, Type: n.Type}
	value := chain.At(Grafted(sink, map[*ir.Node]*ir.Node{n: standIn}), ir.Indices(len(sink.Shape))).Value
	branches := 0
	var visit func(e *ir.Expr, when []*ir.Expr)
	visit = func(e *ir.Expr, when []*ir.Expr) {
		switch branches++; {
		case branches > 2*maxPieces:
		case e.Op == ir.Where:
			visit(e.Args[1], append(slices.Clip(when), e.Args[0]))
			visit(e.Args[2], append(slices.Clip(when), ir.New(ir.Not, e.Args[0])))
		case e.Buffer == buffer:
			pieces = append(pieces, inverse.Piece{Box: sink.Shape, When: when, Coords: e.Args})
		}
	}
	visit(value, nil)
	return pieces
}

// Grafted returns n with some of the nodes under it replaced. It adds each copy to replaced.
func Grafted(n *ir.Node, replaced map[*ir.Node]*ir.Node) *ir.Node {
	if replaced[n] == nil {
		copied := *n
		copied.Args = make([]*ir.Node, len(n.Args))
		for i, arg := range n.Args {
			copied.Args[i] = Grafted(arg, replaced)
		}
		replaced[n] = &copied
	}
	return replaced[n]
}

func (w *writer) cancelled(piece inverse.Piece, coords []*ir.Expr) []*ir.Expr {
	given := slices.Concat(w.Given, chain.Box(piece.Box), piece.When)
	if simpler, ok := simplify.Cancel(given, &simplify.Budget{Steps: tidySteps}, coords...); ok && len(simpler) == len(coords) {
		return simpler
	}
	return coords
}

// guess returns the chosen guess, or the last if there are fewer.
func (w *writer) guess(pieces []inverse.Piece, shape []*ir.Expr) (guess []*ir.Expr) {
	skipped := 0
	for guess = range inverse.Guesses(pieces, shape, w.Sizes) {
		if skipped++; skipped > w.choice {
			w.choiceMattered = true
			break
		}
	}
	return guess
}

// indexNames returns names for a pull's index that hide nothing.
func (w *writer) indexNames(rank int) []string {
	const letters = "ijklmnpq"
	names := make([]string, rank)
	for k := range names {
		names[k] = w.fresh(string(letters[k%len(letters)]))
	}
	for _, name := range names {
		delete(w.names, name)
		delete(w.suffixes, name[:1])
	}
	return names
}

// written returns e as a program holds it: with names for indices and tables, and nothing shared.
func (w *writer) written(e *ir.Expr, indexNames []string) *ir.Expr {
	copied := *e
	copied.Args = make([]*ir.Expr, len(e.Args))
	for i, arg := range e.Args {
		copied.Args[i] = w.written(arg, indexNames)
	}
	switch e.Op {
	case ir.Index:
		return ir.Size(indexNames[e.Int])
	case ir.Read:
		return &ir.Expr{Op: ir.Subscript, Name: w.table(e.Buffer), Args: copied.Args}
	}
	return &copied
}

// table declares a const with b's elements, and returns its name.
func (w *writer) table(b *ir.Buffer) string {
	if w.tables[b] == "" {
		w.tables[b] = w.fresh("table")
		w.consts = append(w.consts, ir.Statement{
			Keyword: ir.ConstStatement, Name: w.tables[b], Scalar: ir.I64, Shape: ir.Ints([]int{len(b.Values)}), Values: ir.Ints(b.Values),
		})
	}
	return w.tables[b]
}
