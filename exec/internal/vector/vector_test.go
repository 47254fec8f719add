package vector

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/internal/testkit/guard"
	"github.com/tlc/tlc/ir"
)

var specialFloats = []float64{
	0, 1, 0.5, 1.5, 2.5, 6, 7, 127, 127.9, 128, 129, 240, 248, 255, 255.5, 256, 448, 464, 32767, 32768, 32769, 57344, 61440,
	65504, 65519.99, 65520, 65535, 65536, 1 + 0x1p-11, 1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-8, 1 + 0x1p-8 + 0x1p-40, 1 + 0x3p-8,
	1 + 0x1p-4, 1 + 0x1p-3, 0x1p-10, 0x1p-11, 0x1p-17, 0x1p-18, 0x1p-24, 0x1p-25, 0x1p-25 + 0x1p-70, 0x1p-127, 0x3p-128, 0x1p-128,
	0x1p-134, 0x1p-134 + 0x1p-160, 0x1p-149, 0x1p-200, 0x1p31, 0x1p31 - 128, 0x1p32, 0x1p52, 0x1p63, 0x1p64, math.MaxFloat32,
	1e300, math.Inf(1), math.NaN(),
}

// sample returns the bits of an element of s, often one at which kernels go wrong.
func sample(r *rand.Rand, s ir.Scalar) int64 {
	sign := int64(1 - 2*r.IntN(2))
	switch kind := r.IntN(5); {
	case kind == 0 || s.Size() == 1 && kind > 1:
		return int64(r.Uint64())
	case s == ir.C64:
		return sample(r, ir.F32)&math.MaxUint32 | sample(r, ir.F32)<<32
	case s.Part().IsFloat() && kind == 4:
		return ir.FloatBits(s.Part(), math.Ldexp(r.NormFloat64(), r.IntN(100)-30))
	case s.Part().IsFloat():
		x := math.Copysign(specialFloats[r.IntN(len(specialFloats))], float64(sign))
		if kind == 1 && math.IsNaN(x) {
			x = math.Inf(int(sign)) // Its neighbours are signalling NaNs.
		}
		bits := ir.FloatBits(s.Part(), x)
		if kind == 1 {
			bits += r.Int64N(5) - 2
		}
		return bits
	case kind == 1:
		return sign * r.Int64N(70)
	}
	return sign * (1<<r.IntN(64) + 1<<r.IntN(64)>>r.IntN(64) + r.Int64N(3) - 2)
}

// A testbed holds guarded memory for a result and three operands.
type testbed struct {
	*testing.T
	*rand.Rand
	arenas [4]guard.Arena
}

func newTestbed(t *testing.T) *testbed {
	b := &testbed{T: t, Rand: rand.New(rand.NewPCG(1, 2))}
	for i := range b.arenas {
		b.arenas[i] = guard.New(t, 1<<17)
	}
	return b
}

// elements returns n samples of s, in an arena.
func (b *testbed) elements(arena int, s ir.Scalar, n int) []byte {
	data := b.arenas[arena].Tail(n * s.Size())
	word := ir.Type{Size: min(s.Size(), 8)}
	for at := 0; at < len(data); at += word.Size {
		copy(data[at:], loop.Encode(word, sample(b.Rand, s)))
	}
	return data
}

// ways returns a loop's code for every kernel set, and also in passes where the set generates code.
func ways(l loop.Loop) map[string]kernel.Code {
	all := map[string]kernel.Code{}
	for _, set := range kernel.Available() {
		all[set.String()] = Compile(set, l).Run
		if set.Generates() {
			all[set.String()+" streaming"] = func(dst unsafe.Pointer, streams []unsafe.Pointer, periods int) {
				if k := Compile(set, l); !k.Stream(dst, slices.Clone(streams), periods) {
					k.Fetch(dst, streams, periods)
				}
			}
			all[set.String()+" in passes"] = inPasses(set, &l)
		}
	}
	return all
}

