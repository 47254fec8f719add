package avx2

import (
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/exec/internal/x86"
)

// A byte shuffle stays within each half of a register. These are the bytes of the halves.
const (
	lowHalf  loop.ByteSet = 0x0000ffff
	highHalf loop.ByteSet = 0xffff0000
	// highWords is the immediate of VPBLENDD that takes the high half from the second operand.
	highWords = 0xf0
)

// operand returns a register with n bytes of an operand, from the byte first on. It is the OR of
// the constant bytes and of some shuffled loads, each of which gives zeros where it has nothing.
func (g *generator) operand(f *loop.Formula, first, n int) x86.Value {
	p := &g.piece
	g.Piece(p, g.Operands[f.Number], f.Size, first, n)
	if p.IsRun(n) {
		return g.load(p.Sources[0], n)
	}

	var sum x86.Value
	include := func(v x86.Value) {
		if sum == 0 {
			sum = v
		} else {
			sum = g.or(sum, v)
		}
	}

	// One load can put the same window in both halves. Separate windows cost more each, but may be fewer.
	g.windows = p.Cover(g.windows[:0], p.Read, g.reaches)
	shared := len(g.windows)
	g.windows = p.Cover(g.windows, p.Read&lowHalf, g.reaches)
	lows := len(g.windows)
	g.windows = p.Cover(g.windows, p.Read&highHalf, g.reaches)
	low, high := g.windows[shared:lows], g.windows[lows:]
	if pairs := min(len(low), len(high)); shared <= max(len(low), len(high))+pairs/2 {
		for _, w := range g.windows[:shared] {
			include(g.pick(g.load(w.Source, w.Size), n, w))
		}
	} else {
		for k := range pairs {
			include(g.pickFromPair(low[k], high[k]))
		}
		for _, w := range append(low[pairs:len(low):len(low)], high[pairs:]...) {
			include(g.pick(g.load(w.Source, w.Size), n, w))
		}
	}

	if sum == 0 || p.Constants != (x86.Vector{}) {
		include(g.Constant(p.Constants))
	}
	return sum
}

func (g *generator) load(from loop.Source, bytes int) x86.Value {
	if g.mode.Has(loop.Prefetching) {
		g.prefetch(from)
	}
	return g.Load(x86.Address{Pointer: from.Stream, Offset: from.Offset}, bytes)
}

// prefetch requests what a load will read some turns later, unless the turn requests that line already.
func (g *generator) prefetch(from loop.Source) {
	line := loop.Source{Stream: from.Stream, Offset: from.Offset &^ (machine.Line - 1)}
	if step := g.Steps[from.Stream]; step != 0 && !g.prefetched[line] {
		if g.prefetched == nil {
			g.prefetched = map[loop.Source]bool{}
		}
		g.prefetched[line] = true
		g.Prefetch(x86.Address{Pointer: line.Stream, Offset: line.Offset + int32(g.ahead*step)})
	}
}

// pickFromPair loads a window into each half, and picks their bytes. If the windows can slide
// until one follows the other, they are a single load.
func (g *generator) pickFromPair(low, high loop.Window) x86.Value {
	gap := int(high.Offset-low.Offset) - loop.WindowSize
	if low.Stream != high.Stream || low.Size != loop.WindowSize || gap > high.Slack || -gap > low.Slack {
		both := g.With(x86.VPBLENDD, highWords, g.load(low.Source, low.Size), g.load(high.Source, high.Size))
		return g.pick(both, x86.VectorSize, low, high)
	}
	low.Source = low.Next(min(gap, 0))
	high.Source = low.Next(loop.WindowSize)
	return g.pick(g.load(low.Source, x86.VectorSize), x86.VectorSize, low, high)
}

// pick moves the bytes that some windows supply to their places, unless the first n are there already.
func (g *generator) pick(loaded x86.Value, n int, windows ...loop.Window) x86.Value {
	control := nothingChosen
	for _, w := range windows {
		w.Control(control[:], &g.piece)
	}
	for k := range n {
		if w := windows[k/loop.WindowSize%len(windows)]; int(control[k]) != k%w.Size {
			return g.Do(x86.VPSHUFB, loaded, g.Constant(control))
		}
	}
	return loaded
}

var nothingChosen = vectorOf(func(int) int { return loop.Unchosen })

// vectorOf returns the vector whose byte k is the low byte of entry(k).
func vectorOf(entry func(k int) int) (v x86.Vector) {
	for k := range v {
		v[k] = byte(entry(k))
	}
	return v
}

// shuffle returns the register whose byte k is byte from(k) of the same half of v.
func (g *generator) shuffle(v x86.Value, from func(k int) int) x86.Value {
	return g.Do(x86.VPSHUFB, v, g.Constant(vectorOf(from)))
}
