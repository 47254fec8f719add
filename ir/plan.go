package ir

import "slices"

// A Plan computes a graph's outputs at known sizes.
type Plan struct {
	Inputs  []*Buffer // each with a constant Len
	Outputs []OutputPlan
}

// An OutputPlan writes each element of one output exactly once. An empty output has no regions.
type OutputPlan struct {
	Name    string
	Type    Type
	Shape   []int64
	Regions []Region
}

// Unmoved returns the input that the output is, byte for byte, if there is one.
func (o OutputPlan) Unmoved() (*Buffer, bool) {
	if len(o.Regions) != 1 || o.Regions[0].Value.Op != Read || !o.Regions[0].Valid.Is(1) {
		return nil, false
	}
	region := o.Regions[0]
	input := region.Value.Buffer
	source, strided := AffineOf(region.Value.Args[0], len(region.Extents))
	return input, strided && !input.IsLiteral() && input.Type == o.Type && input.Len.Is(Product(Ints(o.Shape)).Int) &&
		source.Offset == 0 && slices.Equal(source.Strides, region.Target.Strides)
}

// A Region is a loop nest. For each index i with 0 <= i[k] < Extents[k], it stores Value at the
// flat position Target gives. Index k in Value and Valid is i[k].
type Region struct {
	Extents []int64 // each 1 or more
	Target  Affine  // its strides are positive and descend
	Value   *Expr
	// Valid is 0 where an index from an input is out of range, and is the constant 1 if there is
	// none. It must hold at every index before anything is written.
	Valid *Expr
}

// An Affine map is Offset + Σ Strides[k]*i[k], in elements.
type Affine struct {
	Offset  int64
	Strides []int64
}

// Expr returns a as an expression in Index.
func (a Affine) Expr() *Expr {
	sum := Int(a.Offset)
	for k, i := range Indices(len(a.Strides)) {
		if a.Strides[k] != 0 {
			sum = New(Add, sum, New(Mul, Int(a.Strides[k]), i))
		}
	}
	return sum
}

// Span returns the least and greatest value of a over a box, if they are int64s.
func (a Affine) Span(extents []int64) (low, high int64, ok bool) {
	low = a.Offset
	high = a.Offset
	for k, stride := range a.Strides {
		end := &high
		if stride < 0 {
			end = &low
		}
		if !addProduct(end, stride, extents[k]-1) {
			return 0, 0, false
		}
	}
	return low, high, true
}

// addProduct adds x*y to a sum, and reports whether the result fits.
func addProduct(sum *int64, x, y int64) bool {
	product, productFits := Fold(Mul, x, y)
	total, totalFits := Fold(Add, *sum, product)
	*sum = total
	return productFits && totalFits
}

// maxAffineNodes bounds the walk in AffineOf, which does not remember shared subterms.
const maxAffineNodes = 4096

// AffineOf returns e as an affine map of rank indices, if it is written as one: with constants,
// Index, Add, Sub, Neg, and Mul by a constant.
func AffineOf(e *Expr, rank int) (Affine, bool) {
	sum := affineSum{Affine: Affine{Strides: make([]int64, rank)}}
	ok := sum.add(e, 1)
	return sum.Affine, ok
}

type affineSum struct {
	Affine
	visits int
}

// add adds scale*e, and reports whether that is affine and fits.
func (a *affineSum) add(e *Expr, scale int64) bool {
	a.visits++
	switch {
	case a.visits > maxAffineNodes:
		return false
	case e.Op == Const:
		return addProduct(&a.Offset, scale, e.Int)
	case e.Op == Index && 0 <= e.Int && e.Int < int64(len(a.Strides)):
		return addProduct(&a.Strides[e.Int], scale, 1)
	case e.Op == Add:
		return a.add(e.Args[0], scale) && a.add(e.Args[1], scale)
	case e.Op == Sub:
		return a.add(e.Args[0], scale) && a.addScaled(e.Args[1], scale, -1)
	case e.Op == Neg:
		return a.addScaled(e.Args[0], scale, -1)
	case e.Op == Mul && e.Args[0].Op == Const:
		return a.addScaled(e.Args[1], scale, e.Args[0].Int)
	case e.Op == Mul && e.Args[1].Op == Const:
		return a.addScaled(e.Args[0], scale, e.Args[1].Int)
	}
	return false
}

func (a *affineSum) addScaled(e *Expr, scale, factor int64) bool {
	product, fits := Fold(Mul, scale, factor)
	return fits && a.add(e, product)
}
