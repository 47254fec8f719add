package engine

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/internal/sys/pages"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/ir"
)

// A workload builds one benchmark's inputs.
type workload struct{ inputs [][]byte }

// tensor adds an input whose floats, of any width, are all of middling size.
func (w *workload) tensor(s ir.Scalar, n int64) *ir.Buffer {
	data := pages.Alloc(int(n) * s.Size())
	for filled := copy(data, []byte{1, 0x3c, 2, 0x3f, 3, 0x3d, 4, 0x3f}); filled < len(data); filled *= 2 {
		copy(data[filled:], data[:filled])
	}
	w.inputs = append(w.inputs, data)
	return input(len(w.inputs)-1, s.Type(), n)
}

// take adds a table of count random positions below n, and returns its clamped entry i and the check of it.
func (w *workload) take(i *ir.Expr, count, n int64) (position, valid *ir.Expr) {
	entry := w.tensor(ir.I64, count).At(i)
	table := vector.Elements[int64](w.inputs[len(w.inputs)-1])
	for k := range table {
		table[k] = rand.Int64N(n)
	}
	return ir.New(ir.Min, with(ir.Max, entry, 0), ir.Int(n-1)), ir.Within(entry, ir.Int(n))
}

func with(op ir.Op, e *ir.Expr, n int64) *ir.Expr { return ir.New(op, e, ir.Int(n)) }

func strides(s ...int64) *ir.Expr { return ir.Affine{Strides: s}.Expr() }

// row returns outer*n + inner.
func row(outer *ir.Expr, n int64, inner *ir.Expr) *ir.Expr {
	return ir.New(ir.Add, with(ir.Mul, outer, n), inner)
}

func cast(from, to ir.Scalar, e *ir.Expr) *ir.Expr {
	return &ir.Expr{Op: ir.Apply, Func: ir.Cast, From: from, To: to, Args: []*ir.Expr{e}}
}

func on(s ir.Scalar, fn ir.Op, args ...*ir.Expr) *ir.Expr {
	return &ir.Expr{Op: ir.Apply, Func: fn, From: s, To: s, Args: args}
}

func number(s ir.Scalar, x float64) *ir.Expr {
	return ir.Int(ir.ApplyScalar(ir.Cast, ir.F64, s, int64(math.Float64bits(x))))
}

func checked(r ir.Region, valid *ir.Expr) ir.Region {
	r.Valid = valid
	return r
}

// unalignedReshape transposes an m×n matrix, reshapes it to m×n and transposes it again.
func unalignedReshape(x *ir.Buffer, m, n int64) ir.Region {
	f := strides(1, n)
	return whole(x.At(row(with(ir.Mod, f, m), n, with(ir.Div, f, m))), n, m)
}

