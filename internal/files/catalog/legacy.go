package catalog

import (
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/npy"
)

// NPY is for callers that do not yet go through a format's description.
var NPY format.Format = npy.Format{}
