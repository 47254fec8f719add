// Package undo writes programs that may be the inverse of a graph.
//
// It works back from the outputs. A step that has an opposite gets it; any other stretch of the graph
// becomes one pull, which package inverse guesses. Nothing here is trusted: package certify parses
// each text and proves it, so sizes are compared at sample points only.
package undo

import (
	"iter"
	"slices"
	"strconv"

	"github.com/tlc/tlc/internal/search/inverse"
	"github.com/tlc/tlc/ir"
)

// Programs yields texts whose inputs are g's outputs and whose outputs are g's inputs, the most
// readable first. An open size that their input shapes do not give is a param without a default.
func Programs(g *ir.Graph, sizes inverse.Sizes) iter.Seq[string] {
	return func(yield func(string) bool) {
		yielded := map[string]bool{}
		for _, stepwise := range []bool{true, false} {
			for choice, more := 0, true; more; choice++ {
				w := newWriter(g, sizes, choice)
				text, ok := w.program(stepwise)
				if ok && !yielded[text] && !yield(text) {
					return
				}
				yielded[text], more = true, ok && w.choiceMattered
			}
		}
	}
}

// A writer writes one program.
type writer struct {
	inverse.Sizes
	graph  *ir.Graph
	points inverse.Points

	choice         int // which guess to take for each pull, if it has that many
	choiceMattered bool

	users        map[*ir.Node][]*ir.Node // the nodes that move its elements towards an output
	recovered    map[*ir.Node]*trail
	joints       map[*ir.Node]*joint // by concat
	names        map[string]bool
	suffixes     map[string]int // the last that each stem was given
	tables       map[*ir.Buffer]string
	consts, body []ir.Statement
}

func newWriter(g *ir.Graph, sizes inverse.Sizes, choice int) *writer {
	w := &writer{
		Sizes: sizes, graph: g, points: sizes.Points(), choice: choice,
		users: map[*ir.Node][]*ir.Node{}, recovered: map[*ir.Node]*trail{}, joints: map[*ir.Node]*joint{},
		suffixes: map[string]int{}, names: map[string]bool{}, tables: map[*ir.Buffer]string{},
	}
	for _, name := range g.Sizes {
		w.names[name] = true
	}
	for _, t := range slices.Concat(g.Inputs, g.Outputs) {
		w.names[t.Name] = true
	}
	for _, output := range g.Outputs {
		w.recovered[output.Node] = named(output.Name)
	}
	for _, n := range slices.Backward(g.Nodes) {
		if w.recovered[n] != nil || w.users[n] != nil {
			for _, source := range sources(n) {
				w.users[source] = append(w.users[source], n)
			}
		}
	}
	return w
}

// sources returns the arguments of n that are not tables of indices.
func sources(n *ir.Node) []*ir.Node {
	switch n.Step.(type) {
	case ir.Pull, ir.Take:
		return n.Args[:1]
	}
	return n.Args
}

func (w *writer) program(stepwise bool) (string, bool) {
	var outputs []*ir.Node
	for _, output := range w.graph.Outputs {
		outputs = append(outputs, output.Node)
	}
	for _, input := range w.graph.Inputs {
		var chain *trail
		if stepwise {
			chain = w.recover(input.Node)
		} else {
			chain = w.gather(input.Node, outputs)
		}
		if chain == nil {
			return "", false
		}
		w.body = append(w.body, ir.Statement{Keyword: ir.OutputStatement, Name: input.Name, Tensor: chain.calls()})
	}
	return (&ir.Program{Statements: slices.Concat(w.consts, w.declarations(), w.body)}).String(), true
}

// recover returns a chain that makes n from the outputs, or nil.
func (w *writer) recover(n *ir.Node) *trail {
	chain, done := w.recovered[n]
	if done {
		return chain
	}
	switch users := w.users[n]; {
	case len(users) == 1:
		chain = w.undo(n, users[0])
	case len(users) > 1:
		chain = w.rejoin(n, users)
	}
	if _, parted := n.Step.(ir.Concat); parted && len(n.Args) > 1 && chain != nil && chain.before != nil {
		name := w.fresh("joined")
		w.body, chain = append(w.body, ir.Statement{Keyword: ir.LetStatement, Name: name, Tensor: chain.calls()}), named(name)
	}
	w.recovered[n] = chain
	return chain
}

// A trail is a chain that shares its beginning with others, so that continuing it copies nothing.
type trail struct {
	before *trail
	last   *ir.Call
}

func (t *trail) calls() (chain ir.Chain) {
	for ; t != nil; t = t.before {
		chain = append(chain, t.last)
	}
	slices.Reverse(chain)
	return chain
}

func named(name string) *trail {
	return &trail{last: &ir.Call{Verb: ir.CallName, Names: []string{name}}}
}

// then continues a chain, unless it is nil.
func then(chain *trail, call *ir.Call) *trail {
	if chain == nil {
		return nil
	}
	return &trail{chain, call}
}

// fresh takes a name that the program does not have yet.
func (w *writer) fresh(stem string) string {
	name := stem
	for w.names[name] {
		w.suffixes[stem] = max(w.suffixes[stem], 1) + 1
		name = stem + strconv.Itoa(w.suffixes[stem])
	}
	w.names[name] = true
	return name
}

func (w *writer) same(a, b *ir.Expr) bool { return w.points.Always(a, ir.Eq, b) }

func (w *writer) tidy(size *ir.Expr) *ir.Expr { return inverse.Tidy(w.Given, size) }
