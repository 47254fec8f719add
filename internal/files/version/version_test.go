package version

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/files/storage"
)

func TestFilesOfOneLengthAndTimeAreToldApartByTheirBytes(t *testing.T) {
	for _, size := range []int{0, 10 * pieceBytes, 1 << 20} {
		unpacked := func(filler byte) string {
			path := filepath.Join(t.TempDir(), "x")
			header := make([]byte, 128)
			require.NoError(t, os.WriteFile(path, append(header, bytes.Repeat([]byte{filler}, size+1)...), 0o666))
			require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
			version, err := OfPaths(t.Context(), &storage.Disk{}, []string{path, path + ".absent"})
			require.NoError(t, err)
			return version
		}
		first := unpacked(1)
		assert.Equal(t, first, unpacked(1), "a copy elsewhere has the same version")
		assert.NotEqual(t, first, unpacked(2))
	}
}
