// Package draw shows where each element of a program goes, as one grid for each step, and where each
// claim on integers holds.
//
// It picks sizes (sizes.go), the steps to show (panels.go) and the part of each that fits (grid.go).
// The reference evaluator then traces each visible cell (cells.go), so no tensor is ever built.
package draw

import (
	"cmp"
	"slices"

	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/refute"
	"github.com/tlc/tlc/ir"
)

// A Picture is a program's panels, in the order of its steps, and the notes that explain them.
type Picture struct {
	panels []*panel
	notes  []string
	fault  error // the first cell that has no element
}

// New draws a program with grids of at most about width characters.
func New(program *ir.Program, subject *goals.Subject, width int) (*Picture, error) {
	choices, err := chooseSizes(subject.Graph())
	if err != nil {
		return nil, err
	}

	// A pull may be in range at only some sizes, and a computed table needs a type. So the first
	// picture without a fault wins.
	var first *Picture
	var refusal error
	for _, types := range [][]ir.Type{nil, typesForTables(subject.Graph())} {
		for _, sizes := range choices {
			g, err := subject.At(goals.Instance{Sizes: sizes, Types: types})
			if err != nil {
				refusal = cmp.Or(refusal, err)
				continue
			}
			picture := newPicture(program, g, sizes, width)
			if picture.fault == nil {
				return picture, nil
			}
			first = cmp.Or(first, picture)
		}
	}
	if first == nil {
		return nil, refusal
	}
	return first, nil
}

// typesForTables gives the type i64 to each input that has none.
func typesForTables(g *ir.Graph) (types []ir.Type) {
	for _, input := range g.Inputs {
		types = append(types, cmp.Or(input.Node.Type, ir.I64.Type()))
	}
	return types
}

func newPicture(program *ir.Program, g *ir.Graph, sizes map[string]int64, width int) *Picture {
	steps := panelsOf(program, g)
	t := newTracer(steps, width)
	p := &Picture{panels: abridged(steps)}
	p.fault = t.fill(p.panels)
	p.note(len(sizes) > 0, "Drawn for "+refute.SizesString(sizes)+". Choose others with --shape or --set.")
	p.explainSteps(steps, len(t.sources))

	laws := slices.DeleteFunc(slices.Clone(g.Laws), func(law ir.Law) bool { return len(law.Variables) > maxVariables })
	laws = laws[:min(len(laws), maxPanels)]
	for _, law := range laws {
		p.panels = append(p.panels, t.lawPanel(law))
	}
	p.note(len(laws) > 0, "A claim that compares shows its left side. "+failsLabel+" marks where one fails. Only tlc compile proves it.")
	p.note(len(laws) < len(g.Laws), "Some claims are left out.")
	return p
}

func (p *Picture) note(applies bool, text string) {
	if applies {
		p.notes = append(p.notes, text)
	}
}

// explainSteps adds the notes on how to read the panels of tensors.
func (p *Picture) explainSteps(steps []*panel, sources int) {
	shows := func(match func(cell) bool) bool {
		return slices.ContainsFunc(p.panels, func(p *panel) bool { return slices.ContainsFunc(p.cells, match) })
	}
	isCropped := func(c cell) bool { return slices.Contains(c.colours, grey) }
	isConstant := func(c cell) bool { return c.label == constantLabel }
	isMadeUp := func(p *panel) bool { return p.isTable && p.isInput() }

	p.note(sources == 1, "A cell shows its element's row-major position in the input.")
	p.note(sources > 1, "A cell shows its element's source as a letter, and its row-major position there.")
	p.note(slices.ContainsFunc(steps, (*panel).splits), "A bitcast to a narrower type is a new source, of the pieces in order from the lowest bits.")
	p.note(slices.ContainsFunc(steps, (*panel).computes), "After an elementwise step, a cell shows the elements that it is computed from.")
	p.note(shows(isCropped), "Some cells come from a part of their source that is cropped; in colour, they are grey.")
	p.note(shows(isConstant), constantLabel+" is a constant, such as padding.")
	p.note(slices.ContainsFunc(steps, isMadeUp), "The indices in an input are examples.")
	if p.fault != nil {
		p.note(true, faultLabel+" has no element: "+printable(p.fault.Error())+".")
	}
}
