package grid

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func randomGrid(r *rand.Rand) Grid {
	g := Grid{make([]int64, r.IntN(4)), nil}
	for k := range g.Shape {
		g.Shape[k] = 1 + r.Int64N(9)
		g.Cell = append(g.Cell, 1+r.Int64N(6))
	}
	return g
}

func randomLattice(r *rand.Rand, shape []int64) Lattice {
	l := Whole(slices.Clone(shape)).Solid()
	for k, size := range shape {
		l.Start[k] = r.Int64N(size)
		l.Size[k] = 1 + r.Int64N(size-l.Start[k])
		l.Step[k] = max(r.Int64N(8)-3, 1)
	}
	return l
}

// pointsOf lists the indices of a lattice, one by one.
func pointsOf(l Lattice) (points [][]int64) {
	for n := range l.Len() {
		point := Unravel(n, l.Size)
		inStep := true
		for k := range point {
			inStep = inStep && point[k]%l.Step[k] == 0
			point[k] += l.Start[k]
		}
		if inStep {
			points = append(points, point)
		}
	}
	return points
}

func cellsOf(g Grid, lattices ...Lattice) (cells []int64) {
	for _, l := range lattices {
		for _, point := range pointsOf(l) {
			cells = append(cells, g.Holding(point))
		}
	}
	slices.Sort(cells)
	return slices.Compact(cells)
}

func TestCellsAgreeWithCountingPoints(t *testing.T) {
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 1))
		g := randomGrid(r)
		a, b := randomLattice(r, g.Shape), randomLattice(r, g.Shape)
		cells := cellsOf(g, a)
		require.Equal(t, cells, slices.Collect(g.Touching(a)), "seed %d", seed)

		points := int64(0)
		for _, n := range cells {
			points += a.PointsIn(g.Box(n))
		}
		require.EqualValues(t, len(pointsOf(a)), points, "seed %d", seed)

		onlyA, onlyB := Footprint{Lattices: []Lattice{a}}, Footprint{Lattices: []Lattice{b}}
		both := len(cellsOf(g, a, b))
		require.EqualValues(t, len(cells), g.Touched(onlyA), "seed %d", seed)
		require.GreaterOrEqual(t, int(g.Touched(Footprint{Lattices: []Lattice{a, b}})), both, "seed %d", seed)
		if g.Apart(onlyA, onlyB) {
			require.Equal(t, len(cells)+len(cellsOf(g, b)), both, "seed %d", seed)
		}
	}
}

func TestLeadingBoxesFollowEachOther(t *testing.T) {
	shape := []int64{3, 4, 5}
	for start := range Volume(shape) {
		for count := int64(1); start+count <= Volume(shape); count++ {
			box := Leading(shape, start, count)
			require.LessOrEqual(t, box.Len(), count)
			for n, point := range pointsOf(box.Solid()) {
				require.Equal(t, start+int64(n), Dot(point, Strides(shape)))
			}
		}
	}
}

func TestCopyMovesTheBoxAndNothingElse(t *testing.T) {
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 2))
		shape := randomGrid(r).Shape
		width := 1 + r.Int64N(8)
		box := randomLattice(r, shape).Box
		outer := box.Hull(randomLattice(r, shape).Box)
		from := Whole(shape).Dense(make([]byte, Volume(shape)*width), width)
		_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(from.Data)

		got := outer.Dense(make([]byte, outer.Len()*width), width)
		Copy(got, from, box, width)
		want := make([]byte, len(got.Data))
		for _, point := range pointsOf(box.Solid()) {
			copy(want[got.Offset(point):][:width], from.Data[from.Offset(point):])
		}
		require.Equal(t, want, got.Data, "seed %d", seed)
	}
}
