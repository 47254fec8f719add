package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
)

// programFlags belong to every command that takes a program. Since -e may stand for PROGRAM, such a
// command has one list of arguments, and passes it to load.
type programFlags struct {
	Steps  []string `short:"e" sep:"none" placeholder:"STEPS" help:"In place of PROGRAM: input x output y = x |> STEPS."`
	Set    []string `sep:"none" placeholder:"NAME=N" help:"Give a param or a size a value."`
	Assume []string `sep:"none" placeholder:"CONDITION" help:"A condition on sizes, such as 'n % 8 == 0'. Claims may rely on it, and a run checks it."`
}

var errNoProgram = errors.New("a program is missing: name a .tl file, or give -e 'STEPS'")

// load returns the program, and the arguments that follow it.
func (f programFlags) load(args []string) (*tlc.Program, []string, error) {
	programs, rest, err := f.parseSeveral(1, args, nil)
	if err != nil {
		return nil, nil, err
	}
	if err := f.apply(programs); err != nil {
		return nil, nil, err
	}
	return programs[0], rest, nil
}

// parseSeveral returns n programs, those from files before those from -e, and the other arguments.
// Steps may use some open sizes.
func (f programFlags) parseSeveral(n int, args, sizes []string) ([]*tlc.Program, []string, error) {
	files := n - len(f.Steps)
	if files < 0 {
		return nil, nil, fmt.Errorf("-e is given %d times; join steps with |>", len(f.Steps))
	}
	if len(args) < files {
		return nil, nil, errNoProgram
	}
	programs := make([]*tlc.Program, n)
	for i := range programs {
		var err error
		switch {
		case i >= files:
			programs[i], err = tlc.ParseSteps(f.Steps[i-files], sizes...)
		case catalog.IsTensorFile(args[i]):
			err = fmt.Errorf("%s holds tensors, but the program comes first: name a .tl file, or give -e 'STEPS'", args[i])
		default:
			programs[i], err = tlc.ParseFile(args[i])
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return programs, args[files:], nil
}

// apply gives the programs their settings, and the first the assumptions, which in equiv narrow both.
func (f programFlags) apply(programs []*tlc.Program) (err error) {
	for _, setting := range f.Set {
		if err := set(programs, setting); err != nil {
			return fmt.Errorf("--set %s: %w", setting, err)
		}
	}
	for _, condition := range f.Assume {
		programs[0], err = programs[0].Assume(condition)
		if err != nil {
			return err
		}
	}
	return nil
}

// set overrides a param in each program that has it. One must.
func set(programs []*tlc.Program, setting string) error {
	name, number, found := strings.Cut(setting, "=")
	if !found {
		return errors.New("write NAME=N")
	}
	value, err := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	if err != nil {
		return errors.New("the value must be a whole number that fits 64 bits")
	}
	var refusal error
	accepted := false
	for i, program := range programs {
		changed, err := program.Set(strings.TrimSpace(name), value)
		if err != nil {
			refusal = cmp.Or(refusal, err)
			continue
		}
		programs[i] = changed
		accepted = true
	}
	if accepted {
		return nil
	}
	return refusal
}
