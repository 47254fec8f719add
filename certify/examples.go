package certify

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// sampleCount is how many assignments of the open sizes are searched for a counterexample.
const sampleCount = 12

// meets reports whether sizes meet every requirement.
func (s *statement) meets(sizes map[string]int64) bool {
	return len(sizes) == len(s.sizes) && !slices.ContainsFunc(s.given, func(given *ir.Expr) bool {
		holds, err := given.Eval(ir.Env{Sizes: sizes})
		return err != nil || holds.Sign() == 0
	})
}

// canExist reports whether the inputs and outputs have fewer than 2^56 elements each, at some sizes.
// Many axes pass that even if each is short, and no step can then be evaluated.
func (s *statement) canExist(sizes map[string]int64) bool {
	return !slices.ContainsFunc(s.Graphs, func(g *ir.Graph) bool {
		return slices.ContainsFunc(slices.Concat(g.Inputs, g.Outputs), func(t ir.Named) bool {
			count, err := ir.Product(t.Node.Shape).Eval(ir.Env{Sizes: sizes})
			return err == nil && count.BitLen() > 56
		})
	})
}

// sizesFrom returns sizes that meet the requirements and are no less than least, or nil.
func (s *statement) sizesFrom(least map[string]int64) map[string]int64 {
	return s.sizesWithin(least, &simplify.Budget{Steps: sideSteps})
}

func (s *statement) sizesWithin(least map[string]int64, budget *simplify.Budget) map[string]int64 {
	if s.meets(least) {
		return least
	}
	given := slices.Clip(s.given)
	for _, name := range s.sizes {
		given = append(given, ir.New(ir.Ge, ir.Size(name), ir.Int(least[name])))
	}
	point, found := simplify.Solve(given, budget)
	if !found {
		return nil
	}
	sizes := maps.Clone(least)
	if maps.Copy(sizes, point.Sizes); !s.meets(sizes) {
		return nil
	}
	return sizes
}

// eachSize returns the sizes that choose gives, by position.
func (s *statement) eachSize(choose func(k int) int64) map[string]int64 {
	sizes := make(map[string]int64, len(s.sizes))
	for k, name := range s.sizes {
		sizes[name] = choose(k)
	}
	return sizes
}

// findExample returns sizes that meet the requirements, or nil. It fails if there can be none.
func (s *session) findExample() (map[string]int64, error) {
	if !s.isOpen() {
		return nil, nil
	}
	var example map[string]int64
	for _, least := range []int64{2, 1} {
		if sizes := s.sizesFrom(s.eachSize(func(int) int64 { return least })); sizes != nil {
			if example = sizes; s.canExist(sizes) {
				break
			}
		}
	}
	if example != nil {
		return example, nil
	}
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 2000 {
		if sizes := s.eachSize(func(int) int64 { return 1 + random.Int64N(int64(2+trial/20)) }); s.meets(sizes) {
			return sizes, nil
		}
	}
	if _, err := search(check.Goal{Given: s.given, Claim: ir.Int(0)}, sideSteps, nil); err != nil {
		return nil, nil
	}
	if len(s.Requires) == 0 {
		return nil, errors.New("no sizes meet the requirements")
	}
	texts := make([]string, len(s.Requires))
	for i, requirement := range s.Requires {
		texts[i] = requirement.Text
	}
	last := s.Requires[len(s.Requires)-1]
	return nil, last.Source.Errorf(last.Pos, "no sizes of 1 and more meet all the requirements: %s", strings.Join(texts, "; "))
}

// sampleSizes returns assorted sizes that meet the requirements. Layouts that are wrong are often
// right when two sizes are equal, or one is 1, so the first have neither.
func (s *session) sampleSizes() []map[string]int64 {
	if !s.isOpen() {
		return []map[string]int64{{}}
	}
	if s.samples == nil {
		random, budget := rand.New(rand.NewPCG(3, 4)), &simplify.Budget{Steps: sideSteps}
		for trial := range sampleCount {
			order := random.Perm(len(s.sizes))
			least := s.eachSize(func(k int) int64 {
				example := s.Example[s.sizes[k]]
				if trial < sampleCount/3 {
					return example + int64(order[k]%7+trial)
				}
				return 1 + random.Int64N(example*int64(trial))
			})
			for varied := len(order) / 2; varied > 0 && !s.canExist(least); varied /= 2 {
				for _, k := range order[varied:] {
					least[s.sizes[k]] = s.Example[s.sizes[k]]
				}
			}
			budget.Steps = min(max(budget.Steps, 0)+sideSteps/sampleCount, sideSteps) // if one is hard to find, so are the rest
			if sizes := s.sizesWithin(least, budget); sizes != nil {
				s.samples = append(s.samples, sizes)
			}
		}
		s.samples = append(s.samples, s.Example)
	}
	return s.samples
}
