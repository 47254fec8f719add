package examples_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
)

func TestKernelsAreProvedAndTheirBugsRefuted(t *testing.T) {
	paths := must(filepath.Glob("kernels/*.tl"))
	require.NotEmpty(t, paths)
	for _, path := range paths {
		want := tlc.Proved
		if strings.HasSuffix(path, "-bug.tl") {
			want = tlc.Refuted
		}
		program := must(tlc.Parse(path, string(must(os.ReadFile(path)))))
		assert.Equal(t, want, must(program.Compile()).Status, path)
	}
}
