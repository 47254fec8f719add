package catalog

import (
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/npy"
	"github.com/tlc/tlc/tensor/npz"
	"github.com/tlc/tlc/tensor/safetensors"
	"github.com/tlc/tlc/tensor/shards"
)

// The formats by name, for callers that do not yet go through their descriptions.
var (
	NPY         format.Format = npy.Format{}
	NPZ         format.Format = npz.Format{}
	Safetensors format.Format = safetensors.Format{}
	Index       format.Format = shards.Index{Formats: table{}}
)

type legacy struct {
	Entry  *safetensors.Entry
	Member *npz.Member
}
