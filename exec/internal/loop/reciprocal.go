package loop

import "math/bits"

// Reciprocal returns m and shift such that x/d = x*m >> shift for every 0 <= x < 1<<width. It needs
// 1 <= d <= 1<<width and width <= 64. m has at most width+1 bits, of which the low 64 are returned.
//
// Let l = ⌈log₂ d⌉, shift = width + l and m = ⌈2^shift / d⌉, so that m*d = 2^shift + e with
// 0 <= e < d <= 2^l. Then
//
//	x*m / 2^shift = x/d + x*e / (d * 2^shift),
//
// and the last term is less than 2^width * 2^l / (d * 2^shift) = 1/d. The fraction of x/d is at most
// (d-1)/d, so the sum has the same integer part. Since 2^(l-1) < d <= 2^width, m < 2^(width+1).
func Reciprocal(d int64, width int) (m uint64, shift int) {
	shift = width + bits.Len64(uint64(d-1))
	var high, low uint64
	if shift < 64 {
		low = 1 << shift
	} else {
		high = 1 << (shift - 64) % uint64(d) // The whole multiples of d give the bit that is dropped.
	}
	m, remainder := bits.Div64(high, low, uint64(d))
	return m + min(remainder, 1), shift
}
