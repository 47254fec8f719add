package catalog

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/files/tensorio/formattest"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/gguf"
	"github.com/tlc/tlc/tensor/npy"
	"github.com/tlc/tlc/tensor/safetensors"
)

func TestEveryFormatIsFoundByItsNamesAndDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/files.md")
	require.NoError(t, err)
	names := map[string]bool{}
	for _, f := range formats {
		description := f.Describe()
		assert.False(t, names[description.Name], "two formats are called %q", description.Name)
		names[description.Name] = true
		assert.Contains(t, string(manual), "| `"+description.Name+"` |")
		_, isFolder := f.(format.Folder)
		assert.True(t, isFolder || len(description.Patterns) > 0, "nothing leads to %s", description.Name)

		for _, pattern := range description.Patterns {
			_, err := path.Match(pattern, "")
			require.NoError(t, err)
			name := "a.b/" + strings.ToUpper(strings.ReplaceAll(pattern, "*", "x"))
			assert.Equal(t, f, formatOf(name), name)
			_, _, cuts := CutTensor(name + ":w")
			assert.Equal(t, description.Archive, cuts, name)
		}
	}
}

func TestANpyFileUnderALooseNameIsReadAsOne(t *testing.T) {
	x, err := tensor.From([]int16{1, 2, 3})
	require.NoError(t, err)
	for _, name := range []string{"x.bin", "x.pt", "x.raw", "x.dat"} {
		name = path.Join(t.TempDir(), name)
		require.NoError(t, npy.WriteFile(name, x))
		file, err := new(Catalog).Open(t.Context(), name)
		require.NoError(t, err)
		assert.Equal(t, npy.Format{}, file.Format)
		assert.Equal(t, x.Spec(), file.Tensors[0].Spec)
	}
}

func TestEveryFormatNamesWhatAFileReallyIs(t *testing.T) {
	for _, f := range formats {
		if _, isFolder := f.(format.Folder); !isFolder && !f.Describe().Bare {
			_, err := formattest.List(f, "version https://git-lfs.github.com/spec/v1\n")
			assert.ErrorContains(t, err, "Git LFS", f.Describe().Name)
		}
	}
}

func TestEveryFormatRefusesNilAndZero(t *testing.T) {
	for _, f := range formats {
		_, err := f.List(t.Context(), nil, "x")
		assert.Error(t, err, f.Describe().Name)
		if writer, ok := f.(format.Writer); ok {
			_, err := writer.LayOut(format.Contents{Entries: []format.Entry{{}}})
			assert.Error(t, err, f.Describe().Name)
		}
	}
}

// A writer either refuses a type, or gives a file that holds the same values.
func TestEveryWriterKeepsEveryScalar(t *testing.T) {
	source, err := formattest.List(gguf.Format{}, "GGUF\x03"+strings.Repeat("\x00", 19))
	require.NoError(t, err)
	for _, f := range formats {
		writer, ok := f.(format.Writer)
		if !ok {
			continue
		}
		written := 0
		for _, element := range everyElementType() {
			data := make([]byte, 6*element.Size)
			for i := range data {
				data[i] = byte((i + 1) % (1 << min(element.Scalar.Bits(), 8)))
			}
			x, err := tensor.FromBytes(tensor.Spec{Type: element, Shape: []int{2, 3}}, data)
			require.NoError(t, err)
			contents := format.Contents{Entries: []format.Entry{{Name: "x", Spec: x.Spec()}}, Native: source.Native}
			contents.Metadata = map[string]string{"licence": "MIT"}
			file, err := formattest.Write(writer, contents, data)
			if err != nil {
				assert.ErrorContains(t, err, element.Scalar.String())
				continue
			}
			written++
			checkFile(t, f, file, x.Canonical())
		}
		assert.Greater(t, written, 10, f.Describe().Name)
	}
}

func everyElementType() (all []tensor.Type) {
	for _, scalar := range ir.Scalars() {
		element := scalar.Type()
		all = append(all, element)
		if element.Size > 1 {
			element.BigEndian = true
			all = append(all, element)
		}
	}
	return all
}

