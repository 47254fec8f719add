package main

import (
	"bytes"
	"cmp"
	"context"

	"github.com/tlc/tlc"
)

type equivCommand struct {
	Args []string `arg:"" optional:"" name:"program" help:"Two .tl files, less one for each -e."`
	programFlags
	shapeFlags
	JSON bool `help:"Print the report as JSON."`
}

func (equivCommand) Help() string {
	return `Inputs and outputs are paired by position. The programs must also accept the same sizes; --assume and --shape narrow both.

Examples:

	tlc equiv old.tl new.tl
	tlc equiv -e 'flip() |> flatten()' -e 'flatten() |> flip(0)' --shape h,w,3
	tlc equiv square.tl transpose.tl --assume 'h == w'`
}

func (c equivCommand) Run(ctx context.Context) error {
	programs, specs, err := c.loadAllShaped(c.programFlags, 2, c.Args)
	if err != nil {
		return err
	}
	report, err := tlc.EquivContext(ctx, programs[0], programs[1], specs...)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := writeReport(report, &text, c.JSON); err != nil {
		return err
	}
	return cmp.Or(deliver("", &text), verdictStatus(report))
}
