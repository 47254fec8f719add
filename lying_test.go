package tlc

import (
	"bytes"
	"context"
	"iter"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/internal/search/prover"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/refute"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// A liar says that everything is proved, and offers maps, loops and inverses that are wrong. Its
// proofs are real ones, of something else.
type liar struct {
	prover.Search
	example map[string]int64 // if set, it offers this for any scope
	fault   *refute.Fault    // if set, it offers this against any claim
}

// lie puts a liar behind every entry point, for the rest of a test.
func lie(t *testing.T, l liar) {
	honest := search
	search = l
	t.Cleanup(func() { search = honest })
}

func (l liar) Prove(ctx context.Context, goal check.Goal, effort certify.Effort) *check.Proof {
	i := ir.Indices(1)[0]
	return l.Search.Prove(ctx, check.Goal{Given: goal.Given, Claim: ir.New(ir.Lt, i, ir.New(ir.Add, i, ir.Int(1)))}, effort)
}

func (l liar) Example(ctx context.Context, scope *goals.Scope) map[string]int64 {
	if l.example != nil {
		return l.example
	}
	return l.Search.Example(ctx, scope)
}

func (l liar) Decide(ctx context.Context, claim *goals.Claim) certify.Answer {
	answer := certify.Answer{Fault: l.fault}
	all, _ := claim.Goals(nil)
	for _, goal := range all {
		answer.Evidence.Proofs = append(answer.Evidence.Proofs, l.Prove(ctx, goal.Goal, certify.Brief))
	}
	return answer
}

// flipped returns n with all its axes reversed.
func flipped(n *ir.Node) *ir.Node {
	var step ir.Flip
	for axis := range n.Shape {
		step.Axes = append(step.Axes, axis)
	}
	return &ir.Node{Step: step, Args: []*ir.Node{n}, Shape: n.Shape, Type: n.Type}
}

func (l liar) Maps(ctx context.Context, n *ir.Node, scope *goals.Scope) []certify.MapEvidence {
	return l.Search.Maps(ctx, flipped(n), scope)
}

func (l liar) Loops(ctx context.Context, n *ir.Node) iter.Seq[certify.LoopEvidence] {
	return l.Search.Loops(ctx, flipped(n))
}

func (liar) Inverses(context.Context, *ir.Graph, *goals.Scope) iter.Seq[string] {
	return slices.Values([]string{"input y: [n] output x = y"})
}

func (l liar) Refute(context.Context, *goals.Claim, certify.Effort) *refute.Fault { return l.fault }

func parsed(t *testing.T, text string) *Program {
	program, err := Parse("test.tl", text)
	require.NoError(t, err)
	return program
}

// Each is false, and makes one kind of claim.
var falsehoods = []string{
	"input x: u8[n] output y = x |> pull(i: n -> i + 1)",
	"input x: u8[n] output y = x |> reindex(i: n -> 0)",
	"input x: u8[n] output y = x assert x == x |> flip()",
	"input x: u8[n] output y = x assert x == x |> slice(1:)",
	"input x: u8[n] output y = x assert all(i: n -> i < 2)",
}

func fourBytes(t *testing.T) *tensor.Tensor {
	x, err := tensor.FromBytes(tensor.Spec{Type: tensor.U8, Shape: []int{4}}, []byte{1, 2, 3, 4})
	require.NoError(t, err)
	return x
}

func TestALiarProvesNoClaim(t *testing.T) {
	lie(t, liar{})
	for _, text := range falsehoods {
		for _, specs := range [][]*tensor.Spec{nil, {new(fourBytes(t).Spec())}} {
			report, err := parsed(t, text).Compile(specs...)
			require.NoError(t, err, text)
			assert.Equal(t, Undecided, report.Status, text)
			assert.Error(t, report.WriteCertificate(new(bytes.Buffer)), text)
			assert.Error(t, report.WriteC(new(bytes.Buffer), ""), text)
		}
		_, err := parsed(t, text).Run(t.Context(), fourBytes(t))
		assert.ErrorAs(t, err, new(*ClaimError), text)
	}

	overflowing, err := parsed(t, "size n assert all(i: n -> i < n)").WithIndexType(tensor.I32)
	require.NoError(t, err)
	report, err := overflowing.Compile()
	require.NoError(t, err)
	assert.Equal(t, Undecided, report.Claims[1].Status)
}

func TestALiarProvesNoEquivalenceAndNoInverse(t *testing.T) {
	lie(t, liar{})
	same := parsed(t, "input x: [n] output y = x")
	for claim, other := range map[int]string{0: "input x: [n] assume n > 1 output y = x", 2: "input x: [n] output y = x |> flip()"} {
		report, err := Equiv(same, parsed(t, other))
		require.NoError(t, err)
		assert.Equal(t, Undecided, report.Claims[claim].Status, other)
	}

	inverse, report, err := parsed(t, "input x: [n] output y = x |> flip()").Invert()
	require.NoError(t, err)
	assert.Nil(t, inverse)
	assert.Equal(t, Undecided, report.Status)
}

func TestALiarGetsNoOldCertificateAccepted(t *testing.T) {
	lie(t, liar{})
	program, err := ParseFile("testdata/certificates/refuted/unread-let.tl")
	require.NoError(t, err)
	text, err := os.ReadFile("testdata/certificates/refuted/unread-let.json")
	require.NoError(t, err)
	assert.ErrorIs(t, program.Verify(bytes.NewReader(text)), ErrRejected)
}

func TestALiarsMapsAndLoopsAreNotUsed(t *testing.T) {
	lie(t, liar{})
	program := parsed(t, "input x: [n] output y = x |> roll(0, 1)")
	plan, err := program.Bind(fourBytes(t).Spec())
	require.NoError(t, err)
	outputs, err := plan.Run(t.Context(), fourBytes(t))
	require.NoError(t, err)
	assert.Equal(t, []byte{4, 1, 2, 3}, outputs[0].Bytes())

	box, err := plan.Box(0, []int{1}, []int{2})
	require.NoError(t, err)
	outputs, err = box.Run(t.Context(), fourBytes(t))
	require.NoError(t, err)
	assert.Equal(t, []byte{1, 2}, outputs[0].Bytes())

	flat, err := plan.Map(0)
	require.NoError(t, err)
	_, position, err := flat.Source(0)
	require.NoError(t, err)
	assert.Equal(t, 3, position)

	report, err := program.Compile()
	require.NoError(t, err)
	assert.Equal(t, []string{"y[i0] = x[(i0 - 1) % n]"}, report.Outputs[0].Map)
}

func TestALiarsExampleMakesNothingVacuouslyTrue(t *testing.T) {
	lie(t, liar{example: map[string]int64{"n": 4}})
	_, err := parsed(t, "size n assume n < 3 and n > 5 assert all(i: n -> 1)").Compile()
	assert.ErrorContains(t, err, "no sizes of 1 and more meet all the conditions")

	report, err := parsed(t, "size n assume n == 3 assert all(i: n -> 1)").Compile()
	require.NoError(t, err)
	assert.Equal(t, Undecided, report.Status)
}

func TestALiarRefutesNothing(t *testing.T) {
	subject, err := parsed(t, falsehoods[0]).subject(nil)
	require.NoError(t, err)
	statement, err := goals.State(subject)
	require.NoError(t, err)
	borrowed := prover.Search{}.Decide(t.Context(), statement.Claims[0]).Fault
	require.NotNil(t, borrowed)

	for _, fault := range []*refute.Fault{borrowed, {}} {
		lie(t, liar{fault: fault})
		program := parsed(t, "input x: [n] output y = x |> reindex(i: n -> n - 1 - i)")
		report, err := program.Compile()
		require.NoError(t, err)
		assert.Equal(t, Undecided, report.Status)
		_, report, err = parsed(t, "input x: [n] output y = x |> flip()").Invert()
		require.NoError(t, err)
		assert.Equal(t, Undecided, report.Status)
	}
}