// check compares every way to run a formula of operands of some types with a definition. It returns
// the best set's method.
func (b *testbed) check(name string, f *loop.Formula, types []ir.Scalar, define func(args [][2]int64) [2]int64) string {
	const n = 1500
	want := make([]byte, 0, n*f.Size)
	operands, steps := make([][]byte, len(types)), make([]int, len(types))
	for k, s := range types {
		operands[k], steps[k] = b.elements(k+1, s, n), s.Size()
	}
	args := make([][2]int64, len(types))
	for i := range n {
		for k, s := range types {
			args[k] = words(unsafe.Pointer(&operands[k][0]), i, s.Size())
		}
		result := define(args)
		want = append(want, array[byte](unsafe.Pointer(&result), f.Size)...)
	}

	l := loop.Elementwise(f, []int{0, 1, 2}[:len(types)], steps)
	for way, run := range ways(l) {
		for _, count := range []int{n, 1, 3, 17, 65} {
			streams := make([]unsafe.Pointer, len(types))
			for k := range streams {
				streams[k] = unsafe.Pointer(&operands[k][(n-count)*steps[k]])
			}
			got := b.arenas[0].Tail(count * f.Size)
			clear(got)
			run(unsafe.Pointer(&got[0]), streams, count)
			for i := range count {
				if at := n - count + i; !bytes.Equal(got[i*f.Size:][:f.Size], want[at*f.Size:][:f.Size]) {
					b.Errorf("%s, %s: %x gives %x, want %x", name, way, words(streams[0], i, steps[0]), got[i*f.Size:][:f.Size], want[at*f.Size:][:f.Size])
					return ""
				}
			}
		}
	}
	return Compile(slices.Max(kernel.Available()), l).Method()
}

// requireGenerated fails if the processor could have generated code, and the method is another.
func requireGenerated(t *testing.T, method, name string) {
	if slices.Max(kernel.Available()).Generates() && method != "" {
		require.Equal(t, "generated", method, name)
	}
}

func TestEveryCast(t *testing.T) {
	b := newTestbed(t)
	for _, from := range ir.Scalars() {
		for _, to := range ir.Scalars() {
			name := fmt.Sprint(from, " to ", to)
			method := b.check(name, loop.Cast(loop.Read(0, from.Size()), from, to), []ir.Scalar{from}, func(args [][2]int64) [2]int64 {
				low, high := ir.CastWide(from, to, args[0][0], args[0][1])
				return [2]int64{low, high}
			})
			isRare := to == ir.F8E8M0FNU || from.IsInteger() && from.Size() == 8 && to == ir.BF16 || from == ir.C128 && to == ir.Bool
			if !isRare {
				requireGenerated(t, method, name)
			}
		}
	}
}

func TestCastsOfEveryHalf(t *testing.T) {
	halves := make([]uint16, 1<<16)
	for bits := range halves {
		halves[bits] = uint16(bits)
	}
	for _, from := range []ir.Scalar{ir.F16, ir.BF16} {
		for _, to := range slices.DeleteFunc(ir.Scalars(), func(s ir.Scalar) bool { return s.Kind() != ir.KindFloat }) {
			results := make([]int64, len(halves))
			for bits := range results {
				results[bits] = ir.ApplyScalar(ir.Cast, from, to, int64(bits))
			}
			want := loop.Encode(to.Type(), results...)
			for way, run := range ways(loop.Elementwise(loop.Cast(loop.Read(0, 2), from, to), []int{0}, []int{2})) {
				got := make([]byte, len(want))
				run(unsafe.Pointer(&got[0]), []unsafe.Pointer{unsafe.Pointer(&halves[0])}, len(halves))
				require.True(t, bytes.Equal(want, got), "%v to %v, %s", from, to, way)
			}
		}
	}
}

func TestEveryOperator(t *testing.T) {
	b := newTestbed(t)
	for _, s := range ir.Scalars() {
		for op := range ir.Op(ir.OpCount) {
			applies := s.IsInteger() && op.Works(ir.OnIntegers) || s.IsFloat() && op.Works(ir.OnFloats)
			if op == ir.Where || !applies {
				continue
			}
			name := fmt.Sprint(s, " ", op)
			operands := []*loop.Formula{loop.Read(0, s.Size()), loop.Read(1, s.Size())}[:op.Arity()]
			method := b.check(name, loop.Apply(op, s, operands...), []ir.Scalar{s, s}[:op.Arity()], func(args [][2]int64) [2]int64 {
				return [2]int64{ir.ApplyScalar(op, s, s, args[0][0], args[len(args)-1][0])}
			})
			if op != ir.Div && op != ir.Mod || s.Size() < 8 {
				requireGenerated(t, method, name)
			}
			if op.Arity() == 2 {
				b.checkConstants(op, s)
			}
		}
	}
}

