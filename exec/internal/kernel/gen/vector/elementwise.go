package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/mmcloughlin/avo/operand"
)

// A scalar is an element type, named as in package ir.
type scalar struct {
	name   string
	size   int
	signed bool // set only for integers
}

var (
	i8, i16, i32, i64 = scalar{"I8", 1, true}, scalar{"I16", 2, true}, scalar{"I32", 4, true}, scalar{"I64", 8, true}
	u8, u16, u32, u64 = scalar{"U8", 1, false}, scalar{"U16", 2, false}, scalar{"U32", 4, false}, scalar{"U64", 8, false}
	f16, bf16         = scalar{"F16", 2, false}, scalar{"BF16", 2, false}
	f32, f64          = scalar{"F32", 4, false}, scalar{"F64", 8, false}

	// The signed and the unsigned type of each size.
	integers = [][2]scalar{{i8, u8}, {i16, u16}, {i32, u32}, {i64, u64}}
	// The types that convert to and from f32 in 4-byte lanes.
	floatPartners = []scalar{i8, u8, i16, u16, i32, f16, bf16, f32}
)

func operation(fn string, from, to scalar) string {
	return fmt.Sprintf("operation{%s, ir.%s, ir.%s}", fn, from.name, to.name)
}

// arithmetic describes a loop that serves fn on each of types.
func arithmetic(fn string, arity, lane int, body func(args []vec) vec, types ...scalar) loop {
	s := types[len(types)-1]
	l := loop{name: strings.ToLower(fn) + s.name, fn: fn, arity: arity, from: s, to: s, lane: lane, body: body}
	for _, s := range types {
		l.operations = append(l.operations, operation("ir."+fn, s, s))
	}
	return l
}

// cast describes a loop that serves the casts from each of sources to each of targets.
func cast(sources, targets []scalar, body func(vec) vec) loop {
	from, to := sources[len(sources)-1], targets[len(targets)-1]
	l := loop{name: "cast" + from.name + "To" + to.name, arity: 1, from: from, to: to, lane: max(from.size, to.size)}
	l.body = func(args []vec) vec { return body(args[0]) }
	for _, from := range sources {
		for _, to := range targets {
			l.operations = append(l.operations, operation("ir.Cast", from, to))
		}
	}
	return l
}

func (m machine) loops() []loop {
	var loops []loop
	for _, pair := range integers {
		loops = append(loops, m.signless(pair)...)
		loops = append(loops, m.ordered(pair[0])...)
		loops = append(loops, m.ordered(pair[1])...)
	}
	loops = append(loops, m.floating(f32, uint64(math.Float32bits(1)))...)
	loops = append(loops, m.floating(f64, math.Float64bits(1))...)
	return append(loops, m.casts()...)
}

// binary returns the body that is one instruction.
func (m machine) binary(opcode string) func([]vec) vec {
	return func(v []vec) vec { return m.op(opcode, v[1], v[0]) }
}

// truth returns yes in the lanes of k, and no in the others.
func (m machine) truth(lane int, k mask, yes, no uint64) vec {
	return m.blend(lane, k, m.constant(lane, yes), m.constant(lane, no))
}

// signless returns the integer loops that are the same for both types of a size.
func (m machine) signless(pair [2]scalar) []loop {
	size, both := pair[0].size, pair[:]
	shiftLane := max(size, 4)
	loops := []loop{
		arithmetic("Add", 2, size, m.binary("VPADD"+suffix[size]), both...),
		arithmetic("Sub", 2, size, m.binary("VPSUB"+suffix[size]), both...),
		arithmetic("Mul", 2, max(size, 2), func(v []vec) vec { return m.multiply(max(size, 2), v[0], v[1]) }, both...),
		arithmetic("BitAnd", 2, size, m.binary("VANDPS"), both...),
		arithmetic("BitOr", 2, size, m.binary("VORPS"), both...),
		arithmetic("BitXor", 2, size, m.binary("VXORPS"), both...),
		arithmetic("Shl", 2, shiftLane, m.binary("VPSLLV"+suffix[shiftLane]), both...),
		arithmetic("Eq", 2, size, func(v []vec) vec { return m.truth(size, m.equal(size, v[0], v[1]), 1, 0) }, both...),
		arithmetic("Ne", 2, size, func(v []vec) vec { return m.truth(size, m.equal(size, v[0], v[1]), 0, 1) }, both...),
		arithmetic("Where", 3, size, func(v []vec) vec {
			return m.blend(size, m.equal(size, v[0], m.constant(size, 0)), v[2], v[1])
		}, pair[1]),
	}
	if size == 1 {
		return loops
	}
	swap := arithmetic("Swap", 1, size, func(v []vec) vec {
		return m.shuffle(v[0], func(i int) int { return i ^ (size - 1) })
	}, pair[1])
	swap.operations = []string{operation("swap", pair[1], pair[1])}
	return append(loops, swap)
}

func (m machine) multiply(lane int, a, b vec) vec {
	if lane < 8 || m == avx512 {
		return m.op("VPMULL"+suffix[lane], b, a)
	}
	high := func(v vec) vec { return m.op("VPSRLQ", operand.Imm(32), v) }
	cross := m.op("VPADDQ", m.op("VPMULUDQ", high(a), b), m.op("VPMULUDQ", a, high(b)))
	return m.op("VPADDQ", m.op("VPMULUDQ", a, b), m.op("VPSLLQ", operand.Imm(32), cross))
}

