package x86

// An Op is an instruction with a VEX prefix, as volume 2 of Intel's manual lists it.
type Op struct {
	form      form
	prefix    uint8 // VEX.pp
	table     uint8 // VEX.mmmmm
	code      uint8
	digit     uint8 // the /digit of a shift by a constant
	wide      bool  // VEX.W
	short     bool  // VEX.L is 0: it works on 16 bytes
	immediate bool
}

// A form says which field of the encoding names which operand.
type form uint8

const (
	twoOperands form = iota // reg = vvvv op r/m
	oneOperand              // reg = op r/m
	shift                   // vvvv = r/m op immediate
	extract                 // r/m = op reg
	blend                   // reg = vvvv or r/m, as a third register says
	load                    // reg = memory
	store                   // memory = reg
	fetching                // no operand but memory, and no VEX prefix
)

// The values of VEX.pp.
const (
	noPrefix = iota
	p66
	pF3
	pF2
)

// The values of VEX.mmmmm.
const (
	t0F = 1 + iota
	t0F38
	t0F3A
)

func op(f form, prefix, table, code uint8) *Op {
	return &Op{form: f, prefix: prefix, table: table, code: code, immediate: table == t0F3A}
}

func packed(code uint8) *Op   { return op(twoOperands, p66, t0F, code) }
func packed38(code uint8) *Op { return op(twoOperands, p66, t0F38, code) }
func single(code uint8) *Op   { return op(twoOperands, noPrefix, t0F, code) }
func unary38(code uint8) *Op  { return op(oneOperand, p66, t0F38, code) }

func shiftBy(code, digit uint8) *Op {
	return &Op{form: shift, prefix: p66, table: t0F, code: code, digit: digit, immediate: true}
}

func withW(o *Op) *Op         { o.wide = true; return o }
func withImmediate(o *Op) *Op { o.immediate = true; return o }
func onHalf(o *Op) *Op        { o.short = true; return o }

// A Family is one operation on lanes of several sizes. It is indexed by the size in bytes, and is nil
// where AVX2 has no instruction.
type Family [9]*Op

// Operations on integers.
var (
	Add         = Family{1: packed(0xfc), 2: packed(0xfd), 4: packed(0xfe), 8: packed(0xd4)}
	Sub         = Family{1: packed(0xf8), 2: packed(0xf9), 4: packed(0xfa), 8: packed(0xfb)}
	Mul         = Family{2: packed(0xd5), 4: packed38(0x40)}
	Equal       = Family{1: packed(0x74), 2: packed(0x75), 4: packed(0x76), 8: packed38(0x29)}
	Greater     = Family{1: packed(0x64), 2: packed(0x65), 4: packed(0x66), 8: packed38(0x37)}
	MinSigned   = Family{1: packed38(0x38), 2: packed(0xea), 4: packed38(0x39)}
	MaxSigned   = Family{1: packed38(0x3c), 2: packed(0xee), 4: packed38(0x3d)}
	MinUnsigned = Family{1: packed(0xda), 2: packed38(0x3a), 4: packed38(0x3b)}
	MaxUnsigned = Family{1: packed(0xde), 2: packed38(0x3e), 4: packed38(0x3f)}

	// These shift by the immediate.
	Left        = Family{2: shiftBy(0x71, 6), 4: shiftBy(0x72, 6), 8: shiftBy(0x73, 6)}
	Right       = Family{2: shiftBy(0x71, 2), 4: shiftBy(0x72, 2), 8: shiftBy(0x73, 2)}
	RightSigned = Family{2: shiftBy(0x71, 4), 4: shiftBy(0x72, 4)}
	// These shift each lane by its own count.
	LeftEach  = Family{4: packed38(0x47), 8: withW(packed38(0x47))}
	RightEach = Family{4: packed38(0x45), 8: withW(packed38(0x45))}

	// These are indexed by the size of the source's lanes, then by that of the result's.
	SignExtend = [5]Family{
		1: {2: unary38(0x20), 4: unary38(0x21), 8: unary38(0x22)},
		2: {4: unary38(0x23), 8: unary38(0x24)},
		4: {8: unary38(0x25)},
	}
	ZeroExtend = [5]Family{
		1: {2: unary38(0x30), 4: unary38(0x31), 8: unary38(0x32)},
		2: {4: unary38(0x33), 8: unary38(0x34)},
		4: {8: unary38(0x35)},
	}

	VPMULUDQ = packed(0xf4)
	VPMULHUW = packed(0xe4)
	VPAND    = packed(0xdb)
	VPANDN   = packed(0xdf)
	VPOR     = packed(0xeb)
	VPXOR    = packed(0xef)
)