// checkConstants tries an operator with constants for its second operand, which often have code of their own.
func (b *testbed) checkConstants(op ir.Op, s ir.Scalar) {
	constants := []int64{0, sample(b.Rand, s), sample(b.Rand, s)}
	if op == ir.Div || op == ir.Mod || op == ir.Shl || op == ir.Shr {
		_, most := s.IntegerRange()
		constants = append(constants, -1, 1, 3, 7, 8, 60, int64(s.Bits()-1), int64(s.Bits()), int64(most), int64(most/2), int64(most/2+2))
	}
	for _, constant := range constants {
		name := fmt.Sprint(s, " ", op, " ", constant)
		f := loop.Apply(op, s, loop.Read(0, s.Size()), loop.Const(constant, s.Size()))
		method := b.check(name, f, []ir.Scalar{s}, func(args [][2]int64) [2]int64 {
			return [2]int64{ir.ApplyScalar(op, s, s, args[0][0], constant)}
		})
		if s.Wrap(constant) > 0 {
			requireGenerated(b.T, method, name)
		}
	}
}

func TestShiftsByAConstantForEachLane(t *testing.T) {
	const periods = 50
	b := newTestbed(t)
	counts := []int64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 64, -1, 7, 0}
	for _, s := range []ir.Scalar{ir.U8, ir.I8, ir.U16, ir.I16, ir.I32} {
		size := s.Size()
		var values, constants loop.Operand
		for lane, count := range counts {
			values.Lanes = append(values.Lanes, loop.Source{Offset: int32(lane * size)})
			constants.Lanes = append(constants.Lanes, loop.Source{Stream: loop.Constant})
			constants.Constants = append(constants.Constants, loop.Encode(s.Type(), count)...)
		}
		input := b.elements(1, s, periods*len(counts))

		for _, op := range []ir.Op{ir.Shl, ir.Shr} {
			var want []byte
			for i := range periods * len(counts) {
				value := words(unsafe.Pointer(&input[0]), i, size)[0]
				want = append(want, loop.Encode(s.Type(), ir.ApplyScalar(op, s, s, value, counts[i%len(counts)]))...)
			}
			l := loop.Loop{
				Formula: loop.Apply(op, s, loop.Read(0, size), loop.Read(1, size)),
				Period:  len(counts), Operands: map[int]loop.Operand{0: values, 1: constants}, Steps: []int{len(counts) * size},
			}
			for way, run := range ways(l) {
				got := b.arenas[0].Tail(len(want))
				clear(got)
				run(unsafe.Pointer(&got[0]), []unsafe.Pointer{unsafe.Pointer(&input[0])}, periods)
				require.Equal(t, want, got, "%v %v, %s", s, op, way)
			}
		}
	}
}

func TestSelect(t *testing.T) {
	b := newTestbed(t)
	for _, condition := range []ir.Scalar{ir.U8, ir.U16, ir.I64} {
		for _, s := range []ir.Scalar{ir.U8, ir.F16, ir.F32, ir.I64, ir.C128} {
			f := loop.Select(loop.Read(0, condition.Size()), loop.Read(1, s.Size()), loop.Read(2, s.Size()))
			b.check(fmt.Sprint(s, " by ", condition), f, []ir.Scalar{condition, s, s}, func(args [][2]int64) [2]int64 {
				if args[0][0] != 0 {
					return args[1]
				}
				return args[2]
			})
		}
	}
}

func TestMoreValuesThanRegisters(t *testing.T) {
	const count = 20
	// Every product is needed again after the sum of them all.
	sum, mixed := loop.Const(0, 4), loop.Const(0, 4)
	for k := range int64(count) {
		product := loop.Apply(ir.Mul, ir.U32, loop.Read(0, 4), loop.Const(k+2, 4))
		sum = loop.Apply(ir.Add, ir.U32, sum, product)
		mixed = loop.Apply(ir.BitXor, ir.U32, mixed, product)
	}
	method := newTestbed(t).check("products", loop.Apply(ir.Sub, ir.U32, sum, mixed), []ir.Scalar{ir.U32}, func(args [][2]int64) [2]int64 {
		var sum, mixed int64
		for k := range int64(count) {
			sum += args[0][0] * (k + 2)
			mixed ^= args[0][0] * (k + 2)
		}
		return [2]int64{sum - mixed}
	})
	require.Equal(t, "interpreted", method)
}

// randomOperand draws runs, repeats, jumps and constants, in some streams.
func (b *testbed) randomOperand(period, size, streams int) loop.Operand {
	o := loop.Operand{Constants: make([]byte, period*size)}
	source, stride := loop.Source{}, size
	for lane := range period {
		if b.IntN(6) == 0 {
			source = loop.Source{Stream: int32(b.IntN(streams+1) - 1), Offset: int32(b.IntN(60) - 30)}
			stride = size * []int{1, 1, 1, -1, 0, 2, 5}[b.IntN(7)]
		}
		o.Lanes = append(o.Lanes, source)
		o.Constants[lane*size] = byte(b.Uint32())
		source = source.Next(stride)
	}
	return o
}

