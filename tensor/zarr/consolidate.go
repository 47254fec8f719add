package zarr

import (
	"encoding/json"
	"maps"
	"path"
	"strings"
)

// Consolidated metadata is a copy, in a group, of the metadata of all the nodes under it. Version 2
// keeps it in a file, by the paths of the documents; version 3 in a field, by the paths of the nodes.
const consolidatedField = "consolidated_metadata"

// summary returns the entries of a group's consolidated metadata, or nil if it has none.
func (n *Node) summary() object {
	var fields struct {
		Metadata     object `json:"metadata"`
		Consolidated struct {
			Metadata object `json:"metadata"`
		} `json:"consolidated_metadata"`
	}
	// Since it is only a copy, a damaged one is as good as none.
	if n.Version == 3 {
		_ = json.Unmarshal(n.documents[nodeFile], &fields)
		return fields.Consolidated.Metadata
	}
	_ = json.Unmarshal(n.documents[consolidatedFile], &fields)
	return fields.Metadata
}

// IsConsolidated reports whether n is a group with consolidated metadata.
func (n *Node) IsConsolidated() bool { return !n.IsArray && n.summary() != nil }

// consolidated returns the nodes that a group's consolidated metadata describes, by name.
func (n *Node) consolidated() map[string]*Node {
	documents := map[string]object{}
	for key, text := range n.summary() {
		name, file := key, nodeFile
		if n.Version == 2 {
			name, file = path.Split(key)
			name = strings.TrimSuffix(name, "/")
		}
		if documents[name] == nil {
			documents[name] = object{}
		}
		documents[name][file] = text
	}
	nodes := map[string]*Node{}
	for name := range documents {
		node, err := newNode(name, documents[name])
		if err == nil && CheckName(name) == nil {
			node.isCopy = true
			nodes[name] = node
		}
	}
	return nodes
}

// Consolidate returns a group with a copy of the metadata of the nodes under it, which have their names from it.
func (n *Node) Consolidate(below []*Node) *Node {
	entries := object{}
	group := *n
	group.documents = maps.Clone(n.documents)
	if n.Version == 3 {
		for _, node := range below {
			if node.Version == 3 {
				entries[node.Name] = node.withSummary(object{})
			}
		}
		group.documents[nodeFile] = n.withSummary(entries)
		return &group
	}

	for _, node := range append([]*Node{n.Renamed("")}, below...) {
		for _, file := range []string{groupFile, arrayFile, attributesFile} {
			if text := node.documents[file]; text != nil {
				entries[path.Join(node.Name, file)] = text
			}
		}
	}
	group.documents[consolidatedFile] = encode(map[string]any{"zarr_consolidated_format": 1, "metadata": entries})
	return &group
}

// withSummary returns the document of a version 3 node, with other consolidated metadata if it is a group.
func (n *Node) withSummary(entries object) json.RawMessage {
	var fields object
	if n.IsArray || json.Unmarshal(n.documents[nodeFile], &fields) != nil {
		return n.documents[nodeFile]
	}
	fields[consolidatedField] = encode(map[string]any{"kind": "inline", "must_understand": false, "metadata": entries})
	return encode(fields)
}
