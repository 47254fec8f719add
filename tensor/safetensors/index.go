package safetensors

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tlc/tlc/internal/files/sniff"
	"github.com/tlc/tlc/internal/files/tensorio"
)

// A Shard is one file of a model.
type Shard struct {
	Path string
	Header
}

// ReadIndex reads an index such as model.safetensors.index.json, and the header of each shard that
// it names, in order of name. No tensor is listed twice: the index decides between copies.
//
// A shard's name must stay inside the index's folder. The shard may be a symbolic link to
// anywhere, as in a download cache.
func ReadIndex(path string) ([]Shard, error) {
	return tensorio.WithFile(path, func(file *os.File, info fs.FileInfo) ([]Shard, error) {
		homes, err := readWeightMap(file, info.Size())
		if err != nil {
			return nil, err
		}
		folder, _ := filepath.Split(path)
		return readShards(folder, homes)
	})
}

// readWeightMap returns the name of each tensor's shard.
func readWeightMap(file *os.File, size int64) (map[string]string, error) {
	if size > maxHeaderLength {
		return nil, fmt.Errorf("the index is over the limit of %d bytes", maxHeaderLength)
	}
	text, err := tensorio.ReadUpTo(file, maxHeaderLength)
	if err != nil {
		return nil, err
	}
	var index struct {
		WeightMap map[string]string `json:"weight_map"`
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &index); err != nil {
		return nil, sniff.Mismatch(text[:min(len(text), sniff.Length)], "a safetensors index", err.Error())
	}
	if index.WeightMap == nil {
		return nil, errors.New("not a safetensors index: it has no weight_map")
	}
	for name, shard := range index.WeightMap {
		if !filepath.IsLocal(shard) {
			return nil, fmt.Errorf("the shard %.200q is outside the index's folder", shard)
		}
		index.WeightMap[name] = filepath.Clean(shard)
	}
	return index.WeightMap, nil
}

func readShards(folder string, homes map[string]string) ([]Shard, error) {
	var shards []Shard
	found := map[string]bool{}
	for _, name := range slices.Compact(slices.Sorted(maps.Values(homes))) {
		header, err := tensorio.WithFile(folder+name, readFileHeader)
		if err != nil {
			return nil, err
		}
		// A tensor that the index omits is kept, so that converting a model loses nothing.
		header.Entries = slices.DeleteFunc(header.Entries, func(entry Entry) bool {
			home, listed := homes[entry.Name]
			return listed && home != name
		})
		for _, entry := range header.Entries {
			if found[entry.Name] {
				return nil, entry.wrap(errors.New("it is in several shards, and the index does not say which counts"))
			}
			found[entry.Name] = true
		}
		shards = append(shards, Shard{Path: folder + name, Header: *header})
	}
	for _, name := range slices.Sorted(maps.Keys(homes)) {
		if !found[name] {
			return nil, fmt.Errorf("the index puts tensor %.200q in %s, which lacks it", name, homes[name])
		}
	}
	return shards, nil
}
