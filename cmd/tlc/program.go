package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/catalog"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// programFlags belong to every command that takes a program. Since -e may stand for PROGRAM, such a
// command has one list of arguments, and passes it to load.
type programFlags struct {
	Steps []string `short:"e" sep:"none" placeholder:"STEPS" help:"In place of PROGRAM: input x output y = x |> STEPS."`
	Set   []string `sep:"none" placeholder:"NAME=N" help:"Give a param a value."`
}

// load returns the program, and the arguments that follow it.
func (f programFlags) load(args []string) (*tlc.Program, []string, error) {
	programs, rest, err := f.loadSeveral(1, args)
	if err != nil {
		return nil, nil, err
	}
	return programs[0], rest, nil
}

// loadSeveral returns n programs, those from files before those from -e, and the other arguments.
func (f programFlags) loadSeveral(n int, args []string) ([]*tlc.Program, []string, error) {
	files := n - len(f.Steps)
	if files < 0 {
		return nil, nil, fmt.Errorf("-e is given %d times; join steps with |>", len(f.Steps))
	} else if len(args) < files {
		return nil, nil, errors.New("a program is missing: name a .tl file, or give -e 'STEPS'")
	}
	programs := make([]*tlc.Program, n)
	for i := range programs {
		var err error
		switch {
		case i >= files:
			programs[i], err = tlc.ParseSteps(f.Steps[i-files])
		case strings.HasSuffix(args[i], ".npy") || catalog.FormatOf(args[i]) != catalog.NPY:
			err = fmt.Errorf("%s holds tensors, but the program comes first: name a .tl file, or give -e 'STEPS'", args[i])
		default:
			programs[i], err = tlc.ParseFile(args[i])
		}
		if err != nil {
			return nil, nil, err
		}
	}
	for _, setting := range f.Set {
		if err := set(programs, setting); err != nil {
			return nil, nil, fmt.Errorf("--set %s: %w", setting, err)
		}
	}
	return programs, args[files:], nil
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
		if changed, err := program.Set(strings.TrimSpace(name), value); err == nil {
			programs[i], accepted = changed, true
		} else {
			refusal = cmp.Or(refusal, err)
		}
	}
	if accepted {
		return nil
	}
	return refusal
}

// shapeFlags belong to the commands that take shapes in place of files.
type shapeFlags struct {
	Shape []string `sep:"none" placeholder:"[NAME=]2,3,4" help:"The shape of an input. Also f32[2,3], and [] for rank 0."`
}

// specs returns what --shape says of each input, or nil. A spec's type is zero if none is given.
func (f shapeFlags) specs(program *tlc.Program) ([]*tensor.Spec, error) {
	names := program.Inputs()
	specs := make([]*tensor.Spec, len(names))
	var unnamed []*tensor.Spec
	for _, text := range f.Shape {
		name, shape, named := strings.Cut(text, "=")
		if !named {
			shape = text
		}
		spec, err := parseSpec(shape)
		switch n := slices.Index(names, strings.TrimSpace(name)); {
		case err != nil:
			return nil, fmt.Errorf("--shape %s: %w", text, err)
		case !named:
			unnamed = append(unnamed, spec)
		case n < 0:
			return nil, fmt.Errorf("--shape %s: the program has no input %s; its inputs are [%s]", text, name, strings.Join(names, ", "))
		case specs[n] != nil:
			return nil, fmt.Errorf("--shape %s: input %s has a shape already", text, name)
		default:
			specs[n] = spec
		}
	}
	for _, spec := range unnamed {
		n := slices.Index(specs, nil)
		if n < 0 {
			return nil, fmt.Errorf("there are more shapes than inputs, which are [%s]", strings.Join(names, ", "))
		}
		specs[n] = spec
	}
	return specs, nil
}

// parseSpec reads 2,3 and f32[2,3], and also 2x3 and (2, 3) as other tools print them.
func parseSpec(text string) (*tensor.Spec, error) {
	spec := &tensor.Spec{Shape: []int{}}
	sizes := strings.TrimSpace(text)
	if parts := regexp.MustCompile(`^(\w*)\s*(?:\[(.*)\]|\((.*)\))$`).FindStringSubmatch(sizes); parts != nil {
		if scalar, ok := ir.ScalarNamed(parts[1]); ok {
			spec.Type = scalar.Type()
		} else if parts[1] != "" {
			return nil, fmt.Errorf("%s is not an element type; write one such as u8, i64, bf16 or f32", parts[1])
		}
		if sizes = strings.TrimSpace(parts[2] + parts[3]); sizes == "" {
			return spec, nil
		}
	}
	for _, word := range regexp.MustCompile(`\s*[,xX×]\s*|\s+`).Split(strings.TrimSuffix(sizes, ","), -1) {
		size, err := strconv.Atoi(word)
		if errors.Is(err, strconv.ErrRange) {
			return nil, fmt.Errorf("the size %s is too large", word)
		} else if err != nil || size < 0 {
			return nil, errors.New("write sizes of 0 or more, as in 2,3,4 or f32[2,3], or [] for rank 0")
		}
		spec.Shape = append(spec.Shape, size)
	}
	return spec, nil
}
