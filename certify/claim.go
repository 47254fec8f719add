package certify

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/ir"
)

// A Verdict is what is known of a claim. A later one outranks an earlier.
type Verdict int

// The verdicts.
const (
	Proved Verdict = iota
	Undecided
	Refuted
)

func (v Verdict) String() string { return [...]string{"proved", "undecided", "refuted"}[v] }

// MarshalText writes the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// A Claim is one thing that must hold of a program.
type Claim struct {
	What           string
	Source         *ir.Source
	Pos            ir.Pos
	Verdict        Verdict
	Reason         string          // why it is undecided
	Counterexample *Counterexample // why it is refuted

	settle settler // evaluates an undecided claim at every index
}

// A Counterexample is a place where a claim fails. The reference evaluator has confirmed it.
type Counterexample struct {
	// Kind is "element", "shape", "range" or "bijection".
	Kind  string           `json:"kind"`
	Line  int              `json:"line"`
	Sizes map[string]int64 `json:"sizes"`
	// Index is a coordinate of the compared tensors, or of the faulty step's output. It is nil for
	// a shape. For a bijection that misses an element, it is that element's coordinate in the source.
	Index  []int64 `json:"index,omitzero"`
	Detail string  `json:"detail"`
}

func (c *Counterexample) String() string {
	if len(c.Sizes) == 0 {
		return c.Detail
	}
	return "with " + SizesString(c.Sizes) + ": " + c.Detail
}

// SizesString writes sizes as "h = 2, w = 3".
func SizesString(sizes map[string]int64) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		words = append(words, fmt.Sprintf("%s = %d", name, sizes[name]))
	}
	return strings.Join(words, ", ")
}

func (c Claim) String() string {
	switch c.Verdict {
	case Refuted:
		return fmt.Sprintf("refuted that %s: %v", c.What, c.Counterexample)
	case Undecided:
		return fmt.Sprintf("undecided whether %s: %s", c.What, c.Reason)
	}
	return "proved that " + c.What
}

// A ClaimError says that a program cannot run, because one of its claims is false.
type ClaimError struct{ Claim Claim }

// Error gives the claim's place, the counterexample, and the line of the program.
func (e *ClaimError) Error() string { return e.Claim.Source.Errorf(e.Claim.Pos, "%v", e.Claim).Error() }

func (c Claim) refutedBy(counterexample *Counterexample) Claim {
	counterexample.Line = int(c.Pos.Line)
	if counterexample.Sizes == nil {
		counterexample.Sizes = map[string]int64{}
	}
	c.Verdict, c.Counterexample = Refuted, counterexample
	return c
}

// conclude records a claim, given the counterexample if one was found and how the proof ended.
func (s *session) conclude(claim Claim, counterexample *Counterexample, err error) {
	switch {
	case counterexample != nil:
		claim = claim.refutedBy(counterexample)
	case errors.Is(err, simplify.ErrStuck):
		claim.Verdict, claim.Reason = Undecided, "no proof was found, and no counterexample"
	case err != nil:
		claim.Verdict, claim.Reason = Undecided, err.Error()
	}
	s.Claims = append(s.Claims, claim)
}

func indexString(index []int64) string { return ir.ShapeString(ir.Ints(index)) }
