package solve

import (
	"math/big"

	"github.com/tlc/tlc/ir"
)

// A Point gives values to a goal's variables. One that it leaves out may have any value.
type Point struct {
	Sizes map[string]int64
	Index map[int64]int64
	// Wide has each Index whose value is not an int64.
	Wide map[int64]*big.Int
	// Elements are the data that the inputs must hold.
	Elements []Element
}

// An Element says that an input holds Value at the flat index At.
type Element struct {
	Buffer    *ir.Buffer
	At, Value int64
}

// NewPoint returns a point with no values.
func NewPoint() Point {
	return Point{Sizes: map[string]int64{}, Index: map[int64]int64{}, Wide: map[int64]*big.Int{}}
}

// Set gives a value to a variable, which is a Name or an Index.
func (p Point) Set(variable *ir.Expr, n int64) {
	if variable.Op == ir.Name {
		p.Sizes[variable.Name] = n
	} else {
		p.Index[variable.Int] = n
	}
}

// Unset undoes Set.
func (p Point) Unset(variable *ir.Expr) {
	if variable.Op == ir.Name {
		delete(p.Sizes, variable.Name)
	} else {
		delete(p.Index, variable.Int)
	}
}
