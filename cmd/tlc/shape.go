package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// shapeFlags belong to the commands that take shapes in place of files.
type shapeFlags struct {
	Shape []string `sep:"none" placeholder:"[NAME=]2,3,4" help:"The shape of an input. Also f32[2,3], and [] for rank 0."`
}

// loadShaped returns the program of a command that has no other arguments, and its shapes.
func (f shapeFlags) loadShaped(flags programFlags, args []string) (*tlc.Program, []*tensor.Spec, error) {
	program, rest, err := flags.load(args)
	if err != nil {
		return nil, nil, err
	}
	specs, err := f.specsAlone(program, rest)
	return program, specs, err
}

// specsAlone is specs, for a command that has used up its arguments.
func (f shapeFlags) specsAlone(program *tlc.Program, rest []string) ([]*tensor.Spec, error) {
	if len(rest) > 0 {
		return nil, fmt.Errorf("unexpected argument %s; this command takes shapes, as in --shape 2,3, and no tensor files", rest[0])
	}
	return f.specs(program)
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
