package refute

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/ir"
)

// A law is about integers alone, so it is evaluated as it stands, exactly, and no tensor need exist
// at its sizes.

// A Trial is a Law or an Overflow claim at sizes of any width.
type Trial struct {
	claim      *goals.Claim
	sizes      map[string]*big.Int
	translated map[*ir.Expr]translation
}

// NewTrial returns the trial of a claim about integers, or nil unless the sizes are in its scope.
func NewTrial(claim *goals.Claim, sizes map[string]*big.Int) *Trial {
	t := &Trial{claim: claim, sizes: maps.Clone(sizes)}
	missing := func(name string) bool { return sizes[name] == nil }
	if claim.Law == nil || len(sizes) != len(claim.Scope.Sizes) || slices.ContainsFunc(claim.Scope.Sizes, missing) {
		return nil
	}
	p := t.pointAt(nil, nil)
	for _, given := range claim.Scope.Given {
		if holds, err := p.substitute(given).Eval(p.env); err != nil || holds.Sign() == 0 {
			return nil
		}
	}
	return t
}

func (t *Trial) fault(found Counterexample) *Fault {
	found.setSizes(t.sizes)
	return &Fault{claim: t.claim, sizes: found.Sizes, found: found, pos: t.claim.Pos}
}

// Elements gives the element at a position of an input, as an expression sees it. If it is nil, all are 0.
type Elements = func(input *ir.Buffer, at int64) int64

// A translation is one of a law's expressions, with its tables' elements put in.
type translation struct{ value, valid, dataValid *ir.Expr }

func (t *Trial) translate(e *ir.Expr) translation {
	law := t.claim.Law
	if len(law.Tables) == 0 || !e.Contains(isOperand) {
		return translation{e, always, always}
	}
	result, done := t.translated[e]
	if !done {
		result.value, result.valid, result.dataValid = chain.Translate(e, law.Tables, len(law.Variables))
		if t.translated == nil {
			t.translated = map[*ir.Expr]translation{}
		}
		t.translated[e] = result
	}
	return result
}

var always = ir.Int(1)

func isOperand(e *ir.Expr) bool { return e.Op == ir.Operand }

// A point gives values to the first of a law's variables.
type point struct {
	*Trial
	variables  []*big.Int
	substitute func(*ir.Expr) *ir.Expr
	env        ir.Env
	read       map[string]map[int64]int64 // the elements of inputs, by name
	// unsure is set once data decides whether a part is valid. Overflow is claimed only of data that is
	// valid at every other point too, and that is not known, so this one shows nothing.
	unsure bool
}

func (t *Trial) pointAt(variables []*big.Int, elements Elements) *point {
	p := &point{Trial: t, variables: variables}
	p.substitute = ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		switch e.Op {
		case ir.Name:
			return ir.BigInt(t.sizes[e.Name])
		case ir.Index:
			return ir.BigInt(variables[e.Int])
		}
		return e
	})

	// Only the length of an input still has sizes in it, and an input that can exist has narrow ones.
	if len(t.claim.Law.Tables) > 0 {
		var narrow Counterexample
		narrow.setSizes(t.sizes)
		p.env.Sizes = narrow.Sizes
	}
	p.env.Input = func(input *ir.Buffer, at int64) (value int64) {
		if elements != nil {
			value = input.Type.Scalar.Wrap(elements(input, at))
		}
		if p.read == nil {
			p.read = map[string]map[int64]int64{}
		}
		if p.read[input.Name] == nil {
			p.read[input.Name] = map[int64]int64{}
		}
		p.read[input.Name][at] = value
		return value
	}
	return p
}

var (
	errSubscript = errors.New("a subscript is out of range, or a divisor or a shift count is not valid")
	errNoElement = errors.New("a table's element cannot be evaluated")
)

// isInvalid reports whether an error of eval says that the expression is not valid. Any other says
// only that its value is not known.
func isInvalid(err error) bool {
	return err != nil && !errors.Is(err, ir.ErrIntegerSize) && !errors.Is(err, errNoElement)
}

func (p *point) eval(e *ir.Expr) (*big.Int, error) {
	t := p.translate(e)
	if t.value == e {
		return p.substitute(e).Eval(p.env)
	}

	// With tables, the conditions say what is invalid, and the evaluator may fail for reasons of its own.
	p.unsure = p.unsure || p.claim.Kind == goals.Overflow && !t.dataValid.Is(1)
	valid, err := p.substitute(ir.All(t.valid, t.dataValid)).Eval(p.env)
	if err != nil {
		return nil, errNoElement
	}
	if valid.Sign() == 0 {
		return nil, errSubscript
	}
	value, err := p.substitute(t.value).Eval(p.env)
	if err != nil {
		return nil, errNoElement
	}
	return value, nil
}

// bounds returns the range of variable k. A nil bound is none.
func (p *point) bounds(k int) (low, high *big.Int, err error) {
	variable := p.claim.Law.Variables[k]
	if variable.Low != nil {
		low, err = p.eval(variable.Low)
	}
	if variable.High != nil && err == nil {
		high, err = p.eval(variable.High)
	}
	return low, high, err
}

// Bounds returns the range, low <= value < high, of the variable that follows those which have values.
// A nil bound is none.
func (t *Trial) Bounds(before []*big.Int) (low, high *big.Int, err error) {
	return t.pointAt(before, nil).bounds(len(before))
}

