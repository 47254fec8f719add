package solve

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"

	"github.com/tlc/tlc/ir"
)

// An integer has any size, and allocates nothing while it is small. The zero value is 0.
type integer struct {
	small int64
	wide  *big.Int // the value, if its magnitude is not an int64
}

func whole(n int64) integer {
	if n == math.MinInt64 {
		return integer{wide: big.NewInt(n)}
	}
	return integer{small: n}
}

func fromBig(n *big.Int) integer {
	if n.IsInt64() {
		return whole(n.Int64())
	}
	return integer{wide: n}
}

func twoToThe(k int) integer { return fromBig(new(big.Int).Lsh(big.NewInt(1), uint(k))) }

func (a integer) big() *big.Int {
	if a.wide != nil {
		return a.wide
	}
	return big.NewInt(a.small)
}

func (a integer) int64() (int64, bool) {
	if a.wide != nil {
		return a.wide.Int64(), a.wide.IsInt64()
	}
	return a.small, true
}

func (a integer) is(n int64) bool { return a.wide == nil && a.small == n }

func (a integer) sign() int {
	if a.wide != nil {
		return a.wide.Sign()
	}
	return cmp.Compare(a.small, 0)
}

func (a integer) cmp(b integer) int {
	if a.wide == nil && b.wide == nil {
		return cmp.Compare(a.small, b.small)
	}
	return a.big().Cmp(b.big())
}

func (a integer) add(b integer) integer {
	sum := a.small + b.small
	if a.wide == nil && b.wide == nil && (sum > a.small) == (b.small > 0) {
		return whole(sum)
	}
	return fromBig(new(big.Int).Add(a.big(), b.big()))
}

func (a integer) neg() integer {
	if a.wide == nil {
		return integer{small: -a.small}
	}
	return integer{wide: new(big.Int).Neg(a.wide)}
}

func (a integer) sub(b integer) integer { return a.add(b.neg()) }

func (a integer) abs() integer {
	if a.sign() < 0 {
		return a.neg()
	}
	return a
}

func (a integer) mul(b integer) integer {
	if a.wide == nil && b.wide == nil {
		if product, fits := ir.Fold(ir.Mul, a.small, b.small); fits {
			return whole(product)
		}
	}
	product := new(big.Int).Mul(a.big(), b.big())
	if product.BitLen() > maxBits {
		panic(exhausted{})
	}
	return fromBig(product)
}

// div divides by a positive d, and rounds down.
func (a integer) div(d integer) integer {
	if a.wide == nil && d.wide == nil {
		quotient, _ := ir.Fold(ir.Div, a.small, d.small)
		return integer{small: quotient}
	}
	return fromBig(new(big.Int).Div(a.big(), d.big()))
}

// mod is the remainder of div.
func (a integer) mod(d integer) integer { return a.sub(a.div(d).mul(d)) }

// nearestQuotient divides by any d but 0, and rounds to nearest.
func (a integer) nearestQuotient(d integer) integer {
	if d.sign() < 0 {
		return a.neg().nearestQuotient(d.neg())
	}
	return a.add(d.div(whole(2))).div(d)
}

func (a integer) gcd(b integer) integer {
	if a.wide == nil && b.wide == nil {
		return integer{small: ir.GCD(a.small, b.small)}
	}
	return fromBig(new(big.Int).GCD(nil, nil, a.big(), b.big()))
}

// bitLen is the length of a's magnitude.
func (a integer) bitLen() int {
	if a.wide != nil {
		return a.wide.BitLen()
	}
	return bits.Len64(uint64(max(a.small, -a.small)))
}

func (a integer) float() float64 {
	if a.wide == nil {
		return float64(a.small)
	}
	nearest, _ := a.wide.Float64()
	return nearest
}
