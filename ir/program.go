package ir

import "slices"

// A Program is a program's statements, with names and patterns checked but no shape known.
type Program struct {
	Source     *Source
	Statements []Statement
}

// A Keyword says which statement a Statement is.
type Keyword uint8

// The statements.
const (
	ParamStatement Keyword = iota
	ConstStatement
	InputStatement
	LetStatement
	OutputStatement
	AssertStatement
	SizeStatement
	AssumeStatement
	DefStatement
	AssertAllStatement
)

// A Statement is one statement, with the fields that its Keyword needs.
type Statement struct {
	Keyword Keyword
	Pos     Pos
	Name    string // empty for a size, an assume and an assert

	Default *Expr // param; nil if it has none

	Scalar Scalar   // const, input; Opaque for an input of any type
	Shape  []*Expr  // const, input; a nil entry is "..."
	Sizes  []string // input, size: the size names that it defines
	Values []*Expr  // const: the elements in row-major order

	Tensor Chain // let, output, assert
	Other  Chain // assert: the right side

	Params []string // def
	Body   *Expr    // def

	Variables []Variable // assert all
	Condition *Expr      // assume, assert all
}

// A Variable of an "assert all" takes each integer with Low <= value < High. A nil bound is no bound.
// A bound may use the variables before it.
type Variable struct {
	Name      string
	Pos       Pos
	Low, High *Expr
}

// Names returns the names that statements of one kind define, in order.
func (p *Program) Names(keyword Keyword) []string {
	var names []string
	for i := range p.Statements {
		if s := &p.Statements[i]; s.Keyword == keyword {
			names = append(names, s.Name)
		}
	}
	return names
}

// A Chain is a tensor as the program writes it: a source, then steps.
type Chain []*Call

// A Verb says which source or step a Call is.
type Verb uint8

// The sources and steps. Each comment shows where a Call keeps the arguments.
const (
	CallName      Verb = iota // Names[0]
	CallConcat                // (Args[0], Tensors...), like stack
	CallStack                 //
	CallFull                  // (Scalar[Args...], Body[0])
	CallArange                // (Scalar[Args...])
	CallZip                   // (Names[k]: Tensors[k], ... -> Body[0])
	CallPermute               // (Args...), like reshape, flatten, broadcast and flip
	CallReshape               //
	CallFlatten               //
	CallBroadcast             //
	CallFlip                  //
	CallPull                  // (Names[k]: Args[k], ... -> Body...), like reindex
	CallReindex               //
	CallPullFlat              // (Names[0]: [Args...] -> Body[0])
	CallRearrange             // (Pattern, Names[k]=Args[k], ...), like repeat
	CallRepeat                //
	CallSlice                 // (Selectors...)
	CallRoll                  // (Args[0], Args[1])
	CallPad                   // (Args[0], Args[1], Args[2], mode=Mode, value=Body[0]); Body may be empty
	CallWindow                // (Args[0], Args[1], step=Args[2])
	CallTake                  // (Args[0], Tensors[0])
	CallMap                   // (Names[0] -> Body[0])
	CallBitcast               // (Scalar)
	CallCast                  // (Scalar, saturate=Saturate)
)

var verbNames = [...]string{
	"name", "concat", "stack", "full", "arange", "zip", "permute", "reshape", "flatten", "broadcast", "flip", "pull", "reindex",
	"pull_flat", "rearrange", "repeat", "slice", "roll", "pad", "window", "take", "map", "bitcast", "cast",
}

func (v Verb) String() string { return verbNames[v] }

// VerbNamed returns the source or step that a program spells name.
func VerbNamed(name string) (Verb, bool) {
	k := slices.Index(verbNames[:], name)
	if k <= int(CallName) {
		return CallName, false
	}
	return Verb(k), true
}

// IsSource reports whether v starts a chain.
func (v Verb) IsSource() bool { return v <= CallZip }

// A Call is a source or a step as the program writes it.
type Call struct {
	Verb      Verb
	Scalar    Scalar
	Mode      PadMode
	Saturate  bool
	Pos       Pos
	Args      []*Expr // sizes and axes
	Names     []string
	Body      []*Expr // indices, or a value
	Tensors   []Chain
	Selectors []Selector
	Pattern   *Pattern
}

// A Selector is one of a slice's subscripts: "...", the index Start, or Start:Stop:Stride, in which
// an omitted part is nil.
type Selector struct {
	Pos                 Pos
	Ellipsis, Single    bool
	Start, Stop, Stride *Expr
}

// A Pattern is an einops pattern. Each side has one Group for each axis of a tensor.
type Pattern struct {
	Text        string
	Axes        []PatternAxis // those of the left side, in order, then the new ones of a repeat
	Left, Right []Group
}

// A PatternAxis is an elementary axis of a pattern.
type PatternAxis struct {
	Name string // "..." for the ellipsis, and the digits for a literal
	Size *Expr  // a literal, one of the call's Args, or nil if a shape must give it
}

// A Group merges elementary axes, given as positions in Pattern.Axes.
type Group struct {
	Axes   []int
	Spread bool // a "..." outside brackets, which stands for any number of a tensor's axes
}

var padModeNames = [...]string{"constant", "edge", "reflect", "symmetric", "wrap"}

func (m PadMode) String() string { return padModeNames[m] }

// PadModeNamed returns the mode that a program spells name.
func PadModeNamed(name string) (PadMode, bool) {
	k := slices.Index(padModeNames[:], name)
	return PadMode(max(k, 0)), k >= 0
}
