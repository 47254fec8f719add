package inverse

import (
	"iter"
	"slices"
	"strconv"

	"github.com/tlc/tlc/ir"
)

// Programs yields texts whose inputs are g's outputs and whose outputs are g's inputs, the most
// readable first. An open size that their input shapes do not give is a param without a default.
func (v *Inverter) Programs(g *ir.Graph) iter.Seq[string] {
	return func(yield func(string) bool) {
		pulls := map[stretch]*pull{}
		yielded := map[string]bool{}

		// Go step by step, and then straight from the outputs. In round k, each pull takes its guess k.
		for _, restoreInput := range []restorer{(*writer).restore, (*writer).gatherFromOutputs} {
			for round := 0; ; round++ {
				w := v.newWriter(g, pulls, round)
				text, ok := w.program(restoreInput)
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

// A restorer returns a trail that makes a tensor from the outputs, or nil.
type restorer func(*writer, *ir.Node) *trail

// A writer writes one program.
type writer struct {
	*Inverter
	graph *ir.Graph
	pulls map[stretch]*pull // shared with the writers of other rounds

	round    int
	hadGuess bool // whether some pull had a guess for this round

	users        map[*ir.Node][]*ir.Node // the nodes that move its elements towards an output
	restored     map[*ir.Node]*trail
	joints       map[*ir.Node]*joint // by concat
	names        map[string]bool
	suffixes     map[string]int // the last that each stem was given
	tableNames   map[*ir.Buffer]string
	consts, body []ir.Statement
}

func (v *Inverter) newWriter(g *ir.Graph, pulls map[stretch]*pull, round int) *writer {
	w := &writer{
		Inverter: v, graph: g, pulls: pulls, round: round,
		users: map[*ir.Node][]*ir.Node{}, restored: map[*ir.Node]*trail{}, joints: map[*ir.Node]*joint{},
		names: map[string]bool{}, suffixes: map[string]int{}, tableNames: map[*ir.Buffer]string{},
	}
	for _, name := range g.Sizes {
		w.names[name] = true
	}
	for _, tensor := range slices.Concat(g.Inputs, g.Outputs) {
		w.names[tensor.Name] = true
	}
	for _, output := range g.Outputs {
		w.restored[output.Node] = named(output.Name)
	}

	// A node comes after its arguments, so going backwards finds all that lead to an output.
	for _, n := range slices.Backward(g.Nodes) {
		if w.restored[n] == nil && w.users[n] == nil {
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

func (w *writer) program(restoreInput restorer) (string, bool) {
	for _, input := range w.graph.Inputs {
		t := restoreInput(w, input.Node)
		if t == nil {
			return "", false
		}
		w.body = append(w.body, ir.Statement{Keyword: ir.OutputStatement, Name: input.Name, Tensor: t.calls()})
	}
	program := ir.Program{Statements: slices.Concat(w.consts, w.declarations(), w.body)}
	return program.String(), true
}

// restore returns a chain that makes n from the outputs step by step, or nil.
func (w *writer) restore(n *ir.Node) *trail {
	t, done := w.restored[n]
	if done {
		return t
	}
	switch users := w.users[n]; {
	case len(users) == 1:
		t = w.undo(n, users[0])
	case len(users) > 1:
		t = w.rejoin(n, users)
	}

	// Each part of a concat is cut from the same tensor, which is better named than repeated.
	_, isConcat := n.Step.(ir.Concat)
	if isConcat && len(n.Args) > 1 && t != nil && t.before != nil {
		name := w.fresh("joined")
		w.body = append(w.body, ir.Statement{Keyword: ir.LetStatement, Name: name, Tensor: t.calls()})
		t = named(name)
	}
	w.restored[n] = t
	return t
}

// A trail is a chain that shares its beginning with others, so that continuing it copies nothing.
type trail struct {
	before *trail
	last   *ir.Call
}

func (t *trail) calls() (calls ir.Chain) {
	for ; t != nil; t = t.before {
		calls = append(calls, t.last)
	}
	slices.Reverse(calls)
	return calls
}

func named(name string) *trail {
	return &trail{last: &ir.Call{Verb: ir.CallName, Names: []string{name}}}
}

// then continues a chain, unless it is nil.
func then(t *trail, call *ir.Call) *trail {
	if t == nil {
		return nil
	}
	return &trail{t, call}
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

func (w *writer) same(a, b *ir.Expr) bool { return w.sizes.always(a, ir.Eq, b) }

func (w *writer) sameCount(a, b *ir.Node) bool {
	return w.same(ir.Product(a.Shape), ir.Product(b.Shape))
}
