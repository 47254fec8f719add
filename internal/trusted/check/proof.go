// Package check replays proofs. It searches for nothing, and trusts nothing in a proof: a bad one
// can only be rejected.
//
// The checker turns expressions into polynomials. Sums and products it expands itself; for every
// other operator it takes the proof's next hint, which either decides the operation from facts or
// names an atom that stands for it. docs/checker.md lists the rules.
package check

import "github.com/tlc/tlc/ir"

// A Goal says that Claim is not 0 whenever no Given is 0, for all integer values of the sizes and
// indices, and all contents of the inputs. An invalid operation gives some unknown integer.
type Goal struct {
	Given []*ir.Expr
	Claim *ir.Expr
	Let   Let
}

// A Let says that one leaf stands for Value, which does not contain it. So many goals can share a
// large expression, and each costs only the branches that it takes. The zero Let says nothing.
type Let struct{ Leaf, Value *ir.Expr }

// Resolve returns what e stands for.
func (l Let) Resolve(e *ir.Expr) *ir.Expr {
	if e == l.Leaf {
		return l.Value
	}
	return e
}

// A Proof reduces a goal's claim to the polynomial Rest. Unless that settles it, Rest is the claim
// of the Next goals: one for each value in Each, two for a Split, and otherwise one.
type Proof struct {
	Atoms []Atom `json:"atoms,omitempty"`
	Facts []Fact `json:"facts,omitempty"` // fact 0 is 0 = 0, whatever stands there
	Hints []Hint `json:"hints,omitempty"` // in the order of evaluation
	// Rewrites has an equation for each operand that is not summed or multiplied. Subtracting it
	// changes the operand's form but not its value.
	Rewrites []FactID `json:"rewrites,omitempty"`

	// Absurd, if not 0, is a negative constant shown to be 0 or more. It follows from the first Assumed
	// givens, then from the claim being false if Contrary is set, and then from the Lemmas.
	Absurd   FactID  `json:"absurd,omitempty"`
	Assumed  int     `json:"assumed,omitempty"`
	Contrary bool    `json:"contrary,omitempty"`
	Lemmas   []Lemma `json:"lemmas,omitempty"`

	Rest  Poly     `json:"rest,omitempty"`
	Split *Split   `json:"split,omitempty"`
	Each  *Each    `json:"each,omitempty"`
	Next  []*Proof `json:"next,omitempty"` // nil where the claim is a constant
}

// A Split adds On >= 0 to the givens of one goal and On < 0 to those of another, at position At.
type Split struct {
	On Poly `json:"on"`
	At int  `json:"at"`
}

// Each puts From, From+1, … for the variable Atom, which the facts Low and High confine to them.
type Each struct {
	Atom AtomID `json:"atom"`
	From int64  `json:"from"`
	Low  FactID `json:"low"`
	High FactID `json:"high"`
}

// An AtomID is a position in Proof.Atoms, and a FactID one in Proof.Facts.
type (
	AtomID int32
	FactID int32
)

// A Poly is a sum of terms.
type Poly []Term

// A Term is Coef times a product of atoms.
type Term struct {
	Coef  int64    `json:"c"`
	Atoms []AtomID `json:"x,omitempty"`
}

// Radix is no atom. Among a term's factors it stands for 2^RadixBits, so that a proof can write
// coefficients of any width.
const Radix AtomID = -1

// RadixBits is the width of one digit of a wide coefficient.
const RadixBits = 62

// An Atom stands for Op applied to polynomials in earlier atoms. Ge and Eq compare one argument
// with 0. A Mod directly follows the Div of the same arguments.
type Atom struct {
	Op   ir.Op  `json:"op"`
	Args []Poly `json:"args,omitempty"`
	// Head says which variable, buffer or elementwise operation is meant. The checker ignores it,
	// and takes the first expression that a hint matches with the atom.
	Head *ir.Expr `json:"-"`
}

// A Hint settles one operation: by Facts if it has any, else by Cut if that is set, else as Atom.
// Cut is the bit at which to cut a bit operation, or the constant count of a long shift.
type Hint struct {
	Facts    []FactID `json:"facts,omitempty"`
	Quotient Poly     `json:"quotient,omitempty"`
	Cut      int      `json:"cut,omitempty"`
	Atom     AtomID   `json:"atom,omitempty"`
	// Differences, if present, are the equations argument - Atom's argument = 0.
	Differences []FactID `json:"differences,omitempty"`
}

// A Fact derives p >= 0, or the equation p = 0, from earlier facts.
type Fact struct {
	Rule  Rule     `json:"rule,omitempty"`
	N     int64    `json:"n,omitempty"`
	Parts []Part   `json:"parts,omitempty"`
	From  []FactID `json:"from,omitempty"`
	Atom  AtomID   `json:"atom,omitempty"`
	Poly  Poly     `json:"poly,omitempty"`
	// Bits has an atom once for each bit that it takes, its lowest first. Their order is the diagram's.
	Bits []AtomID `json:"bits,omitempty"`
}

// A Part is Coef × Atoms × Fact × Times, where Times 0 means 1. Unless Fact is an equation, Coef is
// not negative and there are no Atoms.
type Part struct {
	Coef  int64    `json:"c"`
	Atoms []AtomID `json:"x,omitempty"`
	Fact  FactID   `json:"fact"`
	Times FactID   `json:"times,omitempty"`
}

// A Rule is a way to derive a fact.
type Rule string

// The rules.
const (
	Sum   Rule = "sum"   // N + Σ Parts, with N >= 0
	Given Rule = "given" // assumption N
	Round Rule = "round" // Poly >= 0, From d - 1 >= 0 and d*Poly + d - 1 >= 0
	Pinch Rule = "pinch" // p = 0, From p >= 0 and -p >= 0
	Axiom Rule = "axiom" // property N of Atom, From its premises

	Suppose Rule = "suppose" // Poly >= 0, for the sake of argument
	Deny    Rule = "deny"    // -1 - p >= 0, From the supposition p >= 0 and an absurdity
	Words   Rule = "words"   // -1 >= 0, From facts that no values of the Bits satisfy
	Carries Rule = "carries" // -1 >= 0, From linear facts that no integers satisfy
)

// The properties of atoms. Every atom that has any has the first two.
const (
	AtLeast    = iota // its lower bound
	AtMost            // its upper bound
	Definition        // the equation of a Mod, an Eq or a Where; for a Ge, what 1 implies
	Otherwise         // for a Ge or an Eq, what 0 implies
)

// A shift by a constant is read as arithmetic: up to MaxShift always, and up to MaxLongShift if its hint asks.
const (
	MaxShift     = 62
	MaxLongShift = 512
)
