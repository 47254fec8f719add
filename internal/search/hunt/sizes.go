package hunt

import (
	"context"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/ir"
)

const (
	sampleCount  = 12        // assignments of the open sizes that are searched for a counterexample
	exampleTries = 2000      // assignments at random, where solving finds none
	sideSteps    = 100_000   // the budget for solving once
	exampleSteps = 2_000_000 // the budget for the last try to find an example
	// maxProductBits keeps the product of a sample's sizes small enough for a tensor of them to exist.
	maxProductBits = 40
)

func budget(ctx context.Context, steps int) *effort.Budget {
	return &effort.Budget{Steps: steps, Done: ctx.Done()}
}

// A sizer finds sizes in a scope.
type sizer struct {
	ctx context.Context
	*goals.Scope
}

// each returns the sizes that choose gives, by position.
func (s sizer) each(choose func(k int) int64) map[string]int64 {
	sizes := make(map[string]int64, len(s.Sizes))
	for k, name := range s.Sizes {
		sizes[name] = choose(k)
	}
	return sizes
}

// at returns the sizes of a point, with 1 for each that it leaves out.
func (s sizer) at(point simplify.Point) map[string]int64 {
	return s.each(func(k int) int64 { return max(point.Sizes[s.Sizes[k]], 1) })
}

// from returns sizes in the scope that are no less than least, or nil.
func (s sizer) from(least map[string]int64, budget *effort.Budget) map[string]int64 {
	if s.Meets(least) {
		return least
	}
	given := s.Given
	for _, name := range s.Sizes {
		given = append(given, ir.New(ir.Ge, ir.Size(name), ir.Int(least[name])))
	}
	point, found := simplify.Solve(given, budget)
	if !found {
		return nil
	}
	sizes := maps.Clone(least)
	maps.Copy(sizes, point.Sizes)
	if !s.Meets(sizes) {
		return nil
	}
	return sizes
}

func isModest(sizes map[string]int64) bool {
	product := 1.0
	for _, size := range sizes {
		product *= float64(size)
	}
	return product < 1<<maxProductBits
}

// Example returns small sizes in a scope, if it finds any. It avoids 1, at which much is true by chance.
func Example(ctx context.Context, scope *goals.Scope) map[string]int64 {
	s := sizer{ctx, scope}
	var example map[string]int64
	for _, least := range []int64{2, 1} {
		if sizes := s.from(s.each(func(int) int64 { return least }), budget(ctx, sideSteps)); sizes != nil {
			example = sizes
			if isModest(sizes) {
				break
			}
		}
	}
	if example != nil {
		return example
	}

	random := rand.New(rand.NewPCG(1, 2))
	for trial := range exampleTries {
		if sizes := s.each(func(int) int64 { return 1 + random.Int64N(int64(2+trial/20)) }); s.Meets(sizes) {
			return sizes
		}
	}

	// Sizes that are large, and multiples of much, meet most of what steps require.
	for multiple, factor := int64(1), int64(2); multiple < 1<<maxProductBits; factor++ {
		multiple *= factor / ir.GCD(multiple, factor)
		if sizes := s.each(func(int) int64 { return multiple }); s.Meets(sizes) {
			return sizes
		}
	}

	// Sizes in the scope are a counterexample to its being empty.
	_, _ = simplify.Prove(scope.Empty(), budget(ctx, exampleSteps), func(point simplify.Point) bool {
		if sizes := s.at(point); s.Meets(sizes) {
			example = sizes
		}
		return example != nil
	})
	return example
}

// Samples returns assorted sizes in a scope. Layouts that are wrong are often right when two sizes are
// equal, or one is 1, so the first have neither. Known sizes have one sample, which is empty.
func Samples(ctx context.Context, scope *goals.Scope) (samples []map[string]int64) {
	example := Example(ctx, scope)
	if example == nil {
		return nil
	}
	s := sizer{ctx, scope}
	random := rand.New(rand.NewPCG(3, 4))
	shared := budget(ctx, sideSteps)
	for trial := 0; trial < sampleCount && scope.IsOpen(); trial++ {
		order := random.Perm(len(s.Sizes))
		least := s.each(func(k int) int64 {
			size := min(example[s.Sizes[k]], 1<<maxProductBits)
			if trial < sampleCount/3 {
				return size + int64(order[k]%7+trial)
			}
			return 1 + random.Int64N(size*int64(trial))
		})

		// With many sizes, only some can differ from the example's.
		for varied := len(order) / 2; varied > 0 && !isModest(least); varied /= 2 {
			for _, k := range order[varied:] {
				least[s.Sizes[k]] = example[s.Sizes[k]]
			}
		}

		// If one sample is hard to find, so are the rest: each gets only a share of a new budget.
		shared.Steps = min(max(shared.Steps, 0)+sideSteps/sampleCount, sideSteps)
		if sizes := s.from(least, shared); sizes != nil {
			samples = append(samples, sizes)
		}
	}
	return append(samples, example)
}

func sum(sizes map[string]int64) (total float64) {
	for _, size := range sizes {
		total += float64(size)
	}
	return total
}

// ascending yields each list of so many numbers of 0 or more, in order of their sum. It reuses the slice.
func ascending(length int) iter.Seq[[]int64] {
	return func(yield func([]int64) bool) {
		list := make([]int64, length)
		var fill func(k int, left int64) bool
		fill = func(k int, left int64) bool {
			if k == length-1 {
				list[k] = left
				return yield(list)
			}
			for list[k] = 0; list[k] <= left; list[k]++ {
				if !fill(k+1, left-list[k]) {
					return false
				}
			}
			return true
		}
		if length == 0 {
			yield(list)
			return
		}
		for total := int64(0); fill(0, total); total++ {
		}
	}
}

// lowerValues returns values from least up to under current, in order: the first few, and then ever
// shorter steps back from current.
func lowerValues(least, current int64) (values []int64) {
	for value := least; value < min(current, least+4); value++ {
		values = append(values, value)
	}
	for step := (current - least) / 2; step > 0; step /= 2 {
		if !slices.Contains(values, current-step) {
			values = append(values, current-step)
		}
	}
	return values
}
