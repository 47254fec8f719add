package ir

import "fmt"

// The limits on a program. Each is far above real use, and keeps a refusal quick.
const (
	MaxProgramBytes = 4 << 20 // of text
	MaxTokens       = 800_000 // names, numbers and signs
	MaxNesting      = 200     // brackets inside brackets
	MaxExprDepth    = 2_000   // operators applied to the results of operators
	MaxRank         = 64
	MaxTableLength  = 1 << 18 // elements of a literal tensor
	MaxSteps        = 20_000  // sources and steps, with each let written out where it is used
	MaxArguments    = 10_000  // of one source or step
	MaxSizeTerms    = 4_096   // terms and factors of one open size, multiplied out
	MaxIntegerBits  = 4_096   // of any value met while an integer expression is evaluated
)

// The errors for passing each limit.
var (
	ErrProgramBytes = fmt.Errorf("the program is larger than the limit of %d MiB", MaxProgramBytes>>20)
	ErrTokens       = fmt.Errorf("the program has more names, numbers and signs than the limit of %d", MaxTokens)
	ErrNesting      = fmt.Errorf("brackets nest deeper than the limit of %d", MaxNesting)
	ErrExprDepth    = fmt.Errorf("the expression chains more operators than the limit of %d", MaxExprDepth)
	ErrRank         = fmt.Errorf("the tensor has more axes than the limit of %d", MaxRank)
	ErrTableLength  = fmt.Errorf("the list has more elements than the limit of %d; make it an input", MaxTableLength)
	ErrSteps        = fmt.Errorf("with each let written out, the program has more steps than the limit of %d", MaxSteps)
	ErrArguments    = fmt.Errorf("the call has more arguments than the limit of %d", MaxArguments)
	ErrSizeTerms    = fmt.Errorf("an open size grows past the limit of %d terms; give the sizes with --shape", MaxSizeTerms)
	ErrIntegerSize  = fmt.Errorf("an integer grows past the limit of %d bits", MaxIntegerBits)
)
