package shards_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tlc/tlc/internal/files/tensorio/formattest"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/safetensors"
	"github.com/tlc/tlc/tensor/shards"
)

// formats takes .bin files for safetensors too.
type formats struct{}

func (formats) Weights(path string) (format.Format, bool) {
	if index := (shards.Index{Formats: formats{}}); index.Describe().Matches(path) {
		return index, true
	}
	return safetensors.Format{}, strings.HasSuffix(path, ".safetensors") || strings.HasSuffix(path, ".bin")
}

// shard has a tensor of one byte, value, for each letter of names.
func shard(t testing.TB, names string, value byte, metadata map[string]string) string {
	contents := format.Contents{Metadata: metadata}
	var buffers [][]byte
	for _, name := range names {
		contents.Entries = append(contents.Entries, format.Entry{Name: string(name), Spec: tensor.Spec{Type: tensor.U8}})
		buffers = append(buffers, []byte{value})
	}
	file, err := formattest.Write(safetensors.Format{}, contents, buffers...)
	require.NoError(t, err)
	return file
}

func listIndex(t testing.TB, index string) (*format.Listing, error) {
	files := formattest.Files{
		"m/i.index.json": index,
		"m/1":            shard(t, "ab", 1, map[string]string{"format": "pt", "part": "1"}),
		"m/2":            shard(t, "bc", 2, map[string]string{"bits": "4", "part": "2"}),
	}
	return shards.Index{Formats: formats{}}.List(t.Context(), files, "m/i.index.json")
}

const index = `{"metadata": {"total_size": "3", "count": 3, "by": "awq", "bits": "4"},
	"weight_map": {"a": "2", "b": "./2", "ghost": "1", "late": "3"}}`

func TestIndex(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(index)
	require.NoError(t, err)
	for _, text := range []string{index, "\ufeff" + strings.ReplaceAll(index, "\n", "\r\n"), utf16} {
		listing, err := listIndex(t, text)
		require.NoError(t, err)
		assert.Equal(t, map[string]string{
			"a": "u8[] 01", "b": "u8[] 02", "c": "u8[] 02", "late": `tensor "late": m/3: file does not exist`,
		}, formattest.Summary(t, listing))
		assert.Equal(t, map[string]string{"format": "pt", "part": "1", "bits": "4", "by": "awq"}, listing.Metadata)
		assert.Equal(t, []string{"m/1", "m/2"}, listing.Parts)
		assert.Equal(t, []string{
			`the shards disagree on the metadata "part"; the first one's value counts`,
			`no shard has these tensors of the index: "ghost"`,
		}, listing.Warnings)
	}
}

func TestFaultsOfAnIndex(t *testing.T) {
	for text, cause := range map[string]string{
		`{"WEIGHT_MAP": {}}`:                      "no weight_map",
		`{"weight_map": {"a": "1", "a": "2"}}`:    "duplicate",
		`{"weight_map": {"a": "1", "c": "2"}}`:    `"b" is in several shards`,
		"{\n\"weight_map\": {},\n}":               "line 2 is not valid JSON",
		`{"weight_map": {"a": 1}}`:                `wrong kind, at "/weight_map/a"`,
		`{"weight_map": {"a": "/1"}}`:             "outside",
		`{"weight_map": {"a": "i.index.json"}}`:   "itself an index",
		`<!DOCTYPE html><title>Not found</title>`: "a web page",
	} {
		_, err := listIndex(t, text)
		assert.ErrorContains(t, err, cause)
	}
}

func FuzzIndex(f *testing.F) {
	f.Add(index)
	f.Fuzz(func(t *testing.T, text string) {
		if listing, err := listIndex(t, text); err == nil {
			require.Len(t, formattest.Summary(t, listing), len(listing.Tensors))
		}
	})
}

func TestAFolderIsReadAsTransformersReadsIt(t *testing.T) {
	weights := shard(t, "w", 0, nil)
	for names, want := range map[string]string{
		"pytorch_model.bin model.safetensors.index.json model.safetensors s.bin": "m/model.safetensors",
		"pytorch_model.bin model.safetensors.index.json s.bin":                   "m/model.safetensors.index.json m/s.bin",
		"pytorch_model.bin training_args.bin":                                    "m/pytorch_model.bin",
		"model.safetensors s.bin config.json":                                    "m/s.bin",
		"model.safetensors.index.fp16.json s.bin":                                "m/model.safetensors.index.fp16.json m/s.bin",
		"adapter.safetensors ._adapter.safetensors README.md":                    "m/adapter.safetensors",
		"a.safetensors b.safetensors":                                            "several",
		"model-00001-of-00002.safetensors":                                       "no index",
	} {
		files := formattest.Files{}
		for name := range strings.FieldsSeq(names) {
			files["m/"+name] = weights
			if strings.HasSuffix(name, ".json") {
				files["m/"+name] = `{"weight_map": {"w": "s.bin"}, "transformers_weights": "s.bin"}`
			}
		}
		listing, err := shards.Folder{Formats: formats{}}.List(t.Context(), files, "m")
		if !strings.HasPrefix(want, "m/") {
			assert.ErrorContains(t, err, want)
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, strings.Fields(want), listing.Parts)
		if strings.HasPrefix(names, "pytorch_model.bin") {
			assert.Contains(t, strings.Join(listing.Notes, ""), "taken from "+listing.Parts[0][2:])
		}
	}
}

func TestTheWeightsThatAConfigNamesAreTheOnlyOnes(t *testing.T) {
	weights := shard(t, "w", 0, nil)
	files := formattest.Files{"m/model.safetensors": weights, "m/s.bin": weights}
	list := func(config string) (*format.Listing, error) {
		files["m/config.json"] = config
		return shards.Folder{Formats: formats{}}.List(t.Context(), files, "m")
	}
	listing, err := list(`{"n": 1, "n": 2, "time_step_limit": [0.0, Infinity], "transformers_weights": "s.bin"}`)
	require.NoError(t, err)
	assert.Equal(t, []string{"m/s.bin"}, listing.Parts)
	_, err = list(`{"transformers_weights": "lost.safetensors"}`)
	assert.ErrorContains(t, err, "lost.safetensors")
	_, err = list(`{"transformers_weights": "../m/s.bin"}`)
	assert.ErrorContains(t, err, "outside the folder")
}
