package safetensors_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/safetensors"
)

func file(data string, members ...string) string {
	text := "{" + strings.Join(members, ",") + "}"
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(text)))) + text + data
}

func member(name, dtype, shape string, begin, end int) string {
	return fmt.Sprintf(`%q:{"dtype":%q,"shape":%s,"data_offsets":[%d,%d]}`, name, dtype, shape, begin, end)
}

func readHeader(contents string) (*safetensors.Header, error) {
	return safetensors.ReadHeader(strings.NewReader(contents), int64(len(contents)))
}

func folderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, contents := range files {
		require.NoError(t, os.WriteFile(name, []byte(contents), 0o666))
	}
}

var mixed = file("8ppp??wideWW",
	member("wide", "F32", "[]", 6, 10), member("none", "I64", "[0,3]", 1, 1), `"__metadata__":{"format":"pt"}`,
	member("eight", "F8_E4M3", "[1]", 0, 1), member("packed", "F6_E2M3", "[4]", 1, 4),
	member("new", "F3_NEW", "[5]", 4, 6), member("half", "BF16", "[1,1]", 10, 12))

func TestOddTypesFailAlone(t *testing.T) {
	folderWith(t, map[string]string{"m": mixed})
	model, err := safetensors.ReadFile("m")
	require.NoError(t, err)
	got := map[string]string{}
	for name, x := range model.Tensors {
		got[name] = x.String() + string(x.Bytes())
	}
	assert.Equal(t, map[string]string{"wide": "f32[]wide", "none": "i64[0, 3]", "eight": "float8_e4m3fn[1]8", "half": "bf16[1, 1]WW"}, got)
	assert.Equal(t, map[string]string{"format": "pt"}, model.Metadata)
	require.Len(t, model.Unreadable, 2)
	for i, cause := range []string{"have 6 bits", `"F3_NEW" is unknown`} {
		_, err := model.Unreadable[i].Spec()
		assert.ErrorContains(t, err, cause)
	}
	assert.ErrorContains(t, safetensors.WriteFile("m", model), `"packed": it was not read`)
}

func TestLayoutPutsWideTypesFirst(t *testing.T) {
	header, err := readHeader(mixed)
	require.NoError(t, err)
	rewritten := rewrite(t, mixed, header)
	assert.True(t, strings.HasSuffix(rewritten, "wideWW8ppp??"), rewritten)
	assert.Zero(t, strings.LastIndex(rewritten, "wide")%8)
}

// rewrite passes every tensor through to a new file, and checks that it holds the same.
func rewrite(t *testing.T, contents string, header *safetensors.Header) string {
	layout, err := safetensors.NewLayout(header.Entries, header.Metadata)
	require.NoError(t, err)
	rewritten := make([]byte, layout.Size)
	copy(rewritten, layout.Header)
	want := make([]safetensors.Entry, len(header.Entries))
	for i, entry := range header.Entries {
		copy(rewritten[layout.Offsets[i]:], contents[entry.Offset:][:entry.Size])
		entry.Offset = layout.Offsets[i]
		want[i] = entry
	}
	again, err := readHeader(string(rewritten))
	require.NoError(t, err)
	require.ElementsMatch(t, want, again.Entries)
	require.Equal(t, header.Metadata, again.Metadata)
	return string(rewritten)
}

var faults = map[string]string{
	"":     "empty",
	"\x10": "truncated",
	"version https://git-lfs.github.com/spec/v1":  "Git LFS",
	"\x93NUMPY\x01\x00v\x00{'descr'":              "this is a .npy file",
	"\xff\xff\xff\xff\x00\x00\x00\x00{":           "over the limit",
	file("")[:9]:                                  "truncated header: 1 of 2 bytes",
	"\x01\x00\x00\x00\x00\x00\x00\x007":           "not a JSON object",
	file("", "\"\xff\":1"):                        "UTF-8",
	file("", "a"):                                 "not valid JSON",
	file("", `"a":`+strings.Repeat("[", 100_000)): "depth",
	file("", `"a":null`):                          `"a": it needs a dtype`,
	file("", `"__metadata__":{"n":1}`):            "strings to strings",
	"\x03\x00\x00\x00\x00\x00\x00\x00{}x":         "after its JSON",
	file("x"):                                     "1 trailing bytes",

	file("x", member("a", "U8", "[2]", 0, 2)):                                     "truncated data: 1 of 2 bytes",
	file("x", member("a", "U16", "[1]", 0, 1)):                                    "do not match",
	file("x", member("a", "F4", "[3]", 0, 1)):                                     "do not match",
	file("", member("a", "F64", "[2305843009213693952]", 0, 0)):                   "do not match",
	file("x", member("a", "U8", "[-1,-1]", 0, 1)):                                 "negative size",
	file("x", member("a", "U8", "[1.0]", 0, 1)):                                   `unexpected value at "/shape/0"`,
	file("x", `"a":{"DTYPE":"U8","shape":[1],"data_offsets":[0,1]}`):              "needs a dtype",
	file("x", `"a":{"dtype":"U8","dtype":"I8","shape":[1],"data_offsets":[0,1]}`): "duplicate",
	file("x", member("a", "U8", "[1]", -1, 0)):                                    "negative offset",
	file("x", member("a", "X", "[1]", 1, 0)):                                      "ends before it begins",
	file("xx", member("a", "U8", "[1]", 1, 2)):                                    "gap",
	file("x", member("a", "U8", "["+strings.Repeat("1,", 64)+"1]", 0, 1)):         "rank 65",
	file("x", member("a", "U8", "["+strings.Repeat("1,", 400_000)+"1]", 0, 1)):    "over the limit",
	file("x", member("a", "U8", "[1]", 0, 1), member("b", "U8", "[1]", 0, 1)):     "overlaps",
	file("xx", member("a", "U8", "[1]", 0, 1), member("a", "U8", "[1]", 1, 2)):    "twice",
}

