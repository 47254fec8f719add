package ir

import "fmt"

// The limits on a program. Each is far above real use, and keeps a refusal quick.
const (
	MaxProgramBytes = 4 << 20 // of text
	MaxTokens       = 400_000 // names, numbers and signs
	MaxNesting      = 200     // brackets inside brackets
	MaxExprDepth    = 2_000   // operators applied to the results of operators
	MaxDefNodes     = 400_000 // operators and operands that the uses of defs stand for, in all
	MaxRank         = 64
	MaxTableLength  = 1 << 17   // elements of a literal tensor
	MaxSteps        = 20_000    // sources and steps, with each let written out where it is used
	MaxPieces       = 200_000   // the same, with a step counted for each piece that a bitcast joins
	MaxArguments    = 10_000    // of one source or step
	MaxOperands     = 64        // of one zip
	MaxSizeNames    = 2_000     // in all the inputs' shapes
	MaxSizeTerms    = 4_096     // terms and factors of one open size, multiplied out
	MaxSizeWork     = 1_000_000 // terms handled while a program's open sizes are worked out
	MaxIntegerBits  = 4_096     // of any value met while an integer expression is evaluated
)

// The errors for passing each limit.
var (
	ErrProgramBytes = fmt.Errorf("the program is larger than the limit of %d MiB", MaxProgramBytes>>20)
	ErrTokens       = fmt.Errorf("the program has more names, numbers and signs than the limit of %d", MaxTokens)
	ErrNesting      = fmt.Errorf("brackets nest deeper than the limit of %d", MaxNesting)
	ErrExprDepth    = fmt.Errorf("the expression chains more operators than the limit of %d", MaxExprDepth)
	ErrDefNodes     = fmt.Errorf("with each def written out, the program has more operators than the limit of %d", MaxDefNodes)
	ErrRank         = fmt.Errorf("the tensor has more axes than the limit of %d", MaxRank)
	ErrTableLength  = fmt.Errorf("the list has more elements than the limit of %d; make it an input", MaxTableLength)
	ErrSteps        = fmt.Errorf("with each let written out, the program has more steps than the limit of %d", MaxSteps)
	ErrPieces       = fmt.Errorf("with each piece that a bitcast joins counted, the program has more steps than the limit of %d", MaxPieces)
	ErrArguments    = fmt.Errorf("the call has more arguments than the limit of %d", MaxArguments)
	ErrOperands     = fmt.Errorf("the zip has more operands than the limit of %d", MaxOperands)
	ErrSizeNames    = fmt.Errorf("the inputs name more sizes than the limit of %d", MaxSizeNames)
	ErrSizeWork     = fmt.Errorf("the open sizes take more work than the limit of %d terms; give the sizes with --shape", MaxSizeWork)
	ErrSizeTerms    = fmt.Errorf("an open size grows past the limit of %d terms; give the sizes with --shape", MaxSizeTerms)
	ErrIntegerSize  = fmt.Errorf("an integer grows past the limit of %d bits", MaxIntegerBits)
)
