package diff

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/tensor"
)

// A Report is the result of a comparison. It prints, and encodes as JSON, as tlc diff does.
type Report struct {
	Alike       int // how many tensors have the same name, type, shape and bits on both sides
	Differences []Difference
}

// Same reports whether nothing differs.
func (r *Report) Same() bool { return r != nil && len(r.Differences) == 0 }

// A Status says how a tensor differs.
type Status string

// The statuses.
const (
	Renamed    Status = "renamed"    // nothing else has changed
	Rearranged Status = "rearranged" // it has the same elements in another order or shape, under any name
	Different  Status = "different"
	OnlyA      Status = "only_a"
	OnlyB      Status = "only_b"
)

// A Difference is a tensor that is not the same on both sides.
type Difference struct {
	Status Status
	A, B   *Side // nil for the side that lacks it
	// Steps lead from A to B, for tlc.ParseSteps, and have been checked on every element. A rearranged
	// tensor for which none were found has its status from a 64-bit hash of the elements.
	Steps string
	// Elements is set where the two were compared element by element, which takes equal shapes.
	Elements *Elements
}

// A Side is one of two tensors.
type Side struct {
	Name string
	Spec tensor.Spec
}

// Elements says which elements differ: in their bits, or if the types differ, in their values.
type Elements struct {
	Count   int
	First   []int // the index of the first
	Largest *Gap  // nil if Count is 0, or the elements are no numbers
}

// A Gap is the difference at one index.
type Gap struct {
	Size  float64 // infinite between a NaN and a number
	Index []int
	A, B  string // the two values
}

// String has a line for each difference, and one that counts them.
func (r *Report) String() string {
	switch {
	case r == nil:
		return "no report"
	case r.Same():
		return "the same: " + english.Plural(r.Alike, "tensor", "")
	}
	var text strings.Builder
	for _, difference := range r.Differences {
		fmt.Fprintln(&text, difference)
	}
	fmt.Fprintf(&text, "not the same: %s, and %s alike", english.Plural(len(r.Differences), "difference", ""), english.Plural(r.Alike, "tensor", ""))
	return text.String()
}

func (d Difference) String() string {
	switch {
	case d.A == nil && d.B == nil:
		return string(d.Status)
	case d.B == nil:
		return line("only in A", d.A.Name, d.A.describe())
	case d.A == nil:
		return line("only in B", d.B.Name, d.B.describe())
	case d.Status == Renamed:
		return fmt.Sprintf("%-11s %s -> %s", d.Status, catalog.Printable(d.A.Name), catalog.Printable(d.B.Name))
	}
	var details []string
	if d.Steps != "" {
		details = []string{d.Steps}
	} else {
		details = d.symptoms()
	}
	if d.A.Name == d.B.Name || d.A.Name == "" || d.B.Name == "" {
		return line(string(d.Status), d.A.Name, strings.Join(details, "; "))
	}
	return fmt.Sprintf("%-11s %s -> %s: %s", d.Status, catalog.Printable(d.A.Name), catalog.Printable(d.B.Name), strings.Join(details, "; "))
}

func line(status, name, details string) string {
	if name != "" {
		details = catalog.Printable(name) + ": " + details
	}
	return fmt.Sprintf("%-11s %s", status, details)
}

func (s *Side) describe() string { return catalog.Printable(s.Spec.String()) }

// symptoms describes a difference that has no steps.
func (d Difference) symptoms() []string {
	var clauses []string
	if d.A.describe() != d.B.describe() {
		clauses = append(clauses, d.A.describe()+" against "+d.B.describe())
	}
	if d.Status == Rearranged {
		clauses = append(clauses, "the same elements, but no reshape and permute was found that leads to their order")
	}
	e := d.Elements
	switch {
	case e == nil:
		return clauses
	case e.Count == 0:
		return append(clauses, "the values are equal")
	}
	all := english.Plural(d.A.Spec.Len(), "element", "")
	clauses = append(clauses, fmt.Sprintf("%s of %s, the first at %s", humanize.Comma(int64(e.Count)), all, indexText(e.First)))
	if gap := e.Largest; gap != nil {
		clauses = append(clauses, fmt.Sprintf("the largest difference is %.6g, at %s: %s against %s", gap.Size, indexText(gap.Index), gap.A, gap.B))
	}
	return clauses
}

func indexText(index []int) string { return strings.ReplaceAll(fmt.Sprint(index), " ", ", ") }
