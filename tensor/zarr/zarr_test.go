package zarr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/files/tensorio/formattest"
	"github.com/tlc/tlc/internal/files/tensorio/pyjson"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
)

// disk does not wait for files to be safe, which would only slow the tests.
var disk = &storage.Disk{Volatile: true}

func randomTensor(t *testing.T, element tensor.Type, shape ...int) *tensor.Tensor {
	x, err := tensor.New(tensor.Spec{Type: element, Shape: shape})
	require.NoError(t, err)
	_, _ = rand.NewChaCha8([32]byte{}).Read(x.Bytes())
	return x
}

func TestEveryScalarInEveryLayout(t *testing.T) {
	layouts := []Options{
		{}, {Version: 2, Chunks: []int{2, 4}, Compressor: "blosc"}, {Chunks: []int{2, 3}, Shards: []int{4, 6}, Compressor: "gzip:1"},
	}
	for _, scalar := range ir.Scalars() {
		for _, layout := range layouts {
			path := t.TempDir()
			x := randomTensor(t, scalar.Type(), 5, 7)
			clear(x.Bytes()[:14*scalar.Size()]) // which leaves chunks absent
			require.NoError(t, Write(t.Context(), disk, path, x, layout), scalar)
			got, err := Read(t.Context(), format.Disk{}, path)
			require.NoError(t, err, scalar)
			require.Equal(t, x, got, scalar)
			assert.ErrorIs(t, Write(t.Context(), disk, path, x, layout), fs.ErrExist)
		}
	}
}

func TestADamagedChunkIsAnErrorThatNamesIt(t *testing.T) {
	damages := map[string]func(path string, data []byte) error{
		"empty":    func(path string, _ []byte) error { return os.WriteFile(path, nil, 0o666) },
		"cut":      func(path string, data []byte) error { return os.WriteFile(path, data[:len(data)-1], 0o666) },
		"extended": func(path string, data []byte) error { return os.WriteFile(path, append(data, 1), 0o666) },
		"huge":     func(path string, _ []byte) error { return os.WriteFile(path, make([]byte, 1<<20), 0o666) },
		"a folder": func(path string, _ []byte) error { return os.Mkdir(path, 0o777) },
		"unlinked": func(path string, _ []byte) error { return os.Symlink("nowhere", path) },
	}
	for name, damage := range damages {
		for _, layout := range []Options{{Compressor: "none"}, {}, {Compressor: "blosc"}, {Compressor: "gzip"}, {Shards: []int{4}}} {
			folder := t.TempDir()
			layout.Chunks = []int{2}
			require.NoError(t, Write(t.Context(), disk, folder, randomTensor(t, tensor.F32, 8), layout))
			path := folder + "/c/1"
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NoError(t, os.Remove(path))
			require.NoError(t, damage(path, data))
			_, err = Read(t.Context(), disk, folder)
			assert.ErrorContains(t, err, path, "%s, %+v", name, layout)
		}
	}
}

func TestFillValues(t *testing.T) {
	bigF32 := inByteOrder(tensor.F32, true)
	for _, c := range []struct {
		element tensor.Type
		text    string
		bytes   string // in hexadecimal; empty for an error
	}{
		{tensor.F32, `"NaN"`, "0000c07f"}, {tensor.F32, `NaN`, "0000c07f"}, {bigF32, `"0x7fc00001"`, "7fc00001"},
		{tensor.F32, `-Infinity`, "000080ff"}, {tensor.F16, `"Infinity"`, "007c"}, {tensor.F32, `-0.0`, "00000080"},
		{tensor.BF16, `1`, "803f"}, {tensor.C64, `[1, "NaN"]`, "0000803f0000c07f"}, {tensor.C64, `1`, "0000803f00000000"},
		{tensor.U64, `18446744073709551615`, "ffffffffffffffff"}, {tensor.I16, `-2.0`, "feff"}, {tensor.I16, `1e3`, "e803"},
		{tensor.Bool, `true`, "01"}, {tensor.Bool, `0`, "00"}, {ir.Int4.Type(), `-1`, "0f"},
		{tensor.Type{Label: "|V2", Size: 2}, `[1, 2]`, "0102"}, {tensor.Type{Label: "|S2", Size: 2}, `"YQ=="`, "6100"},
		{tensor.U8, `256`, ""}, {tensor.U8, `-1`, ""}, {tensor.I32, `0.5`, ""}, {tensor.I32, `"NaN"`, ""}, {tensor.I32, `NaN`, ""},
		{tensor.Bool, `2`, ""}, {tensor.F32, `"0x100000000"`, ""}, {tensor.C64, `[1]`, ""}, {tensor.C64, `[[1, 2], 3]`, ""},
	} {
		element, err := decodeElement(strict([]byte(c.text)), c.element)
		require.Equal(t, c.bytes, fmt.Sprintf("%x", element), "%s as %v: %v", c.text, c.element, err)
		require.Equal(t, c.bytes == "", err != nil)
		again, err := decodeElement(encode(encodeElement(element, c.element, 3)), c.element)
		require.NoError(t, err)
		assert.Equal(t, element, again, "%s as %v", c.text, c.element)
	}
}

