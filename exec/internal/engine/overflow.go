package engine

import (
	"bytes"
	"context"
	"slices"

	"github.com/tlc/tlc/exec/internal/source"
	"github.com/tlc/tlc/exec/internal/tiled"
	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/ir"
)

// Overflows reports whether a cast made a finite value infinite or NaN, given what Run has just written
// and read. It costs nothing if no cast can, and usually one look at dst, which may be nil.
func (o *Output) Overflows(ctx context.Context, dst []byte, inputs [][]byte) (bool, error) {
	var suspects []ir.Region
	showsInResult := dst != nil && !o.target.BigEndian
	for _, r := range o.regions {
		if r.Value.Contains(tiled.CanOverflow) {
			suspects = append(suspects, r)
			showsInResult = showsInResult && castsLast(r.Value, o.target.Scalar)
		}
	}
	if len(suspects) == 0 || showsInResult && o.isFinite(dst) {
		return false, nil
	}

	job := &tiled.Job{Options: o.options, Target: o.target, Sources: new(source.Table)}
	for _, r := range suspects {
		if found, err := job.CastCheck(r).Run(ctx, inputs); found != nil || err != nil {
			return found != nil, err
		}
	}
	return false, nil
}

// castsLast reports whether the only cast in e that can overflow is at its root, and gives a scalar.
func castsLast(e *ir.Expr, to ir.Scalar) bool {
	return e.To == to && !slices.ContainsFunc(e.Args, func(arg *ir.Expr) bool { return arg.Contains(tiled.CanOverflow) })
}

// isFinite reports whether all of a target of floats is finite.
func (o *Output) isFinite(dst []byte) bool {
	s := o.target.Scalar.Part()
	layout := s.Float()
	switch layout.Specials {
	case ir.NaNIsMinusZero:
		return bytes.IndexByte(dst, 0x80) < 0
	case ir.PowersOfTwo:
		return bytes.IndexByte(dst, 0xff) < 0
	}
	return vector.NewMagnitudeTest(o.options.Kernels, s.Size(), layout.Largest()).Holds(dst)
}
