package safetensors_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/safetensors"
)

func Example() {
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "model.safetensors")

	bias, _ := tensor.From([]float32{0.5, -0.5})
	err := safetensors.WriteFile(path, &safetensors.Model{Tensors: map[string]*tensor.Tensor{"bias": bias}})
	if err != nil {
		log.Panic(err)
	}
	model, files, err := safetensors.Map(path)
	if err != nil {
		log.Panic(err)
	}
	defer files.Close()
	fmt.Println(tensor.Values[float32](model.Tensors["bias"]))
	// Output: [0.5 -0.5] <nil>
}
