package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/tlc/tlc"
)

type verifyCommand struct {
	Args []string `arg:"" optional:"" name:"program certificate" help:"A .tl file, and a file from tlc compile --certificate."`
	programFlags
	shapeFlags
	indexTypeFlag
}

func (verifyCommand) Help() string {
	return `The goals are stated from the program, and the checker replays the certificate. Give the shapes, params and assumptions that it was made with.

Example:

	tlc verify examples/patches.tl proof.json`
}

func (c verifyCommand) Run(ctx context.Context) error {
	last := len(c.Args) - 1
	if last < 0 && len(c.Steps) == 0 {
		return errNoProgram
	}
	if last < 0 || last+len(c.Steps) < 1 {
		return errors.New("the certificate is missing: name it after the program")
	}
	program, specs, err := c.loadShaped(c.programFlags, c.Args[:last])
	if err != nil {
		return err
	}
	program, err = c.addTo(program)
	if err != nil {
		return err
	}

	path := c.Args[last]
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	report, err := program.VerifyContext(ctx, file, specs...)
	if errors.Is(err, tlc.ErrRejected) {
		fmt.Fprintf(os.Stderr, "tlc: %s: %v\n", path, err)
		return refuted
	}
	if err != nil {
		return err
	}
	_, err = fmt.Printf("%s proves every claim of the program\n%s\n", path, report.Summary())
	return err
}
