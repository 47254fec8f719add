package certify

import (
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/refute"
	"github.com/tlc/tlc/ir"
)

// A Verdict is what is known of a claim. A later one outranks an earlier.
type Verdict int

// The verdicts.
const (
	Proved  Verdict = iota
	Checked         // it is about an input's data, and each run checks it
	Undecided
	Refuted
)

var verdictNames = []string{Proved: "proved", Checked: "checked", Undecided: "undecided", Refuted: "refuted"}

func (v Verdict) String() string {
	if v < 0 || int(v) >= len(verdictNames) {
		return fmt.Sprintf("Verdict(%d)", int(v))
	}
	return verdictNames[v]
}

// MarshalText writes the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *Verdict) UnmarshalText(name []byte) error {
	k := slices.Index(verdictNames, string(name))
	if k < 0 {
		return fmt.Errorf("%q is no verdict", name)
	}
	*v = Verdict(k)
	return nil
}

// A Claim is one thing that must hold of a program, and its verdict.
type Claim struct {
	What           string
	Source         *ir.Source
	Pos            ir.Pos
	Scope          *goals.Scope // the sizes that it is about
	Verdict        Verdict
	Reason         string                 // why it is undecided
	Counterexample *refute.Counterexample // why it is refuted

	stated *goals.Claim // nil for an output's map or loops
}

func claimOf(stated *goals.Claim) Claim {
	return Claim{What: stated.What, Source: stated.Source, Pos: stated.Pos, Scope: stated.Scope, stated: stated}
}

// IsReversed reports whether the claim's scope is in the sizes of the second of two programs.
func (c Claim) IsReversed() bool { return c.stated != nil && c.stated.Reversed }

func (c Claim) String() string {
	switch c.Verdict {
	case Refuted:
		return fmt.Sprintf("refuted that %s: %v", c.What, c.Counterexample)
	case Undecided:
		return fmt.Sprintf("undecided whether %s: %s", c.What, c.Reason)
	case Checked:
		return "checked when it runs: " + c.What
	}
	return "proved that " + c.What
}

// A ClaimError says that a program cannot run, because one of its claims is false.
type ClaimError struct{ Claim Claim }

// Error gives the claim's place, the counterexample, and the line of the program.
func (e *ClaimError) Error() string { return e.Claim.Source.Errorf(e.Claim.Pos, "%v", e.Claim).Error() }
