package goals

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// Two programs that are compared take the same inputs. This file passes what is known of those from each
// program to the other.

// onlyDeclarations is the focus that resolves no step.
var onlyDeclarations = &parser.Focus{}

// shareInputs gives both programs what either is told of an input, and a rank that only one declares.
func shareInputs(a, b *Program) {
	a.Inputs = a.inputs()
	b.Inputs = b.inputs()
	for i := range a.Inputs {
		if !a.Inputs[i].Shaped {
			a.Inputs[i] = b.Inputs[i]
		}
		b.Inputs[i] = a.Inputs[i]
	}
	lendAxes(a, b)
	lendAxes(b, a)
}

func lendAxes(lender, borrower *Program) {
	g, err := lender.resolve(Instance{}, nil, onlyDeclarations)
	if err != nil {
		return // It fails again when the whole program is resolved.
	}
	for i, input := range g.Inputs {
		borrower.Inputs[i].Axes = parser.AxisNames(input.Node.Shape)
	}
}

// shareAssumptions imposes each assumption on the first program that knows all its names.
func shareAssumptions(a, b *Program, imposed []parser.Assumption) error {
	for _, assumption := range imposed {
		switch unknown := a.unknownName(assumption); {
		case unknown == nil:
			a.Imposed = append(a.Imposed, assumption)
		case b.unknownName(assumption) == nil:
			b.Imposed = append(b.Imposed, assumption)
		default:
			return unknown
		}
	}
	return nil
}

// unknownName returns the error for a name in an assumption that p does not have, if there is one.
func (p Program) unknownName(assumption parser.Assumption) error {
	p.Imposed = []parser.Assumption{assumption}
	if _, err := p.resolve(Instance{}, nil, onlyDeclarations); errors.Is(err, parser.ErrUnknownName) {
		return err
	}
	return nil
}

// shareTypes gives each input the type that only one of the programs declares, and says which those are.
func shareTypes(a, b *Program) (lent []string) {
	others := b.statements(ir.InputStatement)
	for i, input := range a.statements(ir.InputStatement) {
		declared := cmp.Or(input.Scalar, others[i].Scalar)
		byOneOnly := (input.Scalar == ir.Opaque) != (others[i].Scalar == ir.Opaque)
		if byOneOnly && !a.Inputs[i].Type.Known() {
			a.Inputs[i].Type = declared.Type()
			b.Inputs[i].Type = declared.Type()
			lent = append(lent, input.Name+" holds "+declared.String())
		}
	}
	return lent
}

func (p Program) statements(keyword ir.Keyword) []ir.Statement {
	return slices.DeleteFunc(slices.Clone(p.Syntax.Statements), func(s ir.Statement) bool { return s.Keyword != keyword })
}

// lentSizes lists the open sizes of p's graph that are its own, and not from a shape that it was given.
// Of those, only a setting can fix the common ones: no shape determines them.
func (p Program) lentSizes(g *ir.Graph) (own, common []string) {
	var given, entries []*ir.Expr
	for _, input := range p.Inputs {
		given = append(given, input.Shape...)
	}
	for _, input := range g.Inputs {
		entries = append(entries, input.Node.Shape...)
	}
	var declared []string
	for _, s := range p.statements(ir.SizeStatement) {
		declared = append(declared, s.Sizes...)
	}
	own = without(g.Sizes, namesIn(given...))

	// An entry determines its one size that is not yet known, and that may let another do so.
	unknown := without(own, declared)
	for count := -1; count != len(unknown); {
		count = len(unknown)
		for _, entry := range entries {
			left := slices.DeleteFunc(namesIn(entry), func(name string) bool { return !slices.Contains(unknown, name) })
			if len(left) == 1 {
				unknown = without(unknown, left)
			}
		}
	}
	return own, append(declared, unknown...)
}

func without(names, dropped []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(dropped, name) })
}

func namesIn(exprs ...*ir.Expr) (names []string) {
	ir.Walk(func(e *ir.Expr) {
		if e.Op == ir.Name && !slices.Contains(names, e.Name) {
			names = append(names, e.Name)
		}
	}, exprs...)
	return names
}
