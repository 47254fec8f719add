package engine

import (
	"context"

	"github.com/tlc/tlc/exec/internal/source"
	"github.com/tlc/tlc/exec/internal/tiled"
	"github.com/tlc/tlc/ir"
)

// FirstInvalid returns the first element of a region at which the data of inputs makes an index
// invalid, or nil. It schedules no store, and reads only what the indices and the tests depend on.
func FirstInvalid(ctx context.Context, r ir.Region, inputs [][]byte, o Options) (*InvalidIndex, error) {
	if err := refuseUnbound(r); err != nil {
		return nil, err
	}
	o.Footprint = elements([]ir.Region{r}) * ir.I64.Size()
	job := &tiled.Job{Options: o, Target: ir.I64.Type(), Sources: new(source.Table)}
	check := job.Check(r)
	if check == nil {
		return nil, nil
	}
	return check.Run(ctx, inputs)
}
