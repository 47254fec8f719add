// Package shards reads a model that is spread over several files: through its index, such as
// model.safetensors.index.json, or from its folder.
package shards

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor/format"
)

// Formats says which format a file of weights has.
type Formats interface {
	// Weights returns the format that a name stands for, and whether it is the name of a file of named tensors at all.
	Weights(path string) (format.Format, bool)
}

// An Index is the format of a JSON file whose weight_map gives each tensor's shard.
//
// A shard's name must stay inside the index's folder. The shard may be a symbolic link to anywhere,
// as in a download cache.
type Index struct{ Formats Formats }

// Describe implements [format.Format]. The second pattern is for a variant, as diffusers names it.
func (Index) Describe() format.Description {
	return format.Description{Name: "index", Patterns: []string{"*.index.json", "*.index.*.json"}, Archive: true}
}

// A Model is what an index leads to.
type Model struct {
	Shards []Shard // in order of name
	// Absent lists the tensors of shards that do not exist. Each has an Err.
	Absent []*format.Tensor
	// Stale names the tensors that the index lists and no shard has.
	Stale []string
	// Metadata is the text in the index's own metadata.
	Metadata map[string]string
}

// A Shard is one file of a model. It lists only the tensors that count: the index decides between copies.
type Shard struct {
	Path string
	*format.Listing
}

// List implements [format.Format].
func (i Index) List(ctx context.Context, storage format.Storage, path string) (*format.Listing, error) {
	model, err := i.Read(ctx, storage, path)
	if err != nil {
		return nil, err
	}
	listing := &format.Listing{}
	for _, shard := range model.Shards {
		absorb(listing, shard)
	}
	addMetadata(listing, model.Metadata)
	listing.Tensors = append(listing.Tensors, model.Absent...)
	if len(model.Stale) > 0 {
		listing.Warnings = append(listing.Warnings, "no shard has these tensors of the index: "+tensorio.Some(model.Stale))
	}
	return listing, nil
}

// absorb adds one of a model's files to its listing.
func absorb(model *format.Listing, shard Shard) {
	model.Tensors = append(model.Tensors, shard.Tensors...)
	model.Parts = append(append(model.Parts, shard.Path), shard.Parts...)
	if model.Native == nil {
		model.Native = shard.Native
	}
	addMetadata(model, shard.Metadata)
	_, name := format.Split(shard.Path)
	if shard.Unlisted != "" {
		model.Unlisted = shard.Unlisted + " in " + name
	}
	for _, note := range shard.Notes {
		model.Notes = append(model.Notes, name+": "+note)
	}
	for _, warning := range shard.Warnings {
		model.Warnings = append(model.Warnings, name+": "+warning)
	}
}

func addMetadata(model *format.Listing, metadata map[string]string) {
	if model.Metadata == nil {
		model.Metadata = maps.Clone(metadata)
		return
	}
	var disputed []string
	for key, value := range metadata {
		first, present := model.Metadata[key]
		if !present {
			model.Metadata[key] = value
		} else if first != value {
			disputed = append(disputed, key)
		}
	}
	if len(disputed) == 0 {
		return
	}
	slices.Sort(disputed)
	warning := fmt.Sprintf("the shards disagree on the metadata %s; the first one's value counts", tensorio.Some(disputed))
	if !slices.Contains(model.Warnings, warning) {
		model.Warnings = append(model.Warnings, warning)
	}
}

// Read reads an index, and lists each shard that it names.
func (i Index) Read(ctx context.Context, storage format.Storage, path string) (*Model, error) {
	if i.Formats == nil {
		return nil, tensorio.ErrNil
	}
	homes, metadata, err := readIndex(ctx, storage, path)
	if err != nil {
		return nil, err
	}
	model := &Model{Metadata: metadata}
	folder, _ := format.Split(path)

	// List the shards. One that is missing fails only its own tensors.
	missing := map[string]error{}
	inItsHome := map[string]bool{}
	for _, name := range slices.Compact(slices.Sorted(maps.Values(homes))) {
		shard, err := i.readShard(ctx, storage, folder+name)
		if errors.Is(err, fs.ErrNotExist) {
			missing[name] = err
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, t := range shard.Tensors {
			inItsHome[t.Name] = inItsHome[t.Name] || homes[t.Name] == name
		}
		if len(inItsHome) > format.MaxTensors {
			return nil, format.ErrTooMany
		}
		model.Shards = append(model.Shards, shard)
	}

	// Drop the copies that the index decides against. A tensor that it omits or misplaces is kept,
	// so that converting a model loses nothing.
	found := map[string]bool{}
	for _, shard := range model.Shards {
		shard.Tensors = slices.DeleteFunc(shard.Tensors, func(t *format.Tensor) bool {
			home := homes[t.Name]
			return missing[home] != nil || inItsHome[t.Name] && folder+home != shard.Path
		})
		for _, t := range shard.Tensors {
			if found[t.Name] {
				return nil, fmt.Errorf("tensor %.200q is in several shards, and the index does not say which counts", t.Name)
			}
			found[t.Name] = true
		}
	}

	// Account for what the index lists in vain.
	for _, name := range slices.Sorted(maps.Keys(homes)) {
		if cause := missing[homes[name]]; cause != nil {
			err := fmt.Errorf("tensor %.200q: %w", name, cause)
			model.Absent = append(model.Absent, &format.Tensor{Name: name, Err: err})
		} else if !found[name] {
			model.Stale = append(model.Stale, name)
		}
	}
	return model, nil
}

func (i Index) readShard(ctx context.Context, storage format.Storage, path string) (Shard, error) {
	if err := ctx.Err(); err != nil {
		return Shard{}, err
	}
	kind, _ := i.Formats.Weights(path)
	if _, nested := kind.(Index); nested {
		return Shard{}, fmt.Errorf("the shard %s is itself an index", path)
	}
	listing, err := kind.List(ctx, storage, path)
	if err != nil {
		return Shard{}, format.Named(path, err)
	}
	return Shard{path, listing}, nil
}
