package draw

import (
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tlc/tlc/certify"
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

// chooseSizes returns values for the open sizes that meet the requirements, the clearest first.
func chooseSizes(subject certify.Subject) ([]map[string]int64, error) {
	g := *subject.Graphs[0]
	if len(g.Sizes) == 0 {
		return []map[string]int64{nil}, nil
	}
	g.Asserts = nil // They add no requirement, and may take seconds to decide.
	result, err := certify.Certify(certify.Subject{Graphs: []*ir.Graph{&g}, At: subject.At})
	if err != nil {
		return nil, err
	} else if result.Example == nil {
		return nil, errors.New("found no sizes that meet the requirements; give them with --shape")
	}

	work := len(g.Sizes) + len(result.Requires)
	for _, n := range g.Nodes {
		work += len(n.Shape)
	}
	// Changing up to three sizes at once gets past requirements that tie sizes together, and a
	// shuffle gets past the wish that they differ.
	random := rand.New(rand.NewPCG(1, 2))
	choices, least := []map[string]int64{result.Example}, obscurity(&g, result.Example)
	for range min(maxTrials, searchWork/work) {
		sizes := maps.Clone(choices[0])
		for range random.IntN(4) {
			name := g.Sizes[random.IntN(len(g.Sizes))]
			sizes[name] = 1 + random.Int64N(2<<random.IntN(6))
			if random.IntN(4) == 0 {
				sizes[name] = result.Example[name] * (1 + random.Int64N(4))
			}
		}
		if random.IntN(4) == 0 {
			for k := range g.Sizes {
				a, b := g.Sizes[k], g.Sizes[random.IntN(k+1)]
				sizes[a], sizes[b] = sizes[b], sizes[a]
			}
		}
		if !meets(result.Requires, sizes) {
			continue
		}
		if score := obscurity(&g, sizes); score < least {
			choices, least = slices.Insert(choices, 0, sizes), score
		}
	}
	if len(choices) > maxChoices {
		choices = append(choices[:maxChoices-1], result.Example)
	}
	return choices, nil
}

func meets(requires []certify.Requirement, sizes map[string]int64) bool {
	return !slices.ContainsFunc(requires, func(r certify.Requirement) bool {
		return r.Holds != nil && valueOf(r.Holds, sizes) == 0
	})
}

// valueOf returns 0 if e has no value, or none that fits.
func valueOf(e *ir.Expr, sizes map[string]int64) int64 {
	value, err := e.Eval(ir.Env{Sizes: sizes})
	if err != nil || !value.IsInt64() {
		return 0
	}
	return value.Int64()
}

// obscurity scores how much a picture at these sizes would hide. Equal sizes hide a swap of axes, a
// size of 1 hides what moves along it, and a large tensor is cropped. The weights are taste.
func obscurity(g *ir.Graph, sizes map[string]int64) (score float64) {
	largest, cropped, degenerate := 1.0, 0.0, map[string]bool{}
	for _, n := range g.Nodes {
		elements, shape := 1.0, make([]int64, len(n.Shape))
		for k, axis := range n.Shape {
			shape[k] = valueOf(axis, sizes)
			if elements *= float64(shape[k]); shape[k] < 2 && axis.Op != ir.Const && !degenerate[axis.String()] {
				degenerate[axis.String()] = true
				score += 4 - 2*float64(shape[k])
			}
		}
		if largest = max(largest, elements); n.Origin != nil && !wholeGrid(shape).orient(usualColumns) {
			cropped = 2
		}
	}
	taken, previous := map[int64]bool{}, int64(1)
	for _, name := range g.Sizes {
		size := sizes[name]
		if taken[size] {
			score += 1.5
		}
		if size == 1 && !degenerate[name] {
			score += 3
		}
		// Other things being equal, sizes count up from 2.
		score += 0.1 * math.Abs(math.Log2(float64(size)/float64(previous+1)))
		taken[size], previous = true, size
	}
	return score + cropped + max(math.Log2(fewElements/largest), 0)/2 + max(math.Log2(largest/manyElements), 0)
}
