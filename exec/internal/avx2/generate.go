// Package avx2 turns a loop into machine code. Each operand is loaded and shuffled into a register,
// the formula is computed there, and the result is stored: the data passes through the core once.
//
// A register holds as many lanes as the widest element of the formula allows. Narrower elements are
// packed at its low end, and the rest of it holds junk.
package avx2

import (
	"math/bits"

	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/exec/internal/x86"
	"github.com/tlc/tlc/ir"
)

const (
	// minUnrolled is how many registers a turn should store, so that the loop's own cost is small.
	minUnrolled = 2
	// maxUnrolled is how many it may store in order to end on a whole register.
	maxUnrolled = 16
	// lookahead is how many bytes a streaming loop writes between a prefetch and its load.
	lookahead = 2048
)

// A Program is the code of a loop.
type Program struct {
	x86.Code
	// Factor is the number of periods in a turn.
	Factor int
}

// A generator writes the bodies of one loop.
type generator struct {
	*loop.Loop
	*x86.Body
	mode   loop.Mode
	failed bool // an operation has no code, so the bodies mean nothing

	order   []*loop.Formula // arguments first
	size    int             // of a lane of the result. A loop that only moves has lanes of one byte.
	most    int             // lanes in a register
	lanes   int             // in the registers of this body
	first   int             // the lane at which the current register starts
	values  map[*loop.Formula]x86.Value
	masks   map[*loop.Formula]x86.Value // of comparisons
	reaches []loop.Reach
	piece   loop.Piece
	windows []loop.Window

	ahead      int                  // the periods between a prefetch and its load
	prefetched map[loop.Source]bool // the lines that a turn requests
}

// Generate returns the code of a loop, or false if AVX2 lacks an operation or the registers for it.
//
// The target of code that streams must be a multiple of [x86.VectorSize], and its count of periods a
// multiple of the Factor.
func Generate(l *loop.Loop, mode loop.Mode) (Program, bool) {
	g := &generator{Loop: l, mode: mode, size: 1, most: x86.VectorSize}
	l.Formula.Walk(func(f *loop.Formula) { g.order = append(g.order, f) })
	if !l.Formula.IsOperand() {
		g.size = l.Formula.Size
		g.values = make(map[*loop.Formula]x86.Value, len(g.order))
		g.masks = map[*loop.Formula]x86.Value{}
		for _, f := range g.order {
			if f.Size > x86.VectorSize/2 || bits.OnesCount(uint(f.Size)) != 1 {
				return Program{}, false
			}
			g.most = min(g.most, x86.VectorSize/f.Size)
		}
	}

	factor := g.unrolling()
	if mode.Has(loop.Streaming) && factor*l.Bytes()%x86.VectorSize != 0 {
		return Program{}, false
	}
	pool := new(x86.Pool)
	assembly := x86.Loop{Unrolled: g.body(pool, factor), Factor: factor, TargetStep: l.Bytes(), SourceSteps: l.Steps}
	if factor > 1 && !mode.Has(loop.Streaming) {
		g.mode = loop.InCache
		assembly.Single = g.body(pool, 1)
	}
	if g.failed {
		return Program{}, false
	}
	code, ok := assembly.Assemble()
	return Program{code, factor}, ok
}

// unrolling returns the periods in a turn. If few enough do, they end on a whole register.
func (g *generator) unrolling() int {
	for _, step := range g.Steps {
		if max(step, -step) > loop.MaxOffset/(maxUnrolled*x86.VectorSize) {
			return 1
		}
	}
	period := g.Bytes() / g.size
	lanes := g.most
	most := maxUnrolled * g.most
	if g.mode.Has(loop.Streaming) {
		lanes = x86.VectorSize / g.size
		most = machine.Tuning.Period / g.size
	}
	whole := lanes / int(ir.GCD(int64(period), int64(lanes)))
	if whole*period > most {
		return ints.CeilDiv(maxUnrolled/2*lanes, period)
	}
	return whole * ints.CeilDiv(minUnrolled*lanes, whole*period)
}

