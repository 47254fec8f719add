package frame

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A testNest has a number, and one value.
type testNest = Nest[int]

// A mark is what a nest writes at a position.
type mark struct {
	work  int
	value int64
}

// nestOf takes an extent and a stride for each axis. The value counts the indices.
func nestOf(work int, offset int64, axes ...[2]int64) testNest {
	n := testNest{Work: work, Offset: offset, Values: []int64{0}}
	for _, a := range slices.Backward(axes) {
		if a[0] > 1 {
			n.Axes = slices.Insert(n.Axes, 0, Axis{a[0], a[1], []int64{Elements(n.Axes)}})
		}
	}
	return n
}

// visit calls see for each index of the inner axes.
func visit(n testNest, see func(position int64, m mark)) {
	if len(n.Inner()) == 0 {
		see(n.Offset, mark{n.Work, n.Values[0]})
		return
	}
	n.Depth++
	for step := range n.Loop().Extent {
		visit(n.moved(n.Loop(), step), see)
	}
}

func marksOf(t *testing.T, nests []testNest) map[int64]mark {
	marks := map[int64]mark{}
	for _, n := range nests {
		visit(n, func(position int64, m mark) {
			if _, written := marks[position]; written {
				require.Failf(t, "a position is written twice", "%d", position)
			}
			marks[position] = m
		})
	}
	return marks
}

// cover returns nests that fill some axes, after cutting, interleaving, joining and splitting those.
func cover(random *rand.Rand, offset int64, axes [][2]int64, depth int) []testNest {
	if depth == 0 {
		return []testNest{nestOf(random.Int(), offset, axes...)}
	}
	k := random.IntN(len(axes))
	extent, stride := axes[k][0], axes[k][1]
	replaced := func(count int, skip int64, others ...[2]int64) []testNest {
		return cover(random, offset+skip*stride, slices.Concat(axes[:k], others, axes[k+count:]), depth-1)
	}
	part := 1 + random.Int64N(extent)
	switch choice := random.IntN(8); {
	case choice <= 2 && part < extent:
		return append(replaced(1, 0, [2]int64{part, stride}), replaced(1, part, [2]int64{extent - part, stride})...)
	case choice == 3 && extent > 3:
		return append(replaced(1, 0, [2]int64{(extent + 1) / 2, 2 * stride}), replaced(1, 1, [2]int64{extent / 2, 2 * stride})...)
	case choice <= 5 && k+1 < len(axes) && stride == axes[k+1][0]*axes[k+1][1]:
		return replaced(2, 0, [2]int64{extent * axes[k+1][0], axes[k+1][1]})
	case extent%part == 0:
		return replaced(1, 0, [2]int64{extent / part, part * stride}, [2]int64{part, stride})
	}
	return replaced(0, 0)
}

func randomNests(seed uint64) []testNest {
	random := rand.New(rand.NewPCG(seed, 1))
	var axes [][2]int64
	stride := int64(1)
	for range 1 + random.IntN(4) {
		axes = slices.Insert(axes, 0, [2]int64{1 + random.Int64N(7), stride})
		stride *= axes[0][0]
	}
	return cover(random, random.Int64N(3)*stride, axes, random.IntN(7))
}

func TestFramesKeepEveryElementAndNoAxisWraps(t *testing.T) {
	for seed := range uint64(2000) {
		nests := randomNests(seed)
		var pieces []testNest
		for _, f := range Of(nests) {
			for _, n := range f.Nests {
				require.True(t, f.First <= n.Stretch().First && n.Stretch().End <= f.End, "seed %d", seed)
				for _, pitch := range f.Pitches {
					require.False(t, n.crosses(rows{f.Origin, pitch}), "seed %d", seed)
				}
			}
			pieces = append(pieces, f.Nests...)
		}
		require.Equal(t, marksOf(t, nests), marksOf(t, pieces), "seed %d", seed)
	}
}

// walk lists what the nests write, by way of their loops. It reports false if somewhere they have none.
func walk(t *testing.T, nests []testNest, at int64, marks *[]mark) bool {
	loops, ok := Loops(nests)
	for _, l := range loops {
		require.Equal(t, at, l.Start)
		for turn := range l.Turns {
			var body []testNest
			for _, n := range l.Nests {
				body = append(body, n.moved(n.Loop(), turn))
			}
			if l.Period == 1 {
				*marks = append(*marks, mark{body[0].Work, body[0].Values[0]})
			} else if !walk(t, body, at, marks) {
				return false
			}
			at += l.Period
		}
	}
	return ok
}

func TestLoopsWriteTheTargetInOrder(t *testing.T) {
	const seeds = 1000
	walked := 0
	for seed := range uint64(seeds) {
		nests := randomNests(seed)
		want := marksOf(t, nests)
		var got []mark
		if !walk(t, nests, nests[0].Offset, &got) {
			continue
		}
		walked++
		require.Len(t, got, len(want), "seed %d", seed)
		for k, m := range got {
			if m != want[nests[0].Offset+int64(k)] {
				require.Failf(t, "a wrong element", "seed %d, element %d", seed, k)
			}
		}
	}
	assert.Greater(t, walked, seeds*9/10)
}

func TestAPaddedPictureHasItsOwnAxes(t *testing.T) {
	// Two pictures of 3 by 4 have a row added above, as one run, and a column on the right.
	nests := []testNest{
		nestOf(0, 5, [2]int64{2, 20}, [2]int64{3, 5}, [2]int64{4, 1}),
		nestOf(1, 9, [2]int64{2, 20}, [2]int64{3, 5}),
		nestOf(2, 0, [2]int64{2, 20}, [2]int64{5, 1}),
	}
	frames := Of(nests)
	require.Len(t, frames, 1)
	assert.Equal(t, []int64{2, 4, 5}, frames[0].Extents())

	loops, ok := Loops(nests)
	require.True(t, ok)
	require.Len(t, loops, 1)
	assert.EqualValues(t, 20, loops[0].Period)

	_, ok = Loops(nests[:2])
	assert.False(t, ok, "without the added row, a period has a hole")
}

func TestARunThatCrossesRowsIsCut(t *testing.T) {
	// Every fourth element is apart from the others, which have their own rows of two.
	nests := []testNest{nestOf(0, 0, [2]int64{7, 2}), nestOf(1, 1, [2]int64{3, 4}), nestOf(2, 3, [2]int64{3, 4})}
	loops, ok := Loops(nests)
	require.True(t, ok)
	require.Len(t, loops, 2)
	assert.Equal(t, []int64{3, 4, 1, 1}, []int64{loops[0].Turns, loops[0].Period, loops[1].Turns, loops[1].Period})
}
