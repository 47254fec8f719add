package filejob

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npy"
	"github.com/tlc/tlc/tensor/safetensors"
)

// flipEach reverses the tensors of an archive that match a pattern, and returns the new archive.
func flipEach(t *testing.T, name string, archive []byte, pattern string, memory int64) ([]byte, error) {
	program, err := tlc.ParseSteps("flip()")
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, archive, 0o600))
	unexpected := func(message string) { t.Error(message) }
	failure := Job{
		Program: program, Inputs: []string{path}, Outputs: []string{path}, Each: []string{pattern}, Memory: memory,
		Note: unexpected, Warn: unexpected, Progress: func(done, total int64) { assert.LessOrEqual(t, done, total) },
	}.Run(t.Context())
	result, err := os.ReadFile(path)
	require.NoError(t, err)
	return result, failure
}

func array(t *testing.T, text string) []byte {
	x, err := tensor.FromSlice([]byte(text))
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, npy.Write(&file, x))
	return file.Bytes()
}

func zipped(t *testing.T, method uint16, members map[string][]byte) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, data := range members {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		require.NoError(t, err)
		_, err = w.Write(data)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return file.Bytes()
}

func TestMembersOfAnyKindPassThrough(t *testing.T) {
	members := map[string][]byte{"a.npy": array(t, "abcdef"), "b.npy": array(t, "ghi"), "notes.txt": []byte("hello")}
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		for _, memory := range []int64{4, 1 << 20} { // a deflated member goes to disk, and to memory
			result, err := flipEach(t, "in.npz", zipped(t, method, members), "a", memory)
			require.NoError(t, err)
			archive, err := zip.NewReader(bytes.NewReader(result), int64(len(result)))
			require.NoError(t, err)
			for name, want := range members {
				if name == "a.npy" {
					want = array(t, "fedcba")
				}
				got, err := fs.ReadFile(archive, name)
				require.NoError(t, err)
				assert.Equal(t, want, got, name)
			}
		}
	}
}

func TestADamagedMemberIsRefused(t *testing.T) {
	archive := zipped(t, zip.Store, map[string][]byte{"a.npy": array(t, "abcdef"), "b.npy": array(t, "ghi")})
	archive = bytes.Replace(archive, []byte("abcdef"), []byte("abXdef"), 1)
	for _, pattern := range []string{"a", "b"} { // it is computed with, and it is only copied
		result, err := flipEach(t, "in.npz", archive, pattern, 1<<20)
		assert.Regexp(t, `in.npz: member "a": .*checksum`, err)
		assert.Equal(t, archive, result)
	}
}

func TestSubByteTypesCanOnlyBeCopied(t *testing.T) {
	layout, err := safetensors.NewLayout([]safetensors.Entry{
		{Name: "packed", DType: "F4", Shape: []int{2, 2}, Size: 2},
		{Name: "scale", DType: "F8_E4M3", Shape: []int{2}, Size: 2},
	}, map[string]string{"a": "b"})
	require.NoError(t, err)
	with := func(scale string) []byte {
		file := append(bytes.Clone(layout.Header), "...."...)
		copy(file[layout.Offsets[0]:], "pq")
		copy(file[layout.Offsets[1]:], scale)
		return file
	}
	result, err := flipEach(t, "in.safetensors", with("12"), "scale", 1<<20)
	require.NoError(t, err)
	assert.Equal(t, with("21"), result)
	_, err = flipEach(t, "in.safetensors", with("12"), "*", 1<<20)
	assert.ErrorContains(t, err, "F4")
}
