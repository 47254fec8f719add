package npy_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npy"
)

// file returns a version 3 file with the given header and no data.
func file(header string) string {
	return string(binary.LittleEndian.AppendUint32([]byte("\x93NUMPY\x03\x00"), uint32(len(header)))) + header
}

func with(descr, shape string) string {
	return file("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + "}")
}

func readHeader(t *testing.T, contents string) npy.Header {
	t.Helper()
	header, err := npy.ReadHeader(strings.NewReader(contents))
	require.NoError(t, err, contents)
	return header
}

func encode(t *testing.T, spec tensor.Spec) string {
	t.Helper()
	header, err := npy.EncodeHeader(spec)
	require.NoError(t, err)
	return string(header)
}

var spellings = []string{
	`{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }   ` + "\n",
	`{"shape":(2,3,),"descr":"float32","fortran_order":False}`,
	"{ u'descr' : u'=f4' ,\r\n\t'fortran_order': (False), # by rows\n 'shape': (2L, 3L) }\x00\x00",
	`{'descr': '<' "\x66" '4', 'fortran_order': False, 'shape': ((2, (3)))}`,
}

func TestHeaderSpellings(t *testing.T) {
	for _, text := range spellings {
		want := npy.Header{Spec: tensor.Spec{Type: tensor.F32, Shape: []int{2, 3}}, Offset: int64(12 + len(text)), Size: 24}
		assert.Equal(t, want, readHeader(t, file(text)))
	}
}

// descrs holds what NumPy makes of each type: its size, and the descr that it writes back.
var descrs = []struct {
	given, canonical string
	size             int
}{
	{`'?'`, `'|b1'`, 1},
	{`'>u1'`, `'|u1'`, 1},
	{`'>c16'`, `'>c16'`, 16},
	{`'<f16'`, `'<f16'`, 16},
	{`'<V2'`, `'|V2'`, 2},
	{`'>V2'`, `'>V2'`, 2},
	{`'V0'`, `'|V0'`, 0},
	{`'>S3'`, `'|S3'`, 3},
	{`'>U3'`, `'>U3'`, 12},
	{`'datetime64[1s]'`, `'<M8[s]'`, 8},
	{`'>m8[25us]'`, `'>m8[25us]'`, 8},
	{`[]`, `[]`, 0},
	{`[('', 'V3'), ('', 'V2'), ('a', 'f4'), ('', 'V0')]`, `[('', '|V5'), ('a', '<f4')]`, 9},
	{`[['a', 'i2', 2L], ('b', 'i2', ()), ('c', 'i2', [2, 3])]`, `[('a', '<i2', (2,)), ('b', '<i2'), ('c', '<i2', (2, 3))]`, 18},
	{`[('a', ('<i2', (2,)), (3,))]`, `[('a', ('<i2', (2,)), (3,))]`, 12},
	{`[('a', ('<i2', (2,)))]`, `[('a', '<i2', (2,))]`, 4},
	{`[(("Title", u'p'), [('x', '>f4')], (2,))]`, `[(('Title', 'p'), [('x', '>f4')], (2,))]`, 8},
	{`[('it\'s', 'u1'), ("'\"", 'u1'), ('|O', 'u1')]`, `[("it's", '|u1'), ('\'"', '|u1'), ('|O', '|u1')]`, 3},
	{`[('\ud800\xa0\xe9\t\q\101\u6e29', 'u1')]`, `[('\ud800\xa0é\t\\qA温', '|u1')]`, 1},
}

func TestTypes(t *testing.T) {
	for _, c := range descrs {
		spec := readHeader(t, with(c.given, "()")).Spec
		assert.Equal(t, c.size, spec.Type.Size, c.given)
		assert.Contains(t, encode(t, spec), "{'descr': "+c.canonical+", ")
	}
}

func TestEncodeHeader(t *testing.T) {
	const text = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }"
	assert.Equal(t, fmt.Sprintf("\x93NUMPY\x01\x00v\x00%-117s\n", text), encode(t, tensor.Spec{Type: tensor.F32, Shape: []int{2, 3}}))
	assert.Contains(t, encode(t, tensor.Spec{Type: tensor.BF16, Shape: []int{5}, ColumnMajor: true}), "'|V2', 'fortran_order': False, 'shape': (5,), }")
	assert.Contains(t, encode(t, tensor.Spec{Type: tensor.Type{Size: 1, Label: "F8_E4M3"}}), "'|V1'")

	named := func(name string) string {
		return encode(t, tensor.Spec{Type: tensor.Type{Size: 1, Label: "[('" + name + "', '|u1')]"}, Shape: []int{7}})
	}
	// A header that would fit exactly gets 64 spaces rather than none.
	assert.Len(t, named(strings.Repeat("n", 31)), 128)
	assert.Len(t, named(strings.Repeat("n", 32)), 192)
	for name, version := range map[string]byte{"é": 1, strings.Repeat("é", 70_000): 2, "温": 3} {
		header := named(name)
		assert.Equal(t, version, header[6])
		assert.Zero(t, len(header)%64)
		assert.Contains(t, readHeader(t, header).Spec.Type.Label, name)
	}
}

func TestLabelsStayText(t *testing.T) {
	for _, label := range []string{"<f8", "|V4', 'shape': (9,), 'x': '", "[], 'shape': (9,)", "[('a', '|O')]"} {
		_, err := npy.EncodeHeader(tensor.Spec{Type: tensor.Type{Size: 4, Label: label}})
		assert.Error(t, err, label)
	}
}

