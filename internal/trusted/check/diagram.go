package check

import "math"

// A bit is a Boolean function of some unknown bits, as a node of an ordered, reduced binary decision
// diagram. Each function has just one node, so a function that never holds is the node never.
type bit int32

const (
	never bit = iota
	always
)

// A decision is the function that is ifSet where the unknown bit at its level is set, and ifClear
// elsewhere. Those two differ, and depend only on later levels.
type decision struct {
	level          int32
	ifSet, ifClear bit
}

// decisionWork is the work of one step that the diagram remembers.
const decisionWork = 24

type diagram struct {
	*Budget
	decisions []decision // by bit
	bits      map[decision]bit
	chosen    map[[3]bit]bit
}

func newDiagram(b *Budget) *diagram {
	constant := decision{level: math.MaxInt32}
	return &diagram{b, []decision{never: constant, always: constant}, map[decision]bit{}, map[[3]bit]bit{}}
}

func (g *diagram) decide(d decision) bit {
	if d.ifSet == d.ifClear {
		return d.ifSet
	}
	b, exists := g.bits[d]
	if !exists {
		b = bit(len(g.decisions))
		g.decisions = append(g.decisions, d)
		g.bits[d] = b
	}
	return b
}

// choose returns the function that is yes where test holds, and no elsewhere. It decides on the
// first unknown that any of the three depends on, and chooses on each side of it.
func (g *diagram) choose(test, yes, no bit) bit {
	g.spend(1)
	switch {
	case test == always || yes == no:
		return yes
	case test == never:
		return no
	case yes == always && no == never:
		return test
	}
	key := [3]bit{test, yes, no}
	result, done := g.chosen[key]
	if !done {
		g.spend(decisionWork)
		level := min(g.decisions[test].level, g.decisions[yes].level, g.decisions[no].level)
		t, y, n := g.at(level, test), g.at(level, yes), g.at(level, no)
		result = g.decide(decision{level, g.choose(t.ifSet, y.ifSet, n.ifSet), g.choose(t.ifClear, y.ifClear, n.ifClear)})
		g.chosen[key] = result
	}
	return result
}

// at returns what b is on each side of an unknown, which is its first or comes before that.
func (g *diagram) at(level int32, b bit) decision {
	if g.decisions[b].level == level {
		return g.decisions[b]
	}
	return decision{level, b, b}
}

func (g *diagram) not(a bit) bit    { return g.choose(a, never, always) }
func (g *diagram) and(a, b bit) bit { return g.choose(a, b, never) }
func (g *diagram) or(a, b bit) bit  { return g.choose(a, always, b) }
func (g *diagram) xor(a, b bit) bit { return g.choose(a, g.not(b), b) }

// example returns the levels of unknowns that make b hold if they alone are set. b is not never.
func (g *diagram) example(b bit) map[int32]bool {
	set := map[int32]bool{}
	for b != always {
		d := g.decisions[b]
		b = d.ifClear
		if b == never {
			set[d.level] = true
			b = d.ifSet
		}
	}
	return set
}