// Operations on floats.
var (
	FloatAdd     = Family{4: single(0x58), 8: packed(0x58)}
	FloatMul     = Family{4: single(0x59), 8: packed(0x59)}
	FloatSub     = Family{4: single(0x5c), 8: packed(0x5c)}
	FloatMin     = Family{4: single(0x5d), 8: packed(0x5d)}
	FloatDiv     = Family{4: single(0x5e), 8: packed(0x5e)}
	FloatMax     = Family{4: single(0x5f), 8: packed(0x5f)}
	FloatSqrt    = Family{4: op(oneOperand, noPrefix, t0F, 0x51), 8: op(oneOperand, p66, t0F, 0x51)}
	FloatRound   = Family{4: op(oneOperand, p66, t0F3A, 0x08), 8: op(oneOperand, p66, t0F3A, 0x09)}
	FloatCompare = Family{4: withImmediate(single(0xc2)), 8: withImmediate(packed(0xc2))}
	// These convert to and from 32-bit integers.
	Truncate  = Family{4: op(oneOperand, pF3, t0F, 0x5b), 8: op(oneOperand, p66, t0F, 0xe6)}
	FromInt32 = Family{4: op(oneOperand, noPrefix, t0F, 0x5b), 8: op(oneOperand, pF3, t0F, 0xe6)}

	VCVTPS2PD = op(oneOperand, noPrefix, t0F, 0x5a)
	VCVTPD2PS = op(oneOperand, p66, t0F, 0x5a)
	VCVTPH2PS = unary38(0x13)
	VCVTPS2PH = op(extract, p66, t0F3A, 0x1d)
)

// The immediates of FloatCompare.
const (
	IsEqual       = 0
	IsLess        = 1
	IsLessOrEqual = 2
	IsUnordered   = 3
	IsNotEqual    = 4
	IsOrdered     = 7
)

// The immediates of FloatRound and VCVTPS2PH.
const (
	ToNearest = iota
	Downwards
	Upwards
	TowardsZero
)

// Operations that move bytes within and between registers.
var (
	VPSHUFB     = packed38(0x00)
	VPBLENDD    = op(twoOperands, p66, t0F3A, 0x02)
	VPBLENDVB   = op(blend, p66, t0F3A, 0x4c)
	VPERMQ      = withW(op(oneOperand, p66, t0F3A, 0x00))
	VINSERTI128 = op(twoOperands, p66, t0F3A, 0x38)
	// InterleaveLow takes lanes by turns from the low ends of its operands, within each half.
	InterleaveLow = Family{1: packed(0x60), 2: packed(0x61), 4: packed(0x62), 8: packed(0x6c)}
	VEXTRACTI128  = op(extract, p66, t0F3A, 0x39)
)

// Loads and stores, by their size in bytes.
var (
	loads = [VectorSize + 1]*Op{
		1:  op(load, p66, t0F38, 0x78), // VPBROADCASTB
		2:  op(load, p66, t0F38, 0x79), // VPBROADCASTW
		4:  op(load, p66, t0F38, 0x18), // VBROADCASTSS
		8:  op(load, p66, t0F38, 0x19), // VBROADCASTSD
		16: op(load, p66, t0F38, 0x5a), // VBROADCASTI128
		32: op(load, pF3, t0F, 0x6f),   // VMOVDQU
	}
	stores = [VectorSize + 1]*Op{
		1:  onHalf(op(store, p66, t0F3A, 0x14)), // VPEXTRB
		2:  onHalf(op(store, p66, t0F3A, 0x15)), // VPEXTRW
		4:  onHalf(op(store, p66, t0F, 0x7e)),   // VMOVD
		8:  onHalf(op(store, p66, t0F, 0xd6)),   // VMOVQ
		16: onHalf(op(store, pF3, t0F, 0x7f)),   // VMOVDQU
		32: op(store, pF3, t0F, 0x7f),
	}
	streamingStore = op(store, p66, t0F, 0xe7) // VMOVNTDQ
	prefetch       = &Op{form: fetching}
)
