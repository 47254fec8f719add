package npy

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tlc/tlc/tensor"
)

var (
	errFieldForm      = errors.New("a record field is not (name, type) or (name, type, shape)")
	errRecordTooLarge = errors.New("the record type is too large")
)

// A field is one entry of a record's descr, with its parts as Python prints them.
type field struct {
	name    string
	format  string // the type, and the shape if there is one
	size    int
	padding bool
}

// parseRecord returns the record's size, and its descr as NumPy would write it after reading it.
func parseRecord(entries []*literal) (tensor.Type, error) {
	var texts []string
	var size, gap int
	// NumPy keeps only offsets, so each run of padding comes back as one field.
	closeGap := func() {
		if gap > 0 {
			texts = append(texts, fmt.Sprintf("('', '|V%d')", gap))
		}
		gap = 0
	}
	for _, entry := range entries {
		f, err := parseField(entry)
		if err != nil {
			return tensor.Type{}, err
		}
		if f.size > maxItemSize-size {
			return tensor.Type{}, errRecordTooLarge
		}
		size += f.size
		if f.padding {
			gap += f.size
			continue
		}
		closeGap()
		texts = append(texts, "("+f.name+", "+f.format+")")
	}
	closeGap()
	return opaque("["+strings.Join(texts, ", ")+"]", size), nil
}

func parseField(entry *literal) (field, error) {
	parts, ok := cmp.Or(entry.Tuple, entry.List).values()
	if !ok || len(parts) < 2 || len(parts) > 3 {
		return field{}, errFieldForm
	}
	name, err := parseFieldName(parts[0])
	if err != nil {
		return field{}, err
	}
	f, err := parseFormat(parts[1:])
	f.name = name
	f.padding = f.padding && name == "''"
	return f, err
}

// parseFieldName reads 'name' or ('title', 'name').
func parseFieldName(name *literal) (string, error) {
	parts, titled := name.Tuple.values()
	if !titled {
		text, err := name.text()
		if err != nil {
			return "", fmt.Errorf("the name of a record field: %w", err)
		}
		return text.repr(), nil
	}
	if len(parts) != 2 || parts[0].Tuple != nil || parts[1].Tuple != nil {
		return "", errFieldForm
	}
	title, titleErr := parseFieldName(parts[0])
	if number := parts[0].Number; number != nil { // NumPy lets a title be any value
		title = strings.TrimRight(*number, "Ll")
		titleErr = nil
	}
	proper, nameErr := parseFieldName(parts[1])
	return "(" + title + ", " + proper + ")", cmp.Or(titleErr, nameErr)
}

// parseFormat reads a type and an optional shape. The field counts as padding if the type is a void without fields.
func parseFormat(parts []*literal) (field, error) {
	f, err := parseFieldType(parts[0])
	if err != nil || len(parts) == 1 {
		return f, err
	}
	values, ok := cmp.Or(parts[1].Tuple, parts[1].List).values()
	if !ok && f.size == 0 {
		return f, errFieldForm // NumPy would take the number for the length of a string
	}
	if !ok {
		values = parts[1:]
	}
	shape, err := sizes(values)
	if err != nil {
		return f, fmt.Errorf("the shape of a record field: %w", err)
	}
	if len(shape) == 0 {
		return f, nil
	}
	size, err := tensor.Spec{Type: opaque(f.format, f.size), Shape: shape}.ByteSize()
	if err != nil {
		return f, errRecordTooLarge
	}
	if strings.HasSuffix(f.format, ")") { // it has a shape already
		f.format = "(" + f.format + ")"
	}
	return field{format: f.format + ", " + formatTuple(shape), size: size, padding: true}, nil
}

// parseFieldType also reads (type, shape), which an array of arrays has as its type.
func parseFieldType(descr *literal) (field, error) {
	if parts, ok := descr.Tuple.values(); ok && len(parts) == 2 {
		if parts[1].Dict != nil { // metadata, which old versions of NumPy saved
			return parseFieldType(parts[0])
		}
		return parseFormat(parts)
	}
	t, err := parseType(descr)
	if t.Label == ">V2" {
		t.Label = "|V2" // nothing reads a field as bfloat16
	}
	return field{format: Descr(t), size: t.Size, padding: strings.HasPrefix(t.Label, "|V")}, err
}
