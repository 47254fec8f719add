package filejob

import (
	"cmp"
	"context"
	"errors"

	"github.com/tlc/tlc/internal/files/storejob"
	"github.com/tlc/tlc/tensor/zarr"
)

// StoreOptions say how a chunked store is written, and which share of a job this process does.
type StoreOptions storejob.Options

// A StoreSummary is the plan for a store, as a dry run gives it.
type StoreSummary = storejob.Summary

// refuseForFiles fails if an option is set that only a store can follow.
func (o StoreOptions) refuseForFiles() error {
	if o.Parts > 0 {
		return errors.New("--part needs an output that is a store or a folder")
	}
	return o.refuseForFolders()
}

// refuseForFolders fails if an option is set that a model's folder cannot follow.
func (o StoreOptions) refuseForFolders() error {
	if o.Chunks != "" || o.Shards != "" || o.Compressor != "" || o.Version != 0 || o.Stage != 0 || o.Temp != "" {
		return errors.New("--chunks, --shards, --compressor, --zarr-format, --temp and --stage need an output that is a store; end its name in .zarr")
	}
	return storejob.Options(o).Check()
}

// isStore reports whether the output at path is a chunked store.
func (s *Session) isStore(path string) bool {
	return s.Format == zarr.Format{}.Describe().Name || s.Format == "" && storejob.IsTarget(path)
}

// sharedMemory is the default limit of a job that has parts or stages. Their plan may depend on the command alone.
const sharedMemory = 2 << 30

// planStore finds every error that the headers show in a target that isStore. It writes nothing.
func (s *Session) planStore(ctx context.Context, target Target) (*storejob.Job, error) {
	r := storejob.Request{
		Options: storejob.Options(s.Store), Path: target.Path, Identity: s.Identity, Overwrite: s.Overwrite, DryRun: s.DryRun,
		Files: &s.files, Note: s.Note, Warn: s.warnOnce, Expect: s.meter.expect, Advance: s.meter.advance,
	}
	limit := s.limit
	if r.IsShared() {
		limit.Memory = cmp.Or(s.Memory, sharedMemory)
	}
	r.Threads, _ = limit.Share(0)
	r.Memory = limit.Room() - s.files.Piped()

	if target.Named && len(target.From) > 0 {
		r.From = target.From[0]
	}
	for _, p := range target.Products {
		output, err := s.storeOutput(ctx, p)
		if err != nil {
			return nil, err
		}
		if !target.Named && len(target.Products) == 1 {
			output.Name = ""
		}
		r.Outputs = append(r.Outputs, output)
	}
	return storejob.Prepare(ctx, r)
}

// storeOutput gives a plan to a copy of a tensor that has no chunks, by which a box of it can be read.
func (s *Session) storeOutput(ctx context.Context, p Product) (storejob.Output, error) {
	output := storejob.Output{Name: p.Name, Plan: p.Pass.Plan, Index: p.Output, Inputs: p.Pass.Inputs, Unread: p.Pass.Unread}
	t := p.copied()
	if t == nil || t.Err != nil || t.Chunks != nil {
		return output, nil
	}
	var err error
	output.Plan, err = s.planCopy(ctx, t)
	return output, err
}
