package inverse

import (
	"slices"
	"strconv"

	"github.com/tlc/tlc/ir"
)

// declarations returns the params, the inputs and the assumptions.
func (w *writer) declarations() (statements []ir.Statement) {
	shapes := w.inputShapes()
	entries := slices.Concat(shapes...)

	// A size that the steps need and no shape gives becomes a param, which may let the shapes give others.
	known := knownSizes{}
	known.solve(entries)
	for _, name := range known.missing(w.sizesUsed()...) {
		if !known[name] {
			statements = append(statements, ir.Statement{Keyword: ir.ParamStatement, Name: name})
			known[name] = true
			known.solve(entries)
		}
	}

	// No step needs the parts of an entry that is still unsolved, so it becomes one new size.
	renamed := map[string]*ir.Expr{}
	for k, output := range w.graph.Outputs {
		for axis, entry := range shapes[k] {
			if len(known.missing(entry)) == 0 {
				continue
			}
			text := entry.String()
			if renamed[text] == nil {
				renamed[text] = ir.Size(w.fresh(output.Name + "_" + strconv.Itoa(axis)))
			}
			shapes[k][axis] = renamed[text]
		}
		input := ir.Statement{Keyword: ir.InputStatement, Name: output.Name, Scalar: output.Node.Type.Scalar, Shape: shapes[k]}
		statements = append(statements, input)
	}
	return append(statements, w.assumptions(known)...)
}

// assumptions returns what the user assumed of the sizes that the inverse has.
func (w *writer) assumptions(known knownSizes) (statements []ir.Statement) {
	for _, condition := range w.graph.Conditions {
		isUsers := condition.Ground == ir.Assumed || condition.Ground == ir.Imposed
		if isUsers && len(known.missing(condition.Holds)) == 0 {
			statements = append(statements, ir.Statement{Keyword: ir.AssumeStatement, Condition: condition.Holds})
		}
	}
	return statements
}

// inputShapes returns the shapes of the graph's outputs, written so that data binds as many sizes as it can.
func (w *writer) inputShapes() [][]*ir.Expr {
	exact := ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.Div && w.sizes.divides(e.Args[1], e.Args[0]) {
			return &ir.Expr{Op: ir.Ratio, Args: e.Args} // Unlike n // 2, n / 2 can be solved for n.
		}
		return e
	})
	return each(w.graph.Outputs, func(output ir.Named) []*ir.Expr { return each(output.Node.Shape, exact) })
}

// sizesUsed returns the open sizes that the steps mention.
func (w *writer) sizesUsed() (used []*ir.Expr) {
	note := func(e *ir.Expr) {
		if e.Op == ir.Name && slices.Contains(w.graph.Sizes, e.Name) {
			used = append(used, e)
		}
	}
	var visit func(ir.Chain)
	visit = func(chain ir.Chain) {
		for _, call := range chain {
			exprs := slices.Concat(call.Args, call.Body)
			for _, selector := range call.Selectors {
				exprs = append(exprs, selector.Start, selector.Stop)
			}
			ir.Walk(note, slices.DeleteFunc(exprs, func(e *ir.Expr) bool { return e == nil })...)
			for _, tensor := range call.Tensors {
				visit(tensor)
			}
		}
	}
	for i := range w.body {
		visit(w.body[i].Tensor)
	}
	return used
}

// knownSizes are those that will have a value when the inverse runs.
type knownSizes map[string]bool

// missing returns the other sizes in exprs.
func (known knownSizes) missing(exprs ...*ir.Expr) (names []string) {
	ir.Walk(func(e *ir.Expr) {
		if e.Op == ir.Name && !known[e.Name] && !slices.Contains(names, e.Name) {
			names = append(names, e.Name)
		}
	}, exprs...)
	return names
}

// solve adds the sizes that the entries of the input shapes bind.
func (known knownSizes) solve(entries []*ir.Expr) {
	for progress := true; progress; {
		progress = false
		for _, entry := range entries {
			if names := known.missing(entry); len(names) == 1 && known.isLinear(entry) {
				known[names[0]] = true
				progress = true
			}
		}
	}
}

// isLinear reports whether e is linear in the size that is missing.
func (known knownSizes) isLinear(e *ir.Expr) bool {
	isKnown := func(e *ir.Expr) bool { return len(known.missing(e)) == 0 }
	if len(e.Args) == 0 || isKnown(e) {
		return true
	}
	a := e.Args[0]
	b := e.Args[len(e.Args)-1]
	switch e.Op {
	case ir.Add, ir.Sub, ir.Neg:
		return known.isLinear(a) && known.isLinear(b)
	case ir.Mul:
		return isKnown(a) && known.isLinear(b) || isKnown(b) && known.isLinear(a)
	case ir.Ratio:
		return isKnown(b) && known.isLinear(a)
	}
	return false
}
