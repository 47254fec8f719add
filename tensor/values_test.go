package tensor_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/tlc/tlc/tensor"
)

type (
	flagged struct {
		Weight int16
		Valid  [2]bool
	}
	row       []float32
	endless   []endless
	tooNarrow uint8
)

func (tooNarrow) ElementType() tensor.Type { return tensor.F32 }

func roundTrip[S any](t *testing.T, value S, want string) {
	t.Helper()
	x := must(tensor.From(value))
	assert.Equal(t, want, x.String())
	assert.Equal(t, value, must(tensor.Nested[S](x)))
}

func TestNestedUndoesFrom(t *testing.T) {
	roundTrip(t, 2.5, "f64[]")
	roundTrip(t, []bool{true, false}, "bool[2]")
	roundTrip(t, []time.Duration{1}, "i64[1]")
	roundTrip(t, []float16.Float16{float16.Fromfloat32(1)}, "f16[1]")
	roundTrip(t, []row{{1, 2, 3}, {4, 5, 6}}, "f32[2, 3]")
	roundTrip(t, [2][2]complex64{{1, 2i}, {3, 4i}}, "c64[2, 2]")
	roundTrip(t, [][2]uint16{{1, 2}, {3, 4}, {5, 6}}, "u16[3, 2]")
	roundTrip(t, [2][][1]int8{{{1}, {2}, {3}}, {{4}, {5}, {6}}}, "i8[2, 3, 1]")
	roundTrip(t, []flagged{{-3, [2]bool{false, true}}}, "|V4[1]")
	roundTrip(t, []struct{}{{}, {}}, "|V0[2]")
	roundTrip(t, [][]uint{{}, {}}, "u64[2, 0]")
	roundTrip(t, [][][3]byte{}, "u8[0, 0, 3]")
}

func TestValuesThatAreRefused(t *testing.T) {
	for message, value := range map[string]any{
		"the one at [1, 1] has length 1, but the first has 2": [][][]int{{{1, 2}, {3, 4}}, {{5, 6}, {7}}},
		"the one at [1] has length 1, but the first has 0":    [][]int{nil, {1}},
		"string holds pointers":                               []string{"a"},
		"*int holds pointers":                                 [1]*int{},
		"time.Time holds pointers":                            []time.Time{},
		"interface {} holds pointers":                         []any{1},
		"endless holds pointers":                              endless{},
		"has 1 bytes, but its element type f32 has 4":         tooNarrow(0),
		"from nil":              (*image.Gray)(nil),
		"cannot be u8[2, 2, 1]": &image.Gray{Pix: make([]byte, 3), Stride: 2, Rect: image.Rect(0, 0, 2, 2)},
		"too large":             image.NewUniform(color.Black),
	} {
		assert.ErrorContains(t, failure(tensor.From(value)), message)
	}
	x := must(tensor.New(spec(tensor.U64, 2, 3)))
	assert.ErrorContains(t, failure(tensor.Values[*int](x)), "holds pointers")
	assert.ErrorContains(t, failure(tensor.Values[int64](x)), "are not int64")
	assert.ErrorContains(t, failure(tensor.Nested[[]uint64](x)), "does not have the shape")
	assert.ErrorContains(t, failure(tensor.Nested[[][2]uint64](x)), "does not have the shape")
}

func TestMemoryIsShared(t *testing.T) {
	grid := [][2]uint8{{1, 2}, {3, 4}}
	for _, value := range []any{grid, &grid, &grid[0], grid[0][:], bytes.NewBuffer(grid[0][:])} {
		assert.Same(t, &grid[0][0], &must(tensor.From(value)).Bytes()[0], "%T", value)
	}
	x := must(tensor.FromSlice(grid[1][:], 2, 1))
	assert.Same(t, &grid[1][0], &must(tensor.Values[uint8](x))[0])
	assert.Same(t, &grid[1][1], &must(x.Unstack(0))[1].Bytes()[0])
	rows := must(tensor.Nested[[][]uint8](x))
	assert.Same(t, &grid[1][1], &rows[1][0])
	assert.Equal(t, 1, cap(rows[0]), "appending to a row must not overwrite the next")
}

