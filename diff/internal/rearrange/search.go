package rearrange

import (
	"iter"
	"math/bits"
	"slices"
)

// A Digit is one axis of a reshaped tensor: the part ⌊i/Stride⌋ mod Size of a flat index i.
type Digit struct{ Size, Stride int }

// end is the stride of the digit above d.
func (d Digit) end() int { return d.Size * d.Stride }

// An Order lists digits of the source in the order that the target has them, the fastest first.
type Order []Digit

// Source returns the flat index in the source of one in the target.
func (o Order) Source(target int) int {
	source := 0
	for _, digit := range o {
		source += target % digit.Size * digit.Stride
		target /= digit.Size
	}
	return source
}

// maxTries bounds the digits that each of the two phases of a search may try. Data without
// symmetries needs a few hundred.
const maxTries = 1 << 21

// Orders yields the orders under which every digit keeps its moment (see the package comment). The
// profiles have one length. An order's slice is reused for the next one.
//
// Symmetric data, such as a mask or repeated rows, allows many, and the one with the fewest digits
// explains best. So the first phase allows one digit more in each round. If that takes too long,
// the second goes straight for any order.
func Orders(source, target *Profile) iter.Seq[Order] {
	return func(yield func(Order) bool) {
		s := search{source: source, target: target, yield: yield, matches: map[int][]Digit{}}
		mostDigits := bits.Len(uint(source.length)) - 1 // as each has a size of at least 2
		for count := 0; count <= mostDigits && s.tries < maxTries; count++ {
			s.extend(nil, 1, count, count)
		}
		if s.tries >= maxTries && !s.stopped {
			s.tries = 0
			s.extend(nil, 1, 0, mostDigits)
		}
	}
}

// A search builds orders depth first, from the fastest digit of the target to its slowest.
type search struct {
	source, target *Profile
	yield          func(Order) bool
	matches        map[int][]Digit // the results of matching, by stride in the target
	tries          int
	stopped        bool // the caller wants no more orders
}

// extend yields each completion of an order that has from least to most digits in all. stride is the
// product of the sizes so far, which is the stride in the target of the next digit.
func (s *search) extend(order Order, stride, least, most int) {
	if s.stopped {
		return
	}
	if stride == s.target.length && len(order) >= least {
		s.stopped = !s.yield(order)
	}
	if stride == s.target.length || len(order) == most {
		return
	}
	for _, digit := range s.matching(stride) {
		// The largest digits come first, and the last must be all that is left.
		tooSmall := len(order) == most-1 && stride*digit.Size < s.target.length
		if tooSmall || s.stopped || s.tries >= maxTries {
			return
		}
		s.tries++
		if order.admits(digit) {
			s.extend(append(order, digit), stride*digit.Size, least, most)
		}
	}
}

// admits reports whether a digit can come next. The digits must be those of one reshape, so of any
// two, one ends at a divisor of the other's stride. A digit that continues the last is refused, as
// the two are also tried as one.
func (o Order) admits(next Digit) bool {
	if len(o) > 0 && o[len(o)-1].end() == next.Stride {
		return false
	}
	return !slices.ContainsFunc(o, func(digit Digit) bool {
		return next.Stride%digit.end() != 0 && digit.Stride%next.end() != 0
	})
}

// matching returns the digits of the source that have the moment of the target's digit of the same size
// at a stride, the largest first.
func (s *search) matching(stride int) []Digit {
	digits, known := s.matches[stride]
	if known {
		return digits
	}
	length, divisors := s.source.length, s.source.divisors
	for _, size := range slices.Backward(divisors[1:]) {
		if length/stride%size != 0 {
			continue // The target has no such digit.
		}
		moment := s.target.moment(stride, size)
		for _, from := range divisors {
			if length/size%from == 0 && s.source.moment(from, size) == moment {
				digits = append(digits, Digit{Size: size, Stride: from})
			}
		}
	}
	s.matches[stride] = digits
	return digits
}
