package tlc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/internal/certificate"
	"github.com/tlc/tlc/internal/render/smt"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/refute"
	"github.com/tlc/tlc/ir"
)

// A Verdict is what is known of a claim. A later one outranks an earlier.
type Verdict = certify.Verdict

// The verdicts. A report's Status is never Checked: with only such claims and proved ones, it is Proved.
const (
	Proved    = certify.Proved    // the checker accepted a proof
	Checked   = certify.Checked   // it is about an input's data, and each run checks it
	Undecided = certify.Undecided // neither a proof nor a counterexample was found
	Refuted   = certify.Refuted   // the reference evaluator confirmed a counterexample
)

// A Counterexample gives the sizes and the index at which a claim fails.
type Counterexample = refute.Counterexample

// A Report says what is known of a program, or of two that were compared. It marshals to the JSON
// that the command prints. One that is read back from that has no proofs, and so writes no certificate or code.
type Report struct {
	Status         Verdict         `json:"status"`                   // the worst of any claim
	Counterexample *Counterexample `json:"counterexample,omitempty"` // of the first refuted claim
	Inputs         []TensorInfo    `json:"inputs"`
	Outputs        []TensorInfo    `json:"outputs"`
	// Sizes lists the open sizes. The program binds at all values of 1 and more that meet the
	// Requirements, as Example does.
	Sizes        []string         `json:"open_sizes,omitempty"`
	Requirements []string         `json:"requirements"`
	Example      map[string]int64 `json:"example,omitempty"`
	// Conditions has all that any claim relies on: first about sizes, and then about element types.
	Conditions []string `json:"conditions"`
	IndexType  string   `json:"index_type,omitempty"`
	Claims     []Claim  `json:"claims"`

	subject *goals.Subject
	result  *certify.Result
	maps    []*ir.Expr // by output; nil if nothing was fused
}

// A Claim is one thing that must hold, and its verdict.
type Claim struct {
	What           string          `json:"claim"`
	File           string          `json:"file,omitempty"`
	Line           int             `json:"line"`
	Status         Verdict         `json:"status"`
	Conditions     []string        `json:"conditions,omitempty"` // on the sizes that it is about
	Reason         string          `json:"reason,omitempty"`     // why it is undecided
	Counterexample *Counterexample `json:"counterexample,omitempty"`
}

// reportOf describes the tensors and the claims.
func reportOf(subject *goals.Subject, result *certify.Result) *Report {
	r := &Report{
		Status:       result.Verdict(),
		Inputs:       describeAll(subject.Graph().Inputs),
		Outputs:      describeAll(subject.Graph().Outputs),
		Sizes:        result.Scope.Sizes,
		Requirements: result.Scope.Texts(),
		Example:      result.Example,
		Claims:       []Claim{},
		subject:      subject,
		result:       result,
	}
	if indexType := result.Statement.IndexType(); indexType != ir.Opaque {
		r.IndexType = indexType.String()
	}

	// Many claims share a scope. One in the second program's names is left out of the whole: it has the
	// same shapes as those in the first's.
	texts := map[*goals.Scope][]string{}
	var all []ir.Condition
	for _, claim := range result.Claims {
		if texts[claim.Scope] == nil {
			texts[claim.Scope] = claim.Scope.Texts()
			if !claim.IsReversed() {
				all = append(all, claim.Scope.Conditions...)
			}
		}
		described := Claim{
			What: claim.What, Line: int(claim.Pos.Line),
			Status: claim.Verdict, Reason: claim.Reason, Counterexample: claim.Counterexample,
		}
		if len(texts[claim.Scope]) > 0 {
			described.Conditions = texts[claim.Scope]
		}
		if claim.Source != nil {
			described.File = claim.Source.Name
		}
		r.Claims = append(r.Claims, described)
		r.Counterexample = cmp.Or(r.Counterexample, claim.Counterexample)
	}
	r.Conditions = append(goals.NewScope(nil, all).Texts(), result.Statement.Types...)
	return r
}

// maxListed is the most regions, or lines of a schedule, that String shows for an output.
const maxListed = 12

