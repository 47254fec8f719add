package refute

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
)

// pollInterval is the number of indices between two looks at the context.
const pollInterval = 1 << 10

// Settle evaluates a claim of known sizes at every index, on the inputs of a run. It returns neither
// a fault nor an error only if the claim holds.
func Settle(ctx context.Context, claim *goals.Claim, data Data) (*Fault, error) {
	in, err := At(claim, goals.Instance{})
	if err != nil {
		return nil, err
	}
	switch claim.Kind {
	case goals.Range:
		return in.settleRange(ctx)
	case goals.Bijection:
		return in.settleBijection(ctx, data)
	case goals.Equality:
		return in.settleEquality(ctx, data)
	case goals.Law:
		return (&Trial{claim: claim}).settle(ctx, nil, func(b *ir.Buffer, at int64) int64 { return reference.ElementValue(b.Type, data(b, at)) })
	}
	return nil, fmt.Errorf("it cannot be settled whether %s", claim.What)
}

// everyIndex calls test for each index of a shape, in one slice, until that returns a fault or an error.
func everyIndex(ctx context.Context, shape []int64, test func(index []int64) (*Fault, error)) (*Fault, error) {
	index := make([]int64, len(shape))
	for flat := range grid.Volume(shape) {
		if fault, err := test(index); fault != nil || err != nil {
			return fault, err
		}
		if flat%pollInterval == 0 && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		for k := len(shape) - 1; k >= 0; k-- {
			index[k]++
			if index[k] < shape[k] {
				break
			}
			index[k] = 0
		}
	}
	return nil, nil
}

func (in *Instance) settleRange(ctx context.Context) (*Fault, error) {
	n := in.fixed.Node
	_, _, inRange, _ := chain.Written(n)
	m := newMachine(zeros, inRange)
	return everyIndex(ctx, in.Shape(), func(index []int64) (*Fault, error) {
		if holds, ok := m.run(inBox(n, index)); ok && holds[0] != 0 {
			return nil, nil
		}
		if holds, err := inRange.Eval(ir.Env{Index: inBox(n, index)}); err == nil && holds.Sign() != 0 {
			return nil, nil
		}
		if fault := in.OutOfRange(index); fault != nil {
			return fault, nil
		}
		// It is a u64 from 2^63 up, or an integer too long to evaluate.
		return nil, in.claim.Source.Errorf(n.Pos, "%w", check.ErrOverflow)
	})
}

func (in *Instance) settleEquality(ctx context.Context, data Data) (*Fault, error) {
	if fault := in.Mismatch(); fault != nil {
		return fault, nil
	}
	return everyIndex(ctx, in.Shape(), func(index []int64) (*Fault, error) {
		if found, _ := differ(in.fixed.Node, in.fixed.Other, index, data); found != nil {
			return in.fault(*found), nil
		}
		return nil, nil
	})
}

// settle goes through all values of the variables that follow those which have one.
func (t *Trial) settle(ctx context.Context, before []*big.Int, elements Elements) (*Fault, error) {
	claim := t.claim
	p := t.pointAt(before, elements)

	// With a value for each, test the law.
	if len(before) == len(claim.Law.Variables) {
		found, err := p.test()
		if found != nil {
			return t.fault(*found), nil
		}
		if err != nil {
			return nil, claim.Source.Errorf(claim.Pos, "%w", err)
		}
		return nil, context.Cause(ctx)
	}

	// Otherwise give the next variable each of its values.
	name := claim.Law.Variables[len(before)].Name
	low, high, err := p.bounds(len(before))
	if err != nil {
		return nil, claim.Source.Errorf(claim.Pos, "a bound of %s has no value: %w", name, err)
	}
	if low == nil || high == nil {
		return nil, claim.Source.Errorf(claim.Pos, "the claim is undecided, and a run cannot settle it, since %s has no end of values", name)
	}
	for value := low; value.Cmp(high) < 0; value = new(big.Int).Add(value, big.NewInt(1)) {
		if fault, err := t.settle(ctx, append(slices.Clip(before), value), elements); fault != nil || err != nil {
			return fault, err
		}
	}
	return nil, nil
}

