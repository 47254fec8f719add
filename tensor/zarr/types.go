package zarr

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npy"
	"github.com/tlc/tlc/tensor/zarr/internal/codec"
)

// The kinds of opaque element that an array may have, by NumPy's letters.
const (
	kindBytes    = 'S'
	kindText     = 'U'
	kindRaw      = 'V'
	kindDate     = 'M'
	kindDuration = 'm'
)

// kindNames gives their names in version 3.
var kindNames = map[byte]string{
	kindBytes: "null_terminated_bytes", kindText: "fixed_length_utf32", kindRaw: "raw_bytes",
	kindDate: "numpy.datetime64", kindDuration: "numpy.timedelta64",
}

// maxElementBytes bounds a string or a raw element.
const maxElementBytes = 1 << 20

// opaqueLabel matches such a type: its byte order, its kind, and for a time its multiple and unit.
var opaqueLabel = regexp.MustCompile(`^([<>|])([SUVMm])[0-9]+(?:\[([0-9]*)(\w+)\])?$`)

// kindOf returns the kind of an opaque type, or 0.
func kindOf(t tensor.Type) byte {
	if !opaqueLabel.MatchString(t.Label) {
		return 0
	}
	return t.Label[1]
}

// IsString reports whether elements of a type are strings of a fixed length.
func IsString(t tensor.Type) bool { return kindOf(t) == kindBytes || kindOf(t) == kindText }

func isBigEndian(t tensor.Type) bool { return t.BigEndian || strings.HasPrefix(t.Label, ">") }

// inByteOrder returns a little-endian type, or its big-endian twin if there is one and it is wanted.
func inByteOrder(t tensor.Type, bigEndian bool) tensor.Type {
	if rest, ordered := strings.CutPrefix(t.Label, "<"); bigEndian && ordered {
		t.Label = ">" + rest
	}
	t.BigEndian = bigEndian && t.Scalar != ir.Opaque && t.Size > 1
	return t
}

// scalarNamed finds a scalar by its name in version 3.
func scalarNamed(name string) (ir.Scalar, bool) {
	return ir.FindScalar(func(s ir.Scalar) bool { return s.Names().NumPy == name })
}

// decodeType2 reads a dtype. TensorStore gives the types that NumPy lacks their names in version 3.
func decodeType2(dtype json.RawMessage) (tensor.Type, error) {
	var text string
	if json.Unmarshal(dtype, &text) != nil {
		return tensor.Type{}, errors.New("elements that are records are not supported")
	}
	if scalar, ok := scalarNamed(text); ok {
		return scalar.Type(), nil
	}
	if strings.TrimLeft(text, "<>|") == "O" {
		return tensor.Type{}, errVariable
	}
	t, err := npy.ParseDescr(strconv.QuoteToASCII(text))
	if err != nil || t.Scalar == ir.Opaque && kindOf(t) == 0 || t.Size > maxElementBytes {
		return tensor.Type{}, fmt.Errorf("the element type %q is not supported", text)
	}
	return t, nil
}

var errVariable = errors.New("its elements are strings or other objects of no fixed size")

func encodeType2(t tensor.Type) (string, error) {
	names := t.Scalar.Names()
	switch {
	case kindOf(t) != 0:
		return t.Label, nil
	case names.Npy != "":
		return strings.Trim(npy.Descr(t), "'"), nil
	case names.NumPy != "" && !t.BigEndian:
		return names.NumPy, nil
	}
	return "", fmt.Errorf("version 2 of Zarr cannot hold elements of the type %v", t)
}

// decodeType3 reads a data_type, as little-endian.
func decodeType3(spec codec.Spec) (tensor.Type, error) {
	if scalar, ok := scalarNamed(spec.Name); ok {
		return scalar.Type(), nil
	}
	settings := struct {
		Length int    `json:"length_bytes"`
		Unit   string `json:"unit"`
		Scale  int    `json:"scale_factor"`
	}{Scale: 1}
	if err := spec.Into(&settings); err != nil {
		return tensor.Type{}, err
	}

	var dtype string
	bits, _ := strconv.Atoi(strings.TrimPrefix(spec.Name, "r"))
	switch {
	case spec.Name == "string" || spec.Name == "bytes" || spec.Name == "variable_length_bytes":
		return tensor.Type{}, errVariable
	case spec.Name == kindNames[kindBytes]:
		dtype = fmt.Sprint("|S", settings.Length)
	case spec.Name == kindNames[kindText] && settings.Length%4 == 0:
		dtype = fmt.Sprint("<U", settings.Length/4)
	case spec.Name == kindNames[kindRaw]:
		dtype = fmt.Sprint("|V", settings.Length)
	case bits > 0 && bits%8 == 0:
		dtype = fmt.Sprint("|V", bits/8)
	case spec.Name == kindNames[kindDate] || spec.Name == kindNames[kindDuration]:
		dtype = "<" + strings.TrimPrefix(spec.Name, "numpy.")
		if settings.Unit != "generic" {
			dtype += fmt.Sprintf("[%d%s]", settings.Scale, settings.Unit)
		}
	default:
		return tensor.Type{}, fmt.Errorf("the element type %q is not supported", spec.Name)
	}
	return decodeType2(encode(dtype))
}

func encodeType3(t tensor.Type) (any, error) {
	switch kind := kindOf(t); {
	case t.Scalar != ir.Opaque:
		return t.Scalar.Names().NumPy, nil
	case kind == kindDate || kind == kindDuration:
		parts := opaqueLabel.FindStringSubmatch(t.Label)
		settings := map[string]any{"scale_factor": json.Number(cmp.Or(parts[3], "1")), "unit": cmp.Or(parts[4], "generic")}
		return codec.Spec{Name: kindNames[kind], Configuration: settings}, nil
	case kind != 0:
		return codec.Spec{Name: kindNames[kind], Configuration: map[string]any{"length_bytes": t.Size}}, nil
	}
	return nil, fmt.Errorf("a Zarr array cannot hold elements of the type %v", t)
}
