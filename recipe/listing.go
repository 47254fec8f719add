package recipe

import (
	"slices"

	"github.com/tlc/tlc/internal/files/filejob"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// A Listing is what a conversion makes. It marshals to the JSON of tlc convert --dry-run.
type Listing struct {
	Tensors []Entry  `json:"tensors"`
	Dropped []string `json:"dropped"` // the source's tensors that no final tensor comes from
}

// An Entry is a final tensor.
type Entry struct {
	Name    string   `json:"name"`
	Type    string   `json:"type"`
	Shape   []int    `json:"shape"`
	Sources []string `json:"sources"` // by their names in the source
}

func (c *conversion) list() *Listing {
	listing := &Listing{Tensors: []Entry{}, Dropped: []string{}}
	used := map[string]bool{}
	for n, p := range c.products {
		entry := Entry{Name: p.Name, Type: typeName(p.Spec), Shape: append([]int{}, p.Spec.Shape...), Sources: c.sources[n]}
		for _, name := range entry.Sources {
			used[name] = true
		}
		listing.Tensors = append(listing.Tensors, entry)
	}
	for _, p := range c.opened.Tensors {
		if !used[p.Name] {
			listing.Dropped = append(listing.Dropped, p.Name)
		}
	}
	return listing
}

func typeName(spec tensor.Spec) string {
	switch {
	case !spec.Type.Known():
		return "unknown"
	case spec.Type.Scalar == ir.Opaque:
		return spec.Type.Label
	}
	return spec.Type.Scalar.String()
}

// sourcesOf returns the names of the tensors that the pass for an outline reads, and of their copies.
func sourcesOf(o *outline, pass *filejob.Pass) []string {
	names := []string{}
	listed := map[*value]bool{}
	for n, stored := range o.inputs {
		if pass.Reads(n) {
			names = append(names, stored.stored.Name)
			listed[stored] = true
		}
	}
	for _, part := range o.parts {
		if part.kind != copiesValue || !slices.ContainsFunc(outlineOf(allMembers, part).inputs, func(v *value) bool { return listed[v] }) {
			continue
		}
		for _, stored := range outlineOf(allMembers, part.args...).inputs {
			if !listed[stored] {
				names = append(names, stored.stored.Name)
				listed[stored] = true
			}
		}
	}
	return names
}
