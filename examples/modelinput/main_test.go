package main

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npy"
)

func save(t *testing.T, img draw.Image) {
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			img.Set(x, y, color.RGBA{uint8(x), uint8(y), uint8(x * y), 255})
		}
	}
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, img))
	require.NoError(t, os.WriteFile("in.png", file.Bytes(), 0o666))
}

func TestConvert(t *testing.T) {
	t.Chdir(t.TempDir())
	mean, deviation := []float64{0.485, 0.456, 0.406}, []float64{0.229, 0.224, 0.225}
	bounds := image.Rect(0, 0, 245, 230)
	for _, img := range []draw.Image{image.NewRGBA(bounds), image.NewGray(bounds), image.NewRGBA64(bounds)} {
		save(t, img)
		require.NoError(t, convert(t.Context(), "in.png", "out.npy"))
		result, err := npy.ReadFile("out.npy")
		require.NoError(t, err)
		batch, err := tensor.Nested[[1][3][224][224]float32](result)
		require.NoError(t, err)
		for y := range 224 {
			for x := range 224 {
				r, g, b, _ := img.At(x+10, y+3).RGBA()
				for c, sample := range []uint32{r, g, b} {
					require.InDelta(t, (float64(sample)/0xffff-mean[c])/deviation[c], batch[0][c][y][x], 1e-5)
				}
			}
		}
	}
	save(t, image.NewGray(image.Rect(0, 0, 300, 200)))
	require.ErrorContains(t, convert(t.Context(), "in.png", "out.npy"), "300×200, smaller than the crop")
}
