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
		entry := Entry{Name: p.Name, Type: typeName(p.Spec), Shape: append([]int{}, p.Spec.Shape...), Sources: sourcesOf(c.tensors[n].value, p.Pass)}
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

// sourcesOf returns the names of the tensors that the pass for a value reads, and of their copies.
func sourcesOf(v *value, pass *filejob.Pass) []string {
	o := outlineOf(v)
	names := []string{}
	listed := map[*value]bool{}
	for n, stored := range o.stored {
		if pass.Reads(n) {
			names = append(names, stored.stored.Name)
			listed[stored] = true
		}
	}
	for _, part := range o.parts {
		if part.kind != copiesValue || !slices.ContainsFunc(outlineOf(part).stored, func(v *value) bool { return listed[v] }) {
			continue
		}
		for _, stored := range outlineOf(part.args...).stored {
			if !listed[stored] {
				names = append(names, stored.stored.Name)
				listed[stored] = true
			}
		}
	}
	return names
}
