package tlc_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/tensor"
)

// The laws of pullbacks. Each side of a law is compiled, certified and run on its own.

// A trial is one seeded instance of a law, about the tensors x and y of one shape.
type trial struct {
	*testing.T
	*rand.Rand
	shape []int
	x, y  *tensor.Tensor
}

func checkLaw(t *testing.T, law func(trial)) {
	corners := [][]int{{}, {0}, {1}, {2, 0, 3}, {1, 1}}
	for seed := range 60 {
		c := trial{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
		if c.shape = c.anyShape(); seed < 2*len(corners) {
			c.shape = corners[seed/2]
		}
		c.x, c.y = c.anyTensor(), c.anyTensor()
		law(c)
	}
}

func (c trial) made(x *tensor.Tensor, err error) *tensor.Tensor {
	c.Helper()
	require.NoError(c, err)
	return x
}

func (c trial) values(x *tensor.Tensor) []int32 {
	values, err := tensor.Values[int32](x)
	require.NoError(c, err)
	return values
}

func (c trial) anyShape() []int {
	shape := make([]int, c.IntN(5))
	for axis := range shape {
		shape[axis] = 1 + c.IntN(5)
	}
	return shape
}

func (c trial) anyTensor() *tensor.Tensor {
	zeros := c.made(tensor.New(tensor.Spec{Type: tensor.I32, Shape: c.shape, ColumnMajor: c.IntN(4) == 0}))
	random := c.made(tensor.Map(zeros, func(int32) int32 { return c.Int32() }))
	return c.made(tensor.FromBytes(zeros.Spec(), random.Bytes()))
}

// anyReshape deals the prime factors of the element count out to new axes.
func (c trial) anyReshape() []int {
	count := c.x.Len()
	if count == 0 {
		return c.emptied(c.anyShape())
	}
	shape := slices.Repeat([]int{1}, c.IntN(4)+min(count-1, 1))
	for _, prime := range []int{2, 3, 5} {
		for ; count%prime == 0; count /= prime {
			shape[c.IntN(len(shape))] *= prime
		}
	}
	return shape
}

func (c trial) emptied(shape []int) []int { return slices.Insert(shape, c.IntN(len(shape)+1), 0) }

// eval compiles and runs an expression in x and y.
func (c trial) eval(expression string) *tensor.Tensor {
	c.Helper()
	program, err := tlc.Parse("law", "input x input y output result = "+expression)
	require.NoError(c, err)
	outputs, err := program.Run(c.Context(), c.x, c.y)
	require.NoError(c, err, "x is %v", c.x)
	return outputs[0]
}

func (c trial) gives(expression string, want *tensor.Tensor) {
	c.Helper()
	got := c.eval(expression)
	require.Equal(c, want.Canonical().String(), got.String(), "%s, where x is %v", expression, c.x)
	require.Equal(c, c.values(want), c.values(got), "%s, where x is %v", expression, c.x)
}

func (c trial) same(left, right string) {
	c.Helper()
	c.gives(left, c.eval(right))
}

// An indexMap takes an index in shape to an index of a source, both as text.
type indexMap struct {
	shape []int
	apply func(index []string) []string
}

func identityMap(shape []int) indexMap { return indexMap{shape, slices.Clone[[]string]} }

// after returns the map that applies g, and then f.
func (f indexMap) after(g indexMap) indexMap {
	return indexMap{g.shape, func(index []string) []string { return f.apply(g.apply(index)) }}
}

// as returns f as a step, pull or reindex.
func (f indexMap) as(step string) string {
	var names, binders []string
	for axis, size := range f.shape {
		names, binders = append(names, fmt.Sprint("i", axis)), append(binders, fmt.Sprintf("i%d: %d", axis, size))
	}
	return fmt.Sprintf(" |> %s(%s -> %s)", step, strings.Join(binders, ", "), strings.Join(f.apply(names), ", "))
}

// anyMap returns a map into source, which need be neither one-to-one nor onto.
func (c trial) anyMap(source []int) indexMap {
	shape, seed := c.anyShape(), c.Uint64()
	if slices.Contains(source, 0) || c.IntN(10) == 0 {
		shape = c.emptied(shape)
	}
	return indexMap{shape, func(index []string) (coordinates []string) {
		r := rand.New(rand.NewPCG(seed, 0))
		for _, size := range source {
			sum := fmt.Sprint(r.IntN(9))
			for _, i := range index {
				sum += fmt.Sprintf(" + %d*%s", r.IntN(7)-3, i)
			}
			coordinates = append(coordinates, wrapped(fmt.Sprintf("(%s) // %d", sum, 1+r.IntN(3)), size))
		}
		return coordinates
	}}
}

// anyBijection permutes the axes, and reflects, rotates and shears each by the one before it.
func (c trial) anyBijection(source []int) (f, inverse indexMap) {
	rank := len(source)
	axes, shape, signs, shifts, shears := c.Perm(rank), make([]int, rank), make([]int, rank), c.Perm(rank), c.Perm(rank)
	for k, axis := range axes {
		shape[k], signs[k] = source[axis], 2*c.IntN(2)-1
	}
	offset := func(index []string, k int) string {
		if k == 0 {
			return fmt.Sprint(shifts[k])
		}
		return fmt.Sprintf("(%d + %d*%s)", shifts[k], shears[k], index[k-1])
	}
	f = indexMap{shape, func(index []string) []string {
		coordinates := make([]string, rank)
		for k, axis := range axes {
			coordinates[axis] = wrapped(fmt.Sprintf("%d*%s + %s", signs[k], index[k], offset(index, k)), shape[k])
		}
		return coordinates
	}}
	inverse = indexMap{source, func(coordinates []string) []string {
		index := make([]string, rank)
		for k, axis := range axes {
			index[k] = wrapped(fmt.Sprintf("%d*(%s - %s)", signs[k], coordinates[axis], offset(index, k)), shape[k])
		}
		return index
	}}
	return f, inverse
}

func wrapped(value string, size int) string { return fmt.Sprintf("((%s) %% %d)", value, max(size, 1)) }

func linearized(index []string, shape []int) string {
	position := "0"
	for axis, size := range shape {
		position = fmt.Sprintf("(%s*%d + %s)", position, size, index[axis])
	}
	return position
}

func unlinearized(position string, shape []int) []string {
	index := make([]string, len(shape))
	for axis, size := range shape {
		stride := tensor.Spec{Shape: shape[axis+1:]}.Len()
		index[axis] = wrapped(fmt.Sprintf("%s // %d", position, max(stride, 1)), size)
	}
	return index
}

func sizeList(shape []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
}

func reshapeTo(shape []int) string { return " |> reshape(" + sizeList(shape) + ")" }

func TestLawFlatPullbackEqualsCoordinatePullback(t *testing.T) {
	checkLaw(t, func(c trial) {
		f := c.anyMap(c.shape)
		flat := linearized(f.apply(unlinearized("k", f.shape)), c.shape)
		c.same(fmt.Sprintf("x |> pull_flat(k: [%s] -> %s)", sizeList(f.shape), flat), "x"+f.as("pull"))
	})
}

func TestLawPullbacksComposeInReverse(t *testing.T) {
	checkLaw(t, func(c trial) {
		f := c.anyMap(c.shape)
		g := c.anyMap(f.shape)
		composed := c.eval("x" + f.after(g).as("pull"))
		c.gives("x"+f.as("pull")+g.as("pull"), composed)
		c.x = c.eval("x" + f.as("pull"))
		c.gives("x"+g.as("pull"), composed)
	})
}

func TestLawIdentityChangesNothing(t *testing.T) {
	checkLaw(t, func(c trial) {
		c.gives("x"+identityMap(c.shape).as("pull"), c.x)
		c.gives("x"+identityMap(c.shape).as("reindex"), c.x)
		c.gives("x |> pull_flat(k: ["+sizeList(c.shape)+"] -> k)", c.x)
	})
}

func TestLawBroadcastActsSliceBySlice(t *testing.T) {
	checkLaw(t, func(c trial) {
		axis, count := c.IntN(len(c.shape)+1), c.IntN(4)
		with := func(size int) []int { return slices.Insert(slices.Clone(c.shape), axis, size) }
		source := "x" + reshapeTo(with(1))
		if axis == 0 {
			source = "x" // a leading axis may be new
		}
		result := c.eval(source + " |> broadcast(" + sizeList(with(count)) + ")")
		require.Equal(c, with(count), result.Shape())
		parts, err := result.Unstack(axis)
		require.NoError(c, err)
		for _, part := range parts {
			c.gives("x", part)
		}
	})
}

func TestLawMapAndZipCommuteWithMovement(t *testing.T) {
	const mapped = " |> map(v -> 3*v + 1)"
	zipped := func(step string) string { return "zip(u: x" + step + ", v: y" + step + " -> u - 2*v)" }
	checkLaw(t, func(c trial) {
		c.gives("x"+mapped, c.made(tensor.Map(c.x, func(v int32) int32 { return 3*v + 1 })))
		c.gives(zipped(""), c.made(tensor.ZipWith(c.x, c.y, func(u, v int32) int32 { return u - 2*v })))
		bijection, _ := c.anyBijection(c.shape)
		for _, step := range []string{c.anyMap(c.shape).as("pull"), bijection.as("reindex"), reshapeTo(c.anyReshape())} {
			c.same("x"+mapped+step, "x"+step+mapped)
			c.same(zipped("")+step, zipped(step))
		}
	})
}

func TestLawReindexComposesAndHasAnInverse(t *testing.T) {
	checkLaw(t, func(c trial) {
		f, inverse := c.anyBijection(c.shape)
		g, _ := c.anyBijection(f.shape)
		c.same("x"+f.as("reindex")+g.as("reindex"), "x"+f.after(g).as("reindex"))
		c.gives("x"+f.as("reindex")+inverse.as("reindex"), c.x)
	})
}

func TestLawsOfReshape(t *testing.T) {
	checkLaw(t, func(c trial) {
		first, second := c.anyReshape(), c.anyReshape()
		c.gives("x"+reshapeTo(first), c.made(c.x.Reshape(first...)))
		require.Equal(c, c.values(c.x), c.values(c.eval("x"+reshapeTo(first))))
		c.same("x"+reshapeTo(first)+reshapeTo(second), "x"+reshapeTo(second))
		c.gives("x"+reshapeTo(first)+reshapeTo(c.shape), c.x)
		samePosition := indexMap{first, func(index []string) []string { return unlinearized(linearized(index, first), c.shape) }}
		c.same("x"+reshapeTo(first), "x"+samePosition.as("reindex"))
	})
}

func TestLawUnflattenUndoesFlatten(t *testing.T) {
	checkLaw(t, func(c trial) {
		c.gives("x", c.made(c.eval("x |> flatten()").Unflatten(0, c.shape...)))
		flat := c.x.Flatten()
		c.x = c.made(flat.Unflatten(0, c.anyReshape()...))
		c.gives("x |> flatten()", flat)
	})
}

func TestLawSlicesConvertBothWays(t *testing.T) {
	checkLaw(t, func(c trial) {
		values := c.values(c.eval("x"))
		c.y = c.made(tensor.FromSlice(values))
		c.gives("y"+reshapeTo(c.shape), c.x)
		require.Equal(c, values, c.values(c.eval("y")))

		matrix := c.eval(fmt.Sprintf("x |> flatten() |> broadcast(2, %d)", len(values)))
		rows, err := tensor.Nested[[][]int32](matrix)
		require.NoError(c, err)
		require.Equal(c, [][]int32{values, values}, rows)
		c.y = c.made(tensor.From(rows))
		c.gives("y", matrix)
	})
}
