package tlc

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/exec"
	"github.com/tlc/tlc/ir"
)

// A Verdict is Proved, Undecided or Refuted. A later one outranks an earlier.
type Verdict = certify.Verdict

// The verdicts.
const (
	Proved    = certify.Proved    // the checker accepted a proof
	Undecided = certify.Undecided // neither a proof nor a counterexample was found
	Refuted   = certify.Refuted   // the reference evaluator confirmed a counterexample
)

// A Counterexample gives the sizes and the index at which a claim fails.
type Counterexample = certify.Counterexample

// A Report says what is known of a program, or of two that were compared. It marshals to the JSON
// that the command prints.
type Report struct {
	Status         Verdict         `json:"status"`                   // the worst of any claim
	Counterexample *Counterexample `json:"counterexample,omitempty"` // of the first refuted claim
	Inputs         []TensorInfo    `json:"inputs"`
	Outputs        []TensorInfo    `json:"outputs"`
	// Sizes lists the open sizes. The claims are about all values of 1 and more that meet the
	// Requirements, as Example does.
	Sizes        []string         `json:"open_sizes,omitempty"`
	Requirements []string         `json:"requirements"`
	Example      map[string]int64 `json:"example,omitempty"`
	Claims       []Claim          `json:"claims"`

	result *certify.Result
	graph  *ir.Graph
	maps   []*ir.Expr // by output; nil if nothing was fused
}

// A TensorInfo describes an input or an output, in the language's syntax.
type TensorInfo struct {
	Name  string   `json:"name"`
	Type  string   `json:"type,omitempty"`
	Shape []string `json:"shape"`
	// Map gives an output's element from flat positions in the inputs, after any named subterms.
	Map []string `json:"map,omitempty"`
	// The rest is set for an output whose sizes are known.
	Loops    []string `json:"loops,omitempty"`    // each certified region
	Schedule []string `json:"schedule,omitempty"` // how this machine would run them, if the type is known
	Moves    *bool    `json:"moves_data,omitempty"`
}

// A Claim is one thing that must hold, and its verdict.
type Claim struct {
	What           string          `json:"claim"`
	Line           int             `json:"line"`
	Status         Verdict         `json:"status"`
	Reason         string          `json:"reason,omitempty"` // why it is undecided
	Counterexample *Counterexample `json:"counterexample,omitempty"`
}

func newReport(subject certify.Subject) (*Report, error) {
	result, err := certify.Certify(subject)
	if err != nil {
		return nil, err
	}
	return reportOf(subject.Graphs[0], result)
}

func reportOf(g *ir.Graph, result *certify.Result) (r *Report, err error) {
	r = &Report{
		Status: result.Verdict(), Sizes: result.Sizes, Example: result.Example, result: result, graph: g, maps: result.Maps,
		Inputs: describeAll(g.Inputs), Outputs: describeAll(g.Outputs), Requirements: []string{}, Claims: []Claim{},
	}
	for _, requirement := range result.Requires {
		r.Requirements = append(r.Requirements, requirement.Text)
	}
	for _, claim := range result.Claims {
		r.Claims = append(r.Claims, Claim{claim.What, int(claim.Pos.Line), claim.Verdict, claim.Reason, claim.Counterexample})
		r.Counterexample = cmp.Or(r.Counterexample, claim.Counterexample)
	}
	if result.Plan != nil {
		for _, output := range g.Outputs {
			r.maps = append(r.maps, certify.Map(output))
		}
		err = r.describePlan(result.Plan)
	}
	for i, fused := range r.maps {
		r.Outputs[i].Map = assignment(g.Outputs[i].Name, ir.Indices(len(g.Outputs[i].Node.Shape)), fused)
	}
	return r, err
}

func describeAll(tensors []ir.Named) []TensorInfo {
	infos := make([]TensorInfo, len(tensors))
	for i, t := range tensors {
		infos[i] = TensorInfo{Name: t.Name, Type: t.Node.Type.String(), Shape: []string{}}
		for _, size := range t.Node.Shape {
			infos[i].Shape = append(infos[i].Shape, size.String())
		}
	}
	return infos
}

