package tensor_test

import (
	"fmt"
	"image"
	"log"

	"github.com/tlc/tlc/tensor"
)

func ExampleFrom() {
	x, err := tensor.From([][]float32{{1, 2, 3}, {4, 5, 6}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(x)
	fmt.Println(tensor.Values[float32](x))
	fmt.Println(tensor.At[float32](x, 1, 0))

	_, err = tensor.From([][]int{{1, 2}, {3}})
	fmt.Println(err)
	// Output:
	// f32[2, 3]
	// [1 2 3 4 5 6] <nil>
	// 4 <nil>
	// ragged slices: the one at [1] has length 1, but the first has 2
}

func ExampleFromImage() {
	img := image.NewNRGBA(image.Rect(0, 0, 640, 480))
	fmt.Println(tensor.FromImage(img.SubImage(image.Rect(100, 100, 324, 324))))
	// Output: u8[224, 224, 4] with strides [2560, 4, 1] <nil>
}

func ExampleTensor_Reshape() {
	values := []int32{1, 2, 3, 4, 5, 6}
	x, _ := tensor.FromSlice(values)
	pairs, _ := x.Reshape(-1, 2)
	values[0] = 100 // all three share one buffer
	fmt.Println(tensor.Nested[[][]int32](pairs))
	// Output: [[100 2] [3 4] [5 6]] <nil>
}

func ExampleStack() {
	xs, _ := tensor.From([]int{1, 2, 3})
	ys, _ := tensor.From([]int{10, 20, 30})
	points, _ := tensor.Stack(-1, xs, ys)
	fmt.Println(tensor.Nested[[][2]int](points))
	// Output: [[1 10] [2 20] [3 30]] <nil>
}

func ExampleMap() {
	x, _ := tensor.From([]uint8{0, 51, 255})
	scaled, _ := tensor.Map(x, func(v uint8) float32 { return float32(v) / 255 })
	fmt.Println(tensor.Values[float32](scaled))
	// Output: [0 0.2 1] <nil>
}

func ExamplePull() {
	x, _ := tensor.From([][]int{{1, 2}, {3, 4}})
	diagonal, _ := tensor.Pull(x, []int{2}, func(index, source []int) {
		source[0], source[1] = index[0], index[0]
	})
	fmt.Println(tensor.Values[int](diagonal))
	// Output: [1 4] <nil>
}

type Matrix struct {
	Rows, Columns int
	Data          []BFloat16
}

func (m Matrix) Tensor() (*tensor.Tensor, error) { return tensor.FromSlice(m.Data, m.Rows, m.Columns) }

type BFloat16 uint16

func (BFloat16) ElementType() tensor.Type { return tensor.BF16 }

func ExampleSource() {
	fmt.Println(tensor.From(Matrix{Rows: 2, Columns: 3, Data: make([]BFloat16, 6)}))
	// Output: bf16[2, 3] <nil>
}
