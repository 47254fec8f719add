package pytorch_test

import (
	"archive/zip"
	"encoding/binary"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/files/tensorio/formattest"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/pytorch"
)

var samples = []string{"zip.pt", "stream.pt", "protocol5.pt"}

func sample(t testing.TB, name string) string {
	contents, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(contents)
}

func list(contents string) (*format.Listing, error) {
	return formattest.List(pytorch.Format{}, contents)
}

func TestWhatPyTorchSaves(t *testing.T) {
	for _, name := range samples {
		listing, err := list(sample(t, name))
		require.NoError(t, err, name)
		assert.Equal(t, map[string]string{
			"model.w": "bf16[1] 803f", "model.none": "f32[0, 2] ", "state.7.0": "i16[1] 0201",
			"views.0": "u8[3, 4] 000102030405060708090a0b", "views.1": "u8[2, 2] 0408060a", "views.2": "u8[] 0b", "views.3": "u8[2, 2] 00010001",
		}, formattest.Summary(t, listing), name)
		assert.Equal(t, []string{`Python objects are skipped: "args (argparse.Namespace)"`}, listing.Notes)
		assert.Empty(t, listing.Warnings)
		assert.Equal(t, map[string]string{"format": "pt"}, listing.Metadata)

		tensors, err := pytorch.ReadFile(filepath.Join("testdata", name))
		require.NoError(t, err)
		assert.Equal(t, "u8[2, 2] with strides [2, 4]", tensors["views.1"].String())
	}
}

// These write pickles of protocol 2.

func text(s string) string {
	return "X" + string(binary.LittleEndian.AppendUint32(nil, uint32(len(s)))) + s
}

func number(n int64) string {
	return "\x8a\x08" + string(binary.LittleEndian.AppendUint64(nil, uint64(n)))
}

func tuple(items ...string) string { return "(" + strings.Join(items, "") + "t" }

func dict(pairs ...string) string { return "(" + strings.Join(pairs, "") + "d" }

func global(name string) string { return "c" + strings.Replace(name, " ", "\n", 1) + "\n" }

func call(name string, args ...string) string { return global(name) + tuple(args...) + "R" }

func storage(class string, count int64) string {
	return tuple(text("storage"), global("torch "+class), text("0"), text("cpu"), number(count)) + "Q"
}

func vector(storage string, offset, size, stride int64, more ...string) string {
	args := []string{storage, number(offset), tuple(number(size)), tuple(number(stride)), "\x89", "N"}
	if len(more) > 0 && more[0][0] == 'c' {
		return call("torch._utils _rebuild_tensor_v3", append(args, more...)...)
	}
	return call("torch._utils _rebuild_tensor_v2", append(args, more...)...)
}

var (
	fourBytes = storage("ByteStorage", 4)
	abcd      = vector(fourBytes, 0, 4, 1)
)

func zipOf(method uint16, members map[string]string) string {
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member, _ := w.CreateHeader(&zip.FileHeader{Name: "m/" + name, Method: method})
		_, _ = io.WriteString(member, members[name])
	}
	_ = w.Close() // a Builder takes everything
	return archive.String()
}

// saved returns a checkpoint with one storage, of four bytes.
func saved(value string) string {
	return zipOf(zip.Store, map[string]string{"data.pkl": "\x80\x02" + value + ".", "data/0": "abcd"})
}

func TestUnusualTensors(t *testing.T) {
	untyped := storage("UntypedStorage", 4)
	for value, want := range map[string]string{
		abcd:      "u8[4] 61626364",
		fourBytes: "u8[4] 61626364",
		vector(untyped, 1, 1, 1, global("torch uint16")):           "u16[1] 6364",
		vector(untyped, 0, 2, 3, global("torch float8_e4m3fn")):    "float8_e4m3fn[2] 6164",
		vector(untyped, 0, 2, 1, global("torch float4_e2m1fn_x2")): "float4_e2m1fn[4] 01060206",
		vector(untyped, 0, 1, 1, global("torch complex32")):        "is unknown",
		vector(fourBytes, 0, 4, 1, dict(text("neg"), "\x88")):      "lazily",
		vector(fourBytes, 99, 0, 1):                                "u8[0] ",
		call("torch._tensor _rebuild_from_type_v2", global("torch._utils _rebuild_tensor"), "N", tuple(fourBytes, "K\x02", ")", ")"), "}"): "u8[] 63",
	} {
		listing, err := list(saved(value))
		require.NoError(t, err, want)
		assert.Contains(t, formattest.Summary(t, listing)[""], want)
	}
}

func TestOtherWriters(t *testing.T) {
	python2 := call("collections OrderedDict", "(("+"U\x01w"+vector(storage("ShortStorage", 2), 1, 1, 1)+"ll")
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		listing, err := list(zipOf(method, map[string]string{"data.pkl": python2 + ".", "data/0": "abcd", "byteorder": "big"}))
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"w": "i16[1] 6463"}, formattest.Summary(t, listing))
	}
}