// Breaks tests a law, or whether its parts fit the index type, at values of its variables.
func (t *Trial) Breaks(variables []*big.Int, elements Elements) *Fault {
	p := t.pointAt(variables, elements)
	found, _ := p.test()
	if found == nil || p.unsure {
		return nil
	}

	// List the data that was read.
	for name, elements := range p.read {
		var list []int64
		for at, value := range elements {
			if at >= MaxData {
				return nil
			}
			list = append(list, make([]int64, max(int(at)+1-len(list), 0))...)
			list[at] = value
		}
		if found.Data == nil {
			found.Data = map[string][]int64{}
		}
		found.Data[name] = list
	}
	return t.fault(*found)
}

// test returns an error if the claim can be neither confirmed nor denied at p.
func (p *point) test() (*Counterexample, error) {
	law := p.claim.Law
	if len(p.variables) != len(law.Variables) {
		return nil, errors.New("the claim has other variables")
	}

	// The law says nothing of a point outside its bounds, but it does claim that they have values.
	for k, value := range p.variables {
		low, high, err := p.bounds(k)
		switch {
		case err != nil && (!isInvalid(err) || p.claim.Kind == goals.Overflow):
			return nil, err
		case err != nil:
			return p.counterexample("range", fmt.Sprintf("a bound of %s has no value: %v", law.Variables[k].Name, err)), nil
		case low != nil && value.Cmp(low) < 0, high != nil && value.Cmp(high) >= 0:
			return nil, nil
		}
	}
	if p.claim.Kind == goals.Overflow {
		return p.overflow(), nil
	}

	// Its condition must be valid, and true.
	holds, err := p.eval(law.Holds)
	switch {
	case err != nil && !isInvalid(err):
		return nil, err
	case err != nil:
		return p.counterexample("range", err.Error()), nil
	case holds.Sign() != 0:
		return nil, nil
	}
	return p.falsehood(), nil
}

// falsehood says which part of the law is false at p, and from which values.
func (p *point) falsehood() *Counterexample {
	written := p.claim.Law.Origin.Condition
	uses, values := p.parts()
	culprit := falsePart(written, values)
	found := p.counterexample("element", "it is false")
	if culprit != written {
		found = p.counterexample("element", culprit.String()+" is false")
	}
	found.Values = uses
	if culprit.Op.IsComparison() {
		found.Values = append(found.Values,
			Value{"the left side", values[culprit.Args[0]]}, Value{"the right side", values[culprit.Args[1]]})
	}
	return found
}

// overflow finds the first part that is evaluated and does not fit.
func (p *point) overflow() *Counterexample {
	least, most := goals.IndexRange(p.claim.IndexType)
	for _, part := range p.claim.Law.Parts {
		value, err := p.evaluated(part)
		if err != nil {
			return nil
		}
		if value == nil || value.Cmp(least) >= 0 && value.Cmp(most) <= 0 {
			continue
		}
		found := p.counterexample("overflow", fmt.Sprintf("%v is %v, which does not fit %v", part.Written, value, p.claim.IndexType))
		found.Values, _ = p.parts()
		return found
	}
	return nil
}

// evaluated returns the value of a part, or nil if it is skipped.
func (p *point) evaluated(part ir.Subterm) (*big.Int, error) {
	when, err := p.eval(part.When)
	if err != nil || when.Sign() == 0 {
		return nil, err
	}
	return p.eval(part.Value)
}

// parts evaluates the parts in order, up to one that is invalid. It returns each use of a def with
// the values of its arguments, and the last value of each written expression.
func (p *point) parts() (uses []Value, values map[*ir.Expr]*big.Int) {
	values = map[*ir.Expr]*big.Int{}
	listed := map[string]bool{}
	for _, part := range p.claim.Law.Parts {
		value, err := p.evaluated(part)
		if err != nil {
			break
		}
		values[part.Written] = value
		if value == nil || part.Written.Op != ir.Use {
			continue
		}
		var args []string
		for _, arg := range part.Written.Args {
			args = append(args, values[arg].String())
		}
		use := part.Written.Name + "(" + strings.Join(args, ", ") + ")"
		if !listed[use] {
			listed[use] = true
			uses = append(uses, Value{use, value})
		}
	}
	return uses, values
}

// falsePart returns the part of a false condition that decides it: the side of an "and" that is
// false, the last side of an "or", or the chosen branch of a where.
func falsePart(e *ir.Expr, values map[*ir.Expr]*big.Int) *ir.Expr {
	if !e.Op.IsLazy() {
		return e
	}
	for _, arg := range slices.Backward(e.Args) {
		if values[arg] != nil {
			return falsePart(arg, values)
		}
	}
	return e
}

func (p *point) counterexample(kind, detail string) *Counterexample {
	found := &Counterexample{Kind: kind, Detail: detail}
	found.setIndex(slices.Clone(p.variables))
	var words []string
	for k, variable := range p.claim.Law.Variables {
		words = append(words, fmt.Sprintf("%s = %v", variable.Name, p.variables[k]))
	}
	if len(words) > 0 {
		found.Detail = "at " + strings.Join(words, ", ") + ", " + detail
	}

	// The one variable of a flat pull is a position in its output.
	if n := p.claim.Node; n != nil && n.Step.(ir.Pull).Flat && found.Index != nil {
		shape := make([]*ir.Expr, len(n.Shape))
		for k, size := range n.Shape {
			shape[k] = p.substitute(size)
		}
		if index, fixed := ir.Fixed(ir.Unlinearize(ir.Int(found.Index[0]), shape)); fixed {
			found.Index = index
		}
	}
	return found
}
