package zarr

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/files/tensorio/pyjson"
	"github.com/tlc/tlc/tensor/format"
)

// The names of the documents that hold metadata: one in version 3, and the others in version 2.
const (
	nodeFile         = "zarr.json"
	arrayFile        = ".zarray"
	groupFile        = ".zgroup"
	attributesFile   = ".zattrs"
	consolidatedFile = ".zmetadata"
)

// Documents lists those names in the order in which they are written: the one that makes a node comes last.
var Documents = []string{attributesFile, consolidatedFile, groupFile, arrayFile, nodeFile}

// MakesNode reports whether a folder that holds a file of this name is an array or a group.
func MakesNode(name string) bool { return slices.Contains(nodeFiles, name) }

// nodeFiles are the documents that make a folder a node, in the order in which they count.
var nodeFiles = []string{nodeFile, arrayFile, groupFile, consolidatedFile}

const maxDocumentBytes = 64 << 20

// ErrNoStore is the error for a path that holds no Zarr metadata.
var ErrNoStore = errors.New("it holds no Zarr metadata (zarr.json, .zarray or .zgroup); a store gets that only once it is finished")

// A Node is the metadata of an array or a group, as it is stored.
type Node struct {
	Name    string // its path from the root, which has the empty name
	Version int
	IsArray bool
	// documents holds each file as strict JSON.
	documents object
	isCopy    bool // it comes from consolidated metadata, and its folder may have none
	// strays names the folders under the root of a tree that have no metadata, and so are no members.
	strays []string
}

// newNode checks what kind of node some documents describe.
func newNode(name string, documents object) (*Node, error) {
	n := &Node{Name: name, Version: 2, IsArray: documents[arrayFile] != nil, documents: documents}
	main := groupFile
	switch {
	case documents[nodeFile] != nil:
		main = nodeFile
		n.Version = 3
	case n.IsArray:
		main = arrayFile
	case documents[groupFile] == nil:
		return nil, ErrNoStore
	}

	var head struct {
		Format int    `json:"zarr_format"`
		Kind   string `json:"node_type"`
	}
	if err := json.Unmarshal(documents[main], &head); err != nil {
		return nil, fmt.Errorf("%s: %w", main, err)
	}
	switch {
	case head.Format != n.Version:
		return nil, fmt.Errorf("%s: zarr_format is %d, not %d", main, head.Format, n.Version)
	case n.Version == 3 && head.Kind != "array" && head.Kind != "group":
		return nil, fmt.Errorf("%s: the node_type %q is unknown", main, head.Kind)
	case n.Version == 3:
		n.IsArray = head.Kind == "array"
	}
	_, err := n.Attributes()
	return n, err
}

// NewGroup returns the metadata of a group.
func NewGroup(name string, version int, attributes map[string]json.RawMessage) *Node {
	if attributes == nil {
		attributes = object{}
	}
	documents := object{groupFile: encode(map[string]int{"zarr_format": 2}), attributesFile: encode(attributes)}
	if version == 3 {
		documents = object{nodeFile: encode(map[string]any{"zarr_format": 3, "node_type": "group", "attributes": attributes})}
	}
	return &Node{Name: name, Version: version, documents: documents}
}

// Renamed returns the same metadata under another name.
func (n *Node) Renamed(name string) *Node {
	renamed := *n
	renamed.Name = name
	return &renamed
}

// Attributes returns the user's attributes.
func (n *Node) Attributes() (map[string]json.RawMessage, error) {
	var fields struct {
		Attributes object `json:"attributes"`
	}
	var err error
	if n.Version == 3 {
		err = json.Unmarshal(n.documents[nodeFile], &fields)
	} else if n.documents[attributesFile] != nil {
		err = json.Unmarshal(n.documents[attributesFile], &fields.Attributes)
	}
	if err != nil {
		return nil, fmt.Errorf("the attributes: %w", err)
	}
	return fields.Attributes, nil
}

// String returns all of the metadata, so that two nodes with the same text are the same.
func (n *Node) String() string { return fmt.Sprintf("%q %s", n.Name, encode(n.documents)) }

// Write stores the metadata in a folder, which makes that a node.
func (n *Node) Write(ctx context.Context, store storage.Store, folder string) error {
	for _, name := range Documents {
		if text := n.documents[name]; text != nil {
			if err := store.Put(ctx, format.Child(folder, name), storage.Bytes(stored(text))); err != nil {
				return err
			}
		}
	}
	return nil
}

// ReadNode reads the metadata in a folder. It fails with [ErrNoStore] if there is none.
func ReadNode(ctx context.Context, s storage.Store, folder string) (*Node, error) {
	// A bucket that may not be listed refuses to say that a key is missing. So a refusal counts only
	// if no other document is found.
	documents := object{}
	var refusal error
	for _, name := range nodeFiles {
		err := readDocument(ctx, s, folder, name, documents)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		refusal = cmp.Or(refusal, err)
		if len(documents) > 0 {
			break
		}
	}
	switch {
	case len(documents) == 0:
		return nil, cmp.Or(refusal, ErrNoStore)
	case documents[nodeFile] != nil:
		return newNode("", documents)
	}

	err := readDocument(ctx, s, folder, attributesFile, documents)
	if err == nil && documents[groupFile] != nil {
		err = readDocument(ctx, s, folder, consolidatedFile, documents)
	}
	if err != nil {
		return nil, err
	}
	if documents[arrayFile] == nil && documents[groupFile] == nil {
		documents[groupFile] = NewGroup("", 2, nil).documents[groupFile]
	}
	return newNode("", documents)
}

// readDocument adds a file to some documents, if it is there.
func readDocument(ctx context.Context, s storage.Store, folder, name string, documents object) error {
	text, err := s.Fetch(ctx, nil, format.Child(folder, name), storage.AtMost(maxDocumentBytes))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, storage.ErrTooLong):
		return fmt.Errorf("%s is over the limit of %d MiB", name, maxDocumentBytes>>20)
	case err != nil:
		return err
	}
	var document json.RawMessage
	text, err = pyjson.Strict(text)
	if err == nil {
		err = json.Unmarshal(text, &document)
	}
	if err != nil {
		return fmt.Errorf("%s is not JSON: %w", name, err)
	}
	documents[name] = document
	return nil
}

// Join returns the folder of the node with a name, under the folder of the root.
func Join(root, name string) string {
	if name == "" {
		return root
	}
	return format.Child(root, name)
}

// CheckName fails unless a name is a path that stays inside its group, and can be a node's.
func CheckName(name string) error {
	for part := range strings.SplitSeq(name, "/") {
		if strings.Trim(part, ".") == "" || slices.Contains(Documents, part) || strings.ContainsAny(part, "\\\x00") {
			return fmt.Errorf("the name %q cannot be a path in a Zarr group", name)
		}
	}
	return nil
}
