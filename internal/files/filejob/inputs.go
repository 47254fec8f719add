package filejob

import (
	"context"
	"fmt"
	"slices"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
)

// An Opener lists files: a [Session], or a catalog for a command that writes nothing.
type Opener interface {
	Open(ctx context.Context, path string) (*catalog.File, error)
}

// OpenInputs opens the tensor that each of a program's inputs is given. The operands and shapes are as in a [Job].
func OpenInputs(ctx context.Context, files Opener, program *tlc.Program, operands, shapes []string) ([]*catalog.Tensor, error) {
	names := program.Inputs()
	places, unnamed, err := parseOperands("input", names, operands)
	if err != nil {
		return nil, err
	}
	m := matching{names: names, files: map[*operand]*catalog.File{}}

	// Pipes are read in the order of the command line, which is the order their writers expect.
	all := slices.Concat(places, unnamed)
	for _, text := range operands {
		for _, o := range all {
			if o == nil || o.text != text {
				continue
			}
			m.files[o], err = files.Open(ctx, o.path)
			if err != nil {
				return nil, m.explainMissing(o, err)
			}
		}
	}

	if err := m.place(places, unnamed); err != nil {
		return nil, err
	}
	tensors := make([]*catalog.Tensor, len(names))
	for n, name := range names {
		tensors[n], err = m.pick(places[n], name)
		if err != nil {
			return nil, err
		}
		if err := tensors[n].Usable(); err != nil {
			return nil, err
		}
	}
	return tensors, shapeBareInputs(program, tensors, shapes)
}

// A matching pairs a program's inputs with open files.
type matching struct {
	names []string
	files map[*operand]*catalog.File
}

// explainMissing adds to the error for a file that does not exist that it may be a mistyped NAME=.
func (m matching) explainMissing(o *operand, err error) error {
	if name := o.mistypedName(); name != "" {
		return fmt.Errorf("%w; %s is not an input's name either: %s", err, name, declared("input", m.names))
	}
	return err
}

// isWholeArchive reports whether an operand leaves it to names which tensors are meant.
func (m matching) isWholeArchive(o *operand) bool {
	tensors := m.files[o].Tensors
	isOneArray := len(tensors) == 1 && tensors[0].Name == ""
	return !o.picks && !isOneArray
}

// place gives every input an operand: single tensors go by order, and whole archives by name.
func (m matching) place(places, unnamed []*operand) error {
	var singles, archives []*operand
	for _, o := range unnamed {
		if m.isWholeArchive(o) {
			archives = append(archives, o)
		} else {
			singles = append(singles, o)
		}
	}
	holders := make([][]*operand, len(m.names))
	for n, name := range m.names {
		holders[n] = slices.DeleteFunc(slices.Clone(archives), func(o *operand) bool { return m.files[o].Find(name) == nil })
	}

	// Single tensors go to the inputs that no archive has, unless there are more of them than that.
	inNoArchive := func(n int) bool { return len(holders[n]) == 0 }
	eligible := inNoArchive
	if len(fill(slices.Clone(places), singles, inNoArchive)) > 0 {
		eligible = anyPlace
	}
	if rest := fill(places, singles, eligible); len(rest) > 0 {
		return surplus("input", m.names, rest[0])
	}

	// Each other input takes the archive that has its name.
	for n, name := range m.names {
		if places[n] != nil || inNoArchive(n) {
			continue
		}
		if len(holders[n]) > 1 {
			return fmt.Errorf("both %s and %s have a tensor %s; choose with %[3]s=FILE", holders[n][0].text, holders[n][1].text, name)
		}
		places[n] = holders[n][0]
	}

	// An archive that supplies nothing by name goes by order, for the sake of its only tensor.
	idle := slices.DeleteFunc(slices.Clone(archives), func(o *operand) bool { return slices.Contains(places, o) })
	if rest := fill(places, idle, anyPlace); len(rest) > 0 {
		return surplus("input", m.names, rest[0])
	}

	switch empty := slices.Index(places, nil); {
	case empty < 0:
		return nil
	case len(archives) > 0:
		return m.absent(archives[0], m.names[empty])
	default:
		return fmt.Errorf("input %s has no file: add %[1]s=FILE", m.names[empty])
	}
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
