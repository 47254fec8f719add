package inverse

import (
	"slices"

	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/ir"
)

// maxLength limits the nodes of one index, as it is written.
const maxLength = 20_000

// gatherFromStretch restores n from the shortest stretch of steps, from user on, that ends with as many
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

// gatherFromOutputs restores n with one pull from the outputs, or from what is last cast on the way there.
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

// A stretch is the steps from a node to its sinks, which together hold its elements. The first and the
// number of the sinks tell them from any others of the node's.
type stretch struct {
	from, firstSink *ir.Node
	sinks           int
}

// A pull undoes a stretch. It reads the one reader, or else all of them, flattened and laid end to end.
type pull struct {
	readers []*ir.Node // the sinks that have elements of the node
	flat    bool
	guesses *Guesses
}

// gather restores n with one pull from its sinks.
func (w *writer) gather(n *ir.Node, sinks []*ir.Node) *trail {
	call := &ir.Call{Verb: ir.CallPullFlat, Args: n.Shape}
	if ir.Product(n.Shape).Is(0) {
		call.Names = w.indexNames(1)
		call.Body = []*ir.Expr{ir.Int(0)}
		return then(w.restore(sinks[0]), call)
	}
	key := stretch{n, sinks[0], len(sinks)}
	if w.pulls[key] == nil {
		w.pulls[key] = w.pullFor(n, sinks)
	}
	p := w.pulls[key]
	source := w.endToEnd(p.readers)
	if source == nil {
		return nil
	}

	// Take this round's guess, or else the last that there is.
	index := p.guesses.At(w.round)
	w.hadGuess = w.hadGuess || index != nil
	for k := w.round - 1; index == nil && k >= 0; k-- {
		index = p.guesses.At(k)
	}
	if index == nil || !every(index, func(e *ir.Expr) bool { return length(e) <= maxLength }) {
		return nil
	}

	call.Names = w.indexNames(1)
	if !p.flat {
		call.Verb = ir.CallPull
		call.Names = w.indexNames(len(n.Shape))
	}
	call.Body = each(index, w.naming(call.Names))
	return then(source, call)
}

// endToEnd restores the tensor that a pull reads.
func (w *writer) endToEnd(readers []*ir.Node) *trail {
	switch len(readers) {
	case 0:
		return nil
	case 1:
		return w.restore(readers[0])
	}
	return joined(ir.CallConcat, 0, readers, func(n *ir.Node) *trail { return then(w.restore(n), &ir.Call{Verb: ir.CallFlatten}) })
}

func (v *Inverter) pullFor(n *ir.Node, sinks []*ir.Node) *pull {
	// Each branch in which a sink reads n has its place in all the readers, laid end to end.
	p := &pull{}
	var branches []branch
	offset := ir.Int(0)
	for _, sink := range sinks {
		own := branchesOf(n, sink)
		for _, b := range own {
			b.target = []*ir.Expr{ir.New(ir.Add, offset, ir.Linearize(ir.Indices(len(b.box)), b.box))}
			branches = append(branches, b)
		}
		if own != nil {
			p.readers = append(p.readers, sink)
			offset = ir.New(ir.Add, offset, ir.Product(sink.Shape))
		}
	}

	// The opposite of a flat pull is flat too. Any other is in n's own coordinates.
	shape := n.Shape
	if len(p.readers) == 1 && isFlatPullOf(p.readers[0], n) {
		p.flat = true
		shape = []*ir.Expr{ir.Product(shape)}
	}
	for k, b := range branches {
		if len(p.readers) == 1 {
			b.target = ir.Indices(len(b.box))
		}
		if len(b.coords) != len(shape) {
			b.coords = ir.Unlinearize(b.coords[0], shape)
			if simpler, ok := simplify.Cancel(v.within(b), v.budget(mapSteps), b.coords...); ok {
				b.coords = simpler
			}
		}
		branches[k] = b
	}
	p.guesses = v.guesses(branches, shape)
	return p
}

func isFlatPullOf(sink, n *ir.Node) bool {
	step, ok := sink.Step.(ir.Pull)
	return ok && step.Flat && sink.Args[0] == n
}

// branchesOf says where sink copies elements of n. The coordinates are n's own if sink is a pull of n, and
// otherwise one flat position.
func branchesOf(n, sink *ir.Node) (branches []branch) {
	if box, reads, _, ok := chain.Written(sink); ok && sink.Args[0] == n {
		return []branch{{box: box, coords: reads}}
	}
	buffer := &ir.Buffer{Input: ir.MaxTokens, Type: n.Type, Len: ir.Product(n.Shape)} // No input has that number.
	standIn := &ir.Node{Step: ir.Stored{Buffer: buffer}, Shape: n.Shape, Type: n.Type}
	moves := movesOf(sink, map[*ir.Node]*ir.Node{n: standIn})

	// Each read of the stand-in is a branch, under the tests that lead to it.
	visits := 0
	var visit func(e *ir.Expr, when []*ir.Expr)
	visit = func(e *ir.Expr, when []*ir.Expr) {
		visits++
		switch {
		case visits > maxBranches:
		case e.Op == ir.Where:
			visit(e.Args[1], append(slices.Clip(when), e.Args[0]))
			visit(e.Args[2], append(slices.Clip(when), ir.New(ir.Not, e.Args[0])))
		case e.Buffer == buffer:
			branches = append(branches, branch{box: sink.Shape, when: when, coords: e.Args})
		}
	}
	visit(chain.At(moves, ir.Indices(len(sink.Shape))).Value, nil)
	return branches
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

// naming returns a function that writes an expression as a program holds it, with names for its indices
// and its tables.
func (w *writer) naming(indexNames []string) func(*ir.Expr) *ir.Expr {
	return ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		switch e.Op {
		case ir.Index:
			return ir.Size(indexNames[e.Int])
		case ir.Read:
			return &ir.Expr{Op: ir.Subscript, Name: w.tableName(e.Buffer), Args: e.Args}
		}
		return e
	})
}

// tableName returns the name of a const with b's elements, and declares it once.
func (w *writer) tableName(b *ir.Buffer) string {
	if w.tableNames[b] == "" {
		w.tableNames[b] = w.fresh("table")
		w.consts = append(w.consts, ir.Statement{
			Keyword: ir.ConstStatement, Name: w.tableNames[b], Scalar: ir.I64,
			Shape: []*ir.Expr{b.Len}, Values: ir.Ints(b.Values),
		})
	}
	return w.tableNames[b]
}
