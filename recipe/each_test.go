package recipe_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/recipe"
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
	r, err := recipe.Each(program, pattern)
	require.NoError(t, err)
	failure := recipe.Convert(t.Context(), r, path, path, recipe.Options{
		Memory: memory, Note: unexpected, Progress: func(done, total int64) { assert.LessOrEqual(t, done, total) },
	})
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
		for _, memory := range []int64{1, 1 << 30} {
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

func TestSixBitTypesCanOnlyBeCopied(t *testing.T) {
	layout, err := safetensors.NewLayout([]safetensors.Entry{
		{Name: "packed", DType: "F6_E2M3", Shape: []int{2, 2}, Size: 3},
		{Name: "scale", DType: "F8_E4M3", Shape: []int{2}, Size: 2},
	}, map[string]string{"a": "b"})
	require.NoError(t, err)
	with := func(scale string) []byte {
		file := append(bytes.Clone(layout.Header), "....."...)
		copy(file[layout.Offsets[0]:], "pqr")
		copy(file[layout.Offsets[1]:], scale)
		return file
	}
	result, err := flipEach(t, "in.safetensors", with("12"), "scale", 1<<20)
	require.NoError(t, err)
	assert.Equal(t, with("21"), result)
	_, err = flipEach(t, "in.safetensors", with("12"), "*", 1<<20)
	assert.ErrorContains(t, err, "F6")
}

func TestEachCastsOnlyFloats(t *testing.T) {
	for text, want := range map[string]tensor.Type{
		"input x output y = x |> flip() |> cast(f32)":                                   tensor.U8,
		"input x output y = x |> cast(i32)":                                             tensor.I32,
		"input x output y = x |> bitcast(u8) |> cast(f32)":                              tensor.F32,
		"input x: [n] output y = zip(a: x, b: arange(u8[n]) -> a) |> cast(float8_e5m2)": tensor.U8,
	} {
		program, err := tlc.Parse("p.tl", text)
		require.NoError(t, err)
		r, err := recipe.Each(program, "*")
		require.NoError(t, err)
		f := newFixture(t, modelOf(t, "mask=u8[2]"))
		require.NoError(t, recipe.Convert(t.Context(), r, f.source, f.path("out.safetensors"), f.options()))
		assert.Equal(t, want, read(t, f.path("out.safetensors"))["mask"].Spec().Type, text)
		assert.Equal(t, want == tensor.U8, strings.HasSuffix(strings.Join(f.warnings, ""), ": mask"), text)
	}
}
