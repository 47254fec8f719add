package draw

import (
	"slices"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/ir"
)

const (
	maxPanels     = 20
	minLabelWidth = 2 // characters
)

// A role is a tensor, and whether it is read as indices or as data.
type role struct {
	node    *ir.Node
	isTable bool
}

// isTableOf reports whether n reads one of its arguments as indices.
func isTableOf(n *ir.Node, arg int) bool {
	switch n.Step.(type) {
	case ir.Take, ir.Pull:
		return arg > 0
	}
	return false
}

// A panel shows one source or step of the program, or one law, which has no role.
type panel struct {
	role
	name    string // such as "output y"; empty within a chain
	step    string // empty for an input or a const
	shape   string // with the type, if that is known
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

func (p *panel) extents() []int64 {
	extents, _ := ir.Fixed(p.node.Shape)
	return extents
}

func (p *panel) isInput() bool { return p.buffer() != nil && !p.buffer().IsLiteral() }

func (p *panel) isSource() bool { return !p.isTable && (p.buffer() != nil || p.counts() || p.splits()) }

// counts reports whether the panel is an arange.
func (p *panel) counts() bool { return p.node.Origin.Verb == ir.CallArange }

// splits reports whether the panel is a bitcast that cuts elements into pieces.
func (p *panel) splits() bool {
	_, isBitcast := p.node.Step.(ir.Bitcast)
	return isBitcast && !p.isTable && p.node.Type.Bits() < p.node.Args[0].Type.Bits()
}

// computes reports whether the panel's elements are made from others, and are no copies.
func (p *panel) computes() bool {
	switch p.node.Step.(type) {
	case ir.Zip, ir.Bitcast:
		return !p.isTable && !p.isSource()
	}
	return false
}

// omission says how many panels are left out before p, if any.
func (p *panel) omission() string {
	if p.skipped == 0 {
		return ""
	}
	return "… " + english.Plural(p.skipped, "panel", "panels") + " left out"
}

// labelWidth returns the characters in the longest label.
func (p *panel) labelWidth() int {
	width := minLabelWidth
	for _, c := range p.cells {
		width = max(width, utf8.RuneCountInString(c.label))
	}
	return width
}

// fillGrid gives the panel a cell for each place in its grid.
func (p *panel) fillGrid(cellAt func(index []int64) cell) {
	p.cells = nil
	for _, row := range p.rows {
		for _, col := range p.cols {
			p.cells = append(p.cells, cellAt(p.index(row, col)))
		}
	}
}

// fitGrid gives the panel a grid and its cells. It crops further until the labels that it shows fit.
func (p *panel) fitGrid(extents []int64, width int, cellAt func(index []int64) cell) {
	for room := minLabelWidth; ; room = p.labelWidth() {
		p.grid = gridFor(extents, room, width)
		p.fillGrid(cellAt)
		if p.labelWidth() <= room {
			return
		}
	}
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
			visit(role{arg, r.isTable || isTableOf(r.node, k)})
		}
		p := &panel{role: r}
		switch {
		case p.isInput():
			inputs = append(inputs, p)
		case r.node.Origin != nil:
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
	for _, law := range g.Laws {
		for _, table := range law.Tables {
			visit(role{table, true})
		}
	}

	// An input that nothing reads is shown as data.
	for _, input := range g.Inputs {
		if !seen[role{input.Node, true}] {
			visit(role{node: input.Node})
		}
	}
	slices.SortStableFunc(inputs, func(a, b *panel) int { return a.buffer().Input - b.buffer().Input })
	panels := slices.Concat(inputs, steps)
	entitle(panels, program, g)
	return panels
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
		p.skipped = skipped
		p.follows = p.follows && skipped == 0
		shown = append(shown, p)
		skipped = 0
	}
	return shown
}
