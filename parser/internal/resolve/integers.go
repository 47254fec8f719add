package resolve

import (
	"maps"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/ir"
)

// This file has the statements about integers alone: assume, and assert all.

// assumptions resolves the assume statements. They come before every step, wherever they stand.
func (r *resolver) assumptions() {
	for i := range r.program.Statements {
		if s := &r.program.Statements[i]; s.Keyword == ir.AssumeStatement {
			r.Pos = s.Pos
			r.assume(s.Condition)
		}
	}
}

// impose resolves an assumption from outside the program. A name means what it does in a report: an
// open size, if there is one of that name that is not another program's.
func (r *resolver) impose(condition *ir.Expr) {
	own := r.numbers
	defer func() { r.numbers = own }()
	r.numbers = map[string]*ir.Expr{}
	maps.Copy(r.numbers, r.axisSizes)
	maps.Copy(r.numbers, own)
	for name, size := range r.opened {
		if !slices.Contains(r.setup.Borrowed, name) {
			r.numbers[name] = size
		}
	}

	ir.Walk(func(e *ir.Expr) {
		if e.Op == ir.Name && r.numbers[e.Name] == nil {
			known := slices.Collect(maps.Keys(r.numbers))
			diagnose.Fail(e.Pos, "%s %w%s", e.Name, ErrUnknownName, diagnose.Suggest(e.Name, known))
		}
	}, condition)
	r.Pos = condition.Pos
	r.assume(condition)
}

// assume adds each side of each "and" as a condition, or checks it if its sizes are known. The size
// algebra learns nothing from them, so no shape depends on an assumption.
func (r *resolver) assume(written *ir.Expr) {
	if written.Op == ir.And {
		r.assume(written.Args[0])
		r.assume(written.Args[1])
		return
	}
	holds := (&indexer{resolver: r}).index(written, bindIndices(nil))
	if holds.Op == ir.Eq && holds.Args[0] == holds.Args[1] && isPositive(holds.Args[0]) {
		return // Two names for one size.
	}
	if holds.Contains(func(e *ir.Expr) bool { return e.Op == ir.Name }) {
		_, valid, _ := chain.Translate(holds, nil, 0)
		r.addValidity(valid)
		r.Conditions = append(r.Conditions, ir.Condition{Holds: holds, Ground: r.Ground, Pos: r.Pos})
		return
	}

	value, err := holds.Eval(ir.Env{})
	if err != nil {
		r.refuse("the assumption %v has no value%s: %w", written, r.valuesIn(written), err)
	}
	if value.Sign() == 0 {
		r.refuse("the assumption %v does not hold%s", written, r.valuesIn(written))
	}
}

// addValidity adds the conditions under which an assumption has a value, but for those that say no
// more than that a size is 1 or more.
func (r *resolver) addValidity(valid *ir.Expr) {
	switch {
	case valid.Is(1):
	case valid.Op == ir.And:
		r.addValidity(valid.Args[0])
		r.addValidity(valid.Args[1])
	case valid.Op == ir.Ge && isPositive(valid.Args[0]) && (valid.Args[1].Is(0) || valid.Args[1].Is(1)):
	default:
		r.Conditions = append(r.Conditions, ir.Condition{Holds: valid, Ground: r.Ground, Pos: r.Pos})
	}
}

// isPositive reports whether e is made of sums and products of sizes and positive numbers.
func isPositive(e *ir.Expr) bool {
	return !e.Contains(func(part *ir.Expr) bool {
		return part.Op != ir.Name && part.Op != ir.Add && part.Op != ir.Mul && (part.Op != ir.Const || part.Int < 1)
	})
}

// valuesIn returns " with n = 6, m = 2" for the names in a written expression, or "".
func (r *resolver) valuesIn(written *ir.Expr) string {
	var values []string
	ir.Walk(func(e *ir.Expr) {
		if e.Op != ir.Name {
			return
		}
		text := e.Name + " = " + r.numbers[e.Name].String()
		if !slices.Contains(values, text) {
			values = append(values, text)
		}
	}, written)
	if len(values) == 0 {
		return ""
	}
	return " with " + strings.Join(values, ", ")
}

// law resolves an assert all.
func (r *resolver) law(s *ir.Statement) {
	law := ir.Law{Variables: slices.Clone(s.Variables), Origin: s}
	conditions := len(r.Conditions)
	indexer := indexer{resolver: r}

	var names []string
	for k := range law.Variables {
		variable := &law.Variables[k]
		if variable.Low != nil {
			variable.Low = indexer.index(variable.Low, bindIndices(names))
		}
		if variable.High != nil {
			variable.High = indexer.index(variable.High, bindIndices(names))
		}
		names = append(names, variable.Name)
	}

	indexer.parts = nil // Bounds do not count.
	law.Holds = indexer.index(s.Condition, bindIndices(names))
	law.Parts = indexer.parts
	law.Tables = indexer.operands
	for _, table := range law.Tables {
		r.checkLawTable(table)
	}
	law.Own = r.extended(r.ownOf(law.Tables), conditions)
	r.graph.Laws = append(r.graph.Laws, law)
}

// checkLawTable refuses a table whose elements may be 2^63 or more. An expression sees those as
// negative, which does no harm only where they must be in range.
func (r *resolver) checkLawTable(table *ir.Node) {
	stored, isStored := table.Step.(ir.Stored)
	switch {
	case !table.Type.Known():
		r.fail("an all can read only a table whose type is declared")
	case table.Type.Scalar != ir.U64:
	case !isStored || !stored.Buffer.IsLiteral() || slices.ContainsFunc(stored.Buffer.Values, func(n int64) bool { return n < 0 }):
		r.fail("an all cannot read a u64 that may be 1 << 63 or more; use i64, or a narrower type")
	}
}
