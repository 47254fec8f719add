// The examples as a Go programmer would write them, with sizes that are known only at run time.
// compare.sh builds this beside the generated files.
package main

import (
	"bufio"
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

// most is the length of each buffer.
const most = 1 << 18

var (
	in     = make([]float32, most)
	packed = make([]uint8, most)
	table  = make([]int32, most)
)

// A job writes length elements in two ways.
type job struct {
	length    int
	generated func(out []float32) error
	byHand    func(out []float32)
}

// jobOf returns the job for one line of shapes.txt.
func jobOf(line string) job {
	type f32s = []float32
	var name string
	var a, b, c, d, e int
	_, _ = fmt.Sscan(line, &name, &a, &b, &c, &d, &e) // Most examples have fewer sizes.
	head := a * b
	return map[string]job{
		"bit-reversal": {16,
			func(o f32s) error { return BitReversal(o, in[:16]) },
			func(o f32s) { bitReversal(o, in) }},
		"im2col": {a * ((b + 1) / 2) * ((c + 1) / 2) * 9 * d,
			func(o f32s) error { return Im2col(o, in[:a*b*c*d], a, b, c, d) },
			func(o f32s) { im2col(o, in, a, b, c, d) }},
		"merge-heads": {a * b * c,
			func(o f32s) error { return MergeHeads(o, in[:len(o)], a, b, c) },
			func(o f32s) { mergeHeads(o, in, a, b, c) }},
		"padded-blocks": {(a + 3) / 4 * ((b + 3) / 4) * 16,
			func(o f32s) error { return PaddedBlocks(o, in[:a*b], a, b) },
			func(o f32s) { paddedBlocks(o, in, a, b) }},
		"paged-cache": {a * b * c * d * e,
			func(o f32s) error { return PagedCache(o, in[:32*a*b*c], table[:d*e], 32, a, b, c, d, e) },
			func(o f32s) { pagedCache(o, in, table[:d*e], a, b, c, e) }},
		"patches": {16 * a * b * c,
			func(o f32s) error { return Patches(o, in[:len(o)], a, b, c) },
			func(o f32s) { patches(o, in, a, b, c) }},
		"pixel-shuffle": {4 * a * b * c,
			func(o f32s) error { return PixelShuffle(o, in[:len(o)], a, b, c) },
			func(o f32s) { pixelShuffle(o, in, a, b, c) }},
		"rope": {128 * a * b,
			func(o f32s) error { return Rope(o, in[:len(o)], a, b) },
			func(o f32s) { rope(o, in, a, 64, b) }},
		"split-qkv": {10 * head,
			func(o f32s) error { return SplitQkv(o[:6*head], o[6*head:8*head], o[8*head:], in[:len(o)], a, b) },
			func(o f32s) { splitQkv(o, o[6*head:], o[8*head:], in, head) }},
		"stft-frames": {((a-b%2)/4 + 1) * b,
			func(o f32s) error { return StftFrames(o, in[:a], in[:b], a, b) },
			func(o f32s) { stftFrames(o, in[:a], in[:b]) }},
		"unpack-nibbles": {2 * a * b,
			func(o f32s) error { return UnpackNibbles(o, packed[:a*b], in[:a], a, b) },
			func(o f32s) { unpackNibbles(o, packed, in[:a], b) }},
		"windows": {16 * a * b * c,
			func(o f32s) error { return Windows(o, in[:len(o)], a, b, c) },
			func(o f32s) { windows(o, in, a, b, c) }},
	}[name]
}

func main() {
	seconds, err := strconv.ParseFloat(os.Args[1], 64)
	if err != nil {
		log.Fatal(err)
	}
	for i := range most {
		in[i] = float32(i)
		packed[i] = uint8(i * 37)
		table[i] = int32(i * 7 % 32)
	}

	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		j := jobOf(lines.Text())
		out := make([]float32, j.length)
		j.byHand(out)
		want := slices.Clone(out)
		clear(out)
		if err := j.generated(out); err != nil || !slices.Equal(out, want) {
			log.Fatalf("%s differs: %v", lines.Text(), err)
		}
		times := best(seconds, 1+20_000/j.length, func() { _ = j.generated(out) }, func() { j.byHand(out) })
		fmt.Printf("%-32s %9.0f ns %9.0f ns %5.2f\n", lines.Text(), times[0], times[1], times[0]/times[1])
	}
}
