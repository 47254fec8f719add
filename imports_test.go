package tlc_test

import (
	"cmp"
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/tlc/tlc"

// layers lists the packages from the bottom up. A package imports only those before it in its own
// layer, and those of the layers that it rests on. docs/architecture.md describes them.
var layers = []struct{ name, packages, restsOn string }{
	{"ir", "ir", ""},
	{"checker", "internal/check", "ir"},
	{"meaning", "internal/diagnose parser internal/sizes internal/resolve internal/chain", "ir"},
	{"search", "internal/simplify internal/inverse internal/undo lower", "ir checker meaning"},
	{"certify", "internal/certificate internal/smt certify", "ir checker meaning search"},
	{"system", "internal/pages internal/offheap internal/parallel internal/spool internal/safefile internal/sniff", ""},
	{"kernels", "internal/kernel internal/vector internal/strided internal/engine internal/blocks", "ir system"},
	{"exec", "exec", "ir certify kernels"},
	{"tensors", "tensor internal/tensorio tensor/npy tensor/npz tensor/safetensors", "ir system"},
	{"views", "internal/emit internal/draw", "ir meaning certify"},
	{"api", ".", "ir meaning certify exec tensors views"},
	{"command", "internal/catalog internal/filejob cmd/tlc", "ir meaning certify system kernels tensors views api"},
	{"examples", "examples/modelinput", "tensors api"},
	{"tests", "bench internal/guard internal/randexpr internal/randprog", "ir meaning"},
}

func TestImportsFollowTheLayers(t *testing.T) {
	members, allowed := map[string][]string{}, map[string][]string{}
	for _, layer := range layers {
		var below []string
		for name := range strings.FieldsSeq(layer.restsOn) {
			below = append(below, members[name]...)
		}
		members[layer.name] = strings.Fields(layer.packages)
		for k, name := range members[layer.name] {
			allowed[name] = slices.Concat(below, members[layer.name][:k])
		}
	}
	for name, imports := range importsByPackage(t) {
		_, placed := allowed[name]
		assert.True(t, placed, "%s has no layer", name)
		assert.NotContains(t, imports, "C", name)
		for _, path := range imports {
			if own, ok := strings.CutPrefix(path, module); ok {
				assert.True(t, slices.Contains(allowed[name], cmp.Or(strings.TrimPrefix(own, "/"), ".")), "%s imports %s", name, path)
			}
		}
	}
}

func TestTheCheckerAndTheIRUseOnlyTheStandardLibrary(t *testing.T) {
	imports := importsByPackage(t)
	require.Contains(t, imports["internal/check"], "math/big")
	for _, path := range slices.Concat(imports["internal/check"], imports["ir"]) {
		assert.True(t, path == module+"/ir" || !strings.Contains(path, "."), path)
	}
}

// importsByPackage leaves out tests, and the generators, which are a module of their own.
func importsByPackage(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	require.NoError(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		} else if slices.Contains([]string{".git", "gen", "testdata"}, entry.Name()) {
			return filepath.SkipDir
		}
		if found, err := build.ImportDir(path, 0); err == nil && len(found.GoFiles) > 0 {
			imports[filepath.ToSlash(path)] = found.Imports
		}
		return nil
	}))
	return imports
}
