package resolve

import (
	"math"
	"math/big"
	"strconv"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// A number is one of Python's: an integer of any size or, if that is nil, a float.
type number struct {
	integer *big.Int
	float   float64
}

func truthValue(holds bool) number {
	if holds {
		return number{integer: big.NewInt(1)}
	}
	return number{integer: new(big.Int)}
}

// whole returns n as an integer, or nil if it is none.
func (n number) whole() *big.Int {
	if n.integer != nil || math.IsInf(n.float, 0) || n.float != math.Trunc(n.float) {
		return n.integer
	}
	whole, _ := big.NewFloat(n.float).Int(nil)
	return whole
}

func (n number) isZero() bool {
	return n.integer == nil && n.float == 0 || n.integer != nil && n.integer.Sign() == 0
}

// isPlainZero reports whether n is 0 and not -0.0, so that it is all zero bytes in any type.
func (n number) isPlainZero() bool { return n.isZero() && !math.Signbit(n.float) }

// String returns one text for all numbers that convert alike to every type.
func (n number) String() string {
	switch whole := n.whole(); {
	case n.isZero() && !n.isPlainZero():
		return "-0.0"
	case math.IsNaN(n.float) && math.Signbit(n.float):
		return "-nan"
	case whole != nil && (n.integer != nil || whole.BitLen() <= 64):
		return whole.String()
	}
	return ir.ElementString(ir.F64, int64(math.Float64bits(n.float)))
}

// toFloat converts n, which is the value of e. If a narrower type is to follow, an integer rounds
// to odd, which makes the two roundings one.
func (n number) toFloat(e *ir.Expr, narrower bool) float64 {
	if n.integer == nil {
		return n.float
	}
	x, accuracy := n.integer.Float64()
	if math.IsInf(x, 0) {
		diagnose.Fail(e.Pos, "an integer of %d bits is too large for a float", n.integer.BitLen())
	}
	if narrower && accuracy != big.Exact && math.Float64bits(x)&1 == 0 {
		return math.Nextafter(x, math.Inf(-int(accuracy)))
	}
	return x
}

// compare orders a and b exactly. It fails if one is NaN.
func compare(a, b number) (int, bool) {
	exact := func(n number) *big.Float {
		if n.integer != nil {
			return new(big.Float).SetInt(n.integer)
		}
		return big.NewFloat(n.float)
	}
	if math.IsNaN(a.float) || math.IsNaN(b.float) {
		return 0, false
	}
	return exact(a).Cmp(exact(b)), true
}

// evaluate returns what Python makes of e, which has only numbers and fixed sizes.
func (r *resolver) evaluate(e *ir.Expr) number {
	switch e.Op {
	case ir.Const, ir.Name:
		return number{integer: big.NewInt(r.size(e).Int)}
	case ir.Number:
		return parseNumber(e.Name)
	case ir.Where:
		if r.evaluate(e.Args[0]).isZero() {
			return r.evaluate(e.Args[2])
		}
		return r.evaluate(e.Args[1])
	}

	// Any other operator is strict. It is exact on integers, and otherwise computes with floats.
	a := r.evaluate(e.Args[0])
	b := a
	if len(e.Args) > 1 {
		b = r.evaluate(e.Args[1])
	}
	switch {
	case e.Op.IsComparison():
		order, ordered := compare(a, b)
		holds, _ := ir.Fold(e.Op, int64(order), 0)
		return truthValue(ordered && holds != 0 || !ordered && e.Op == ir.Ne)
	case e.Op == ir.Min || e.Op == ir.Max:
		if order, _ := compare(b, a); order != 0 && (order < 0) == (e.Op == ir.Min) {
			return b
		}
		return a
	case (e.Op == ir.Div || e.Op == ir.Mod || e.Op == ir.Ratio) && b.isZero():
		diagnose.Fail(e.Pos, "%v divides by zero; write inf or nan for those values", e)
	case e.Op == ir.Floor || e.Op == ir.Ceil || e.Op == ir.Round:
		return rounded(e, a)
	case a.integer != nil && b.integer != nil && e.Op != ir.Sqrt:
		return integerOperation(e, a.integer, b.integer)
	}
	return number{float: floatOperation(e, a.toFloat(e, false), b.toFloat(e, false))}
}

// rounded computes floor, ceil or round, which in Python give an integer.
func rounded(e *ir.Expr, n number) number {
	if n.integer != nil {
		return n
	}
	whole := number{float: floatOperation(e, n.float, n.float)}.whole()
	if whole == nil {
		diagnose.Fail(e.Pos, "%v has no integer value", e)
	}
	return number{integer: whole}
}

// parseNumber reads a literal that the parser has checked.
func parseNumber(text string) number {
	if text == "nan" {
		return number{float: math.Float64frombits(0x7ff8 << 48)} // Go's own NaN has a payload.
	}
	if integer, ok := new(big.Int).SetString(text, 0); ok {
		return number{integer: integer}
	}
	float, _ := strconv.ParseFloat(text, 64) // Out of range it gives inf, as Python does.
	return number{float: float}
}

func integerOperation(e *ir.Expr, a, b *big.Int) number {
	if e.Op == ir.Ratio {
		quotient, _ := new(big.Rat).SetFrac(a, b).Float64()
		if math.IsInf(quotient, 0) {
			diagnose.Fail(e.Pos, "the quotient is too large for a float")
		}
		if a.Sign() == 0 {
			quotient = math.Copysign(0, float64(b.Sign()))
		}
		return number{float: quotient}
	}
	// a // b = -a // -b, and a % b = -(-a % -b).
	mirrored := (e.Op == ir.Div || e.Op == ir.Mod) && b.Sign() < 0
	if mirrored {
		a = new(big.Int).Neg(a)
		b = new(big.Int).Neg(b)
	}
	result, err := ir.FoldExact(e.Op, a, b)
	if err != nil {
		diagnose.Fail(e.Pos, "%w", err)
	}
	if mirrored && e.Op == ir.Mod {
		result.Neg(result)
	}
	return number{integer: result}
}

func floatOperation(e *ir.Expr, x, y float64) float64 {
	switch {
	case e.Op == ir.Div || e.Op == ir.Mod:
		quotient, remainder := floatDivision(x, y)
		if e.Op == ir.Div {
			return quotient
		}
		return remainder
	case !e.Op.Works(ir.OnFloats):
		diagnose.Fail(e.Pos, "%q is for integers, but %v has a float", e.Op, e)
	case e.Op == ir.Sqrt && x < 0:
		diagnose.Fail(e.Pos, "%v has no real value", e)
	}
	result := ir.ApplyScalar(e.Op, ir.F64, ir.F64, ir.FloatBits(ir.F64, x), ir.FloatBits(ir.F64, y))
	return ir.FloatValue(ir.F64, result)
}

// floatDivision returns a whole quotient, and a remainder with the sign of y.
func floatDivision(x, y float64) (quotient, remainder float64) {
	remainder = math.Mod(x, y)
	quotient = math.Round((x - remainder) / y)
	if remainder != 0 && (remainder < 0) != (y < 0) {
		quotient--
		remainder += y
	}
	return math.Copysign(quotient, x/y), math.Copysign(remainder, y)
}
