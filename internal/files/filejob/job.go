package filejob

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/zarr"
)

// A Job is a program and its files, as a command line names them.
type Job struct {
	Program *tlc.Program
	Inputs  []string // each [NAME=]FILE[:TENSOR]
	Outputs []string
	Shapes  []string // each [NAME=]SHAPE, for the inputs that are bytes alone
	Options
}

// Run does the job.
func (j Job) Run(ctx context.Context) error {
	return j.run(ctx, &binder{program: j.Program}, j.identity())
}

func (j Job) identity() string {
	syntax, settings := j.Program.Syntax()
	return fmt.Sprint(syntax, settings, j.Shapes)
}

func (j Job) run(ctx context.Context, plans *binder, identity string) error {
	return Do(ctx, j.Options, func(s *Session) error {
		syntax, _ := j.Program.Syntax()
		s.Adopt(syntax.Source, identity)
		outputs, err := matchOutputs(j.Program.Outputs(), j.Outputs, s.isArchive)
		if err != nil {
			return err
		}
		inputs, err := OpenInputs(ctx, s, j.Program, j.Inputs, j.Shapes)
		if err != nil {
			return err
		}
		plan, isNew, err := plans.bind(ctx, inputs...)
		if err != nil {
			return err
		}
		if isNew {
			for _, note := range plan.Notes() {
				s.Note(note)
			}
		}

		pass := &Pass{Plan: plan, Inputs: inputs}
		if len(outputs) == 0 { // the program has only asserts
			return s.Settle(ctx, pass)
		}
		targets, err := s.targetsFor(ctx, pass, outputs)
		if err != nil {
			return err
		}
		return s.Write(ctx, targets...)
	})
}

// Adopt says which program or recipe the session runs: no output may replace its file. It sets the Identity.
func (s *Session) Adopt(source *ir.Source, identity string) {
	s.Identity = identity
	if source != nil {
		s.Protect(source.Name, "the program")
	}
}

// targetsFor shares the outputs of a pass among their files. Only an archive takes several.
func (s *Session) targetsFor(ctx context.Context, pass *Pass, outputs []*operand) ([]Target, error) {
	var sources []*catalog.File
	for _, t := range pass.Inputs {
		if !slices.Contains(sources, t.File()) {
			sources = append(sources, t.File())
		}
	}

	var targets []Target
	for n, spec := range pass.Plan.Outputs() {
		o := outputs[n]
		if o.picks && s.isStore(o.path) { // one array of a group is a store of its own, and the others stay
			if err := zarr.CheckName(o.tensor); err != nil {
				return nil, format.Named(o.path, err)
			}
			o = &operand{path: format.Child(o.path, o.tensor)}
		}
		k := slices.IndexFunc(targets, func(t Target) bool { return t.Path == o.path })
		if k < 0 || !s.isArchive(o.path) {
			k = len(targets)
			targets = append(targets, Target{Path: o.path, From: sources})
		}
		targets[k].Named = targets[k].Named || o.picks
		targets[k].Products = append(targets[k].Products, Product{Name: o.tensor, Spec: spec, Pass: pass, Output: n})
	}

	for k, target := range targets {
		if target.Named {
			if err := s.keepOthers(ctx, &targets[k]); err != nil {
				return nil, err
			}
		}
	}
	return targets, nil
}

// isArchive reports whether the output at path can hold several tensors. One that cannot be written at
// all passes for an archive, so that its own error is the one that the user sees.
func (s *Session) isArchive(path string) bool {
	if s.isStore(path) {
		return true
	}
	writer, err := catalog.WriterFor(path, s.Format)
	return err != nil || writer.Describe().Archive
}

// keepOthers adds to a target the metadata and the other tensors of the archive that it replaces, if there is one.
func (s *Session) keepOthers(ctx context.Context, target *Target) error {
	s.changes.guard(target.Path)
	info, err := os.Stat(target.Path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() == 0) {
		return nil // a pipe, or a name that was only reserved
	}
	old, err := s.Open(ctx, target.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}

	// A tensor that is replaced keeps its place, and new ones come last.
	added := target.Products
	target.Products = nil
	for _, t := range old.Tensors {
		product := Copy(t.Name, t)
		if n := slices.IndexFunc(added, func(p Product) bool { return p.Name == t.Name }); n >= 0 {
			product = added[n]
			added = slices.Delete(added, n, n+1)
		}
		target.Products = append(target.Products, product)
	}
	target.Products = append(target.Products, added...)
	target.From = []*catalog.File{old}
	return nil
}
