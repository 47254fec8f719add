package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/tlc/tlc"
)

type verifyCommand struct {
	Args []string `arg:"" optional:"" name:"program certificate" predictor:"file" help:"A .tl file, and a file from tlc compile --certificate."`
	programFlags
	shapeFlags
}

func (verifyCommand) Help() string {
	return `The goals are stated from the program, and the checker alone replays the certificate. Give the shapes and params that it was made with.

Example:

	tlc verify examples/patches.tl proof.json`
}

func (c verifyCommand) Run() error {
	program, rest, err := c.load(c.Args)
	if err != nil {
		return err
	} else if len(rest) == 0 {
		return errors.New("the certificate is missing: name it after the program")
	}
	specs, err := c.specsAlone(program, rest[1:])
	if err != nil {
		return err
	}
	file, err := os.Open(rest[0])
	if err != nil {
		return err
	}
	defer file.Close()
	if err := program.Verify(file, specs...); errors.Is(err, tlc.ErrRejected) {
		fmt.Fprintf(os.Stderr, "tlc: %s: %v\n", rest[0], err)
		return refuted
	} else if err != nil {
		return err
	}
	_, err = fmt.Printf("%s proves every claim of the program\n", rest[0])
	return err
}