const (
	sound2 = `{"zarr_format": 2, "shape": [4, 6], "chunks": [2, 3], "dtype": "<f4", "fill_value": NaN, "order": "F",
		"filters": [{"id": "shuffle", "elementsize": 4}], "compressor": {"id": "zlib"}}`
	sound3 = `{"zarr_format": 3, "node_type": "array", "shape": [4, 6], "data_type": "float32", "fill_value": 0,
		"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2, 6]}}, "chunk_key_encoding": "default",
		"codecs": [{"name": "transpose", "configuration": {"order": [1, 0]}}, {"name": "sharding_indexed",
		"configuration": {"chunk_shape": [3, 1], "codecs": ["bytes"], "index_codecs": ["bytes", "crc32c"]}}]}`
)

func openText(ctx context.Context, folder, text string) (*Array, error) {
	name := arrayFile
	if strings.Contains(text, "node_type") {
		name = nodeFile
	}
	if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666); err != nil {
		return nil, err
	}
	return Open(ctx, disk, folder)
}

func TestMetadataThatIsRefused(t *testing.T) {
	for _, c := range [][4]string{
		{sound2, `"zlib"`, `"bz2"`, `the codec "bz2"`},
		{sound2, `"shuffle"`, `"delta"`, `the codec "delta"`},
		{sound2, `{"id": "zlib"}`, `{"id": "blosc", "cname": "snappy"}`, `"snappy"`},
		{sound2, `[2, 3]`, `[2, 0]`, "cannot have chunks"},
		{sound2, `[2, 3]`, `[2]`, "cannot have chunks"},
		{sound2, `[2, 3]`, `[1000000, 1000000]`, "over the limit"},
		{sound2, `[4, 6]`, `[4611686018427387904, 6]`, "too large"},
		{sound2, `[4, 6]`, `[-4, 6]`, "negative"},
		{sound2, `<f4`, `|O`, "no fixed size"},
		{sound2, `"zarr_format": 2`, `"zarr_format": 1`, "zarr_format is 1"},
		{sound2, `}}`, `}`, "not JSON"},
		{sound3, `[1, 0]`, `[1, 1]`, "not a permutation"},
		{sound3, `[3, 1]`, `[4, 1]`, "whole chunks"},
		{sound3, `"crc32c"`, `"gzip"`, "fixed size"},
		{sound3, `["bytes"]`, `["zstd", "bytes"]`, "comes before"},
		{sound3, `"regular"`, `"rectilinear"`, `"rectilinear"`},
		{sound3, `"fill_value": 0`, `"fill_value": 0, "offset": [1, 1]`, `the field "offset"`},
		{sound3, `"fill_value": 0`, `"fill_value": 0, "dimension_names": ["a"]`, "1 dimension names"},
	} {
		_, err := openText(t.Context(), t.TempDir(), "\uFEFF"+c[0])
		require.NoError(t, err)
		_, err = openText(t.Context(), t.TempDir(), strings.Replace(c[0], c[1], c[2], 1))
		assert.ErrorContains(t, err, c[3])
	}
}

func TestTheMissingValueFollowsTheVersion(t *testing.T) {
	named := &Metadata{Version: 2, Type: tensor.F32, Shape: []int64{1}, Chunks: []int64{1}, Dimensions: []string{"x"}}
	named.Fill = []byte{0, 0, 0x80, 0xbf}
	newer := named.Converted(3, tensor.F64)
	assert.JSONEq(t, `"AAAAAAAA8L8="`, string(newer.Attributes[missingAttribute]))
	older := newer.Converted(2, tensor.I8)
	assert.Equal(t, []byte{0xff}, older.Fill)
	assert.Empty(t, older.Attributes)
	assert.Nil(t, newer.Converted(2, tensor.U8).Fill, "no u8 is -1")

	newer.Attributes = nil
	assert.Nil(t, newer.Converted(2, tensor.F64).Fill, "a fill value of version 3 masks nothing")
}

