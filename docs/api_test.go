package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each Go block of api.md must stand, apart from white space, in a file of runnable examples.
func TestAPIQuotesExamples(t *testing.T) {
	words := func(text []byte) string { return strings.Join(strings.Fields(string(text)), " ") }
	var examples string
	for _, folder := range []string{"..", "../tensor", "../tensor/*"} {
		paths, err := filepath.Glob(folder + "/*_test.go")
		require.NoError(t, err)
		for _, path := range paths {
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			if text := words(source); strings.Contains(text, "func Example") {
				examples += text + "\n"
			}
		}
	}
	page, err := os.ReadFile("api.md")
	require.NoError(t, err)
	blocks := regexp.MustCompile("(?s)```go\\s(.*?)```").FindAllSubmatch(page, -1)
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		assert.True(t, strings.Contains(examples, words(block[1])), "no example has this code:\n%s", block[1])
	}
}
