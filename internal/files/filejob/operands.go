package filejob

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"github.com/tlc/tlc/internal/files/catalog"
)

// An operand is [NAME=]FILE[:TENSOR].
type operand struct {
	text, path, tensor string
	picks              bool // it has a TENSOR
}

// isWholeArchive reports whether the operand leaves it to names which tensors are meant.
func (o *operand) isWholeArchive() bool {
	return !o.picks && catalog.FormatOf(o.path) != catalog.NPY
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
			rest, unnamed = text, append(unnamed, o)
		case named[n] != nil:
			return nil, nil, fmt.Errorf("%s %s is given twice: %s and %s", kind, name, named[n].text, text)
		default:
			named[n] = o
		}
		if o.path, o.tensor, o.picks = catalog.CutTensor(rest); o.path == "" {
			return nil, nil, fmt.Errorf("the %s %q has no file name", kind, text)
		}
	}
	return named, unnamed, nil
}

// fill puts operands into the empty places that eligible accepts, in order, and returns the rest.
func fill(places, operands []*operand, eligible func(n int) bool) []*operand {
	for n := range places {
		if places[n] == nil && len(operands) > 0 && eligible(n) {
			places[n], operands = operands[0], operands[1:]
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
func matchOutputs(names, texts []string) ([]*operand, error) {
	places, unnamed, err := parseOperands("output", names, texts)
	if err != nil {
		return nil, err
	}
	if len(unnamed) == 1 && unnamed[0].isWholeArchive() && slices.Contains(places, nil) {
		fill(places, slices.Repeat(unnamed, len(names)), anyPlace)
	} else if rest := fill(places, unnamed, anyPlace); len(rest) > 0 {
		return nil, surplus("output", names, rest[0])
	}
	for n, name := range names {
		if places[n] == nil {
			return nil, fmt.Errorf("output %s has no file: add -o %s=FILE, or give one -o archive for all outputs", name, name)
		}
		if own := *places[n]; !own.picks {
			own.tensor, places[n] = name, &own
		}
	}
	return places, nil
}

// Inputs opens the tensor that each of a program's inputs is given.
func Inputs(ctx context.Context, files *catalog.Catalog, names, operands []string) ([]*catalog.Tensor, error) {
	places, unnamed, err := parseOperands("input", names, operands)
	if err != nil {
		return nil, err
	}
	m := matching{names: names, files: map[*operand]*catalog.File{}}
	// Pipes are read in the order of the command line, which is the order their writers expect.
	for _, text := range operands {
		for _, o := range slices.Concat(places, unnamed) {
			if o != nil && o.text == text {
				if m.files[o], err = files.Open(ctx, o.path); err != nil {
					return nil, m.explainMissing(o, err)
				}
			}
		}
	}
	if err := m.place(places, unnamed); err != nil {
		return nil, err
	}
	tensors := make([]*catalog.Tensor, len(names))
	for n, name := range names {
		if tensors[n], err = m.pick(places[n], name); err != nil {
			return nil, err
		}
		if err := tensors[n].Usable(); err != nil {
			return nil, err
		}
	}
	return tensors, nil
}

// A matching pairs a program's inputs with open files.
type matching struct {
	names []string
	files map[*operand]*catalog.File
}

// explainMissing adds to the error for a file that does not exist that it may be a mistyped NAME=.
func (m matching) explainMissing(o *operand, err error) error {
	name, _, found := strings.Cut(o.path, "=")
	isName := !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	if found && isName && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; %s is not an input's name either: %s", err, name, declared("input", m.names))
	}
	return err
}

// place gives every input an operand: single tensors go by order, and whole archives by name.
func (m matching) place(places, unnamed []*operand) error {
	var singles, archives []*operand
	for _, o := range unnamed {
		if o.isWholeArchive() {
			archives = append(archives, o)
		} else {
			singles = append(singles, o)
		}
	}
	holders := func(n int) []*operand {
		return slices.DeleteFunc(slices.Clone(archives), func(o *operand) bool { return m.files[o].Find(m.names[n]) == nil })
	}
	// Single tensors go to the inputs that no archive has, unless there are more of them than that.
	trial := slices.Clone(places)
	if len(fill(trial, singles, func(n int) bool { return len(holders(n)) == 0 })) == 0 {
		copy(places, trial)
	} else if rest := fill(places, singles, anyPlace); len(rest) > 0 {
		return surplus("input", m.names, rest[0])
	}
	for n, name := range m.names {
		if found := holders(n); places[n] == nil && len(found) > 1 {
			return fmt.Errorf("both %s and %s have a tensor %s; choose with %s=FILE", found[0].text, found[1].text, name, name)
		} else if places[n] == nil && len(found) == 1 {
			places[n] = found[0]
		}
	}
	// An archive that supplies nothing by name goes by order, for the sake of its only tensor.
	idle := slices.DeleteFunc(slices.Clone(archives), func(o *operand) bool { return slices.Contains(places, o) })
	if rest := fill(places, idle, anyPlace); len(rest) > 0 {
		return surplus("input", m.names, rest[0])
	}
	if n := slices.Index(places, nil); n >= 0 && len(archives) > 0 {
		return m.absent(archives[0], m.names[n])
	} else if n >= 0 {
		return fmt.Errorf("input %s has no file: add %s=FILE", m.names[n], m.names[n])
	}
	return nil
}

func (m matching) pick(o *operand, input string) (*catalog.Tensor, error) {
	file := m.files[o]
	if o.picks {
		return file.Pick(o.tensor)
	}
	if t := file.Find(input); t != nil {
		return t, nil
	}
	if len(file.Tensors) == 1 {
		return file.Tensors[0], nil
	}
	return nil, m.absent(o, input)
}

func (m matching) absent(archive *operand, input string) error {
	_, err := m.files[archive].Pick(input)
	return fmt.Errorf("%w\nchoose one with %s=%s:TENSOR", err, input, archive.path)
}
