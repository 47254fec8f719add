// Modelinput turns a PNG or JPEG image into the tensor that an ImageNet classifier expects.
//
//	go run ./examples/modelinput photo.jpg input.npy
package main

import (
	"context"
	"fmt"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"log"
	"os"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npy"
)

// All of this is one pass over the pixels that are kept.
const source = `
param side = 224
input pixels: [height, width, channels]
input white: f32[]
const mean = f32[0.485, 0.456, 0.406]
const deviation = f32[0.229, 0.224, 0.225]

# Crop the centre. A grey image gives its one channel three times, and alpha is dropped.
let crop = pixels
  |> slice((height - side) // 2 : (height + side) // 2, (width - side) // 2 : (width + side) // 2)
  |> pull(y: side, x: side, c: 3 -> y, x, c % channels)
output batch = zip(v: crop |> cast(f32), top: white, m: mean, d: deviation -> (v / top - m) / d)
  |> rearrange("y x c -> 1 c y x")
`

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: modelinput IMAGE OUTPUT.npy")
	}
	if err := convert(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func convert(ctx context.Context, imagePath, outputPath string) error {
	pixels, err := readPixels(imagePath)
	if err != nil {
		return err
	}
	if shape := pixels.Shape(); min(shape[0], shape[1]) < 224 {
		return fmt.Errorf("%s is %d×%d, smaller than the crop of 224×224", imagePath, shape[1], shape[0])
	}
	white, err := tensor.From(float32(int(1)<<(8*pixels.Type().Size) - 1))
	if err != nil {
		return err
	}
	program, err := tlc.Parse("modelinput", source)
	if err != nil {
		return err
	}
	outputs, err := program.Run(ctx, pixels, white)
	if err != nil {
		return err
	}
	return npy.WriteFile(outputPath, outputs[0])
}

func readPixels(path string) (*tensor.Tensor, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	img, _, err := image.Decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tensor.FromImage(img)
}
