package undo

import (
	"slices"

	"github.com/tlc/tlc/internal/search/inverse"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/ir"
)

const (
	maxBranches = 512     // of one fused map
	maxLength   = 20_000  // nodes of one index, as it is written
	tidySteps   = 500_000 // for simplifying one map
)

// gatherFromStretch recovers n from the shortest stretch of steps, from user on, that ends with as many
// elements as it began with. If the whole program is a bijection, so is that.
func (w *writer) gatherFromStretch(n, user *ir.Node) *trail {
	for !w.sameCount(n, user) && len(w.users[user]) == 1 {
		user = w.users[user][0]
	}
	if !w.sameCount(n, user) {
		return nil
	}
	return w.gather(n, []*ir.Node{user})
}

// gatherFromOutputs recovers n with one pull from the outputs, or from what is last cast on the way there.
func (w *writer) gatherFromOutputs(n *ir.Node) *trail {
	var sinks []*ir.Node
	for _, output := range w.graph.Outputs {
		sink := output.Node
		for retypes(sink) && len(sink.Args) == 1 {
			sink = sink.Args[0]
		}
		sinks = append(sinks, sink)
	}
	return w.gather(n, sinks)
}

// retypes reports whether n's elements are not those of its arguments.
func retypes(n *ir.Node) bool {
	switch n.Step.(type) {
	case ir.Zip, ir.Bitcast:
		return true
	}
	return false
}

// gather recovers n with one pull from the sinks, which together hold its elements.
func (w *writer) gather(n *ir.Node, sinks []*ir.Node) *trail {
	if ir.Product(n.Shape).Is(0) {
		return then(w.recover(sinks[0]), &ir.Call{Verb: ir.CallPullFlat, Names: w.indexNames(1), Args: n.Shape, Body: ir.Ints([]int{0})})
	}
	source, pieces, readers := w.joinReaders(n, sinks)
	if source == nil {
		return nil
	}

	// The opposite of a flat pull is flat too. Any other is in n's own coordinates.
	pull := &ir.Call{Verb: ir.CallPull, Args: n.Shape}
	shape := n.Shape
	if len(readers) == 1 && isFlatPullOf(readers[0], n) {
		pull.Verb = ir.CallPullFlat
		shape = []*ir.Expr{ir.Product(shape)}
	}
	for k, piece := range pieces {
		if len(piece.Coords) != len(shape) {
			pieces[k].Coords = w.cancelled(piece, ir.Unlinearize(piece.Coords[0], shape))
		}
	}

	index := w.invert(pieces, shape)
	if index == nil || slices.ContainsFunc(index, func(e *ir.Expr) bool { return inverse.Length(e) > maxLength }) {
		return nil
	}
	pull.Names = w.indexNames(len(shape))
	for _, e := range index {
		pull.Body = append(pull.Body, w.written(e, pull.Names))
	}
	return then(source, pull)
}

// joinReaders finds the sinks that read n. It returns one tensor that holds them all, and the pieces in
// which they read n, each with its target in that tensor. Several sinks are flattened and laid end to end.
func (w *writer) joinReaders(n *ir.Node, sinks []*ir.Node) (source *trail, pieces []inverse.Piece, readers []*ir.Node) {
	join := &ir.Call{Verb: ir.CallConcat, Args: ir.Ints([]int{0})}
	offset := ir.Int(0)
	for _, sink := range sinks {
		own := w.pieces(n, sink)
		if len(own) == 0 {
			continue
		}
		source = w.recover(sink)
		if source == nil {
			return nil, nil, nil
		}
		for _, piece := range own {
			position := ir.Linearize(ir.Indices(len(piece.Box)), piece.Box)
			piece.Target = []*ir.Expr{ir.New(ir.Add, offset, position)}
			pieces = append(pieces, piece)
		}
		readers = append(readers, sink)
		join.Tensors = append(join.Tensors, then(source, &ir.Call{Verb: ir.CallFlatten}).calls())
		offset = ir.New(ir.Add, offset, ir.Product(sink.Shape))
	}
	if len(readers) > 1 {
		return &trail{last: join}, pieces, readers
	}
	for k, piece := range pieces {
		pieces[k].Target = ir.Indices(len(piece.Box))
	}
	return source, pieces, readers
}

