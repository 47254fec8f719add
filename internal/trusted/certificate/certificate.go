// Package certificate stores a program's proofs as JSON. A certificate holds no goal: whoever
// verifies it states the goals from the program, and takes only witnesses and proofs from here.
package certificate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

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
	version = 1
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

// A File has evidence for each claim of a program, in program order.
type File struct {
	Format     string           `json:"format"`
	Version    int              `json:"version"`
	Example    map[string]int64 `json:"example,omitempty"` // sizes that meet the requirements
	Ranges     []Range          `json:"ranges,omitempty"`
	Bijections []Bijection      `json:"bijections,omitempty"`
	Equalities []Equality       `json:"asserts,omitempty"`
	Maps       []Map            `json:"maps,omitempty"`  // for open sizes
	Loops      []Loops          `json:"loops,omitempty"` // for known sizes
}

// A Range shows that a pull or take is in range, if it is at each index in At, where a negative
// coordinate counts from the end. If Assumed, being in range is itself a requirement, and the proof
// is for the example sizes.
type Range struct {
	At      [][]int64    `json:"at,omitempty"`
	Assumed bool         `json:"assumed,omitempty"`
	Proof   *check.Proof `json:"proof"`
}

// A Bijection shows that a reindex has as many elements as its source, and that Inverse undoes it.
type Bijection struct {
	Inverse []Expr       `json:"inverse"`
	Counts  *check.Proof `json:"counts"`
	Undone  *check.Proof `json:"undone"`
}

// An Equality proves an assert.
type Equality struct {
	Shapes   *check.Proof `json:"shapes"`
	Elements *check.Proof `json:"elements"`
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
	return Region{r.Extents, r.Target.Offset, r.Target.Strides, Expr{Expr: r.Value}, Expr{Expr: r.Valid}, proof, nil}
}

// Region returns the loops alone.
func (r Region) Region() ir.Region {
	return ir.Region{Extents: r.Extents, Target: ir.Affine{Offset: r.Offset, Strides: r.Strides}, Value: r.Value.Expr, Valid: r.Valid.Expr}
}

// contents lists a file's expressions and proofs.
func (f *File) contents() (exprs []*Expr, proofs []**check.Proof) {
	for i := range f.Ranges {
		proofs = append(proofs, &f.Ranges[i].Proof)
	}
	for i := range f.Bijections {
		b := &f.Bijections[i]
		proofs = append(proofs, &b.Counts, &b.Undone)
		for k := range b.Inverse {
			exprs = append(exprs, &b.Inverse[k])
		}
	}
	for i := range f.Equalities {
		proofs = append(proofs, &f.Equalities[i].Shapes, &f.Equalities[i].Elements)
	}
	for i := range f.Maps {
		if m := &f.Maps[i]; m.Value.Expr != nil || m.Value.nodes != nil {
			exprs, proofs = append(exprs, &m.Value), append(proofs, &m.Proof)
		}
	}
	for _, loops := range f.Loops {
		for i := range loops.Regions {
			r := &loops.Regions[i]
			exprs, proofs = append(exprs, &r.Value, &r.Valid), append(proofs, &r.Proof, &r.Reads)
		}
	}
	return exprs, proofs
}

// Write prunes f's proofs and writes it. buffers are those of the program.
func Write(w io.Writer, f *File, buffers []*ir.Buffer) error {
	f.Format, f.Version = format, version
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
	} else if text = append(text, '\n'); isTooLarge(text) {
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
	} else if isTooLarge(text) {
		return nil, ErrTooLarge
	}
	var head struct {
		Format  string
		Version int
	}
	switch err := json.Unmarshal(text, &head); {
	case err != nil:
		return nil, fmt.Errorf("it is damaged or cut short: %w", err)
	case head.Format != format:
		return nil, errors.New("it is not a tlc certificate")
	case head.Version != version:
		return nil, fmt.Errorf("it has version %d, and this tlc reads version %d", head.Version, version)
	}
	f := &File{}
	if err := decodeStrictly(text, f); err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	exprs, _ := f.contents()
	library := newLibrary(buffers)
	for _, e := range exprs {
		if err := e.build(library); err != nil {
			return nil, err
		} else if len(library) > len(buffers)+maxTables {
			return nil, fmt.Errorf("it has more tables than the limit of %d", maxTables)
		}
	}
	return f, nil
}
