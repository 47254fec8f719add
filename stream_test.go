package tlc_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/tensor"
)

// A sink is an io.WriterAt in memory.
type sink []byte

func (s sink) WriteAt(p []byte, offset int64) (int, error) { return copy(s[offset:][:len(p)], p), nil }

// streamed are programs of an input x: u16[12, 10, 6] and a table t: u8[7] with entries under 6.
var streamed = []string{
	`output y = x |> permute()`,
	`output y = x |> roll(2, 2) |> roll(0, -5) |> permute(1, 2, 0)`,
	`output y = x |> pad(2, 1, 2, value=9) |> pad(1, 3, 3, mode="reflect") |> pad(0, 2, 0, mode="edge")`,
	`output y = x |> permute(2, 0, 1) |> flatten() |> pad(0, 3, 4) |> roll(0, 17)`,
	`output y = x |> slice(::-2, 1:, ::3) |> window(1, 4, step=2)`,
	`output y = x |> permute() |> reshape(9, 80) |> permute()`,
	`output y = concat(2, x, x |> flip(), full(u16[12, 10, 1], 5)) |> permute(1, 0, 2)`,
	`output y = stack(3, x, x |> map(v -> v * 3)) |> cast(f32)`,
	`output y = zip(u: x, v: x |> slice(0) |> flip(0) -> max(u, v))`,
	`output y = x |> take(0, t) output z = x |> take(2, t) |> pad(2, 1, 1)`,
	`output y = x |> pull(i: 7, j: 7 -> t[t[i]] * 2, (i ^ j) % 10, where(j < 6, t[j + 1], 0))`,
	`const c = [5, 0, 3] output y = x |> take(1, c) |> repeat("a b c -> b a (c r)", r=3)`,
	`output y = x |> slice(3, 4, 5) output z = x |> slice(2:2)`,
}

func bindStreamed(t *testing.T, text string) (*tlc.Plan, []*tensor.Tensor) {
	random := rand.New(rand.NewPCG(1, 2))
	x, err := tensor.New(tensor.Spec{Type: tensor.U16, Shape: []int{12, 10, 6}})
	require.NoError(t, err)
	for i := range x.Bytes() {
		x.Bytes()[i] = byte(random.Uint32())
	}
	table, err := tensor.FromSlice([]uint8{4, 0, 5, 5, 1, 3, 2}, 7)
	require.NoError(t, err)
	program, err := tlc.Parse("test.tl", "input x input t "+text)
	require.NoError(t, err)
	plan, err := program.Bind(x.Spec(), table.Spec())
	require.NoError(t, err)
	return plan, []*tensor.Tensor{x, table}
}

func runAt(t *testing.T, plan *tlc.Plan, options tlc.StreamOptions, inputs ...[]byte) ([]sink, error) {
	var sinks []sink
	var writers []io.WriterAt
	for _, spec := range plan.Outputs() {
		s := make(sink, spec.Len()*spec.Type.Size)
		sinks, writers = append(sinks, s), append(writers, s)
	}
	var readers []io.ReaderAt
	for _, data := range inputs {
		readers = append(readers, bytes.NewReader(data))
	}
	return sinks, plan.RunAt(t.Context(), writers, readers, options)
}

func TestRunAtEqualsRunUnderAnyLimit(t *testing.T) {
	for _, text := range streamed {
		plan, inputs := bindStreamed(t, text)
		want, err := plan.Run(t.Context(), inputs...)
		require.NoError(t, err)
		for _, options := range []tlc.StreamOptions{{}, {Memory: 1}, {Memory: 700}, {Memory: 2000, InOrder: true}} {
			got, err := runAt(t, plan, options, inputs[0].Bytes(), inputs[1].Bytes())
			require.NoError(t, err, text)
			for n := range want {
				require.True(t, bytes.Equal(want[n].Bytes(), got[n]), "%s with %+v", text, options)
			}
		}
	}
}

func TestRandomProgramsStream(t *testing.T) {
	for seed := range uint64(300) {
		p := randprog.New(seed, randprog.Options{Elements: 400})
		want, err := p.Expected()
		require.NoError(t, err, "%v", p)
		var specs []tensor.Spec
		for _, input := range p.Inputs {
			specs = append(specs, specOf(input))
		}
		program, err := tlc.Parse("random.tl", p.Text)
		require.NoError(t, err, "%v", p)
		plan, err := program.Bind(specs...)
		require.NoError(t, err, "%v", p)
		got, err := runAt(t, plan, tlc.StreamOptions{Memory: 512 << (seed % 7), InOrder: seed%3 == 0}, p.Data()...)
		require.NoError(t, err, "%v", p)
		for n := range want {
			require.True(t, bytes.Equal(want[n], got[n]), "output %d of\n%v", n, p)
		}
	}
}

