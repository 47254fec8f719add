package goals

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tlc/tlc/ir"
)

// A claim about an input without a type is about every type that the program accepts for it. Which
// those are is the resolver's to say, so this file asks it: once for each type, and for each class of
// inputs that must have the same one.

// anyBytes is a type that can only be moved. A program that accepts it accepts every type.
var anyBytes = ir.Type{Size: 3, Label: "|V3"}

// addTypes lists the conditions on element types. It fails if no type will do for some input.
func (s *Statement) addTypes() error {
	g := s.Graph()
	classes := s.typeClasses()
	if len(classes) == 0 || s.subject.programs == nil || s.subject.forRun {
		return nil
	}

	// Most programs only move their inputs, and one question shows it.
	allFree := s.subject.accepts(slices.Concat(classes...), anyBytes) == nil
	for _, class := range classes {
		var names []string
		for _, input := range class {
			names = append(names, g.Inputs[input].Name)
		}
		if len(names) > 1 {
			s.Types = append(s.Types, strings.Join(names, " and ")+" have one type")
		}
		if allFree || s.subject.accepts(class, anyBytes) == nil {
			continue
		}

		// Otherwise try each scalar.
		accepted := slices.DeleteFunc(ir.Scalars(), func(t ir.Scalar) bool { return s.subject.accepts(class, t.Type()) != nil })
		if len(accepted) == 0 {
			return fmt.Errorf("no element type suits input %s; as f32, %w", names[0], s.subject.accepts(class, ir.F32.Type()))
		}
		s.Types = append(s.Types, names[0]+" holds "+describeTypes(accepted))
	}
	return nil
}

// accepts returns the error, if any, from giving some inputs a type.
func (s *Subject) accepts(inputs []int, t ir.Type) error {
	types := make([]ir.Type, len(s.Graph().Inputs))
	for _, input := range inputs {
		types[input] = t
	}
	graphs, err := s.resolveAll(Instance{Types: types})
	if err == nil && len(graphs) > 1 {
		_, err = (&Subject{graphs: graphs}).outputClaims(nil)
	}
	return err
}

// typeClasses groups the inputs that have no type by whether they are joined, compared or computed with.
func (s *Statement) typeClasses() [][]int {
	inputs := s.Graph().Inputs
	if !slices.ContainsFunc(inputs, func(input ir.Named) bool { return !input.Node.Type.Known() }) {
		return nil
	}

	// Inputs have one type if tensors that have theirs meet: in a step, in an assert, or as outputs.
	u := newUnifier(len(inputs))
	for _, g := range s.subject.graphs {
		for _, n := range g.Nodes {
			u.add(n)
		}
		for _, assertion := range g.Asserts {
			u.unite(assertion.Left, assertion.Right)
		}
		for i, output := range g.Outputs {
			u.unite(s.Graph().Outputs[i].Node, output.Node)
		}
	}

	// List the classes in the order of their first inputs.
	var classes [][]int
	position := map[int]int{}
	for i, input := range inputs {
		if input.Node.Type.Known() {
			continue
		}
		k, seen := position[u.root(i)]
		if !seen {
			k = len(classes)
			position[u.root(i)] = k
			classes = append(classes, nil)
		}
		classes[k] = append(classes[k], i)
	}
	return classes
}

// A unifier sorts inputs into classes, as a union-find forest.
type unifier struct {
	parent []int            // of each input
	typeOf map[*ir.Node]int // an input that has the type of a node, if that is unknown
}

func newUnifier(inputs int) unifier {
	u := unifier{parent: make([]int, inputs), typeOf: map[*ir.Node]int{}}
	for i := range u.parent {
		u.parent[i] = i
	}
	return u
}

func (u unifier) root(input int) int {
	for u.parent[input] != input {
		u.parent[input] = u.parent[u.parent[input]]
		input = u.parent[input]
	}
	return input
}

// add unites the arguments of n that must have one type, and notes whose type n has.
func (u unifier) add(n *ir.Node) {
	input, found := u.unite(sameTyped(n)...)
	if stored, ok := n.Step.(ir.Stored); ok {
		input = stored.Buffer.Input
		found = true
	}
	if found && !n.Type.Known() {
		u.typeOf[n] = input
	}
}

// unite puts the inputs whose types some nodes have into one class, and returns one of them.
func (u unifier) unite(nodes ...*ir.Node) (member int, found bool) {
	for _, n := range nodes {
		input, unknown := u.typeOf[n]
		if !unknown {
			continue
		}
		if found {
			u.parent[u.root(input)] = u.root(member)
		}
		member = input
		found = true
	}
	return member, found
}

// sameTyped returns the arguments of n that must have one type, which n keeps unless it converts.
func sameTyped(n *ir.Node) []*ir.Node {
	switch step := n.Step.(type) {
	case ir.Concat:
		return n.Args
	case ir.Zip:
		// An operand that is only converted, as one that a where tests is, may have a type of its own.
		converted := make([]bool, len(n.Args))
		computed := make([]bool, len(n.Args))
		ir.Walk(func(e *ir.Expr) {
			for _, arg := range e.Args {
				if arg.Op == ir.Operand {
					converted[arg.Int] = converted[arg.Int] || e.Func == ir.Cast
					computed[arg.Int] = computed[arg.Int] || e.Func != ir.Cast
				}
			}
		}, step.Value)
		var alike []*ir.Node
		for k, operand := range n.Args {
			if computed[k] || !converted[k] {
				alike = append(alike, operand)
			}
		}
		return alike
	}
	return n.Args[:min(len(n.Args), 1)]
}

// describeTypes words a set of scalars, by families where it can.
func describeTypes(scalars []ir.Scalar) string {
	if len(scalars) == len(ir.Scalars()) {
		return "numbers or bool"
	}
	var words []string
	for _, family := range []struct {
		name string
		has  func(ir.Scalar) bool
	}{{"integers", ir.Scalar.IsInteger}, {"floats", ir.Scalar.IsFloat}, {"narrow types", ir.Scalar.IsNarrow}} {
		missing := func(t ir.Scalar) bool { return family.has(t) && !slices.Contains(scalars, t) }
		if !slices.ContainsFunc(ir.Scalars(), missing) {
			words = append(words, family.name)
			scalars = slices.DeleteFunc(scalars, family.has)
		}
	}
	for _, t := range scalars {
		words = append(words, t.String())
	}
	return strings.Join(words, " or ")
}
