package diff

import (
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MarshalJSON gives {"same", "alike", "tensors"}.
func (r *Report) MarshalJSON() ([]byte, error) {
	if r == nil {
		return []byte("null"), nil
	}
	tensors := make([]differenceJSON, len(r.Differences))
	for n, difference := range r.Differences {
		tensors[n] = difference.json()
	}
	return json.Marshal(struct {
		Same    bool             `json:"same"`
		Alike   int              `json:"alike"`
		Tensors []differenceJSON `json:"tensors"`
	}{r.Same(), r.Alike, tensors}, jsontext.AllowInvalidUTF8(true))
}

type differenceJSON struct {
	A      *string `json:"a"`
	B      *string `json:"b"`
	Status Status  `json:"status"`
	Steps  *string `json:"steps"`

	TypeA  string `json:"type_a,omitzero"`
	TypeB  string `json:"type_b,omitzero"`
	ShapeA []int  `json:"shape_a,omitzero"`
	ShapeB []int  `json:"shape_b,omitzero"`

	Differing    *int  `json:"differing,omitzero"`
	First        []int `json:"first_index,omitzero"`
	Largest      any   `json:"largest_difference,omitzero"` // a number, or "inf"
	LargestIndex []int `json:"largest_index,omitzero"`
}

func (d Difference) json() differenceJSON {
	j := differenceJSON{Status: d.Status}
	j.A, j.TypeA, j.ShapeA = d.A.json()
	j.B, j.TypeB, j.ShapeB = d.B.json()
	if d.Steps != "" {
		j.Steps = &d.Steps
	}
	if d.Elements == nil {
		return j
	}
	j.Differing = &d.Elements.Count
	j.First = d.Elements.First
	if gap := d.Elements.Largest; gap != nil {
		j.Largest = gap.Size
		j.LargestIndex = gap.Index
		if math.IsInf(gap.Size, 1) {
			j.Largest = "inf"
		}
	}
	return j
}

func (s *Side) json() (name *string, element string, shape []int) {
	if s == nil {
		return nil, "", nil
	}
	return &s.Name, s.Spec.Type.String(), append([]int{}, s.Spec.Shape...) // rank 0 is [], not absent
}
