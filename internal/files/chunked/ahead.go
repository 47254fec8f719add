package chunked

// maxLookAhead bounds the chunks that are looked at in search of the next expected ones.
const maxLookAhead = 256

// A readAhead is the state of reading chunks before they are asked for. It starts slowly, so that a
// look at a file's header costs one read.
type readAhead struct {
	uses     int   // how many chunks have been used
	frontier int64 // chunks below this number are not read ahead, for they may have come and gone
}

// readAheadOf starts to read the expected chunks that follow chunk n, which is being used for the first time.
func (c *Cache) readAheadOf(n int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.ctx.Err() != nil || c.expected != nil && c.expected.Sparse {
		return
	}
	wanted := min(c.ahead.uses, cap(c.loads), int(c.capacity/4))
	c.ahead.uses++
	c.ahead.frontier = max(c.ahead.frontier, n+1)

	end := min(n+maxLookAhead, c.Len())
	for next := n + 1; next < end && c.ahead.frontier < end && wanted > 0; next++ {
		if c.expectedOf(next) == 0 {
			continue
		}
		wanted--
		if next >= c.ahead.frontier && c.entries[next] == nil {
			go c.fetch(c.announce(next))
		}
		c.ahead.frontier = max(c.ahead.frontier, next+1)
	}
}
