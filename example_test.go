package tlc_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/tensor"
)

func ExampleProgram_Run_view() {
	storage := []byte{0, 1, 2, 3, 4, 5, 6, 7, 8}
	// Every other column of a 3 x 3 matrix, from the last row up.
	view, _ := tensor.FromView(tensor.Spec{Type: tensor.U8, Shape: []int{3, 2}, Strides: []int{-3, 2}}, storage, 6)
	program, _ := tlc.ParseSteps("permute()")
	outputs, _ := program.Run(context.Background(), view)
	fmt.Println(tensor.Nested[[][]byte](outputs[0]))
	// Output: [[6 3 0] [8 5 2]] <nil>
}

func Example() {
	ctx := context.Background()
	program, err := tlc.ParseSteps("permute(1, 0) |> flip(1)")
	if err != nil {
		log.Fatal(err)
	}
	x, err := tensor.From([][]int32{{1, 2, 3}, {4, 5, 6}})
	if err != nil {
		log.Fatal(err)
	}
	outputs, err := program.Run(ctx, x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Nested[[][]int32](outputs[0]))
	// Output: [[4 1] [5 2] [6 3]] <nil>
}

func ExamplePlan_RunInto() {
	ctx := context.Background()
	program, _ := tlc.Parse("planar.tl", `
		param channels
		input interleaved: f32[frames*channels]
		output planar = interleaved |> rearrange("(t c) -> c t", c=channels)`)
	program, _ = program.Set("channels", 2)
	plan, _ := program.Bind(tensor.Spec{Type: tensor.F32, Shape: []int{6}})

	samples, planar := make([]float32, 6), make([]float32, 6)
	in, _ := tensor.FromSlice(samples)
	out, _ := tensor.FromSlice(planar, plan.Outputs()[0].Shape...)
	for _, block := range [][]float32{{1, -1, 2, -2, 3, -3}, {4, -4, 5, -5, 6, -6}} {
		copy(samples, block)
		if err := plan.RunInto(ctx, []*tensor.Tensor{out}, in); err != nil {
			log.Fatal(err)
		}
		fmt.Println(planar)
	}
	// Output:
	// [1 2 3 -1 -2 -3]
	// [4 5 6 -4 -5 -6]
}

func ExamplePlan_Map() {
	program, _ := tlc.ParseSteps("permute(1, 0) |> flatten()")
	plan, _ := program.Bind(tensor.Spec{Type: tensor.U8, Shape: []int{2, 3}})
	flat, _ := plan.Map(0)
	_, position, _ := flat.Source(1)
	fmt.Println(flat)
	fmt.Println("y[1] is at position", position)
	// Output:
	// y[i0] = x[3*(i0 % 2) + i0 // 2]
	// y[1] is at position 3
}

func ExampleEquiv() {
	a, _ := tlc.Parse("a.tl", "input x: [h, w] output y = x |> flip() |> flatten()")
	b, _ := tlc.Parse("b.tl", "input x: [h, w] output y = x |> flatten() |> flip()")
	report, _ := tlc.Equiv(a, b)
	fmt.Println(report.Status, "for all", report.Sizes)
	// Output: proved for all [h w]
}

func ExampleClaimError() {
	program, _ := tlc.ParseSteps("pull(i: 4 -> i + 1)")
	_, err := program.Bind(tensor.Spec{Type: tensor.U8, Shape: []int{4}})
	if refuted, ok := errors.AsType[*tlc.ClaimError](err); ok {
		fmt.Println(refuted.Claim.Counterexample.Kind, refuted.Claim.Counterexample.Index)
	}
	// Output: range [3]
}

func ExampleProgram_Draw() {
	program, _ := tlc.ParseSteps("permute()")
	if err := program.Draw(os.Stdout, tlc.DrawOptions{}, &tensor.Spec{Shape: []int{2, 3}}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// input x: [2, 3]
	//    0  1  2
	//    3  4  5
	//
	// output y = x |> permute(): [3, 2]
	//    0  3
	//    1  4
	//    2  5
	//
	// A cell shows its element's row-major position in the input.
}
