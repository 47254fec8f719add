// Package certificate stores a program's proofs as JSON. A certificate holds no goal: whoever
// verifies it states the goals from the program, and takes only witnesses and proofs from here.
package certificate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

const (
	format = "tlc certificate"
	// version changes with the form of the file, the checker's rules, or the way that goals are
	// stated. A proof follows its goal's subterms, so that includes which expressions resolve, chain
	// and ir.New build, and what they share. The search and the lowering may change freely. Files of
	// every earlier version must still verify; testdata/certificates has some of each.
	version = 2
	// MaxBytes is the limit on a certificate's size.
	MaxBytes = 64 << 20
	// An object of two bytes can take two hundred in memory, so these have limits of their own.
	maxObjects = 1_000_000
	maxEntries = 4_000_000 // in all lists and objects
)

// ErrTooLarge is the error for a certificate past a limit.
var ErrTooLarge = fmt.Errorf("the certificate is larger than the limit of %d MiB, %d objects or %d entries", MaxBytes>>20, maxObjects, maxEntries)

func isTooLarge(text []byte) bool {
	return len(text) > MaxBytes || bytes.Count(text, []byte("{")) > maxObjects || bytes.Count(text, []byte(",")) > maxEntries
}

// A File has evidence for each claim of a program, in the order in which they are stated. Nothing in
// it can add a condition.
type File struct {
	Format    string           `json:"format"`
	Version   int              `json:"version"`
	Example   map[string]int64 `json:"example,omitempty"`    // sizes that meet the conditions
	IndexType string           `json:"index_type,omitempty"` // that every INDEX is proved to fit
	Claims    []Evidence       `json:"claims,omitempty"`
	Maps      []Map            `json:"maps,omitempty"`  // for open sizes
	Loops     []Loops          `json:"loops,omitempty"` // for known sizes
	Version1
}

// Evidence has a proof for each goal of one claim.
type Evidence struct {
	Inverse []Expr         `json:"inverse,omitempty"` // of a reindex, if its proof uses one
	Proofs  []*check.Proof `json:"proofs"`
}

// Witness returns the expressions of Inverse.
func (e Evidence) Witness() []*ir.Expr {
	var witness []*ir.Expr
	for _, coordinate := range e.Inverse {
		witness = append(witness, coordinate.Expr)
	}
	return witness
}

// A Map shows that Value is an output's element. Without a Value, the map is the chain itself.
type Map struct {
	Value Expr         `json:"value"`
	Proof *check.Proof `json:"proof"`
}

// Loops show that regions compute an output. If Verbatim, it is one loop over the chain itself.
type Loops struct {
	Verbatim bool        `json:"verbatim,omitempty"`
	Cuts     []check.Cut `json:"cuts,omitempty"`
	Regions  []Region    `json:"regions,omitempty"`
}

// A Region is an [ir.Region] with the proof that it equals the chain and, where bounds do not show
// it, the proof that it reads its tables in range.
type Region struct {
	Extents []int64      `json:"extents"`
	Offset  int64        `json:"offset"`
	Strides []int64      `json:"strides"`
	Value   Expr         `json:"value"`
	Valid   Expr         `json:"valid"`
	Proof   *check.Proof `json:"proof"`
	Reads   *check.Proof `json:"reads,omitempty"`
}

// RegionOf pairs a region with its proof.
func RegionOf(r ir.Region, proof *check.Proof) Region {
	return Region{
		Extents: r.Extents, Offset: r.Target.Offset, Strides: r.Target.Strides,
		Value: Expr{Expr: r.Value}, Valid: Expr{Expr: r.Valid}, Proof: proof,
	}
}

// Region returns the loops alone.
func (r Region) Region() ir.Region {
	return ir.Region{Extents: r.Extents, Target: ir.Affine{Offset: r.Offset, Strides: r.Strides}, Value: r.Value.Expr, Valid: r.Valid.Expr}
}

// contents lists a file's expressions and proofs.
func (f *File) contents() (exprs []*Expr, proofs []**check.Proof) {
	for _, evidence := range slices.Concat(f.Claims, f.Version1.Claims()) {
		for k := range evidence.Inverse {
			exprs = append(exprs, &evidence.Inverse[k])
		}
		for k := range evidence.Proofs {
			proofs = append(proofs, &evidence.Proofs[k])
		}
	}
	for i := range f.Maps {
		if m := &f.Maps[i]; m.Value.Expr != nil || m.Value.nodes != nil {
			exprs = append(exprs, &m.Value)
			proofs = append(proofs, &m.Proof)
		}
	}
	for _, loops := range f.Loops {
		for i := range loops.Regions {
			r := &loops.Regions[i]
			exprs = append(exprs, &r.Value, &r.Valid)
			proofs = append(proofs, &r.Proof, &r.Reads)
		}
	}
	return exprs, proofs
}

// Write prunes f's proofs and writes it. buffers are those of the program.
func Write(w io.Writer, f *File, buffers []*ir.Buffer) error {
	f.Format = format
	f.Version = version
	exprs, proofs := f.contents()
	for _, e := range exprs {
		e.flatten(buffers)
	}
	for _, proof := range proofs {
		*proof = pruned(*proof)
	}
	text, err := json.Marshal(f)
	if err != nil {
		return err
	}
	text = append(text, '\n')
	if isTooLarge(text) {
		return ErrTooLarge
	}
	_, err = w.Write(text)
	return err
}

func decodeStrictly(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// A ReadError is a failure to read a certificate's bytes, which says nothing about the certificate.
type ReadError struct{ error }

func (e *ReadError) Unwrap() error { return e.error }

// Read reads a certificate for the program whose buffers are given.
func Read(r io.Reader, buffers []*ir.Buffer) (*File, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	if err != nil {
		return nil, &ReadError{err}
	}
	if isTooLarge(text) {
		return nil, ErrTooLarge
	}

	// A later version may have other fields, so the version is read first, alone.
	var head struct {
		Format  string
		Version int
	}
	switch err := json.Unmarshal(text, &head); {
	case err != nil:
		return nil, fmt.Errorf("it is damaged or cut short: %w", err)
	case head.Format != format:
		return nil, errors.New("it is not a tlc certificate")
	case head.Version < 1 || head.Version > version:
		return nil, fmt.Errorf("it has version %d, and this tlc reads versions 1 to %d", head.Version, version)
	}
	f := &File{}
	if err := decodeStrictly(text, f); err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	if f.Version == 1 && (f.Claims != nil || f.IndexType != "") || f.Version > 1 && f.Version1.Claims() != nil {
		return nil, fmt.Errorf("it is damaged: it has fields that version %d lacks", f.Version)
	}

	exprs, _ := f.contents()
	library := newLibrary(buffers)
	for _, e := range exprs {
		if err := e.build(library); err != nil {
			return nil, err
		}
		if len(library) > len(buffers)+maxTables {
			return nil, fmt.Errorf("it has more tables than the limit of %d", maxTables)
		}
	}
	return f, nil
}