func TestFoldersCountForMoreThanConsolidatedMetadata(t *testing.T) {
	for _, version := range []int{2, 3} {
		root := t.TempDir()
		for _, name := range []string{"kept", "removed", "bare"} {
			require.NoError(t, Write(t.Context(), disk, root+"/"+name, randomTensor(t, tensor.U8, 3), Options{Version: version}))
		}
		group := NewGroup("", version, map[string]json.RawMessage{"a": strict([]byte(`[NaN, "NaN"]`))})
		require.NoError(t, group.Write(t.Context(), disk, root))
		tree, err := ReadTree(t.Context(), &storage.Disk{}, root)
		require.NoError(t, err)
		require.NoError(t, group.Consolidate(tree[1:]).Write(t.Context(), disk, root))

		require.NoError(t, os.RemoveAll(root+"/removed"))
		for _, document := range Documents {
			require.NoError(t, disk.Remove(t.Context(), root+"/bare/"+document))
		}
		require.NoError(t, Write(t.Context(), disk, root+"/new", randomTensor(t, tensor.U8, 3), Options{Version: version}))
		tensors, listing, err := format.ReadFile(t.Context(), Format{}, root)
		require.NoError(t, err)
		x := randomTensor(t, tensor.U8, 3)
		assert.Equal(t, map[string]*tensor.Tensor{"kept": x, "bare": x, "new": x}, tensors)
		assert.Equal(t, map[string]string{"a": `[NaN,"NaN"]`}, listing.Metadata)
	}
}

func FuzzArray(f *testing.F) {
	f.Add(sound2, []byte{0x78, 0x9c, 0x63, 0x60, 0xc0, 0x0e, 0, 0, 0x18, 0, 1})
	f.Add(sound3, make([]byte, 100))
	f.Add(strings.Replace(sound3, `, "crc32c"`, "", 1), []byte(strings.Repeat("\xff", 64)))
	f.Fuzz(func(t *testing.T, metadata string, chunk []byte) {
		documents := object{arrayFile: strict([]byte(metadata))}
		if strings.Contains(metadata, "node_type") {
			documents = object{nodeFile: documents[arrayFile]}
		}
		node, err := newNode("", documents)
		if err != nil {
			return
		}
		array, err := node.Array(oneFile{data: chunk}, "")
		if err != nil || array.Source().ChunkBytes() > 1<<20 || array.Source().Len() == 0 {
			return
		}
		_ = array.readChunk(t.Context(), 0, make([]byte, array.Source().ChunkBytes()), nil)

		// Whatever can be read can be described again, in either version.
		for _, version := range []int{2, 3} {
			if node, err := array.Converted(version, array.Type).Node(""); err == nil {
				_, err = node.Array(nil, "")
				require.NoError(t, err)
			}
		}
	})
}

// oneFile is a store in which every file has the same bytes.
type oneFile struct {
	storage.Store
	data []byte
}

func (oneFile) Waiters() int { return 0 }

func (f oneFile) Fetch(_ context.Context, buffer []byte, _ string, r storage.Range) ([]byte, error) {
	offset, length, err := r.In(int64(len(f.data)))
	return append(buffer, f.data[offset:][:length]...), err
}

func strict(text []byte) []byte {
	text, _ = pyjson.Strict(text) // what it cannot decode is no JSON either
	return text
}

func TestAUsersOwnStorageGivesTheChunksToo(t *testing.T) {
	folder := t.TempDir()
	x := randomTensor(t, tensor.U8, 3)
	require.NoError(t, Write(t.Context(), disk, folder, x, Options{}))
	files := formattest.Files{}
	for _, name := range []string{"zarr.json", "c/0"} {
		contents, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(t, err)
		files["x/"+name] = string(contents)
	}
	got, err := Read(t.Context(), files, "x")
	require.NoError(t, err)
	assert.Equal(t, x, got)
	assert.ErrorIs(t, Write(t.Context(), files, filepath.Join(folder, "y"), x, Options{}), errors.ErrUnsupported)
}
