// Package undo writes programs that may be the inverse of a graph.
//
// It works back from the outputs. A step that has an opposite gets it (steps.go, pattern.go, parts.go).
// Any other stretch of the graph becomes one pull (gather.go), whose index comes from package inverse:
// that is the only place where an index map is solved. Nothing here is trusted, since each text is
// parsed and proved, so sizes are compared at sample points only.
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
		for _, recoverInput := range []strategy{(*writer).recover, (*writer).gatherFromOutputs} {
			for guess := 0; ; guess++ {
				w := newWriter(g, sizes, guess)
				text, ok := w.program(recoverInput)
				if ok && !yielded[text] && !yield(text) {
					return
				}
				yielded[text] = true
				if !ok || !w.hadGuess {
					break
				}
			}
		}
	}
}

// A strategy returns a chain that makes an input from the outputs, or nil.
type strategy func(*writer, *ir.Node) *trail

// A writer writes one program.
type writer struct {
	inverse.Sizes
	graph  *ir.Graph
	points inverse.Points

	guess    int  // which of its guesses each pull takes, if it has that many
	hadGuess bool // whether some pull did

	users        map[*ir.Node][]*ir.Node // the nodes that move its elements towards an output
	recovered    map[*ir.Node]*trail
	joints       map[*ir.Node]*joint // by concat
	names        map[string]bool
	suffixes     map[string]int // the last that each stem was given
	tables       map[*ir.Buffer]string
	consts, body []ir.Statement
}

func newWriter(g *ir.Graph, sizes inverse.Sizes, guess int) *writer {
	w := &writer{
		Sizes:     sizes,
		graph:     g,
		points:    sizes.Points(),
		guess:     guess,
		users:     map[*ir.Node][]*ir.Node{},
		recovered: map[*ir.Node]*trail{},
		joints:    map[*ir.Node]*joint{},
		names:     map[string]bool{},
		suffixes:  map[string]int{},
		tables:    map[*ir.Buffer]string{},
	}
	for _, name := range g.Sizes {
		w.names[name] = true
	}
	for _, tensor := range slices.Concat(g.Inputs, g.Outputs) {
		w.names[tensor.Name] = true
	}
	for _, output := range g.Outputs {
		w.recovered[output.Node] = named(output.Name)
	}

	// A node comes after its arguments, so going backwards finds all that lead to an output.
	for _, n := range slices.Backward(g.Nodes) {
		if w.recovered[n] == nil && w.users[n] == nil {
			continue
		}
		for _, source := range sources(n) {
			w.users[source] = append(w.users[source], n)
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

func (w *writer) program(recoverInput strategy) (string, bool) {
	for _, input := range w.graph.Inputs {
		chain := recoverInput(w, input.Node)
		if chain == nil {
			return "", false
		}
		w.body = append(w.body, ir.Statement{Keyword: ir.OutputStatement, Name: input.Name, Tensor: chain.calls()})
	}
	program := ir.Program{Statements: slices.Concat(w.consts, w.declarations(), w.body)}
	return program.String(), true
}

// recover returns a chain that makes n from the outputs step by step, or nil.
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

	// Each part of a concat is cut from the same tensor, which is better named than repeated.
	_, isConcat := n.Step.(ir.Concat)
	if isConcat && len(n.Args) > 1 && chain != nil && chain.before != nil {
		name := w.fresh("joined")
		w.body = append(w.body, ir.Statement{Keyword: ir.LetStatement, Name: name, Tensor: chain.calls()})
		chain = named(name)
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

func (w *writer) sameCount(a, b *ir.Node) bool {
	return w.same(ir.Product(a.Shape), ir.Product(b.Shape))
}

func (w *writer) tidy(size *ir.Expr) *ir.Expr { return inverse.Tidy(w.Given, size) }
