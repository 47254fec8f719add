package goals

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A Scope is the sizes that a claim is about: all of 1 and more that meet the conditions.
type Scope struct {
	Sizes      []string
	Conditions []ir.Condition
	Given      []*ir.Expr // that each size is 1 or more, and then the conditions
}

// NewScope returns the scope of some conditions. Of several lower bounds on one size it keeps the
// greatest, in the place of the first.
func NewScope(sizes []string, conditions []ir.Condition) *Scope {
	s := &Scope{Sizes: sizes}
	bounds := map[string]int{} // positions in s.Conditions
	for _, condition := range conditions {
		name, low, isBound := lowerBound(condition.Holds)
		k, bounded := bounds[name]
		switch {
		case !isBound:
			s.Conditions = append(s.Conditions, condition)
		case !bounded:
			bounds[name] = len(s.Conditions)
			s.Conditions = append(s.Conditions, condition)
		case low > s.Conditions[k].Holds.Args[1].Int:
			s.Conditions[k] = condition
		}
	}

	for _, name := range sizes {
		s.Given = append(s.Given, ir.New(ir.Ge, ir.Size(name), ir.Int(1)))
	}
	for _, condition := range s.Conditions {
		s.Given = append(s.Given, condition.Holds)
	}
	s.Given = slices.Clip(s.Given)
	return s
}

// lowerBound matches name >= low.
func lowerBound(e *ir.Expr) (name string, low int64, ok bool) {
	if e.Op != ir.Ge || e.Args[0].Op != ir.Name || e.Args[1].Op != ir.Const {
		return "", 0, false
	}
	return e.Args[0].Name, e.Args[1].Int, true
}

// ScopeOf returns the sizes at which all of some graphs bind.
func ScopeOf(graphs ...*ir.Graph) *Scope {
	var conditions []ir.Condition
	for _, g := range graphs {
		conditions = append(conditions, g.Conditions...)
	}
	return NewScope(sizesOf(graphs), conditions)
}

func sizesOf(graphs []*ir.Graph) []string {
	sizes := slices.Clip(graphs[0].Sizes)
	for _, g := range graphs[1:] {
		for _, name := range g.Sizes {
			if !slices.Contains(sizes, name) {
				sizes = append(sizes, name)
			}
		}
	}
	return sizes
}

// IsOpen reports whether any size is open.
func (s *Scope) IsOpen() bool { return len(s.Sizes) > 0 }

// Meets reports whether sizes has just the scope's names, with values that are in it.
func (s *Scope) Meets(sizes map[string]int64) bool {
	return len(sizes) == len(s.Sizes) && !slices.ContainsFunc(s.Given, func(given *ir.Expr) bool {
		holds, err := given.Eval(ir.Env{Sizes: sizes})
		return err != nil || holds.Sign() == 0
	})
}

// Texts returns the conditions as a program would write them, each once.
func (s *Scope) Texts() []string {
	texts := []string{}
	seen := map[string]bool{}
	for _, condition := range s.Conditions {
		if text := condition.Holds.String(); !seen[text] {
			seen[text] = true
			texts = append(texts, text)
		}
	}
	return texts
}

// Everywhere returns the goal that claim holds at each Index of a box, for all sizes in the scope.
func (s *Scope) Everywhere(box []*ir.Expr, claim *ir.Expr) check.Goal {
	return check.Goal{Given: slices.Concat(s.Given, chain.Box(box)), Claim: claim}
}

// Empty returns the goal that no sizes are in the scope.
func (s *Scope) Empty() check.Goal { return s.Everywhere(nil, ir.Int(0)) }
