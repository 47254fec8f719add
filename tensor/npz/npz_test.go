package npz_test

import (
	"archive/zip"
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/files/tensorio/formattest"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npy"
	"github.com/tlc/tlc/tensor/npz"
)

const text = "the data of an array"

func vector(t testing.TB, data string) *tensor.Tensor {
	x, err := tensor.From([]byte(data))
	require.NoError(t, err)
	return x
}

func npyOf(t testing.TB, data string) string {
	var file strings.Builder
	require.NoError(t, npy.Write(&file, vector(t, data)))
	return file.String()
}

// zipOf takes names and contents in turn.
func zipOf(t testing.TB, method uint16, files ...string) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for file := range slices.Chunk(files, 2) {
		member, err := w.CreateHeader(&zip.FileHeader{Name: file[0], Method: method})
		require.NoError(t, err)
		_, err = io.WriteString(member, file[1])
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return archive.Bytes()
}

// unzip reads an archive with the standard library, which verifies the checksums.
func unzip(t *testing.T, archive []byte) (files []string) {
	r, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	require.NoError(t, err)
	for _, file := range r.File {
		member, err := file.Open()
		require.NoError(t, err)
		contents, err := io.ReadAll(member)
		require.NoError(t, err)
		files = append(files, file.Name, string(contents))
	}
	return files
}

func list(archive []byte) ([]*npz.Member, error) {
	return npz.ReadMembers(bytes.NewReader(archive), int64(len(archive)))
}

func members(t *testing.T, archive []byte) []*npz.Member {
	all, err := list(archive)
	require.NoError(t, err)
	return all
}

func TestMembers(t *testing.T) {
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		archive := zipOf(t, method, "a/höhe.npy", npyOf(t, "replaced"), "a/", "", "__MACOSX/._x.npy", "junk",
			"notes.txt", "hello", "a/höhe.npy", npyOf(t, text)+"tail")
		all := members(t, archive)
		require.Len(t, all, 2)
		array := all[0]
		assert.Equal(t, "a/höhe", array.Name)
		header, err := array.Header()
		require.NoError(t, err)
		trailing, err := header.Trailing(array.Size())
		require.NoError(t, err)
		assert.EqualValues(t, 4, trailing)

		r, err := array.Open()
		require.NoError(t, err)
		data, err := io.ReadAll(r)
		require.NoError(t, err)
		assert.Equal(t, text, string(data))
		start, stored := array.Stored()
		require.Equal(t, method == zip.Store, stored)
		if stored {
			assert.Equal(t, text, string(archive[start+header.Offset:][:header.Size]))
		}
		_, err = all[1].Header()
		assert.ErrorContains(t, err, `member "notes.txt": not a .npy file`)
	}
}

// Whichever byte is damaged, the result is an error or the right data.
func TestDamageNeverGivesWrongData(t *testing.T) {
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		for _, tail := range []string{"", "tail"} {
			archive := zipOf(t, method, "x.npy", npyOf(t, text)+tail)
			for i := range 2 * len(archive) {
				damaged := bytes.Clone(archive)
				damaged[i/2] ^= 1 << (i % 2) // the second bit turns the shape (20,) into (00,)
				all, _ := list(damaged)
				for _, member := range all {
					if x, err := member.Tensor(); err == nil {
						require.Equal(t, vector(t, text), x, "byte %d", i/2)
					}
				}
			}
		}
	}
}

func TestFaults(t *testing.T) {
	whole := zipOf(t, zip.Store, "x.npy", npyOf(t, text))
	path := filepath.Join(t.TempDir(), "x.npz")
	for cause, contents := range map[string][]byte{
		"empty":                           {},
		"this is a .npy file":             []byte(npyOf(t, text)),
		"truncated or damaged":            whole[:len(whole)-30],
		"checksum":                        bytes.Replace(whole, []byte("data"), []byte("date"), 1),
		"PyTorch":                         zipOf(t, zip.Store, "archive/data.pkl", ""),
		`"x": truncated data: 2 of 20 by`: zipOf(t, zip.Deflate, "x.npy", npyOf(t, text)[:130]),
	} {
		require.NoError(t, os.WriteFile(path, contents, 0o666))
		_, err := npz.ReadFile(path)
		assert.ErrorContains(t, err, cause)
		assert.ErrorContains(t, err, path)
	}
}

func TestFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.npz")
	for _, want := range []map[string]*tensor.Tensor{{}, {"温度": vector(t, text), "../none": vector(t, "")}} {
		require.NoError(t, npz.WriteFile(path, want))
		got, err := npz.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestWriter(t *testing.T) {
	notes := members(t, zipOf(t, zip.Deflate, "notes.txt", "hello"))[0]
	spec := vector(t, text).Spec()
	for _, deflate := range []bool{false, true} {
		var archive bytes.Buffer
		w := npz.NewWriter(&archive, deflate)
		data, err := w.Create("x", spec)
		require.NoError(t, err)
		assert.ErrorContains(t, w.Close(), "needs 20 bytes, but was given 0")
		_, err = io.WriteString(data, text)
		require.NoError(t, err)
		_, err = w.Create("x", spec)
		assert.ErrorContains(t, err, "two members")
		require.NoError(t, w.Copy(notes))
		require.NoError(t, w.Close())
		assert.Equal(t, []string{"x.npy", npyOf(t, text), "notes.txt", "hello"}, unzip(t, archive.Bytes()))
		_, stored := members(t, archive.Bytes())[0].Stored()
		assert.Equal(t, !deflate, stored)
	}
}

func create(t *testing.T) *os.File {
	file, err := os.Create(filepath.Join(t.TempDir(), "x.npz"))
	require.NoError(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

func TestLayout(t *testing.T) {
	long := strings.Repeat(text, 60_000)
	notes := members(t, zipOf(t, zip.Deflate, "notes.txt", "hello"))[0]
	layout, err := npz.NewLayout([]npz.Entry{
		{Name: "long", Spec: vector(t, long).Spec()}, {Copy: notes}, {Name: "höhe", Spec: vector(t, text).Spec()},
	})
	require.NoError(t, err)
	file := create(t)
	for i, data := range slices.Backward([]string{long, "", text}) {
		assert.Zero(t, layout.Offsets[i]%64)
		_, err := file.WriteAt([]byte(data), layout.Offsets[i])
		require.NoError(t, err)
	}
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, layout.Finish(canceled, file), context.Canceled)
	require.NoError(t, layout.Finish(t.Context(), file))

	archive, err := io.ReadAll(file)
	require.NoError(t, err)
	assert.Len(t, archive, int(layout.Size))
	assert.Equal(t, []string{"long.npy", npyOf(t, long), "notes.txt", "hello", "höhe.npy", npyOf(t, text)}, unzip(t, archive))
}

func FuzzReadMembers(f *testing.F) {
	f.Add(zipOf(f, zip.Store, "x.npy", npyOf(f, text), "y.npy", npyOf(f, "")))
	f.Add(zipOf(f, zip.Deflate, "x.npy", npyOf(f, text)+"tail"))
	f.Fuzz(func(t *testing.T, archive []byte) {
		all, _ := list(archive)
		for _, member := range all {
			x, err := member.Tensor()
			if err != nil {
				continue
			}
			header, err := member.Header()
			require.NoError(t, err)
			require.True(t, x.Matches(header.Spec))
			if start, stored := member.Stored(); stored {
				require.Equal(t, archive[start+header.Offset:][:header.Size], x.Bytes())
			}
		}
	})
}

func TestANameWithoutTheExtensionComesFirst(t *testing.T) {
	listing, err := formattest.List(npz.Format{}, string(zipOf(t, zip.Store, "a.npy", npyOf(t, "1"), "a", npyOf(t, "2"))))
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a.npy": "u8[1] 31", "a": "u8[1] 32"}, formattest.Summary(t, listing))
}

func TestAMemberThatIsNoArrayIsCopied(t *testing.T) {
	files := []string{"notes.txt", "hello", "broken.npy", "?", "x.npy", npyOf(t, text)}
	listing, err := formattest.List(npz.Format{}, string(zipOf(t, zip.Deflate, files...)))
	require.NoError(t, err)
	copied, err := formattest.Copy(npz.Format{}, listing)
	require.NoError(t, err)
	assert.Equal(t, files, unzip(t, []byte(copied)))
}
