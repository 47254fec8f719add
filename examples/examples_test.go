package examples_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npy"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// tabulate makes a tensor from a function of the index.
func tabulate[T any](shape []int, element func(i []int) T) *tensor.Tensor {
	values := make([]T, tensor.Spec{Shape: shape}.Len())
	for position := range values {
		values[position] = element(must(tensor.Unlinearize(shape, position)))
	}
	return must(tensor.FromSlice(values, shape...))
}

// counting makes an f32 tensor that holds 1, 2, 3 and so on.
func counting(shape ...int) *tensor.Tensor {
	return tabulate(shape, func(i []int) float32 { return float32(1 + must(tensor.Linearize(shape, i))) })
}

// at reads an element, or 0 outside the tensor.
func at(x *tensor.Tensor, index ...int) float32 {
	value, _ := tensor.At[float32](x, index...)
	return value
}

type tensors = []*tensor.Tensor

// jobs gives each program inputs, and the outputs worked out one index at a time.
var jobs = map[string]func() (inputs, outputs tensors){
	"patches.tl": func() (tensors, tensors) {
		image := must(npy.ReadFile("image.npy"))
		return tensors{image}, tensors{tabulate([]int{6, 48}, func(i []int) uint8 {
			return must(tensor.At[uint8](image, i[0]/3*4+i[1]/12, i[0]%3*4+i[1]/3%4, i[1]%3))
		})}
	},
	"split-qkv.tl": func() (tensors, tensors) {
		fused := counting(40, 3)
		part := func(first, rows int) *tensor.Tensor {
			return tabulate([]int{2 * rows, 3}, func(i []int) float32 { return at(fused, i[0]/rows*20+first+i[0]%rows, i[1]) })
		}
		return tensors{fused}, tensors{part(0, 12), part(12, 4), part(16, 4)}
	},
	"rope.tl": func() (tensors, tensors) {
		weight, order := counting(24, 5), []int{0, 2, 4, 1, 3, 5}
		return tensors{weight}, tensors{tabulate([]int{24, 5}, func(i []int) float32 {
			return at(weight, i[0]/6*6+order[i[0]%6], i[1])
		})}
	},
	"padded-blocks.tl": func() (tensors, tensors) {
		matrix := counting(5, 11)
		return tensors{matrix}, tensors{tabulate([]int{2, 3, 4, 4}, func(i []int) float32 {
			return at(matrix, 4*i[0]+i[2], 4*i[1]+i[3])
		})}
	},
	"im2col.tl": func() (tensors, tensors) {
		batch := counting(2, 5, 8, 2)
		return tensors{batch}, tensors{tabulate([]int{24, 18}, func(i []int) float32 {
			return at(batch, i[0]/12, i[0]/4%3*2+i[1]/6-1, i[0]%4*2+i[1]/2%3-1, i[1]%2)
		})}
	},
	"paged-cache.tl": func() (tensors, tensors) {
		pool, table := counting(7, 4, 2, 5), [][]int32{{6, 0, 3}, {1, 6, 2}}
		return tensors{pool, must(tensor.From(table))}, tensors{tabulate([]int{2, 2, 12, 5}, func(i []int) float32 {
			return at(pool, int(table[i[0]][i[2]/4]), i[2]%4, i[1], i[3])
		})}
	},
	"windows.tl": func() (tensors, tensors) {
		features := counting(8, 12, 3)
		return tensors{features}, tensors{tabulate([]int{6, 16, 3}, func(i []int) float32 {
			return at(features, (i[0]/3*4+i[1]/4+2)%8, (i[0]%3*4+i[1]%4+2)%12, i[2])
		})}
	},
	"stft-frames.tl": func() (tensors, tensors) {
		signal, taper := counting(21), counting(8)
		return tensors{signal, taper}, tensors{tabulate([]int{6, 8}, func(i []int) float32 {
			time := 4*i[0] + i[1] - 4
			return at(signal, min(max(time, -time), 40-time)) * at(taper, i[1])
		})}
	},
	"pixel-shuffle.tl": func() (tensors, tensors) {
		coarse := counting(12, 2, 5)
		return tensors{coarse}, tensors{tabulate([]int{3, 4, 10}, func(i []int) float32 {
			return at(coarse, 4*i[0]+i[1]%2*2+i[2]%2, i[1]/2, i[2]/2)
		})}
	},
	"unpack-nibbles.tl": func() (tensors, tensors) {
		return tensors{must(tensor.From([][]uint8{{0xf0, 0x89}, {0x7a, 0x18}})), must(tensor.From([][]float32{{1}, {0.5}}))},
			tensors{must(tensor.From([][]float32{{-8, 7, 1, 0}, {1, -0.5, 0, -3.5}}))}
	},
	"bit-reversal.tl": func() (tensors, tensors) {
		return tensors{counting(16)}, tensors{must(tensor.From([]float32{1, 9, 5, 13, 3, 11, 7, 15, 2, 10, 6, 14, 4, 12, 8, 16}))}
	},
	"merge-heads.tl": func() (tensors, tensors) {
		x := counting(3, 5, 4)
		return tensors{x}, tensors{tabulate([]int{5, 12}, func(i []int) float32 { return at(x, i[1]/4, i[0], i[1]%4) })}
	},
}

// settings gives the params that have no default.
var settings = map[string]map[string]int64{"rope.tl": {"head_size": 6}}

func TestPrograms(t *testing.T) {
	readme := string(must(os.ReadFile("README.md")))
	paths := must(filepath.Glob("*.tl"))
	require.Len(t, paths, len(jobs))
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			assert.Contains(t, readme, "("+path+")")
			require.Contains(t, jobs, path)
			inputs, want := jobs[path]()
			program, err := tlc.ParseFile(path)
			require.NoError(t, err)
			for name, value := range settings[path] {
				program = must(program.Set(name, value))
			}
			got, err := program.Run(t.Context(), inputs...)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
}
