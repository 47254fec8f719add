package vector

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/internal/testkit/guard"
	"github.com/tlc/tlc/ir"
)

// lengths straddle every vector width.
var lengths = []int{1, 3, 4, 5, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 700}

var specialFloats = []float64{
	0, 1, 0.5, 1.5, 2.5, 127, 127.9, 128, 129, 255, 255.5, 256, 32767, 32768, 32769, 65504, 65519.99, 65520, 65535, 65536,
	1 + 0x1p-11, 1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-8, 1 + 0x1p-8 + 0x1p-40, 1 + 0x3p-8, 0x1p-24, 0x1p-25, 0x1p-25 + 0x1p-70,
	0x1p-134, 0x1p-149, 0x1p-200, 0x1p31, 0x1p31 - 128, 0x1p32, 0x1p63, 0x1p64, math.MaxFloat32, 1e300, math.Inf(1), math.NaN(),
}

// sample returns the bits of an element of s, often one at which kernels go wrong.
func sample(r *rand.Rand, s ir.Scalar) int64 {
	sign := int64(1 - 2*r.IntN(2))
	switch kind := r.IntN(4); {
	case kind == 0 || s.IsComplex():
		return int64(r.Uint64())
	case s.IsFloat():
		x := math.Copysign(specialFloats[r.IntN(len(specialFloats))], float64(sign))
		if kind == 1 && math.IsNaN(x) {
			x = math.Inf(int(sign)) // Its neighbours are signalling NaNs.
		}
		bits := ir.ApplyScalar(ir.Cast, ir.F64, s, int64(math.Float64bits(x)))
		if kind == 1 {
			bits += r.Int64N(5) - 2
		}
		return bits
	case kind == 1:
		return sign * r.Int64N(70)
	}
	return sign * (1<<r.IntN(64) + 1<<r.IntN(64)>>r.IntN(64) + r.Int64N(3) - 2)
}

// A bench holds guarded memory for a result and three operands.
type bench struct {
	*rand.Rand
	arenas [4]guard.Arena
}

func newBench(t *testing.T) *bench {
	b := &bench{Rand: rand.New(rand.NewPCG(1, 2))}
	for i := range b.arenas {
		b.arenas[i] = guard.New(t, 1<<15)
	}
	return b
}

// place returns n bytes of an arena that touch a guard page, or miss one by a few bytes.
func (b *bench) place(arena, n int) []byte {
	switch b.IntN(3) {
	case 0:
		return b.arenas[arena].Head(n)
	case 1:
		return b.arenas[arena].Tail(n)
	}
	return b.arenas[arena].Tail(n + b.IntN(64))[:n]
}

// operand returns n random elements, or a splat.
func (b *bench) operand(arena int, s ir.Scalar, size, n int) []byte {
	splat := b.IntN(4) == 0
	if splat {
		n = SplatLanes(size)
	}
	data := b.place(arena, n*size)
	for i := range n {
		if i > 0 && splat {
			copy(data[i*size:], data[:size])
			continue
		}
		for at := 0; at < size; at += 8 {
			copy(data[i*size+at:(i+1)*size], binary.LittleEndian.AppendUint64(nil, uint64(sample(b.Rand, s))))
		}
	}
	return data
}

// agree checks the kernel of every set against want.
func (b *bench) agree(t *testing.T, name string, of func(kernel.Set) Kernel, want Kernel, out int, operands func(n int) [3][]byte) {
	for _, n := range lengths {
		args := operands(n)
		expected := make([]byte, n*out)
		want(expected, args[0], args[1], args[2])
		for _, set := range kernel.Available() {
			got := b.place(3, n*out)
			clear(got)
			of(set)(got, args[0], args[1], args[2])
			for i := 0; i < len(got); i += out {
				if !bytes.Equal(expected[i:i+out], got[i:i+out]) {
					t.Fatalf("%s on %v: element %d of %d is %x, want %x", name, set, i/out, n, got[i:i+out], expected[i:i+out])
				}
			}
		}
	}
}