func isFlatPullOf(sink, n *ir.Node) bool {
	pull, ok := sink.Step.(ir.Pull)
	return ok && pull.Flat && sink.Args[0] == n
}

// pieces says where sink copies elements of n. The coordinates are n's own if sink is a pull of n, and
// otherwise one flat position.
func (w *writer) pieces(n, sink *ir.Node) (pieces []inverse.Piece) {
	if box, reads, _, ok := chain.Written(sink); ok && sink.Args[0] == n {
		return []inverse.Piece{{Box: box, Coords: reads}}
	}
	buffer := &ir.Buffer{Input: ir.MaxTokens, Type: n.Type, Len: ir.Product(n.Shape)} // No input has that number.
	standIn := &ir.Node{Step: ir.Stored{Buffer: buffer}, Shape: n.Shape, Type: n.Type}
	moves := movesOf(sink, map[*ir.Node]*ir.Node{n: standIn})

	// Each read of the stand-in is a piece, under the tests that lead to it.
	branches := 0
	var visit func(e *ir.Expr, when []*ir.Expr)
	visit = func(e *ir.Expr, when []*ir.Expr) {
		branches++
		switch {
		case branches > maxBranches:
		case e.Op == ir.Where:
			visit(e.Args[1], append(slices.Clip(when), e.Args[0]))
			visit(e.Args[2], append(slices.Clip(when), ir.New(ir.Not, e.Args[0])))
		case e.Buffer == buffer:
			pieces = append(pieces, inverse.Piece{Box: sink.Shape, When: when, Coords: e.Args})
		}
	}
	visit(chain.At(moves, ir.Indices(len(sink.Shape))).Value, nil)
	return pieces
}

// movesOf returns n with some of the nodes under it replaced, and with zeros for whatever is not a copy
// of elements. It adds each new node to replaced.
func movesOf(n *ir.Node, replaced map[*ir.Node]*ir.Node) *ir.Node {
	if replaced[n] != nil {
		return replaced[n]
	}
	moves := &ir.Node{Step: ir.Full{Value: ir.Int(0)}, Shape: n.Shape, Type: n.Type}
	if !retypes(n) {
		moves.Step = n.Step
		moves.Args = slices.Clone(n.Args)
		for k, source := range sources(n) {
			moves.Args[k] = movesOf(source, replaced)
		}
	}
	replaced[n] = moves
	return moves
}

func (w *writer) cancelled(piece inverse.Piece, coords []*ir.Expr) []*ir.Expr {
	given := slices.Concat(w.Given, chain.Box(piece.Box), piece.When)
	simpler, ok := simplify.Cancel(given, &simplify.Budget{Steps: tidySteps}, coords...)
	if !ok || len(simpler) != len(coords) {
		return coords
	}
	return simpler
}

// invert returns the writer's guess at the index that undoes pieces, or the last if there are fewer.
func (w *writer) invert(pieces []inverse.Piece, shape []*ir.Expr) (index []*ir.Expr) {
	number := 0
	for guess := range inverse.Guesses(pieces, shape, w.Sizes) {
		index = guess
		if number == w.guess {
			w.hadGuess = true
			break
		}
		number++
	}
	return index
}

// indexNames returns names for a pull's index that hide nothing. The next pull may have them again.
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
	for k, arg := range e.Args {
		copied.Args[k] = w.written(arg, indexNames)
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
			Keyword: ir.ConstStatement,
			Name:    w.tables[b],
			Scalar:  ir.I64,
			Shape:   ir.Ints([]int{len(b.Values)}),
			Values:  ir.Ints(b.Values),
		})
	}
	return w.tables[b]
}
