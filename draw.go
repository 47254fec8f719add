package tlc

import (
	"cmp"
	"io"

	"github.com/tlc/tlc/internal/render/draw"
	"github.com/tlc/tlc/tensor"
)

// DrawOptions say what a picture is for. The zero value gives plain text, 100 characters wide.
type DrawOptions struct {
	SVG     bool // an SVG file, for which the other options do not count
	Width   int  // of the terminal, in characters
	Colours int  // how many the terminal has; fewer than 256 count as none
}

// Draw shows where each element goes, with a grid for each step. inputs is as for [Program.Compile].
// Open sizes get small values, and large tensors are cropped; the picture says so.
func (p *Program) Draw(w io.Writer, o DrawOptions, inputs ...*tensor.Spec) error {
	subject, err := p.subject(inputs)
	if err != nil {
		return err
	}
	width, palette := cmp.Or(max(o.Width, 0), 100), draw.NoColour
	if o.Colours > 256 {
		palette = draw.TrueColour
	} else if o.Colours == 256 {
		palette = draw.Indexed
	}
	render := func(p *draw.Picture) string { return p.Text(palette) }
	if o.SVG {
		width, render = draw.SVGWidth, (*draw.Picture).SVG
	}
	picture, err := draw.New(p.syntax, subject, width)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, render(picture))
	return err
}