func TestArithmetic(t *testing.T) {
	b := newBench(t)
	for s := ir.I8; s <= ir.F64; s++ {
		fns := []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Min, ir.Max, ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Ratio, ir.Sqrt}
		if s.IsInteger() {
			fns = append(fns[:9], ir.Div, ir.Mod, ir.BitAnd, ir.BitOr, ir.BitXor, ir.Shl, ir.Shr)
		}
		for _, fn := range fns {
			of := func(set kernel.Set) Kernel { return Apply(set, fn, s, s) }
			b.agree(t, fn.String()+" of "+s.String(), of, byDefinition(fn, s, s), s.Size(), func(n int) [3][]byte {
				if fn == ir.Sqrt {
					return [3][]byte{b.operand(0, s, s.Size(), n)}
				}
				return [3][]byte{b.operand(0, s, s.Size(), n), b.operand(1, s, s.Size(), n)}
			})
		}
	}
}

func TestCasts(t *testing.T) {
	b := newBench(t)
	for from := ir.Bool; from <= ir.C128; from++ {
		for to := ir.Bool; to <= ir.C128; to++ {
			of := func(set kernel.Set) Kernel { return Apply(set, ir.Cast, from, to) }
			b.agree(t, from.String()+" to "+to.String(), of, byDefinition(ir.Cast, from, to), to.Size(), func(n int) [3][]byte {
				return [3][]byte{b.operand(0, from, from.Size(), n)}
			})
		}
	}
}

func TestEveryHalfWidens(t *testing.T) {
	halves := make([]byte, 2<<16)
	for i := range 1 << 16 {
		Elements[uint16](halves)[i] = uint16(i)
	}
	for _, s := range []ir.Scalar{ir.F16, ir.BF16} {
		for _, set := range kernel.Available() {
			wide := make([]byte, 4<<16)
			Apply(set, ir.Cast, s, ir.F32)(wide, halves, nil, nil)
			for i, got := range Elements[uint32](wide) {
				if want := uint32(ir.ApplyScalar(ir.Cast, s, ir.F32, int64(i))); got != want {
					t.Fatalf("%v %#x on %v is %#x, want %#x", s, i, set, got, want)
				}
			}
		}
	}
}

func TestChainsEqualTheirSteps(t *testing.T) {
	b := newBench(t)
	types := []ir.Scalar{ir.I8, ir.U8, ir.I16, ir.U16, ir.I32, ir.F16, ir.BF16, ir.F32}
	fns := []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Ratio, ir.Min, ir.Max, ir.Sqrt, ir.Cast}
	for _, set := range kernel.Available()[1:] {
		for range 1500 {
			n, first := ChainLanes+b.IntN(4)*b.IntN(100), b.IntN(2)*b.IntN(9)
			s := types[b.IntN(len(types))]
			operands := [][]byte{slices.Repeat(b.operand(0, s, s.Size(), first+n), 9)[:(first+n)*s.Size()]}
			operands[0] = append(b.place(0, len(operands[0]))[:0], operands[0]...)
			chain, want := NewChain(set, s), operands[0]
			step := func(fn ir.Op, to ir.Scalar, x, y []byte) {
				want = make([]byte, (first+n)*to.Size())
				Apply(kernel.Portable, fn, s, to)(want, x, y, nil)
				s = to
			}
			step(ir.Cast, ir.F32, want, nil)
			for i := range b.IntN(3) {
				switch l := (Link{fns[b.IntN(len(fns))], ir.F32, false}); l.Fn {
				case ir.Cast:
					half := ir.F16 + ir.Scalar(b.IntN(2))
					chain = chain.Cast(ir.F32, half).Cast(half, ir.F32)
					step(ir.Cast, half, want, nil)
					step(ir.Cast, ir.F32, want, nil)
				case ir.Sqrt:
					chain = chain.Then(l)
					step(l.Fn, s, want, nil)
				default:
					x, y := want, b.operand(1+i, s, 4, first+n)
					if operands, l.Reversed = append(operands, y), b.IntN(2) == 0; l.Reversed {
						x, y = y, x
					}
					chain = chain.Then(l)
					step(l.Fn, s, x, y)
				}
			}
			to := types[b.IntN(len(types))]
			chain = chain.Cast(ir.F32, to)
			step(ir.Cast, to, want, nil)

			got := b.place(3, n*to.Size())
			if clear(got); b.IntN(2) == 0 {
				chain.Run(got, operands, first)
			} else {
				chain.Stream(got, make([]byte, 4*ChainLanes), operands, first, Ahead{[]int{0, -1 << 40}[:b.IntN(3)], b.IntN(5000)})
			}
			require.Equal(t, want[first*to.Size():], got, "%+v", chain)
		}
	}
}