func BenchmarkRegions(b *testing.B) {
	i := ir.Indices(4)
	bench := func(name string, target ir.Scalar, build func(*workload) ir.Region) {
		b.Run(name, func(b *testing.B) {
			w := &workload{}
			r := build(w)
			measure(b, target.Type(), r, w.inputs)
		})
	}
	bench("rgba-to-model", ir.F32, func(w *workload) ir.Region {
		x := cast(ir.U8, ir.F32, w.tensor(ir.U8, 16*640*640*4).At(strides(640*640*4, 1, 4)))
		return whole(on(ir.F32, ir.Sub, on(ir.F32, ir.Mul, x, number(ir.F32, 1.0/128)), number(ir.F32, 1)), 16, 3, 640*640)
	})
	bench("normalise-channels", ir.F32, func(w *workload) ir.Region {
		x := on(ir.F32, ir.Ratio, cast(ir.U8, ir.F32, w.tensor(ir.U8, 3e7).At(strides(3, 1))), number(ir.F32, 255))
		return whole(on(ir.F32, ir.Ratio, on(ir.F32, ir.Sub, x, w.tensor(ir.F32, 3).At(i[1])), w.tensor(ir.F32, 3).At(i[1])), 1e7, 3)
	})
	bench("model-to-image", ir.U8, func(w *workload) ir.Region {
		x := on(ir.F32, ir.Mul, w.tensor(ir.F32, 3e7).At(strides(3e6, 1, 1e6)), number(ir.F32, 255))
		return whole(cast(ir.F32, ir.U8, x), 10, 1e6, 3)
	})
	for _, pair := range [][2]ir.Scalar{{ir.F32, ir.F16}, {ir.F32, ir.BF16}, {ir.BF16, ir.F32}, {ir.F64, ir.F32}} {
		bench(pair[0].String()+"-to-"+pair[1].String(), pair[1], func(w *workload) ir.Region {
			return whole(cast(pair[0], pair[1], w.tensor(pair[0], 3e7).At(i[0])), 3e7)
		})
	}
	bench("transpose-to-f16", ir.F16, func(w *workload) ir.Region {
		return whole(cast(ir.F32, ir.F16, w.tensor(ir.F32, 5001*6007).At(strides(1, 6007))), 6007, 5001)
	})
	bench("scale-rows-f16", ir.F16, func(w *workload) ir.Region {
		return whole(on(ir.F16, ir.Mul, w.tensor(ir.F16, 1e4*4096).At(strides(4096, 1)), w.tensor(ir.F16, 1e4).At(i[0])), 1e4, 4096)
	})
	bench("symmetrise", ir.F32, func(w *workload) ir.Region {
		x := w.tensor(ir.F32, 5000*5000)
		return whole(on(ir.F32, ir.Ratio, on(ir.F32, ir.Add, x.At(strides(5000, 1)), x.At(strides(1, 5000))), number(ir.F32, 2)), 5000, 5000)
	})
	for name, length := range map[string]int64{"gather-rows": 64, "gather-short-rows": 5, "gather-long-rows": 3000, "gather-elements": 1} {
		bench(name, ir.F32, func(w *workload) ir.Region {
			rows := 256e5 / length
			position, valid := w.take(i[0], rows, rows)
			return checked(whole(w.tensor(ir.F32, rows*length).At(row(position, length, i[1])), rows, length), valid)
		})
	}
	bench("paged-cache", ir.F16, func(w *workload) ir.Region {
		page, valid := w.take(i[0], 3000, 3000)
		return checked(whole(w.tensor(ir.F16, 3000*16384).At(row(page, 16384, strides(0, 128, 2048, 1))), 3000, 16, 8, 128), valid)
	})
	for _, s := range []ir.Scalar{ir.U8, ir.F32} {
		rows := int64(24000 / s.Size())
		bench("take-columns-"+s.String(), s, func(w *workload) ir.Region {
			position, valid := w.take(i[1], 4096, 4096)
			return checked(whole(w.tensor(s, rows*4096).At(row(i[0], 4096, position)), rows, 4096), valid)
		})
		bench("zigzag-"+s.String(), s, func(w *workload) ir.Region {
			position, valid := w.take(i[1], 64, 64)
			return checked(whole(w.tensor(s, rows*4096).At(row(i[0], 64, position)), rows*64, 64), valid)
		})
	}
	bench("xor-swizzle", ir.F16, func(w *workload) ir.Region {
		column := ir.New(ir.BitXor, i[1], with(ir.Shl, with(ir.Mod, i[0], 8), 3))
		return whole(w.tensor(ir.F16, 8e5*64).At(row(i[0], 64, column)), 8e5, 64)
	})
	bench("skewed-rows", ir.F32, func(w *workload) ir.Region {
		return whole(w.tensor(ir.F32, 5000*5001).At(row(i[0], 5001, with(ir.Mod, strides(7, 1), 5001))), 5000, 5001)
	})
	for _, s := range []ir.Scalar{ir.U8, ir.F32} {
		bench("unaligned-reshape-"+s.String(), s, func(w *workload) ir.Region {
			return unalignedReshape(w.tensor(s, 5001*6007), 5001, 6007)
		})
	}
}

// measure reports the best run as a share of the speed of a streaming copy with the same traffic.
func measure(b *testing.B, target ir.Type, r ir.Region, inputs [][]byte) {
	set, err := kernel.Best()
	require.NoError(b, err)
	threads := runtime.GOMAXPROCS(0)
	out, err := Compile(target, []ir.Region{r}, Options{Kernels: set, Threads: threads})
	require.NoError(b, err)
	dst := pages.Alloc(product(r.Extents) * target.Size)
	traffic := len(dst)
	for _, data := range inputs {
		traffic += len(data)
	}
	from, to := pages.Alloc(traffic/2), pages.Alloc(traffic/2)
	clear(from)

	ctx := context.Background()
	fastest := func(best *time.Duration, run func() error) {
		start := time.Now()
		require.NoError(b, run())
		*best = min(*best, time.Since(start))
	}
	copying, running := time.Hour, time.Hour
	for b.Loop() {
		fastest(&copying, func() error {
			const piece = 1 << 20
			return parallel.Do(ctx, threads, len(from)/piece+1, func(_, task int) error {
				end := min((task+1)*piece, len(from))
				kernel.Available()[len(kernel.Available())-1].Stream(to[task*piece:end], from[task*piece:end])
				return nil
			})
		})
		fastest(&running, func() error {
			if err := out.Check(ctx, inputs); err != nil {
				return err
			}
			return out.Run(ctx, dst, inputs)
		})
	}
	b.ReportMetric(float64(running), "ns/op")
	b.ReportMetric(float64(copying)/float64(running), "of-copy")
}

func BenchmarkCompile(b *testing.B) {
	x := input(0, ir.F32.Type(), 5000*5000)
	for name, value := range map[string]*ir.Expr{
		"strided":     x.At(strides(1, 5000)),
		"elementwise": on(ir.F32, ir.Add, x.At(strides(5000, 1)), x.At(strides(1, 5000))),
	} {
		regions := []ir.Region{whole(value, 5000, 5000)}
		b.Run(name, func(b *testing.B) {
			set, err := kernel.Best()
			for b.Loop() && err == nil {
				_, err = Compile(x.Type, regions, Options{Kernels: set})
			}
			require.NoError(b, err)
		})
	}
}
