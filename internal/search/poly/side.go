package poly

import "github.com/tlc/tlc/internal/trusted/check"

// A Side is one end of a range. Its value is the checker's number for an atom's bound there.
type Side int

// The sides.
const (
	Lower Side = check.AtLeast
	Upper Side = check.AtMost
)

// Sides lists both.
var Sides = [...]Side{Lower, Upper}

// Sign is 1 for Lower and -1 for Upper. So a bound b on x says Sign*(x - b) >= 0 on either side.
func (d Side) Sign() int { return 1 - 2*int(d) }

// Other returns the opposite side.
func (d Side) Other() Side { return 1 - d }

// Times returns the side of x that bounds sign*x on side d.
func (d Side) Times(sign int) Side {
	if sign < 0 {
		return d.Other()
	}
	return d
}
