package recipe_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/recipe"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/safetensors"
)

type model = map[string]*tensor.Tensor

// modelOf makes tensors from words such as a.weight=u8[2,3]. Their bytes count on from one tensor to
// the next, but a word that ends in ! repeats the bytes of the one before.
func modelOf(t *testing.T, text string) model {
	m := model{}
	next := 0
	for _, word := range strings.Fields(text) {
		name, spec, _ := strings.Cut(word, "=")
		spec, repeats := strings.CutSuffix(spec, "!")
		typeName, shape, _ := strings.Cut(spec, "[")
		scalar, known := ir.ScalarNamed(typeName)
		require.True(t, known, word)
		described := tensor.Spec{Type: scalar.Type()}
		require.NoError(t, json.Unmarshal([]byte("["+shape), &described.Shape))

		x, err := tensor.New(described)
		require.NoError(t, err)
		if repeats {
			next -= len(x.Bytes())
		}
		for n := range x.Bytes() {
			x.Bytes()[n] = byte(next % 251)
			next++
		}
		m[name] = x
	}
	return m
}

// A fixture is a folder with a checkpoint in it, and what conversions have said.
type fixture struct {
	*testing.T
	folder, source string
	warnings       []string
}

func newFixture(t *testing.T, m model) *fixture {
	f := &fixture{T: t, folder: t.TempDir()}
	f.source = f.path("model.safetensors")
	require.NoError(t, safetensors.WriteFile(f.source, &safetensors.Model{Tensors: m}))
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.folder, name) }

func (f *fixture) write(name, text string) {
	require.NoError(f, os.WriteFile(f.path(name), []byte(text), 0o600))
}

func (f *fixture) options() recipe.Options {
	return recipe.Options{Warn: func(message string) { f.warnings = append(f.warnings, message) }}
}

// convert applies a recipe to the source, and makes the result the source.
func (f *fixture) convert(text string) (model, error) {
	r, err := recipe.Parse("r.tl", text)
	if err != nil {
		return nil, err
	}
	target := f.source + ".safetensors"
	if err := recipe.Convert(f.Context(), r, f.source, target, f.options()); err != nil {
		require.NoFileExists(f, target)
		return nil, err
	}
	f.source = target
	return read(f.T, target), nil
}

func read(t *testing.T, path string) model {
	result, err := safetensors.ReadFile(path)
	require.NoError(t, err)
	return result.Tensors
}

func parse(t *testing.T, text string) *recipe.Recipe {
	r, err := recipe.Parse("r.tl", text)
	require.NoError(t, err)
	return r
}
