package resolve

import (
	"math/big"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// pull resolves pull, pull_flat and reindex.
func (r *resolver) pull(call *ir.Call, x *ir.Node) *ir.Node {
	step := ir.Pull{Flat: call.Verb == ir.CallPullFlat, Bijective: call.Verb == ir.CallReindex}
	if !step.Flat && len(call.Body) != len(x.Shape) {
		r.fail("%v gives %s, but needs one for each axis of %s",
			call.Verb, english.Plural(len(call.Body), "index", "indices"), ir.ShapeString(x.Shape))
	}
	shape := r.shape(call.Args)
	indexer := indexer{resolver: r, operands: []*ir.Node{x}, firstTable: 1}
	step.Coords = indexer.all(call.Body, bindIndices(call.Names))
	step.Parts = indexer.parts
	return r.add(step, shape, x.Type, indexer.operands...)
}

// An indexer resolves the INDEX expressions of one step or statement.
type indexer struct {
	*resolver
	operands   []*ir.Node // what each Operand reads
	firstTable int        // among the operands
	parts      []ir.Subterm
}

// An indexScope is the place where a part of an INDEX stands.
type indexScope struct {
	names  []string
	values []*ir.Expr // of the names
	when   *ir.Expr   // 0 where a lazy operator skips this place
}

// bindIndices returns the scope in which names[k] is Index k.
func bindIndices(names []string) indexScope {
	return indexScope{names: names, values: ir.Indices(len(names)), when: one}
}

// under returns the scope of a branch that is chosen where test is not 0.
func (in indexScope) under(test *ir.Expr) indexScope {
	in.when = ir.New(ir.And, in.when, test)
	return in
}

func (x *indexer) all(exprs []*ir.Expr, in indexScope) []*ir.Expr {
	resolved := make([]*ir.Expr, len(exprs))
	for i, e := range exprs {
		resolved[i] = x.index(e, in)
	}
	return resolved
}

// index returns the value of e, and lists it after its parts.
func (x *indexer) index(e *ir.Expr, in indexScope) *ir.Expr {
	value := x.value(e, in)
	x.parts = append(x.parts, ir.Subterm{Written: e, Value: value, When: in.when})
	return value
}

func (x *indexer) value(e *ir.Expr, in indexScope) *ir.Expr {
	switch e.Op {
	case ir.Const:
		return e
	case ir.Number:
		wide, _ := new(big.Int).SetString(e.Name, 0) // The parser has checked it.
		return ir.BigInt(wide)
	case ir.Name:
		if k := slices.Index(in.names, e.Name); k >= 0 {
			return in.values[k]
		}
		return x.size(e)
	case ir.Ratio:
		x.all(e.Args, indexScope{when: in.when}) // They are parts too, and are made of sizes alone.
		return x.size(e)
	case ir.Subscript:
		return &ir.Expr{Op: ir.Operand, Int: x.table(e), Args: x.all(e.Args, in), Pos: e.Pos}
	case ir.Use:
		return x.use(e, in)
	case ir.And, ir.Or, ir.Where:
		return x.lazy(e, in)
	}
	return ir.New(e.Op, x.all(e.Args, in)...)
}

func (x *indexer) lazy(e *ir.Expr, in indexScope) *ir.Expr {
	test := x.index(e.Args[0], in)
	yes := in.under(test)
	no := in.under(ir.New(ir.Not, test))
	switch e.Op {
	case ir.And:
		return ir.New(ir.And, test, x.index(e.Args[1], yes))
	case ir.Or:
		return ir.New(ir.Or, test, x.index(e.Args[1], no))
	}
	return ir.New(ir.Where, test, x.index(e.Args[1], yes), x.index(e.Args[2], no))
}

// use writes out a def. As in a call of a function, each argument must be valid whether or not the
// body comes to need it. So one that the body may skip is added to the value, times 0.
func (x *indexer) use(e *ir.Expr, in indexScope) *ir.Expr {
	def := x.definition(e.Name)
	args := x.all(e.Args, in)
	value := x.index(def.Body, indexScope{names: def.Params, values: args, when: in.when})
	for k, arg := range args {
		if !surelyEvaluates(def.Body, def.Params[k]) && arg.Contains(mayBeInvalid) {
			value = ir.New(ir.Add, value, ir.New(ir.Mul, zero, arg))
		}
	}
	return value
}

// surelyEvaluates reports whether e evaluates a name outside the branches of lazy operators.
func surelyEvaluates(e *ir.Expr, name string) bool {
	args := e.Args
	if e.Op.IsLazy() {
		args = args[:1]
	}
	return e.Op == ir.Name && e.Name == name || slices.ContainsFunc(args, func(arg *ir.Expr) bool { return surelyEvaluates(arg, name) })
}

// mayBeInvalid reports whether e's own operator may have no value.
func mayBeInvalid(e *ir.Expr) bool {
	switch e.Op {
	case ir.Div, ir.Mod, ir.Shl, ir.Shr:
		return e.Args[1].Op != ir.Const || e.Args[1].Int < 1
	}
	return e.Op == ir.Operand
}

// table returns the position among the operands of the table that e reads.
func (x *indexer) table(e *ir.Expr) int64 {
	table := x.tensor(e.Name)
	checkIndexType(table, e.Pos)
	if len(e.Args) != len(table.Shape) {
		diagnose.Fail(e.Pos, "%s has the shape %s, so it takes %s, not %d",
			e.Name, ir.ShapeString(table.Shape), english.Plural(len(table.Shape), "subscript", "subscripts"), len(e.Args))
	}
	if !slices.Contains(x.operands[x.firstTable:], table) {
		x.operands = append(x.operands, table)
	}
	return int64(x.firstTable + slices.Index(x.operands[x.firstTable:], table))
}

func checkIndexType(table *ir.Node, pos ir.Pos) {
	switch scalar := table.Type.Scalar; {
	case !table.Type.Known(), scalar.IsInteger():
	case scalar == ir.Bool:
		diagnose.Fail(pos, "indices are positions, but the table is the mask %s; give its true positions, as np.nonzero does", describe(table))
	default:
		diagnose.Fail(pos, "indices are integers, but the table is %s; cast it first", describe(table))
	}
}
