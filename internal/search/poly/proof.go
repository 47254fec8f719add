package poly

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
)

// ForProof returns p as the checker reads it. A wide coefficient becomes a term for each power of check.Radix.
func (p Sum) ForProof() check.Poly {
	written := make(check.Poly, 0, len(p))
	for _, t := range slices.Backward(p) {
		factors := t.Of.Factors
		coef := t.Coef
		for coef.wide != nil && !coef.wide.IsInt64() {
			radix := TwoToThe(check.RadixBits)
			written = append(written, check.Term{Coef: coef.Mod(radix).small, Atoms: factors})
			coef = coef.Div(radix)
			factors = append(slices.Clip(factors), check.Radix)
		}
		highest, _ := coef.Int64()
		written = append(written, check.Term{Coef: highest, Atoms: factors})
	}
	return written
}

// ForProof returns a as the checker reads it.
func (a *Atom) ForProof() check.Atom {
	written := check.Atom{Op: a.Op, Head: a.Head}
	for _, arg := range a.Args {
		written.Args = append(written.Args, arg.ForProof())
	}
	return written
}

// Record adds a step to the proof, and returns the number of the fact that it derives.
func (v *Evaluator) Record(step check.Fact) check.FactID {
	v.Proof.Facts = append(v.Proof.Facts, step)
	return check.FactID(len(v.Proof.Facts) - 1)
}

// Written returns the proof so far, with its atoms. Those are left out until now, since many searches
// need no proof.
func (v *Evaluator) Written() *check.Proof {
	unwritten := v.Atoms[len(v.Proof.Atoms):]
	v.Proof.Atoms = slices.Grow(v.Proof.Atoms, len(unwritten))
	for _, a := range unwritten {
		v.Proof.Atoms = append(v.Proof.Atoms, a.ForProof())
	}
	return new(v.Proof)
}