const indexTypeNote = "shapes, bounds and a pull's unwritten flat offset are not held to "

// String returns the report as the command prints it.
func (r *Report) String() string {
	if r == nil {
		return ""
	}
	var text strings.Builder
	section := func(label string, lines ...string) {
		for _, line := range lines {
			fmt.Fprintf(&text, "%-9s %s\n", label, line)
			label = ""
		}
	}
	heading := func(t TensorInfo) string {
		return fmt.Sprintf("%s: %s[%s]", t.Name, t.Type, strings.Join(t.Shape, ", "))
	}

	// What the program does.
	for _, input := range r.Inputs {
		section("input", heading(input))
	}
	for _, output := range r.Outputs {
		section("output", heading(output))
		section("  map", output.Map...)
		section("  loops", firstLines(output.Loops)...)
		section("  kernels", firstLines(output.Schedule)...)
		if output.Moves != nil {
			section("  data", map[bool]string{true: "moves", false: "does not move"}[*output.Moves])
		}
	}
	section("requires", r.Requirements...)

	// What is known of it.
	for i, claim := range r.Claims {
		switch claim.Status {
		case Proved:
			section("proved", claim.What)
		case Checked:
			section("checked", "when it runs: "+claim.What)
		default:
			fmt.Fprintln(&text, r.describeFailure(i))
		}
	}
	if r.IndexType != "" {
		section("note", indexTypeNote+r.IndexType)
	}
	return text.String() + r.Summary()
}

func firstLines(lines []string) []string {
	if len(lines) <= maxListed {
		return lines
	}
	return append(lines[:maxListed:maxListed], fmt.Sprintf("… and %d more", len(lines)-maxListed))
}

// describeFailure gives a claim's place and verdict, and the line of the program if the report has that.
func (r *Report) describeFailure(i int) string {
	if r.result != nil && len(r.result.Claims) == len(r.Claims) {
		return (&ClaimError{Claim: r.result.Claims[i]}).Error()
	}
	c := r.Claims[i]
	claim := certify.Claim{What: c.What, Verdict: c.Status, Reason: c.Reason, Counterexample: c.Counterexample}
	return fmt.Sprintf("%s:%d: %v", c.File, c.Line, claim)
}

// Summary returns the report's last line: its status and, if that is Proved, every condition.
func (r *Report) Summary() string {
	if r == nil {
		return ""
	}
	text := r.Status.String()
	if r.Status != Proved {
		return text
	}
	if len(r.Sizes) > 0 {
		text += " for all " + strings.Join(r.Sizes, ", ") + " >= 1"
	}
	if len(r.Conditions) > 0 {
		text += " where " + strings.Join(r.Conditions, "; ")
	}
	if len(r.Requirements) > 0 {
		text += " (such as " + refute.SizesString(r.Example) + ")"
	}
	if r.IndexType != "" {
		text += ", with indices in " + r.IndexType
	}
	if slices.ContainsFunc(r.Claims, func(c Claim) bool { return c.Status == Checked }) {
		text += ", but an index from an input is checked when it runs"
	}
	return text
}

// checkWrite returns an error unless the report has its proofs, and w is a writer.
func (r *Report) checkWrite(w io.Writer) error {
	switch {
	case r == nil || r.result == nil:
		return errors.New("the report is nil, or was not made by Compile")
	case w == nil:
		return errors.New("the writer is nil")
	}
	return nil
}

// WriteCertificate writes the proofs of a report from [Program.Compile] as versioned JSON, for
// [Program.Verify]. Its status must be Proved.
func (r *Report) WriteCertificate(w io.Writer) error {
	if err := r.checkWrite(w); err != nil {
		return err
	}
	return certificate.Write(w, r.result)
}

// WriteSMT writes each goal as an SMT-LIB query, which is unsatisfiable if it holds.
func (r *Report) WriteSMT(w io.Writer) error {
	if err := r.checkWrite(w); err != nil {
		return err
	}
	var obligations []smt.Obligation
	for name, goal := range r.result.Goals() {
		obligations = append(obligations, smt.Obligation{Name: name, Goal: goal})
	}
	return smt.Write(w, obligations)
}
