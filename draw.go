package tlc

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/internal/render/draw"
	"github.com/tlc/tlc/tensor"
)

// DrawOptions say what a picture is for. The zero value gives plain text, 100 characters wide.
type DrawOptions struct {
	SVG     bool // an SVG file, for which the other options do not count
	Width   int  // of the terminal, in characters
	Colours int  // how many the terminal has; fewer than 256 count as none
}

// Draw shows where each element goes, with a grid for each step, and where each "assert all" holds.
// inputs is as for [Program.Compile]. Open sizes get small values, and large tensors are cropped; the picture says so.
func (p *Program) Draw(w io.Writer, o DrawOptions, inputs ...*tensor.Spec) error {
	if w == nil {
		return errors.New("the writer is nil")
	}
	subject, err := p.subject(inputs)
	if err != nil {
		return err
	}
	picture, err := draw.New(p.syntax, subject, o.width())
	if errors.Is(err, draw.ErrNoSizes) {
		// If there are none, a proof can say which condition is at fault.
		_, contradiction := certify.Certify(context.Background(), search, subject)
		return cmp.Or(contradiction, err)
	}
	if err != nil {
		return err
	}
	if o.SVG {
		_, err = io.WriteString(w, picture.SVG())
	} else {
		_, err = io.WriteString(w, picture.Text(o.palette()))
	}
	return err
}

func (o DrawOptions) width() int {
	const usual = 100
	switch {
	case o.SVG:
		return draw.SVGWidth
	case o.Width > 0:
		return o.Width
	}
	return usual
}

func (o DrawOptions) palette() draw.Palette {
	const indexed = 256
	switch {
	case o.Colours > indexed:
		return draw.TrueColour
	case o.Colours == indexed:
		return draw.Indexed
	}
	return draw.NoColour
}
