package tlc_test

import (
	"cmp"
	"go/build"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/tlc/tlc"

// A layer is a set of folders, each with all that lies under it and that no other layer names.
type layer struct{ name, folders, restsOn string }

// layers go from the bottom up. A package imports only its own layer and those that it rests on.
// docs/architecture.md describes them.
var layers = []layer{
	{"ir", "ir", ""},
	{"checker", "internal/trusted/check", "ir"},
	{"grid", "internal/grid", ""},
	{"trusted", "parser internal/diagnose internal/trusted certify", "ir checker grid"},
	{"intervals", "internal/interval", "ir"},
	{"search", "internal/search lower", "ir checker grid trusted intervals"},
	{"certificates", "internal/certificate", "ir checker trusted"},
	{"render", "internal/render", "ir checker trusted intervals search"},
	{"system", "internal/sys internal/files/chunked internal/files/spool internal/files/safefile internal/files/sniff", "grid"},
	{"exec", "exec", "ir grid trusted intervals system"},
	{"tensors", "tensor", "ir grid system"},
	{"api", ".", "ir grid trusted search certificates render system exec tensors"},
	{"formats", formatFolders, "ir grid system tensors"},
	{"jobs", "internal/files recipe diff", "ir grid trusted system exec tensors api formats"},
	{"programs", "cmd python examples bench", "ir grid trusted system exec tensors api formats jobs"},
	{"testkit", "internal/testkit", "ir trusted"},
}

// The root package imports none of these, so its importers link only the formats that they use.
const formatFolders = `internal/files/tensorio internal/files/storage tensor/format tensor/npy tensor/npz tensor/safetensors
	tensor/pytorch tensor/gguf tensor/raw tensor/shards tensor/zarr tensor/s3`

// layerOf returns the layer that names the folder, or else its nearest parent.
func layerOf(folder string) (layer, bool) {
	for _, candidate := range layers {
		if slices.Contains(strings.Fields(candidate.folders), folder) {
			return candidate, true
		}
	}
	if parent := path.Dir(folder); parent != "." {
		return layerOf(parent)
	}
	return layer{}, false
}

func TestImportsFollowTheLayers(t *testing.T) {
	for folder, imports := range importsByPackage(t) {
		own, placed := layerOf(folder)
		assert.True(t, placed, "%s has no layer", folder)
		allowed := append(strings.Fields(own.restsOn), own.name)
		for _, imported := range imports {
			if inside, ok := strings.CutPrefix(imported, module); ok {
				other, _ := layerOf(cmp.Or(strings.TrimPrefix(inside, "/"), "."))
				assert.Contains(t, allowed, other.name, "%s imports %s", folder, imported)
			}
		}
		if !strings.HasPrefix(folder, "python/") {
			assert.NotContains(t, imports, "C", folder)
		}
	}
}

func TestTheCheckerAndTheIRUseOnlyTheStandardLibrary(t *testing.T) {
	imports := importsByPackage(t)
	require.Contains(t, imports["internal/trusted/check"], "math/big")
	for _, imported := range slices.Concat(imports["internal/trusted/check"], imports["ir"]) {
		assert.True(t, imported == module+"/ir" || !strings.Contains(imported, "."), imported)
	}
}

// importsByPackage leaves out tests, and the generators, which are a module of their own.
func importsByPackage(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	require.NoError(t, filepath.WalkDir(".", func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		} else if slices.Contains([]string{".git", "gen", "testdata"}, entry.Name()) {
			return filepath.SkipDir
		}
		if found, err := build.ImportDir(folder, 0); err == nil && len(found.GoFiles) > 0 {
			imports[filepath.ToSlash(folder)] = found.Imports
		}
		return nil
	}))
	return imports
}
