package certificate

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
)

// pruned returns a proof without the facts that the search derived and never used, which are most.
func pruned(old *check.Proof) *check.Proof {
	if old == nil {
		return nil
	}
	p := pruner{old: old.Facts, kept: []check.Fact{{}}, renumbered: map[check.FactID]check.FactID{0: 0}}
	proof := *old
	proof.Hints = nil
	for _, hint := range old.Hints {
		hint.Facts = p.keepAll(hint.Facts)
		hint.Differences = p.keepAll(hint.Differences)
		proof.Hints = append(proof.Hints, hint)
	}
	proof.Rewrites = p.keepAll(old.Rewrites)
	proof.Absurd = p.keep(old.Absurd)
	if each := old.Each; each != nil {
		proof.Each = &check.Each{Atom: each.Atom, From: each.From, Low: p.keep(each.Low), High: p.keep(each.High)}
	}
	proof.Facts = p.kept

	proof.Next = nil
	for _, next := range old.Next {
		proof.Next = append(proof.Next, pruned(next))
	}
	return &proof
}

// A pruner copies the facts that one proof cites, each after those that it is derived from.
type pruner struct {
	old, kept  []check.Fact
	renumbered map[check.FactID]check.FactID
}

func (p *pruner) keep(id check.FactID) check.FactID {
	if kept, ok := p.renumbered[id]; ok {
		return kept
	}
	if id < 0 || int(id) >= len(p.old) { // The checker never came to it.
		return 0
	}
	p.renumbered[id] = 0 // Nor did it come to a fact that cites itself.
	fact := p.old[id]
	fact.From = p.keepAll(fact.From)
	fact.Parts = slices.Clone(fact.Parts)
	for k, part := range fact.Parts {
		fact.Parts[k].Fact = p.keep(part.Fact)
		fact.Parts[k].Times = p.keep(part.Times)
	}
	p.renumbered[id] = check.FactID(len(p.kept))
	p.kept = append(p.kept, fact)
	return p.renumbered[id]
}

func (p *pruner) keepAll(ids []check.FactID) (kept []check.FactID) {
	for _, id := range ids {
		kept = append(kept, p.keep(id))
	}
	return kept
}
