package ir

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExprString(t *testing.T) {
	a, b, i := Size("a"), Size("b"), Indices(2)[1]
	x := (&Buffer{Name: "x", Type: F16.Type()}).At(i)
	apply := func(fn Op, from, to Scalar, args ...*Expr) *Expr {
		return &Expr{Op: Apply, Func: fn, From: from, To: to, Args: args}
	}
	for want, e := range map[string]*Expr{
		"a - 3":                     New(Add, a, Int(-3)),
		"a - (b - i1)":              New(Sub, a, New(Sub, b, i)),
		"(a + b)*i1 % 4":            New(Mod, New(Mul, New(Add, a, b), i), Int(4)),
		"a // 2 * (b // 2)":         New(Mul, New(Div, a, Int(2)), New(Div, b, Int(2))),
		"-(a*b)":                    New(Neg, New(Mul, a, b)),
		"(a < b) == (not a)":        New(Eq, New(Lt, a, b), New(Not, a)),
		"not (a or b) and a":        New(And, New(Not, New(Or, a, b)), a),
		"where(i1 < 3, x[i1], 0.1)": New(Where, New(Lt, i, Int(3)), x, Int(0x2e66)),
		"u8(x[i1]*-inf)":            apply(Cast, F16, U8, apply(Mul, F16, F16, x, Int(0xfc00))),
	} {
		assert.Equal(t, want, e.String())
	}
}

// doubled returns an expression of n nodes whose tree has 2^n.
func doubled(e *Expr, n int) *Expr {
	for range n {
		e = New(Add, e, e)
	}
	return e
}

func TestSharedSubtermsAreNamed(t *testing.T) {
	shared := doubled(New(Mul, Size("t1"), Indices(1)[0]), 2)
	lets, texts := Printer{IndexNames: []string{"k"}}.Share(New(Div, shared, Int(2)), New(Mod, shared, Int(2)))
	assert.Equal(t, []Binding{{"t2", "t1*k + t1*k + (t1*k + t1*k)"}}, lets)
	assert.Equal(t, []string{"t2 // 2", "t2 % 2"}, texts)
	assert.Less(t, len(doubled(Size("n"), 100).String()), 20_000)
}

func TestEval(t *testing.T) {
	n := Size("n")
	table := &Buffer{Name: "t", Input: -1, Len: Int(2), Values: []int64{7, 9}}
	invalid := New(Div, n, Int(0))
	env := Env{Sizes: map[string]int64{"n": 1}}
	for want, e := range map[string]*Expr{
		"1267650600228229401496703205376": doubled(n, 100),
		"-1":                              New(Shr, New(Neg, n), doubled(n, 100)),
		"9":                               New(Where, n, table.At(n), invalid),
		"1":                               New(Or, doubled(n, 2), invalid),
		"0":                               {Op: Apply, Func: Add, From: U8, To: U8, Args: []*Expr{doubled(n, 70), Int(256)}},
	} {
		got, err := e.Eval(env)
		require.NoError(t, err)
		assert.Equal(t, want, got.String())
	}
	for want, e := range map[string]*Expr{
		"divisor 0": invalid, "outside t": table.At(Int(2)), "m has no value": Size("m"),
		"limit": New(Shl, n, Int(1<<40)), "count -1": New(Shr, n, Int(-1)),
	} {
		_, err := e.Eval(env)
		assert.ErrorContains(t, err, want)
	}
}

func TestErrorShowsTheLineAndACaret(t *testing.T) {
	source := &Source{Name: "a.tl", Text: "one\n\t高さ \x1b x\r\n" + strings.Repeat("y", 1000)}
	cause := errors.New("wrong")
	err := source.Errorf(Pos{2, 7}, "x is %w", cause)
	assert.EqualError(t, err, "a.tl:2:7: x is wrong\n  \t高さ \ufffd x\n  \t       ^")
	assert.ErrorIs(t, err, cause)
	assert.Equal(t, "a.tl:3:500: long\n  …"+strings.Repeat("y", 161)+"…\n"+strings.Repeat(" ", 83)+"^", source.Errorf(Pos{3, 500}, "long").Error())
	assert.EqualError(t, source.Errorf(Pos{}, "nowhere"), "nowhere")
}