// assignment writes name[index] = value, after a line for each large shared subterm.
func assignment(name string, index []*ir.Expr, value *ir.Expr) (lines []string) {
	lets, texts := ir.Printer{}.Share(value)
	for _, let := range lets {
		lines = append(lines, let.Name+" = "+let.Text)
	}
	return append(lines, name+ir.ShapeString(index)+" = "+texts[0])
}

func (r *Report) describePlan(plan *certify.Plan) error {
	loops, err := plan.Loops()
	if err != nil {
		return err
	}
	typed := true
	for _, input := range loops.Inputs {
		typed = typed && input.Type.Known()
	}
	var runner *exec.Runner
	if typed {
		if runner, err = exec.New(plan, exec.Options{}); err != nil {
			return err
		}
	}
	for i, output := range loops.Outputs {
		info := &r.Outputs[i]
		for _, region := range output.Regions {
			info.Loops = append(info.Loops, describeRegion(output.Name, region))
		}
		_, unmoved := output.Unmoved()
		if info.Moves = new(!unmoved && len(output.Regions) > 0); typed {
			info.Schedule = runner.Schedule(i)
		}
	}
	return nil
}

func describeRegion(output string, region ir.Region) string {
	text := strings.Join(assignment(output, []*ir.Expr{region.Target.Expr()}, region.Value), "; ")
	if !region.Valid.Is(1) {
		text += ", with indices checked first"
	}
	var loops []string
	for k, i := range ir.Indices(len(region.Extents)) {
		loops = append(loops, fmt.Sprintf("%v < %d", i, region.Extents[k]))
	}
	if len(loops) == 0 {
		return text
	}
	return "for " + strings.Join(loops, ", ") + ": " + text
}

// maxListed is the most regions, or lines of a schedule, that String shows for an output.
const maxListed = 12

// String returns the report as the command prints it.
func (r *Report) String() string {
	var text strings.Builder
	section := func(label string, lines []string, most int) {
		for i, line := range lines {
			if i == most {
				fmt.Fprintf(&text, "%-9s … and %d more\n", "", len(lines)-i)
				break
			}
			fmt.Fprintf(&text, "%-9s %s\n", label, line)
			label = ""
		}
	}
	heading := func(label string, t TensorInfo) {
		section(label, []string{fmt.Sprintf("%s: %s[%s]", t.Name, t.Type, strings.Join(t.Shape, ", "))}, -1)
	}
	for _, input := range r.Inputs {
		heading("input", input)
	}
	for _, output := range r.Outputs {
		heading("output", output)
		section("  map", output.Map, -1)
		section("  loops", output.Loops, maxListed)
		section("  kernels", output.Schedule, maxListed)
		if output.Moves != nil {
			section("  data", []string{map[bool]string{true: "moves", false: "does not move"}[*output.Moves]}, -1)
		}
	}
	section("requires", r.Requirements, -1)
	for _, claim := range r.result.Claims {
		if claim.Verdict == Proved {
			section("proved", []string{claim.What}, -1)
		} else {
			fmt.Fprintln(&text, claim.Source.Errorf(claim.Pos, "%v", claim))
		}
	}
	text.WriteString(r.Status.String())
	if r.Status == Proved && len(r.Sizes) > 0 {
		fmt.Fprintf(&text, " for all %s >= 1", strings.Join(r.Sizes, ", "))
		if len(r.Requirements) > 0 {
			fmt.Fprintf(&text, " that meet the requirements, such as %s", certify.SizesString(r.Example))
		}
	}
	return text.String()
}

// WriteCertificate writes the proofs of a report from [Program.Compile] as versioned JSON, for
// [Program.Verify]. Its status must be Proved.
func (r *Report) WriteCertificate(w io.Writer) error { return r.result.WriteCertificate(w) }

// WriteSMT writes each obligation as an SMT-LIB query, which is unsatisfiable if it holds.
func (r *Report) WriteSMT(w io.Writer) error { return r.result.WriteSMT(w) }
