package gguf_test

import (
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/files/tensorio/formattest"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/gguf"
)

func sample(t testing.TB) string {
	contents, err := os.ReadFile("testdata/model.gguf")
	require.NoError(t, err)
	return string(contents)
}

func list(contents string) (*format.Listing, error) { return formattest.List(gguf.Format{}, contents) }

func TestWhatTheReferenceWriterSaves(t *testing.T) {
	tensors, metadata, err := gguf.ReadFile("testdata/model.gguf")
	require.NoError(t, err)
	assert.Equal(t, "f16[2, 3]", tensors["norm"].String())
	assert.Equal(t, "Q4_0[2, 1]", tensors["q"].String())
	assert.EqualValues(t, 35, tensors["q"].Bytes()[35])
	assert.Equal(t, map[string]string{
		"general.architecture": "llama", "general.alignment": "64", "llama.block_count": "2", "shift": "-3", "base": "0.1",
		"causal": "true", "tokenizer.ggml.tokens": `["\"","größe"]`, "nested": "[[1,2],[3]]",
	}, metadata)

	listing, err := list(sample(t))
	require.NoError(t, err)
	copied, err := formattest.Copy(gguf.Format{}, listing)
	require.NoError(t, err)
	assert.Equal(t, sample(t), copied)
}

func TestMetadataCanBeEdited(t *testing.T) {
	listing, err := list(sample(t))
	require.NoError(t, err)
	delete(listing.Metadata, "nested")
	for key, value := range map[string]string{"shift": "-7", "base": "2.5", "general.architecture": "x", "count": "9", "name": "y"} {
		listing.Metadata[key] = value
	}
	copied, err := formattest.Copy(gguf.Format{}, listing)
	require.NoError(t, err)
	again, err := list(copied)
	require.NoError(t, err)
	assert.Equal(t, listing.Metadata, again.Metadata)

	listing.Metadata["shift"] = "40000"
	_, err = formattest.Copy(gguf.Format{}, listing)
	assert.ErrorContains(t, err, `"shift" has a type that cannot be set to "40000"`)
}

func TestWhatCannotBeWritten(t *testing.T) {
	_, err := gguf.Format{}.LayOut(format.Contents{})
	assert.ErrorContains(t, err, "only from another")

	listing, err := list(sample(t))
	require.NoError(t, err)
	block := listing.Tensors[1].Spec.Type
	for cause, spec := range map[string]tensor.Spec{"no type for u8": {Type: tensor.U8}, "no last axis": {Type: block}} {
		_, err = gguf.Format{}.LayOut(format.Contents{Native: listing.Native, Entries: []format.Entry{{Spec: spec}}})
		assert.ErrorContains(t, err, cause)
	}
}

// encode takes a string as GGUF has it, an int as 64 bits, and bytes as they are.
func encode(order binary.ByteOrder, values ...any) string {
	var data []byte
	for _, value := range values {
		switch value := value.(type) {
		case string:
			data = append(data, encode(order, len(value))+value...)
		case int:
			data, _ = binary.Append(data, order, int64(value))
		default:
			data, _ = binary.Append(data, order, value)
		}
	}
	return string(data)
}

type u32 = uint32

// file pads the header that follows the version, and appends the data.
func file(data string, header ...any) string {
	text := "GGUF" + encode(binary.LittleEndian, append([]any{u32(3)}, header...)...)
	return text + strings.Repeat("\x00", -len(text)&31) + data
}

func TestBigEndian(t *testing.T) {
	header := "GGUF" + encode(binary.BigEndian, u32(2), 1, 1, "n", u32(4), u32(258), "x", u32(1), 1, u32(25), 0)
	listing, err := list(header + strings.Repeat("\x00", -len(header)&31) + "\x01\x02")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"x": "i16[1] 0201"}, formattest.Summary(t, listing))
	assert.Equal(t, "258", listing.Metadata["n"])
}

func TestAnUnknownTypeIsCopied(t *testing.T) {
	contents := file(strings.Repeat("u", 32)+strings.Repeat("k", 32), 2, 0, "new", u32(1), 7, u32(999), 0, "known", u32(1), 32, u32(24), 32)
	listing, err := list(contents)
	require.NoError(t, err)
	assert.ErrorContains(t, listing.Tensors[0].Err, "type 999 is unknown")
	copied, err := formattest.Copy(gguf.Format{}, listing)
	require.NoError(t, err)
	assert.Equal(t, contents, copied)
}

func TestTrailingBytes(t *testing.T) {
	listing, err := list(sample(t) + "more")
	require.NoError(t, err)
	assert.Equal(t, "4 trailing bytes", listing.Unlisted)
}

var faults = map[string]string{
	"":                     "empty",
	"\x93NUMPY":            "this is a .npy file",
	"GGUF\x01\x00\x00\x00": "version 1",

	file("", 1<<40, 0):                                                                              "limit",
	file("", 0, 1, 1<<60):                                                                           "truncated header",
	file("", 0, 1, "k", u32(9), u32(0), 1<<60):                                                      "truncated header",
	file("", 0, 1, "k", u32(13)):                                                                    "type 13",
	file("", 0, 2, "k", u32(8), "v", "k", u32(8), "v"):                                              "repeated",
	file("", 0, 1, "general.alignment", u32(4), u32(0)):                                             "power of two",
	file("", 1, 0, "x", u32(65)):                                                                    "rank 65",
	file("", 1, 0, "x", u32(2), 1<<40, 1<<40, u32(0), 0):                                            "overflows",
	file("", 1, 0, "x", u32(1), -1, u32(0), 0):                                                      "too large",
	file("", 1, 0, "x", u32(1), 33, u32(8), 0):                                                      "whole blocks",
	file("abc", 1, 0, "x", u32(1), 1, u32(0), 0):                                                    "truncated data: 3 of 4",
	file("abc", 1, 0, "x", u32(1), 1, u32(24), -32):                                                 "past the end",
	file("abc", 1, 0, "x", u32(1), 1, u32(24), 1):                                                   "alignment",
	file("a", 2, 0, "x", u32(0), u32(24), 0, "y", u32(0), u32(24), 0):                               "overlaps",
	file("a", 2, 0, "x", u32(0), u32(24), 0, "x", u32(1), 0, u32(24), 0):                            "twice",
	file("", 0, 1, "k", u32(9), []byte(strings.Repeat(encode(binary.LittleEndian, u32(9), 1), 99))): "nested",
}

func TestFaults(t *testing.T) {
	for contents, cause := range faults {
		_, err := list(contents)
		assert.ErrorContains(t, err, cause, "%q", contents)
	}
}

func FuzzList(f *testing.F) {
	f.Add(sample(f))
	for contents := range faults {
		f.Add(contents)
	}
	f.Fuzz(checkCopy)
}

func TestDamageGivesAnErrorOrAFileThatCanBeCopied(t *testing.T) {
	for contents := range formattest.Damaged(sample(t)) {
		checkCopy(t, contents)
	}
}

func checkCopy(t *testing.T, contents string) {
	listing, err := list(contents)
	// A vast alignment is legal, and the copy would have that much padding.
	if err != nil || contents[4] == 0 || len(listing.Metadata["general.alignment"]) > 4 {
		return
	}
	copied, err := formattest.Copy(gguf.Format{}, listing)
	require.NoError(t, err)
	again, err := list(copied)
	require.NoError(t, err)
	require.Equal(t, listing.Metadata, again.Metadata)
	require.Equal(t, formattest.Summary(t, listing), formattest.Summary(t, again))
}
