package catalog

import "strings"

// A Format is a kind of file. The name of a file decides it.
type Format int

// The formats. All but NPY are archives: they hold any number of named tensors.
const (
	NPY Format = iota
	NPZ
	Safetensors
	Index // of a model that is sharded over several safetensors files
)

var extensions = [...]string{NPZ: ".npz", Safetensors: ".safetensors", Index: ".index.json"}

// FormatOf returns the format of the file at path: NPY, unless it has an archive's extension.
func FormatOf(path string) Format {
	for format := NPZ; format <= Index; format++ {
		if start := len(path) - len(extensions[format]); start >= 0 && strings.EqualFold(path[start:], extensions[format]) {
			return format
		}
	}
	return NPY
}

// CutTensor splits FILE:TENSOR. A colon counts only after an archive's extension.
func CutTensor(operand string) (path, tensor string, found bool) {
	for i, r := range operand {
		if r == ':' && FormatOf(operand[:i]) != NPY {
			return operand[:i], operand[i+1:], true
		}
	}
	return operand, "", false
}
