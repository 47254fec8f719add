package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/tlc/tlc/internal/draw"
	"github.com/tlc/tlc/internal/inside"
)

type drawCommand struct {
	Args []string `arg:"" optional:"" name:"program" predictor:"file" help:"A .tl file."`
	programFlags
	shapeFlags
	Output string `short:"o" placeholder:"FILE.svg" predictor:"file" help:"Write SVG in place of text; - is standard output."`
}

func (drawCommand) Help() string {
	return `Open sizes get small values, and a large tensor is cropped to both ends of each axis.

Examples:

	tlc draw -e 'roll(0, 1) |> permute()' --shape 3,4
	tlc draw examples/windows.tl
	tlc draw examples/patches.tl --shape 8,12,1 -o patches.svg`
}

func (c drawCommand) Run() error {
	// A device or a pipe has no extension. Any other would name a file that is not what it says.
	if extension := filepath.Ext(c.Output); extension != "" && !strings.EqualFold(extension, ".svg") {
		return fmt.Errorf("-o %s: draw writes only SVG; name a .svg file, or leave -o out for text", c.Output)
	}
	program, rest, err := c.load(c.Args)
	if err != nil {
		return err
	}
	specs, err := c.specsAlone(program, rest)
	if err != nil {
		return err
	}
	syntax, subject, err := inside.Resolve(program, specs)
	if err != nil {
		return err
	}
	width, palette := screen()
	render := func(p *draw.Picture) string { return p.Text(palette) }
	if c.Output != "" {
		width, render = draw.SVGWidth, (*draw.Picture).SVG
	}
	picture, err := draw.New(syntax, subject, width)
	if err != nil {
		return err
	}
	return deliver(c.Output, bytes.NewBufferString(render(picture)))
}

// screen returns the width and the colours of standard output.
func screen() (width int, palette draw.Palette) {
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width <= 0 {
		width = 100
	}
	switch {
	case !term.IsTerminal(int(os.Stdout.Fd())) || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb":
		return width, draw.NoColour
	case slices.Contains([]string{"truecolor", "24bit"}, os.Getenv("COLORTERM")):
		return width, draw.TrueColour
	}
	return width, draw.Indexed
}
