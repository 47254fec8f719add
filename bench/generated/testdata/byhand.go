// The examples as a Go programmer would write them, with sizes that are known only at run time.
// compare.sh builds this beside the generated files.
package main

import (
	"fmt"
	"log"
	"math"
	"math/bits"
	"os"
	"slices"
	"strconv"
	"time"
)

//go:noinline
func bitReversal(out, in []float32) {
	for i := range out {
		out[i] = in[bits.Reverse8(uint8(i))>>4]
	}
}

//go:noinline
func im2col(out, in []float32, n, h, w, c int) {
	for b := range n {
		for y := 0; y < h; y += 2 {
			for x := 0; x < w; x += 2 {
				for row := y - 1; row <= y+1; row++ {
					for col := x - 1; col <= x+1; col++ {
						if row < 0 || row >= h || col < 0 || col >= w {
							clear(out[:c])
						} else {
							copy(out[:c], in[((b*h+row)*w+col)*c:])
						}
						out = out[c:]
					}
				}
			}
		}
	}
}

//go:noinline
func mergeHeads(out, in []float32, heads, tokens, depth int) {
	for t := range tokens {
		for h := range heads {
			copy(out[(t*heads+h)*depth:][:depth], in[(h*tokens+t)*depth:])
		}
	}
}

//go:noinline
func paddedBlocks(out, in []float32, m, n int) {
	k := 0
	for r := 0; r < m; r += 4 {
		for c := 0; c < n; c += 4 {
			for y := r; y < r+4; y++ {
				if y < m && c+4 <= n {
					*(*[4]float32)(out[k:]) = [4]float32(in[y*n+c:])
				} else {
					clear(out[k : k+4])
					if y < m {
						copy(out[k:], in[y*n+c:y*n+n])
					}
				}
				k += 4
			}
		}
	}
}

//go:noinline
func pagedCache(out, pool []float32, table []int32, length, heads, depth, each int) {
	for pages := range slices.Chunk(table, each) {
		for h := range heads {
			for _, page := range pages {
				for slot := range length {
					out = out[copy(out[:depth], pool[((int(page)*length+slot)*heads+h)*depth:]):]
				}
			}
		}
	}
}

//go:noinline
func patches(out, in []float32, rows, columns, c int) {
	for r := range rows {
		for col := range columns {
			for y := range 4 {
				out = out[copy(out[:4*c], in[((4*r+y)*columns+col)*4*c:]):]
			}
		}
	}
}

//go:noinline
func pixelShuffle(out, in []float32, channels, h, w int) {
	for c := range channels {
		for y := range 2 * h {
			even := in[((4*c+y%2*2)*h+y/2)*w:][:w]
			odd := in[((4*c+y%2*2+1)*h+y/2)*w:][:w]
			row := out[(c*2*h+y)*2*w:][:2*w]
			for x := range even {
				row[2*x] = even[x]
				row[2*x+1] = odd[x]
			}
		}
	}
}

//go:noinline
func rope(out, in []float32, heads, pairs, w int) {
	for head := range heads {
		for part := range 2 {
			for pair := range pairs {
				out = out[copy(out[:w], in[((head*pairs+pair)*2+part)*w:]):]
			}
		}
	}
}

//go:noinline
func splitQkv(q, k, v, in []float32, head int) {
	for group := range 2 {
		copy(q[3*group*head:][:3*head], in[5*group*head:])
		copy(k[group*head:][:head], in[(5*group+3)*head:])
		copy(v[group*head:][:head], in[(5*group+4)*head:])
	}
}

//go:noinline
func stftFrames(out, signal, taper []float32) {
	n, length := len(signal), len(taper)
	for start := -length / 2; len(out) > 0; start += 4 {
		frame := out[:length]
		out = out[length:]
		if start >= 0 && start+length <= n {
			for i, sample := range signal[start:][:length] {
				frame[i] = sample * taper[i]
			}
			continue
		}
		for i := range frame {
			at := max(start+i, -start-i)
			frame[i] = signal[min(at, 2*n-2-at)] * taper[i]
		}
	}
}

//go:noinline
func unpackNibbles(out []float32, packed []uint8, scales []float32, bytes int) {
	for r, scale := range scales {
		row := out[2*r*bytes:][:2*bytes]
		for i, b := range packed[r*bytes:][:bytes] {
			row[2*i] = (float32(b&15) - 8) * scale
			row[2*i+1] = (float32(b>>4) - 8) * scale
		}
	}
}

