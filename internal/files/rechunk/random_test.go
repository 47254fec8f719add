package rechunk

import (
	"bytes"
	"flag"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/chunked"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/tensor"
)

var programs = flag.Uint64("programs", 30, "how many random programs are rechunked")

func TestRandomProgramsMatchTheReference(t *testing.T) {
	for seed := range *programs {
		r := rand.New(rand.NewPCG(seed, 1))
		p := randprog.New(seed, randprog.Options{Steps: 3, Elements: 600, NoEmpty: true, Bits: seed%3 == 0})
		want, err := p.Expected()
		require.NoError(t, err, p)

		// Each input is chunked, unless it is stored in another order.
		job := Job{Inputs: make([]*chunked.Array, len(p.Inputs))}
		readers := make([]io.ReaderAt, len(p.Inputs))
		specs := make([]tensor.Spec, len(p.Inputs))
		for n, input := range p.Inputs {
			specs[n] = tensor.Spec{Type: input.Type, Shape: grid.Convert[int](input.Shape), ColumnMajor: input.ColumnMajor}
			readers[n] = bytes.NewReader(input.Data)
			if !input.ColumnMajor && len(input.Data) > 0 {
				job.Inputs[n] = &storeOf(t, randomGrid(r, specs[n].Shape), input.Data).Array
			}
		}
		program, err := tlc.Parse("random", p.Text)
		require.NoError(t, err, p)
		job.Program, err = program.Bind(specs...)
		require.NoError(t, err, p)

		job.Output = r.IntN(len(want))
		spec := job.Program.Outputs()[job.Output]
		job.Files = randomGrid(r, spec.Shape)
		job.Width = int64(spec.Type.Size)
		if job.Bytes() > 0 {
			_, got := runJob(t, job, readers, 4*job.fileBytes()+100<<r.IntN(6))
			require.Equal(t, want[job.Output], got.whole.Data, p)
		}
	}
}
