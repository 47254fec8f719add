package codec

import (
	"encoding/binary"
	"fmt"
)

// Shuffle stores the first bytes of all elements, then the second bytes, and so on.
type Shuffle struct {
	Width int `json:"elementsize"`
}

// Spec implements Codec.
func (s *Shuffle) Spec(version int) Spec {
	return Spec{borrowedName("shuffle", version), map[string]any{"elementsize": s.Width}}
}

// Encode implements Codec.
func (s *Shuffle) Encode(to, from []byte) ([]byte, error) { return s.apply(shuffleBytes, to, from) }

// Decode implements Codec.
func (s *Shuffle) Decode(to, from []byte, limit int) ([]byte, error) {
	if len(from) > limit {
		return nil, errTooLong
	}
	return s.apply(unshuffleBytes, to, from)
}

func (s *Shuffle) apply(move func(to, from []byte, width int), to, from []byte) ([]byte, error) {
	width := max(s.Width, 1)
	if len(from)%width != 0 {
		return nil, fmt.Errorf("%d bytes cannot be shuffled as elements of %d", len(from), width)
	}
	whole, room := extend(to, len(from))
	move(room, from, width)
	return whole, nil
}

// shuffleBytes turns elements into planes of one byte of each. What follows the last whole element is copied.
func shuffleBytes(to, from []byte, width int) {
	count := len(from) / width
	for b := 0; b < width && count > 0; b++ {
		plane := to[b*count:][:count]
		for i := range plane {
			plane[i] = from[i*width+b]
		}
	}
	copy(to[count*width:], from[count*width:])
}

// unshuffleBytes undoes shuffleBytes.
func unshuffleBytes(to, from []byte, width int) {
	count := len(from) / width
	b := 0
	for ; b+4 <= width && count > 0; b += 4 { // four planes at once, with one store for each element
		p0, p1, p2, p3 := from[b*count:][:count], from[(b+1)*count:][:count], from[(b+2)*count:][:count], from[(b+3)*count:][:count]
		for i := range p0 {
			binary.LittleEndian.PutUint32(to[i*width+b:], uint32(p0[i])|uint32(p1[i])<<8|uint32(p2[i])<<16|uint32(p3[i])<<24)
		}
	}
	for ; b < width && count > 0; b++ {
		for i, value := range from[b*count:][:count] {
			to[i*width+b] = value
		}
	}
	copy(to[count*width:], from[count*width:])
}

// shuffleBits turns elements into planes of one bit of each, the lowest bit of the first byte first.
// Blosc does that only to a whole number of groups of eight elements, and otherwise copies.
func shuffleBits(to, from []byte, width int) {
	eachBitSquare(to, from, width, func(element, plane, groups int) {
		scatter(to[plane:], groups, transposeBits(collect(from[element:], width)))
	})
}

// unshuffleBits undoes shuffleBits.
func unshuffleBits(to, from []byte, width int) {
	eachBitSquare(to, from, width, func(element, plane, groups int) {
		scatter(to[element:], width, transposeBits(collect(from[plane:], groups)))
	})
}

// eachBitSquare visits each square of eight elements by eight bits, with the place of its first byte
// among the elements and among the planes, and the length of a plane. It copies what is in no square.
func eachBitSquare(to, from []byte, width int, visit func(element, plane, groups int)) {
	count := len(from) / width
	if count%8 != 0 {
		count = 0
	}
	groups := count / 8
	for b := range width {
		for group := range groups {
			visit(8*group*width+b, 8*b*groups+group, groups)
		}
	}
	copy(to[count*width:], from[count*width:])
}

// collect returns eight bytes that lie a stride apart, the first as the lowest.
func collect(from []byte, stride int) (square uint64) {
	for i := range 8 {
		square |= uint64(from[i*stride]) << (8 * i)
	}
	return square
}

// scatter undoes collect.
func scatter(to []byte, stride int, square uint64) {
	for i := range 8 {
		to[i*stride] = byte(square >> (8 * i))
	}
}

// transposeBits moves bit j of byte i to bit i of byte j. It swaps the two off-diagonal quarters of
// each square of side 2, then of side 4, then of side 8; those lie 7, 14 and 28 bits apart.
func transposeBits(square uint64) uint64 {
	swap := func(mask uint64, distance int) {
		differing := (square ^ square>>distance) & mask
		square ^= differing | differing<<distance
	}
	swap(0x00AA00AA00AA00AA, 7)
	swap(0x0000CCCC0000CCCC, 14)
	swap(0x00000000F0F0F0F0, 28)
	return square
}
