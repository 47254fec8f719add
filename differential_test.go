package tlc_test

import (
	"bytes"
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/exec"
	"github.com/tlc/tlc/internal/testkit/guard"
	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/tensor"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed of the differential test")
	effort    = flag.Uint64("effort", 1, "multiplies the programs in the differential test")
)

// TestAgainstReference runs random programs through the whole compiler, on every kernel set and with
// one and several threads, and compares each byte with the reference evaluator's.
func TestAgainstReference(t *testing.T) {
	for _, kind := range []struct {
		name     string
		programs uint64
		options  randprog.Options
	}{
		{"small", 400, randprog.Options{}},
		{"open", 100, randprog.Options{Open: true}},
		{"long", 40, randprog.Options{Steps: 14, NoEmpty: true}},
		{"vectors", 30, randprog.Options{Steps: 4, Elements: 5000, NoEmpty: true}},
		{"bits", 60, randprog.Options{Bits: true, Elements: 600}},
		{"tiles", 4, randprog.Options{Steps: 3, Elements: 60_000, NoEmpty: true, OneOutput: true}},
	} {
		for i := range kind.programs * *effort {
			t.Run(fmt.Sprint(kind.name, "-", *firstSeed+i), func(t *testing.T) {
				agreesWithReference(t, randprog.New(*firstSeed+i, kind.options))
			})
		}
	}
}

// guarded returns a tensor that ends at a guard page.
func guarded(t *testing.T, spec tensor.Spec, data []byte) *tensor.Tensor {
	memory := guard.Bytes(t, len(data))
	copy(memory, data)
	x, err := tensor.FromBytes(spec, memory)
	require.NoError(t, err)
	return x
}

func specOf(input randprog.Input) tensor.Spec {
	spec := tensor.Spec{Type: input.Type, ColumnMajor: input.ColumnMajor}
	for _, size := range input.Shape {
		spec.Shape = append(spec.Shape, int(size))
	}
	return spec
}

func agreesWithReference(t *testing.T, p randprog.Program) {
	want, err := p.Expected()
	require.NoError(t, err, p)
	var specs []tensor.Spec
	var inputs []*tensor.Tensor
	for _, input := range p.Inputs {
		spec := specOf(input)
		specs, inputs = append(specs, spec), append(inputs, guarded(t, spec, input.Data))
	}
	program, err := tlc.Parse("random.tl", p.Text)
	require.NoError(t, err, p)

	for _, set := range exec.KernelSets() {
		t.Setenv("TLC_KERNELS", set)
		plan, err := program.Bind(specs...)
		require.NoError(t, err, p)
		for _, threads := range []int{1, 3} {
			var outputs []*tensor.Tensor
			for i, spec := range plan.Outputs() {
				outputs = append(outputs, guarded(t, spec, bytes.Repeat([]byte{0xa5}, len(want[i]))))
			}
			require.NoError(t, plan.WithThreads(threads).RunInto(t.Context(), outputs, inputs...), p)
			for i, output := range outputs {
				if got := output.Bytes(); !bytes.Equal(want[i], got) {
					require.Equal(t, want[i], got, "output %d on %v with %d threads of\n%v", i, set, threads, p)
				}
			}
		}
	}
}
