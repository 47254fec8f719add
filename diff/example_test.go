package diff_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tlc/tlc/diff"
	"github.com/tlc/tlc/tensor"
)

func ExampleTensors() {
	rows, _ := tensor.From([][]float32{{1, 2, 3}, {4, 5, 6}})
	columns, _ := tensor.From([][]float32{{1, 4}, {2, 5}, {3, 6}})
	original := map[string]*tensor.Tensor{"c_fc.weight": rows}
	ported := map[string]*tensor.Tensor{"up_proj.weight": columns}
	report, err := diff.Tensors(context.Background(), original, ported, diff.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Differences[0])
	// Output: rearranged  c_fc.weight -> up_proj.weight: permute(1, 0)
}