func TestABoxNeedsOnlyItsReads(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, text := range streamed {
		plan, inputs := bindStreamed(t, text)
		var start, size []int
		for _, extent := range plan.Outputs()[0].Shape {
			first := random.IntN(extent)
			start, size = append(start, first), append(size, 1+random.IntN(extent-first))
		}
		box, err := plan.Box(0, start, size)
		require.NoError(t, err, text)
		want, err := box.Run(t.Context(), inputs...)
		require.NoError(t, err, text)

		sent := make([][]byte, len(inputs))
		for n, ranges := range box.Reads(0) {
			sent[n] = bytes.Repeat([]byte{0xee}, len(inputs[n].Bytes()))
			for _, r := range ranges {
				copy(sent[n][r.Offset:], inputs[n].Bytes()[r.Offset:][:r.Length])
			}
		}
		got, err := runAt(t, box, tlc.StreamOptions{}, sent...)
		require.NoError(t, err, text)
		require.Equal(t, want[0].Bytes(), []byte(got[0]), text)
	}
}

func TestRunAtChecksEveryOutputFirst(t *testing.T) {
	plan, inputs := bindStreamed(t, `output y = x output z = x |> take(2, t)`)
	inputs[1].Bytes()[5] = 77
	_, want := plan.Run(t.Context(), inputs...)
	require.ErrorContains(t, want, "77")
	got, err := runAt(t, plan, tlc.StreamOptions{Memory: 500}, inputs[0].Bytes(), inputs[1].Bytes())
	assert.EqualError(t, err, want.Error())
	assert.Equal(t, make(sink, len(got[0])), got[0], "nothing is written")
}

func TestRunAtRefusesBadArguments(t *testing.T) {
	plan, inputs := bindStreamed(t, `output y = x`)
	_, err := runAt(t, plan, tlc.StreamOptions{}, inputs[0].Bytes())
	assert.ErrorContains(t, err, "a reader for each of its 2 inputs")
	_, err = runAt(t, plan, tlc.StreamOptions{}, inputs[0].Bytes()[1:], inputs[1].Bytes())
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	_, err = runAt(t, plan, tlc.StreamOptions{Memory: -1}, inputs[0].Bytes(), inputs[1].Bytes())
	assert.ErrorContains(t, err, "negative")
	assert.Error(t, new(tlc.Plan).RunAt(t.Context(), nil, nil, tlc.StreamOptions{}))
}

func ExamplePlan_RunAt() {
	program, err := tlc.ParseSteps("permute()")
	if err != nil {
		log.Fatal(err)
	}
	plan, err := program.Bind(tensor.Spec{Type: tensor.U8, Shape: []int{2, 3}})
	if err != nil {
		log.Fatal(err)
	}
	file, err := os.CreateTemp("", "transposed")
	if err != nil {
		log.Fatal(err)
	}
	defer os.Remove(file.Name())
	defer file.Close()

	input := strings.NewReader("abcdef")
	err = plan.RunAt(context.Background(), []io.WriterAt{file}, []io.ReaderAt{input}, tlc.StreamOptions{
		Memory:   64 << 20,
		Progress: func(done, total int64) { fmt.Println(done, "of", total, "bytes") },
	})
	result, _ := io.ReadAll(file)
	fmt.Println(string(result), err)
	// Output:
	// 6 of 6 bytes
	// adbecf <nil>
}

func ExamplePlan_Reads() {
	program, err := tlc.ParseSteps("permute()")
	if err != nil {
		log.Fatal(err)
	}
	plan, err := program.Bind(tensor.Spec{Type: tensor.F32, Shape: []int{1 << 20, 1 << 20}})
	if err != nil {
		log.Fatal(err)
	}
	// 100 rows and 2 columns of the transpose come from 2 rows of the input.
	box, err := plan.Box(0, []int{500, 0}, []int{100, 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", box.Reads(0)[0])
	// Output: [{Offset:2000 Length:400} {Offset:4196304 Length:400}]
}
