package examples_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/recipe"
)

// recipes/test_recipes.py runs them on real models.
func TestRecipesAreProvedForAllSizes(t *testing.T) {
	readme := string(must(os.ReadFile("README.md")))
	paths := must(filepath.Glob("recipes/*.tl"))
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			assert.Contains(t, readme, "("+filepath.ToSlash(path)+")")
			r, err := recipe.ParseFile(path)
			require.NoError(t, err)
			report, err := r.Compile(t.Context(), "")
			require.NoError(t, err)
			assert.Equal(t, tlc.Proved, report.Status, report)
		})
	}
}
