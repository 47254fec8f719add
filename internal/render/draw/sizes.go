package draw

import (
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tlc/tlc/internal/search/hunt"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/ir"
)

const (
	fewElements  = 16 // in the largest tensor
	manyElements = 48
	usualColumns = 24
	maxTrials    = 4_000     // of the search for sizes
	searchWork   = 1_000_000 // expressions that it may evaluate
	maxChoices   = 4
)

// ErrNoSizes says that the search for sizes failed, perhaps because there are none.
var ErrNoSizes = errors.New("found no sizes that meet the conditions; give them with --shape or --set")

// chooseSizes returns values for the open sizes that meet the conditions, the clearest first.
func chooseSizes(g *ir.Graph) ([]map[string]int64, error) {
	if len(g.Sizes) == 0 {
		return []map[string]int64{nil}, nil
	}
	scope := goals.ScopeOf(g)
	example := hunt.Example(context.Background(), scope)
	if example == nil {
		return nil, ErrNoSizes
	}

	// Climb from the example, by random changes to the best so far.
	j := newJudge(g)
	random := rand.New(rand.NewPCG(1, 2))
	choices := []map[string]int64{example}
	least := j.obscurity(example)
	for range min(maxTrials, searchWork/(j.work()+len(scope.Conditions))) {
		sizes := varied(choices[0], example, g.Sizes, random)
		if !scope.Meets(sizes) {
			continue
		}
		if score := j.obscurity(sizes); score < least {
			choices = slices.Insert(choices, 0, sizes)
			least = score
		}
	}
	if len(choices) > maxChoices {
		choices = append(choices[:maxChoices-1], example)
	}
	return choices, nil
}

// varied returns sizes with a few changes. Changing up to three at once gets past conditions that tie
// sizes together, and a shuffle gets past the wish that they differ.
func varied(sizes, example map[string]int64, names []string, random *rand.Rand) map[string]int64 {
	sizes = maps.Clone(sizes)
	for range random.IntN(4) {
		name := names[random.IntN(len(names))]
		sizes[name] = 1 + random.Int64N(2<<random.IntN(6))
		if random.IntN(4) == 0 {
			sizes[name] = example[name] * (1 + random.Int64N(4))
		}
	}
	if random.IntN(4) == 0 {
		for k, name := range names {
			other := names[random.IntN(k+1)]
			sizes[name], sizes[other] = sizes[other], sizes[name]
		}
	}
	return sizes
}

// A judge scores the sizes for a graph's picture. Its weights are taste.
type judge struct {
	names  []string
	shapes []judgedShape
}

type judgedShape struct {
	axes  []*ir.Expr
	drawn bool // it has a panel
}

func newJudge(g *ir.Graph) judge {
	j := judge{names: g.Sizes}
	for _, n := range g.Nodes {
		j.shapes = append(j.shapes, judgedShape{n.Shape, n.Origin != nil})
	}
	for _, law := range g.Laws {
		var axes []*ir.Expr
		for _, variable := range law.Variables {
			if variable.Low != nil && variable.High != nil {
				axes = append(axes, ir.New(ir.Sub, variable.High, variable.Low))
			}
		}
		j.shapes = append(j.shapes, judgedShape{axes, true})
	}
	return j
}

// work returns how many expressions one score takes.
func (j judge) work() int {
	work := len(j.names)
	for _, shape := range j.shapes {
		work += len(shape.axes)
	}
	return work
}

// obscurity scores how much a picture at these sizes would hide.
func (j judge) obscurity(sizes map[string]int64) float64 {
	ofShapes, thin := j.obscurityOfShapes(sizes)
	return ofShapes + j.obscurityOfSizes(sizes, thin)
}

// obscurityOfShapes counts against an open axis of under 2, which hides what moves along it, and against
// a tensor that is cropped or has few elements. It also returns the text of those axes.
func (j judge) obscurityOfShapes(sizes map[string]int64) (score float64, thin map[string]bool) {
	thin = map[string]bool{}
	largest := 1.0
	cropping := 0.0
	for _, shape := range j.shapes {
		elements := 1.0
		extents := make([]int64, len(shape.axes))
		for k, axis := range shape.axes {
			extents[k] = extentOf(axis, sizes)
			elements *= float64(extents[k])
			if extents[k] < 2 && axis.Op != ir.Const && !thin[axis.String()] {
				thin[axis.String()] = true
				score += 4 - 2*float64(extents[k])
			}
		}
		largest = max(largest, elements)
		if shape.drawn && !wholeGrid(extents).orient(usualColumns) {
			cropping = 2
		}
	}
	tooFew := max(math.Log2(fewElements/largest), 0)
	tooMany := max(math.Log2(largest/manyElements), 0)
	return score + cropping + tooFew/2 + tooMany, thin
}

// obscurityOfSizes counts against equal sizes, which hide a swap of axes, and against a size of 1.
func (j judge) obscurityOfSizes(sizes map[string]int64, thin map[string]bool) (score float64) {
	taken := map[int64]bool{}
	previous := int64(1)
	for _, name := range j.names {
		size := sizes[name]
		if taken[size] {
			score += 1.5
		}
		if size == 1 && !thin[name] {
			score += 3
		}
		// Other things being equal, sizes count up from 2.
		score += 0.1 * math.Abs(math.Log2(float64(size)/float64(previous+1)))
		taken[size] = true
		previous = size
	}
	return score
}

// extentOf returns 0 for an axis that has no value, or none that is an extent.
func extentOf(axis *ir.Expr, sizes map[string]int64) int64 {
	value, err := axis.Eval(ir.Env{Sizes: sizes})
	if err != nil || !value.IsInt64() {
		return 0
	}
	return max(value.Int64(), 0)
}
