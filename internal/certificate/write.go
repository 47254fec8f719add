package certificate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/ir"
)

// Write writes the certificate of a result whose claims are all proved. It writes only what [Verify]
// accepts, whose limits the search does not know.
func Write(w io.Writer, result *certify.Result) error {
	if result.Verdict() != certify.Proved {
		return fmt.Errorf("there is no certificate, since a claim is %v", result.Verdict())
	}
	if result.Record == nil {
		return errors.New("only the report of compiling one program has a certificate")
	}

	text, err := json.Marshal(fileOf(result))
	if err != nil {
		return err
	}
	text = append(text, '\n')
	if isTooLarge(text) {
		return errTooLarge
	}

	// Read it back, as Verify will.
	f, err := decode(text)
	if err == nil {
		_, err = audit(context.Background(), result.Statement, f)
	}
	if err != nil {
		return fmt.Errorf("the proofs cannot be stored: %w", err)
	}
	_, err = w.Write(text)
	return err
}

func fileOf(result *certify.Result) *file {
	f := &file{Format: format, Version: version, Example: result.Example}
	if indexType := result.Statement.IndexType(); indexType != ir.Opaque {
		f.IndexType = indexType.String()
	}

	w := writer{buffers: result.Statement.Buffers()}
	for _, evidence := range result.Record.Claims {
		f.Claims = append(f.Claims, w.claim(evidence))
	}
	for _, evidence := range result.Record.Maps {
		f.Maps = append(f.Maps, storedMap{Value: w.expr(evidence.Value), Proof: pruned(evidence.Proof)})
	}
	for _, evidence := range result.Record.Loops {
		f.Loops = append(f.Loops, w.loops(evidence))
	}
	return f
}

// A writer gives evidence its stored form.
type writer struct {
	buffers []*ir.Buffer // the program's own, which are stored by name
}

func (w writer) claim(evidence certify.Evidence) (stored storedClaim) {
	for _, coordinate := range evidence.Inverse {
		stored.Inverse = append(stored.Inverse, w.expr(coordinate))
	}
	for _, proof := range evidence.Proofs {
		stored.Proofs = append(stored.Proofs, pruned(proof))
	}
	return stored
}

func (w writer) loops(evidence certify.LoopEvidence) storedLoops {
	stored := storedLoops{Verbatim: evidence.Verbatim, Cuts: evidence.Cuts}
	for _, region := range evidence.Regions {
		stored.Regions = append(stored.Regions, storedRegion{
			Extents: region.Extents,
			Offset:  region.Target.Offset,
			Strides: region.Target.Strides,
			Value:   w.expr(region.Value),
			Valid:   w.expr(region.Valid),
			Proof:   pruned(region.Proof),
			Reads:   pruned(region.Reads),
		})
	}
	return stored
}

func (w writer) expr(root *ir.Expr) (stored storedExpr) {
	if root == nil {
		return nil
	}
	position := map[*ir.Expr]int{}
	ir.Walk(func(e *ir.Expr) {
		n := node{Op: e.Op, Int: e.Int, Name: e.Name, Func: e.Func, From: scalarName(e.From), To: scalarName(e.To)}
		for _, arg := range e.Args {
			n.Args = append(n.Args, position[arg])
		}
		if e.Op == ir.Read {
			n.Name = e.Buffer.Name
			if !slices.Contains(w.buffers, e.Buffer) {
				n.Table = e.Buffer.Values
			}
		}
		position[e] = len(stored)
		stored = append(stored, n)
	}, root)
	return stored
}

func scalarName(s ir.Scalar) string {
	if s == ir.Opaque {
		return ""
	}
	return s.String()
}
