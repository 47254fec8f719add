package filejob

import (
	"context"
	"fmt"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/storejob"
	"github.com/tlc/tlc/tensor/format"
)

// A Target is a file or store that is to be written, and what it is to hold.
type Target struct {
	Path     string
	Products []Product
	// Named says that the products' names are a checkpoint's or the user's, and not only a program's outputs'.
	Named bool
	// From lists the files whose metadata it keeps. Where they disagree, the first counts.
	From []*catalog.File

	rank int // if its path had {}
}

// Write makes the targets. It finds every error that the headers show before it writes a byte.
func (s *Session) Write(ctx context.Context, targets ...Target) error {
	if err := s.checkApart(targets); err != nil {
		return err
	}
	var files []*output
	var paths []string
	var stores []*storejob.Job
	for _, target := range targets {
		if s.isStore(target.Path) {
			store, err := s.planStore(ctx, target)
			if err != nil {
				return err
			}
			stores = append(stores, store)
			continue
		}
		file, err := s.layOut(ctx, target)
		if err != nil {
			return err
		}
		files = append(files, file)
		paths = append(paths, file.path)
	}
	if err := s.checkBucketsKeepInputs(paths); err != nil {
		return err
	}
	if len(stores) == 0 {
		if err := s.Store.refuseForFiles(); err != nil {
			return err
		}
	}

	// A store cannot be taken back, so the files, which can, come first.
	s.expect(files)
	if err := s.fill(ctx, &s.changes, files...); err != nil {
		return err
	}
	for _, store := range stores {
		if err := store.Run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// layOut gives each of a target's products its place in the file.
func (s *Session) layOut(ctx context.Context, target Target) (*output, error) {
	writer, err := catalog.WriterFor(target.Path, s.Format)
	if err != nil {
		return nil, err
	}
	if err := s.checkNothingIsLost(target); err != nil {
		return nil, err
	}

	file := &output{path: target.Path}
	contents := s.metadataFor(target, writer.Describe())
	for _, p := range target.Products {
		if err := s.checkRoom(p.Pass); err != nil {
			return nil, err
		}
		s.warnOfAttributes(p, writer.Describe())
		if !keepsOrder(p, writer) {
			p, err = s.rowMajor(ctx, p)
			if err != nil {
				return nil, err
			}
		}
		file.products = append(file.products, p)
		contents.Entries = append(contents.Entries, entryFor(p))
	}
	file.layout, err = writer.LayOut(contents)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", target.Path, err)
	}
	return file, nil
}

// warnOfAttributes names what only a store can hold. Without a scale or a missing value, the same
// numbers mean something else.
func (s *Session) warnOfAttributes(p Product, to format.Description) {
	for _, t := range p.Pass.read() {
		if len(t.Attributes) > 0 {
			names := catalog.Printable(strings.Join(t.Attributes, ", "))
			s.warnOnce(fmt.Sprintf("the format %s has no place for the attributes of %s: %s", to.Name, t.Label, names))
		}
	}
}

// keepsOrder reports whether p is a copy of a column-major tensor to the format that it comes from.
func keepsOrder(p Product, writer format.Writer) bool {
	t := p.copied()
	return t != nil && t.Spec.IsColumnMajor() && t.File().Format == writer
}

func entryFor(p Product) format.Entry {
	if t := p.copied(); t != nil && t.Err != nil {
		return format.Entry{Name: p.Name, Verbatim: &t.Tensor}
	}
	return format.Entry{Name: p.Name, Spec: p.Spec}
}

// metadataFor returns contents that have the metadata of a target's sources, and no entries yet.
func (s *Session) metadataFor(target Target, to format.Description) (contents format.Contents) {
	for _, from := range target.From {
		if contents.Native == nil {
			contents.Native = from.Native
		}
		if len(from.Metadata) > 0 && to.Archive && !to.KeepsMetadata {
			s.warnOnce(fmt.Sprintf("%s: the format %s has no place for the metadata of %s", target.Path, to.Name, from.Label))
		}
	}
	if !to.KeepsMetadata || len(target.From) == 0 {
		return contents
	}
	if len(target.From) == 1 {
		contents.Metadata = target.From[0].Metadata // which may be huge, so it is not copied
		return contents
	}

	contents.Metadata = map[string]string{}
	for _, from := range target.From {
		for key, value := range from.Metadata {
			first, seen := contents.Metadata[key]
			if !seen {
				contents.Metadata[key] = value
			} else if first != value {
				s.warnOnce(fmt.Sprintf("the inputs disagree on the metadata %q; the first one's value counts", key))
			}
		}
	}
	return contents
}

// expect adds what some files will take to the total that progress is measured against.
func (s *Session) expect(files []*output) {
	for _, file := range files {
		for _, p := range file.products {
			s.meter.expect(p.size())
		}
	}
}

// fill creates files, runs the passes that make their products, and leaves them ready to take their names.
func (s *Session) fill(ctx context.Context, c *changes, files ...*output) error {
	if s.DryRun {
		return nil
	}
	for n, file := range files {
		defer file.close()
		if err := file.create(&c.local); err != nil {
			return err
		}
		for _, other := range files[:n] {
			if file.stream != nil && file.stream.clashes(other.stream) {
				return fmt.Errorf("two outputs go to %s", file.stream.name)
			}
		}
	}
	if err := s.runAll(ctx, tasksFor(files)); err != nil {
		return err
	}
	// What goes to a pipe cannot be taken back, so a spoilt result is found first.
	for _, file := range files {
		if file.spooled != nil && file.stream != nil {
			if err := s.files.Unchanged(); err != nil {
				return err
			}
		}
		if err := s.finish(ctx, c, file); err != nil {
			return err
		}
	}
	return nil
}
