package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/tlc/tlc"
)

type drawCommand struct {
	Args []string `arg:"" optional:"" name:"program" help:"A .tl file."`
	programFlags
	shapeFlags
	Output string `short:"o" placeholder:"FILE.svg" help:"Write SVG in place of text; - is standard output."`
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
	program, specs, err := c.loadShaped(c.programFlags, c.Args)
	if err != nil {
		return err
	}
	options := screen()
	options.SVG = c.Output != ""
	var text bytes.Buffer
	if err := program.Draw(&text, options, specs...); err != nil {
		return err
	}
	return deliver(c.Output, &text, c.Args...)
}

// screen describes standard output.
func screen() tlc.DrawOptions {
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	switch {
	case err != nil:
		return tlc.DrawOptions{}
	case os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb":
		return tlc.DrawOptions{Width: width}
	case slices.Contains([]string{"truecolor", "24bit"}, os.Getenv("COLORTERM")):
		return tlc.DrawOptions{Width: width, Colours: 1 << 24}
	}
	return tlc.DrawOptions{Width: width, Colours: 256}
}
