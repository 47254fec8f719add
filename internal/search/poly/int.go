package poly

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"

	"github.com/tlc/tlc/ir"
)

// An Int is an integer of any width, which allocates nothing while it is small. The zero value is 0.
type Int struct {
	small int64
	wide  *big.Int // the value, if its magnitude is not an int64
}

// IntOf returns n as an Int.
func IntOf(n int64) Int {
	if n == math.MinInt64 {
		return Int{wide: leastInt64}
	}
	return Int{small: n}
}

var leastInt64 = big.NewInt(math.MinInt64)

// FromBig returns n as an Int, which may keep it.
func FromBig(n *big.Int) Int {
	if n.IsInt64() {
		return IntOf(n.Int64())
	}
	return Int{wide: n}
}

// TwoToThe returns 2^k.
func TwoToThe(k int) Int {
	if k < 63 {
		return Int{small: 1 << k}
	}
	return Int{wide: new(big.Int).Lsh(big.NewInt(1), uint(k))}
}

// Big returns a as a number that must not be modified.
func (a Int) Big() *big.Int {
	if a.wide != nil {
		return a.wide
	}
	return big.NewInt(a.small)
}

// Int64 returns a, if it fits.
func (a Int) Int64() (int64, bool) {
	if a.wide != nil {
		return a.wide.Int64(), a.wide.IsInt64()
	}
	return a.small, true
}

// Float returns the nearest float.
func (a Int) Float() float64 {
	if a.wide == nil {
		return float64(a.small)
	}
	nearest, _ := a.wide.Float64()
	return nearest
}

// Is reports whether a is n, which is not the least int64.
func (a Int) Is(n int64) bool { return a.wide == nil && a.small == n }

// Sign returns -1, 0 or 1.
func (a Int) Sign() int {
	if a.wide != nil {
		return a.wide.Sign()
	}
	return cmp.Compare(a.small, 0)
}

// Cmp returns the sign of a - b.
func (a Int) Cmp(b Int) int {
	if a.wide == nil && b.wide == nil {
		return cmp.Compare(a.small, b.small)
	}
	return a.Big().Cmp(b.Big())
}

// Equal reports whether a is b.
func (a Int) Equal(b Int) bool { return a == b || a.wide != nil && a.Cmp(b) == 0 }

// BitLen returns the length of a's magnitude.
func (a Int) BitLen() int {
	if a.wide != nil {
		return a.wide.BitLen()
	}
	return bits.Len64(uint64(max(a.small, -a.small)))
}

// TrailingZeros returns how often 2 divides a, or 0 for 0.
func (a Int) TrailingZeros() int {
	if a.wide != nil {
		return int(a.wide.TrailingZeroBits())
	}
	return bits.TrailingZeros64(uint64(a.small)) % 64
}

// Neg returns -a.
func (a Int) Neg() Int {
	if a.wide == nil {
		return Int{small: -a.small}
	}
	return Int{wide: new(big.Int).Neg(a.wide)}
}

// Signed returns -a if sign is negative, and otherwise a.
func (a Int) Signed(sign int) Int {
	if sign < 0 {
		return a.Neg()
	}
	return a
}

// Abs returns a's magnitude.
func (a Int) Abs() Int { return a.Signed(a.Sign()) }

// Add returns a + b.
func (a Int) Add(b Int) Int {
	sum := a.small + b.small
	if a.wide == nil && b.wide == nil && (sum > a.small) == (b.small > 0) {
		return IntOf(sum)
	}
	return FromBig(new(big.Int).Add(a.Big(), b.Big()))
}

// Plus returns a + n.
func (a Int) Plus(n int64) Int { return a.Add(IntOf(n)) }

// Sub returns a - b.
func (a Int) Sub(b Int) Int { return a.Add(b.Neg()) }

// Mul returns a*b. It gives up past MaxBits.
func (a Int) Mul(b Int) Int {
	if a.wide == nil && b.wide == nil {
		high, low := bits.Mul64(uint64(max(a.small, -a.small)), uint64(max(b.small, -b.small)))
		if high == 0 && low <= math.MaxInt64 {
			return Int{small: a.small * b.small}
		}
	}
	product := new(big.Int).Mul(a.Big(), b.Big())
	if product.BitLen() > MaxBits {
		GiveUp()
	}
	return FromBig(product)
}

// Div divides by a positive d, and rounds down.
func (a Int) Div(d Int) Int {
	if a.wide == nil && d.wide == nil {
		quotient, _ := ir.Fold(ir.Div, a.small, d.small)
		return Int{small: quotient}
	}
	return FromBig(new(big.Int).Div(a.Big(), d.Big()))
}

// Mod returns the remainder of Div.
func (a Int) Mod(d Int) Int { return a.Sub(a.Div(d).Mul(d)) }

// Over returns a / d, for any d but 0, if that is whole.
func (a Int) Over(d Int) (Int, bool) {
	quotient := a.Div(d.Abs()).Signed(d.Sign())
	return quotient, quotient.Mul(d).Equal(a)
}

// NearestQuotient divides by any d but 0, and rounds to nearest.
func (a Int) NearestQuotient(d Int) Int {
	half := d.Abs().Div(IntOf(2))
	return a.Signed(d.Sign()).Add(half).Div(d.Abs())
}

// GCD returns the greatest common divisor, which is not negative.
func (a Int) GCD(b Int) Int {
	if a.wide == nil && b.wide == nil {
		return Int{small: ir.GCD(a.small, b.small)}
	}
	return FromBig(new(big.Int).GCD(nil, nil, a.Big(), b.Big()))
}