func TestAnyNonzeroByteIsTrue(t *testing.T) {
	data := []byte{0, 1, 2, 0x80}
	x := must(tensor.FromBytes(spec(tensor.Bool, 4), data))
	assert.Equal(t, []byte{0, 1, 1, 1}, must(tensor.From(must(tensor.Values[bool](x)))).Bytes())
	assert.Equal(t, []byte{1}, must(tensor.From(must(tensor.At[bool](x, 2)))).Bytes())
	record := must(tensor.FromBytes(spec(must(tensor.TypeOf[flagged]())), data))
	assert.Equal(t, flagged{256, [2]bool{true, true}}, must(tensor.Nested[flagged](record)))
	assert.Equal(t, []byte{0, 1, 2, 0x80}, data)
}

func TestComplexPartsAreSwappedApart(t *testing.T) {
	x := must(tensor.FromBytes(spec(bigEndian(tensor.C64), 1), []byte{0x3f, 0x80, 0, 0, 0x40, 0, 0, 0}))
	assert.Equal(t, []complex64{1 + 2i}, must(tensor.Values[complex64](x)))
}

// foreign hides the type of an image.
type foreign struct{ image.Image }

func TestImages(t *testing.T) {
	whole := image.Rect(-2, 1, 4, 6)
	photo := image.NewYCbCr(whole, image.YCbCrSubsampleRatio444)
	for i := range photo.Y {
		photo.Y[i], photo.Cb[i], photo.Cr[i] = byte(8*i), byte(200-3*i), byte(5*i)
	}
	nrgba := func(c color.Color) any {
		p := color.NRGBAModel.Convert(c).(color.NRGBA)
		return []uint8{p.R, p.G, p.B, p.A}
	}
	wide := func(c color.Color) any {
		r, g, b, a := c.RGBA()
		return []uint16{uint16(r), uint16(g), uint16(b), uint16(a)}
	}
	for _, c := range []struct {
		img     image.Image
		samples func(color.Color) any
	}{
		{image.NewGray(whole), func(c color.Color) any { return []uint8{c.(color.Gray).Y} }},
		{image.NewAlpha(whole), func(c color.Color) any { return []uint8{c.(color.Alpha).A} }},
		{image.NewGray16(whole), func(c color.Color) any { return []uint16{c.(color.Gray16).Y} }},
		{image.NewAlpha16(whole), func(c color.Color) any { return []uint16{c.(color.Alpha16).A} }},
		{image.NewRGBA(whole), nrgba},
		{image.NewNRGBA(whole), nrgba},
		{image.NewRGBA64(whole), wide},
		{image.NewNRGBA64(whole), wide},
		{image.NewCMYK(whole), nrgba},
		{image.NewPaletted(whole, color.Palette{color.NRGBA{200, 100, 50, 1}, color.White}), nrgba},
		{photo, nrgba},
	} {
		if canvas, ok := c.img.(draw.Image); ok {
			draw.Draw(canvas, whole, photo, whole.Min, draw.Src)
		}
		for _, part := range []image.Rectangle{whole, image.Rect(-1, 2, 2, 6), image.Rect(-2, 2, 4, 4), image.Rect(1, 5, 3, 6), {}} {
			img := c.img.(interface {
				SubImage(image.Rectangle) image.Image
			}).SubImage(part)
			x := must(tensor.From(img))
			require.Equal(t, []int{part.Dy(), part.Dx()}, x.Shape()[:2])
			for y, row := range must(x.Unstack(0)) {
				for x, pixel := range must(row.Unstack(0)) {
					want := must(tensor.From(c.samples(img.At(part.Min.X+x, part.Min.Y+y))))
					require.Equal(t, want, pixel.Canonical(), "%T at %d, %d of %v", img, x, y, part)
				}
			}
		}
	}
}

func TestImagesShareOrKeepTheirDepth(t *testing.T) {
	img := image.NewNRGBA64(image.Rect(0, 0, 3, 4))
	img.Set(1, 2, color.NRGBA64{R: 0x1234, A: 7})
	band := must(tensor.FromImage(img.SubImage(image.Rect(0, 1, 3, 3))))
	assert.Same(t, &img.Pix[img.Stride], &band.Bytes()[0])
	assert.Equal(t, must(tensor.FromImage(img)), must(tensor.FromImage(foreign{img})))
}
