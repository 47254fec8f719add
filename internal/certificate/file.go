package certificate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

const (
	format = "tlc certificate"
	// version changes with the form of the file, the checker's rules, or the way that goals are
	// stated. A proof follows its goal's subterms, so that includes which expressions resolve, normalize,
	// chain and ir.New build, and what they share. The rest of the search may change freely. Files of
	// every earlier version must still verify; testdata/certificates has some of each.
	version = 2

	maxBytes = 64 << 20
	// An object of two bytes can take two hundred in memory, so these have limits of their own.
	maxObjects = 1_000_000
	maxEntries = 4_000_000 // in all lists and objects
)

var errTooLarge = fmt.Errorf("the certificate is larger than the limit of %d MiB, %d objects or %d entries", maxBytes>>20, maxObjects, maxEntries)

func isTooLarge(text []byte) bool {
	return len(text) > maxBytes || bytes.Count(text, []byte("{")) > maxObjects || bytes.Count(text, []byte(",")) > maxEntries
}

// A file is a certify.Record as it is stored. Nothing in it can add a condition.
type file struct {
	Format    string           `json:"format"`
	Version   int              `json:"version"`
	Example   map[string]int64 `json:"example,omitempty"`    // sizes that meet the conditions
	IndexType string           `json:"index_type,omitempty"` // that every INDEX is proved to fit
	Claims    []storedClaim    `json:"claims,omitempty"`
	Maps      []storedMap      `json:"maps,omitempty"`  // for open sizes
	Loops     []storedLoops    `json:"loops,omitempty"` // for known sizes
	version1
}

type storedClaim struct {
	Inverse []storedExpr   `json:"inverse,omitempty"`
	Proofs  []*check.Proof `json:"proofs"`
}

type storedMap struct {
	Value storedExpr   `json:"value"`
	Proof *check.Proof `json:"proof"`
}

type storedLoops struct {
	Verbatim bool           `json:"verbatim,omitempty"`
	Cuts     []check.Cut    `json:"cuts,omitempty"`
	Regions  []storedRegion `json:"regions,omitempty"`
}

type storedRegion struct {
	Extents []int64      `json:"extents"`
	Offset  int64        `json:"offset"`
	Strides []int64      `json:"strides"`
	Value   storedExpr   `json:"value"`
	Valid   storedExpr   `json:"valid"`
	Proof   *check.Proof `json:"proof"`
	Reads   *check.Proof `json:"reads,omitempty"`
}

// A storedExpr is a list of nodes, each after its arguments; the last is the root.
type storedExpr []node

type node struct {
	Op   ir.Op  `json:"op"`
	Args []int  `json:"args,omitempty"`
	Int  int64  `json:"n,omitempty"`
	Name string `json:"name,omitempty"` // of a size, a number, or one of the program's buffers
	Func ir.Op  `json:"func,omitempty"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Table has the elements of a read that is not from the program, such as an inverse permutation.
	Table []int64 `json:"table,omitempty"`
}

// decode reads a file of any version.
func decode(text []byte) (*file, error) {
	if isTooLarge(text) {
		return nil, errTooLarge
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

	f := &file{}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(f); err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}

	// Each version keeps its claims in fields of its own.
	hasLaterFields := f.Claims != nil || f.IndexType != ""
	if f.Version == 1 && hasLaterFields || f.Version > 1 && f.claimsOfVersion1() != nil {
		return nil, fmt.Errorf("it is damaged: it has fields that version %d lacks", f.Version)
	}
	if f.Version == 1 {
		f.Claims = f.claimsOfVersion1()
	}
	return f, nil
}
