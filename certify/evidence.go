package certify

import (
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A Record has the evidence that a result rests on. It is what a certificate stores.
type Record struct {
	Claims []Evidence     // in the order in which they are stated, without those that a run checks
	Maps   []MapEvidence  // of each output, if sizes are open
	Loops  []LoopEvidence // of each output, if they are known
}

// Evidence has a proof for each goal of one claim.
type Evidence struct {
	Inverse []*ir.Expr // of a reindex, if its proof uses one
	Proofs  []*check.Proof
}

// MapEvidence shows that Value is an output's element. Without a Value, the map is the chain itself.
type MapEvidence struct {
	Value *ir.Expr
	Proof *check.Proof
}

// LoopEvidence shows that regions compute an output. If Verbatim, it is one loop over the chain itself.
type LoopEvidence struct {
	Verbatim bool
	Cuts     []check.Cut
	Regions  []RegionEvidence
}

// RegionEvidence shows that a region is right, and safe to run.
type RegionEvidence struct {
	ir.Region
	Proof *check.Proof // that it equals the chain
	Reads *check.Proof // that it reads its tables in range, where bounds do not show it
}

// Nests returns the regions without their proofs.
func (e LoopEvidence) Nests() []ir.Region {
	regions := make([]ir.Region, len(e.Regions))
	for i, region := range e.Regions {
		regions[i] = region.Region
	}
	return regions
}
