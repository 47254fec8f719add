package main

import (
	"fmt"
	"os"
)

type invertCommand struct {
	Args []string `arg:"" optional:"" name:"program" predictor:"file" help:"A .tl file."`
	programFlags
	shapeFlags
}

func (invertCommand) Help() string {
	return `The inverse goes to standard output, and the report to standard error. Open sizes stay open; one that the shapes do not determine becomes a param, to be given with --set.

Examples:

	tlc invert examples/pixel-shuffle.tl > unshuffle.tl
	tlc invert -e 'roll(0, 1) |> permute(2, 0, 1)' --shape 4,6,3`
}

func (c invertCommand) Run() error {
	program, specs, err := c.loadShaped(c.programFlags, c.Args)
	if err != nil {
		return err
	}
	inverse, report, err := program.Invert(specs...)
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