// ordered returns the integer loops that depend on the sign.
func (m machine) ordered(s scalar) []loop {
	kind := map[bool]string{true: "S", false: "U"}[s.signed] + suffix[s.size]
	least, greatest := m.binary("VPMIN"+kind), m.binary("VPMAX"+kind)
	shiftLane := max(s.size, 4)
	shift := m.binary(map[bool]string{true: "VPSRAV", false: "VPSRLV"}[s.signed] + suffix[shiftLane])
	if m == avx2 && s.size == 8 {
		least = func(v []vec) vec { return m.blend(8, m.less(s, v[0], v[1]), v[0], v[1]) }
		greatest = func(v []vec) vec { return m.blend(8, m.less(s, v[0], v[1]), v[1], v[0]) }
	}
	if m == avx2 && s == i64 {
		shift = func(v []vec) vec { // For a negative a, a>>n is ^(^a>>n).
			negative := m.less(s, v[0], m.constant(8, 0))
			return m.op("VXORPS", negative, m.op("VPSRLVQ", v[1], m.op("VXORPS", negative, v[0])))
		}
	}
	return []loop{
		arithmetic("Min", 2, s.size, least, s),
		arithmetic("Max", 2, s.size, greatest, s),
		arithmetic("Shr", 2, shiftLane, shift, s),
		arithmetic("Lt", 2, s.size, func(v []vec) vec { return m.truth(s.size, m.less(s, v[0], v[1]), 1, 0) }, s),
		arithmetic("Le", 2, s.size, func(v []vec) vec { return m.truth(s.size, m.less(s, v[1], v[0]), 0, 1) }, s),
	}
}

// floatOperators is how many of the floating loops come before the comparisons.
const floatOperators = 7

// floating returns the arithmetic of a float type, in which one is the bits of 1.
func (m machine) floating(s scalar, one uint64) []loop {
	packed := floatSuffix[s.size]
	// VMIN and VMAX give the second operand if either is a NaN.
	passingNaN := func(opcode string) func([]vec) vec {
		return func(v []vec) vec { return m.blend(s.size, m.isNaN(s.size, v[0]), v[0], m.binary(opcode+packed)(v)) }
	}
	loops := []loop{
		arithmetic("Add", 2, s.size, m.binary("VADD"+packed), s),
		arithmetic("Sub", 2, s.size, m.binary("VSUB"+packed), s),
		arithmetic("Mul", 2, s.size, m.binary("VMUL"+packed), s),
		arithmetic("Ratio", 2, s.size, m.binary("VDIV"+packed), s),
		arithmetic("Sqrt", 1, s.size, func(v []vec) vec { return m.op("VSQRT"+packed, v[0]) }, s),
		arithmetic("Min", 2, s.size, passingNaN("VMIN"), s),
		arithmetic("Max", 2, s.size, passingNaN("VMAX"), s),
	}
	for _, fn := range []string{"Eq", "Ne", "Lt", "Le"} {
		loops = append(loops, arithmetic(fn, 2, s.size, func(v []vec) vec {
			return m.truth(s.size, m.compare(fn, s.size, v[0], v[1]), one, 0)
		}, s))
	}
	return loops
}

func (m machine) casts() []loop {
	one := func(s scalar) []scalar { return []scalar{s} }
	same := func(v vec) vec { return v } // Loading and storing do the work.
	loops := []loop{cast(one(f64), one(f32), same), cast(one(f32), one(f64), same)}
	for i, narrow := range integers {
		for _, wide := range integers[i+1:] {
			loops = append(loops, cast(narrow[:1], wide[:], same), cast(narrow[1:], wide[:], same), cast(wide[:], narrow[:], same))
		}
	}
	for _, s := range floatPartners {
		if s != f32 {
			loops = append(loops,
				cast(one(s), one(f32), func(v vec) vec { return m.toFloat(s, v) }),
				cast(one(f32), one(s), func(v vec) vec { return m.fromFloat(s, v) }))
		}
	}
	return loops
}

// toFloat turns elements of s, as load leaves them, into f32s.
func (m machine) toFloat(s scalar, v vec) vec {
	switch s {
	case f16, f32:
		return v
	case bf16:
		v = m.op("VPSLLD", operand.Imm(16), v)
		return m.blend(4, m.isNaN(4, v), m.op("VORPS", m.constant(4, 1<<22), v), v)
	}
	return m.op("VCVTDQ2PS", v)
}

// fromFloat turns f32s into elements of s, as store takes them.
func (m machine) fromFloat(s scalar, v vec) vec {
	switch s {
	case f16, f32:
		return v
	case bf16:
		return m.toBF16(v)
	}
	return m.saturate(s, v)
}

// toBF16 rounds to nearest even by adding just under half a unit, and one more to an odd value.
func (m machine) toBF16(v vec) vec {
	odd := m.op("VANDPS", m.constant(4, 1), m.op("VPSRLD", operand.Imm(16), v))
	rounded := m.op("VPADDD", odd, m.op("VPADDD", m.constant(4, 0x7fff), v))
	nan := m.op("VORPS", m.constant(4, 0x7fc00000), m.op("VANDPS", m.constant(4, 1<<31), v))
	return m.op("VPSRLD", operand.Imm(16), m.blend(4, m.isNaN(4, v), nan, rounded))
}

// saturate truncates f32s to the nearest integers of s, and NaN to 0.
func (m machine) saturate(s scalar, v vec) vec {
	float := func(x int) vec { return m.constant(4, uint64(math.Float32bits(float32(x)))) }
	v = m.blend(4, m.isNaN(4, v), float(0), v)
	if s == i32 { // The conversion gives the least integer for every value out of range.
		return m.blend(4, m.compare("Le", 4, float(1<<31), v), m.constant(4, math.MaxInt32), m.op("VCVTTPS2DQ", v))
	}
	least := 0
	if s.signed {
		least = -1 << (8*s.size - 1)
	}
	return m.op("VCVTTPS2DQ", m.op("VMINPS", float(least+1<<(8*s.size)-1), m.op("VMAXPS", float(least), v)))
}
