package draw

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/tlc/tlc/ir"
)

const maxTitle = 100 // characters

// An outline relates a graph's nodes to the text of its program.
type outline struct {
	byCall map[*ir.Call]*ir.Node
	byName map[string]*ir.Node
	names  map[*ir.Node][]string // what the program calls it, such as "output y"
	before map[*ir.Call]*ir.Call // in its chain
}

func outlineOf(program *ir.Program, g *ir.Graph) outline {
	o := outline{map[*ir.Call]*ir.Node{}, map[string]*ir.Node{}, map[*ir.Node][]string{}, map[*ir.Call]*ir.Call{}}
	for _, n := range g.Nodes {
		o.byCall[n.Origin] = n
		if n.Origin != nil && n.Origin.Verb == ir.CallName {
			o.byName[n.Origin.Names[0]] = n
		}
	}

	name := func(n *ir.Node, text string) { o.names[n] = append(o.names[n], text) }
	for _, s := range program.Statements {
		switch s.Keyword {
		case ir.InputStatement, ir.ConstStatement:
			name(o.byName[s.Name], s.Keyword.String()+" "+s.Name)
		case ir.LetStatement, ir.OutputStatement:
			o.byName[s.Name] = o.link(s.Tensor)
			name(o.byName[s.Name], s.Keyword.String()+" "+s.Name)
		case ir.AssertStatement:
			name(o.link(s.Tensor), fmt.Sprintf("left of line %d", s.Pos.Line))
			name(o.link(s.Other), fmt.Sprintf("right of line %d", s.Pos.Line))
		}
	}
	return o
}

// link notes the order of a chain's calls, and of those inside them. It returns the chain's last node.
func (o outline) link(chain ir.Chain) *ir.Node {
	for k, call := range chain {
		if k > 0 {
			o.before[call] = chain[k-1]
		}
		for _, inner := range call.Tensors {
			o.link(inner)
		}
	}
	return o.nodeOf(chain[len(chain)-1])
}

func (o outline) nodeOf(call *ir.Call) *ir.Node {
	if call.Verb == ir.CallName {
		return o.byName[call.Names[0]]
	}
	return o.byCall[call]
}

// entitle gives each panel the names, the step and the shape that the program has for it.
func entitle(panels []*panel, program *ir.Program, g *ir.Graph) {
	o := outlineOf(program, g)
	for k, p := range panels {
		p.name = shortened(strings.Join(o.names[p.node], ", "))
		p.shape = shortened(p.node.Type.String() + ir.ShapeString(p.node.Shape))

		call := p.node.Origin
		previous := o.before[call]
		p.follows = previous != nil && k > 0 && panels[k-1].node == o.nodeOf(previous)
		switch {
		case call.Verb == ir.CallName:
		case previous == nil:
			p.step = call.String()
		case previous.Verb == ir.CallName:
			p.step = previous.Names[0] + " |> " + call.String()
		case p.follows:
			p.step = "|> " + call.String()
		default:
			p.step = "… |> " + call.String()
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

// printable replaces what a terminal or an XML reader would not take as text.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
