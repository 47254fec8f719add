package filejob

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/shards"
	"github.com/tlc/tlc/tensor/zarr"
)

// A model's folder has the names that huggingface_hub gives.
const (
	singleName = "model.safetensors"
	shardName  = "model-%05d-of-%05d.safetensors"
	indexName  = "model.safetensors.index.json"

	defaultShardSize = 5_000_000_000
	maxIndexBytes    = 128 << 20
)

// ownWeights matches all of those names.
var ownWeights = regexp.MustCompile(`^model(-\d+-of-\d+)?\.safetensors(\.index\.json)?$`)

// A folder is a model's folder in the making.
type folder struct {
	path   string
	shards []*output
	extras []extra
	index  []byte   // nil if there is one shard
	old    []string // the names that it holds now
	stale  []string // the paths of old weights that no new file replaces
}

// writeFolders lays out every folder, and then writes them.
func (s *Session) writeFolders(ctx context.Context, targets []Target, c Checkpoint) error {
	if s.Format != "" && s.Format != "safetensors" {
		return fmt.Errorf("a model's folder holds safetensors, so --format cannot be %s", s.Format)
	}
	if err := s.Store.refuseForFolders(); err != nil {
		return err
	}
	folders := make([]*folder, len(targets))
	for n, target := range targets {
		f, err := s.layOutFolder(ctx, target, cmp.Or(c.ShardSize, defaultShardSize))
		if err != nil {
			return err
		}
		f.extras, err = s.extrasOf(ctx, c, target.rank)
		if err != nil {
			return err
		}
		if err := s.checkOldConfig(ctx, f); err != nil {
			return err
		}
		folders[n] = f
	}
	if err := s.checkBucketsKeepInputs(pathsIn(folders)); err != nil || s.DryRun {
		return err
	}
	if s.Store.Parts > 0 {
		return s.writeShare(ctx, folders)
	}

	for _, f := range folders {
		s.expect(f.shards)
	}
	for _, f := range folders {
		if err := s.writeFolder(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

// pathsIn returns those of the shards and indexes of some folders.
func pathsIn(folders []*folder) (paths []string) {
	for _, f := range folders {
		for _, shard := range f.shards {
			paths = append(paths, shard.path)
		}
		if f.index != nil {
			paths = append(paths, format.Child(f.path, indexName))
		}
	}
	return paths
}

func (s *Session) writeFolder(ctx context.Context, f *folder) error {
	if err := s.makeFolder(f.path); err != nil {
		return err
	}
	// The old index goes first and the new one comes last, so that a bucket which fails in between
	// does not pass a mixture of old and new shards for a model.
	store := s.files.Storage(f.path)
	if f.index != nil && slices.Contains(f.old, indexName) {
		if err := s.changes.remove(store, format.Child(f.path, indexName)); err != nil {
			return err
		}
	}
	for _, shard := range f.shards {
		if err := s.fill(ctx, &s.changes, shard); err != nil {
			return err
		}
	}
	if err := s.complete(ctx, &s.changes, f); err != nil {
		return err
	}
	for _, path := range f.stale {
		if err := s.changes.remove(store, path); err != nil {
			return err
		}
	}
	return nil
}

// layOutFolder cuts a target into shards, and sees what is in their way.
func (s *Session) layOutFolder(ctx context.Context, target Target, shardSize int64) (*folder, error) {
	f := &folder{path: target.Path}
	shares := cutIntoShards(target.Products, shardSize)
	names := []string{singleName}
	if len(shares) > 1 {
		names = make([]string, len(shares))
		for n := range names {
			names[n] = fmt.Sprintf(shardName, n+1, len(shares))
		}
	}
	if err := s.survey(ctx, f, target, names); err != nil {
		return nil, err
	}

	for n, products := range shares {
		shard, err := s.layOut(ctx, Target{Path: format.Child(f.path, names[n]), Products: products, From: target.From})
		if err != nil {
			return nil, err
		}
		shard.overLink = true
		f.shards = append(f.shards, shard)
	}
	if len(shares) == 1 {
		return f, nil
	}
	var err error
	f.index, err = indexOf(names, f.shards)
	return f, err
}

// cutIntoShards keeps the order of the products. Only a shard of one tensor can be larger than size.
func cutIntoShards(products []Product, size int64) [][]Product {
	var shards [][]Product
	var start int
	var filled int64
	for n, p := range products {
		if n > start && p.size() > size-filled {
			shards = append(shards, products[start:n])
			start = n
			filled = 0
		}
		filled += p.size()
	}
	return append(shards, products[start:])
}

// An index says which shard holds each tensor.
type index struct {
	Metadata  map[string]any    `json:"metadata"`
	WeightMap map[string]string `json:"weight_map"`
}

func indexOf(names []string, shards []*output) ([]byte, error) {
	places := map[string]string{}
	var dataBytes int64
	for n, shard := range shards {
		dataBytes += shard.layout.Size - int64(len(shard.layout.Header))
		for _, p := range shard.products {
			places[p.Name] = names[n]
		}
	}
	text, err := json.MarshalIndent(index{Metadata: map[string]any{"total_size": dataBytes}, WeightMap: places}, "", "  ")
	return append(text, '\n'), err
}

// survey finds what a folder holds, and which of that must go so that it cannot shadow the new shards.
func (s *Session) survey(ctx context.Context, f *folder, target Target, shards []string) (err error) {
	if s.Store.Parts == 0 { // another model that comes meanwhile has one of these
		s.changes.guard(format.Child(f.path, singleName))
		s.changes.guard(format.Child(f.path, indexName))
	}
	f.old, err = storage.Children(ctx, s.files.Storage(f.path), f.path)
	if err != nil || len(f.old) == 0 {
		return err
	}
	if slices.ContainsFunc(f.old, func(name string) bool { return slices.Contains(zarr.Documents, name) }) {
		return fmt.Errorf("%s is a Zarr store, not a model's folder; add --format zarr to write a store there", f.path)
	}
	if s.Store.Parts > 0 {
		return nil // what it holds may be this job's own
	}
	if !s.Overwrite {
		return notEmpty(f)
	}

	oldShards := s.shardsInIndex(ctx, f)
	var touched []string
	for _, name := range f.old {
		if !ownWeights.MatchString(name) && !oldShards[name] && !strings.HasPrefix(name, markerPrefix) {
			continue
		}
		path := format.Child(f.path, name)
		touched = append(touched, path)
		isReplaced := slices.Contains(shards, name) || name == indexName && len(shards) > 1
		if !isReplaced {
			f.stale = append(f.stale, path)
		}
	}
	return s.checkWeightsMayGo(touched, target)
}

// checkOldConfig refuses a folder whose config stays, and would lead readers to its old weights.
func (s *Session) checkOldConfig(ctx context.Context, f *folder) error {
	isConfig := func(e extra) bool { return e.name == "config.json" }
	if len(f.old) == 0 || slices.ContainsFunc(f.extras, isConfig) {
		return nil
	}
	if weights := shards.ConfiguredWeights(ctx, s.files.Storage(f.path), f.path); weights != "" {
		return fmt.Errorf("%s: config.json names %s as the weights, which would hide the new ones; remove its key %s",
			f.path, catalog.Printable(weights), shards.WeightsKey)
	}
	return nil
}

func notEmpty(f *folder) error {
	return fmt.Errorf("%s is not empty: it has %s; add --overwrite to replace the model in it", f.path, catalog.Printable(f.old[0]))
}

// shardsInIndex returns the shards that a folder's old index names. An index that cannot be read names none.
func (s *Session) shardsInIndex(ctx context.Context, f *folder) map[string]bool {
	text, err := s.ReadSmall(ctx, format.Child(f.path, indexName), maxIndexBytes)
	var old index
	if err != nil || json.Unmarshal(text, &old) != nil {
		return nil
	}
	names := map[string]bool{}
	for _, name := range old.WeightMap {
		names[name] = strings.HasSuffix(name, ".safetensors")
	}
	return names
}
