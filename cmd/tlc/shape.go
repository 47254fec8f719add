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
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/tensor"
)

// shapeFlags belong to the commands that take shapes in place of files.
type shapeFlags struct {
	Shape []string `sep:"none" placeholder:"[NAME=]2,3,4" help:"The shape of an input. Also f32[2,3], [] for rank 0, and open sizes, as in h,2*w."`
}

// A shape is the value of one --shape.
type shape struct {
	flag  string
	input string // empty if it goes by order
	text  string
	spec  *tensor.Spec // nil unless it is plain numbers; its type is zero if none is given
	sizes []string     // the names in it
}

// loadShaped returns the program of a command that has no other arguments, and its shapes.
func (f shapeFlags) loadShaped(flags programFlags, args []string) (*tlc.Program, []*tensor.Spec, error) {
	programs, specs, err := f.loadAllShaped(flags, 1, args)
	if err != nil {
		return nil, nil, err
	}
	return programs[0], specs, nil
}

// loadAllShaped returns n programs, which must use up the arguments, and a spec or nil for each input
// of the first. A shape with open sizes is given to that program itself.
func (f shapeFlags) loadAllShaped(flags programFlags, n int, args []string) ([]*tlc.Program, []*tensor.Spec, error) {
	var shapes []shape
	var sizes []string
	for _, flag := range f.Shape {
		parsed, err := parseShape(flag)
		if err != nil {
			return nil, nil, fmt.Errorf("--shape %s: %w", flag, err)
		}
		shapes = append(shapes, parsed)
		sizes = append(sizes, parsed.sizes...)
	}

	programs, rest, err := flags.parseSeveral(n, args, withoutRepeats(sizes))
	if err != nil {
		return nil, nil, err
	}
	if len(rest) > 0 {
		return nil, nil, fmt.Errorf("unexpected argument %s; this command takes shapes, as in --shape 2,3, and no tensor files", rest[0])
	}

	names := programs[0].Inputs()
	matched, err := matchShapes(shapes, names)
	if err != nil {
		return nil, nil, err
	}
	specs := make([]*tensor.Spec, len(names))
	for i, s := range matched {
		switch {
		case s == nil:
		case s.spec != nil:
			specs[i] = s.spec
		default:
			programs[0], err = programs[0].WithShape(names[i], s.text)
			if err != nil {
				return nil, nil, err
			}
		}
	}
	return programs, specs, flags.apply(programs)
}

func withoutRepeats(names []string) (distinct []string) {
	for _, name := range names {
		if !slices.Contains(distinct, name) {
			distinct = append(distinct, name)
		}
	}
	return distinct
}

// matchShapes returns the shape of each input, or nil. Shapes go by name, and the rest in order.
func matchShapes(shapes []shape, inputs []string) ([]*shape, error) {
	matched := make([]*shape, len(inputs))
	for _, s := range shapes {
		switch n := slices.Index(inputs, s.input); {
		case s.input == "":
		case n < 0:
			return nil, fmt.Errorf("--shape %s: the program has no input %s; its inputs are [%s]", s.flag, s.input, strings.Join(inputs, ", "))
		case matched[n] != nil:
			return nil, fmt.Errorf("--shape %s: input %s has a shape already", s.flag, s.input)
		default:
			matched[n] = &s
		}
	}
	for _, s := range shapes {
		if s.input != "" {
			continue
		}
		n := slices.Index(matched, nil)
		if n < 0 {
			return nil, fmt.Errorf("there are more shapes than inputs, which are [%s]", strings.Join(inputs, ", "))
		}
		matched[n] = &s
	}
	return matched, nil
}

var errNotNumbers = errors.New("write sizes of 0 or more, as in 2,3,4, f32[2,3] or h,2*w, or [] for rank 0")

func parseShape(flag string) (shape, error) {
	s := shape{flag: flag, text: flag}
	if input, text, named := strings.Cut(flag, "="); named {
		s.input = strings.TrimSpace(input)
		s.text = text
	}
	var err error
	s.spec, err = parseSpec(s.text)
	if !errors.Is(err, errNotNumbers) {
		return s, err
	}

	// What is not plain numbers is in the language's own syntax, and must not be a negative number.
	_, sizes, err := parser.ParseShape("--shape", s.text)
	if placed, ok := errors.AsType[*ir.Error](err); ok {
		return s, fmt.Errorf("%s; %w", placed.Message, errNotNumbers)
	}
	isNegative := func(size *ir.Expr) bool {
		value, err := size.Eval(ir.Env{})
		return err == nil && value.Sign() < 0
	}
	if len(sizes) == 0 || slices.ContainsFunc(sizes, isNegative) {
		return s, errNotNumbers
	}
	ir.Walk(func(e *ir.Expr) {
		if e.Op == ir.Name {
			s.sizes = append(s.sizes, e.Name)
		}
	}, sizes...)
	return s, err
}

// parseSpec reads 2,3 and f32[2,3], and also 2x3 and (2, 3) as other tools print them.
func parseSpec(text string) (*tensor.Spec, error) {
	spec := &tensor.Spec{Shape: []int{}}
	sizes := strings.TrimSpace(text)
	if parts := regexp.MustCompile(`^(\w*)\s*(?:\[(.*)\]|\((.*)\))$`).FindStringSubmatch(sizes); parts != nil {
		scalar, named := ir.ScalarNamed(parts[1])
		if !named && parts[1] != "" {
			return nil, errNotNumbers
		}
		spec.Type = scalar.Type()
		sizes = strings.TrimSpace(parts[2] + parts[3])
		if sizes == "" {
			return spec, nil
		}
	}

	for _, word := range regexp.MustCompile(`\s*[,xX×]\s*|\s+`).Split(strings.TrimSuffix(sizes, ","), -1) {
		size, err := strconv.Atoi(word)
		if errors.Is(err, strconv.ErrRange) {
			return nil, fmt.Errorf("the size %s is too large", word)
		}
		if err != nil || size < 0 {
			return nil, errNotNumbers
		}
		spec.Shape = append(spec.Shape, size)
	}
	return spec, nil
}
