//go:build !purego

package neon

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/testkit/guard"
	"github.com/tlc/tlc/ir"
)

func at(buffer []byte, offset int) unsafe.Pointer { return unsafe.Pointer(&buffer[offset]) }

// besideGuards calls test twice, with a function that gives random bytes: first such as start just
// after a guard page, and then such as end just before one.
func besideGuards(t *testing.T, test func(random *rand.Rand, guarded func(n int) []byte)) {
	source := rand.NewChaCha8([32]byte{})
	for _, side := range []func(guard.Arena, int) []byte{guard.Arena.Head, guard.Arena.Tail} {
		test(rand.New(source), func(n int) []byte {
			buffer := side(guard.New(t, n), n)
			_, _ = source.Read(buffer)
			return buffer
		})
	}
}

func TestStripsTranspose(t *testing.T) {
	besideGuards(t, func(random *rand.Rand, guarded func(int) []byte) {
		for _, strip := range Strips {
			for width := strip.Width; width <= 3*strip.Width+1; width++ {
				size := strip.Size
				src := guarded(8 * size * width)
				dst := guarded(8 * size * width)
				cols := spread(random.Perm(width), 8*size)
				rows := [8]int(spread(random.Perm(8), size*width))
				want := make([]byte, len(dst))
				for i, col := range cols {
					for k, row := range rows {
						copy(want[row+i*size:][:size], src[col+k*size:])
					}
				}
				strip.Run(at(dst, 0), at(src, 0), &rows, cols)
				require.Equal(t, want, dst, "size %d, width %d", size, width)
			}
		}
	})
}

func spread(positions []int, stride int) []int {
	for k := range positions {
		positions[k] *= stride
	}
	return positions
}

func TestShuffleJoinsItsWindows(t *testing.T) {
	besideGuards(t, func(random *rand.Rand, guarded func(int) []byte) {
		for trial := range 17 * 6 {
			repeats := 1 + random.IntN(5)
			// walk returns a buffer that 16 bytes just cross in the repeats, their step, and their start.
			walk := func() (buffer []byte, step, start int) {
				step = random.IntN(41) - 20
				return guarded(16 + (repeats-1)*max(step, -step)), step, (repeats - 1) * max(-step, 0)
			}
			fill := [16]byte(guarded(16))
			results := slices.Repeat([][16]byte{fill}, repeats)
			windows := make([]Window, trial%17)
			for w := range windows {
				src, step, start := walk()
				windows[w] = Window{Src: at(src, start), Step: step}
				for k := range 16 {
					windows[w].Control[k] = 0x80
					if random.IntN(len(windows)+1) > 0 {
						continue
					}
					from := random.IntN(16)
					windows[w].Control[k] = byte(from)
					for r := range results {
						results[r][k] |= src[start+r*step+from]
					}
				}
			}
			dst, step, start := walk()
			want := slices.Clone(dst)
			for r := range results {
				copy(want[start+r*step:], results[r][:])
			}
			Shuffle(at(dst, start), step, repeats, &fill, windows)
			require.Equal(t, want, dst, "%d windows", len(windows))
		}
	})
}

// samples returns every 16-bit pattern at the top of an element, with low bits around a tie, and the
// numbers at which casts saturate.
func samples(s ir.Scalar, random *rand.Rand) (elements []int64) {
	lowBits := max(s.Bits()-16, 0)
	half := int64(1) << lowBits >> 1
	for top := range int64(1 << 16) {
		low := []int64{0, half, half + 1, half - 1, random.Int64()}[random.IntN(5)]
		elements = append(elements, top<<lowBits|low&(1<<lowBits-1))
	}
	for power := range 66 {
		for _, offset := range []float64{-1, -0.5, 0, 1} {
			x := math.Ldexp(1, power) + offset
			for _, signed := range []float64{x, -x} {
				elements = append(elements, ir.ApplyScalar(ir.Cast, ir.F64, s, int64(math.Float64bits(signed))))
			}
		}
	}
	return elements
}

func TestCastsAgreeWithTheDefinition(t *testing.T) {
	besideGuards(t, func(random *rand.Rand, guarded func(int) []byte) {
		for _, cast := range Casts {
			elements := samples(cast.From, random)
			src := guarded(len(elements) * cast.From.Size())
			dst := guarded(len(elements) * cast.To.Size())
			var word [8]byte
			for k, element := range elements {
				binary.LittleEndian.PutUint64(word[:], uint64(element))
				copy(src[k*cast.From.Size():][:cast.From.Size()], word[:])
			}
			cast.Run(at(dst, 0), at(src, 0), len(elements))
			for k, element := range elements {
				copy(word[:], dst[k*cast.To.Size():])
				got := cast.To.Wrap(int64(binary.LittleEndian.Uint64(word[:])))
				if want := ir.ApplyScalar(ir.Cast, cast.From, cast.To, element); got != want {
					require.Failf(t, "wrong cast", "%v %#x to %v gives %#x, not %#x", cast.From, element, cast.To, got, want)
				}
			}
		}
	})
}
