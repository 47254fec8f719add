package catalog

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/npy"
	"github.com/tlc/tlc/tensor/safetensors"
)

// Standard is the path that stands for standard input or output.
const Standard = "-"

// formatOf returns the format that a file's name stands for. A name that stands for none is read as .npy.
func formatOf(path string) format.Format {
	if f := formatNamed(path); f != nil {
		return f
	}
	return npy.Format{}
}

func formatNamed(path string) format.Format {
	for _, f := range formats {
		if f.Describe().Matches(path) {
			return f
		}
	}
	return nil
}

// IsTensorFile reports whether a name stands for any format.
func IsTensorFile(name string) bool { return formatNamed(name) != nil }

// IsWeights reports whether a name is that of a file of named tensors, or of an index of such files.
func IsWeights(name string) bool { return formatOf(name).Describe().Archive }

// table gives the formats that hold other files access to all formats.
type table struct{}

// Weights takes a shard whose name says nothing for safetensors.
func (table) Weights(path string) (format.Format, bool) {
	if !IsWeights(path) {
		return safetensors.Format{}, false
	}
	return formatOf(path), true
}

// WriterFor returns the format of an output: the one that the user has chosen by name, or else the
// one that its extension stands for, or else, if it has no extension, .npy.
func WriterFor(path, chosen string) (format.Writer, error) {
	var names, extensions []string
	for _, f := range formats {
		writer, ok := f.(format.Writer)
		if !ok {
			continue
		}
		description := f.Describe()
		if description.Name == chosen || chosen == "" && description.Matches(path) {
			return writer, nil
		}
		names = append(names, description.Name)
		extensions = append(extensions, strings.TrimPrefix(description.Patterns[0], "*"))
	}
	extension := extensionOf(path)
	switch {
	case chosen != "":
		return nil, fmt.Errorf("--format %s is not one that tlc writes: %s", Printable(chosen), strings.Join(names, ", "))
	case extension == "":
		return npy.Format{}, nil
	}
	return nil, fmt.Errorf("%s: a %s file cannot be written; end the name in one of %s, or choose a format with --format",
		path, extension, strings.Join(extensions, ", "))
}

// extensionOf returns the end of a file's name from its last dot. A dot that hides a file starts no
// extension, and nor does one before digits alone, as in step.100.
func extensionOf(path string) string {
	_, name := format.Split(path)
	extension := filepath.Ext(strings.TrimLeft(name, "."))
	if !strings.ContainsFunc(extension, unicode.IsLetter) {
		return ""
	}
	return extension
}

// CutTensor splits FILE:TENSOR. A colon counts only after an archive's extension.
func CutTensor(operand string) (path, tensor string, found bool) {
	for i, r := range operand {
		if r == ':' && IsWeights(operand[:i]) && !isHost(operand[:i]) {
			return operand[:i], operand[i+1:], true
		}
	}
	return operand, "", false
}

// isHost reports whether path is a URL that ends in its host.
func isHost(path string) bool {
	folder, _ := format.Split(path)
	return strings.HasSuffix(folder, "://")
}