// TestArrangements runs random periods with each stream's first or last byte at a guard page.
func TestArrangements(t *testing.T) {
	b := newTestbed(t)
	for k := range b.arenas[1] {
		b.arenas[1][k] = byte(b.Uint32())
	}
	streamed := 0
	for range 1500 {
		size := []int{1, 1, 2, 3, 4, 8, 16, 40}[b.IntN(8)]
		l := loop.Loop{Formula: loop.Read(0, size), Period: 1 + b.IntN(1<<b.IntN(7))}
		for range []int{1, 1, 1, 2, 3, 14}[b.IntN(6)] {
			l.Steps = append(l.Steps, []int{l.Bytes(), size, 0, b.IntN(100) - 50}[b.IntN(4)])
		}
		operand := b.randomOperand(l.Period, size, len(l.Steps))
		if l.Period <= 4 && b.IntN(2) == 0 { // Channels that change places.
			for lane := range operand.Lanes {
				operand.Lanes[lane] = loop.Source{Offset: int32(size * b.IntN(l.Period))}
			}
		}
		l.Operands = map[int]loop.Operand{0: operand}
		periods := 1 + b.IntN(min(1<<b.IntN(9), len(b.arenas[0])/4/l.Bytes()))

		starts := make([]int, len(l.Steps))
		for k, reach := range l.Reaches(periods) {
			if reach.Low < reach.High {
				starts[k] = []int{-int(reach.Low), len(b.arenas[1]) - int(reach.High)}[b.IntN(2)]
			}
		}
		var want []byte
		for period := range periods {
			for lane, source := range operand.Lanes {
				element := operand.Constants[lane*size:]
				if source.Stream != loop.Constant {
					element = b.arenas[1][starts[source.Stream]+period*l.Steps[source.Stream]+int(source.Offset):]
				}
				want = append(want, element[:size]...)
			}
		}

		all := ways(l)
		all["shuffles in Go"] = arranger(shuffleInGo, &l, l.Formula)
		all["prefetching"] = Compile(slices.Max(kernel.Available()), l).Fetch
		all["streaming"] = func(dst unsafe.Pointer, streams []unsafe.Pointer, periods int) {
			if k := Compile(slices.Max(kernel.Available()), l); k.Stream(dst, streams, periods) {
				streamed++
			} else {
				k.Run(dst, streams, periods)
			}
		}
		for way, run := range all {
			streams := make([]unsafe.Pointer, len(starts))
			for k, start := range starts {
				streams[k] = unsafe.Add(unsafe.Pointer(&b.arenas[1][0]), start)
			}
			got := []func(int) []byte{b.arenas[0].Head, b.arenas[0].Tail}[b.IntN(2)](len(want))
			clear(got)
			run(unsafe.Pointer(&got[0]), streams, periods)
			require.True(t, bytes.Equal(want, got), "%s: %d periods of %+v", way, periods, l)
		}
	}
	require.Equal(t, slices.Max(kernel.Available()).Generates(), streamed > 0)
}

// shuffleInGo is the definition of a kernel.Shuffle.
func shuffleInGo(dst unsafe.Pointer, dstStep, repeats int, fill *[loop.WindowSize]byte, windows []kernel.Window) {
	for r := range repeats {
		result := *fill
		for _, w := range windows {
			loaded := *(*[loop.WindowSize]byte)(unsafe.Add(w.Src, r*w.Step))
			for k, choice := range w.Control {
				if choice != loop.Unchosen {
					result[k] |= loaded[choice]
				}
			}
		}
		*(*[loop.WindowSize]byte)(unsafe.Add(dst, r*dstStep)) = result
	}
}

