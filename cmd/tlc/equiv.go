package main

import (
	"bytes"
	"cmp"

	"github.com/tlc/tlc"
)

type equivCommand struct {
	Args []string `arg:"" optional:"" name:"program" predictor:"file" help:"Two .tl files, less one for each -e."`
	programFlags
	shapeFlags
	JSON bool `help:"Print the report as JSON."`
}

func (equivCommand) Help() string {
	return `Inputs and outputs are paired by position, and the requirements of both programs are assumed.

Examples:

	tlc equiv old.tl new.tl
	tlc equiv -e 'flip() |> flatten()' -e 'flatten() |> flip(0)' --shape 1000,2000,3`
}

func (c equivCommand) Run() error {
	programs, rest, err := c.loadSeveral(2, c.Args)
	if err != nil {
		return err
	}
	specs, err := c.specsAlone(programs[0], rest)
	if err != nil {
		return err
	}
	report, err := tlc.Equiv(programs[0], programs[1], specs...)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := writeReport(report, &text, c.JSON); err != nil {
		return err
	}
	return cmp.Or(deliver("", &text), verdictStatus(report))
}
