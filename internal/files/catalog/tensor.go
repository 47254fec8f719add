package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/tlc/tlc/internal/files/spool"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npz"
	"github.com/tlc/tlc/tensor/safetensors"
)

// A Tensor is a tensor in a file.
type Tensor struct {
	Name  string // empty in a .npy file
	Label string // what messages call it
	Spec  tensor.Spec
	Size  int64 // in bytes
	// Err says why there is no Spec. An Entry or a Member can still be copied to its own format.
	Err    error
	Entry  *safetensors.Entry
	Member *npz.Member

	file *File
	data *io.SectionReader // nil for a deflated member
}

// Usable fails if a program cannot take the tensor.
func (t *Tensor) Usable() error {
	if t.Err != nil {
		return labelled(t.file.Label, t.Err)
	}
	return nil
}

// CopyTo writes the tensor's bytes in order, and checks their checksum if they have one.
func (t *Tensor) CopyTo(ctx context.Context, w io.Writer) error {
	r, err := t.reader()
	if err != nil {
		return err
	}
	n, err := spool.Copy(ctx, w, r, t.Size)
	if err == nil && n < t.Size {
		return labelled(t.Label, tensorio.Truncated(n, t.Size))
	}
	return err
}

func (t *Tensor) reader() (io.Reader, error) {
	if t.Member == nil {
		return io.NewSectionReader(t.data, 0, t.Size), nil
	}
	r, err := t.Member.Open()
	if err != nil {
		return nil, labelled(t.file.Label, err)
	}
	return memberReader{r, t.file.Label}, nil
}

// A memberReader adds the archive's name to the errors of a member.
type memberReader struct {
	io.Reader
	archive string
}

func (r memberReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = labelled(r.archive, err)
	}
	return n, err
}

// With calls use with the bytes of each tensor, to be read in any order. Members of an .npz
// archive are checked first, and inflated if need be.
func (c *Catalog) With(ctx context.Context, tensors []*Tensor, use func([]io.ReaderAt) error) error {
	copies := Catalog{Room: c.Room}
	defer copies.Close()
	readers := make([]io.ReaderAt, len(tensors))
	for n, t := range tensors {
		var err error
		if readers[n], err = copies.readerAt(ctx, t); err != nil {
			return err
		}
	}
	return use(readers)
}

func (c *Catalog) readerAt(ctx context.Context, t *Tensor) (io.ReaderAt, error) {
	switch {
	case t.Member == nil:
		return t.data, nil
	case t.data != nil:
		return t.data, t.CopyTo(ctx, io.Discard)
	}
	r, err := t.reader()
	if err != nil {
		return nil, err
	}
	return c.keep(ctx, r, t.Size)
}

// Find returns the tensor with a name, or nil.
func (f *File) Find(name string) *Tensor {
	if n := slices.IndexFunc(f.Tensors, func(t *Tensor) bool { return t.Name == name }); n >= 0 {
		return f.Tensors[n]
	}
	return nil
}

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
	if len(f.Tensors) == 0 {
		return "it has no tensors"
	}
	pattern = strings.ReplaceAll(pattern[:min(len(pattern), maxCompared)], "*", "")
	// What a name has beyond the pattern's length is free, as if a star stood for it.
	misses := make(map[*Tensor]int, len(f.Tensors))
	for _, t := range f.Tensors {
		name := t.Name[:min(len(t.Name), maxCompared)]
		misses[t] = levenshtein.ComputeDistance(strings.ToLower(pattern), strings.ToLower(name)) - max(len(name)-len(pattern), 0)
	}
	nearest := slices.SortedStableFunc(slices.Values(f.Tensors), func(a, b *Tensor) int { return cmp.Compare(misses[a], misses[b]) })
	var names []string
	for _, t := range nearest[:min(len(nearest), maxNear)] {
		names = append(names, Printable(t.Name))
	}
	if len(nearest) <= maxNear {
		return "it has " + strings.Join(names, ", ")
	}
	return fmt.Sprintf("the nearest of its %d names are %s", len(nearest), strings.Join(names, ", "))
}

// Printable quotes text from a file if it is empty, or if a terminal would not show it as it is.
func Printable(text string) string {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(text)
	}
	return text
}
