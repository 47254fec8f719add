package npy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// maxItemSize is NumPy's limit on the bytes of one element.
const maxItemSize = math.MaxInt32

var errObjects = errors.New("the element type holds Python objects, so the data is a pickle; save a plain array instead")

// scalars maps the kind and width by which NumPy knows each scalar.
var scalars = tensorio.ScalarsBy(func(names ir.FormatNames) string { return names.Npy })

// aliases are the other spellings that np.dtype accepts. C's types have their widths on 64-bit Linux.
var aliases = map[string]string{
	"?": "b1", "bool": "b1", "bool_": "b1",
	"b": "i1", "int8": "i1", "byte": "i1", "B": "u1", "uint8": "u1", "ubyte": "u1",
	"h": "i2", "int16": "i2", "short": "i2", "H": "u2", "uint16": "u2", "ushort": "u2",
	"i": "i4", "int32": "i4", "intc": "i4", "I": "u4", "uint32": "u4", "uintc": "u4",
	"l": "i8", "q": "i8", "n": "i8", "p": "i8", "int64": "i8", "int": "i8", "int_": "i8", "intp": "i8", "long": "i8", "longlong": "i8",
	"L": "u8", "Q": "u8", "N": "u8", "P": "u8", "uint64": "u8", "uint": "u8", "uintp": "u8", "ulong": "u8", "ulonglong": "u8",
	"e": "f2", "float16": "f2", "half": "f2", "f": "f4", "float32": "f4", "single": "f4",
	"d": "f8", "float64": "f8", "double": "f8", "float": "f8", "g": "f16", "float128": "f16", "longdouble": "f16",
	"F": "c8", "complex64": "c8", "csingle": "c8", "D": "c16", "complex128": "c16", "cdouble": "c16", "complex": "c16",
	"G": "c32", "complex256": "c32", "clongdouble": "c32",
	"c": "S1", "S": "S0", "bytes": "S0", "bytes_": "S0", "U": "U0", "str": "U0", "str_": "U0", "unicode": "U0",
	"V": "V0", "void": "V0", "bfloat16": "V2", "M": "M8", "m": "m8",
}

// longDoubles gives the widths of the long doubles, real and complex.
var longDoubles = map[string]int{"f12": 12, "f16": 16, "c24": 24, "c32": 32}

// The patterns of rarer types are compiled when a file has one, and not as every process starts.
var (
	objectCode = onDemand(`^(O[48]?|object_?|T|StringDType.*)$`)
	sizedCode  = onDemand(`^([SaUV])([0-9]+)$`)
	timeCode   = onDemand(`^(M8|m8|datetime64|timedelta64)(?:\[(?:generic|([1-9][0-9]*)?(Y|M|W|D|h|m|s|ms|us|μs|ns|ps|fs|as))\])?$`)
)

func onDemand(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// ParseDescr undoes [Descr], and also reads the other spellings that a header may have.
func ParseDescr(text string) (tensor.Type, error) {
	descr, err := parseLiteral(text)
	if err != nil {
		return tensor.Type{}, fmt.Errorf("%s is not a NumPy type: %w", quote(text), err)
	}
	return parseType(descr)
}

// parseType reads a descr: a string, or a list of fields.
func parseType(descr *literal) (tensor.Type, error) {
	if fields, ok := descr.List.values(); ok {
		return parseRecord(fields)
	}
	if descr.Text == nil {
		return tensor.Type{}, errors.New("the element type (descr) is neither a string nor a list of fields")
	}
	text, err := descr.text()
	if err != nil {
		return tensor.Type{}, err
	}
	return parseTypeString(string(text))
}

func parseTypeString(text string) (tensor.Type, error) {
	code := text
	if strings.IndexAny(text, "<>=|") == 0 {
		code = text[1:]
	}
	order := "<"
	if strings.HasPrefix(text, ">") {
		order = ">"
	}
	code = cmp.Or(aliases[code], code)
	if scalar, ok := scalars[code]; ok {
		t := scalar.Type()
		t.BigEndian = order == ">" && t.Size > 1
		return t, nil
	}
	switch order + code {
	case "<f1", ">f1": // ml_dtypes saves this one of its types so, and the others as raw bytes
		return ir.F8E5M2.Type(), nil
	case ">V2": // big-endian bfloat16, which must not pass for the usual kind
		return opaque(">V2", 2), nil
	}
	if size, ok := longDoubles[code]; ok {
		return opaque(order+code, size), nil
	}
	if match := sizedCode().FindStringSubmatch(code); match != nil {
		return sizedType(order, match[1], match[2])
	}
	if match := timeCode().FindStringSubmatch(code); match != nil {
		return timeType(order, match[1], match[2], match[3]), nil
	}
	if objectCode().MatchString(code) {
		return tensor.Type{}, errObjects
	}
	return tensor.Type{}, fmt.Errorf("unknown element type (descr) %s", quote(text))
}

// sizedType returns a string of bytes or characters, or raw bytes.
func sizedType(order, kind, digits string) (tensor.Type, error) {
	unit := 4
	if kind != "U" {
		unit = 1
		order = "|"
		kind = strings.Replace(kind, "a", "S", 1)
	}
	length, err := strconv.Atoi(digits)
	if err != nil || length > maxItemSize/unit {
		return tensor.Type{}, fmt.Errorf("the element type %s is too large", quote(kind+digits))
	}
	return opaque(order+kind+strconv.Itoa(length), length*unit), nil
}

func timeType(order, kind, multiple, unit string) tensor.Type {
	label := order + strings.NewReplacer("datetime64", "M8", "timedelta64", "m8").Replace(kind)
	if multiple == "1" {
		multiple = ""
	}
	if unit != "" {
		label += "[" + multiple + strings.Replace(unit, "μ", "u", 1) + "]"
	}
	return opaque(label, 8)
}

func opaque(label string, size int) tensor.Type { return tensor.Type{Size: size, Label: label} }

// Descr returns NumPy's description of t as Python prints it: '<f4', or a list of fields.
// A type that NumPy lacks becomes raw bytes.
func Descr(t tensor.Type) string {
	code := t.Scalar.Names().Npy
	named := code != ""
	switch {
	case t.Scalar == ir.F8E5M2:
		return "'<f1'"
	case named && t.Size == 1:
		return "'|" + code + "'"
	case named && t.BigEndian:
		return "'>" + code + "'"
	case named:
		return "'<" + code + "'"
	case isRecord(t):
		return t.Label
	case strings.IndexAny(t.Label, "<>|") == 0:
		return pyString(t.Label).repr()
	}
	return fmt.Sprintf("'|V%d'", t.Size)
}

func isRecord(t tensor.Type) bool { return strings.HasPrefix(t.Label, "[") }

// canonicalDescr is Descr for a type that a caller may have made by hand.
func canonicalDescr(t tensor.Type) (string, error) {
	if t.Scalar == ir.BF16 && t.BigEndian {
		return "", errors.New("a .npy file cannot hold big-endian bf16")
	}
	if t.Scalar != ir.Opaque {
		return Descr(t), nil
	}
	parsed, err := ParseDescr(Descr(t))
	if err != nil {
		return "", err
	}
	if parsed.Size != t.Size {
		return "", fmt.Errorf("the type %s has %d bytes, not %d", quote(t.Label), parsed.Size, t.Size)
	}
	return Descr(parsed), nil
}
