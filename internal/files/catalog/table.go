package catalog

import (
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/gguf"
	"github.com/tlc/tlc/tensor/npy"
	"github.com/tlc/tlc/tensor/npz"
	"github.com/tlc/tlc/tensor/pytorch"
	"github.com/tlc/tlc/tensor/raw"
	"github.com/tlc/tlc/tensor/s3"
	"github.com/tlc/tlc/tensor/safetensors"
	"github.com/tlc/tlc/tensor/shards"
	"github.com/tlc/tlc/tensor/zarr"
)

// formats has a line for each format. Of those for folders, the first that knows a folder gets it.
var formats = []format.Format{
	npy.Format{},
	npz.Format{},
	safetensors.Format{},
	pytorch.Format{},
	gguf.Format{},
	raw.Format{},
	zarr.Format{},
	shards.Index{Formats: table{}},
	shards.Folder{Formats: table{}},
}

// remotes has a line for each storage other than the disk, under the start of its paths.
var remotes = map[string]func(c *Catalog) storage.Bucket{
	s3.Scheme: func(c *Catalog) storage.Bucket { return s3.New(s3.Options{Anonymous: c.Anonymous}) },
}