// A reindex is a product of maps, one for each group of axes that its coordinates tie together. With as
// many elements as its source, it is a bijection if each of those is injective. So permuting the rows
// of a matrix by a table costs one pass over the table.

func (in *Instance) settleBijection(ctx context.Context, data Data) (*Fault, error) {
	n := in.fixed.Node
	survey := in.Survey()
	survey.data = data
	if fault := survey.Miscount(); fault != nil || grid.Volume(in.Shape()) == 0 {
		return fault, nil
	}
	for _, f := range factors(n) {
		fault, err := f.findRepeat(ctx, survey)
		if outside, ok := errors.AsType[*reference.RangeError](err); ok {
			err = in.claim.Source.Errorf(outside.Node.Pos, "%w", outside)
		}
		if fault != nil || err != nil {
			return fault, err
		}
	}
	return nil, nil
}

// A factor is some axes of a reindex's output, and the coordinates that depend on them.
type factor struct {
	axes   uint64 // a bit for each
	coords []int
}

func factors(n *ir.Node) []factor {
	var all []factor
	for axis := range n.Shape {
		all = append(all, factor{axes: 1 << axis})
	}
	for k, coord := range n.Step.(ir.Pull).Coords {
		joined := factor{coords: []int{k}}
		ir.Walk(func(e *ir.Expr) {
			if e.Op == ir.Index {
				joined.axes |= 1 << e.Int
			}
		}, coord)
		all = slices.DeleteFunc(all, func(f factor) bool {
			if f.axes&joined.axes == 0 {
				return false
			}
			joined.axes |= f.axes
			joined.coords = append(joined.coords, f.coords...)
			return true
		})
		all = append(all, joined)
	}
	return all
}

// findRepeat goes through the factor's axes, with the others at 0, for two indices that read one element.
func (f factor) findRepeat(ctx context.Context, survey *Survey) (*Fault, error) {
	n := survey.Outputs[0].Node
	shape := shapeOf(n)
	box := slices.Clone(shape)
	for axis := range box {
		if f.axes>>axis&1 == 0 {
			box[axis] = 1
		}
	}
	position, count := f.positions(survey)

	seen := make([]uint64, (count+63)/64)
	return everyIndex(ctx, box, func(second []int64) (*Fault, error) {
		at, err := position(second)
		if err != nil {
			return nil, err
		}
		if seen[at/64]>>(at%64)&1 == 0 {
			seen[at/64] |= 1 << (at % 64)
			return nil, nil
		}

		// Find the first index again, and have the reference evaluator confirm the pair.
		return everyIndex(ctx, box, func(first []int64) (*Fault, error) {
			if earlier, _ := position(first); earlier != at {
				return nil, nil
			}
			fault, err := survey.Among(slices.Values([]Place{{Flat: flatten(first, shape)}, {Flat: flatten(second, shape)}}))
			if fault == nil && err == nil {
				err = errors.New("the reindex cannot be shown to be a bijection")
			}
			return fault, err
		})
	})
}

// positions returns a function that numbers what the factor's coordinates read, from 0 to under count.
func (f factor) positions(survey *Survey) (position func(index []int64) (int64, error), count int64) {
	n := survey.Outputs[0].Node
	from := shapeOf(n.Args[0])

	// One expression gives the position, and another says that every coordinate is valid and in range.
	flat := ir.Int(0)
	valid := ir.Int(1)
	count = 1
	for _, k := range f.coords {
		coord, static, dynamic := chain.Translate(n.Step.(ir.Pull).Coords[k], n.Args, len(n.Shape))
		valid = ir.All(valid, static, dynamic, ir.Within(coord, ir.Int(from[k])))
		flat = ir.New(ir.Add, ir.New(ir.Mul, flat, ir.Int(from[k])), coord)
		count *= from[k]
	}
	m := newMachine(survey.data, flat, valid)

	// The reference evaluator takes over where a number passes 64 bits, and words what is out of range.
	return func(index []int64) (int64, error) {
		if values, ok := m.run(index); ok && values[1] != 0 {
			return values[0], nil
		}
		source, _, err := reference.Pulled(n, index, survey.data)
		if err != nil {
			return 0, err
		}
		var at int64
		for _, k := range f.coords {
			at = at*from[k] + source[k]
		}
		return at, nil
	}, count
}
