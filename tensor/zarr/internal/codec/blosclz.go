package codec

import "errors"

// bloscLZ decodes Blosc's own compressor. Its stream is a list of items, each led by a byte whose
// top three bits are a length L and whose low five are a number N:
//
//	L = 0    N+1 literal bytes follow. The first item is always of this kind, whatever its top bits.
//	L > 0    a copy of L+2 earlier bytes. If L is 7, bytes follow that add to the length, up to the first
//	         that is not 255. Then comes a byte B, and the copy starts 256*N + B + 1 bytes back.
//	         If N and B are all ones, two more bytes, the high one first, add to that distance.
type bloscLZ struct{}

const (
	longCopy    = 7
	farDistance = 31<<8 | 255
)

func (bloscLZ) Decode(to, from []byte, limit int) ([]byte, error) {
	whole, room := extend(to, limit)
	in := cursor{data: from}
	filled := 0
	for len(in.data) > 0 {
		lead := in.next()
		length, number := lead>>5, lead&31
		if length == 0 || filled == 0 {
			literal := in.take(number + 1)
			if len(literal) > limit-filled {
				return nil, errTooLong
			}
			filled += copy(room[filled:], literal)
			continue
		}

		for more := length == longCopy; more && length <= limit; {
			extra := in.next()
			length += extra
			more = extra == 255
		}
		length += 2
		distance := number<<8 | in.next()
		if distance == farDistance {
			distance += in.next() << 8
			distance += in.next()
		}
		start := filled - distance - 1
		switch {
		case start < 0:
			return nil, errors.New("it copies from before its start")
		case length > limit-filled:
			return nil, errTooLong
		}
		// A copy that overlaps itself repeats a pattern, of which each round doubles what is there.
		for end := filled + length; filled < end; {
			filled += copy(room[filled:end], room[start:filled])
		}
	}
	if in.overrun {
		return nil, errTruncated
	}
	return whole[:len(to)+filled], nil
}

// A cursor reads bytes, and remembers if it was asked for more than there are.
type cursor struct {
	data    []byte
	overrun bool
}

func (c *cursor) take(n int) []byte {
	c.overrun = c.overrun || n > len(c.data)
	taken := c.data[:min(n, len(c.data))]
	c.data = c.data[len(taken):]
	return taken
}

func (c *cursor) next() int {
	if taken := c.take(1); len(taken) == 1 {
		return int(taken[0])
	}
	return 0
}
