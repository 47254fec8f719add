package resolve

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/internal/sizes"
)

// A Setup is all that a program is given from outside.
type Setup struct {
	Params  map[string]int64 // overrides params, and fixes size names
	Inputs  []Input          // describes the first inputs; the others stay open
	Imposed []Assumption
	// Sizes gives values to open sizes, by the names that they would have in the graph.
	Sizes map[string]int64
	// Borrowed lists the open sizes of another program, whose shapes the inputs have. They mean nothing
	// to this one, but for those that are also Common: only a setting can fix them, and it would fix both.
	Borrowed, Common []string
	// Focus, if set, leaves out all that it does not read, but for declarations and assumptions.
	Focus *Focus
	// NewNormalizer, if set, makes what proposes simpler forms of open sizes and of the conditions on them.
	NewNormalizer func() sizes.Normalizer
}

// An Input is what is known of the data for one input.
type Input struct {
	Type        ir.Type    // if zero, the type is as declared, or unknown
	Shape       []*ir.Expr // constants, or expressions in open sizes from outside the program
	Shaped      bool       // if false, the sizes stay open as declared
	ColumnMajor bool
	// View, if set, gives each element's position in the buffer, which ends with the last one read.
	// The sizes must be constants of 1 or more.
	View *ir.Affine
	// Axes, if not nil, gives the rank where the program does not, with a name for each axis's size.
	Axes []string
}

// An Assumption is a condition from outside the program, in its size names or in those of the shapes.
type Assumption struct {
	Source *ir.Source
	Holds  *ir.Expr
}

// A Focus is one step or one assert of a program. The zero Focus reads nothing.
type Focus struct {
	Step   *ir.Call
	Assert *ir.Statement
}

var (
	// ErrRankUnknown is wrapped by the error for an input whose rank nothing gives.
	ErrRankUnknown = errors.New("give its shape with --shape")
	// ErrSizeNeeded is wrapped by the error for an axis that depends on an open size.
	ErrSizeNeeded = errors.New("give the sizes with --shape")
	// ErrUnknownName is wrapped by the error for an Assumption that names what the program lacks.
	ErrUnknownName = errors.New("is no size or param of the program")
)

// A Refusal is the error for sizes that a program does not accept, as opposed to a fault in the program.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// CheckSetting reports whether name is a param or a size of p that can take the value.
func CheckSetting(p *ir.Program, name string, value int64) error {
	names := p.Names(ir.ParamStatement)
	if slices.Contains(names, name) {
		return nil
	}
	for i := range p.Statements {
		names = append(names, p.Statements[i].Sizes...)
	}
	switch {
	case !slices.Contains(names, name):
		return fmt.Errorf("the program has no param or size %s%s", diagnose.Quote(name), diagnose.Suggest(name, names))
	case value < 0:
		return fmt.Errorf("the size %s cannot be %d", name, value)
	}
	return nil
}