func TestSelect(t *testing.T) {
	b := newBench(t)
	for _, size := range []int{1, 2, 3, 4, 8, 16, 40} {
		condition := ConditionType(size)
		want := func(dst, a, x, y []byte) {
			for i, n := 0, len(dst)/size; i < n; i++ {
				copy(dst[i*size:], element(x, i, n, size))
				if holds, _ := words(element(a, i, n, condition.Size())); holds == 0 {
					copy(dst[i*size:], element(y, i, n, size))
				}
			}
		}
		b.agree(t, "select", func(set kernel.Set) Kernel { return Select(set, size) }, want, size, func(n int) [3][]byte {
			return [3][]byte{b.operand(0, condition, condition.Size(), n), b.operand(1, ir.U64, size, n), b.operand(2, ir.U64, size, n)}
		})
	}
}

func TestSwap(t *testing.T) {
	b := newBench(t)
	for _, size := range []int{2, 4, 8} {
		want := func(dst, a, _, _ []byte) {
			for i, n := 0, len(dst)/size; i < n; i++ {
				copy(dst[i*size:], element(a, i, n, size))
				slices.Reverse(dst[i*size:][:size])
			}
		}
		b.agree(t, "swap", func(set kernel.Set) Kernel { return Swap(set, size) }, want, size, func(n int) [3][]byte {
			return [3][]byte{b.operand(0, ir.U64, size, n)}
		})
	}
}

func TestRunsStayInsideTheSource(t *testing.T) {
	b := newBench(t)
	for _, size := range []int{1, 2, 3, 4, 8, 16} {
		for _, length := range []int{1, 2, 3, 4, 5, 8, 16, 31, 32, 33, 63, 64, 65} {
			for _, elements := range []int{0, length - 1, length, 200} {
				src := b.place(0, elements*size)
				for i := range src {
					src[i] = byte(1 + b.IntN(255))
				}
				base := b.Int64N(100) - 50
				offsets := Elements[int64](b.place(1, 8*(1+b.IntN(30))))
				want := make([]byte, len(offsets)*length*size)
				for i := range offsets {
					offsets[i] = b.Int64N(int64(elements+2*length)) - int64(length) - base
					if b.IntN(8) == 0 {
						offsets[i] = sample(b.Rand, ir.I64) - base
					}
					for j := range length {
						if at := base + offsets[i] + int64(j); 0 <= at && at < int64(elements) {
							copy(want[(i*length+j)*size:][:size], src[int(at)*size:])
						}
					}
				}
				for _, set := range kernel.Available() {
					got := b.place(3, len(want))
					clear(got)
					Runs(set, size, length, false)(got, src, base, offsets)
					require.Equal(t, want, got, "%v: runs of %d×%d bytes from %d", set, length, size, elements)
				}
			}
		}
	}
}

func TestElementsInRange(t *testing.T) {
	b := newBench(t)
	for _, size := range []int{1, 2, 3, 4, 8} {
		for _, n := range lengths {
			src, offsets := b.operand(0, ir.U64, size, 64), Elements[int64](b.place(1, 8*n))
			var want []byte
			for i := range offsets {
				at := b.IntN(64)
				offsets[i], want = int64(at-9), append(want, src[at*size:][:size]...)
			}
			got := b.place(3, n*size)
			Runs(kernel.Portable, size, 1, true)(got, src, 9, offsets)
			require.Equal(t, want, got)
		}
	}
}

func TestReciprocalAtSmallWidths(t *testing.T) {
	for width := range 13 {
		for d := int64(1); d <= 1<<width; d++ {
			m, shift := Reciprocal(d, width)
			require.Less(t, m, uint64(2)<<width)
			for x := range uint64(1) << width {
				if x*m>>shift != x/uint64(d) {
					t.Fatalf("%d / %d at width %d is %d", x, d, width, x*m>>shift)
				}
			}
		}
	}
}

func TestDivideBy(t *testing.T) {
	b := newBench(t)
	for range 2000 {
		d := max(sample(b.Rand, ir.I64), 2)
		x := b.operand(0, ir.I64, 8, 64)
		copy(Elements[int64](x), []int64{math.MinInt64, math.MaxInt64, math.MaxInt64 / d * d, math.MaxInt64/d*d - 1, -d, -d - 1})
		got := make([]byte, len(x))
		DivideBy(d)(got, x, nil, nil)
		for i, n := range Elements[int64](x) {
			if want, _ := ir.Fold(ir.Div, n, d); Elements[int64](got)[i] != want {
				t.Fatalf("%d // %d is %d, want %d", n, d, Elements[int64](got)[i], want)
			}
		}
	}
}