var faults = map[string]string{
	"": "empty",
	"version https://git-lfs.github.com/spec/v1": "Git LFS pointer",
	"\x1f\x8b\x08\x00":                           "gzip",
	"PK\x03\x04":                                 "zip archive",
	"1,2,3\n":                                    "magic",
	"\x93NUM":                                    "truncated header",
	"\x93NUMPY\x01\x00\x10":                      "truncated header",
	"\x93NUMPY\x01\x00\x10\x00{":                 "truncated header: 1 of 16 bytes",
	"\x93NUMPY\x01\x01":                          "version 1.1",
	"\x93NUMPY\x02\x00\xff\xff\xff\xff":          "over the limit",
	file("\xff"):                                 "UTF-8",
	file(""):                                     "malformed",
	file("[]"):                                   "not a dictionary",
	file("{} {}"):                                "malformed",
	file("{'descr'}"):                            "malformed",
	file("{'other': 1}"):                         "unknown key 'other'",
	file("{'descr': 'u1', 'shape': ()}"):         "lacks fortran_order",
	file("{'descr': 'u1', 'shape': (), 'fortran_order': 0}"): "fortran_order",
	file(strings.Repeat("(", 100_000)):                       "nest deeper",
	with("'u1'", "(6)"):                                      "not a tuple",
	with("'u1'", "(2 3)"):                                    "malformed",
	with("'u1'", "(2, 3]"):                                   "unmatched",
	with("'u1'", "(2.0,)"):                                   "not an integer",
	with("'u1'", "(-2, -3)"):                                 "negative",
	with("'u1'", "(99999999999999999999,)"):                  "too large",
	with("'u1'", "("+strings.Repeat("1,", 65)+")"):           "rank 65",
	with("'u1'", "("+strings.Repeat("1,", 9000)+")"):         "the rank is over the limit",
	with("'u1'", "(1000000000000,)"):                         "truncated data: 0 of 1000000000000 bytes",
	with("'u8'", "(4611686018427387905,)"):                   "overflows",
	with("'<i3'", "()"):                                      "unknown element type (descr) '<i3'",
	with("'U999999999'", "()"):                               "too large",
	with(`'\x4'`, "()"):                                      "bad escape",
	with("[('a', [('b', 'O')])]", "()"):                      "pickle",
	with("[('a',)]", "()"):                                   "record field",
	with("[('a', 'S', 3)]", "()"):                            "record field",
	with("[('a', 'f8', (65536, 65536))]", "()"):              "too large",
}

func TestFaults(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.npy")
	for contents, cause := range faults {
		_, err := npy.Read(strings.NewReader(contents))
		assert.ErrorContains(t, err, cause, "%.80q", contents)
		require.NoError(t, os.WriteFile(path, []byte(contents), 0o666))
		_, err = npy.ReadFile(path)
		assert.ErrorContains(t, err, path)
		_, _, err = npy.Map(path)
		assert.ErrorContains(t, err, cause)
	}
}

func TestReadStopsAfterEachArray(t *testing.T) {
	columns, err := tensor.FromBytes(tensor.Spec{Type: tensor.U8, Shape: []int{2, 3}, ColumnMajor: true}, []byte("adbecf"))
	require.NoError(t, err)
	var stream bytes.Buffer
	require.NoError(t, npy.Write(&stream, columns))
	require.NoError(t, npy.Write(&stream, columns.Canonical()))
	trailing, err := readHeader(t, stream.String()).Trailing(int64(stream.Len()))
	require.NoError(t, err)
	assert.EqualValues(t, 134, trailing)
	for _, want := range []*tensor.Tensor{columns, columns.Canonical()} {
		got, err := npy.Read(iotest.HalfReader(&stream))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.npy")
	for _, value := range []any{[][]int16{{1, 2}, {3, 4}}, []bool{}, 2.5} {
		want, err := tensor.From(value)
		require.NoError(t, err)
		require.NoError(t, npy.WriteFile(path, want))
		read, err := npy.ReadFile(path)
		require.NoError(t, err)
		mapped, closer, err := npy.Map(path)
		require.NoError(t, err)
		for _, got := range []*tensor.Tensor{read, mapped} {
			assert.True(t, got.Matches(want.Spec()))
			assert.Equal(t, string(want.Bytes()), string(got.Bytes()))
		}
		require.NoError(t, closer.Close())
	}
}

// FuzzRead checks that whatever is read can be written, and then reads the same.
func FuzzRead(f *testing.F) {
	for _, text := range spellings {
		f.Add([]byte(file(text) + strings.Repeat("data", 6)))
	}
	for _, c := range descrs {
		f.Add([]byte(with(c.given, "(0, 2)")))
	}
	for contents := range faults {
		f.Add([]byte(contents[:min(len(contents), 300)]))
	}
	f.Fuzz(func(t *testing.T, contents []byte) {
		// The second form frees the header's text from having to agree with its length.
		for _, contents := range []string{string(contents), file(string(contents[min(12, len(contents)):]))} {
			first, err := npy.Read(strings.NewReader(contents))
			if err != nil {
				continue
			}
			var written bytes.Buffer
			require.NoError(t, npy.Write(&written, first))
			second, err := npy.Read(&written)
			require.NoError(t, err)
			require.Equal(t, first, second)
		}
	})
}