// body returns the code of some periods. If they do not fill the last register, it is moved back to
// overlap the one before. So every store writes only bytes of the result.
func (g *generator) body(pool *x86.Pool, periods int) *x86.Body {
	g.Body = &x86.Body{Pool: pool}
	g.reaches = g.Reaches(periods)
	g.prefetched = nil
	g.ahead = periods * ints.CeilDiv(lookahead, periods*g.Bytes())
	total := periods * g.Bytes() / g.size
	g.lanes = min(g.most, 1<<(bits.Len(uint(total))-1))
	stored := g.lanes
	if g.mode.Has(loop.Streaming) {
		stored = x86.VectorSize / g.size
	}
	for lane := 0; lane < total && !g.failed; lane += stored {
		first := min(lane, total-stored)
		to := x86.Address{Pointer: x86.Target, Offset: int32(first * g.size)}
		if g.mode.Has(loop.Streaming) {
			g.Stream(to, g.joined(first, stored))
		} else {
			g.Store(to, stored*g.size, g.result(first))
		}
	}
	return g.Body
}

// joined returns a register with some lanes of the result, which may be those of several registers.
func (g *generator) joined(first, lanes int) x86.Value {
	if lanes == g.lanes {
		return g.result(first)
	}
	half := lanes / 2
	low := g.joined(first, half)
	high := g.joined(first+half, half)
	if half*g.size == loop.WindowSize {
		return g.With(x86.VINSERTI128, 1, low, high)
	}
	return g.Do(x86.InterleaveLow[half*g.size], low, high)
}

// result returns the register of the result that starts at a lane.
func (g *generator) result(first int) x86.Value {
	g.first = first
	if f := g.Formula; f.IsOperand() {
		return g.operand(f, g.first, g.lanes)
	}
	clear(g.values)
	clear(g.masks)
	return g.value(g.Formula)
}

func (g *generator) value(f *loop.Formula) x86.Value {
	v, known := g.values[f]
	if !known {
		v = g.compute(f)
		g.values[f] = v
	}
	return v
}

// number is value, for a use to which it makes no difference whether a NaN is quiet.
func (g *generator) number(f *loop.Formula) x86.Value {
	switch {
	case f.Kind == loop.KindCast && f.From == ir.BF16 && f.To == ir.F32:
		return g.extendBF16(g.value(f.Args[0]))
	case isClamp(f):
		return g.words(f.Size).clamp(f, g.number(f.Args[0]))
	}
	return g.value(f)
}

func (g *generator) compute(f *loop.Formula) x86.Value {
	w := g.words(f.Size)
	switch f.Kind {
	case loop.KindOperand:
		return g.operand(f, g.first*f.Size, g.lanes*f.Size)
	case loop.KindConstant:
		if f.Size > 8 {
			return g.Constant(x86.Vector{})
		}
		return w.splat(f.Bits)
	case loop.KindCompare:
		return g.and(g.mask(f), w.splat(1))
	case loop.KindCast:
		return g.castOf(f)
	case loop.KindSelect:
		return g.choose(f)
	case loop.KindSwap:
		flip := f.From.Size() - 1
		return g.shuffle(g.value(f.Args[0]), func(k int) int { return k%loop.WindowSize ^ flip })
	}
	if f.From.IsFloat() {
		return w.applyToFloats(f)
	}
	return w.applyToIntegers(f)
}

func (g *generator) castOf(f *loop.Formula) x86.Value {
	if f.From == ir.F32 {
		return g.cast(g.number(f.Args[0]), f.From, f.To)
	}
	return g.cast(g.value(f.Args[0]), f.From, f.To)
}

// mask returns all ones in the lanes where a comparison holds, and zeros in the others.
func (g *generator) mask(f *loop.Formula) x86.Value {
	v, known := g.masks[f]
	if !known {
		v = g.words(f.Size).compare(f.Func, f.From, g.value(f.Args[0]), g.value(f.Args[1]))
		g.masks[f] = v
	}
	return v
}

// fail notes that the loop has no code, and returns a value to go on with.
func (g *generator) fail() x86.Value {
	g.failed = true
	return g.Constant(x86.Vector{})
}
