package shards

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor/format"
)

// preferred are the names that transformers looks for, in its order, and then those of diffusers.
var preferred = []string{
	"model.safetensors", "model.safetensors.index.json",
	"pytorch_model.bin", "pytorch_model.bin.index.json",
	"diffusion_pytorch_model.safetensors.index.json", "diffusion_pytorch_model.safetensors",
	"diffusion_pytorch_model.bin.index.json", "diffusion_pytorch_model.bin",
}

// shardName matches a file that is one of several.
var shardName = regexp.MustCompile(`-\d+-of-0*([2-9]|[1-9]\d+)\.`)

// A Folder is the format of a model's folder. It lists one set of weights, chosen as transformers chooses.
type Folder struct{ Formats Formats }

// Describe implements [format.Format].
func (Folder) Describe() format.Description {
	return format.Description{Name: "folder", Archive: true}
}

// Holds implements [format.Folder].
func (f Folder) Holds(ctx context.Context, storage format.Storage, path string) (bool, error) {
	names, err := f.weights(ctx, storage, path)
	return len(names) > 0, err
}

// weights returns the names of the folder's indexes and files of tensors.
func (f Folder) weights(ctx context.Context, storage format.Storage, path string) ([]string, error) {
	if f.Formats == nil || ctx == nil || storage == nil {
		return nil, tensorio.ErrNil
	}
	names, err := storage.Children(ctx, path)
	return slices.DeleteFunc(names, func(name string) bool {
		_, isWeights := f.Formats.Weights(name)
		return !isWeights || strings.HasPrefix(name, ".") // macOS leaves a ._NAME beside each file
	}), err
}

// List implements [format.Format].
func (f Folder) List(ctx context.Context, storage format.Storage, path string) (*format.Listing, error) {
	names, err := f.weights(ctx, storage, path)
	if err != nil {
		return nil, err
	}
	chosen, err := choose(names, ConfiguredWeights(ctx, storage, path))
	if err != nil {
		return nil, err
	}
	file := format.Child(path, chosen)
	kind, _ := f.Formats.Weights(file)
	weights, err := kind.List(ctx, storage, file)
	if err != nil {
		return nil, format.Named(file, err)
	}
	listing := &format.Listing{}
	absorb(listing, Shard{file, weights})

	others := slices.DeleteFunc(names, func(name string) bool { return slices.Contains(listing.Parts, format.Child(path, name)) })
	if len(others) > 0 {
		listing.Notes = append(listing.Notes, fmt.Sprintf("the weights are taken from %s, and not from %s", chosen, tensorio.Some(others)))
	}
	return listing, nil
}

// WeightsKey is the key by which a config.json can name the model's weights, in place of the usual files.
const WeightsKey = "transformers_weights"

// ConfiguredWeights returns the file that the model's config names, if it has one that names any.
func ConfiguredWeights(ctx context.Context, storage format.Storage, folder string) string {
	if ctx == nil || storage == nil {
		return ""
	}
	var config struct {
		Weights string `json:"transformers_weights"`
	}
	// Tensors need no config, so one that cannot be read names nothing. As in Python, a repeated key's last value counts.
	_ = readJSON(ctx, storage, format.Child(folder, "config.json"), "a config", &config, jsontext.AllowDuplicateNames(true))
	return config.Weights
}

// choose picks the configured name, or a known one, or else the only index, or else the only file.
func choose(names []string, configured string) (string, error) {
	if filepath.IsLocal(configured) {
		return configured, nil
	}
	if configured != "" {
		return "", fmt.Errorf("the %s of config.json, %.200q, lie outside the folder", WeightsKey, configured)
	}
	for _, name := range preferred {
		if slices.Contains(names, name) {
			return name, nil
		}
	}
	indexes := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !Index{}.Describe().Matches(name) })
	switch {
	case len(names) == 0:
		return "", errors.New("the folder holds no weights")
	case len(indexes) == 1:
		return indexes[0], nil
	case len(indexes) == 0 && slices.ContainsFunc(names, shardName.MatchString):
		return "", fmt.Errorf("the folder has shards but no index of them: %s", tensorio.Some(names))
	case len(names) == 1:
		return names[0], nil
	}
	return "", fmt.Errorf("the folder has no model.safetensors, and several other files of weights; name one of %s", tensorio.Some(names))
}
