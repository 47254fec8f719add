package diff

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/tlc/tlc/internal/sys/parallel"
)

// A likeness is a key that two items must share to be paired.
type likeness func(*item) string

func byElements(it *item) string {
	if it.profile == nil { // it is empty
		return fmt.Sprint(it.spec)
	}
	return fmt.Sprint(bulk(it), it.profile.Contents())
}

func byLayout(it *item) string {
	if it.profile == nil {
		return byElements(it)
	}
	return fmt.Sprint(byElements(it), " ", it.profile.Sequence(), it.spec.Shape)
}

var numberInName = regexp.MustCompile(`\d+`)

// andLayer narrows a likeness to names with the same numbers in them.
func andLayer(like likeness) likeness {
	return func(it *item) string {
		return like(it) + " " + strings.Join(numberInName.FindAllString(it.name, -1), ".")
	}
}

// likenesses go from the best evidence to the weakest. Names matter where several tensors are
// equal, as the norms of a new model are.
var likenesses = []likeness{andLayer(byLayout), byLayout, andLayer(byElements), byElements}

// bulk is what a header says of the elements, whatever their order.
func bulk(it *item) [2]int { return [2]int{it.spec.Len(), it.spec.Type.Size} }

// pairByContents pairs the items without a partner whose profiles say that they hold the same elements.
func (c *comparison) pairByContents(ctx context.Context, sideA, sideB []*item, namesakes []*pair) ([]*pair, error) {
	if c.single {
		return nil, nil
	}
	freeA := candidates(sideA, sideB)
	freeB := candidates(sideB, sideA)
	unread := slices.DeleteFunc(slices.Concat(freeA, freeB), func(it *item) bool { return it.profile != nil })
	err := parallel.Do(ctx, c.threads, len(unread), func(_, n int) error {
		return c.with(ctx, unread[n], func(d data) error { return takeProfile(ctx, d) })
	})
	if err != nil {
		return nil, err
	}

	// That a tensor of zeros equals another is too little to part it from its namesake.
	taken := map[*item]bool{}
	for _, p := range namesakes {
		for _, it := range []*item{p.a, p.b} {
			taken[it] = it.profile == nil || it.profile.IsUniform()
		}
	}

	var pairs []*pair
	for _, like := range likenesses {
		pairs = append(pairs, pairAlike(freeA, freeB, like, taken)...)
	}
	return pairs, nil
}

// candidates returns the free items of a side that have the bulk of a free item of the other.
func candidates(side, other []*item) []*item {
	bulks := map[[2]int]bool{}
	for _, it := range other {
		if it.partner == nil {
			bulks[bulk(it)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(side), func(it *item) bool { return it.partner != nil || !bulks[bulk(it)] })
}

const (
	// maxRivals is how many equal tensors are considered for one, and maxCompared how much of their names.
	maxRivals   = 32
	maxCompared = 256
)

// pairAlike gives each item of side A the one of side B that is like it and has the nearest name, and marks both as taken.
func pairAlike(sideA, sideB []*item, like likeness, taken map[*item]bool) []*pair {
	groups := map[string][]*item{}
	for _, b := range sideB {
		if !taken[b] {
			key := like(b)
			groups[key] = append(groups[key], b)
		}
	}
	var pairs []*pair
	for _, a := range sideA {
		if taken[a] {
			continue
		}
		key := like(a)
		group := groups[key]
		rivals := slices.DeleteFunc(slices.Clone(group[:min(len(group), maxRivals)]), func(b *item) bool { return !sameType(a, b) })
		if len(rivals) == 0 {
			continue
		}
		b := slices.MinFunc(rivals, func(x, y *item) int { return cmp.Compare(nameDistance(a, x), nameDistance(a, y)) })
		copy(group[1:], group[:slices.Index(group, b)]) // closing the gap from the front costs little in a long group
		groups[key] = group[1:]
		taken[a] = true
		taken[b] = true
		pairs = append(pairs, &pair{a: a, b: b})
	}
	return pairs
}

func nameDistance(a, b *item) int {
	return levenshtein.ComputeDistance(a.name[:min(len(a.name), maxCompared)], b.name[:min(len(b.name), maxCompared)])
}
