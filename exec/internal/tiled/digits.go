package tiled

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/ir"
)

// A reshaped index has no strided form, but is one strided map after another, as when a reshape that
// fits no axis stands between two transposes:
//
//	index = rest(i) + Σ digit.stride * (that digit of flat(i))
type reshaped struct {
	flat, rest ir.Affine
	digits     []digit // from the lowest, whose place is 1
	chain      []int   // the axes that together make flat count without gaps, from its lowest stride
}

type digit struct{ place, stride int64 }

// A form is a factor for each axis, then a constant, then a factor for each of some quotients.
type form []int64

// A quotient is an affine form divided by a constant.
type quotient struct {
	dividend form
	divisor  int64
}

// Limits on what is worth taking apart.
const (
	maxQuotients = 8
	maxVisits    = 1024
)

// A digitFinder takes an index apart. Once it has failed, its results mean nothing.
type digitFinder struct {
	rank, visits int
	quotients    []quotient
	failed       bool
}

func (p *digitFinder) unit(position int, factor int64) form {
	f := make(form, p.rank+1+maxQuotients)
	f[position] = factor
	return f
}

// addProduct returns a + k*b.
func (p *digitFinder) addProduct(a, k, b int64) int64 {
	product, productFits := ir.Fold(ir.Mul, k, b)
	total, totalFits := ir.Fold(ir.Add, a, product)
	p.failed = p.failed || !productFits || !totalFits || max(total, -1-total) >= 1<<61
	return total
}

// add returns a + k*b.
func (p *digitFinder) add(a form, k int64, b form) form {
	total := p.unit(0, 0)
	for i := range total {
		total[i] = p.addProduct(a[i], k, b[i])
	}
	return total
}

func (p *digitFinder) form(e *ir.Expr) form {
	zero := p.unit(0, 0)
	p.visits++
	switch {
	case p.failed || p.visits > maxVisits:
	case e.Op == ir.Const:
		return p.add(zero, e.Int, p.unit(p.rank, 1))
	case e.Op == ir.Index:
		return p.unit(int(e.Int), 1)
	case e.Op == ir.Add:
		return p.add(p.form(e.Args[0]), 1, p.form(e.Args[1]))
	case e.Op == ir.Sub:
		return p.add(p.form(e.Args[0]), -1, p.form(e.Args[1]))
	case e.Op == ir.Neg:
		return p.add(zero, -1, p.form(e.Args[0]))
	case e.Op == ir.Mul && e.Args[0].Op == ir.Const:
		return p.add(zero, e.Args[0].Int, p.form(e.Args[1]))
	case e.Op == ir.Mul && e.Args[1].Op == ir.Const:
		return p.add(zero, e.Args[1].Int, p.form(e.Args[0]))
	case (e.Op == ir.Div || e.Op == ir.Mod) && e.Args[1].Op == ir.Const && e.Args[1].Int > 0:
		x, d := p.form(e.Args[0]), e.Args[1].Int
		if e.Op == ir.Div {
			return p.divide(x, d)
		}
		return p.add(x, -d, p.divide(x, d))
	}
	p.failed = true
	return zero
}

// divide returns x // d. Quotients do not nest, because (a + b//c) // d = (a*c + b) // (c*d).
func (p *digitFinder) divide(x form, d int64) form {
	whole, inner := p.unit(0, 0), quotient{p.unit(0, 0), 1}
	for j, q := range p.quotients {
		switch factor := x[p.rank+1+j]; {
		case factor%d == 0:
			whole[p.rank+1+j] = factor / d
		case (factor-1)%d == 0 && inner.divisor == 1:
			whole[p.rank+1+j], inner = (factor-1)/d, q
		default:
			p.failed = true
		}
	}
	q := quotient{p.add(inner.dividend, inner.divisor, x), p.addProduct(0, inner.divisor, d)}
	clear(q.dividend[p.rank+1:])
	j := slices.IndexFunc(p.quotients, func(r quotient) bool { return r.divisor == q.divisor && slices.Equal(r.dividend, q.dividend) })
	if j < 0 {
		j = len(p.quotients)
	}
	p.failed = p.failed || j == maxQuotients
	if p.failed {
		return whole
	}
	if j == len(p.quotients) {
		p.quotients = append(p.quotients, q)
	}
	whole[p.rank+1+j]++
	return whole
}

// findDigits returns index as a reshaped index over a box, or nil.
func findDigits(index *ir.Expr, extents []int64) *reshaped {
	p := &digitFinder{rank: len(extents)}
	sum := p.form(index)
	if p.failed {
		return nil
	}
	// First reach index = sum(i) + Σ factors[d] * (flat(i) // d), for one flat form. A simplifier may
	// have taken a multiple of the divisor out of each dividend.
	top := quotient{divisor: 1}
	for j, q := range p.quotients {
		if sum[p.rank+1+j] != 0 && q.divisor > top.divisor {
			top = q
		}
	}
	if top.divisor == 1 {
		return nil
	}
	flat := slices.Clone(top.dividend)
	for k := range extents {
		flat[k], _ = ir.Fold(ir.Mod, flat[k]+top.divisor/2, top.divisor)
		flat[k] -= top.divisor / 2
	}
	factors := map[int64]int64{}
	for j, q := range p.quotients {
		factor := sum[p.rank+1+j]
		if factor == 0 {
			continue
		}
		factors[q.divisor] = p.addProduct(factors[q.divisor], 1, factor)
		for k, apart := range p.add(q.dividend, -1, flat) {
			p.failed = p.failed || apart%q.divisor != 0
			sum[k] = p.addProduct(sum[k], factor, apart/q.divisor)
		}
	}
	// An axis along which flat counts by one tells the stride of the lowest digit.
	var best *reshaped
	for k := range extents {
		if flat[k] == 1 || flat[k] == -1 {
			r := p.withLowestStride(sum[k]*flat[k], sum, slices.Clone(flat), factors, extents)
			if best == nil || len(r.chain) > len(best.chain) {
				best = r
			}
		}
	}
	if p.failed {
		return nil
	}
	return best
}

func (p *digitFinder) withLowestStride(stride int64, sum, flat form, factors map[int64]int64, extents []int64) *reshaped {
	rest := p.add(sum, -stride, flat)
	top := digit{1, stride}
	r := &reshaped{digits: []digit{top}}
	for _, place := range slices.Sorted(maps.Keys(factors)) {
		p.failed = p.failed || place%top.place != 0 || place == 1
		top = digit{place, p.addProduct(factors[place], top.stride, place/top.place)}
		r.digits = append(r.digits, top)
	}

	// Steps of the top digit can pass from rest to flat. Let them, along the axes where flat then has no gaps.
	folded := slices.Clone(flat)
	var candidates []int
	for k, extent := range extents {
		if extent > 1 && (rest[k] == 0 || top.stride != 0 && rest[k]%top.stride == 0) {
			if rest[k] != 0 {
				folded[k] = p.addProduct(flat[k], top.place, rest[k]/top.stride)
			}
			candidates = append(candidates, k)
		}
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(ints.Abs(folded[a]), ints.Abs(folded[b])) })
	covered := int64(1)
	for _, k := range candidates {
		if step := ints.Abs(folded[k]); step != 0 && step <= covered+covered/2 {
			r.chain = append(r.chain, k)
			flat[k] = folded[k]
			rest[k] = 0
			covered = p.addProduct(covered, step, extents[k]-1)
		}
	}
	r.flat = ir.Affine{Offset: flat[p.rank], Strides: flat[:p.rank]}
	r.rest = ir.Affine{Offset: rest[p.rank], Strides: rest[:p.rank]}
	return r
}
