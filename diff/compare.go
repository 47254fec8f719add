package diff

import (
	"context"
	"slices"
	"sync"

	"github.com/tlc/tlc/internal/files/budget"
	"github.com/tlc/tlc/internal/sys/parallel"
)

// A comparison is one call of Files or Tensors.
type comparison struct {
	limit   budget.Limit
	threads int
	room    int64    // the memory for any one thing that a thread holds
	single  bool     // each side is one tensor, whose name does not count
	plans   sync.Map // of *tlc.Plan, by steps and spec
}

// A pair is an item of each side, and what has been found out about them.
type pair struct {
	a, b *item
	// found is nil if they have the same type, shape and bits.
	found *Difference
}

// isExplained reports whether b holds just the elements of a.
func (p *pair) isExplained() bool { return p.found == nil || p.found.Status == Rearranged }

func (c *comparison) run(ctx context.Context, sideA, sideB []*item) (*Report, error) {
	// Tensors of one name are compared first. Those that hold the same elements belong together.
	namesakes := c.pairByName(sideA, sideB)
	if err := c.examineAll(ctx, namesakes); err != nil {
		return nil, err
	}
	settled := settle(namesakes, (*pair).isExplained)

	// The others may have been renamed, also to a name that another tensor had.
	strangers, err := c.pairByContents(ctx, sideA, sideB, namesakes)
	if err != nil {
		return nil, err
	}
	if err := c.examineAll(ctx, strangers); err != nil {
		return nil, err
	}
	settled = append(settled, settle(strangers, (*pair).isExplained)...)

	// Namesakes that are still free are simply different.
	settled = append(settled, settle(namesakes, func(p *pair) bool { return p.a.partner == nil && p.b.partner == nil })...)
	return c.report(sideA, sideB, settled), nil
}

func (c *comparison) pairByName(sideA, sideB []*item) []*pair {
	if c.single {
		return []*pair{{a: sideA[0], b: sideB[0]}}
	}
	byName := make(map[string]*item, len(sideB))
	for _, b := range sideB {
		byName[b.name] = b
	}
	var pairs []*pair
	for _, a := range sideA {
		if b := byName[a.name]; b != nil {
			pairs = append(pairs, &pair{a: a, b: b})
		}
	}
	return pairs
}

// settle makes partners of the pairs that are accepted, and returns those.
func settle(pairs []*pair, accept func(*pair) bool) []*pair {
	accepted := slices.DeleteFunc(slices.Clone(pairs), func(p *pair) bool { return !accept(p) })
	for _, p := range accepted {
		p.a.partner = p.b
		p.b.partner = p.a
	}
	return accepted
}

// examineAll fills in what is found for each pair. No item may be in two of them.
func (c *comparison) examineAll(ctx context.Context, pairs []*pair) error {
	return parallel.Do(ctx, c.threads, len(pairs), func(_, n int) error {
		p := pairs[n]
		p.found = &Difference{Status: Different}
		if !canCompare(p.a, p.b) && !mayShareElements(p.a, p.b) {
			return nil
		}
		return c.withBoth(ctx, p.a, p.b, func(a, b data) (err error) {
			p.found, err = c.examine(ctx, a, b)
			return err
		})
	})
}

// examine returns nil for two tensors of the same type, shape and bits.
func (c *comparison) examine(ctx context.Context, a, b data) (found *Difference, err error) {
	found = &Difference{Status: Different}
	if canCompare(a.item, b.item) {
		found.Elements, err = compareElements(ctx, a, b)
		if err != nil || found.Elements.Count == 0 && sameType(a.item, b.item) {
			return nil, err
		}
	}
	if !mayShareElements(a.item, b.item) {
		return found, nil
	}
	for _, side := range []data{a, b} {
		if err := takeProfile(ctx, side); err != nil {
			return nil, err
		}
	}
	if a.profile.Contents() == b.profile.Contents() {
		found.Status = Rearranged
		found.Steps, err = c.findSteps(ctx, a, b)
	}
	return found, err
}

// report lists the differences in the order of side A, and then what only side B has.
func (c *comparison) report(sideA, sideB []*item, settled []*pair) *Report {
	found := make(map[*item]*Difference, len(settled))
	for _, p := range settled {
		found[p.a] = p.found
	}
	report := &Report{}
	for _, a := range sideA {
		difference := found[a]
		switch {
		case a.partner == nil:
			difference = &Difference{Status: OnlyA}
		case difference == nil && (c.single || a.name == a.partner.name):
			report.Alike++
			continue
		case difference == nil:
			difference = &Difference{Status: Renamed}
		}
		difference.A = a.side()
		difference.B = a.partner.side()
		report.Differences = append(report.Differences, *difference)
	}
	for _, b := range sideB {
		if b.partner == nil {
			report.Differences = append(report.Differences, Difference{Status: OnlyB, B: b.side()})
		}
	}
	return report
}

func (it *item) side() *Side {
	if it == nil {
		return nil
	}
	return &Side{Name: it.name, Spec: it.spec.Clone()}
}
