package npy

import (
	"strconv"
	"strings"

	"github.com/tlc/tlc/tensor"
)

// usualHeader is how np.save writes the header of any array but one of records.
var usualHeader = onDemand(`^\{'descr': '([<>|]\w+)', 'fortran_order': (True|False), 'shape': \(([\d, ]*)\), \}$`)

// parseUsualHeader is a short cut past the grammar, which takes 0.1 ms: too long for an archive of
// 100,000 arrays. It declines every other header, and leaves all errors to the grammar.
func parseUsualHeader(text string) (tensor.Spec, bool) {
	parts := usualHeader().FindStringSubmatch(strings.TrimRight(text, " \n"))
	if parts == nil {
		return tensor.Spec{}, false
	}
	shape := []int{}
	for digits := range strings.FieldsSeq(strings.ReplaceAll(parts[3], ",", " ")) {
		size, _ := strconv.Atoi(digits) // one that overflows is not written back the same
		shape = append(shape, size)
	}
	element, err := parseTypeString(parts[1])
	spec := tensor.Spec{Type: element, Shape: shape, ColumnMajor: parts[2] == "True"}
	return spec, err == nil && formatTuple(shape) == "("+parts[3]+")"
}