func checkFile(t *testing.T, f format.Format, file string, want *tensor.Tensor) {
	description := f.Describe()
	what := fmt.Sprint(want, " in ", description.Name)
	listing, err := formattest.List(f, file)
	require.NoError(t, err, what)
	require.Len(t, listing.Tensors, 1, what)
	assert.Equal(t, description.Archive, listing.Tensors[0].Name == "x", what)
	assert.Equal(t, description.KeepsMetadata, listing.Metadata["licence"] == "MIT", what)
	assert.Empty(t, listing.Unlisted, what)

	got, err := listing.Tensors[0].Read(t.Context())
	require.NoError(t, err, what)
	got = got.Canonical()
	assert.Equal(t, want.Bytes(), got.Bytes(), what)
	if !description.Bare {
		assert.Equal(t, want.Shape(), got.Shape(), what)
		assert.True(t, got.Type() == want.Type() || got.Type().StandsFor(want.Type().Scalar), what)
	}
}

func TestWriterFor(t *testing.T) {
	for operand, want := range map[[2]string]string{
		{"out"}: "npy", {"-"}: "npy", {"v1.x/.out"}: "npy", {"step.100"}: "npy", {"m.SFT"}: "safetensors",
		{"out.dat", "npy"}: "npy", {"out.npy", "raw"}: "raw",
		{"y.png"}: "a .png file cannot be written", {"y.npy.gz"}: "a .gz file", {"y.pt"}: "a .pt file", {"y", "pytorch"}: "not one that tlc writes",
	} {
		writer, err := WriterFor(operand[0], operand[1])
		if strings.Contains(want, " ") {
			assert.ErrorContains(t, err, want)
		} else if assert.NoError(t, err) {
			assert.Equal(t, want, writer.Describe().Name)
		}
	}
}

func TestATensorOfMoreShardsThanStayOpen(t *testing.T) {
	t.Chdir(t.TempDir())
	var homes []string
	for n := range 2 * maxOpen {
		x, err := tensor.From(uint8(n))
		require.NoError(t, err)
		name := fmt.Sprintf("%03d", n)
		require.NoError(t, safetensors.WriteFile(name, &safetensors.Model{Tensors: map[string]*tensor.Tensor{name: x}}))
		homes = append(homes, fmt.Sprintf("%q: %[1]q", name))
	}
	require.NoError(t, os.WriteFile("model.safetensors.index.json", []byte(`{"weight_map": {`+strings.Join(homes, ",")+"}}"), 0o666))

	var files Catalog
	defer files.Close()
	model, err := files.Open(t.Context(), ".")
	require.NoError(t, err)
	require.Len(t, model.Tensors, 2*maxOpen)
	assert.Zero(t, files.disk.open)
	require.NoError(t, With(t.Context(), model.Tensors, nil, 0, func(readers []io.ReaderAt) error {
		assert.Equal(t, maxOpen, files.disk.open)
		for n, r := range readers {
			value := []byte{0}
			_, err := r.ReadAt(value, 0)
			require.NoError(t, err)
			assert.EqualValues(t, n, value[0])
		}
		return nil
	}))
	assert.Zero(t, files.disk.open)
}

func TestAFileThatChangesIsNotRead(t *testing.T) {
	t.Chdir(t.TempDir())
	x, err := tensor.From([]int{1, 2, 3})
	require.NoError(t, err)
	for cause, change := range map[string]func() error{
		"was replaced": func() error { return npy.WriteFile("x.npy", x) },
		"shrank":       func() error { return os.Truncate("x.npy", 130) },
		"changed":      func() error { return os.Chtimes("x.npy", time.Time{}, time.Unix(1, 0)) },
	} {
		require.NoError(t, npy.WriteFile("x.npy", x))
		var files Catalog
		file, err := files.Open(t.Context(), "x.npy")
		require.NoError(t, cmp.Or(err, files.Unchanged()))
		require.NoError(t, change())
		assert.ErrorContains(t, files.Unchanged(), "x.npy: the file "+cause)
		assert.ErrorContains(t, file.Tensors[0].CopyTo(t.Context(), io.Discard, 0), cause)
	}
}
