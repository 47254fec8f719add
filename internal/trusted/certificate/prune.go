package certificate

import "github.com/tlc/tlc/internal/trusted/check"

// pruned returns a proof without the facts that the search derived and never used, which are most.
func pruned(old *check.Proof) *check.Proof {
	if old == nil {
		return nil
	}
	proof := *old
	proof.Facts, proof.Hints, proof.Next = []check.Fact{{}}, nil, nil
	renumbered := map[check.FactID]check.FactID{0: 0}
	var keep func(check.FactID) check.FactID
	keepAll := func(ids []check.FactID) (kept []check.FactID) {
		for _, id := range ids {
			kept = append(kept, keep(id))
		}
		return kept
	}
	keep = func(id check.FactID) check.FactID {
		if _, ok := renumbered[id]; !ok {
			fact := old.Facts[id]
			fact.From, fact.Parts = keepAll(fact.From), nil
			for _, part := range old.Facts[id].Parts {
				part.Fact, part.Times = keep(part.Fact), keep(part.Times)
				fact.Parts = append(fact.Parts, part)
			}
			renumbered[id], proof.Facts = check.FactID(len(proof.Facts)), append(proof.Facts, fact)
		}
		return renumbered[id]
	}
	for _, hint := range old.Hints {
		hint.Facts, hint.Differences = keepAll(hint.Facts), keepAll(hint.Differences)
		proof.Hints = append(proof.Hints, hint)
	}
	proof.Rewrites, proof.Absurd = keepAll(old.Rewrites), keep(old.Absurd)
	if each := old.Each; each != nil {
		proof.Each = &check.Each{Atom: each.Atom, From: each.From, Low: keep(each.Low), High: keep(each.High)}
	}
	for _, next := range old.Next {
		proof.Next = append(proof.Next, pruned(next))
	}
	return &proof
}
