package tensor

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"

	"github.com/tlc/tlc/ir"
)

var bigEndianU16 = Type{Scalar: ir.U16, Size: 2, BigEndian: true}

// FromImage returns the pixels within img's bounds, with the shape [height, width, channels].
//
//	Gray, Alpha          u8, 1 channel
//	Gray16, Alpha16      big-endian u16, 1 channel
//	RGBA, NRGBA          u8, 4 channels
//	RGBA64, NRGBA64      big-endian u16, 4 channels
//
// These keep their samples, so RGBA stays premultiplied by alpha, and share them: a sub-image with
// gaps between its rows is a view. Any other image (YCbCr, CMYK, Paletted, a user's own) is converted
// to NRGBA, or to NRGBA64 if its color model has 16 bits.
func FromImage(img image.Image) (*Tensor, error) {
	if isNil(img) {
		return nil, errFromNil
	}
	switch img := img.(type) {
	case *image.Gray:
		return fromRows(img.Pix, img.Stride, imageSpec(img, U8, 1))
	case *image.Alpha:
		return fromRows(img.Pix, img.Stride, imageSpec(img, U8, 1))
	case *image.Gray16:
		return fromRows(img.Pix, img.Stride, imageSpec(img, bigEndianU16, 1))
	case *image.Alpha16:
		return fromRows(img.Pix, img.Stride, imageSpec(img, bigEndianU16, 1))
	case *image.RGBA:
		return fromRows(img.Pix, img.Stride, imageSpec(img, U8, 4))
	case *image.NRGBA:
		return fromRows(img.Pix, img.Stride, imageSpec(img, U8, 4))
	case *image.RGBA64:
		return fromRows(img.Pix, img.Stride, imageSpec(img, bigEndianU16, 4))
	case *image.NRGBA64:
		return fromRows(img.Pix, img.Stride, imageSpec(img, bigEndianU16, 4))
	}
	return convertImage(img)
}

func imageSpec(img image.Image, sample Type, channels int) Spec {
	size := img.Bounds().Size()
	return Spec{Type: sample, Shape: []int{max(size.Y, 0), max(size.X, 0), channels}}
}

// fromRows returns the image whose rows start stride bytes apart in pixels.
func fromRows(pixels []byte, stride int, spec Spec) (*Tensor, error) {
	size, err := spec.ByteSize()
	if err != nil || size == 0 {
		return New(spec)
	}
	height := spec.Shape[0]
	channels := spec.Shape[2]
	row := size / height

	// The rows are found as bytes, since the stride need not be a whole number of samples.
	rows, err := FromView(Spec{Type: U8, Shape: []int{height, row}, Strides: []int{stride, 1}}, pixels, 0)
	switch {
	case err != nil:
		return nil, fmt.Errorf("an image of %d bytes with stride %d cannot be %v", len(pixels), stride, spec)
	case rows.spec.IsRowMajor() || stride%spec.Type.Size != 0:
		return FromBytes(spec, rows.RowMajor().data)
	}
	spec.Strides = []int{stride / spec.Type.Size, channels, 1}
	return FromBytes(spec, rows.data)
}

func convertImage(img image.Image) (*Tensor, error) {
	sample := U8
	switch img.ColorModel() {
	case color.RGBA64Model, color.NRGBA64Model, color.Gray16Model, color.Alpha16Model:
		sample = bigEndianU16
	}
	t, err := New(imageSpec(img, sample, 4))
	if err != nil {
		return nil, err
	}
	bounds := img.Bounds()
	stride := t.spec.Shape[1] * 4 * sample.Size
	switch img.(type) {
	case *image.YCbCr, *image.CMYK:
		// Without alpha, RGBA is the same as NRGBA, and package draw has fast paths to it.
		draw.Draw(&image.RGBA{Pix: t.data, Stride: stride, Rect: bounds}, bounds, img, bounds.Min, draw.Src)
		return t, nil
	}
	var target draw.Image = &image.NRGBA{Pix: t.data, Stride: stride, Rect: bounds}
	if sample != U8 {
		target = &image.NRGBA64{Pix: t.data, Stride: stride, Rect: bounds}
	}
	// Package draw would premultiply on the way, and lose the color of faint pixels.
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			target.Set(x, y, img.At(x, y))
		}
	}
	return t, nil
}
