package strided

// maxLoops bounds the loops of a nest: all but two turn at least twice, and their product is an int.
const maxLoops = 64

// A cursor is a position in some loops, of which the first is the innermost.
type cursor struct {
	index    [maxLoops]int
	dst, src int
}

// seek goes to the nth position from the given offsets.
func (c *cursor) seek(loops []Axis, dst, src, n int) {
	c.dst, c.src = dst, src
	for k, a := range loops {
		c.index[k] = 0
		if n > 0 {
			c.move(k, a, n%a.Extent)
			n /= a.Extent
		}
	}
}

// advance goes to the next position. From the last it returns to the first, and reports false.
func (c *cursor) advance(loops []Axis) bool {
	for k, a := range loops {
		if c.index[k]+1 < a.Extent {
			c.move(k, a, 1)
			return true
		}
		c.move(k, a, -c.index[k])
	}
	return false
}

// move goes some steps along a, which is loop k.
func (c *cursor) move(k int, a Axis, steps int) {
	c.index[k] += steps
	c.dst += steps * a.Dst
	c.src += steps * a.Src
}
