package npy_test

import (
	"fmt"
	"log"

	"github.com/tlc/tlc/tensor/npy"
)

func ExampleMap() {
	image, file, err := npy.Map("../../examples/image.npy")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	fmt.Println(image)
	// Output: u8[8, 12, 3]
}
