package resolve

import (
	"slices"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

func operand(k int) *ir.Expr { return &ir.Expr{Op: ir.Operand, Int: int64(k)} }

// zip resolves zip and map.
func (r *resolver) zip(call *ir.Call, operands []*ir.Node) *ir.Node {
	scope := valueScope{resolver: r, names: call.Names, operands: operands}
	scope.findType(call.Body[0])
	value := typedBy(scope.element(call.Body[0]), scope.sources)
	shape := r.commonShape(operands)
	for k, x := range operands {
		operands[k] = r.reshaped(ir.Broadcast{}, x, shape)
	}
	x := r.add(ir.Zip{Value: value}, shape, scope.typ, operands...)
	if scope.sources != 0 {
		if r.zipSources == nil {
			r.zipSources = map[*ir.Node]int64{}
		}
		r.zipSources[x] = scope.sources
	}
	return x
}

// commonShape returns the shape that all operands broadcast to.
func (r *resolver) commonShape(operands []*ir.Node) []*ir.Expr {
	shape := operands[0].Shape
	for _, x := range operands[1:] {
		long, short := shape, x.Shape
		if len(long) < len(short) {
			long, short = short, long
		}
		common := slices.Clone(long)
		for k, b := range short {
			k += len(long) - len(short)
			size, ok := r.commonSize(long[k], b)
			if !ok {
				r.fail("cannot broadcast %s and %s together: the sizes %v and %v differ, and neither is 1",
					ir.ShapeString(shape), ir.ShapeString(x.Shape), long[k], b)
			}
			common[k] = size
		}
		shape = common
	}
	return shape
}

// commonSize requires two sizes to be equal, or one to be 1. It returns the other, in the plainest form
// that is known to be right.
func (r *resolver) commonSize(a, b *ir.Expr) (*ir.Expr, bool) {
	same := r.Equal(a, b)
	aIsOne := r.Equal(a, one)
	bIsOne := r.Equal(b, one)
	switch {
	case !r.Require(same, aIsOne, bIsOne):
		return nil, false
	case same.Holds() || bIsOne.Holds() || aIsOne.Fails():
		return a, true
	case aIsOne.Holds() || bIsOne.Fails():
		return b, true
	case r.AtLeast(a, one).Holds() && r.AtLeast(b, one).Holds():
		return r.Apply(ir.Max, a, b), true
	}
	return r.Where(aIsOne, b, a), true
}

// A valueScope resolves the value of a zip or a map.
type valueScope struct {
	*resolver
	names    []string
	operands []*ir.Node
	typ      ir.Type // of every operation; zero if it is not known
	sources  int64   // the inputs that decide typ, if it is not known
}

// operandOf returns the position of the operand that e names, or -1.
func (s *valueScope) operandOf(e *ir.Expr) int {
	if e.Op != ir.Name {
		return -1
	}
	return slices.Index(s.names, e.Name)
}

// findType sets the one type of all operands. A bool is excused if only where tests it.
func (s *valueScope) findType(value *ir.Expr) {
	// Mark the operands that are more than the test of a where.
	computed := make([]bool, len(s.operands))
	var mark func(e *ir.Expr)
	mark = func(e *ir.Expr) {
		if k := s.operandOf(e); k >= 0 {
			computed[k] = true
		}
		for i, arg := range e.Args {
			if e.Op != ir.Where || i > 0 || s.operandOf(arg) < 0 {
				mark(arg)
			}
		}
	}
	mark(value)

	// The first operand that counts gives the type, and the others must have it.
	first := -1
	allBool := true
	for k, x := range s.operands {
		s.checkComputable(x)
		allBool = allBool && x.Type.Scalar == ir.Bool
		switch {
		case !x.Type.Known() || x.Type.Scalar == ir.Bool && !computed[k]:
		case first < 0:
			first = k
			s.typ = x.Type.Scalar.Type()
		case x.Type.Scalar != s.typ.Scalar:
			s.fail("the operands have two element types: %s is %s and %s is %s; cast one",
				s.names[first], describe(s.operands[first]), s.names[k], describe(x))
		}
	}
	if allBool {
		s.typ = ir.Bool.Type()
	}

	// While the type is unknown, note which inputs will decide it.
	for k, x := range s.operands {
		if !s.typ.Known() && (computed[k] || !slices.Contains(computed, true)) {
			s.sources |= s.typeSources(x)
		}
	}
}

func (s *valueScope) element(e *ir.Expr) *ir.Expr {
	if value := s.computed(e); value != nil {
		return value
	}
	return s.literal(e, s.typ)
}

// computed returns nil if e is made only of numbers and sizes.
func (s *valueScope) computed(e *ir.Expr) *ir.Expr {
	if k := s.operandOf(e); k >= 0 {
		return operand(k)
	}
	args := make([]*ir.Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = s.computed(arg)
	}
	if !slices.ContainsFunc(args, func(arg *ir.Expr) bool { return arg != nil }) {
		return nil
	}

	// Some argument is computed, so the others become elements too.
	s.checkOperator(e)
	if e.Op == ir.Where {
		args[0] = s.condition(e.Args[0], args[0])
	}
	for i, arg := range e.Args {
		if args[i] == nil {
			args[i] = s.literal(arg, s.typ)
		}
	}
	return &ir.Expr{Op: ir.Apply, Func: e.Op, From: s.typ.Scalar, To: s.typ.Scalar, Args: args, Pos: e.Pos}
}

// condition returns the bool that a where tests. value is what computed made of e.
func (s *valueScope) condition(e, value *ir.Expr) *ir.Expr {
	switch {
	case value == nil:
		return s.literal(&ir.Expr{Op: ir.Ne, Args: []*ir.Expr{e, zero}, Pos: e.Pos}, ir.Bool.Type())
	case value.Op == ir.Operand:
		tested := s.operands[value.Int]
		return typedBy(converted(value, tested.Type.Scalar, ir.Bool), s.typeSources(tested))
	}
	return converted(value, s.typ.Scalar, ir.Bool)
}

func (s *valueScope) checkOperator(e *ir.Expr) {
	scalar := s.typ.Scalar
	forFloats := !e.Op.Works(ir.OnIntegers)
	forIntegers := !e.Op.Works(ir.OnFloats)
	switch {
	case e.Op == ir.Where:
	case scalar == ir.Bool:
		diagnose.Fail(e.Pos, "%q is arithmetic, and bool has none; write cast(u8) first", e.Op)
	case scalar.IsComplex():
		diagnose.Fail(e.Pos, "%q is arithmetic, and %v has none", e.Op, scalar)
	case scalar.IsNarrow():
		wide := ir.F32
		if scalar.Kind() != ir.KindFloat {
			wide = ir.I8
		}
		diagnose.Fail(e.Pos, "%q is arithmetic, and %v has none; write cast(%v) first", e.Op, scalar, wide)
	case e.Op == ir.Ratio && scalar.IsInteger():
		diagnose.Fail(e.Pos, `"/" is for floats, not %v; write // to round down, or cast(f32) first`, scalar)
	case forFloats && scalar.IsInteger():
		diagnose.Fail(e.Pos, "%q is for floats, not %v; write cast(f32) first", e.Op, scalar)
	case forIntegers && scalar.IsFloat():
		diagnose.Fail(e.Pos, "%q is for integers, not %v", e.Op, scalar)
	}
}
