package affine

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tlc/tlc/ir"
)

func TestAnIndexComesApart(t *testing.T) {
	i := ir.Indices(2)
	half := ir.New(ir.Div, i[1], ir.Int(2))
	inner := ir.New(ir.Sub, ir.New(ir.Add, i[0], ir.Int(5)), half)
	index := ir.New(ir.Add, ir.New(ir.Mul, inner, ir.Int(3)), ir.New(ir.Neg, i[1]))
	assert.Equal(t, Form{ir.Affine{Offset: 15, Strides: []int64{3, -1}}, []Term{{-3, half}}}, Of(index, 2))
	assert.False(t, Of(index, 2).IsStrided())
	assert.True(t, Of(ir.New(ir.Sub, i[0], i[1]), 2).IsStrided())
}

func TestWhatDoesNotFitStaysWhole(t *testing.T) {
	i := ir.Indices(1)[0]
	doubled := ir.New(ir.Mod, i, ir.Int(3))
	for range 60 {
		doubled = ir.New(ir.Add, doubled, doubled)
	}
	huge := ir.New(ir.Mul, ir.New(ir.Add, i, ir.Int(4)), ir.Int(math.MaxInt64/2))
	for _, index := range []*ir.Expr{doubled, huge, ir.New(ir.Mul, i, ir.Int(math.MinInt64))} {
		form := Of(index, 1)
		assert.Equal(t, ir.Affine{Strides: []int64{0}}, form.Affine)
		assert.True(t, len(form.Terms) == 1 && form.Terms[0] == Term{1, index})
	}
}