func TestFaults(t *testing.T) {
	for contents, cause := range faults {
		_, err := readHeader(contents)
		assert.ErrorContains(t, err, cause, "%.100q", contents)
	}
}

func TestNewEntry(t *testing.T) {
	bigEndian := tensor.F32
	bigEndian.BigEndian = true
	for given, want := range map[tensor.Type]string{
		tensor.BF16: "BF16", ir.F8E5M2.Type(): "F8_E5M2", ir.F8E8M0FNU.Type(): "F8_E8M0",
	} {
		entry, err := safetensors.NewEntry("x", tensor.Spec{Type: given, Shape: []int{3}})
		require.NoError(t, err)
		assert.Equal(t, safetensors.Entry{Name: "x", DType: want, Shape: []int{3}, Size: int64(3 * given.Size)}, entry)
	}
	for given, cause := range map[tensor.Type]string{
		tensor.C128: "no type for c128", {Size: 1, Label: "|V1"}: "which 8-bit float", bigEndian: "little-endian", tensor.U8: "row-major",
		{Size: 2, Label: "|V2"}: "input x: bf16", ir.Int4.Type(): "bitcast",
	} {
		_, err := safetensors.NewEntry("x", tensor.Spec{Type: given, Shape: []int{2, 2}, ColumnMajor: true})
		assert.ErrorContains(t, err, cause)
	}
}

func TestWriteFileConverts(t *testing.T) {
	folderWith(t, nil)
	spec := tensor.Spec{Type: tensor.U16, Shape: []int{2, 2}, ColumnMajor: true}
	spec.Type.BigEndian = true
	x, err := tensor.FromBytes(spec, []byte("AaCcBbDd"))
	require.NoError(t, err)
	const name = "\"},\n<höhe>\\"
	metadata := map[string]string{name: name}
	require.NoError(t, safetensors.WriteFile("m", &safetensors.Model{Tensors: map[string]*tensor.Tensor{name: x}, Metadata: metadata}))
	for _, name := range []string{"__metadata__", "\xff"} {
		assert.Error(t, safetensors.WriteFile("m", &safetensors.Model{Tensors: map[string]*tensor.Tensor{name: x}}))
	}
	model, closer, err := safetensors.Map("m")
	require.NoError(t, err)
	assert.Equal(t, "aAbBcCdD", string(model.Tensors[name].Bytes()))
	assert.Equal(t, metadata, model.Metadata)
	require.NoError(t, closer.Close())
}

func TestShards(t *testing.T) {
	index := func(weights string) string { return `{"metadata":{"total_size":0.5},"weight_map":{` + weights + `}}` }
	folderWith(t, map[string]string{
		"1":            file("a?", member("a", "U8", "[]", 0, 1), member("b", "U8", "[]", 1, 2), `"__metadata__":null`),
		"2":            file("bc", member("b", "U8", "[]", 0, 1), member("c", "U8", "[]", 1, 2), `"__metadata__":{"k":"v"}`),
		"good.json":    "\ufeff" + index(`"a":"./1","b":"2"`),
		"outside.json": index(`"a":"../1"`),
		"several.json": index(`"a":"1","c":"2"`),
		"absent.json":  index(`"a":"3"`),
		"config.json":  `{"layers":2}`,
	})
	model, err := safetensors.ReadFile("good.json")
	require.NoError(t, err)
	require.Len(t, model.Tensors, 3)
	for name, x := range model.Tensors {
		assert.Equal(t, name, string(x.Bytes()))
	}
	assert.Equal(t, map[string]string{"k": "v"}, model.Metadata)
	for path, cause := range map[string]string{
		"outside.json": "outside the index's folder", "several.json": "several shards",
		"absent.json": `tensor "a": 3: `, "config.json": "no weight_map", "1": "this is a .safetensors file",
	} {
		_, err := safetensors.ReadIndex(path)
		assert.ErrorContains(t, err, cause)
	}
}

func FuzzReadHeader(f *testing.F) {
	f.Add([]byte(mixed))
	for contents := range faults {
		f.Add([]byte(contents[:min(len(contents), 300)]))
	}
	f.Fuzz(func(t *testing.T, contents []byte) {
		if header, err := readHeader(string(contents)); err == nil {
			rewrite(t, string(contents), header)
		}
	})
}

func TestFourBitFloatsAreUnpacked(t *testing.T) {
	folderWith(t, map[string]string{"m": file("\x21\x43\x65", member("x", "F4", "[2,3]", 0, 3))})
	model, closer, err := safetensors.Map("m")
	require.NoError(t, err)
	defer closer.Close()
	assert.Equal(t, "float4_e2m1fn[2, 3]", model.Tensors["x"].String())
	assert.Equal(t, []byte{1, 2, 3, 4, 5, 6}, model.Tensors["x"].Bytes())

	require.NoError(t, safetensors.WriteFile("copy", model))
	again, err := safetensors.ReadFile("copy")
	require.NoError(t, err)
	assert.Equal(t, model, again)

	_, err = safetensors.NewEntry("x", tensor.Spec{Type: ir.F4E2M1FN.Type(), Shape: []int{3}})
	assert.ErrorContains(t, err, "must be even")
}

func TestTooManyKeysAreRefused(t *testing.T) {
	_, err := readHeader(file("", `"__metadata__":{"":""`+strings.Repeat(`,"":""`, format.MaxTensors)+"}"))
	assert.ErrorIs(t, err, format.ErrTooMany)
}