//go:noinline
func windows(out, in []float32, rows, columns, c int) {
	h, w := 4*rows, 4*columns
	for r := range rows {
		for col := range columns {
			for y := range 4 {
				row := (4*r + y + 2) % h
				for x := range 4 {
					out = out[copy(out[:c], in[(row*w+(4*col+x+2)%w)*c:]):]
				}
			}
		}
	}
}

// best returns the least time of a call of each function, in nanoseconds. They take turns, in rounds of
// some calls, so that both meet the same disturbances.
func best(seconds float64, calls int, sides ...func()) []float64 {
	least := slices.Repeat([]float64{math.Inf(1)}, len(sides))
	for begin := time.Now(); time.Since(begin).Seconds() < seconds; {
		for k, run := range sides {
			start := time.Now()
			for range calls {
				run()
			}
			least[k] = min(least[k], float64(time.Since(start))/float64(calls))
		}
	}
	return least
}

func main() {
	seconds, err := strconv.ParseFloat(os.Args[1], 64)
	if err != nil {
		log.Fatal(err)
	}
	in := make([]float32, 1<<17)
	packed := make([]uint8, 1<<16)
	for i := range in {
		in[i] = float32(i)
		packed[i/2] = uint8(i * 37)
	}
	table := make([]int32, 32)
	for i := range table {
		table[i] = int32(i * 7 % 32)
	}

	compare := func(name string, length int, generated func(out []float32) error, byHand func(out []float32)) {
		out := make([]float32, length)
		byHand(out)
		want := slices.Clone(out)
		clear(out)
		if err := generated(out); err != nil || !slices.Equal(out, want) {
			log.Fatalf("%s differs: %v", name, err)
		}
		times := best(seconds, 1+20_000/length, func() { _ = generated(out) }, func() { byHand(out) })
		fmt.Printf("%-15s %9.0f ns %9.0f ns %5.2f\n", name, times[0], times[1], times[0]/times[1])
	}
	type f32s = []float32
	const all = 1 << 17
	compare("bit-reversal", 16, func(o f32s) error { return BitReversal(o, in[:16]) }, func(o f32s) { bitReversal(o, in) })
	compare("im2col", 2*32*32*9*8, func(o f32s) error { return Im2col(o, in[:2*64*64*8], 2, 64, 64, 8) },
		func(o f32s) { im2col(o, in, 2, 64, 64, 8) })
	compare("merge-heads", all, func(o f32s) error { return MergeHeads(o, in, 8, 256, 64) }, func(o f32s) { mergeHeads(o, in, 8, 256, 64) })
	compare("padded-blocks", 352*352, func(o f32s) error { return PaddedBlocks(o, in[:350*349], 350, 349) },
		func(o f32s) { paddedBlocks(o, in, 350, 349) })
	compare("paged-cache", all, func(o f32s) error { return PagedCache(o, in, table, 32, 16, 4, 64, 4, 8) },
		func(o f32s) { pagedCache(o, in, table, 16, 4, 64, 8) })
	compare("patches", 200*200*3, func(o f32s) error { return Patches(o, in[:200*200*3], 50, 50, 3) }, func(o f32s) { patches(o, in, 50, 50, 3) })
	compare("pixel-shuffle", all, func(o f32s) error { return PixelShuffle(o, in, 2, 128, 128) }, func(o f32s) { pixelShuffle(o, in, 2, 128, 128) })
	compare("rope", all, func(o f32s) error { return Rope(o, in, 4, 256) }, func(o f32s) { rope(o, in, 4, 64, 256) })
	const head = 64 * 200
	compare("split-qkv", 10*head, func(o f32s) error { return SplitQkv(o[:6*head], o[6*head:8*head], o[8*head:], in[:10*head], 64, 200) },
		func(o f32s) { splitQkv(o, o[6*head:], o[8*head:], in, head) })
	compare("stft-frames", 2049*64, func(o f32s) error { return StftFrames(o, in[:8192], in[:64], 8192, 64) },
		func(o f32s) { stftFrames(o, in[:8192], in[:64]) })
	compare("unpack-nibbles", all, func(o f32s) error { return UnpackNibbles(o, packed, in[:128], 128, 512) },
		func(o f32s) { unpackNibbles(o, packed, in[:128], 512) })
	compare("windows", all, func(o f32s) error { return Windows(o, in, 16, 16, 32) }, func(o f32s) { windows(o, in, 16, 16, 32) })
}
