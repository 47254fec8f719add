package ir_test

import (
	"go/build"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnly64BitLittleEndianProcessorsBuild(t *testing.T) {
	for processor, refused := range map[string]bool{
		"amd64": false, "arm64": false, "loong64": false, "ppc64le": false, "riscv64": false,
		"386": true, "arm": true, "mips": true, "mipsle": true, "mips64": true, "ppc64": true, "s390x": true, "wasm": true,
	} {
		target := build.Default
		target.GOARCH = processor
		included, err := target.MatchFile(".", "platform.go")
		require.NoError(t, err)
		assert.Equal(t, refused, included, processor)
	}
}
