// Package format is the seam between tlc and the ways in which tensors are stored.
//
// A [Format] lists the named tensors of a file or folder without reading their data, and a [Writer]
// also lays out a new file. Neither touches the disk: they read through a [Storage], so every format
// works on every storage.
package format

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/tlc/tlc/tensor"
)

// A Format is a way to store tensors. Its values are comparable.
type Format interface {
	Describe() Description
	// List reads the headers at path. Its errors need not name the path.
	List(ctx context.Context, storage Storage, path string) (*Listing, error)
}

// A Description is what a command line needs to know of a format.
type Description struct {
	Name string // as --format takes it
	// Patterns match the names of such files, in lower case, as path.Match does: "*.npy".
	Patterns []string
	// LooseNames says that people give such names to other files too, so that one may be a .npy file.
	LooseNames bool
	// Archive says that it holds any number of named tensors, and not one without a name.
	Archive bool
	// Bare says that it holds bytes alone. They are listed as u8, and the user gives their type and shape.
	Bare bool
	// KeepsMetadata says that what it writes has a place for metadata.
	KeepsMetadata bool
}

// Matches reports whether the last name of a path is one of the format's.
func (d Description) Matches(filePath string) bool {
	_, name := Split(strings.ToLower(filePath))
	return slices.ContainsFunc(d.Patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // a malformed pattern matches nothing
		return matched
	})
}

// A Folder is a format that is known by what a folder holds, whatever the folder's name.
type Folder interface {
	Format
	Holds(ctx context.Context, storage Storage, path string) (bool, error)
}

// A Measurer is a format whose first bytes give its length, so that a pipe can be checked before it is kept.
type Measurer interface {
	Format
	// Measure reads a header, and returns the length of the header and the data.
	Measure(r io.Reader) (int64, error)
}

// MaxTensors is the most tensors that one file may list, and the most keys of metadata.
const MaxTensors = 1_000_000

// ErrTooMany is the error for a file that lists more than [MaxTensors] of either.
var ErrTooMany = fmt.Errorf("the file is over the limit of %d tensors, or keys of metadata", MaxTensors)

// A Listing is what a file or folder holds.
type Listing struct {
	Tensors  []*Tensor // in the order of the file, with different names
	Metadata map[string]string
	// Native is the metadata in the format's own terms, for a writer of the same format.
	Native any
	// Parts are the paths of the other files that the tensors come from: an index's shards, a folder's weights.
	Parts []string
	// Unlisted says what else the file holds, which a file of its tensors and metadata would lack:
	// "16 trailing bytes". It is empty if there is nothing else.
	Unlisted string
	// Notes and Warnings are for the user. They need not name the file.
	Notes, Warnings []string
}

// Ignore records bytes that belong to no tensor, and warns of them.
func (l *Listing) Ignore(bytes string) {
	l.Unlisted = bytes
	l.Warnings = append(l.Warnings, bytes+" are ignored")
}

// A Tensor is a tensor in storage. Its functions may be called from several goroutines.
type Tensor struct {
	Name string // empty unless the format is an archive
	Spec tensor.Spec
	Size int64 // of the data that Open and Stream give, in bytes
	// Chunks is the shape of the boxes that are decoded as a whole, or nil if any byte can be read alone.
	Chunks []int
	// LeastRoom is the memory that reading takes, however little room it is given.
	LeastRoom int64
	// Attributes names what the format records of this tensor, beyond its type and shape.
	Attributes []string

	// Open gives the buffer that Spec describes, and may take room bytes of memory for it.
	// It is nil if the buffer can only be read in order.
	Open func(ctx context.Context, room int64) (*Blob, error)
	// Stream gives the same bytes in order, and fails before the last if they do not match their
	// checksum. It is nil if Open does as well.
	Stream func(ctx context.Context) (io.ReadCloser, error)

	// Err says why there is no Spec. If Native is set, the bytes can still be copied to a file of the same format.
	Err error
	// Native describes the tensor in the format's own terms.
	Native any
}
