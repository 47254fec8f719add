// Package effort limits searches.
package effort

// A Budget counts the steps that a search may still take. Counting steps, not time, gives the same
// verdict on every machine.
type Budget struct {
	Steps int
	// Done, if not nil, empties the budget when it is closed. It is a context's Done channel.
	Done <-chan struct{}
}

// pollBits makes a search look at Done once in 2^pollBits steps.
const pollBits = 12

// Spend takes steps from the budget, and reports whether it had them.
func (b *Budget) Spend(steps int) bool {
	before := b.Steps
	b.Steps -= steps
	if before>>pollBits != b.Steps>>pollBits && b.IsCancelled() {
		b.Steps = min(b.Steps, -1)
	}
	return b.Steps >= 0
}

// IsCancelled reports whether Done is closed.
func (b *Budget) IsCancelled() bool {
	select {
	case <-b.Done:
		return true
	default:
		return false
	}
}

// Lend lets a search use at most the given steps, and takes from b those that it used.
func (b *Budget) Lend(steps int, search func(*Budget)) {
	steps = min(steps, b.Steps)
	loan := &Budget{Steps: steps, Done: b.Done}
	search(loan)
	b.Spend(steps - max(loan.Steps, -1))
}
