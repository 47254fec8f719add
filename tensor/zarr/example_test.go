package zarr_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/zarr"
)

func Example() {
	ctx := context.Background()
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)

	x, _ := tensor.FromBytes(tensor.Spec{Type: tensor.U8, Shape: []int{3, 3}}, []byte{1, 2, 3, 4, 5, 6, 7, 8, 9})
	if err := zarr.Write(ctx, format.Disk{}, folder+"/x.zarr", x, zarr.Options{Chunks: []int{2, 2}}); err != nil {
		log.Panic(err)
	}
	array, _ := zarr.Open(ctx, format.Disk{}, folder+"/x.zarr")
	corner, _ := array.ReadBox(ctx, []int{1, 1}, []int{2, 2})
	fmt.Printf("%v %v\n", array.Spec(), corner.Bytes())
	// Output: u8[3, 3] [5 6 8 9]
}
