// Package draw shows where each element of a program goes, as one grid for each step.
//
// It picks sizes (sizes.go), the steps to show (panels.go) and the part of each that fits (grid.go).
// The reference evaluator then traces each visible cell (cells.go), so no tensor is ever built.
package draw

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/ir"
)

// A Picture is a program's panels, in the order of its steps, and the notes that explain them.
type Picture struct {
	panels []*panel
	notes  []string
	fault  error // the first cell that has no element
}

// New draws a program with grids of at most about width characters.
func New(program *ir.Program, subject certify.Subject, width int) (*Picture, error) {
	choices, err := chooseSizes(subject)
	if err != nil {
		return nil, err
	}
	// A requirement may be only that a pull stays in range, and a computed table needs a type. So
	// the first picture without a fault wins.
	var first *Picture
	var refusal error
	for _, standIn := range []ir.Type{{}, ir.I64.Type()} {
		for _, sizes := range choices {
			graphs, err := subject.At(sizes, standIn)
			if err != nil {
				refusal = cmp.Or(refusal, err)
				continue
			}
			picture := newPicture(program, graphs[0], sizes, width)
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

func newPicture(program *ir.Program, g *ir.Graph, sizes map[string]int64, width int) *Picture {
	all := panelsOf(program, g)
	t := newTracer(all, width)
	p := &Picture{panels: abridged(all)}
	p.fault = t.fill(p.panels)

	note := func(applies bool, text string) {
		if applies {
			p.notes = append(p.notes, text)
		}
	}
	shows := func(match func(cell) bool) bool {
		return slices.ContainsFunc(p.panels, func(p *panel) bool { return slices.ContainsFunc(p.cells, match) })
	}
	note(len(sizes) > 0, "Drawn for "+certify.SizesString(sizes)+". Choose others with --shape or --set.")
	note(len(t.sources) == 1, "A cell shows its element's row-major position in the input.")
	note(len(t.sources) > 1, "A cell shows its element's source as a letter, and its row-major position there.")
	note(slices.ContainsFunc(all, (*panel).computes), "After an elementwise step, a cell shows the elements that it is computed from.")
	note(shows(func(c cell) bool { return slices.Contains(c.colours, grey) }), "Some cells come from a part of their source that is cropped; in colour, they are grey.")
	note(shows(func(c cell) bool { return c.label == constantLabel }), constantLabel+" is a constant, such as padding.")
	note(slices.ContainsFunc(all, func(p *panel) bool { return p.isTable && p.isInput() }), "The indices in an input are examples.")
	if p.fault != nil {
		note(true, faultLabel+" has no element: "+printable(p.fault.Error())+".")
	}
	return p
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
