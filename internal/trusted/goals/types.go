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

	// Each node of unknown type has the type of some input, and inputs that meet are united.
	parent := make([]int, len(inputs))
	for i := range parent {
		parent[i] = i
	}
	root := func(i int) int {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	decider := map[*ir.Node]int{}
	unite := func(nodes ...*ir.Node) (class int, found bool) {
		for _, n := range nodes {
			if input, unknown := decider[n]; unknown {
				if found {
					parent[root(input)] = root(class)
				}
				class = input
				found = true
			}
		}
		return class, found
	}
	for _, g := range s.subject.graphs {
		for _, n := range g.Nodes {
			input, unknown := unite(sameTyped(n)...)
			if stored, ok := n.Step.(ir.Stored); ok {
				input = stored.Buffer.Input
				unknown = true
			}
			if unknown && !n.Type.Known() {
				decider[n] = input
			}
		}
		for _, assertion := range g.Asserts {
			unite(assertion.Left, assertion.Right)
		}
		for i, output := range g.Outputs {
			unite(s.Graph().Outputs[i].Node, output.Node)
		}
	}

	var classes [][]int
	position := map[int]int{}
	for i, input := range inputs {
		if input.Node.Type.Known() {
			continue
		}
		if _, seen := position[root(i)]; !seen {
			position[root(i)] = len(classes)
			classes = append(classes, nil)
		}
		k := position[root(i)]
		classes[k] = append(classes[k], i)
	}
	return classes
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
