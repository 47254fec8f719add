package safetensors

import (
	"context"

	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/shards"
)

// index reads a model whose shards are safetensors files, whatever their names.
var index = shards.Index{Formats: onlySafetensors{}}

type onlySafetensors struct{}

func (onlySafetensors) Weights(string) (format.Format, bool) { return Format{}, true }

// A Shard is one file of a model.
type Shard struct {
	Path string
	Header
}

// ReadIndex reads an index such as model.safetensors.index.json, and the header of each shard that
// it names, in order of name. No tensor is listed twice: the index decides between copies. One
// that the index names and its shards lack is left out.
//
// A shard's name must stay inside the index's folder. The shard may be a symbolic link to
// anywhere, as in a download cache.
func ReadIndex(path string) ([]Shard, error) {
	model, err := index.Read(context.Background(), format.Disk{}, path)
	if err == nil && len(model.Absent) > 0 {
		err = model.Absent[0].Err
	}
	if err != nil {
		return nil, format.Named(path, err)
	}
	all := make([]Shard, len(model.Shards))
	for n, shard := range model.Shards {
		all[n] = Shard{Path: shard.Path, Header: Header{Metadata: shard.Metadata}}
		for _, t := range shard.Tensors {
			all[n].Entries = append(all[n].Entries, *t.Native.(*Entry))
		}
	}
	return all, nil
}
