// Package poly has the polynomials that all searches compute with. The checker has its own, so that a
// fault here cannot make a proof.
//
// An [Atom] is an operation that is taken for a variable: a size, an index, a quotient, a read. A
// [Monomial] is a product of atoms, a [Term] is a whole multiple of a monomial, and a [Sum] adds terms.
// A [Table] makes each atom and each monomial once and numbers it. So a sum is a polynomial in atoms to
// the simplifier, and at the same time a linear form in monomials to the solver.
//
// An [Evaluator] turns expressions into sums as the checker will, and a [Writer] turns sums back.
//
// Whatever passes a limit or runs out of steps gives up by a panic, which [Attempt] catches.
package poly

// MaxBits limits a product of two numbers. The checker allows a little more.
const MaxBits = 900

// maxTerms limits the sums that are multiplied or divided, and the value of an expression.
const maxTerms = 4096

type givenUp struct{}

// GiveUp ends the innermost Attempt.
func GiveUp() { panic(givenUp{}) }

// Attempt runs f, and reports whether it came to its end without giving up.
func Attempt(f func()) (finished bool) {
	defer func() {
		if reason := recover(); reason != nil && reason != (givenUp{}) {
			panic(reason)
		}
	}()
	f()
	return true
}
