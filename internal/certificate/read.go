package certificate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/ir"
)

// Limits on a stored expression. Each is well past what a program gives.
const (
	maxExprDepth = 100_000
	maxTables    = 2_000 // in all the expressions, beside the program's own
)

var errMalformed = errors.New("it is damaged: an expression is malformed")

// record returns a file's evidence, for the program whose buffers are given.
func (f *file) record(buffers []*ir.Buffer) (*certify.Record, error) {
	r := reader{buffers: map[bufferKey]*ir.Buffer{}}
	for _, b := range slices.Backward(buffers) { // The first of a name is the whole program's.
		r.buffers[bufferKey{name: b.Name}] = b
	}

	record := &certify.Record{}
	for _, stored := range f.Claims {
		record.Claims = append(record.Claims, r.claim(stored))
	}
	for _, stored := range f.Maps {
		evidence := certify.MapEvidence{Proof: stored.Proof}
		if stored.Value != nil {
			evidence.Value = r.expr(stored.Value)
		}
		record.Maps = append(record.Maps, evidence)
	}
	for _, stored := range f.Loops {
		record.Loops = append(record.Loops, r.loops(stored))
	}
	return record, r.err
}

// A reader builds evidence from its stored form, and keeps the first failure.
type reader struct {
	// buffers gives one Buffer to all reads of one tensor, since the checker tells buffers apart by identity.
	buffers map[bufferKey]*ir.Buffer
	tables  int // how many of them the file has brought
	err     error
}

type bufferKey struct{ name, table string }

func (r *reader) claim(stored storedClaim) certify.Evidence {
	evidence := certify.Evidence{Proofs: stored.Proofs}
	for _, coordinate := range stored.Inverse {
		evidence.Inverse = append(evidence.Inverse, r.expr(coordinate))
	}
	return evidence
}

func (r *reader) loops(stored storedLoops) certify.LoopEvidence {
	evidence := certify.LoopEvidence{Verbatim: stored.Verbatim, Cuts: stored.Cuts}
	for _, s := range stored.Regions {
		region := ir.Region{
			Extents: s.Extents,
			Target:  ir.Affine{Offset: s.Offset, Strides: s.Strides},
			Value:   r.expr(s.Value),
			Valid:   r.expr(s.Valid),
		}
		evidence.Regions = append(evidence.Regions, certify.RegionEvidence{Region: region, Proof: s.Proof, Reads: s.Reads})
	}
	return evidence
}

func (r *reader) expr(stored storedExpr) (e *ir.Expr) {
	if r.err == nil {
		e, r.err = r.build(stored)
	}
	return e
}

func (r *reader) build(stored storedExpr) (*ir.Expr, error) {
	if len(stored) == 0 {
		return nil, errMalformed
	}
	built := make([]*ir.Expr, len(stored))
	depths := make([]int, len(stored))
	for i, n := range stored {
		e, err := r.head(n)
		if err != nil {
			return nil, err
		}
		for _, arg := range n.Args {
			if arg < 0 || arg >= i || depths[arg] >= maxExprDepth {
				return nil, errMalformed
			}
			e.Args = append(e.Args, built[arg])
			depths[i] = max(depths[i], depths[arg]+1)
		}
		built[i] = e
	}
	return built[len(built)-1], nil
}

// head returns a node's expression, without its arguments.
func (r *reader) head(n node) (e *ir.Expr, err error) {
	e = &ir.Expr{Op: n.Op, Int: n.Int, Name: n.Name, Func: n.Func}
	e.From, _ = ir.ScalarNamed(n.From)
	e.To, _ = ir.ScalarNamed(n.To)
	hasUnknownType := n.From != "" && e.From == ir.Opaque || n.To != "" && e.To == ir.Opaque
	if hasUnknownType || len(n.Args) != arity(n) {
		return nil, errMalformed
	}
	if n.Op == ir.Read {
		e.Name = ""
		e.Buffer, err = r.buffer(n)
	}
	return e, err
}

// buffer returns what a node reads: one of the program's tensors, or a table that the node brings.
func (r *reader) buffer(n node) (*ir.Buffer, error) {
	if len(n.Table) == 0 {
		if b := r.buffers[bufferKey{name: n.Name}]; b != nil {
			return b, nil
		}
		return nil, fmt.Errorf("it was made for a program with a tensor called %q", n.Name)
	}

	key := bufferKey{n.Name, fmt.Sprint(n.Table)}
	if r.buffers[key] == nil {
		if r.tables == maxTables {
			return nil, fmt.Errorf("it has more tables than the limit of %d", maxTables)
		}
		r.tables++
		r.buffers[key] = &ir.Buffer{Name: n.Name, Input: -1, Type: ir.I64.Type(), Len: ir.Int(int64(len(n.Table))), Values: n.Table}
	}
	return r.buffers[key], nil
}

// arity returns the number of arguments that a node needs, or -1 if none would do.
func arity(n node) int {
	switch {
	case n.Op == ir.Apply && n.Func.IsElementwise():
		return n.Func.Arity()
	case n.Op.IsArithmetic() || slices.Contains([]ir.Op{ir.Const, ir.Name, ir.Index, ir.Number, ir.Read}, n.Op):
		return n.Op.Arity()
	}
	return -1
}
