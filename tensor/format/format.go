// Package format is the seam between tlc and the ways in which tensors are stored.
//
// A [Format] lists the named tensors of a file or folder without reading their data, and a [Writer]
// also lays out a new file. Neither touches the disk: they read through a [Storage], so every format
// works on every storage.
package format

import (
	"context"
	"io"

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
	// Archive says that it holds any number of named tensors, and not one without a name.
	Archive bool
	// Bare says that it holds bytes alone. They are listed as u8, and the user gives their type and shape.
	Bare bool
	// KeepsMetadata says that what it writes has a place for metadata.
	KeepsMetadata bool
}

// A Folder is a format that is known by what a folder holds, whatever the folder's name.
type Folder interface {
	Format
	Holds(ctx context.Context, storage Storage, path string) (bool, error)
}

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

// A Tensor is a tensor in storage. Its functions may be called from several goroutines.
type Tensor struct {
	Name string // empty unless the format is an archive
	Spec tensor.Spec
	Size int64 // of the data that Open and Stream give, in bytes
	// Chunks is the shape of the boxes that are decoded as a whole, or nil if any byte can be read alone.
	Chunks []int

	// Open gives the buffer that Spec describes. It is nil if that can only be read in order.
	Open func(ctx context.Context) (*Blob, error)
	// Stream gives the same bytes in order, and fails before the last if they do not match their
	// checksum. It is nil if Open does as well.
	Stream func(ctx context.Context) (io.ReadCloser, error)

	// Err says why there is no Spec. If Native is set, the bytes can still be copied to a file of the same format.
	Err error
	// Native describes the tensor in the format's own terms.
	Native any
}

// A Writer is a format that can be written as one file.
type Writer interface {
	Format
	// LayOut places the contents, or says why the format cannot hold them.
	LayOut(contents Contents) (*Layout, error)
}

// Contents are what a new file is to hold.
type Contents struct {
	Entries  []Entry
	Metadata map[string]string
	Native   any // of the Listing that the metadata comes from
}

// An Entry is a tensor that is to be written.
type Entry struct {
	Name string
	Spec tensor.Spec // row-major, in either byte order
	// Verbatim, if it is set, stands in for Spec: it is a tensor that has none, whose bytes will be copied.
	Verbatim *Tensor
}

// A Layout is a file whose every part has its place, so that the data can be written in any order.
// The caller writes Header at offset 0 of a file of Size zero bytes, then each entry's data, then calls Finish.
type Layout struct {
	Size   int64
	Header []byte
	// Data returns the place of entry n, which takes the buffer that its Spec describes from offset 0,
	// in whole elements, and stores it as the format requires.
	Data func(file File, n int) io.WriterAt
	// Finish writes what depends on the data. It is nil if nothing does.
	Finish func(ctx context.Context, file File) error
	// InOrder says that the file is Header and then the only entry's buffer, so it can go straight to a pipe.
	InOrder bool
}

// A File can be written and read back at any offset, as an *os.File can.
type File interface {
	io.ReaderAt
	io.WriterAt
}