func TestGathers(t *testing.T) {
	b := newTestbed(t)
	for range 2000 {
		size, length, elements := 1+b.IntN(9), 1+b.IntN(1+b.IntN(12)), 12+b.IntN(40)
		src, base, inRange := b.elements(1, ir.U8, size*elements), int64(b.IntN(9)-4), b.IntN(2) == 0
		offsets := make([]int64, 1+b.IntN(20))
		want := make([]byte, len(offsets)*length*size)
		for i := range offsets {
			at := int64(b.IntN(elements - length + 1))
			if !inRange && b.IntN(4) == 0 {
				at = []int64{-1, at - 20, at + 20, math.MinInt64, math.MaxInt64 - 20}[b.IntN(5)]
			}
			offsets[i] = at - base
			for k := range length {
				if element := at + int64(k); 0 <= element && element < int64(elements) {
					copy(want[(i*length+k)*size:][:size], src[int(element)*size:])
				}
			}
		}
		for _, set := range kernel.Available() {
			got := b.arenas[0].Tail(len(want))
			clear(got)
			Runs(set, size, length, inRange)(got, src, base, offsets)
			require.Equal(t, want, got)
		}
	}
}

func TestLookups(t *testing.T) {
	b := newTestbed(t)
	for _, s := range slices.DeleteFunc(ir.Scalars(), func(s ir.Scalar) bool { return !s.IsInteger() }) {
		for bytes := 1; bytes <= 32; bytes++ {
			table := Table{Scalar: s, Last: b.Int64N(70), Pitch: bytes + b.IntN(2)*b.IntN(3), Bytes: bytes}
			b.looksUp(kernel.Portable, table, 43)
			table.Rows = []int{b.IntN(100), 0, b.IntN(100)}
			b.looksUp(kernel.Portable, table, 3*(1+b.IntN(20)))
		}
	}
}

func TestLookupsOfBytesByBytes(t *testing.T) {
	b := newTestbed(t)
	for _, set := range kernel.Available() {
		for last := range int64(byteValues) {
			b.looksUp(set, Table{Scalar: ir.U8, Last: last, Pitch: 1, Bytes: 1}, minTranslated-8+b.IntN(4000))
		}
	}
}

// looksUp checks the lookup of a table with n entries, if it has one.
func (b *testbed) looksUp(set kernel.Set, table Table, n int) {
	lookup := table.Lookup(set)
	if lookup == nil {
		return
	}
	rows, s := table.Rows, table.Scalar
	if rows == nil {
		rows = []int{0}
	}
	src, entries := b.elements(1, ir.U8, slices.Max(rows)+int(table.Last)*table.Pitch+table.Bytes), b.elements(2, s, n)
	for i := range b.IntN(2 * n) { // Often the first entries, or all, need no clamp.
		copy(entries[min(i, n)*s.Size():], loop.Encode(s.Type(), b.Int64N(table.Last+1)))
	}
	var want []byte
	for i := range n {
		entry := min(max(s.Wrap(words(unsafe.Pointer(&entries[0]), i, s.Size())[0]), 0), table.Last)
		want = append(want, src[rows[i*len(rows)/n]+int(entry)*table.Pitch:][:table.Bytes]...)
	}
	got := b.arenas[0].Tail(len(want))
	lookup(got, unsafe.Pointer(&src[0]), entries)
	require.Equal(b, want, got, "%v %+v", set, table)
}

func TestRangeTestsFindOneStrayInteger(t *testing.T) {
	b := newTestbed(t)
	for _, set := range kernel.Available() {
		for range 200 {
			size, n, last := 1<<b.IntN(4), 1+b.IntN(1<<b.IntN(14)), b.Int64N(127)
			values := make([]int64, n)
			for i := range values {
				values[i] = b.Int64N(last + 1)
			}
			test, data := NewRangeTest(set, size, last), b.arenas[0].Tail(n*size)
			copy(data, loop.Encode(ir.Type{Size: size}, values...))
			require.True(t, test.Holds(data))
			copy(data[b.IntN(n)*size:], loop.Encode(ir.Type{Size: size}, []int64{-1, last + 1, 1 << (8*size - 1)}[b.IntN(3)]))
			require.False(t, test.Holds(data))
		}
	}
}

// A mapped file that shrinks must give an error, though the code that faults is unknown to the runtime.
func TestAFaultInAKernelIsAnError(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there are no guard pages here")
	}
	b := newTestbed(t)
	double := loop.Apply(ir.Add, ir.U32, loop.Read(0, 4), loop.Read(0, 4))
	for way, run := range ways(loop.Elementwise(double, []int{0}, []int{4})) {
		err := parallel.Serial(t.Context(), 1, func(_, _ int) error {
			run(unsafe.Pointer(&b.arenas[0][0]), []unsafe.Pointer{unsafe.Pointer(&b.arenas[1].Tail(400)[0])}, 200)
			return nil
		})
		require.ErrorAs(t, err, new(*parallel.FaultError), way)
	}
}
