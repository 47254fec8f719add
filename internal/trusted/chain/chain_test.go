package chain_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// inOrder converts the bytes of a real element between its stored order and little-endian.
func inOrder(element []byte, t ir.Type) []byte {
	element = slices.Clone(element)
	if t.BigEndian {
		for part := range slices.Chunk(element, t.Scalar.Part().Size()) {
			slices.Reverse(part)
		}
	}
	return element
}

// evaluate returns the bytes of n by way of its chain. It fails if an element fits no integer.
func evaluate(t *testing.T, n *ir.Node, data [][]byte) (result []byte, ok bool) {
	isWide := func(t ir.Type) bool { return t.Scalar == ir.Opaque || t.Size > 8 }
	value := chain.AtFlat(n, ir.Indices(1)[0]).Value
	if isWide(n.Type) || value.Contains(func(e *ir.Expr) bool {
		return e.From == ir.C128 || e.To == ir.C128 || e.Op == ir.Read && isWide(e.Buffer.Type)
	}) {
		return nil, false
	}

	read := func(b *ir.Buffer, at int64) int64 {
		var word [8]byte
		copy(word[:], inOrder(data[b.Input][int(at)*b.Type.Size:][:b.Type.Size], b.Type))
		return b.Type.Scalar.Wrap(int64(binary.LittleEndian.Uint64(word[:])))
	}
	result = []byte{}
	for flat := range ir.Product(n.Shape).Int {
		element, err := value.Eval(ir.Env{Index: []int64{flat}, Input: read})
		require.NoError(t, err)
		word := binary.LittleEndian.AppendUint64(nil, uint64(element.Int64()))
		result = append(result, inOrder(word[:n.Type.Size], n.Type)...)
	}
	return result, true
}

func TestChainsAgreeWithTheReferenceEvaluator(t *testing.T) {
	bitcasts := []ir.Verb{
		ir.CallBitcast, ir.CallBitcast, ir.CallBitcast, ir.CallBitcast, ir.CallCast, ir.CallZip,
		ir.CallPad, ir.CallFlip, ir.CallConcat, ir.CallPermute, ir.CallTake,
	}
	compared := 0
	for seed := range uint64(1500) {
		options := randprog.Options{Elements: 24, Bits: true}
		if seed%3 != 0 {
			options.Verbs = bitcasts
		}
		program := randprog.New(seed, options)
		want, err := program.Expected()
		require.NoError(t, err, program)
		graph, err := program.Graph()
		require.NoError(t, err)
		require.NoError(t, chain.SplitInputs(graph), program)

		for k, output := range graph.Outputs {
			for _, n := range []*ir.Node{chain.AsStored(output.Node), output.Node} {
				if n.Type.Scalar == ir.Opaque || n.Type.Size > 8 {
					continue
				}
				if got, ok := evaluate(t, n, program.Data()); ok {
					require.Equal(t, want[k], got, program)
					compared++
				}
			}
		}
	}
	assert.Greater(t, compared, 2500)
}

func graphOf(t *testing.T, text string) *ir.Graph {
	program, err := parser.Parse("test.tl", text)
	require.NoError(t, err)
	graph, err := parser.Graph(program, nil, nil)
	require.NoError(t, err)
	return graph
}

func TestABitcastOfWholeBytesIsPlainMovement(t *testing.T) {
	for _, text := range []string{
		"input x: f32[4] output y = x |> bitcast(u8) |> flip() |> bitcast(f32)",
		"input x: c128[4] output y = x |> bitcast(f64) |> slice(1::2)",
		"input x: f32[3, 2] output y = x |> bitcast(c64)",
		"input x: bf16[] output y = x |> bitcast(i16)",
	} {
		graph := graphOf(t, text)
		require.NoError(t, chain.SplitInputs(graph))
		value := chain.Anywhere(chain.AsStored(graph.Outputs[0].Node)).Value
		assert.False(t, value.Contains(func(e *ir.Expr) bool { return e.Op == ir.Apply }), "%s: %v", text, value)
	}
}

func TestPiecesAreBounded(t *testing.T) {
	stage := " |> bitcast(uint2) |> flip() |> bitcast(u64) |> map(v -> v + 1)"
	graph := graphOf(t, "input x: u64[4] output y = x"+strings.Repeat(stage, 12))
	assert.ErrorIs(t, chain.SplitInputs(graph), ir.ErrPieces)
}

func TestABitcastNeedsEveryType(t *testing.T) {
	for _, text := range []string{
		"input y: f32[4] output z = concat(0, x, y) |> bitcast(u8)",
		"input y: i32[4] let t = concat(0, x, y) |> bitcast(u8) assert all(i: 4 -> t[i] < 256)",
		"assert x |> cast(c128) |> bitcast(f64) |> slice(1::2) == full(f64[4], 0)",
		"input y: c128[4] output z = zip(a: x, b: y -> a) |> bitcast(f64)",
		"input y: c128[4] assert x == y output w = y |> bitcast(f64)",
	} {
		assert.ErrorContains(t, chain.SplitInputs(graphOf(t, "input x: [4] "+text)), "declare their type", text)
	}
}
