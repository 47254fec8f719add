// Package pickle reads a Python pickle, of protocols 1 to 5, as data. Where Python would call
// something, it records the call, so nothing that a file names is ever run or even looked up.
//
// A value is nil, a bool, an int64, a float64, a string, or one of the types below. Values may be
// shared, and may hold themselves. Time and memory are bounded whatever lengths a file claims,
// which is why this package exists: gopickle allocates a length before it has seen the bytes.
package pickle

import "fmt"

// A Sequence is a list or a tuple.
type Sequence struct{ Items []any }

// A Dict holds keys and values in turn, in the order of the file.
type Dict struct{ Pairs []any }

// A Global is the name of a class or a function, with its module: "collections.OrderedDict".
type Global string

// An Object is what calling Class with Args would give, and what the pickle then does to it.
type Object struct {
	Class any
	Args  []any
	Items []any // appended
	Pairs []any // set, as in a Dict
	State any
}

// A BigInt is an integer of more than 64 bits, in decimal.
type BigInt string

// Unkept stands for bytes, for a long string or number, and for whatever else can hold no other value.
type Unkept struct{}

// Children returns the values that v holds.
func Children(v any) [][]any {
	switch v := v.(type) {
	case *Sequence:
		return [][]any{v.Items}
	case *Dict:
		return [][]any{v.Pairs}
	case *Object:
		return [][]any{{v.Class, v.State}, v.Args, v.Items, v.Pairs}
	}
	return nil
}

// The limits of one pickle.
const (
	// MaxSteps bounds its instructions. A tensor takes about 30.
	MaxSteps = 1 << 23
	// MaxText bounds the bytes of the strings that are kept.
	MaxText = 128 << 20

	// maxContainers bounds its sequences, dictionaries and objects. A tensor takes 7.
	maxContainers = 1 << 20
	maxMemo       = 1 << 21
	maxStack      = 1 << 20
	maxString     = 64 << 10 // a longer one is Unkept
	maxNumber     = 32       // the bytes of an integer; a longer one is Unkept
)

var (
	errTooManySteps  = fmt.Errorf("the pickle is over the limit of %d instructions", MaxSteps)
	errTooManyValues = fmt.Errorf("the pickle is over the limit of %d containers, or %d shared values", maxContainers, maxMemo)
	errTooMuchText   = fmt.Errorf("the pickle is over the limit of %d bytes of strings", MaxText)
	errStackTooDeep  = fmt.Errorf("the pickle is over the limit of %d unfinished values", maxStack)
)
