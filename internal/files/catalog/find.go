package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Select opens FILE or FILE:TENSOR, and returns the tensors that it means. They are single if it
// means one whatever that is called, and not a set of names.
func (c *Catalog) Select(ctx context.Context, operand string) (file *File, tensors []*Tensor, single bool, err error) {
	path, name, picks := CutTensor(operand)
	file, err = c.Open(ctx, path)
	if err != nil {
		return nil, nil, false, err
	}
	if !picks {
		return file, file.Tensors, len(file.Tensors) == 1 && file.Tensors[0].Name == "", nil
	}
	t, err := file.Pick(name)
	return file, []*Tensor{t}, true, err
}

// Find returns the tensor with a name, or nil.
func (f *File) Find(name string) *Tensor { return f.byName[name] }

// Pick is Find for a tensor that must be there.
func (f *File) Pick(name string) (*Tensor, error) {
	if t := f.Find(name); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("%s has no tensor %q; %s", f.Label, name, f.Near(name))
}

const (
	maxNear = 5
	// maxCompared bounds the work on a name of absurd length.
	maxCompared = 256
)

// Near returns a clause that names the tensors whose names are most like a name or a pattern.
func (f *File) Near(pattern string) string {
	names := make([]string, len(f.Tensors))
	for n, t := range f.Tensors {
		names[n] = t.Name
	}
	return Nearest(pattern, names)
}

// Nearest is [File.Near] for any names of tensors.
func Nearest(pattern string, names []string) string {
	if len(names) == 0 {
		return "it has no tensors"
	}
	pattern = strings.ReplaceAll(folded(pattern), "*", "")
	misses := make(map[string]int, len(names))
	for _, name := range names {
		// What a name has beyond the pattern's length is free, as if a star stood for it.
		compared := folded(name)
		misses[name] = levenshtein.ComputeDistance(pattern, compared) - max(len(compared)-len(pattern), 0)
	}
	nearest := slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return cmp.Compare(misses[a], misses[b]) })
	nearest = nearest[:min(len(nearest), maxNear)]
	for n, name := range nearest {
		nearest[n] = Printable(name)
	}
	if len(names) <= maxNear {
		return "it has " + strings.Join(nearest, ", ")
	}
	return fmt.Sprintf("the nearest of its %d names are %s", len(names), strings.Join(nearest, ", "))
}

func folded(name string) string { return strings.ToLower(name[:min(len(name), maxCompared)]) }

// Printable quotes text from a file if it is empty, or if a terminal would not show it as it is.
func Printable(text string) string {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(text)
	}
	return text
}