func TestTensorsInsideObjects(t *testing.T) {
	hidden := call("os system", text("true")) + dict(text("w"), abcd) + "b"
	cyclic := "]q\x01h\x01a"
	contents := saved(dict(text("net"), hidden, text("x"), abcd, text("loop"), cyclic))
	listing, err := list(contents)
	require.NoError(t, err)
	assert.Len(t, listing.Tensors, 1)
	require.Len(t, listing.Warnings, 1)
	assert.Contains(t, listing.Warnings[0], "net (os.system)")

	path := filepath.Join(t.TempDir(), "m.pt")
	require.NoError(t, os.WriteFile(path, []byte(contents), 0o666))
	_, err = pytorch.ReadFile(path)
	assert.ErrorContains(t, err, "tensors are left out")

	_, err = list(saved(hidden))
	assert.ErrorContains(t, err, "state_dict()")
}

var faults = map[string]string{
	"":                        "empty",
	"version https://git-lfs": "Git LFS",
	"\x80\x02}.":              "this is a Python pickle",
	zipOf(zip.Store, map[string]string{"x.npy": ""}):            "no data.pkl",
	zipOf(zip.Store, map[string]string{"data.pkl": abcd + "."}): `lacks the storage "0"`,

	saved("}"):                           "state_dict()",
	saved("\xff"):                        "no instruction",
	saved("R"):                           "does not fit",
	saved("h\x07"):                       "does not fit",
	saved(storage("NewStorage", 4)):      "unknown",
	saved(storage("LongStorage", 1<<61)): "malformed",
	saved(storage("ShortStorage", 4)):    "truncated data: 4 of 8 bytes",
	saved(tuple(fourBytes, storage("ByteStorage", 5))):                  "malformed",
	saved(vector(fourBytes, 1, 4, 1)):                                   "does not lie in its storage",
	saved(vector(fourBytes, -1, 1, 1)):                                  "does not lie in its storage",
	saved(vector(fourBytes, 3, 2, -1)):                                  "malformed",
	saved(vector(fourBytes, 0, 5, 1<<62)):                               "overflows",
	saved(dict(text("a.b"), abcd, text("a"), dict(text("b"), abcd))):    `two tensors would be named "a.b"`,
	strings.Replace(saved(dict(text("name"), abcd)), "name", "nome", 1): "checksum",
}

func TestFaults(t *testing.T) {
	for contents, cause := range faults {
		_, err := list(contents)
		assert.ErrorContains(t, err, cause, "%q", contents)
	}
	listing, err := list(strings.Replace(saved(abcd), "abcd", "abcD", 1))
	require.NoError(t, err)
	_, err = listing.Tensors[0].Read(t.Context())
	assert.ErrorContains(t, err, "checksum")
}

func TestEveryTruncationIsAnError(t *testing.T) {
	whole := sample(t, "stream.pt")
	for length := range len(whole) {
		_, err := list(whole[:length])
		require.Error(t, err, length)
	}
}

func TestHostilePicklesCostLittle(t *testing.T) {
	const doubled, nested = "2\x86", "\x85"
	for value, cause := range map[string]string{
		"\x8e\xff\xff\xff\xff\xff\x00\x00\x00": "ends early",
		"X\xff\xff\xff\xff":                    "ends early",
		"Nr\xff\xff\xff\xff":                   "limit",
		strings.Repeat("(", 1<<20+1):           "limit",
		"N" + strings.Repeat(nested, 100_000):  "limit",
		"N" + strings.Repeat(doubled, 30):      "limit",
		dict(text(strings.Repeat("k", 60_000)), abcd) + strings.Repeat(doubled, 80): "limit",
	} {
		contents := saved(value)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := list(contents)
		runtime.ReadMemStats(&after)
		assert.ErrorContains(t, err, cause, "%.40q", value)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(256<<20), "%.40q", value)
	}
}

// checkListing reads all that a listing claims to have.
func checkListing(t *testing.T, listing *format.Listing) {
	for _, listed := range listing.Tensors[:min(len(listing.Tensors), 100)] {
		if listed.Err != nil {
			continue
		}
		data, err := formattest.Bytes(listed)
		if err != nil {
			require.NotNil(t, listed.Stream, "only unpacking or a checksum may fail: %v", err)
			continue
		}
		_, err = tensor.FromBytes(listed.Spec, data)
		require.NoError(t, err)
	}
}

func TestDamageGivesAnErrorOrTensorsThatCanBeRead(t *testing.T) {
	for contents := range formattest.Damaged(sample(t, "stream.pt")) {
		if listing, err := list(contents); err == nil {
			checkListing(t, listing)
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, name := range samples {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, contents string) {
		if listing, err := list(contents); err == nil {
			checkListing(t, listing)
		}
	})
}

// FuzzPickle gets past the checksum, which stops nearly every change to a whole file.
func FuzzPickle(f *testing.F) {
	f.Add(dict(text("a"), abcd, number(1), tuple(fourBytes, call("a b", abcd)+"}b")))
	f.Add(call("torch._utils _rebuild_parameter", vector(fourBytes, 0, 2, 1, global("torch float4_e2m1fn_x2"))))
	f.Add(call("collections OrderedDict") + "q\x00" + text("w") + vector(storage("HalfStorage", 2), 1, 3, 0) + "s")
	f.Fuzz(func(t *testing.T, value string) {
		if listing, err := list(saved(value)); err == nil {
			checkListing(t, listing)
		}
	})
}
