package draw

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

const (
	maxPanels = 20
	maxTitle  = 100 // characters
)

// A role is a tensor, and whether it is read as indices or as data.
type role struct {
	node    *ir.Node
	isTable bool
}

// A panel shows one source or step of the program.
type panel struct {
	role
	name    string // such as "output y"; empty within a chain
	step    string // empty for an input or a const
	follows bool   // whether the step applies to the panel before
	skipped int    // how many panels are left out before this one

	grid
	cells []cell // row by row
}

// buffer returns the storage of an input or a const, and nil for a step.
func (p *panel) buffer() *ir.Buffer {
	if p.node.Origin == nil || p.node.Origin.Verb != ir.CallName {
		return nil
	}
	n := p.node
	for len(n.Args) > 0 { // A c128 const is a cast of what is stored.
		n = n.Args[0]
	}
	return n.Step.(ir.Stored).Buffer
}

func (p *panel) isInput() bool { return p.buffer() != nil && !p.buffer().IsLiteral() }

func (p *panel) computes() bool {
	_, isZip := p.node.Step.(ir.Zip)
	return isZip && !p.isTable && p.buffer() == nil
}

// shape returns the type, if it is known, and the shape.
func (p *panel) shape() string { return shortened(p.node.Type.String() + ir.ShapeString(p.node.Shape)) }

// omission says how many panels are left out before p, if any.
func (p *panel) omission() string {
	if p.skipped == 0 {
		return ""
	}
	return "… " + diagnose.Count(p.skipped, "panel", "panels") + " left out"
}

// panelsOf returns a panel for each input, and for each step that an output or an assert uses.
func panelsOf(program *ir.Program, g *ir.Graph) []*panel {
	var inputs, steps []*panel
	seen := map[role]bool{}
	var visit func(r role)
	visit = func(r role) {
		if seen[r] {
			return
		}
		seen[r] = true
		for k, arg := range r.node.Args {
			switch r.node.Step.(type) {
			case ir.Take, ir.Pull:
				visit(role{arg, r.isTable || k > 0})
			default:
				visit(role{arg, r.isTable})
			}
		}
		if p := (&panel{role: r}); p.isInput() {
			inputs = append(inputs, p)
		} else if r.node.Origin != nil {
			steps = append(steps, p)
		}
	}
	for _, output := range g.Outputs {
		visit(role{node: output.Node})
	}
	for _, assert := range g.Asserts {
		visit(role{node: assert.Left})
		visit(role{node: assert.Right})
	}
	for _, input := range g.Inputs {
		visit(role{input.Node, seen[role{input.Node, true}]})
	}
	slices.SortStableFunc(inputs, func(a, b *panel) int { return a.buffer().Input - b.buffer().Input })
	panels := slices.Concat(inputs, steps)
	entitle(panels, program, g)
	return panels
}

// entitle gives each panel the names and the step that the program has for it.
func entitle(panels []*panel, program *ir.Program, g *ir.Graph) {
	nodes, byName := map[*ir.Call]*ir.Node{}, map[string]*ir.Node{}
	for _, n := range g.Nodes {
		if nodes[n.Origin] = n; n.Origin != nil && n.Origin.Verb == ir.CallName {
			byName[n.Origin.Names[0]] = n
		}
	}
	nodeOf := func(call *ir.Call) *ir.Node {
		if call.Verb == ir.CallName {
			return byName[call.Names[0]]
		}
		return nodes[call]
	}
	names, before := map[*ir.Node][]string{}, map[*ir.Call]*ir.Call{}
	var link func(chain ir.Chain) *ir.Node
	link = func(chain ir.Chain) *ir.Node {
		for i, call := range chain {
			if i > 0 {
				before[call] = chain[i-1]
			}
			for _, inner := range call.Tensors {
				link(inner)
			}
		}
		return nodeOf(chain[len(chain)-1])
	}
	name := func(n *ir.Node, text string) { names[n] = append(names[n], text) }
	for _, s := range program.Statements {
		switch s.Keyword {
		case ir.LetStatement, ir.OutputStatement:
			byName[s.Name] = link(s.Tensor)
			fallthrough
		case ir.InputStatement, ir.ConstStatement:
			name(byName[s.Name], s.Keyword.String()+" "+s.Name)
		case ir.AssertStatement:
			name(link(s.Tensor), fmt.Sprintf("left of line %d", s.Pos.Line))
			name(link(s.Other), fmt.Sprintf("right of line %d", s.Pos.Line))
		}
	}
	for i, p := range panels {
		p.name = shortened(strings.Join(names[p.node], ", "))
		call := p.node.Origin
		if call.Verb == ir.CallName {
			continue
		}
		p.step = call.String()
		if previous := before[call]; previous != nil {
			p.follows = i > 0 && panels[i-1].node == nodeOf(previous)
			if p.step = "|> " + p.step; previous.Verb == ir.CallName {
				p.step = previous.Names[0] + " " + p.step
			} else if !p.follows {
				p.step = "… " + p.step
			}
		}
		p.step = shortened(p.step)
	}
}

func shortened(text string) string {
	if runes := []rune(text); len(runes) > maxTitle {
		text = string(runes[:maxTitle-1]) + "…"
	}
	return printable(text)
}

// abridged returns at most maxPanels. It keeps the named ones first, and then those near either end.
func abridged(panels []*panel) (shown []*panel) {
	kept := map[*panel]bool{}
	for _, named := range []bool{true, false} {
		for i := range panels {
			for _, p := range []*panel{panels[i], panels[len(panels)-1-i]} {
				if len(kept) < maxPanels && (p.name != "") == named {
					kept[p] = true
				}
			}
		}
	}
	skipped := 0
	for _, p := range panels {
		if !kept[p] {
			skipped++
			continue
		}
		p.skipped, p.follows = skipped, p.follows && skipped == 0
		shown, skipped = append(shown, p), 0
	}
	return shown
}
