package main

import (
	"context"
	"fmt"
	"os"

	"github.com/alecthomas/kong"
)

type invertCommand struct {
	Args []string `arg:"" optional:"" name:"program" help:"A .tl file, or a recipe and its source."`
	programFlags
	shapeFlags
	configFlag
}

func (invertCommand) Help() string {
	return `The inverse goes to standard output, and the report to standard error. Open sizes stay open; one that the shapes do not determine becomes a param, to be given with --set.

Examples:

	tlc invert examples/pixel-shuffle.tl > unshuffle.tl
	tlc invert -e 'roll(0, 1) |> permute(2, 0, 1)' --shape 4,6,3
	tlc invert to-hf.tl model/ > from-hf.tl`
}

func (c invertCommand) Run(ctx context.Context, parsed *kong.Context) error {
	if len(c.Steps) == 0 && isRecipe(c.Args) {
		return c.invertRecipe(ctx, parsed, c.Config)
	}
	if c.Config != "" {
		return errConfigAlone
	}
	program, specs, err := c.loadShaped(c.programFlags, c.Args)
	if err != nil {
		return err
	}
	inverse, report, err := program.InvertContext(ctx, specs...)
	if err != nil {
		return err
	}
	if inverse != nil {
		if _, err := fmt.Print(inverse); err != nil {
			return err
		}
	}
	fmt.Fprintln(os.Stderr, report)
	return verdictStatus(report)
}
