package filejob

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
)

// An operand is [NAME=]FILE[:TENSOR].
type operand struct {
	text, path, tensor string
	picks              bool // it has a TENSOR
}

// mistypedName returns NAME if the operand reads as NAME=FILE, and no file or folder starts so.
func (o *operand) mistypedName() string {
	name, _, found := strings.Cut(o.path, "=")
	if !found || !lex.IsName(name) {
		return ""
	}
	first, _, _ := strings.Cut(filepath.ToSlash(o.path), "/")
	if _, err := os.Lstat(first); err == nil {
		return ""
	}
	return name
}

// parseOperands returns the operand that names each of a program's inputs or outputs, or nil, and
// the operands that name none. Only a declared name counts, so day=1/x.npy is a path.
func parseOperands(kind string, names, texts []string) (named, unnamed []*operand, err error) {
	named = make([]*operand, len(names))
	for _, text := range texts {
		o := &operand{text: text}
		name, rest, found := strings.Cut(text, "=")
		n := slices.Index(names, name)
		switch {
		case !found || n < 0:
			rest = text
			unnamed = append(unnamed, o)
		case named[n] != nil:
			return nil, nil, fmt.Errorf("%s %s is given twice: %s and %s", kind, name, named[n].text, text)
		default:
			named[n] = o
		}
		o.path, o.tensor, o.picks = catalog.CutTensor(rest)
		if o.path == "" {
			return nil, nil, fmt.Errorf("the %s %q has no file name", kind, text)
		}
	}
	return named, unnamed, nil
}

// fill puts operands into the empty places that eligible accepts, in order, and returns the rest.
func fill(places, operands []*operand, eligible func(n int) bool) []*operand {
	for n := range places {
		if places[n] == nil && len(operands) > 0 && eligible(n) {
			places[n] = operands[0]
			operands = operands[1:]
		}
	}
	return operands
}

func anyPlace(int) bool { return true }

func surplus(kind string, names []string, o *operand) error {
	return fmt.Errorf("no %s is left for %s: %s", kind, o.text, declared(kind, names))
}

func declared(kind string, names []string) string {
	switch len(names) {
	case 0:
		return fmt.Sprintf("the program has no %ss", kind)
	case 1:
		return fmt.Sprintf("the program's only %s is %s", kind, names[0])
	}
	return fmt.Sprintf("the program's %ss are %s", kind, strings.Join(names, ", "))
}

// matchOutputs returns the operand of each output, with the name that it has in an archive.
func matchOutputs(names, texts []string, isArchive func(path string) bool) ([]*operand, error) {
	places, unnamed, err := parseOperands("output", names, texts)
	if err != nil {
		return nil, err
	}
	for _, o := range unnamed {
		if name := o.mistypedName(); name != "" {
			return nil, fmt.Errorf("-o %s: %s is not an output's name: %s; for a file of that name, write ./%[1]s", o.text, name, declared("output", names))
		}
	}
	if len(unnamed) == 1 && isArchive(unnamed[0].path) && !unnamed[0].picks && slices.Contains(places, nil) {
		fill(places, slices.Repeat(unnamed, len(names)), anyPlace)
	} else if rest := fill(places, unnamed, anyPlace); len(rest) > 0 {
		return nil, surplus("output", names, rest[0])
	}
	for n, name := range names {
		if places[n] == nil {
			return nil, fmt.Errorf("output %s has no file: add -o %s=FILE, or give one -o archive for all outputs", name, name)
		}
		if own := *places[n]; !own.picks {
			own.tensor = name
			places[n] = &own
		}
	}
	return places, nil
}

// OnlyInputAndOutput returns the names in a program that a flag needs to have one input and one output.
func OnlyInputAndOutput(program *tlc.Program, flag string) (input, output string, err error) {
	syntax, _ := program.Syntax()
	inputs, outputs := syntax.Names(ir.InputStatement), syntax.Names(ir.OutputStatement)
	if len(inputs) != 1 || len(outputs) != 1 {
		return "", "", fmt.Errorf("%s needs a program with one input and one output, but %s and %s",
			flag, declared("input", inputs), declared("output", outputs))
	}
	return inputs[0], outputs[0], nil
}
